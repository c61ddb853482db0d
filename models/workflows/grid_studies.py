"""The data side of a grid: each study with its labels and its splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd

from models.arrays import Floats, Integers
from models.datasets import Dataset
from models.errors import InputError, check_choice
from models.evaluation.significance import permuted_rows
from models.evaluation.splits import Split, make_holdouts, make_splits, make_transfer, related_units
from models.workflows.grid_sources import STUDY_COLUMN, pool
from models.workflows.study import complete_labels, positive_class, run_guards

_MOST_LEVELS = 6
_ATTEMPTS = 50


@dataclass(frozen=True)
class Matrix:
    """Expression values as plain arrays, which reach workers cheaply. Equal keys mean equal content."""

    key: str
    values: Floats = field(compare=False)
    genes: Any = field(compare=False)
    attrs: dict[Any, Any] = field(compare=False)

    @classmethod
    def of(cls, X: pd.DataFrame) -> "Matrix":
        content = np.ascontiguousarray(X.to_numpy()), X.columns.to_numpy(dtype=str), dict(X.attrs)
        return cls(joblib.hash(content, "sha1"), *content)

    def frame(self, rows: Integers) -> pd.DataFrame:
        X = pd.DataFrame(self.values[rows], columns=self.genes, copy=False)
        X.attrs = self.attrs
        return X


@dataclass(frozen=True)
class Protocol:
    """How samples are held out; ``compare_models`` describes the fields."""

    cv: int | str = 10
    repeats: int = 1
    split: float | None = None
    folds: str | None = None
    test_on: str | None = None
    groups: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.cv != "loo" and not isinstance(self.cv, int):
            raise InputError(f"cv must be a number of folds or 'loo', not {self.cv!r}")
        if self.repeats < 1:
            raise InputError(f"repeats must be at least 1, not {self.repeats}")
        if self.split is not None and self.folds:
            raise InputError("choose either random splits or given folds, not both")
        if self.test_on and not self.folds:
            raise InputError(
                "test_on (--test-on) names a value of the folds column, so give folds (--folds) too"
            )

    def splits(self, data: Dataset, y: pd.Series, units: Integers) -> list[Split]:
        if self.folds and self.test_on:
            return make_transfer(y, folds=data.column(self.folds), test_on=self.test_on, groups=units)
        shared: dict[str, Any] = {"repeats": self.repeats, "groups": units, "seed": self.seed}
        if self.split is not None:
            return make_holdouts(y, train_share=self.split, **shared)
        folds = data.column(self.folds) if self.folds else None
        return make_splits(y, cv=self.cv if isinstance(self.cv, int) else len(y), folds=folds, **shared)

    def describe(self, splits: Sequence[Split]) -> str:
        repeats = splits[-1].repeat
        if self.test_on:
            text = f"tested on {self.folds} {self.test_on}, trained on the rest"
        elif self.folds:
            text = f"each {self.folds} held out in turn"
        elif self.split is not None:
            text = f"stratified {100 * self.split:g}/{100 - 100 * self.split:g} split"
        elif all(len(split.test) == 1 for split in splits):
            text = "leave-one-out"
        else:
            text = f"stratified {len(splits) // repeats}-fold cross-validation"
        return (
            text
            + (f", {repeats} times" if repeats > 1 else "")
            + (f", by {self.groups}" if self.groups else "")
        )


@dataclass(frozen=True, eq=False)
class Study:
    """One classification task. ``units`` numbers the families of related samples."""

    name: str
    data: Dataset
    matrix: Matrix
    y: pd.Series
    positive: str | None
    transform: str
    units: Integers
    protocol: Protocol
    splits: list[Split]

    @cached_property
    def classes(self) -> list[str]:
        return sorted(self.y.unique())

    @cached_property
    def scoring(self) -> dict[str, Any]:
        """The keyword arguments that the metrics take."""
        return {
            "positive": self.positive,
            "groups": pd.Series(self.units, self.y.index),
            "seed": self.protocol.seed,
        }

    def factors(self, columns: Sequence[str]) -> pd.DataFrame:
        """Annotation columns; one of many different numbers, such as age, becomes a quantity."""
        table = {}
        for name in columns:
            text = self.data.column(name)
            numbers = pd.to_numeric(text, errors="coerce").astype(float)
            table[name] = (
                numbers if numbers.count() == text.count() and text.nunique() > _MOST_LEVELS else text
            )
        return pd.DataFrame(table)

    def permuted(self, number: int) -> "Study":
        """The same study with shuffled labels, split afresh."""
        random = np.random.default_rng([self.protocol.seed, number, len(self.y)])
        column = self.protocol.folds or STUDY_COLUMN
        blocks = self.data.column(column) if self.protocol.folds or column in self.data.samples else None
        for _ in range(_ATTEMPTS):
            y = self.y.iloc[permuted_rows(self.y, self.units, blocks, random)].set_axis(self.y.index)
            try:
                return replace(self, y=y, splits=self.protocol.splits(self.data, y, self.units))
            except InputError:
                continue
        raise InputError(f"{self.name} has too few groups in each class to shuffle their labels")


def make_studies(
    datasets: Sequence[Dataset], combine: str, protocol: Protocol, transform: str, positive: str | None
) -> list[Study]:
    """The tasks of a grid: each data set, their pool, or each one as the test of training on the others."""
    check_choice("way to use several studies", combine, ["separate", "pooled", "transfer"])
    if positive is not None:
        check_choice(
            "positive class", positive, sorted({str(c) for each in datasets for c in pd.Series(each.y)})
        )
    if combine == "separate":
        return [
            study for each in datasets for study in _studies(each, {each.name: protocol}, transform, positive)
        ]
    data = pool(datasets)
    protocols = {data.name: protocol}
    if combine == "transfer":
        if protocol.folds or protocol.split is not None:
            raise InputError("transfer holds out whole studies, so it takes neither folds nor a split")
        protocols = {
            f"{' + '.join(each.name for each in datasets if each is not tested)} to {tested.name}": replace(
                protocol, folds=STUDY_COLUMN, test_on=tested.name
            )
            for tested in datasets[::-1]
        }
    if transform == "auto":
        # Ranks within a sample put platforms on one scale, and learn nothing from a test study.
        transform = "rank"
    return list(_studies(data, protocols, transform, positive))


def _studies(
    data: Dataset, protocols: dict[str, Protocol], transform: str, positive: str | None
) -> Iterator[Study]:
    y = complete_labels(data)
    classes = sorted(y.unique())
    usual = positive_class(classes, None, None)
    positive = next((name for name in (positive, data.positive) if name in classes), usual)
    found = run_guards(data, y)
    copies = [f"Copies of one sample were kept on one side of every split: {found.copies}."]
    data = replace(data, notes=(*data.notes, *found.confounding, *(copies if found.duplicates else ())))
    matrix = Matrix.of(data.X)
    for name, protocol in protocols.items():
        # Different studies number their patients independently.
        if found.patient and not protocol.groups and protocol.folds != STUDY_COLUMN:
            protocol = replace(protocol, groups=found.patient)
        units = related_units(y, data.column(protocol.groups) if protocol.groups else None, found.duplicates)
        try:
            splits = protocol.splits(data, y, units)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        yield Study(name, data, matrix, y, positive, transform, units, protocol, splits)
