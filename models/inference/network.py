"""A network with one hidden layer, in plain arrays: what the evidence framework runs and PyMC is given.

Weights are a dict of arrays whose first axis is the draw, under the names of the PyMC model.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats, Integers
from models.inference.regression import Normal, Ranking

type Weights = dict[str, Floats]

LOG_TOTAL = Normal(0.0, 0.5)
LOG_RELEVANCE_SD = 1.0
# The first two are for a whole layer, so that the prior of the log odds does not grow with its width.
INPUT_SD, OUTPUT_SD, BIAS_SD, UNSHRUNK_SD = 0.5, 5.0, 1.0, 2.5


def log_tilt(offset: Any, z: Any, trust: Any, math: Any = np) -> Any:
    """The log relevance that the literature expects; ``math`` is NumPy or its PyTensor twin.

    Trust moves variance between genes and keeps the mean of the squared tilts at 1.
    """
    tilt = offset + trust @ z
    return tilt - math.log(math.mean(math.exp(2 * tilt), axis=-1, keepdims=True)) / 2


@dataclass(frozen=True)
class Network:
    """The training data and the prior. ``response`` and ``link`` are as in `Regression`."""

    X: Floats
    covariates: Floats
    y: Integers
    n_classes: int
    hidden: int
    offset: Floats  # of each gene's log relevance, from a prior of fixed trust or fixed bins
    rankings: tuple[Ranking, ...] = ()  # those whose trust is learned
    response: str = "binary"
    link: str = "logit"

    @cached_property
    def z(self) -> Floats:
        """(ranking, gene)"""
        return np.reshape([ranking.z for ranking in self.rankings], (len(self.rankings), len(self.offset)))

    @cached_property
    def trust_prior(self) -> Floats:
        """The means and the sds."""
        return np.reshape([(ranking.trust.mean, ranking.trust.sd) for ranking in self.rankings], (-1, 2)).T

    @cached_property
    def layout(self) -> dict[str, tuple[tuple[int, ...], float]]:
        """Each kind of weight's shape, and its prior sd at a total and relevance of 1."""
        n_genes, rows = self.X.shape[1], (self.n_classes,) if self.response == "softmax" else ()
        layout: dict[str, tuple[tuple[int, ...], float]] = {
            "input_weights": ((n_genes, self.hidden), INPUT_SD / max(n_genes, 1) ** 0.5),
            "output_weights": ((*rows, self.hidden), OUTPUT_SD / self.hidden**0.5),
            "hidden_bias": ((self.hidden,), BIAS_SD),
        }
        if self.covariates.size:
            layout["gamma"] = ((*rows, self.covariates.shape[1]), UNSHRUNK_SD)
        if self.response == "ordered":
            return layout | {"cutpoints": ((self.n_classes - 1,), UNSHRUNK_SD)}
        return layout | {"intercept": (rows, UNSHRUNK_SD)}

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each kind of weight lies in a flat vector."""
        ends = np.cumsum([0, *(np.prod(shape, dtype=int) for shape, _ in self.layout.values())]).tolist()
        return dict(zip(self.layout, map(slice, ends, ends[1:]), strict=False))

    def named(self, flat: Floats) -> Weights:
        """From (draw, weight)."""
        return {
            name: flat[:, self.places[name]].reshape(len(flat), *shape)
            for name, (shape, _) in self.layout.items()
        }

    @cached_property
    def _plain_sds(self) -> Floats:
        return np.concatenate([np.full(shape, sd).ravel() for shape, sd in self.layout.values()])

    def sds(self, total: float, relevance: Floats) -> Floats:
        """The prior sd of every weight in the flat vector."""
        sds = self._plain_sds.copy()
        sds[self.places["input_weights"]] *= total * relevance.repeat(self.hidden)
        sds[self.places["output_weights"]] *= total
        return sds

    def log_tilt(self, trust: Floats) -> Floats:
        return np.asarray(log_tilt(self.offset, self.z, trust)) if self.offset.size else trust @ self.z

    def prior_draws(self, count: int, rng: np.random.Generator) -> Weights:
        """Weights and relevances from the prior."""
        tilt = self.log_tilt(rng.normal(*self.trust_prior, size=(count, len(self.rankings))))
        relevance = rng.lognormal(tilt, LOG_RELEVANCE_SD)
        sds = np.array(list(map(self.sds, rng.lognormal(LOG_TOTAL.mean, LOG_TOTAL.sd, count), relevance)))
        return self.named(rng.normal(0, sds)) | {"relevance": relevance, "log_tilt": tilt}


def _activations(weights: Weights, X: Floats) -> Floats:
    """(draw, unit, sample)"""
    return np.asarray(weights["input_weights"].mT @ X.T.astype(float) + weights["hidden_bias"][..., None])


def _outputs(weights: Weights) -> Floats:
    """(draw, row, unit)"""
    outputs = weights["output_weights"]
    return outputs if outputs.ndim == 3 else outputs[:, None]


def hidden_units(weights: Weights, X: Floats) -> Floats:
    """(draw, unit, sample)"""
    return np.tanh(_activations(weights, X))


def predictor(weights: Weights, X: Floats, covariates: Floats, mode: Weights | None = None) -> Floats:
    """``eta`` (draw, row, sample). A ``mode`` of one draw linearises the network in its weights."""
    hidden = hidden_units(mode or weights, X)
    eta = _outputs(weights) @ hidden
    if mode:
        eta += _outputs(mode) @ ((1 - hidden**2) * (_activations(weights, X) - _activations(mode, X)))
    if "intercept" in weights:
        eta += weights["intercept"].reshape(len(eta), -1, 1)
    if "gamma" in weights:
        eta += weights["gamma"].reshape(*eta.shape[:2], -1) @ covariates.T
    return np.asarray(eta)


def slopes(weights: Weights, X: Floats, mode: Weights | None = None) -> Floats:
    """(draw, row, sample, gene): the derivative of `predictor` in each gene.

    A softmax ignores what its rows share, so that is taken out.
    """

    def through(outputs: Weights, gain: Floats, inputs: Weights) -> Floats:
        rows = _outputs(outputs)
        rows = rows - rows.mean(axis=1, keepdims=True) if rows.shape[1] > 1 else rows
        return np.asarray((rows[:, :, None] * gain.mT[:, None]) @ inputs["input_weights"].mT[:, None])

    hidden = hidden_units(mode or weights, X)
    gain = 1 - hidden**2
    if not mode:
        return through(weights, gain, weights)
    bend = -2 * hidden * gain * (_activations(weights, X) - _activations(mode, X))
    return through(weights, gain, mode) + through(mode, gain, weights) + through(mode, bend - gain, mode)
