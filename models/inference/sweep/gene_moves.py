"""Moves on one row of gene coefficients, given everything else."""

import math

from numpy.random import Generator

from models.arrays import Floats
from models.distributions.compiled import compiled, exp, inlined, log
from models.distributions.families import HORSESHOE, effect, log_density, quantile, to_quantiles
from models.inference.sweep.likelihood import accept_shift, copy, multiply
from models.inference.sweep.state import REFRESH, Scales, State, Target, Tuning


@inlined
def _pick(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@inlined
def _draw_multiplier(target: Target, rng: Generator) -> float:
    return abs(rng.standard_normal()) if target.family == HORSESHOE else 1.0


@inlined
def _sign_and_position(uniform: float, p_up: float) -> tuple[float, float]:
    """Split one uniform into a sign and an independent uniform."""
    up = uniform < p_up
    return 1.0 if up else -1.0, (uniform if up else uniform - p_up) / (p_up if up else 1 - p_up)


@inlined
def _draw_inactive(target: Target, state: State, rng: Generator, row: int, gene: int) -> float:
    """A draw from a gene's prior, given that it is inactive."""
    sign, position = _sign_and_position(rng.random(), target.p_up[row, gene])
    size = quantile(target.family, position * state.scales.below[gene], target.shape[gene])
    return float(sign * state.scales.scale[gene] * size)


@inlined
def log_active_odds(target: Target, scales: Scales, row: int, gene: int, raw: float) -> float:
    """Log of a gene's prior density at an active value over its prior probability of being inactive."""
    scale, p_up = scales.scale[gene], target.p_up[row, gene]
    return log_density(target.family, abs(raw) / scale, target.shape[gene]) + log(
        (p_up if raw > 0 else 1 - p_up) / (scale * scales.below[gene])
    )


@inlined
def _change(target: Target, state: State, row: int, gene: int, raw: float, multiplier: float) -> float:
    old = effect(target.family, state.raw[row, gene], state.multiplier[row, gene], target.slab)
    return effect(target.family, raw, multiplier, target.slab) - old


@inlined
def _accept_gene(
    target: Target,
    state: State,
    rng: Generator,
    row: int,
    log_ratio: float,
    gene: int,
    raw: float,
    multiplier: float,
) -> bool:
    values, change = target.genes[gene], _change(target, state, row, gene, raw, multiplier)
    if not accept_shift(target, state, rng, row, log_ratio, values, change, values, 0.0):
        return False
    state.raw[row, gene], state.multiplier[row, gene] = raw, multiplier
    return True


@compiled
def stage_change(target: Target, state: State, row: int, new_multiplier: Floats) -> None:
    """Put into ``change`` how far ``trial_raw`` would move each coefficient."""
    raw, new_raw, multiplier, change = (
        state.raw[row],
        state.trial_raw[row],
        state.multiplier[row],
        state.change,
    )
    family, slab = target.family, target.slab
    for gene in range(len(raw)):
        old = effect(family, raw[gene], multiplier[gene], slab)
        change[gene] = effect(family, new_raw[gene], new_multiplier[gene], slab) - old


@compiled
def refresh(target: Target, state: State, rng: Generator, row: int, block: int) -> None:
    """Redraw the inactive genes from their priors, a block for each likelihood evaluation.

    The proposal is the prior and the active set stays as it is, so only the likelihood enters.
    """
    new_raw, new_multiplier, p_up = state.trial_raw[row], state.trial_multiplier, target.p_up[row]
    family, shape, scale, below = target.family, target.shape, state.scales.scale, state.scales.below
    for gene in range(len(new_raw)):
        new_raw[gene] = rng.random()
    signs = state.change
    for gene in range(len(new_raw)):
        sign, position = _sign_and_position(new_raw[gene], p_up[gene])
        signs[gene], new_raw[gene] = sign, position * below[gene]
    to_quantiles(family, new_raw, shape)
    for gene in range(len(new_raw)):
        new_raw[gene] *= signs[gene] * scale[gene]
    if family == HORSESHOE:
        for gene in range(len(new_raw)):
            new_multiplier[gene] = _draw_multiplier(target, rng)
    for gene in state.active[row, : state.n_active[row]]:
        new_raw[gene], new_multiplier[gene] = state.raw[row, gene], state.multiplier[row, gene]
    stage_change(target, state, row, new_multiplier)
    for start in range(0, len(new_raw), block):
        stop = start + block
        multiply(target.genes[start:stop], state.change[start:stop], state.shift)
        state.tally[REFRESH, 1] += 1
        if accept_shift(target, state, rng, row, 0.0, state.shift, 1.0, state.shift, 0.0):
            state.tally[REFRESH, 0] += 1
            copy(new_raw[start:stop], state.raw[row, start:stop])
            if family == HORSESHOE:
                copy(new_multiplier[start:stop], state.multiplier[row, start:stop])


@inlined
def _birth_range(target: Target) -> float:
    """Births draw ``|raw| ** -0.5`` uniformly, from an interval this long."""
    return 1 / math.sqrt(target.threshold) - 1 / math.sqrt(target.bound)


@inlined
def _log_birth_ratio(
    target: Target, state: State, tuning: Tuning, row: int, gene: int, raw: float, n_after: int
) -> float:
    """Prior and proposal terms of a birth that leaves ``n_after`` active; a death's are their negative."""
    log_proposal: float = tuning.log_chance[row, gene]
    log_proposal -= log(4 * _birth_range(target) * abs(raw) * math.sqrt(abs(raw)))
    return log_active_odds(target, state.scales, row, gene, raw) - log_proposal - log(float(n_after))


@inlined
def birth(target: Target, state: State, tuning: Tuning, rng: Generator, row: int) -> None:
    """Make a gene from the urn active. ``death`` is its reverse, and is tried as often."""
    gene, count = tuning.urn[row, _pick(rng, tuning.urn.shape[1])], state.n_active[row]
    if abs(state.raw[row, gene]) >= target.threshold:
        return
    raw = (1 / math.sqrt(target.threshold) - rng.random() * _birth_range(target)) ** -2
    raw = max(raw, target.threshold) * (1 if rng.random() < 0.5 else -1)
    log_ratio = _log_birth_ratio(target, state, tuning, row, gene, raw, count + 1)
    if _accept_gene(target, state, rng, row, log_ratio, gene, raw, _draw_multiplier(target, rng)):
        state.active[row, count] = gene
        state.n_active[row] += 1


@inlined
def death(target: Target, state: State, tuning: Tuning, rng: Generator, row: int) -> None:
    """Return a random active gene to its inactive prior."""
    count = state.n_active[row]
    if count == 0:
        return
    slot = _pick(rng, count)
    gene = state.active[row, slot]
    log_ratio = -_log_birth_ratio(target, state, tuning, row, gene, state.raw[row, gene], count)
    raw = _draw_inactive(target, state, rng, row, gene)
    if _accept_gene(target, state, rng, row, log_ratio, gene, raw, _draw_multiplier(target, rng)):
        state.active[row, slot] = state.active[row, count - 1]
        state.n_active[row] -= 1


@inlined
def swap(target: Target, state: State, tuning: Tuning, rng: Generator, row: int) -> None:
    """Hand an active coefficient to a gene from the urn: the move between modes.

    The larger of two random active coefficients is handed on. Its size does not change, so the
    reverse move picks it with the same probability.
    """
    count, raws, active = state.n_active[row], state.raw[row], state.active[row]
    heir = tuning.urn[row, _pick(rng, tuning.urn.shape[1])]
    if count == 0 or abs(raws[heir]) >= target.threshold:
        return
    slot, rival = _pick(rng, count), _pick(rng, count)
    if abs(raws[active[rival]]) > abs(raws[active[slot]]):
        slot = rival
    giver = active[slot]
    raw = raws[giver] * target.direction[row, giver] * target.direction[row, heir]
    multiplier = state.multiplier[row, giver]
    left, left_multiplier = _draw_inactive(target, state, rng, row, giver), _draw_multiplier(target, rng)
    log_ratio = log_active_odds(target, state.scales, row, heir, raw)
    log_ratio -= log_active_odds(target, state.scales, row, giver, raws[giver])
    log_ratio += tuning.log_chance[row, giver] - tuning.log_chance[row, heir]
    gained = _change(target, state, row, heir, raw, multiplier)
    lost = _change(target, state, row, giver, left, left_multiplier)
    if accept_shift(
        target, state, rng, row, log_ratio, target.genes[heir], gained, target.genes[giver], lost
    ):
        raws[heir], state.multiplier[row, heir] = raw, multiplier
        raws[giver], state.multiplier[row, giver] = left, left_multiplier
        active[slot] = heir


@inlined
def hop(target: Target, state: State, tuning: Tuning, rng: Generator, row: int) -> None:
    """Send an inactive gene from the urn to a uniform value below the threshold or, as often, to its prior.

    Many samples can support a coefficient just below the threshold, where ``refresh`` seldom looks.
    Each direction is the other's reverse.
    """
    gene, width = tuning.urn[row, _pick(rng, tuning.urn.shape[1])], 2 * target.threshold
    old, outward = state.raw[row, gene], rng.random() < 0.5
    new = width * (rng.random() - 0.5) if outward else _draw_inactive(target, state, rng, row, gene)
    if max(abs(old), abs(new)) < target.threshold:
        log_ratio = log_active_odds(target, state.scales, row, gene, new if outward else old) + log(width)
        multiplier = state.multiplier[row, gene]
        _accept_gene(target, state, rng, row, log_ratio if outward else -log_ratio, gene, new, multiplier)


@inlined
def draw_log_step(target: Target, rng: Generator) -> float:
    """A symmetric step on a log scale, from as narrow as the data can resolve to as wide as the prior."""
    return 1.5 * rng.standard_normal() * exp(-rng.random() * log(2 + len(target.y)) / 2)


@inlined
def polish(target: Target, state: State, rng: Generator, row: int) -> None:
    """A random walk on the log size of a random active coefficient, which must stay active."""
    gene = state.active[row, _pick(rng, state.n_active[row])]
    old, multiplier = state.raw[row, gene], state.multiplier[row, gene]
    log_factor = draw_log_step(target, rng)
    log_ratio = log_factor  # the Jacobian
    if target.family == HORSESHOE and rng.random() < 0.5:
        raw, new_multiplier = old, multiplier * exp(log_factor)
        log_ratio += (multiplier**2 - new_multiplier**2) / 2
    else:
        raw, new_multiplier = old * exp(log_factor), multiplier
        if not target.threshold <= abs(raw) <= target.bound:
            return
        log_ratio += log_active_odds(target, state.scales, row, gene, raw)
        log_ratio -= log_active_odds(target, state.scales, row, gene, old)
    _accept_gene(target, state, rng, row, log_ratio, gene, raw, new_multiplier)


@compiled
def nudge(target: Target, state: State, tuning: Tuning, rng: Generator, row: int) -> None:
    """Random walks on inactive genes from the urn, which must stay inactive.

    The data can push a gene many prior scales out while it is still below the threshold. Under a
    light tail, ``refresh`` would never propose such a value.
    """
    for _ in range(4 * tuning.swaps):
        gene = tuning.urn[row, _pick(rng, tuning.urn.shape[1])]
        old = state.raw[row, gene]
        new = old + 2 * state.scales.scale[gene] * draw_log_step(target, rng)
        if max(abs(old), abs(new)) < target.threshold:
            log_ratio = log_active_odds(target, state.scales, row, gene, new)
            log_ratio -= log_active_odds(target, state.scales, row, gene, old)
            _accept_gene(target, state, rng, row, log_ratio, gene, new, 1.0)
