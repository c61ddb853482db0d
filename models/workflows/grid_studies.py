"""The data side of a grid: each study with its labels and its splits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from models.arrays import Floats, Integers
from models.datasets import Dataset, read_dataset
from models.datasets.dataset import carry_symbols, unique_names
from models.datasets.guards import confounded_columns, duplicate_groups, refuse_label_copy
from models.datasets.simulation import simulate
from models.errors import InputError, check_choice, examples
from models.evaluation.significance import permuted_rows
from models.evaluation.splits import Split, make_holdouts, make_splits, make_transfer, related_units
from models.features.preprocess import Preprocessor

SIMULATED = "simulated:"
STUDY_COLUMN = "study"
_FEWEST_SHARED_GENES = 10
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


def read_source(source: Any, seed: int = 0, **options: Any) -> Dataset:
    """A ``Dataset``, what ``read_dataset`` reads, or ``simulated:NAME`` for a simulation built on a study."""
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str) and source.startswith(SIMULATED):
        X = read_dataset(source.removeprefix(SIMULATED), **options).X
        preprocessor = Preprocessor(standardise=False)
        logged = preprocessor.fit_transform(X)
        return simulate(pd.DataFrame(logged, columns=preprocessor.genes_), seed=seed, name=source)
    if not isinstance(source, str | Path | list):
        raise InputError(f"data must be a name, a path or a Dataset, not a {type(source).__name__}")
    return read_dataset(source, **options)


def named_datasets(data: Any, seed: int) -> list[Dataset]:
    """One source, a list of them or a mapping of names to them, as labelled data sets with distinct names."""
    sources = (
        data.values() if isinstance(data, Mapping) else data if isinstance(data, list | tuple) else [data]
    )
    datasets = [read_source(source, seed) for source in sources]
    if not datasets:
        raise InputError("there is no data set to compare on")
    if unlabelled := [each.name for each in datasets if each.y is None]:
        raise InputError(f"{examples(unlabelled)} has no class labels; give them with --labels or --target")
    names = unique_names(map(str, data) if isinstance(data, Mapping) else (each.name for each in datasets))
    return [replace(each, name=name) for each, name in zip(datasets, names, strict=True)]


def pool(datasets: Sequence[Dataset]) -> Dataset:
    """Studies joined over the genes they share, by identifier or else by symbol."""
    if len(datasets) < 2:
        raise InputError("pooling studies, or training on one to test on another, needs two or more")
    if not set.intersection(*(set(pd.Series(each.y)) for each in datasets)):
        found = "; ".join(f"{each.name}: {examples(pd.Series(each.y).unique())}" for each in datasets)
        raise InputError(f"the studies name their classes differently ({found}); match them with --rename")
    names = [each.name for each in datasets]
    X = pd.concat([each.X for each in datasets], join="inner")
    genes = datasets[0].genes.loc[X.columns]
    if all("symbol" in each.genes for each in datasets):
        by_symbol = pd.concat(
            [each.X.T.groupby(each.genes["symbol"]).mean().T for each in datasets], join="inner"
        )
        if by_symbol.shape[1] > X.shape[1]:
            X, genes = by_symbol, pd.DataFrame({"symbol": by_symbol.columns}, index=by_symbol.columns)
    if X.shape[1] < _FEWEST_SHARED_GENES:
        raise InputError(f"{examples(names)} share only {X.shape[1]} genes by identifier or symbol")
    index = pd.Index([f"{each.name}:{sample}" for each in datasets for sample in each.X.index], name="sample")
    X = pd.DataFrame(X.to_numpy(), index, X.columns)
    if "symbol" in genes:
        carry_symbols(X, genes["symbol"].dropna().to_dict())
    samples = pd.concat([each.samples.assign(**{STUDY_COLUMN: each.name}) for each in datasets]).set_axis(
        index
    )
    y = pd.concat([each.y for each in datasets]).set_axis(index)
    note = f"Joined over {X.shape[1]:,} shared genes."
    notes = (note, *(f"{each.name}: {text}" for each in datasets for text in each.notes))
    return Dataset(X, y, samples, genes, " + ".join(names), notes, datasets[0].positive)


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
    if pd.Series(data.y).isna().any():
        raise InputError(f"some samples of {data.name} have no label")
    y = pd.Series(data.y).astype(str)
    classes = sorted(y.unique())
    usual = classes[-1] if len(classes) == 2 else None
    positive = next((name for name in (positive, data.positive) if name in classes), usual)
    refuse_label_copy(data.X, y)
    data = replace(data, notes=(*data.notes, *confounded_columns(data.samples, y)))
    if duplicates := duplicate_groups(data.X):
        copies = examples(map(" = ".join, duplicates))
        note = f"Copies of one sample were kept on one side of every split: {copies}."
        data = replace(data, notes=(*data.notes, note))
    matrix = Matrix.of(data.X)
    for name, protocol in protocols.items():
        units = related_units(y, data.column(protocol.groups) if protocol.groups else None, duplicates)
        try:
            splits = protocol.splits(data, y, units)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        yield Study(name, data, matrix, y, positive, transform, units, protocol, splits)
