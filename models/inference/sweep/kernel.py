"""One sweep, and the compiled entry point that repeats it."""

import hashlib
import inspect
from collections.abc import Callable

from numba import njit
from numpy.random import Generator

from models.distributions import compiled as compiler
from models.distributions import families
from models.distributions.compiled import compiled, spliced
from models.distributions.families import effect
from models.inference.sweep import gene_moves, hyper_moves, likelihood, normal_moves, total_move
from models.inference.sweep import state as records
from models.inference.sweep.gene_moves import birth, death, hop, log_active_odds, nudge, polish, refresh, swap
from models.inference.sweep.hyper_moves import (
    derive_scales,
    hold_active,
    list_active,
    log_all_inactive,
    log_scales_prior,
    stretch_genes,
)
from models.inference.sweep.likelihood import add, copy, focus, log_likelihood
from models.inference.sweep.normal_moves import (
    column_sd,
    move_columns,
    move_cutpoints,
    recentre,
    rescale_background,
    stretch_background,
)
from models.inference.sweep.state import (
    HOLD,
    LARGEST_BLOCK,
    LIFT,
    ORDERED,
    SOFTMAX,
    STRETCH,
    State,
    Target,
    Trace,
    Tuning,
)
from models.inference.sweep.total_move import lift_small

# The cheap moves take turns this many times for each pass over all the genes.
_PARTS = 8
# Coefficients this large, which need a prior without a bound, leave their rounding errors behind in eta.
_HUGE = 100.0
_LOG_MAGNIFICATION = 2.5  # lifts may enlarge those errors by so much before eta is rebuilt


@compiled
def rebuild_caches(target: Target, state: State) -> None:
    """Derive the scales, active sets and eta from the position, which also clears rounding drift."""
    derive_scales(target, state.scales)
    list_active(target, state)
    state.log_magnification[0] = 0
    for row in range(len(state.raw)):
        copy(target.offset[row], state.eta[row])
        for gene, raw in enumerate(state.raw[row]):
            add(
                target.genes[gene],
                effect(target.family, raw, state.multiplier[row, gene], target.slab),
                state.eta[row],
            )
        for column, value in enumerate(state.coefficient[row]):
            add(target.columns[column], value * column_sd(target, state, column), state.eta[row])


@compiled
def _has_huge_gene(target: Target, state: State) -> bool:
    for row in range(len(state.raw)):
        for gene in state.active[row, : state.n_active[row]]:
            if abs(effect(target.family, state.raw[row, gene], 1.0, target.slab)) > _HUGE:
                return True
    return False


@spliced
def _move_rows(target: Target, state: State, tuning: Tuning, rng: Generator) -> None:
    # Effort follows the number of active genes that the prior expects. That depends on the
    # hyperparameters alone, which the moves that it governs leave as they are.
    expected = min(-log_all_inactive(state.scales), len(target.genes))
    block = max(1, min(LARGEST_BLOCK, int(tuning.block / (1 + expected))))
    block -= block % 8 if block > 8 else 0
    flips = tuning.flips + int(expected)
    for row in range(len(state.raw)):
        focus(target, state, row)
        refresh(target, state, rng, row, block)
        if target.family == families.NORMAL or target.family == families.LAPLACE:
            nudge(target, state, tuning, rng, row)
        for part in range(_PARTS):
            for _ in range(flips):
                if rng.random() < 0.5:
                    birth(target, state, tuning, rng, row)
                else:
                    death(target, state, tuning, rng, row)
            for _ in range(tuning.swaps):
                swap(target, state, tuning, rng, row)
            for _ in range(tuning.hops):
                hop(target, state, tuning, rng, row)
            for _ in range(state.n_active[row]):  # polishing cannot change this count
                polish(target, state, rng, row)
            n_columns = len(target.columns) if part % 4 == 0 else target.first_background
            move_columns(target, state, tuning, rng, row, n_columns)


