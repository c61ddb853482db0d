"""The log-likelihood of a linear predictor, and the Metropolis test that every move ends in."""

import math

from numpy.random import Generator

from models.arrays import Floats
from models.distributions.compiled import compiled, exp, inlined, log, scaled_erfc
from models.inference.sweep.state import FAR, ORDERED, SOFTMAX, State, Target

# Each factor of the logistic product is at most 2, so this many cannot overflow.
_FACTORS = 992


@compiled
def _log_logistic(eta: Floats, edge: Floats, sign: Floats, flip: float) -> float:
    """``sum(log sigmoid(margin))`` with one logarithm per thousand samples, exact for any margin."""
    total = 0.0
    for start in range(0, len(eta), _FACTORS):
        stop = start + _FACTORS
        etas, edges, signs = eta[start:stop], edge[start:stop], sign[start:stop]
        product = 1.0
        for i in range(len(etas)):
            margin = flip * signs[i] * (etas[i] - edges[i])
            total += min(margin, 0.0)
            product *= 1 + exp(-abs(margin))
        total -= log(product)
    return total


@inlined
def _log_normal_cdf(x: float) -> float:
    scaled_tail = scaled_erfc(abs(x) / math.sqrt(2)) / 2
    return log(scaled_tail if x < 0 else 1 - scaled_tail * exp(-x * x / 2)) - min(x, 0.0) ** 2 / 2


@compiled
def _log_probit(eta: Floats, lower: Floats, sign: Floats) -> float:
    total = 0.0
    for i in range(len(eta)):
        total += _log_normal_cdf(sign[i] * (eta[i] - lower[i]))
    return total


@compiled
def _log_ordered_probit(eta: Floats, lower: Floats, upper: Floats) -> float:
    total = 0.0
    for i in range(len(eta)):
        above, below = eta[i] - lower[i], upper[i] - eta[i]
        # Phi(above) - Phi(-below) is symmetric in the two; starting from the smaller avoids cancellation.
        log_near = _log_normal_cdf(min(above, below))
        total += log_near + log(max(1 - exp(_log_normal_cdf(-max(above, below)) - log_near), 1e-300))
    return total


@inlined
def row_log_likelihood(target: Target, state: State, eta: Floats) -> float:
    """The log-likelihood of the row in focus, up to a constant. It is never above 0."""
    if target.probit and target.response == ORDERED:
        return _log_ordered_probit(eta, state.lower, state.upper)
    if target.probit:
        return _log_probit(eta, state.lower, state.sign)
    total = _log_logistic(eta, state.lower, state.sign, 1.0)
    if target.response == ORDERED:
        total += _log_logistic(eta, state.upper, state.sign, -1.0)
    return total


@compiled
def _set_cutpoint_edges(target: Target, state: State) -> float:
    """Put each sample between its cutpoints; return the part of the likelihood that ignores eta."""
    constant = 0.0
    for i, label in enumerate(target.y):
        state.lower[i] = state.cutpoints[label - 1] if label > 0 else -FAR
        state.upper[i] = state.cutpoints[label] if label < len(state.cutpoints) else FAR
        if not target.probit:
            constant += log(1 - exp(state.lower[i] - state.upper[i]))
    return constant


@compiled
def _log_sum_exp(eta: Floats, i: int, skipped_row: int) -> float:
    largest = -FAR
    for row in range(len(eta)):
        if row != skipped_row:
            largest = max(largest, eta[row, i])
    total = 0.0
    for row in range(len(eta)):
        if row != skipped_row:
            total += exp(eta[row, i] - largest)
    return largest + log(total)


@compiled
def log_likelihood(target: Target, state: State, eta: Floats) -> float:
    """The whole log-likelihood of ``eta`` (row, sample). Call ``focus`` before any further row move."""
    total = 0.0
    if target.response == SOFTMAX:
        for i, label in enumerate(target.y):
            total += eta[label, i] - _log_sum_exp(eta, i, -1)
        return total
    if target.response == ORDERED:
        total = _set_cutpoint_edges(target, state)
    return total + row_log_likelihood(target, state, eta[0])


