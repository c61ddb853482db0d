"""A reconstruction of PAIFE (Liu, Kong and Gopalakrishnan 2012), whose published definition was not at hand.

A gene is relevant if it tells the classes apart overall, or within a window of a strong gene's values.
"""

import numpy as np
from scipy.stats import chi2, rankdata

from models.arrays import Flags, Floats, Integers
from models.features.scores import Moments, ratio

_CONDITIONING_GENES = 5
_WINDOWS = ((0.0, 0.5), (0.25, 0.75), (0.5, 1.0))
_NULL_GENES = 5000
_SEARCH_PENALTY = 5  # The search within windows is held to a fifth of the overall test's level.


def _kruskal_wallis(ranks: Floats, codes: Integers) -> tuple[Floats, int]:
    """The statistic and its degrees of freedom."""
    present, codes = np.unique(codes, return_inverse=True)
    moments = Moments.of(ranks, codes)
    between = moments.between
    return (len(codes) - 1) * ratio(between, between + moments.squares.sum(axis=0)), len(present) - 1


def _best_window(ranks: Floats, codes: Integers, windows: list[Flags]) -> Floats:
    best = np.zeros(ranks.shape[1])
    for window in windows:
        statistic, freedom = _kruskal_wallis(ranks[window], codes[window])
        best = np.maximum(best, (statistic - freedom) / np.sqrt(freedom))
    return best


def relevance_p_values(X: Floats, codes: Integers, random: np.random.Generator) -> Floats:
    """The smaller of each gene's overall p-value and its penalised p-value within windows."""
    ranks = rankdata(X, axis=0)
    statistic, freedom = _kruskal_wallis(ranks, codes)
    strongest = np.argsort(-statistic, kind="stable")[:_CONDITIONING_GENES]
    quantiles = ranks[:, strongest].T / len(X)
    windows = [(low < gene) & (gene <= high) for gene in quantiles for low, high in _WINDOWS]
    windows = [window for window in windows if len(np.unique(codes[window])) > 1]
    # The same search on shuffled copies of the genes shows how good a best window is by chance.
    shuffled = random.permuted(ranks[:, random.integers(X.shape[1], size=_NULL_GENES)], axis=0)
    null = np.sort(_best_window(shuffled, codes, windows))
    as_good = _NULL_GENES - np.searchsorted(null, _best_window(ranks, codes, windows))
    conditional = (as_good + 1) / (_NULL_GENES + 1)
    return np.asarray(np.minimum(chi2.sf(statistic, freedom), _SEARCH_PENALTY * conditional))
