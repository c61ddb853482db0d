"""One reader per format. A new format is one new file and one line in a table below."""

from collections.abc import Callable
from pathlib import Path

from models.datasets import limits
from models.datasets.formats import arff, delimited, gct, geo, h5ad, orange, parquet, res
from models.datasets.grid import Grid, Hints
from models.datasets.lines import Lines, open_lines
from models.datasets.workbook import is_workbook
from models.errors import InputError

# Binary formats go by their suffix.
_BINARY: dict[str, Callable[[Path, Hints], Grid]] = {
    ".parquet": parquet.read,
    ".pq": parquet.read,
    ".h5ad": h5ad.read,
}
# Text formats go by their first lines, because downloads are often renamed to .txt.
_TEXT: list[tuple[Callable[[Lines], bool], Callable[[Lines, Hints], Grid]]] = [
    (gct.recognises, gct.read),
    (geo.recognises, geo.read),
    (arff.recognises, arff.read),
    (res.recognises, res.read),
    (orange.recognises, orange.read),
]
_NOT_EXPRESSION = {
    ".cls": "holds class labels: give it as --labels, and the expression file as --data",
    ".rnk": "is a gene ranking: give it as --prior, and the expression file as --data",
    ".gmt": "holds gene sets, not expression values: give the expression file as --data",
    ".chip": "maps probes to genes and holds no expression values: give the expression file as --data",
    ".cel": "is a raw scan: summarise the arrays first (RMA, for one) and give that table as --data",
    ".rds": "is an R object: export the matrix with write.csv and give that as --data",
    ".rdata": "is an R workspace: export the matrix with write.csv and give that as --data",
}


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def may_be_table(path: Path) -> bool:
    return suffix(path) not in _BINARY | _NOT_EXPRESSION and not is_workbook(path)


def text_reader(lines: Lines) -> Callable[[Lines, Hints], Grid]:
    return next((read for recognises, read in _TEXT if recognises(lines)), delimited.read)


def read_grid(path: Path, hints: Hints) -> Grid:
    """Read an expression file of any format."""
    if suffix(path) in _NOT_EXPRESSION:
        raise InputError(f"{path} {_NOT_EXPRESSION[suffix(path)]}")
    if suffix(path) in _BINARY:
        return _BINARY[suffix(path)](path, hints)
    with open_lines(path, limits.TEXT_BYTES) as lines:
        return text_reader(lines)(lines, hints)
