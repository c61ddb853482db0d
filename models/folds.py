"""Dealing samples into stratified folds, both for testing and for tuning.

scikit-learn's stratified splitters refuse or warn when classes are smaller than the number of folds.
"""

from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats, Integers

type Folds = list[tuple[Integers, Integers]]


def deal(y: Any, units: Integers, shares: Floats, random: np.random.Generator) -> Integers:
    """Each sample's fold. Units go, largest first, to the fold shortest of their classes, then of samples."""
    codes, classes = pd.factorize(np.asarray(y))
    counts = np.zeros((units.max() + 1, len(classes)))
    np.add.at(counts, (units, codes), 1)
    shuffled = random.permutation(len(counts))
    order = shuffled[np.lexsort((counts[shuffled].argmax(axis=1), -counts[shuffled].sum(axis=1)))]
    proportions = counts / counts.sum(axis=0)
    held = np.zeros((len(shares), len(classes)))
    assigned = np.empty(len(counts), dtype=int)
    for unit in order:
        crowding = (held + counts[unit] / 2) @ proportions[unit] / shares
        assigned[unit] = np.lexsort((held.sum(axis=1) / shares, crowding.round(12)))[0]
        held[assigned[unit]] += counts[unit]
    return assigned[units]


def inner_folds(y: Any, groups: Any = None, *, cv: int = 5, seed: int | None = 0) -> Folds:
    """(train, test) pairs for tuning within a training set, however few samples a class has there.

    A class that a fold would take away whole stays in its training set too, so never report their scores.
    """
    y = np.asarray(y)
    units = (
        np.arange(len(y)) if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    )
    assigned = deal(y, units, np.ones(min(cv, len(y))), np.random.default_rng(seed))
    tests = [assigned == fold for fold in np.unique(assigned)]
    return [(np.flatnonzero(~test | ~np.isin(y, y[~test])), np.flatnonzero(test)) for test in tests]
