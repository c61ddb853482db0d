"""How much is read into memory. docs/formats.md states these limits."""

from models.errors import InputError

VALUES = 400_000_000
TEXT_BYTES = 4_000_000_000
WORKBOOK_BYTES = 1_000_000_000
SMALL_TABLE_BYTES = 100_000_000
LINE_LENGTH = 50_000_000
ROWS = 2_000_000


def check_limit(source: str, amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{source} is too large: it is past the limit of {limit:,} {unit}")
