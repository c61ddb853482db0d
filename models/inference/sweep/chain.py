"""One chain: a dispersed start, runs of sweeps, and the tuning between them."""

from typing import Any

import numpy as np

from models.arrays import Floats
from models.distributions.families import HORSESHOE
from models.inference.regression import Regression
from models.inference.responses import class_probabilities
from models.inference.sweep.kernel import advance
from models.inference.sweep.state import (
    BINARY,
    FAR,
    LARGEST_BLOCK,
    LIFT,
    ORDERED,
    REFRESH,
    SOFTMAX,
    Scales,
    State,
    Target,
    Trace,
    Tuning,
    aligned,
)
from models.inference.sweep.target import association

_FLIPS, _SWAPS = 6, 14
_GROWTH = 0.75  # of both with the number of genes; the urn keeps them on the promising ones
_LIFTS = 0.3, 8  # the fewest and the most
_RAREST_HYPER_MOVE = 0.1
_SPARE_TICKETS = 5  # per gene; each gene also has one ticket of its own, so that none is ever ruled out
_CALL_SIZE = 3e8  # matrix cells per compiled call: a fraction of a second, so that Ctrl-C is answered


def _shares(weights: Floats) -> Floats:
    total = weights.sum(axis=-1, keepdims=True)
    shares = np.full(weights.shape, 1 / max(weights.shape[-1], 1))
    np.divide(weights, total, out=shares, where=total > 0)
    return shares


def association_shares(regression: Regression) -> Floats:
    """(row, gene): how often to propose each gene before anything is known of the posterior."""
    ranks = np.argsort(np.argsort(-np.abs(association(regression)), axis=1), axis=1)
    return _shares((ranks + 10.0) ** -1.2)


def _urn(shares: Floats) -> dict[str, Any]:
    n_rows, n_genes = shares.shape
    spare = _SPARE_TICKETS * n_genes
    tickets = 1 + np.diff(np.rint(np.cumsum(_shares(shares), axis=1) * spare).astype(int), axis=1, prepend=0)
    urn = np.repeat(np.tile(np.arange(n_genes, dtype=np.int32), n_rows), tickets.ravel())
    return {"urn": urn.reshape(n_rows, spare + n_genes), "log_chance": np.log(tickets / (spare + n_genes))}


def _hyper_tries(target: Target, step: Floats) -> Floats:
    """Hold and stretch cost a pass over the matrix and are accepted as often: the longer step leads.

    A lift costs about as much as a pass would with 150 samples.
    """
    if not (len(target.genes) and step.any()):
        return np.zeros(len(step))
    reach = np.sum(step[:LIFT] ** 2, axis=1)
    can_lift = step[LIFT].any() and target.family != HORSESHOE  # whose effects do not grow in proportion
    lifts = np.clip(len(target.y) / 150, *_LIFTS) if can_lift else 0.0
    return np.append(np.maximum(reach / reach.max(), _RAREST_HYPER_MOVE), lifts)


def new_trace(target: Target, n_cuts: int, *leading: int) -> Trace:
    n_rows, n_genes = target.p_up.shape
    return Trace(
        beta=np.empty((*leading, n_rows, n_genes), np.float32),
        coefficient=np.empty((*leading, n_rows, len(target.columns))),
        log_spread=np.empty(leading),
        cutpoints=np.empty((*leading, n_cuts)),
        hyper=np.empty((*leading, len(target.hyper_prior))),
        eta=np.empty((*leading, n_rows, len(target.y))),
        log_likelihood=np.empty(leading),
    )


def _start(target: Target, n_cuts: int, rng: np.random.Generator) -> State:
    """Hyperparameters from their priors, and a few random genes active."""
    shape, n_padded = target.p_up.shape, target.genes.shape[1]
    n_rows, n_genes = shape
    hyper = np.asarray(rng.normal(target.hyper_prior[:, 0], target.hyper_prior[:, 1]))
    raw = np.exp(target.log_weight) * rng.uniform(-1, 1, shape) * min(np.exp(hyper[0]), 1)
    raw += (rng.random(shape) < 3 / (n_genes + 3)) * rng.normal(size=shape)
    sign, lower = aligned((n_padded,), 1.0), aligned((n_padded,), -FAR)
    if target.response == BINARY:
        sign[: len(target.y)], lower[: len(target.y)] = 2 * target.y - 1, 0
    return State(
        raw=aligned(shape, np.clip(raw, -target.bound / 1.5, target.bound / 1.5)),
        multiplier=np.ones(shape),
        active=np.zeros(shape, np.int32),
        n_active=np.zeros(n_rows, np.int64),
        coefficient=rng.uniform(-1, 1, (n_rows, len(target.columns))),
        log_spread=rng.normal(*target.log_spread_prior, size=1),
        cutpoints=np.sort(rng.normal(0, 2, n_cuts)),
        scales=Scales(hyper, *(aligned((n_genes,)) for _ in range(4))),
        eta=aligned((n_rows, n_padded)),
        log_likelihood=np.zeros(1),
        log_magnification=np.zeros(1),
        sign=sign,
        lower=lower,
        upper=np.full(n_padded, FAR),
        trial=aligned((n_rows, n_padded)),
        trial_raw=aligned(shape),
        trial_multiplier=np.ones(n_genes),
        trial_scales=Scales(hyper.copy(), *(aligned((n_genes,)) for _ in range(4))),
        change=aligned((n_genes,), dtype=np.float32),
        shift=aligned((n_padded,), dtype=np.float32),
        tally=np.zeros((REFRESH + 1, 2)),
    )


