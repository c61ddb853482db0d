"""Moves on the terms with normal priors: intercept, covariates, background and cutpoints."""

import math

from numpy.random import Generator

from models.distributions.compiled import compiled, inlined
from models.inference.sweep.gene_moves import draw_log_step
from models.inference.sweep.likelihood import accept_shift, accept_trial, add, copy, log_likelihood
from models.inference.sweep.state import State, Target, Tuning


@inlined
def column_sd(target: Target, state: State, column: int) -> float:
    return math.exp(state.log_spread[0]) if column >= target.first_background else target.column_sd[column]


@inlined
def move_columns(target: Target, state: State, tuning: Tuning, rng: Generator, row: int, count: int) -> None:
    """Crank-Nicolson steps on the first columns. They keep a normal prior: only the likelihood enters."""
    for column in range(count):
        sd, old, values = (
            column_sd(target, state, column),
            state.coefficient[row, column],
            target.columns[column],
        )
        step = min(1.0, tuning.width / (sd * target.column_norm[column]))
        new = math.sqrt(1 - step * step) * old + step * rng.standard_normal()
        if accept_shift(target, state, rng, row, 0.0, values, sd * (new - old), values, 0.0):
            state.coefficient[row, column] = new


@compiled
def recentre(target: Target, state: State, rng: Generator) -> None:
    """A softmax ignores what all rows share, so a column's mean over rows is redrawn from its prior."""
    n_rows = len(state.eta)
    for column in range(len(target.columns)):
        shift = rng.standard_normal() / math.sqrt(n_rows)
        for row in range(n_rows):
            shift -= state.coefficient[row, column] / n_rows
        for row in range(n_rows):
            state.coefficient[row, column] += shift
            add(target.columns[column], shift * column_sd(target, state, column), state.eta[row])


@inlined
def _log_spread_ratio(target: Target, state: State, step: float) -> float:
    mean, sd = float(target.log_spread_prior[0]), float(target.log_spread_prior[1])
    return float((state.log_spread[0] - mean) ** 2 - (state.log_spread[0] + step - mean) ** 2) / (2 * sd * sd)


@compiled
def stretch_background(target: Target, state: State, rng: Generator) -> None:
    """A random walk on the log spread that takes the background's effect with it."""
    step = draw_log_step(target, rng)
    gain = math.exp(state.log_spread[0]) * math.expm1(step)
    for row in range(len(state.eta)):
        copy(state.eta[row], state.trial[row])
        for column in range(target.first_background, len(target.columns)):
            add(target.columns[column], gain * state.coefficient[row, column], state.trial[row])
    if accept_trial(target, state, rng, _log_spread_ratio(target, state, step)):
        state.log_spread[0] += step


@compiled
def rescale_background(target: Target, state: State, rng: Generator) -> None:
    """A random walk on the log spread that leaves the background's effect, and so the likelihood, alone."""
    count, squares = len(state.eta) * (len(target.columns) - target.first_background), 0.0
    for row in range(len(state.eta)):
        for value in state.coefficient[row, target.first_background :]:
            squares += value * value
    step = 1.7 * rng.standard_normal() / math.sqrt(count)
    log_ratio = _log_spread_ratio(target, state, step) - squares * math.expm1(-2 * step) / 2
    log_ratio -= count * step  # the Jacobian
    if log_ratio > -rng.standard_exponential():
        state.log_spread[0] += step
        for row in range(len(state.eta)):
            for column in range(target.first_background, len(target.columns)):
                state.coefficient[row, column] *= math.exp(-step)


@compiled
def move_cutpoints(target: Target, state: State, rng: Generator, first: int, stop: int) -> None:
    """A random walk that shifts a run of cutpoints together; they must stay in order."""
    cuts, step = state.cutpoints, draw_log_step(target, rng)
    if (first > 0 and cuts[first] + step <= cuts[first - 1]) or (
        stop < len(cuts) and cuts[stop - 1] + step >= cuts[stop]
    ):
        return
    log_ratio = -log_likelihood(target, state, state.eta)
    for cut in range(first, stop):
        log_ratio += (cuts[cut] ** 2 - (cuts[cut] + step) ** 2) / (2 * target.cutpoint_sd**2)
        cuts[cut] += step
    if not log_ratio + log_likelihood(target, state, state.eta) > -rng.standard_exponential():
        for cut in range(first, stop):
            cuts[cut] -= step
