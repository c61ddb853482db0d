"""One run of a reproduction: the studies that it finds, and the comparisons that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

import models
from models.datasets import Dataset
from models.errors import InputError
from models.workflows.reproductions.trials import Trials

_QUICK_GENES = 250


def published(name: str) -> pd.DataFrame:
    """A paper's table, indexed by its first two columns."""
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv", index_col=[0, 1])


@dataclass
class Run:
    """The settings, and a record for the report. ``wanted`` names the study folders that it can use."""

    wanted: Sequence[str]
    folder: Path | None = None
    quick: bool = False
    seed: int = 0
    jobs: int | None = None
    sources: list[dict[str, Any]] = field(default_factory=list)
    warnings: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.folder is not None and not self.folder.is_dir():
            raise InputError(f"{self.folder} is not a folder")
        if self.folder is not None and len(self.absent) == len(self.wanted):
            raise InputError(
                f"{self.folder} has none of this paper's study folders: {', '.join(self.wanted)}"
            )

    @property
    def absent(self) -> list[str]:
        return [name for name in self.wanted if self.folder is None or not (self.folder / name).is_dir()]

    def size[T](self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def studies(self, *specs: tuple[str, str | None, str | None], **reading: Any) -> dict[str, Dataset]:
        """For each (name, folder, bundled name): the folder's copy, else the bundled one, else nothing."""
        found = {}
        for name, folder, bundled in specs:
            if self.folder is not None and folder is not None and folder not in self.absent:
                data, source = models.read_dataset(self.folder / folder, **reading), f"folder {folder}"
            elif bundled is not None:
                data, source = models.load_dataset(bundled), f"bundled {bundled}"
            else:
                continue
            found[name] = self.use(replace(data, name=name), source)
        return found

    def use(self, data: Dataset, source: str) -> Dataset:
        """List a data set in the report, with its genes thinned for a quick run."""
        step = self.size(1, max(1, data.X.shape[1] // _QUICK_GENES))
        data = replace(data, X=data.X.iloc[:, ::step], genes=data.genes.iloc[::step])
        classes = ", ".join(f"{name} {count}" for name, count in pd.Series(data.y).value_counts().items())
        shape = dict(zip(("samples", "variables"), data.X.shape, strict=True))
        self.sources.append({"study": data.name, "source": source, **shape, "classes": classes})
        return data

    def compare(self, data: Any, classifiers: Any, *, both: bool = False, **options: Any) -> Trials:
        """``compare_models``; ``both`` also chooses the genes before splitting."""
        options = {"seed": self.seed, "jobs": self.jobs, "cv": self.size(10, 2), **options}
        result = models.compare_models(data, classifiers, also_select_before_splitting=both, **options)
        for row in result.problems.itertuples():
            text = f"{row.dataset}, {row.method}: {row.message}"
            if row.kind == "failed":
                raise InputError(f"the reproduction failed on {text}")
            self.warnings[text] = None
        return Trials(result.outcomes)

    @property
    def source_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.sources)
