"""Gene scores made from class means and spreads.

Each takes samples x genes and class codes 0, 1, ..., and gives a larger value to a better gene.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Integers

_BLOCK_GENES = 128
_SAM_BINS = 100
_SAM_FEWEST_GENES = 500


def gene_blocks(X: Floats) -> Iterator[Floats]:
    """Runs of columns small enough to stay in the processor's cache through several steps."""
    return (X[:, start : start + _BLOCK_GENES] for start in range(0, X.shape[1], _BLOCK_GENES))


def ratio(signal: Floats, noise: Floats) -> Floats:
    """``signal / noise``. Floored data leave no noise: then any signal is infinite, and none is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(signal == 0, 0.0, signal / noise)


@dataclass(frozen=True)
class Moments:
    """Per class (rows): its size, and each gene's mean and sum of squares about that mean."""

    sizes: Floats
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, X: Floats, codes: Integers) -> "Moments":
        members = np.eye(codes.max() + 1)[codes].T
        sizes = members.sum(axis=1, keepdims=True)
        sums, powers = [], []
        for block in gene_blocks(X):
            # Measuring from one sample avoids cancellation, and keeps a constant gene at exactly zero.
            shifted = np.subtract(block, block[0], dtype=float)
            sums.append(members @ shifted)
            powers.append(members @ np.square(shifted, out=shifted))
        means, total = np.hstack(sums) / sizes, np.hstack(powers)
        squares = total - sizes * means**2
        return cls(sizes, means - means[0], np.where(squares > 1e-12 * total, squares, 0))

    @property
    def between(self) -> Floats:
        centre = (self.sizes * self.means).sum(axis=0) / self.sizes.sum()
        return np.asarray((self.sizes * (self.means - centre) ** 2).sum(axis=0))

    @property
    def pooled_variance(self) -> Floats:
        return np.asarray(self.squares.sum(axis=0) / max(int(self.sizes.sum()) - len(self.sizes), 1))

    @property
    def variances(self) -> Floats:
        return self.squares / np.maximum(self.sizes - 1, 1)


def f_statistic(moments: Moments) -> Floats:
    """One-factor ANOVA."""
    return ratio(moments.between / (len(moments.sizes) - 1), moments.pooled_variance)


def welch_t(moments: Moments) -> Floats:
    """The size of Welch's t for each class (rows) against the rest."""
    sizes, means = moments.sizes, moments.means
    rows = []
    for code in range(len(sizes)):
        others = np.arange(len(sizes)) != code
        rest = Moments(sizes[others], means[others], moments.squares[others])
        count = int(rest.sizes.sum())
        rest_mean = (rest.sizes * rest.means).sum(axis=0) / count
        rest_variance = (rest.squares.sum(axis=0) + rest.between) / max(count - 1, 1)
        error = np.sqrt(moments.variances[code] / sizes[code] + rest_variance / count)
        rows.append(ratio(np.abs(means[code] - rest_mean), error))
    return np.array(rows)


def gs(moments: Moments) -> Floats:
    """The variance of the class means over the sum of the class variances."""
    return ratio(moments.means.var(axis=0, ddof=1), moments.variances.sum(axis=0))


def _sorted_median(rows: Floats) -> Floats:
    """Each row's median, sorting it in place: several times faster than ``np.median`` on short rows."""
    rows.sort(axis=1)
    return (rows[:, (rows.shape[1] - 1) // 2] + rows[:, rows.shape[1] // 2]) / 2


def _median_and_mad(rows: Floats) -> tuple[Floats, Floats]:
    rows = np.array(rows, order="C")
    median = _sorted_median(rows)
    rows -= median[:, None]
    return median, _sorted_median(np.abs(rows, out=rows))


def gs_robust(X: Floats, codes: Integers) -> Floats:
    """The MAD of the class medians over the sum of the class MADs."""
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    blocks = [[_median_and_mad(block[rows].T) for rows in members] for block in gene_blocks(X)]
    medians, mads = np.concatenate(blocks, axis=-1).swapaxes(0, 1)
    return ratio(_median_and_mad(medians.T)[1], mads.sum(axis=0))


def sam(moments: Moments) -> tuple[Floats, float]:
    """The size of SAM's ``d = r / (s + s0)``, and ``s0``."""
    sizes = moments.sizes
    s = np.sqrt((1 / sizes).sum() * moments.pooled_variance)
    r = np.sqrt(moments.between * np.exp(np.log(sizes.sum()) - np.log(sizes).sum()))
    s0 = _fudge_factor(moments.means[1] if len(sizes) == 2 else r, s)
    return ratio(r, s + s0), s0


def _fudge_factor(r: Floats, s: Floats) -> float:
    """The quantile of ``s`` that makes the spread of ``d`` most alike across bins of ``s``."""
    if len(s) < _SAM_FEWEST_GENES or not s.any():
        return float(np.quantile(s, 0.05))
    order = np.argsort(s)
    r, s = r[order], s[order]
    levels = np.linspace(0, 1, 21)
    candidates = np.quantile(s, levels)
    candidates[0] = 0
    d = ratio(r, s + candidates[:, None])
    d[np.isinf(d)] = 0
    edges = np.unique(np.quantile(s, np.linspace(0, 1, _SAM_BINS + 1)))
    bins = np.split(d, np.searchsorted(s, edges[1:-1], side="right"), axis=1)
    spreads = np.array([_median_and_mad(part)[1] for part in bins if part.size])
    variation = ratio(spreads.std(axis=0), spreads.mean(axis=0))
    return float(np.quantile(s[s > 0], levels[variation.argmin()]))
