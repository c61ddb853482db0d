"""MacKay's evidence framework for the network.

The weights climb to their mode while the hyperparameters are re-estimated from the curvature there:

    gamma = sum(l / (l + alpha)),   alpha = gamma / (2 E_W),   beta = (N - gamma) / (2 E_D)

The curvature is the Gauss-Newton part of the Hessian, whose eigenvalues l are never negative.
"""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from models.arrays import Floats
from models.inference.mode import DENSITIES
from models.inference.network import LOG_RELEVANCE_SD, Network, Weights, hidden_units, predictor
from models.inference.responses import class_probabilities

ERRORS = ("cross-entropy", "squared")
# Labels that are pure noise drive alpha to infinity, and separable ones do so to beta.
ALPHA_LIMITS, BETA_LIMIT = (1e-3, 1e2), 100.0
_FIRST_STEPS, _MOST_STEPS, _TOLERANCE = 10, 1000, 3e-3
# A strong prior at the start switches the network off before it finds an interaction; a weak one lets it
# fit noise. The evidence tells which of the two searches to keep.
_FIRST_ALPHAS = (1.0, 0.05)
_TINY = 1e-200


class _Gaussian:
    """A normal distribution of precision ``I + root.T @ root``, at a cost set by the shorter side of root."""

    def __init__(self, root: Floats) -> None:
        self.root = np.linalg.qr(root, mode="r") if len(root) > root.shape[1] else root
        self.lower = cholesky(
            np.eye(len(self.root)) + self.root @ self.root.T, lower=True, check_finite=False
        )
        # The covariance is I - learned.T @ learned.
        self.learned = solve_triangular(self.lower, self.root, lower=True, check_finite=False)

    def solve(self, vectors: Floats) -> Floats:
        return np.asarray(vectors - vectors @ self.learned.T @ self.learned)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((count, sum(self.root.shape)))
        return self.solve(noise[:, len(self.root) :] + noise[:, : len(self.root)] @ self.root)


@dataclass
class _Point:
    """The network at one vector of weights."""

    flat: Floats
    eta: Floats  # (row, sample)
    probabilities: Floats  # (class, sample)
    error: float  # E_D


