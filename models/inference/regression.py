"""A linear classification model in plain arrays: what the sweep sampler runs and PyMC is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from models.arrays import Floats, Integers

ACTIVE = 0.3  # a gene is active when one standard deviation of it moves the log odds by more than this
LINKS = ("logit", "probit")


def trust_variable(index: int) -> str:
    """The posterior's name for the trust in a prior's ranking, counted from 0."""
    return f"trust_{index + 1}" if index else "trust"


@dataclass(frozen=True)
class Normal:
    """The prior of a hyperparameter. An sd of 0 fixes it."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Ranking:
    """Scores ``z`` that tilt the genes' prior scales, and the prior of how much to trust them."""

    variable: str  # the trust's name in the posterior
    z: Floats
    trust: Normal


@dataclass(frozen=True)
class Shrinkage:
    """The prior of the genes' coefficients.

    With no trust in any ranking, a gene's scale is ``exp(log_total) * weight``. Trust moves scale
    between genes and keeps ``sum(scale ** power)`` as it was.
    """

    family: str
    weight: Floats
    shape: Floats
    slab: float = np.inf  # a bound on |beta|; for the horseshoe, the regularising scale
    log_total: Normal = Normal(0.0, 0.0)
    rankings: tuple[Ranking, ...] = ()
    mean: Floats | None = None  # (row, gene): the centre of each coefficient
    p_up: Floats | None = None  # (row, gene): the probability that it lies above its centre

    @property
    def power(self) -> int:
        """Heavy tails share out a total scale; light tails share out a total variance."""
        return 2 if self.family in ("normal", "laplace") else 1

    @property
    def hyperpriors(self) -> dict[str, Normal]:
        return {"log_total": self.log_total} | {ranking.variable: ranking.trust for ranking in self.rankings}

    @cached_property
    def z(self) -> Floats:
        """(ranking, gene)"""
        scores = np.array([ranking.z for ranking in self.rankings], dtype=float)
        return scores.reshape(len(self.rankings), len(self.weight))

    def scales(self, hyper: dict[str, Any], math: Any = np) -> Any:
        """Each gene's scale (last axis) at these values; ``math`` is NumPy or its PyTensor twin."""
        total = math.exp(hyper.get("log_total", self.log_total.mean))
        if not self.rankings:
            return total * self.weight
        tilted = self.weight * math.exp(sum(hyper[ranking.variable] * ranking.z for ranking in self.rankings))
        level = math.sum(tilted**self.power, axis=-1, keepdims=True) / np.sum(self.weight**self.power)
        return total / level ** (1 / self.power) * tilted


@dataclass(frozen=True)
class Regression:
    """``eta = offset + intercept + covariates @ gamma + X @ beta + spread * components @ background``.

    ``response`` is "binary" (one row of coefficients), "softmax" (a row per class) or "ordered"
    (one row, with cutpoints in place of the intercept).
    """

    X: Floats
    y: Integers
    n_classes: int
    prior: Shrinkage
    response: str = "binary"
    link: str = "logit"
    offset: float | Floats = 0.0
    intercept_sd: float = 2.5
    covariates: Floats | None = None
    covariate_sd: float | Floats = 2.5
    components: Floats | None = None
    log_spread: Normal = Normal(0.0, 0.0)

    @property
    def n_rows(self) -> int:
        return self.n_classes if self.response == "softmax" else 1

    @property
    def row_dims(self) -> tuple[str, ...]:
        return ("class",) if self.response == "softmax" else ()

    @cached_property
    def normal_terms(self) -> dict[str, tuple[Floats, Floats]]:
        """The terms with normal priors, in a fixed order: name to (design, prior sds)."""
        terms: dict[str, tuple[Floats | None, float | Floats]] = {
            "intercept": (
                None if self.response == "ordered" else np.ones((len(self.y), 1)),
                self.intercept_sd,
            ),
            "gamma": (self.covariates, self.covariate_sd),
            "background": (self.components, 1.0),
        }
        return {
            name: (design, np.broadcast_to(sd, design.shape[1]))
            for name, (design, sd) in terms.items()
            if design is not None
        }

    def named(self, rows: dict[str, Floats], coefficient: Floats, cutpoints: Floats) -> dict[str, Floats]:
        """Name the normal terms' coefficients, given in units of their sds, and drop a lone row axis."""
        rows, start = dict(rows), 0
        for name, (_, sd) in self.normal_terms.items():
            rows[name] = coefficient[..., start : start + len(sd)] * sd
            start += len(sd)
        values = rows if self.row_dims else {name: value[..., 0, :] for name, value in rows.items()}
        if self.response == "ordered":
            return values | {"cutpoints": cutpoints}
        return values | {"intercept": values["intercept"][..., 0]}
