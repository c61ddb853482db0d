"""Which samples train and which test. Related samples are never on both sides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from models.arrays import Flags, Integers
from models.errors import InputError, check_choice, examples
from models.folds import deal

SMALLEST_CLASS = 3
_ATTEMPTS = 20

type Duplicates = Iterable[Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Split:
    """One fit and its test. ``train`` and ``test`` are row numbers, and repeats count from 1."""

    repeat: int
    fold: str
    train: Integers
    test: Integers


def make_splits(
    y: Any,
    *,
    cv: int = 10,
    repeats: int = 1,
    folds: Any = None,
    groups: Any = None,
    duplicates: Duplicates = (),
    seed: int = 0,
) -> list[Split]:
    """Stratified cross-validation, leave-one-out, or given folds. Every training set holds every class.

    Parameters
    ----------
    y : Series
        The labels, indexed by sample name.
    cv : int, default=10
        The number of folds. As many as there are samples (or groups), or more, leaves out one at a time.
    repeats : int, default=1
        Fresh shuffles. Leave-one-out and given folds have nothing to shuffle, and run once.
    folds : Series, optional
        Each of its values is held out in turn, and the held-out samples' relatives leave the training set.
    groups : Series, optional
        Samples that share a value, such as a patient, stay together.
    duplicates : lists of sample names
        Each list stays together too.
    seed : int, default=0
    """
    y = _checked_labels(y)
    units = related_units(y, groups, duplicates)
    if folds is not None:
        given = _given_folds(y, folds)
        return _complete(y, [_hold_out(1, name, given == name, units) for name in pd.unique(given)])
    if cv < 2 or repeats < 1:
        raise InputError(f"cross-validation needs at least 2 folds and 1 repeat, not {cv} and {repeats}")
    if cv > units.max():
        return _complete(y, [_hold_out(1, unit + 1, units == unit, units) for unit in range(units.max() + 1)])
    splits = []
    for repeat in range(1, repeats + 1):
        random = np.random.default_rng([seed, repeat])
        for _ in range(_ATTEMPTS):
            assigned = deal(y, units, np.ones(cv), random)
            dealt = [_hold_out(repeat, fold + 1, assigned == fold, units) for fold in range(cv)]
            if not any(_absent(y, split) for split in dealt):
                break
        splits += _complete(y, dealt)
    return splits


def make_holdouts(
    y: Any,
    *,
    train_share: float,
    repeats: int = 1,
    groups: Any = None,
    duplicates: Duplicates = (),
    seed: int = 0,
) -> list[Split]:
    """Repeated stratified splits that train on ``train_share`` of the samples and test on the rest."""
    if not 0 < train_share < 1:
        raise InputError(f"the share to train on must be between 0 and 1, not {train_share:g}")
    y = _checked_labels(y)
    units = related_units(y, groups, duplicates)
    shares = np.array([train_share, 1 - train_share])
    splits = []
    for repeat in range(1, repeats + 1):
        held_out = deal(y, units, shares, np.random.default_rng([seed, repeat])) == 1
        if not held_out.any():
            raise InputError(f"training on {train_share:.0%} of {len(y)} samples leaves none to test")
        splits.append(_hold_out(repeat, "test", held_out, units))
    return _complete(y, splits)


def make_transfer(
    y: Any, *, folds: Any, test_on: str, groups: Any = None, duplicates: Duplicates = ()
) -> list[Split]:
    """The one split that tests on the samples whose value of ``folds`` is ``test_on``."""
    y = _checked_labels(y)
    given = _given_folds(y, folds)
    check_choice("fold to test on", test_on, pd.unique(given))
    return _complete(y, [_hold_out(1, test_on, given == test_on, related_units(y, groups, duplicates))])


def related_units(y: pd.Series, groups: Any = None, duplicates: Duplicates = ()) -> Integers:
    """A number for each sample, shared by all that a chain of groups and duplicates joins."""
    families = [y.index.get_indexer(list(names)) for names in duplicates]
    if groups is not None:
        values = _aligned(y, groups, "groups")
        families += values.groupby(values.to_numpy()).indices.values()
    present = [rows[rows >= 0] for rows in families]
    links = np.array([(rows[0], row) for rows in present for row in rows], dtype=int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(y), len(y)))
    return np.asarray(connected_components(graph, directed=False)[1])


def _checked_labels(y: Any) -> pd.Series:
    labels = pd.Series(y)
    if labels.isna().any():
        raise InputError(f"some samples have no label: {examples(labels.index[labels.isna()])}")
    sizes = labels.astype(object).value_counts()
    if len(sizes) < 2:
        raise InputError("the labels hold one class; classification needs two or more")
    if len(small := sizes[sizes < SMALLEST_CLASS]):
        found = examples(f"{name} has {size}" for name, size in small.items())
        raise InputError(
            f"each class needs at least {SMALLEST_CLASS} samples to be tested, but {found}; "
            "leave small classes out with --missing, or merge them with --rename"
        )
    return labels


def _aligned(y: pd.Series, values: Any, what: str) -> pd.Series:
    """A value for each sample: by name where both have names, and otherwise by position."""
    if isinstance(values, pd.Series) and y.index.is_unique and y.index.isin(values.index).all():
        return values.loc[y.index]
    if len(values) != len(y):
        raise InputError(f"{what} has {len(values)} values for {len(y)} samples")
    return pd.Series(np.asarray(values), index=y.index)


def _given_folds(y: pd.Series, folds: Any) -> Any:
    given = _aligned(y, folds, "folds")
    if given.isna().any():
        raise InputError(f"some samples have no fold: {examples(given.index[given.isna()])}")
    if given.nunique() < 2:
        raise InputError(f"every sample is in fold {str(given.iloc[0])!r}, which leaves none to train on")
    return given.astype(str).to_numpy()


def _hold_out(repeat: int, fold: object, test: Flags, units: Integers) -> Split:
    return Split(repeat, str(fold), np.flatnonzero(~np.isin(units, units[test])), np.flatnonzero(test))


def _absent(y: pd.Series, split: Split) -> list[str]:
    return sorted(map(str, set(y.unique()) - set(y.iloc[split.train].unique())))


def _complete(y: pd.Series, splits: list[Split]) -> list[Split]:
    for split in splits:
        if absent := _absent(y, split):
            raise InputError(
                f"holding out fold {split.fold!r} leaves no sample of {examples(absent)} to train on; "
                "each class must occur in at least two folds and two groups"
            )
    return splits
