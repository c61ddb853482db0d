"""Cells of text to floats, many at a time."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from models.arrays import Floats
from models.datasets.vocabulary import MISSING_NUMBERS

# Looser than what is accepted: a column of "12%" or "<0.1" holds faulty numbers, not annotation.
LOOKS_NUMERIC = re.compile(
    r"[<>]?\s*[-+\u2212]?(?:[.,]?\d[\d.,'\u2019\s]*(?:e[-+]?\d+)?\s*%?|inf(?:inity)?)", re.I
)

_NULLS = sorted({form for word in MISSING_NUMBERS for form in (word, word.upper(), word.title())} | {"NaN"})
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_OTHER_MARK = {".": ",", ",": "."}
_MARKED = re.compile(r"^.*[.,]\d.*$", re.MULTILINE)
_EITHER = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_WHOLE = re.compile(r"^ *[-+]?\d+ *$", re.MULTILINE)


class BadCell(Exception):
    """The cell at a position in the text cannot be used."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem


def decimal_mark(cells: str, delimiter: str) -> str | None:
    """The decimal mark that the cells (one a line) prove, or None if they hold none."""
    if "." not in cells and "," not in cells:
        return None
    unclear = None
    for match in _MARKED.finditer(cells):
        cell = match[0].strip()
        if _EITHER.fullmatch(cell):
            unclear = match if unclear is None or ("," in cell and "," not in unclear[0]) else unclear
        elif LOOKS_NUMERIC.fullmatch(cell):
            last = max(".,", key=cell.rfind)
            return last if cell.count(last) == 1 else _OTHER_MARK[last]
    if unclear is None:
        return None
    # Only where semicolons separate the cells do people write a thousand as 1.000.
    if "," not in unclear[0] and not (delimiter == ";" and _WHOLE.search(cells)):
        return "."
    problem = f"{unclear[0].strip()} could be a decimal or thousands; give the decimal mark: --decimal . or ,"
    raise BadCell(cells.count("\n", 0, unclear.start()), problem)


def parse_numbers(cells: str, decimal: str) -> Floats:
    """Parse cells that each end in a newline.

    Arrow reads them as one long column, which costs the same whether the table is tall or wide.
    """
    content = cells.encode()
    try:
        column = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=["value"], use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types={"value": pa.float64()}, null_values=_NULLS, decimal_point=decimal
            ),
        )["value"]
    except pa.ArrowInvalid:
        column = _parse_as_typed(cells, decimal)
    values: Floats = column.to_numpy(zero_copy_only=False)
    if (infinite := np.isinf(values)).any():
        problem = "the value is infinite (the log of zero?); supply unlogged values, or write NA"
        raise BadCell(int(infinite.argmax()), problem)
    return values


def _parse_as_typed(cells: str, decimal: str) -> pa.Array:
    """The slower way: stray spaces, thousands separators and typographic minus signs."""
    original = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([cells[:-1]]), "\n").flatten())
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(original, "NFKC")), "\u2212", "-")
    text = pc.if_else(pc.is_in(text, pa.array(MISSING_NUMBERS)), None, text)
    thousands = f"[{_OTHER_MARK[decimal]} '\u2019]"
    grouped = pc.match_substring_regex(text, rf"^[-+]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?$")
    text = pc.if_else(grouped, pc.replace_substring_regex(text, thousands, ""), text)
    valid = pc.match_substring_regex(text, _NUMBER.replace(r"\.", f"[{decimal}]"))
    if (position := pc.index(valid, False).as_py()) >= 0:
        cell = original[position].as_py()
        mixed = _OTHER_MARK[decimal] in cell and LOOKS_NUMERIC.fullmatch(cell)
        fix = f"the decimal mark elsewhere is {decimal!r}" if mixed else "write NA for a missing value"
        raise BadCell(position, f"{cell[:40]!r} is not a number; {fix}")
    return pc.cast(pc.replace_substring(text, ",", "."), pa.float64())
