"""The ways that R, spreadsheets and pipelines rewrite a gene's name, undone."""

import re

type Names = tuple[str, ...]

NO_SYMBOL = frozenset({"", "NA", "N.A", "NAN", "NULL", "NONE"})  # as keys

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_MONTH = f"({'|'.join(_MONTHS)})[A-Z]*"
_PUNCTUATION = re.compile(r"[^A-Z0-9]+")
_DAY_MONTH = re.compile(rf"X?(\d\d?)\.{_MONTH}(?:\.\d{{2,4}})?")
_MONTH_DAY = re.compile(rf"{_MONTH}\.(\d\d?)")
_ISO_DATE = re.compile(r"X?(20\d\d)\.(\d\d)\.(\d\d)(?:[.T]00\.00\.00)?")
_LOCAL_DATE = re.compile(r"X?(\d\d?)\.(\d\d?)\.20\d\d")
# HGNC renamed these families because of spreadsheets. NCBI lists some old symbols under several genes.
_RENAMED = {"SEPT": "SEPTIN", "MARCH": "MARCHF", "MARC": "MTARC"}
_OLD_SYMBOL = re.compile(rf"({'|'.join(_RENAMED)})(\d\d?)")
_WRAPPED = [
    re.compile(pattern)
    for pattern in [
        r"(?:.*\.)?(ENS[A-Z]*G\d{11})(?:\..*)?",  # with a version, or joined to a symbol
        r"X(\d.*)",  # R's prefix for a name that starts with a digit
        r"([A-Z]{1,2}\d{5,6})\.(?:.*\.)?AT",  # a Hu6800 probe is named after its accession
        # An accession with its version, unless a clone's: Ensembl names other genes after those.
        r"(?!A[CLP])([A-Z]{1,2}\d{5,6})\.\d\d?",
    ]
]


def key_of(name: str) -> str:
    """A name without its case and with all punctuation alike, as the index stores it."""
    return _PUNCTUATION.sub(".", name.upper()).strip(".")


def without_repeat_number(name: str) -> str:
    """A data set names the second TP53 ``TP53#2``."""
    return name.partition("#")[0].strip()


def current_key(key: str) -> str:
    old = _OLD_SYMBOL.fullmatch(key)
    return _RENAMED[old[1]] + old[2] if old else key


def unwrapped(key: str) -> list[str]:
    """What may be left of a key without its additions, most likely first."""
    return [current_key(match[1]) for pattern in _WRAPPED if (match := pattern.fullmatch(key))]


def symbols_of_date(key: str) -> list[str]:
    """Every symbol that a spreadsheet may have turned into this date."""
    if match := _DAY_MONTH.fullmatch(key):
        readings = [(_MONTHS.index(match[2]) + 1, int(match[1]))]
    elif match := _MONTH_DAY.fullmatch(key):
        readings = [(_MONTHS.index(match[1]) + 1, int(match[2]))]
    elif match := _ISO_DATE.fullmatch(key):
        year, month, day = map(int, match.groups())
        # Some locales read SEPT2 as September 2002.
        readings = [(month, day), (month, year - 2000)] if day == 1 else [(month, day)]
    elif match := _LOCAL_DATE.fullmatch(key):
        readings = [(int(match[1]), int(match[2])), (int(match[2]), int(match[1]))]
    else:
        return []
    return [symbol for month, number in readings if 1 <= month <= 12 for symbol in _symbols(month, number)]


def _symbols(month: int, number: int) -> list[str]:
    name = _MONTHS[month - 1]
    if name == "MAR":
        return [f"MARCHF{number}", f"MTARC{number}"]
    return [f"SEPTIN{number}" if name == "SEP" and number != 15 else f"{name}{number}"]
