"""Checks for what makes a classifier look better than it is: duplicates, label copies and confounding."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats, Integers
from models.datasets.frames import as_frame
from models.datasets.vocabulary import PERSON_IDS, is_technical, key
from models.errors import InputError, examples

_GENES_COMPARED = 4000
_FEWEST_GENES = 30  # With fewer, unrelated samples come close by chance, and only exact copies count.
_NEIGHBOUR = 5
_CLOSENESS = 0.1
_BLOCK = 512
_SHUFFLES = 2000


def duplicate_groups(X: Any) -> list[list[str]]:
    """Find samples that are copies of one another: exact, rescaled, logged, rounded or with slight noise.

    Two samples are copies when their squared distance is under a tenth of that from either to its fifth
    nearest sample, on within-sample ranks or on standardised genes. No label is used.

    Returns
    -------
    list of list of str
        The sample names in each group of copies, in the order of ``X``.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    frame = as_frame(X)
    values = frame.to_numpy()
    varying = np.flatnonzero(np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0))
    values = values[:, varying[:: len(varying) // _GENES_COMPARED + 1]].astype(float)
    first_with: dict[int, int] = {}
    pairs = [(first_with.setdefault(hash(row.tobytes()), at), at) for at, row in enumerate(frame.to_numpy())]
    if values.shape[1] >= _FEWEST_GENES:
        pairs += _close_pairs(values)
    elif _chance_matches(values) > 0.5:
        return []
    links = coo_array((np.ones(len(pairs)), tuple(zip(*pairs, strict=True))), shape=(len(frame),) * 2)
    groups: dict[int, list[str]] = {}
    for name, group in zip(frame.index, connected_components(links, directed=False)[1], strict=True):
        groups.setdefault(group, []).append(str(name))
    return [names for names in groups.values() if len(names) > 1]


def _chance_matches(values: Floats) -> float:
    """How many pairs of unrelated samples would agree on every gene, given how often each gene ties."""
    pairs = max(math.comb(len(values), 2), 1)
    counts = (np.unique(gene, return_counts=True)[1] for gene in values.T)
    return pairs * math.prod(float((tied * (tied - 1) / 2).sum()) / pairs for tied in counts)


def _standardise(table: pd.DataFrame) -> Floats:
    """Each column to mean 0 and spread 1; NaN stays."""
    spread = table.std(ddof=0)
    standard: Floats = ((table - table.mean()) / spread.where(spread > 0, 1)).to_numpy()
    return standard


def _relative_distances(profile: Floats) -> Iterator[Floats]:
    """Squared distances as a share of that to the row's fifth nearest sample, a block of rows at a time."""
    # In a small study the fifth nearest sample is in another class, so replicates would look like copies.
    neighbour = min(_NEIGHBOUR, max(2, len(profile) // 4), len(profile) - 1)
    values, present = np.nan_to_num(profile).astype(np.float32), (~np.isnan(profile)).astype(np.float32)
    squares, complete = values**2, present.all()
    totals = squares.sum(axis=1)
    for start in range(0, len(values), _BLOCK):
        rows = slice(start, start + _BLOCK)
        # Two samples are compared on the genes that both have.
        shared = values.shape[1] if complete else present[rows] @ present.T
        lengths = (
            totals[rows, None] + totals if complete else squares[rows] @ present.T + present[rows] @ squares.T
        )
        distances = (lengths - 2 * values[rows] @ values.T) / np.maximum(shared, 1)
        distances = np.where(shared >= _FEWEST_GENES, distances, np.inf)
        usual = np.partition(distances, neighbour, axis=1)[:, [neighbour]]
        # The floor is above rounding error, so rescaled copies are found however many there are.
        yield distances / np.maximum(np.where(np.isfinite(usual), usual, 0), 1e-4)


def _close_pairs(values: Floats) -> list[tuple[int, int]]:
    table = pd.DataFrame(values)
    by_rank, by_value = (
        _relative_distances(_standardise(table.T.rank()).T),
        _relative_distances(_standardise(table)),
    )
    close: set[tuple[int, int]] = set()
    for block, (ranks, levels) in enumerate(zip(by_rank, by_value, strict=True)):
        # Ranks see through any rescaling, but noise scrambles tied ranks. Values see through that noise,
        # but make any two shallow libraries look alike, so the ranks must lean the same way.
        near = (ranks < _CLOSENESS) | ((levels < _CLOSENESS) & (ranks < 0.6))
        close.update((block * _BLOCK + row, column) for row, column in np.argwhere(near).tolist())
    return [(one, other) for one, other in close if one < other and (other, one) in close]


def patient_column(samples: pd.DataFrame, y: pd.Series) -> str | None:
    """The annotation column, if any, that shows several samples to come from one patient."""
    for name, cells in samples.items():
        # With fewer than three to a class, the values are kinds ("patient", "control") and not people.
        repeats = key(str(name)) in PERSON_IDS and cells.dropna().duplicated().any()
        if repeats and cells.groupby(y).nunique().min() >= 3:
            return str(name)
    return None


def refuse_label_copy(X: Any, y: Any) -> None:
    """Refuse a feature that is the label in code: one value per class, and not the same in all.

    A measured gene varies within at least one class, so it passes however well it separates them. So does a
    pattern of low counts that chance would give among many such genes in a very small study.
    """
    frame = as_frame(X)
    values, codes = frame.to_numpy(), pd.factorize(np.asarray(y))[0]
    classes = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    suspects = np.arange(values.shape[1])
    for most in (8, None):  # A few samples of each class clear nearly every gene.
        for rows in classes:
            block = values[np.ix_(rows[:most], suspects)]
            suspects = suspects[~(np.fmax.reduce(block, axis=0) > np.fmin.reduce(block, axis=0))]
    suspects = suspects[
        np.fmax.reduce(values[:, suspects], axis=0) > np.fmin.reduce(values[:, suspects], axis=0)
    ]
    suspects = suspects[np.isnan(values[:, suspects]).mean(axis=0) < 0.5]
    if not suspects.size:
        return
    levels = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0) + 1
    coarse = ((levels > 1) & (levels <= len(classes))).sum() - len(suspects)
    if copies := [frame.columns[at] for at in suspects if coarse * _chance(values[:, at]) < 0.01]:
        raise InputError(
            f"the feature {examples(copies)} is a copy of the label: it has one value per class; "
            "remove it, or name it with --annotation"
        )


def _chance(column: Floats) -> float:
    """The probability that shuffling a column's values leaves each where it is."""
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    return math.exp(sum(math.lgamma(size + 1) for size in counts) - math.lgamma(counts.sum() + 1))


def confounded_columns(samples: pd.DataFrame, y: Any) -> list[str]:
    """A warning for each batch, site or similar column that goes with the classes.

    A column is reported when Cramer's V is at least 0.3 with a permutation p-value under 0.01, or when it
    gives the classes away entirely. Only columns named for how or where samples were processed are tested:
    a subtype goes with the class by nature.
    """
    labels, warnings = np.asarray(y), []
    for name, cells in samples.items():
        known = cells.notna().to_numpy()
        if not is_technical(str(name)) or name == getattr(y, "name", None) or not known.any():
            continue
        levels, classes = pd.factorize(cells[known])[0], pd.factorize(labels[known])[0]
        # A column with a value for nearly every sample is an identifier.
        if not 0 < levels.max() < len(levels) / 2 or classes.max() == 0:
            continue
        table = _table(levels, classes)
        right, majority = table.max(axis=1).sum(), table.sum(axis=0).max()
        if right == len(levels) or _associated(levels, classes):
            warnings.append(
                f"The classes are confounded with {name!r}: it alone gives the class of {right} of "
                f"{len(levels)} samples, against {majority} for always guessing the largest class. "
                f"The model may be learning {name!r} rather than biology."
            )
    return warnings


def _table(levels: Integers, classes: Integers) -> Integers:
    width = classes.max() + 1
    return np.bincount(levels * width + classes, minlength=(levels.max() + 1) * width).reshape(-1, width)


def _associated(levels: Integers, classes: Integers) -> bool:
    table = _table(levels, classes)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(levels)

    def chi_square(order: Integers) -> float:
        return float(((_table(levels, order) - expected) ** 2 / expected).sum())

    observed = chi_square(classes)
    if observed / len(levels) / (min(table.shape) - 1) < 0.3**2:
        return False
    random = np.random.default_rng(0)
    as_large = sum(chi_square(random.permutation(classes)) >= observed - 1e-9 for _ in range(_SHUFFLES))
    return (as_large + 1) / (_SHUFFLES + 1) < 0.01