class Chain:
    """A Markov chain on a target. ``shares`` come from ``association_shares``."""

    def __init__(self, target: Target, n_classes: int, shares: Floats, rng: np.random.Generator) -> None:
        self.target, self.rng, self._association = target, rng, shares
        self.n_cuts = n_classes - 1 if target.response == ORDERED else 0
        self.state = _start(target, self.n_cuts, rng)
        n_genes, hyper_sd = len(target.genes), target.hyper_prior[:, 1]
        hyper_step = np.array([hyper_sd, hyper_sd, hyper_sd * (np.arange(len(hyper_sd)) == 0)]) / 2
        self.tuning = Tuning(
            block=int(np.clip(n_genes // 16, 1, LARGEST_BLOCK)),
            flips=_FLIPS if n_genes else 0,
            swaps=min(n_genes, _SWAPS + int(n_genes**_GROWTH / 35)),
            hops=int(np.clip(len(target.y) // 10 - 7, 1, 60)) if n_genes else 0,  # of use with many samples
            hyper_tries=_hyper_tries(target, hyper_step),
            hyper_step=hyper_step,
            width=6.0,
            **_urn(shares),
        )

    def sweeps_per_call(self) -> int:
        cells = (self.target.genes.size + 4 * self.target.columns.size + 1e5) * len(self.state.raw)
        return max(1, int(_CALL_SIZE / cells))

    def run(self, trace: Trace, thin: int) -> None:
        advance(self.target, self.state, self.tuning, self.rng, trace, thin)

    def adapt(self, trace: Trace) -> None:
        """Retune on draws that will be discarded."""
        target, tuning = self.target, self.tuning
        accepted, tried = self.state.tally.T
        rate = (accepted + 0.5) / (tried + 1)
        self.state.tally[:] = 0
        n_genes = len(target.genes)

        block = tuning.block * (2 if rate[REFRESH] > 0.85 else 0.5 if rate[REFRESH] < 0.6 else 1)
        sizes = np.abs(trace.beta)
        visits = (sizes >= target.threshold).mean(axis=0)
        strong_visits = (sizes >= 3 * target.threshold).mean(axis=0)
        shares = self._association + _shares(self.state.scales.scale) / 2 + _shares(np.sqrt(strong_visits))
        shares += self._unexplained(trace)
        # The logistic's curvature at a sample is roughly 0.4 times the sample's log loss.
        curvature = np.clip(-0.4 * np.median(trace.log_likelihood) / max(len(target.y), 1), 0.01, 0.25)
        # The more samples, the less a birth or a death costs beside a pass over all the genes.
        cheapness = len(target.y) / (len(target.y) + 400)
        flips = _FLIPS + cheapness * n_genes**_GROWTH / 12 + visits.sum(axis=1).max() / 3
        hyper_step = self._hyper_step(trace.hyper, rate[:REFRESH, None])
        self.tuning = tuning._replace(
            block=int(np.clip(block, 1, max(1, min(16 * LARGEST_BLOCK, n_genes)))),
            flips=int(flips) if n_genes else 0,
            hyper_tries=_hyper_tries(target, hyper_step),
            hyper_step=hyper_step,
            width=float(2.4 / np.sqrt(curvature * (2.5 if target.probit else 1))),
            **_urn(shares),
        )

    def _unexplained(self, trace: Trace) -> Floats:
        """Shares for genes that would explain the residuals, however weak their marginal association."""
        target = self.target
        cutpoints = trace.cutpoints[-1] if self.n_cuts else None
        expected = class_probabilities(trace.eta[-1], "probit" if target.probit else "logit", cutpoints)
        classes = np.arange(len(expected))
        residuals = (classes[:, None] == target.y) - expected
        residuals = residuals if target.response == SOFTMAX else classes[None] @ residuals
        scores = residuals.astype(np.float32) @ target.genes[:, : len(target.y)].T
        # The score test's approximate Bayes factor, times the gene's prior odds of being active.
        log_factor = scores**2 / (2 * np.sum(residuals**2, axis=1, keepdims=True) + 1)
        odds = np.minimum(np.exp(np.minimum(log_factor, 50)) * self.state.scales.scale, 1)
        return np.asarray(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1))

    def _hyper_step(self, draws: Floats, rate: Floats) -> Floats:
        """Steps in proportion to the draws' spread, of a size that brings acceptance towards 0.3."""
        step = self.tuning.hyper_step
        if not step.any():
            return step
        proportions = np.where(step > 0, np.sqrt(draws.var(axis=0) + step**2), 0.0)
        # Many lifts leave the other moves to the trusts.
        proportions[:, 0] /= np.sqrt(max(self.tuning.hyper_tries[LIFT], 1))
        size = np.linalg.norm(step, axis=1, keepdims=True) * np.clip(np.sqrt(rate / 0.3), 0.4, 1.5)
        return np.asarray(size * np.sqrt(_shares(proportions**2)))