@compiled
def focus(target: Target, state: State, row: int) -> None:
    """Prepare to move one row. Given the other rows, a softmax is a logistic regression with an offset."""
    if target.response == SOFTMAX:
        for i, label in enumerate(target.y):
            state.sign[i] = 1.0 if label == row else -1.0
            state.lower[i] = _log_sum_exp(state.eta, i, row)
    elif target.response == ORDERED:
        _set_cutpoint_edges(target, state)
    state.log_likelihood[0] = row_log_likelihood(target, state, state.eta[row])


@inlined
def copy(source: Floats, destination: Floats) -> None:
    for i in range(len(source)):
        destination[i] = source[i]


@inlined
def add(vector: Floats, amount: float, destination: Floats) -> None:
    for i in range(len(vector)):
        destination[i] += amount * vector[i]


@inlined
def _log_logistic_ceiling(margin: float) -> float:
    """Never below ``log sigmoid(margin)``, which is concave: its asymptotes, and tangents at 0 and +-2."""
    return min(margin, 0.0) + min(0.0, 0.5 * abs(margin) - 0.693, 0.1193 * abs(margin) - 0.365)


@inlined
def accept_shift(
    target: Target,
    state: State,
    rng: Generator,
    row: int,
    log_ratio: float,
    first: Floats,
    first_amount: float,
    second: Floats,
    second_amount: float,
) -> bool:
    """Metropolis test for adding two vectors to a row of eta; ``log_ratio`` is all but the likelihood."""
    needed = state.log_likelihood[0] - log_ratio - rng.standard_exponential()
    if not needed < 0:
        return False
    eta, trial, sign, lower = state.eta[row], state.trial[row], state.sign, state.lower
    ceiling = 0.0
    for i in range(len(eta)):
        trial[i] = value = eta[i] + first_amount * first[i] + second_amount * second[i]
        ceiling += _log_logistic_ceiling(sign[i] * (value - lower[i]))
    if ceiling < needed and not target.probit:  # most bad proposals end here, before any exp
        return False
    proposed = row_log_likelihood(target, state, trial)
    if not proposed > needed:
        return False
    state.log_likelihood[0] = proposed
    copy(trial, eta)
    return True


@compiled
def accept_trial(target: Target, state: State, rng: Generator, log_ratio: float) -> bool:
    """Metropolis test for replacing every row of eta by ``state.trial``."""
    log_ratio += log_likelihood(target, state, state.trial) - log_likelihood(target, state, state.eta)
    if not log_ratio > -rng.standard_exponential():
        return False
    for row in range(len(state.eta)):
        copy(state.trial[row], state.eta[row])
    return True


@compiled
def multiply(genes: Floats, change: Floats, shift: Floats) -> None:
    """``shift = change @ genes``, eight genes at a time so that ``shift`` is rarely stored.

    The eight lie far apart, because the processor fetches several runs of memory faster than one.
    """
    for i in range(len(shift)):
        shift[i] = 0
    gap = len(change) // 8
    for a in range(gap):
        b, c, d = a + gap, a + 2 * gap, a + 3 * gap
        e, f, g, h = a + 4 * gap, a + 5 * gap, a + 6 * gap, a + 7 * gap
        w = change[a], change[b], change[c], change[d], change[e], change[f], change[g], change[h]
        x = genes[a], genes[b], genes[c], genes[d], genes[e], genes[f], genes[g], genes[h]
        for i in range(len(shift)):
            shift[i] += (w[0] * x[0][i] + w[1] * x[1][i] + w[2] * x[2][i] + w[3] * x[3][i]) + (
                w[4] * x[4][i] + w[5] * x[5][i] + w[6] * x[6][i] + w[7] * x[7][i]
            )
    for gene in range(8 * gap, len(change)):
        add(genes[gene], change[gene], shift)
