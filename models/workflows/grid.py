"""Running a plan on its studies: first one ranking for each training set, then every fit."""

import hashlib
import inspect
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

import models
from models.evaluation.predictions import majority_predictions, prediction_table
from models.workflows.classifiers import takes_raw_data
from models.workflows.grid_fits import Fold, Result, attempt, fit_cell, rank_genes
from models.workflows.grid_plan import MAJORITY, TUNE, Cell, Plan
from models.workflows.grid_runner import Runner, Task
from models.workflows.grid_studies import Study

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pymc", "nutpie")


@dataclass(frozen=True, eq=False)
class Outcome:
    """One cell on one study. ``fits`` and ``rankings`` follow the splits; both are empty after an error."""

    study: Study
    cell: Cell
    fits: list[Result]
    rankings: list[Result]
    reused: int = 0
    error: str | None = None

    @cached_property
    def predictions(self) -> pd.DataFrame:
        study = self.study
        if self.cell == MAJORITY:
            return majority_predictions(study.y, study.splits)
        return prediction_table(
            study.y, study.splits, [np.array(fit["p"]) for fit in self.fits], study.classes
        )

    @property
    def selections(self) -> list[list[int]]:
        """The columns chosen in each split."""
        return [
            ranking["columns"][: fit["n_genes"]]
            for ranking, fit in zip(self.rankings, self.fits, strict=True)
        ]


@cache
def _code_version() -> str:
    """Results are reused only with the code and libraries that made them."""
    files = sorted(Path(models.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return " ".join([digest, *map(version, _LIBRARIES)])


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([_code_version(), *parts]).encode()).hexdigest()[:32]


def _estimator_key(estimator: Any) -> str:
    """Its settings, its code, and the content of any gene map that it names."""
    pickled = cloudpickle.dumps(estimator)
    if b"cloudpickle" in pickled:  # A class from a script or notebook is pickled with its code.
        return hashlib.sha256(pickled).hexdigest()
    files = [inspect.getfile(type(estimator)), getattr(estimator, "gene_map", None)]
    content = [Path(name).read_bytes() for name in files if name and Path(name).is_file()]
    return str(joblib.hash((estimator, content), "sha1"))


def _for_study(estimator: Any, study: Study) -> Any:
    """A prior may say which way genes point, and that is towards the positive class."""
    if len(study.classes) == 2 and takes_raw_data(estimator) and getattr(estimator, "positive", "") is None:
        return clone(estimator).set_params(positive=study.positive)
    return estimator


class _StudyTasks:
    """The tasks of one study, in fold order so that a worker preprocesses a fold once."""

    def __init__(self, study: Study, cells: list[Cell], plan: Plan, estimator_keys: dict[str, str]) -> None:
        self.study, self.cells, self.plan, self.estimator_keys = study, cells, plan, estimator_keys
        self.seed = study.protocol.seed
        self.estimators = {label: _for_study(each, study) for label, each in plan.estimators.items()}
        self.annotation = {cell.selector: plan.annotation(study, cell.selector) for cell in cells}
        self.annotation_keys = {
            selector: [table.to_json(double_precision=15) for table in tables.values()]
            for selector, tables in self.annotation.items()
        }
        self.folds = [self._fold(split.train, split.test) for split in study.splits]
        self.everything = self._fold(np.arange(len(study.y)), np.arange(0))
        tuned = any(cell.genes == TUNE for cell in cells)
        self.inner = {fold: fold.inner(self.seed) if tuned else [] for fold in self.folds}

    def _fold(self, train: Any, test: Any) -> Fold:
        study = self.study
        arrays = train, test, study.y.to_numpy(dtype=str)[train], study.units[train]
        key = _key(study.matrix.key, study.transform, self.seed, *(array.tolist() for array in arrays))
        return Fold(key, study.transform, *arrays)

    def _ranked_on(self, fold: Fold, cell: Cell) -> list[Fold]:
        if not cell.ranks_genes:
            return []
        folds = [fold, *self.inner[fold]] if cell.genes == TUNE else [fold]
        return [self.everything] * len(folds) if cell.leaky else folds

    def _ranking_key(self, fold: Fold, selector: str) -> str:
        return _key(fold.key, selector, self.annotation_keys[selector], self.plan.depth(selector))

    def _fit_key(self, fold: Fold, cell: Cell) -> str:
        selection = (
            cell.selector,
            cell.genes,
            self.annotation_keys[cell.selector],
            cell.leaky and self.everything.key,
        )
        return _key(fold.key, self.estimator_keys[cell.model], self.study.positive, *selection)

    def ranking_tasks(self) -> Iterator[Task]:
        for outer in self.folds:
            needed = {
                (fold, cell.selector): None for cell in self.cells for fold in self._ranked_on(outer, cell)
            }
            for fold, selector in needed:
                arguments: dict[str, Any] = {
                    "depth": self.plan.depth(selector),
                    "annotation": self.annotation[selector],
                }
                work = partial(attempt, rank_genes, fold=fold, selector=selector, seed=self.seed, **arguments)
                yield Task(self._ranking_key(fold, selector), (self.study, selector), self.study.matrix, work)

    def _rankings(self, fold: Fold, cell: Cell, runner: Runner) -> list[Result]:
        return [
            runner.results[self._ranking_key(each, cell.selector)] for each in self._ranked_on(fold, cell)
        ]

    def _error(self, cell: Cell, runner: Runner) -> str | None:
        return runner.failures.get((self.study, cell.selector)) or runner.failures.get((self.study, cell))

    def fit_tasks(self, runner: Runner) -> Iterator[Task]:
        for fold in self.folds:
            for cell in self.cells:
                if not self._error(cell, runner):
                    arguments: dict[str, Any] = {
                        "estimator": self.estimators[cell.model],
                        "rankings": self._rankings(fold, cell, runner),
                    }
                    work = partial(attempt, fit_cell, fold=fold, cell=cell, seed=self.seed, **arguments)
                    yield Task(self._fit_key(fold, cell), (self.study, cell), self.study.matrix, work)

    def outcomes(self, runner: Runner) -> Iterator[Outcome]:
        yield Outcome(self.study, MAJORITY, [], [])
        for cell in self.cells:
            if error := self._error(cell, runner):
                yield Outcome(self.study, cell, [], [], error=error)
                continue
            keys = [self._fit_key(fold, cell) for fold in self.folds]
            rankings = [each for fold in self.folds for each in self._rankings(fold, cell, runner)[:1]]
            reused = sum(key not in runner.computed for key in keys)
            yield Outcome(self.study, cell, [runner.results[key] for key in keys], rankings, reused)


def run_grid(
    plan: Plan, studies: Sequence[Study], shuffled: Sequence[Study], runner: Runner
) -> tuple[list[Outcome], list[Outcome]]:
    """The outcomes of every cell on the studies, and of every honest cell on their shuffled copies."""
    estimator_keys = {label: _estimator_key(estimator) for label, estimator in plan.estimators.items()}

    def run(batch: Sequence[Study], cells: list[Cell], label: str) -> list[Outcome]:
        parts = [_StudyTasks(study, cells, plan, estimator_keys) for study in batch]
        runner.run([task for part in parts for task in part.ranking_tasks()], f"ranking genes{label}")
        runner.run([task for part in parts for task in part.fit_tasks(runner)], f"fitting{label}")
        return [outcome for part in parts for outcome in part.outcomes(runner)]

    honest = [cell for cell in plan.cells if not cell.leaky]
    return run(studies, plan.cells, ""), run(shuffled, honest, " on shuffled labels")
