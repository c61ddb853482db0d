"""Check a data set, and settle how it will be tested, before anything is fitted."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from models.bayes.labels import find_class
from models.datasets import Dataset
from models.datasets.guards import confounded_columns, duplicate_groups, patient_column, refuse_label_copy
from models.errors import InputError, examples
from models.evaluation.splits import Split, make_splits, related_units

_REFERENCE_CLASS = re.compile(
    r"(^|[\W_])(control|ctrl|normal|healthy|untreated|wt|wild.?type|negative|non?|not)($|[\W_])", re.I
)


@dataclass(frozen=True)
class Study:
    """A checked data set. ``X`` has the covariates as further columns; ``units`` joins related samples."""

    data: Dataset
    X: pd.DataFrame
    y: pd.Series
    covariates: list[str]
    positive: str | None
    splits: list[Split]
    protocol: str
    units: pd.Series
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Guarded:
    """What the guards found: warnings of confounding, groups of copies, and a column of patients."""

    confounding: list[str]
    duplicates: list[list[str]]
    patient: str | None

    @property
    def copies(self) -> str:
        return examples(map(" = ".join, self.duplicates))


def run_guards(data: Dataset, y: pd.Series) -> Guarded:
    """Refuse a copy of the label, and find what else would flatter a classifier."""
    refuse_label_copy(data.X, y)
    return Guarded(
        confounded_columns(data.samples, y), duplicate_groups(data.X), patient_column(data.samples, y)
    )


def complete_labels(data: Dataset) -> pd.Series:
    if data.y is None or data.y.isna().any():
        raise InputError(f"every sample of {data.name} needs a label; give them with --labels")
    return data.y.astype(str)


def positive_class(classes: list[str], asked: object, usual: str | None) -> str | None:
    if len(classes) != 2:
        if asked is not None:
            raise InputError(f"a positive class applies to two classes, but there are {len(classes)}")
        return None
    if asked is not None or usual in classes:
        return classes[find_class(usual if asked is None else asked, classes, "the positive class")]
    cases = [name for name in classes if not _REFERENCE_CLASS.search(name)]
    return (cases or classes)[-1]


def _with_covariates(data: Dataset, y: pd.Series, names: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    columns = {str(column.name): column for column in map(data.column, names)}
    for name, column in columns.items():
        if name in data.X.columns:
            raise InputError(f"the covariate {name!r} is also a gene; name it with --annotation")
        if column.nunique() == y[column.notna()].nunique() > 1 and (y.groupby(column).nunique() == 1).all():
            raise InputError(f"the covariate {name!r} is a copy of the label")
    if not columns:
        return data.X, []
    X = pd.concat([data.X, pd.DataFrame(columns)], axis=1)
    X.attrs = data.X.attrs
    return X, list(columns)


def _protocol(splits: list[Split], folds: str | None, groups: str | None) -> str:
    repeats = splits[-1].repeat
    if not folds and all(len(split.test) == 1 for split in splits):
        return "leave-one-out cross-validation"
    times = f"{repeats} times " if repeats > 1 else ""
    how = (
        f"holding out each value of '{folds}'"
        if folds
        else f"{times}{len(splits) // repeats}-fold cross-validation"
    )
    return how + (f", keeping each '{groups}' together" if groups else "")


def prepare(
    data: Dataset,
    *,
    positive: object = None,
    covariates: Sequence[str] = (),
    cv: int = 10,
    repeats: int = 1,
    folds: str | None = None,
    groups: str | None = None,
    seed: int = 0,
) -> Study:
    y = complete_labels(data)
    classes = sorted(y.unique())
    if len(classes) < 2:
        raise InputError(f"classifying needs two or more classes, but every sample is {classes[0]}")
    if len(classes) > max(10, len(y) / 2):
        raise InputError(
            f"the labels have {len(classes)} different values ({examples(classes)}); name a column of "
            "classes with --target"
        )
    if folds and not cv:
        raise InputError("--folds asks for cross-validation, and --cv 0 for none")
    if not (data.X.max() > data.X.min()).any():
        raise InputError(f"no gene of {data.name} varies between the samples")
    found, notes = run_guards(data, y), list(data.notes)
    if not groups and (groups := found.patient):
        notes.append(f"Samples that share a value of {groups!r} stay in one fold, as with --groups.")
    X, covariates = _with_covariates(data, y, covariates)
    notes += [
        f"The covariate {name!r} is missing for {gaps} of {len(y)} samples, which get the training average."
        for name in covariates
        if (gaps := X[name].isna().sum())
    ]
    warnings, duplicates = list(found.confounding), found.duplicates
    if duplicates:
        warnings.append(
            f"Some samples look like copies of one another ({found.copies}). "
            "A sample is never tested on a model that saw its copy, but the final fit counts each of them."
        )
    grouping = data.column(groups) if groups else None
    given = data.column(folds) if folds else None
    splits = (
        make_splits(y, cv=cv, repeats=repeats, folds=given, groups=grouping, duplicates=duplicates, seed=seed)
        if cv
        else []
    )
    return Study(
        data,
        X,
        y,
        covariates,
        positive_class(classes, positive, data.positive),
        splits,
        _protocol(splits, folds, groups) if splits else "no cross-validation",
        pd.Series(related_units(y, grouping, duplicates), index=y.index),
        notes,
        warnings,
    )
