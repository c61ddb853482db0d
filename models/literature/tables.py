"""Users' tables of genes: finding the header, and the columns by their usual names."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from models.datasets.text import read_table
from models.errors import InputError, examples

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
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "no data", "-", "."]


def existing_file(path: Path) -> Path:
    if path.is_file():
        return path
    siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
    near = [name for name in difflib.get_close_matches(path.name, siblings, 1) if name != path.name]
    raise InputError(f"no such file: {path}" + (f"; did you mean {path.with_name(near[0])}?" if near else ""))


def plain_name(name: object) -> str:
    return re.sub(r"[^a-z0-9]", "", str(name).lower())


def find_column(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    present = {plain_name(column): str(column) for column in reversed(table.columns)}
    return next((present[name] for name in names if name in present), None)


def named_column(table: pd.DataFrame, name: str, path: Path) -> str:
    if name in table:
        return name
    if (column := find_column(table, [plain_name(name)])) is None:
        raise InputError(f"{path} has no column {name!r}; it has {examples(table.columns, 12)}")
    return column


def to_numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is not a number. A comma is the decimal mark only where it cannot group thousands."""
    cells = cells.str.replace("\u2212", "-").str.replace(r"[\s%']", "", regex=True)
    with_comma = cells[cells.str.contains(",")]
    grouped = with_comma.str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all()
    cells = cells.str.replace(",", "") if grouped else cells.str.replace(".", "").str.replace(",", ".")
    return pd.to_numeric(cells, errors="coerce").astype(float)


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(_MISSING)


def is_numeric(cells: pd.Series) -> bool:
    given = cells[~is_missing(cells)].head(200)
    return len(given) > 0 and bool(to_numbers(given).notna().mean() > 0.5)


def read_gene_table(path: Path) -> tuple[pd.DataFrame, bool]:
    """The table's cells as text, and whether it has a header. Without one, columns are "1", "2", ..."""
    cells = read_table(path, header=False).fillna("").apply(lambda column: column.str.strip())
    cells = cells.loc[(cells != "").any(axis=1), (cells != "").any()]
    if cells.empty:
        raise InputError(f"{path} is empty")
    first, rest = cells.iloc[0], cells.iloc[1:]
    titled = first.map(plain_name).isin([*SYMBOL_COLUMNS, *ID_COLUMNS, *NAME_COLUMNS]).any()
    words = to_numbers(first).isna() & ~is_missing(first)
    if not titled and not any(words[column] and is_numeric(rest[column]) for column in cells):
        return cells.set_axis([str(number + 1) for number in range(cells.shape[1])], axis=1), False
    if rest.empty:
        raise InputError(f"{path} has a header but no genes")
    if len(repeated := first[first.duplicated() & (first != "")]):
        raise InputError(f"{path} has more than one column named {repeated.iloc[0]!r}")
    return rest.set_axis([name or str(number + 1) for number, name in enumerate(first)], axis=1), True
