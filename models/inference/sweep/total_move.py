"""A move on the total scale that needs no pass over the matrix, for studies where a pass is dear."""

import math

from numpy.random import Generator

from models.distributions.compiled import compiled, inlined, log
from models.distributions.families import log_density
from models.inference.sweep.hyper_moves import adopt_trial_scales, derive_scales, log_hyperprior
from models.inference.sweep.likelihood import accept_trial, add, copy
from models.inference.sweep.normal_moves import column_sd
from models.inference.sweep.state import LIFT, State, Target, Tuning

_SMALL = 1 / 8  # of the threshold: a gene below this both before and after moves with the total


@inlined
def _log_bound_ratio(state: State) -> float:
    """Log of the old chances that a row's genes lie within the bound, over the new ones."""
    old, new, total = state.scales.within, state.trial_scales.within, 0.0
    for gene in range(len(old)):
        total += log(old[gene] / new[gene])
    return total


@compiled
def _lift_row(target: Target, state: State, row: int, step: float) -> float:
    """Fill a row of ``trial_raw`` and ``trial``; return its genes' prior and Jacobian terms."""
    raw, new_raw, trial, factor = state.raw[row], state.trial_raw[row], state.trial[row], math.exp(step)
    threshold = target.threshold
    small = _SMALL * threshold / max(factor, 1)
    squeeze = (1 / (small * factor) - 1 / threshold) / (1 / small - 1 / threshold)

    # All of eta grows by the factor; then what is not a small gene is put right.
    for i in range(len(trial)):
        trial[i] = factor * state.eta[row, i] + (1 - factor) * target.offset[row, i]
    for column, value in enumerate(state.coefficient[row]):
        add(target.columns[column], (1 - factor) * value * column_sd(target, state, column), trial)
    copy(raw, new_raw)
    add(raw, factor - 1, new_raw)
    log_ratio = 0.0
    for gene in range(len(raw)):
        size = new_size = abs(raw[gene])
        if size < small:
            continue
        if size < threshold:
            new_size = 1 / (1 / threshold + squeeze * (1 / size - 1 / threshold))
            log_ratio += log(squeeze * (new_size / size) ** 2)  # the Jacobian
        family, shape = target.family, target.shape[gene]
        log_ratio += log_density(family, new_size / state.trial_scales.scale[gene], shape) - step
        log_ratio -= log_density(family, size / state.scales.scale[gene], shape)
        new_raw[gene] = math.copysign(new_size, raw[gene])
        add(target.genes[gene], new_raw[gene] - factor * raw[gene], trial)
    return log_ratio


@compiled
def lift_small(target: Target, state: State, tuning: Tuning, rng: Generator) -> None:
    """A random walk on the log total. Small genes move in proportion, so their priors drop out.

    Active genes stay put. Those in between are spread over the room that is left, evenly in ``1 / size``,
    which is nearly how a heavy tail spreads them. The opposite step undoes all this.
    """
    old, new = state.scales, state.trial_scales
    step = tuning.hyper_step[LIFT, 0] * rng.standard_normal()
    copy(old.hyper, new.hyper)
    new.hyper[0] += step
    derive_scales(target, new)
    log_ratio = log_hyperprior(target, new) - log_hyperprior(target, old)
    log_ratio += len(state.raw) * _log_bound_ratio(state)
    for row in range(len(state.raw)):
        log_ratio += _lift_row(target, state, row, step)
    state.tally[LIFT, 1] += 1
    if accept_trial(target, state, rng, log_ratio):
        state.tally[LIFT, 0] += 1
        adopt_trial_scales(state)
        state.log_magnification[0] = max(state.log_magnification[0] + step, 0.0)