class Evidence:
    """One search from a random start. The weights' precision is alpha, in units of their prior sds."""

    def __init__(
        self, network: Network, error: str, rng: np.random.Generator, first_alpha: float = 1.0
    ) -> None:
        self.network, self.squared = network, error == "squared"
        self.targets = np.eye(network.n_classes)[network.y].T
        self.alpha, self.beta, self.gamma = 1.0, 10.0 if self.squared else 1.0, 0.0
        self.trust = network.trust_prior[0]
        self.log_relevance = network.log_tilt(self.trust)
        flat = rng.normal(0, self.sds / 2)
        self.alpha = first_alpha * self.beta
        if network.response == "ordered":
            flat[network.places["cutpoints"]] = np.arange(network.n_classes - 1) + 1 - network.n_classes / 2
        self.point = self._at(flat)
        self.steps, self.change = 0, np.inf
        while self.steps < _MOST_STEPS and not self.settled:
            self.steps += 1
            self.change = self._climb()
            self.change = max(self.change, self._re_estimate() if self.steps > _FIRST_STEPS else np.inf)
        self.gaussian = self._curvature(self.sds)[0]

    @property
    def settled(self) -> bool:
        return bool(self.change < _TOLERANCE)

    @property
    def sds(self) -> Floats:
        return self.network.sds(self.alpha**-0.5, np.exp(self.log_relevance))

    @property
    def mode(self) -> Weights:
        return self.network.named(self.point.flat[None])

    @property
    def log_evidence(self) -> float:
        """Laplace's estimate of the log probability of the labels, at these hyperparameters."""
        noise = self._n_residuals / 2 * np.log(self.beta / (2 * np.pi)) if self.squared else 0
        return float(noise - self._cost(self.point, self.sds) - np.log(self.gaussian.lower.diagonal()).sum())

    @property
    def merit(self) -> float:
        """The log evidence plus the log prior of the relevances and trusts."""
        mean, sd = self.network.trust_prior
        excess = (self.log_relevance - self.network.log_tilt(self.trust)) / LOG_RELEVANCE_SD
        return float(self.log_evidence - (excess @ excess + np.sum(((self.trust - mean) / sd) ** 2)) / 2)

    @property
    def _n_residuals(self) -> int:
        """A sample's residuals sum to zero, so one of them is not free."""
        return self.targets.size - len(self.network.y)

    def _at(self, flat: Floats) -> _Point:
        network, weights = self.network, self.network.named(flat[None])
        eta = predictor(weights, network.X, network.covariates)
        probabilities = class_probabilities(eta, network.link, weights.get("cutpoints"))[0]
        if probabilities.min() < 0:  # cutpoints out of order
            error = np.inf
        elif self.squared:
            error = np.sum((self.targets - probabilities) ** 2) / 2
        else:
            error = -np.sum(self.targets * np.log(probabilities + _TINY))
        return _Point(flat, eta[0], probabilities, error)

    def _cost(self, point: _Point, sds: Floats) -> float:
        return float(self.beta * point.error + np.sum((point.flat / sds) ** 2) / 2)

    def _margin_jacobian(self) -> Floats:
        """(sample, margin, weight). Margins are the rows of ``eta``, or its distances from the cutpoints."""
        network, mode, (n_rows, n) = self.network, self.mode, self.point.eta.shape
        hidden, own_row = hidden_units(mode, network.X)[0].T, np.eye(n_rows)[:, :, None]
        by_unit = mode["output_weights"].reshape(n_rows, -1) * (1 - hidden**2)[:, None]
        parts = {
            "input_weights": network.X[:, None, :, None] * by_unit[:, :, None],
            "output_weights": own_row * hidden[:, None, None],
            "hidden_bias": by_unit,
            "gamma": own_row * network.covariates[:, None, None],
        }
        ordered = network.response == "ordered"
        jacobian = np.empty((n, network.n_classes - 1 if ordered else n_rows, len(self.point.flat)))
        for name, place in network.places.items():
            if name in parts:
                jacobian[..., place] = parts[name].reshape(n, n_rows, place.stop - place.start)
            else:
                jacobian[..., place] = np.eye(jacobian.shape[1]) * (-1 if ordered else 1)
        return jacobian

    def _curvature(self, sds: Floats) -> tuple[_Gaussian, Floats]:
        """The Laplace approximation here, and the downhill gradient, for weights in units of ``sds``."""
        network, fitted, identity = self.network, self.point.probabilities.T, np.eye(len(self.targets))
        if network.response == "softmax":
            by_margin = fitted[:, :, None] * (identity - fitted[:, None])
        else:
            margins = self.point.eta.T - self.mode.get("cutpoints", 0)
            by_margin = DENSITIES[network.link](margins)[:, None] * np.diff(identity)
        weight = np.sqrt(np.full(fitted.shape, self.beta) if self.squared else 1 / (fitted + _TINY))
        factor, residuals = weight[..., None] * by_margin, weight * (self.targets.T - fitted)
        jacobian = self._margin_jacobian() * sds
        pull = (residuals[:, None] @ factor).ravel() @ jacobian.reshape(-1, len(sds))
        if network.response == "binary":
            factor = np.linalg.norm(factor, axis=1, keepdims=True)
        return _Gaussian((factor @ jacobian).reshape(-1, len(sds))), pull - self.point.flat / sds

    def _climb(self) -> float:
        """One Gauss-Newton step, halved until it gains. Returns its length in posterior sds."""
        sds = self.sds
        self.gaussian, downhill = self._curvature(sds)
        step, cost = self.gaussian.solve(downhill), self._cost(self.point, sds)
        slope = max(float(step @ downhill), 0.0)
        for length in 0.5 ** np.arange(20):
            point = self._at(self.point.flat + length * step * sds)
            if self._cost(point, sds) <= cost - 0.25 * length * slope:
                self.point = point
                break
        return float(np.sqrt(slope)) / 10

    def _re_estimate(self) -> float:
        """MacKay's updates. Returns the largest change in a log sd or a trust."""
        network, alpha, beta = self.network, self.alpha, self.beta
        # Each weight's share of gamma: how far the data, and not the prior, determine it.
        determined, squares = np.sum(self.gaussian.learned**2, axis=0), (self.point.flat / self.sds) ** 2
        layers = slice(network.places["output_weights"].stop)
        self.gamma, twice_e_w = float(determined[layers].sum()), squares[layers].sum() / alpha
        # With every weight at zero the ratio would be rounding error.
        self.alpha = float(np.clip(self.gamma / twice_e_w if self.gamma > 1e-8 else np.inf, *ALPHA_LIMITS))
        if self.squared:
            free = max(self._n_residuals - determined.sum(), 1e-3)
            self.beta = min(float(free / (2 * self.point.error + _TINY)), BETA_LIMIT)

        # Alone, a gene would also settle where its squares equal its gamma; its prior pulls against that.
        gammas, squares = (
            self._by_gene(determined).sum(-1),
            self._by_gene(squares).sum(-1) * self.alpha / alpha,
        )
        trust_step, step = self._relevance_step(squares - gammas, squares + gammas)
        self.trust, self.log_relevance = self.trust + trust_step, self.log_relevance + step
        changes = np.log([self.alpha / alpha, self.beta / beta]) / 2
        return float(np.abs(np.concatenate([changes, trust_step, step])).max())

    def _by_gene(self, values: Floats) -> Floats:
        """(..., gene, unit) from (..., weight)."""
        shape = self.network.layout["input_weights"][0]
        return values[..., self.network.places["input_weights"]].reshape(*values.shape[:-1], *shape)

    def _tilt_terms(self, information: Floats) -> tuple[Floats, Floats, Floats]:
        """The tilt's derivative in the trusts, how far each gene follows it, and the trusts' precision."""
        network, squared_tilt = self.network, np.exp(2 * self.network.log_tilt(self.trust))
        lever = network.z - (network.z @ squared_tilt / max(len(squared_tilt), 1))[:, None]
        follows = 1 / (1 + information * LOG_RELEVANCE_SD**2)
        return (
            lever,
            follows,
            np.diag(network.trust_prior[1] ** -2) + (lever * information * follows) @ lever.T,
        )

    def _relevance_step(self, gradient: Floats, information: Floats) -> tuple[Floats, Floats]:
        """A Newton step in the trusts and log relevances, on the log evidence plus their log prior."""
        (mean, sd), variance = self.network.trust_prior, LOG_RELEVANCE_SD**2
        lever, follows, precision = self._tilt_terms(information)
        excess = self.log_relevance - self.network.log_tilt(self.trust)
        step = follows * (variance * gradient - excess)
        trust_step = np.linalg.solve(
            precision, lever @ (excess + step) / variance - (self.trust - mean) / sd**2
        )
        return trust_step, step + follows * (trust_step @ lever)

    def draws(self, count: int, rng: np.random.Generator) -> Weights:
        """Weights from the Laplace approximation; relevances and trusts from their own, independently."""
        network = self.network
        draws = network.named(self.point.flat + self.gaussian.draw(count, rng) * self.sds)
        if "cutpoints" in draws:
            draws["cutpoints"] = np.sort(draws["cutpoints"])
        learned = self._by_gene(self.gaussian.learned).transpose(1, 0, 2)
        fisher = 2 * np.sum((learned.mT @ learned) ** 2, axis=(1, 2))
        lever, follows, precision = self._tilt_terms(fisher)
        moves = rng.standard_normal((count, len(lever))) @ np.linalg.inv(np.linalg.cholesky(precision))
        spread = LOG_RELEVANCE_SD * np.sqrt(follows)
        draws["relevance"] = rng.lognormal(self.log_relevance + follows * (moves @ lever), spread)
        trusts = (self.trust + moves).T
        return draws | {
            ranking.variable: trust for ranking, trust in zip(network.rankings, trusts, strict=True)
        }

    def diagnostics(self) -> dict[str, object]:
        problems = [] if self.settled else [f"the evidence updates had not settled after {self.steps} steps"]
        figures = {"alpha": self.alpha, "beta": self.beta if self.squared else None, "gamma": self.gamma}
        figures |= {"log_evidence": self.log_evidence, "steps": self.steps}
        return {
            "method": "evidence",
            "converged": not problems,
            "problems": problems,
            "variables": {},
        } | figures


def best_search(network: Network, error: str, starts: int, rng: np.random.Generator) -> Evidence:
    """The search of most merit, among those that settled if any did."""
    searches = (Evidence(network, error, rng, alpha) for alpha in islice(cycle(_FIRST_ALPHAS), starts))
    return max(searches, key=lambda search: (search.settled, search.merit))
