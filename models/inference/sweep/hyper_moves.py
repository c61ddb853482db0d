"""The moves on the total scale and the trusts."""

import math

from numpy.random import Generator

from models.arrays import Floats
from models.distributions.compiled import compiled, exp, inlined, log
from models.distributions.families import to_probabilities, to_quantiles
from models.inference.sweep.gene_moves import log_active_odds, stage_change
from models.inference.sweep.likelihood import accept_trial, add, copy, multiply
from models.inference.sweep.state import FAR, HOLD, STRETCH, Scales, State, Target, Tuning

# Keeps a scale's ratios to the threshold and the bound within double precision.
_SMALLEST_SCALE = 1e-40
# Nearer to 1, a probability has too few digits to give its quantile back.
_LAST_RESOLVED = 1 - 1e-11


@compiled
def derive_scales(target: Target, scales: Scales) -> None:
    """Fill in each gene's scale, and its chance of being inactive, from the hyperparameters."""
    scale, below, within, log_inactive = scales.scale, scales.below, scales.within, scales.log_inactive
    copy(target.log_weight, scale)
    for ranking in range(len(target.z)):
        add(target.z[ranking], scales.hyper[1 + ranking], scale)
    level, squared = 0.0, target.power == 2
    for gene in range(len(scale)):
        weight = exp(scale[gene])
        scale[gene] = weight
        level += weight * weight if squared else weight
    factor = math.exp(scales.hyper[0]) * (target.level / level) ** (1 / target.power)
    family, shape, threshold, bound = target.family, target.shape, target.threshold, target.bound
    for gene in range(len(scale)):
        scale[gene] = max(scale[gene] * factor, _SMALLEST_SCALE)
    for gene in range(len(scale)):
        below[gene], within[gene] = threshold / scale[gene], bound / scale[gene]
    to_probabilities(family, below, shape)
    to_probabilities(family, within, shape)
    for gene in range(len(scale)):
        log_inactive[gene] = log(below[gene] / within[gene])


@inlined
def log_hyperprior(target: Target, scales: Scales) -> float:
    total = 0.0
    for index in range(len(scales.hyper)):
        mean, sd = target.hyper_prior[index, 0], target.hyper_prior[index, 1]
        if sd > 0:
            total -= ((scales.hyper[index] - mean) / sd) ** 2 / 2
    return total


@inlined
def log_all_inactive(scales: Scales) -> float:
    """The log prior probability that a row has no active gene."""
    total = 0.0
    for gene in range(len(scales.log_inactive)):
        total += scales.log_inactive[gene]
    return total


@compiled
def log_scales_prior(target: Target, state: State, scales: Scales) -> float:
    """Log prior of the hyperparameters, the active values, and the other genes being inactive."""
    total = len(state.raw) * log_all_inactive(scales)
    for row in range(len(state.raw)):
        for gene in state.active[row, : state.n_active[row]]:
            total += log_active_odds(target, scales, row, gene, state.raw[row, gene])
    return total + log_hyperprior(target, scales)


@compiled
def _carry_quantiles(
    target: Target, state: State, row: int, limit: float, mass: Floats, new_mass: Floats
) -> bool:
    """Keep each gene that is below ``limit`` at its quantile within the lowest ``mass`` of its family.

    False where rounding would keep the move from being undone; the test is the same in both directions.
    """
    raw, new_raw, family, shape = state.raw[row], state.trial_raw[row], target.family, target.shape
    scale, new_scale = state.scales.scale, state.trial_scales.scale
    for gene in range(len(raw)):
        new_raw[gene] = abs(raw[gene]) / scale[gene] if abs(raw[gene]) < limit else 0.0
    to_probabilities(family, new_raw, shape)
    unresolved = 0
    for gene in range(len(raw)):
        probability = new_raw[gene]
        new_raw[gene] = probability * new_mass[gene] / mass[gene]
        unresolved += max(probability, new_raw[gene]) > _LAST_RESOLVED
    to_quantiles(family, new_raw, shape)
    for gene in range(len(raw)):
        new_raw[gene] *= new_scale[gene] if raw[gene] > 0 else -new_scale[gene]
    return unresolved == 0


