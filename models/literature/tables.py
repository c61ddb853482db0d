"""Users' tables of genes: finding the header, and the columns by their usual names."""

import difflib
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from models.datasets.numbers import LOOKS_NUMERIC, BadCell, decimal_mark, parse_numbers
from models.datasets.text import read_table
from models.datasets.vocabulary import MISSING_NUMBERS, first_named, key
from models.errors import InputError, examples
from models.literature.index import open_index

# In order of preference, without case or punctuation. CancerMine's and Open Targets' are among them.
SYMBOL_COLUMNS = (
    "symbol", "genesymbol", "hgncsymbol", "hugosymbol", "approvedsymbol", "targetsymbol", "genenormalized",
    "externalgenename",
)  # fmt: skip
ENTREZ_COLUMNS = ("entrez", "entrezid", "entrezgene", "entrezgeneid", "geneentrezid", "ncbigeneid")
ID_COLUMNS = (
    *ENTREZ_COLUMNS, "gene", "genes", "geneid", "ensembl", "ensemblid", "ensemblgeneid", "targetid", "probe",
    "probeid", "probesetid", "idref", "id", "accession", "feature",
)  # fmt: skip
NAME_COLUMNS = ("genename", "name")
_MISSING = [*MISSING_NUMBERS, "no data", "-"]


def existing_file(path: Path) -> Path:
    if path.is_file():
        return path
    siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
    near = [name for name in difflib.get_close_matches(path.name, siblings, 1) if name != path.name]
    raise InputError(f"no such file: {path}" + (f"; did you mean {path.with_name(near[0])}?" if near else ""))


def find_column(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    return first_named(list(table.columns), tuple(names))


def named_column(table: pd.DataFrame, name: str, path: Path) -> str:
    if name in table:
        return name
    if (column := find_column(table, [key(name)])) is None:
        raise InputError(f"{path} has no column {name!r}; it has {examples(table.columns, 12)}")
    return column


def to_numbers(cells: pd.Series, path: Path) -> pd.Series:
    """A column as numbers, NaN where missing. Its index holds the line numbers."""
    text = "".join(cells.mask(is_missing(cells), "NA").str.replace("\n", " ") + "\n")
    try:
        return pd.Series(parse_numbers(text, decimal_mark(text, ",") or "."), cells.index)
    except BadCell as error:
        cell = cells.iloc[error.position]
        problem = "is not a finite number"
        if "," in cell and LOOKS_NUMERIC.fullmatch(cell):
            problem = "is unclear: write decimals with a point, and thousands without a separator"
        raise InputError(
            f"{path}, line {cells.index[error.position]}: {cell!r} in column {cells.name} {problem}"
        ) from error


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(_MISSING)


def is_numeric(cells: pd.Series) -> bool:
    given = cells[~is_missing(cells)].head(200)
    return len(given) > 0 and 2 * sum(bool(LOOKS_NUMERIC.fullmatch(cell)) for cell in given) >= len(given)


def _is_symbol(cell: str) -> bool:
    """A first row that starts with a gene is data with a faulty number, not a header."""
    return bool(pc.index(open_index().genes["symbol"], cell).as_py() >= 0)


def read_gene_table(path: Path) -> tuple[pd.DataFrame, bool]:
    """The table's cells as text, and whether it has a header. Without one, columns are "1", "2", ..."""
    cells = read_table(path, header=False)
    if cells.empty:
        raise InputError(f"{path} is empty")
    first, rest = cells.iloc[0], cells.iloc[1:]
    titled = first.map(key).isin([*SYMBOL_COLUMNS, *ID_COLUMNS, *NAME_COLUMNS]).any()
    above_row_names = first.iloc[0] == "" and (rest.iloc[:, 0] != "").all()
    words = [column for column in cells if not is_numeric(first[[column]]) and not is_missing(first)[column]]
    above_numbers = any(is_numeric(rest[column]) for column in words) and not _is_symbol(first.iloc[0])
    if not (titled or above_row_names or above_numbers):
        return cells.set_axis([str(number + 1) for number in range(cells.shape[1])], axis=1), False
    if rest.empty:
        raise InputError(f"{path} has a header but no genes")
    if len(repeated := first[first.duplicated() & (first != "")]):
        raise InputError(f"{path} has more than one column named {repeated.iloc[0]!r}")
    return rest.set_axis([name or str(number + 1) for number, name in enumerate(first)], axis=1), True