@spliced
def _move_shared(target: Target, state: State, tuning: Tuning, rng: Generator) -> None:
    for _ in range(int(tuning.hyper_tries[LIFT] + rng.random())):
        lift_small(target, state, tuning, rng)
    if rng.random() < tuning.hyper_tries[HOLD]:
        hold_active(target, state, tuning, rng)
    if rng.random() < tuning.hyper_tries[STRETCH]:
        stretch_genes(target, state, tuning, rng)
    if target.log_spread_prior[1] > 0:
        for _ in range(3):
            stretch_background(target, state, rng)
            rescale_background(target, state, rng)
    if target.response == SOFTMAX:
        recentre(target, state, rng)
    if target.response == ORDERED:
        for cut in range(len(state.cutpoints)):
            for first, stop in ((cut, cut + 1), (0, len(state.cutpoints))):
                move_cutpoints(target, state, rng, first, stop)


@compiled
def record(target: Target, state: State, trace: Trace, draw: int) -> None:
    for row in range(len(state.raw)):
        beta, raw, multiplier = trace.beta[draw, row], state.raw[row], state.multiplier[row]
        for gene in range(len(beta)):
            beta[gene] = effect(target.family, raw[gene], multiplier[gene], target.slab)
        copy(state.coefficient[row], trace.coefficient[draw, row])
        copy(state.eta[row, : len(target.y)], trace.eta[draw, row])
    copy(state.cutpoints, trace.cutpoints[draw])
    copy(state.scales.hyper, trace.hyper[draw])
    trace.log_spread[draw] = state.log_spread[0]
    trace.log_likelihood[draw] = log_likelihood(target, state, state.eta)


@compiled
def target_density(target: Target, state: State) -> float:
    """The log density that the moves leave invariant, up to a constant, from the pieces that they use."""
    rebuild_caches(target, state)
    total = log_scales_prior(target, state, state.scales) + log_likelihood(target, state, state.eta)
    for row in range(len(state.raw)):
        for gene, raw in enumerate(state.raw[row]):
            if abs(raw) < target.threshold:
                total += log_active_odds(target, state.scales, row, gene, raw)
            total -= state.multiplier[row, gene] ** 2 / 2
        for value in state.coefficient[row]:
            total -= value**2 / 2
    for cut in state.cutpoints:
        total -= (cut / target.cutpoint_sd) ** 2 / 2
    if target.log_spread_prior[1] > 0:
        total -= ((state.log_spread[0] - target.log_spread_prior[0]) / target.log_spread_prior[1]) ** 2 / 2
    return total


def _entry_points() -> tuple[Callable[..., str], Callable[..., tuple[float, str]]]:
    # Numba's disk cache notices edits only to an entry point's own file, but its key covers
    # closure variables; so the entry points close over a digest of all the sources.
    modules = (compiler, families, records, likelihood, gene_moves, hyper_moves, normal_moves, total_move)
    digest = hashlib.sha256("".join(map(inspect.getsource, modules)).encode()).hexdigest()

    def advance(target: Target, state: State, tuning: Tuning, rng: Generator, trace: Trace, thin: int) -> str:
        """Fill the trace with a draw every ``thin`` sweeps."""
        rebuild_caches(target, state)
        for draw in range(len(trace.beta)):
            for _ in range(thin):
                drifts = _has_huge_gene(target, state)
                _move_rows(target, state, tuning, rng)
                _move_shared(target, state, tuning, rng)
                if drifts or state.log_magnification[0] > _LOG_MAGNIFICATION:
                    rebuild_caches(target, state)
            record(target, state, trace, draw)
        return digest

    def log_density(target: Target, state: State) -> tuple[float, str]:
        return target_density(target, state), digest

    compile_entry = njit(cache=True, nogil=True, error_model="numpy")
    return compile_entry(advance), compile_entry(log_density)


advance, log_density = _entry_points()