@compiled
def _propose(target: Target, state: State, tuning: Tuning, rng: Generator, move: int) -> None:
    old, new = state.scales.hyper, state.trial_scales.hyper
    for index in range(len(new)):
        new[index] = old[index] + tuning.hyper_step[move, index] * rng.standard_normal()
    derive_scales(target, state.trial_scales)
    state.tally[move, 1] += 1


@compiled
def adopt_trial_scales(state: State) -> None:
    """With ``trial_raw``, which goes with them."""
    for row in range(len(state.raw)):
        copy(state.trial_raw[row], state.raw[row])
    old, new = state.scales, state.trial_scales
    copy(new.hyper, old.hyper)
    copy(new.scale, old.scale)
    copy(new.below, old.below)
    copy(new.within, old.within)
    copy(new.log_inactive, old.log_inactive)


@compiled
def _accept_scales(target: Target, state: State, rng: Generator, log_ratio: float) -> bool:
    """Metropolis test for the trial scales together with ``trial_raw``."""
    for row in range(len(state.raw)):
        stage_change(target, state, row, state.multiplier[row])
        multiply(target.genes, state.change, state.shift)
        copy(state.eta[row], state.trial[row])
        add(state.shift, 1.0, state.trial[row])
    if not accept_trial(target, state, rng, log_ratio):
        return False
    adopt_trial_scales(state)
    return True


@compiled
def hold_active(target: Target, state: State, tuning: Tuning, rng: Generator) -> None:
    """A random walk during which an active gene stays put, and an inactive one keeps its quantile.

    Given every coefficient the hyperparameters could hardly move. In these coordinates an inactive
    gene contributes only its probability of being inactive.
    """
    old, new = state.scales, state.trial_scales
    _propose(target, state, tuning, rng, HOLD)
    # Delayed acceptance: most proposals fail on the prior, before the likelihood costs anything.
    log_ratio = log_scales_prior(target, state, new) - log_scales_prior(target, state, old)
    if log_ratio > -rng.standard_exponential():
        for row in range(len(state.raw)):
            if not _carry_quantiles(target, state, row, target.threshold, old.below, new.below):
                return
            for gene in state.active[row, : state.n_active[row]]:
                state.trial_raw[row, gene] = state.raw[row, gene]
        state.tally[HOLD, 0] += _accept_scales(target, state, rng, 0.0)


@compiled
def list_active(target: Target, state: State) -> None:
    for row in range(len(state.raw)):
        state.n_active[row] = 0
        for gene, raw in enumerate(state.raw[row]):
            if abs(raw) >= target.threshold:
                state.active[row, state.n_active[row]] = gene
                state.n_active[row] += 1


@compiled
def stretch_genes(target: Target, state: State, tuning: Tuning, rng: Generator) -> None:
    """A random walk that holds every gene at its prior quantile, so the genes' prior drops out.

    It moves where so many genes are active that holding their values would freeze the scales.
    """
    old, new = state.scales, state.trial_scales
    _propose(target, state, tuning, rng, STRETCH)
    for row in range(len(state.raw)):
        if target.bound < FAR:
            if not _carry_quantiles(target, state, row, FAR, old.within, new.within):
                return
        else:  # without a bound, the same quantile is the same ratio to the scale
            raw, new_raw = state.raw[row], state.trial_raw[row]
            for gene in range(len(raw)):
                new_raw[gene] = raw[gene] * new.scale[gene] / old.scale[gene]
    if _accept_scales(target, state, rng, log_hyperprior(target, new) - log_hyperprior(target, old)):
        state.tally[STRETCH, 0] += 1
        list_active(target, state)
