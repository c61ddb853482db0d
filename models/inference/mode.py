"""The posterior mode, for a normal or Laplace prior of fixed scale."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from models.arrays import Floats
from models.inference.posterior import Posterior
from models.inference.regression import Regression
from models.inference.responses import class_probabilities

DENSITIES = {
    "logit": lambda x: expit(x) * expit(-x),
    "probit": lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
}


def _log_likelihood(regression: Regression, eta: Floats, cutpoints: Floats) -> tuple[float, Floats, Floats]:
    """The log-likelihood, and its gradients in ``eta`` and the cutpoints."""
    y, cuts = regression.y, cutpoints if len(cutpoints) else np.zeros(1)
    probabilities = class_probabilities(eta, regression.link, cuts)
    own = np.maximum(probabilities[y, np.arange(len(y))], 1e-300)
    if regression.response == "softmax":
        return np.log(own).sum(), np.eye(len(eta))[y].T - probabilities, cutpoints
    index = np.arange(len(cuts))[:, None]
    by_cut = DENSITIES[regression.link](eta - cuts[:, None]) * (1.0 * (y == index + 1) - (y == index)) / own
    return np.log(own).sum(), by_cut.sum(axis=0, keepdims=True), -by_cut.sum(axis=1)[: len(cutpoints)]


def find_mode(regression: Regression) -> Posterior:
    """The mode, as a posterior of one draw."""
    prior, n_rows, n_genes = regression.prior, regression.n_rows, regression.X.shape[1]
    scale, laplace = prior.weight * np.exp(prior.log_total.mean), prior.family == "laplace"
    centre = np.zeros((n_rows, n_genes)) if prior.mean is None else prior.mean
    offset = regression.offset + centre @ regression.X.T
    # Columns are in units of their prior scale. A Laplace coefficient is the difference of two
    # non-negative parts, which makes its penalty smooth.
    genes = [regression.X * scale, -regression.X * scale] if laplace else [regression.X * scale]
    design = np.hstack([*genes, *(columns * sd for columns, sd in regression.normal_terms.values())])
    is_part = np.arange(design.shape[1]) < 2 * n_genes * laplace
    n_cuts = (regression.n_classes - 1) * (regression.response == "ordered")

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        return point[n_cuts:].reshape(n_rows, -1), np.cumsum(point[:n_cuts])

    def loss(point: Floats) -> tuple[float, Floats]:
        units, cuts = unpack(point)
        value, by_eta, by_cut = _log_likelihood(regression, offset + units @ design.T, cuts)
        precision = regression.intercept_sd**-2
        penalty = np.where(is_part, units, units**2 / 2).sum() + precision * (cuts @ cuts) / 2
        by_gap = np.cumsum((precision * cuts - by_cut)[::-1])[::-1]
        return penalty - value, np.append(by_gap, np.where(is_part, 1, units) - by_eta @ design)

    lowest = np.append(
        np.where(np.arange(n_cuts) > 0, 1e-6, -np.inf), np.tile(np.where(is_part, 0, -np.inf), n_rows)
    )
    start = np.append(np.full(n_cuts, 0.5), np.zeros(n_rows * design.shape[1]))
    options = {"maxiter": 20_000, "maxfun": 40_000, "ftol": 1e-15, "gtol": 1e-7}
    bounds = np.column_stack([lowest, np.full(len(lowest), np.inf)]) if laplace or n_cuts else None
    result = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)

    units, cuts = unpack(result.x)
    eta, start_column = offset + units @ design.T, n_genes * len(genes)
    mode = {
        "beta": centre + scale * (units[:, :n_genes] - (units[:, n_genes:start_column] if laplace else 0))
    }
    mode |= {"eta": eta}
    draws = regression.named(
        {name: value[None, None] for name, value in mode.items()},
        units[None, None, :, start_column:],
        cuts[None, None],
    )
    slope = np.abs(np.where((result.x <= lowest) & (result.jac > 0), 0, result.jac)).max()
    problems = [] if slope < 1e-3 else [f"the search for the mode stopped with a gradient of {slope:.2g}"]
    diagnostics = {"method": "map", "converged": not problems, "problems": problems}
    return Posterior(draws, np.array([[_log_likelihood(regression, eta, cuts)[0]]]), diagnostics)
