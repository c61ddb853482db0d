"""Study folders, and the studies that come with the package."""

from dataclasses import dataclass, replace
from pathlib import Path

from models.bundled import DATA
from models.datasets.dataset import Dataset
from models.datasets.layout import standard_columns
from models.datasets.text import read_table
from models.errors import InputError


@dataclass(frozen=True)
class Study:
    positive: str | None = None
    smallest_class: int = 1


STUDIES = {
    "golub": Study(positive="AML"),
    "alon": Study(positive="tumor"),
    "alizadeh": Study(),
    "west-nodal": Study(positive="node_positive"),
    "nci60": Study(smallest_class=5),
}
BUNDLED = tuple(STUDIES)


def locate(name: str | Path) -> Path:
    """A bundled name as its folder; a file or folder as it is."""
    if isinstance(name, str) and name.casefold() in STUDIES:
        return DATA / name.casefold()
    path = Path(name)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        raise InputError(f"unknown data set {str(name)!r}; give a file, or choose from {', '.join(BUNDLED)}")
    return path


def part(folder: Path, name: str) -> Path | None:
    """A study's ``expression``, ``samples`` or ``genes`` file."""
    return next(
        (path for ending in (".csv.gz", ".csv") if (path := folder / f"{name}{ending}").is_file()), None
    )


def expression_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if (file := part(path, "expression")) is None:
        raise InputError(f"{path} is a folder without expression.csv.gz; name the expression file itself")
    return file


def with_gene_file(data: Dataset, folder: Path) -> Dataset:
    data = replace(data, name=folder.resolve().name)
    if (file := part(folder, "genes")) is None:
        return data
    table = read_table(file)
    table = standard_columns(table.drop_duplicates(table.columns[0]).set_index(table.columns[0]))
    table = table.reindex(data.genes.get("original_id", data.genes.index)).set_axis(data.genes.index)
    return replace(data, genes=table.join(data.genes.drop(columns=table.columns, errors="ignore")))
