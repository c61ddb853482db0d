"""LogitBoost's weak learners: weighted least-squares fits on the one gene that fits best."""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.arrays import Floats, Integers

# Fits within this factor of one another are tied, and the earlier gene wins whatever the rounding.
_TIE = 1 + 1e-9


class Stump(NamedTuple):
    gene: int
    threshold: float
    below: float
    above: float

    def __call__(self, X: Floats) -> Floats:
        return np.where(X[:, self.gene] <= self.threshold, self.below, self.above)


class Line(NamedTuple):
    gene: int
    intercept: float
    slope: float

    def __call__(self, X: Floats) -> Floats:
        return self.intercept + self.slope * X[:, self.gene]


@njit(cache=True, nogil=True, error_model="numpy")
def _best_split(order: Integers, values: Floats, weights: Floats, moments: Floats) -> tuple[int, int]:
    """The gene and sorted position after which a split explains most; a gene of -1 if none can split."""
    total_weight, total_moment = weights.sum(), moments.sum()
    best, best_gene, best_position = -1.0, -1, 0
    for gene in range(len(order)):
        weight = moment = 0.0
        for position in range(order.shape[1] - 1):
            weight += weights[order[gene, position]]
            moment += moments[order[gene, position]]
            rest = max(total_weight - weight, 1e-12 * total_weight)
            # The explained sum of squares is top / bottom; comparing products avoids a division.
            top, bottom = moment**2 * rest + (total_moment - moment) ** 2 * weight, weight * rest
            if top > best * bottom and values[gene, position] < values[gene, position + 1]:
                best, best_gene, best_position = _TIE * top / bottom, gene, position
    return best_gene, best_position


class StumpFitter:
    """Sorts each gene once, so that a round is one pass over the matrix."""

    largest_response = np.inf

    def __init__(self, X: Floats) -> None:
        genes = np.ascontiguousarray(X.T)
        self.order = np.argsort(genes, axis=1).astype(np.uint32)
        self.values = np.sort(genes, axis=1)

    def __call__(self, weights: Floats, response: Floats) -> Stump:
        moments = weights * response
        gene, position = _best_split(self.order, self.values, weights, moments)
        if gene < 0:
            return Stump(0, np.inf, moments.sum() / weights.sum(), 0.0)
        below, above = self.order[gene, : position + 1], self.order[gene, position + 1 :]
        threshold = (self.values[gene, position] + self.values[gene, position + 1]) / 2
        return Stump(gene, threshold, *(moments[side].sum() / weights[side].sum() for side in (below, above)))


class LineFitter:
    """Simple linear regression, which makes LogitBoost a sparse logistic regression."""

    largest_response = 3.0

    def __init__(self, X: Floats) -> None:
        self.centre = X.mean(axis=0)
        self.X = X - self.centre
        self.squares = self.X**2

    def __call__(self, weights: Floats, response: Floats) -> Line:
        weights = weights / weights.sum()
        level = weights @ response
        means, covariances = weights @ self.X, (weights * (response - level)) @ self.X
        variances = weights @ self.squares - means**2
        slopes = np.divide(covariances, variances, out=np.zeros_like(means), where=variances > 1e-12)
        gene = int((slopes * covariances).argmax())
        return Line(gene, level - slopes[gene] * (means[gene] + self.centre[gene]), slopes[gene])
