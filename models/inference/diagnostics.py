"""R-hat and effective sample size (Vehtari et al. 2021), compiled for thousands of coefficients.

They give ArviZ's numbers, which the tests check, in a small part of its time.
"""

import math

import numpy as np
from numba import njit
from scipy.special import ndtri

from models.arrays import Floats, Integers

_GENES_AT_ONCE = 256
_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_compiled
def _centre(chains: Floats) -> tuple[float, float]:
    """Centre each chain in place; return the within-chain and the pooled variance."""
    n_chains, n_draws = chains.shape
    squares = mean_sum = mean_squares = 0.0
    for chain in range(n_chains):
        values, mean = chains[chain], 0.0
        for draw in range(n_draws):
            mean += values[draw]
        mean /= n_draws
        for draw in range(n_draws):
            values[draw] -= mean
            squares += values[draw] * values[draw]
        mean_sum, mean_squares = mean_sum + mean, mean_squares + mean * mean
    between = (mean_squares - mean_sum * mean_sum / n_chains) / (n_chains - 1)
    return squares / (n_chains * (n_draws - 1)), squares / (n_chains * n_draws) + between


@_compiled
def _correlation(centred: Floats, lag: int, within: float, pooled: float) -> float:
    total = 0.0
    for chain in range(len(centred)):
        early, late = centred[chain], centred[chain, lag:]
        for draw in range(len(late)):
            total += early[draw] * late[draw]
    return 1 - (within - total / centred.size) / pooled


@_compiled
def _r_hat_and_ess(chains: Floats) -> tuple[float, float]:
    """The ESS sums autocorrelations in pairs, while they stay positive and keep falling (Geyer)."""
    within, pooled = _centre(chains)
    if pooled == 0:
        return 1.0, float(chains.size)
    even, pair = 1.0, 1 + _correlation(chains, 1, within, pooled)
    total, smallest, lag = 0.0, pair, 2
    while lag < chains.shape[1] - 2 and pair > 0:
        smallest = min(smallest, pair)
        total += smallest
        even = _correlation(chains, lag, within, pooled)
        pair, lag = even + _correlation(chains, lag + 1, within, pooled), lag + 2
    time = 2 * total - 1 + (even if even > 0 or pair >= 0 else 0.0)
    return math.sqrt(pooled / within), chains.size / max(time, 1 / math.log10(chains.size))


@_compiled
def _normal_scores(values: Floats, order: Integers, table: Floats, scores: Floats) -> None:
    first = 0
    for last in range(len(order)):
        if last + 1 == len(order) or values[order[last + 1]] != values[order[first]]:
            for tied in range(first, last + 1):
                scores[order[tied]] = table[first + last]
            first = last + 1


@_compiled
def _diagnose(draws: Floats, orders: Integers, n_chains: int, table: Floats, limit: float) -> Floats:
    result, size = np.empty((3, len(draws))), draws.shape[1]
    scores, folded, folded_order = np.empty(size), np.empty(size), np.empty(size, np.int64)
    chains = scores.reshape(n_chains, -1)
    for column in range(len(draws)):
        values, order = draws[column], orders[column]
        _normal_scores(values, order, table, scores)
        bulk_r_hat, result[1, column] = _r_hat_and_ess(chains)

        # Distances from the median are put in order by merging the two halves.
        low, high = size // 2 - 1, size // 2
        median = (values[order[low]] + values[order[high]]) / 2
        for draw in range(size):
            folded[draw] = abs(values[draw] - median)
        for draw in range(size):
            take_low = high == size or (low >= 0 and folded[order[low]] <= folded[order[high]])
            folded_order[draw] = order[low] if take_low else order[high]
            low, high = low - take_low, high + (not take_low)
        _normal_scores(folded, folded_order, table, scores)
        within, pooled = _centre(chains)
        result[0, column] = max(bulk_r_hat, math.sqrt(pooled / within)) if pooled > 0 else bulk_r_hat

        share = 0.0
        for draw in range(size):
            scores[draw] = abs(values[draw]) > limit
            share += scores[draw] / size
        result[2, column] = math.sqrt(max(share * (1 - share), 0.0) / _r_hat_and_ess(chains)[1])
    return result


def diagnose(draws: Floats, limit: float = np.inf) -> Floats:
    """Rank R-hat, bulk ESS and the Monte Carlo error of ``P(|x| > limit)``, along a new first axis.

    ``draws`` has axes (chain, draw, ...), with at least 8 draws.
    """
    n_chains, n_draws, *shape = draws.shape
    half = n_draws // 2
    flat, size = draws.reshape(n_chains, n_draws, -1), 2 * n_chains * half
    table = ndtri((np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4))  # by twice the rank, for ties
    parts: list[Floats] = [np.empty((3, 0))]
    for start in range(0, flat.shape[2], _GENES_AT_ONCE):
        block = flat[:, :, start : start + _GENES_AT_ONCE]
        halves = np.concatenate([block[:, :half], block[:, -half:]]).reshape(size, -1)
        columns = np.ascontiguousarray(halves.T, dtype=float)
        parts.append(_diagnose(columns, np.argsort(columns, axis=1), 2 * n_chains, table, limit))
    return np.hstack(parts).reshape(3, *shape)
