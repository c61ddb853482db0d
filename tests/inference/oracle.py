"""The models' priors and likelihoods written again with SciPy, sharing no code with the sampler."""

import numpy as np
from scipy import stats
from scipy.special import expit, log_expit, log_ndtr, log_softmax

from models.inference.regression import Normal, Ranking, Regression, Shrinkage

# Family, shape and slab.
PRIORS = {
    "gdp": ("gdp", 1.0, 5.0),
    "gdp-2.5": ("gdp", 2.5, 3.0),
    "gdp-unbounded": ("gdp", 1.5, np.inf),
    "normal": ("normal", 1.0, np.inf),
    "laplace": ("laplace", 1.0, np.inf),
    "horseshoe": ("horseshoe", 1.0, 2.5),
}
# A Monte Carlo error is exceeded this many times over once in 150,000 comparisons.
Z_LIMIT = 4.5


def example(prior, response="binary", link="logit", *, n=20, p=6, scale=0.4, extras=True):
    """A small regression; ``extras`` adds rankings, means, signs, covariates and a background."""
    rng = np.random.default_rng(0)
    family, shape, slab = PRIORS[prior]
    n_classes = {"binary": 2, "softmax": 3, "ordered": 4}[response]
    rows = (n_classes if response == "softmax" else 1, p)
    X = 0.6 * rng.normal(size=(n, 1)) * rng.choice([-1, 1], p) + 0.8 * rng.normal(size=(n, p))
    beliefs, terms = {}, {}
    if extras:
        beliefs = {
            "rankings": (
                Ranking("trust", np.linspace(-1.2, 1.2, p), Normal(0.5, 0.8)),
                Ranking("trust_2", np.cos(2 * np.arange(p)), Normal(-0.2, 0.5)),
            ),
            "mean": rng.normal(0, 0.3, rows),
            "p_up": rng.uniform(0.15, 0.85, rows),
        }
        terms = {
            "offset": 0.3,
            "covariates": rng.normal(size=(n, 2)),
            "covariate_sd": 0.7,
            "components": rng.normal(size=(n, 3)) / 2,
            "log_spread": Normal(-0.3, 0.5),
        }
    weight = scale * np.geomspace(0.5, 2, p)
    shrinkage = Shrinkage(family, weight, np.full(p, shape), slab, Normal(0.2, 0.7), **beliefs)
    y = np.arange(n) % n_classes
    return Regression(X, y, n_classes, shrinkage, response, link, intercept_sd=1.5, **terms)


def draw_coefficients(prior, n_rows, size, rng):
    """Hyperparameters and ``beta`` (draw, row, gene)."""
    hyperpriors = {"log_total": prior.log_total} | {each.variable: each.trust for each in prior.rankings}
    draws = {name: rng.normal(each.mean, each.sd, size) for name, each in hyperpriors.items()}
    scale = np.tile(prior.weight, (size, 1))
    for ranking in prior.rankings:
        scale *= np.exp(np.outer(draws[ranking.variable], ranking.z))
    order = 2 if prior.family in ("normal", "laplace") else 1
    scale *= np.linalg.norm(prior.weight, order) / np.linalg.norm(scale, order, axis=1, keepdims=True)
    shape = (size, n_rows, len(prior.weight))
    scale = np.broadcast_to((scale * np.exp(draws["log_total"])[:, None])[:, None], shape)
    if prior.family == "gdp":
        lomax = stats.lomax(prior.shape, scale=scale)
        sizes = lomax.ppf(rng.random(shape) * lomax.cdf(prior.slab))
    elif prior.family == "horseshoe":
        local = scale * rng.standard_cauchy(shape)
        sizes = np.abs(rng.normal(0, (local**-2 + prior.slab**-2) ** -0.5))
    else:
        sizes = np.abs((rng.normal if prior.family == "normal" else rng.laplace)(0, scale))
    signs = np.where(rng.random(shape) < (0.5 if prior.p_up is None else prior.p_up), 1, -1)
    learned = {name: values for name, values in draws.items() if hyperpriors[name].sd > 0}
    return learned | {"beta": signs * sizes + (0 if prior.mean is None else prior.mean)}


def draw_prior(regression, size, rng):
    """Every variable, as (draw, ...), in the shapes that a posterior has."""
    n_rows = regression.n_classes if regression.response == "softmax" else 1
    hyper = draw_coefficients(regression.prior, n_rows, size, rng)
    rows = {"beta": hyper.pop("beta")}
    eta = regression.offset + rows["beta"] @ regression.X.T
    if regression.response == "ordered":
        hyper["cutpoints"] = np.sort(rng.normal(0, regression.intercept_sd, (size, regression.n_classes - 1)))
    else:
        rows["intercept"] = rng.normal(0, regression.intercept_sd, (size, n_rows))
        eta += rows["intercept"][..., None]
    if regression.covariates is not None:
        rows["gamma"] = rng.normal(0, regression.covariate_sd, (size, n_rows, regression.covariates.shape[1]))
        eta += rows["gamma"] @ regression.covariates.T
    if regression.components is not None:
        hyper["log_spread"] = rng.normal(regression.log_spread.mean, regression.log_spread.sd, size)
        rows["background"] = rng.normal(size=(size, n_rows, regression.components.shape[1]))
        eta += np.exp(hyper["log_spread"])[:, None, None] * rows["background"] @ regression.components.T
    rows["eta"] = eta
    return hyper | {name: values if n_rows > 1 else values[:, 0] for name, values in rows.items()}


def draw_labels(regression, truth, rng):
    """Labels for one draw of the variables, by adding noise to the linear predictor."""
    eta = truth["eta"]
    if regression.response == "softmax":
        return (eta + rng.gumbel(size=eta.shape)).argmax(axis=0)
    latent = eta + (rng.logistic if regression.link == "logit" else rng.normal)(size=eta.shape)
    return np.searchsorted(truth.get("cutpoints", [0.0]), latent)


def log_likelihood(regression, draws):
    """Summed over the samples, for draws with any leading axes."""
    eta, y = draws["eta"], regression.y
    if regression.response == "softmax":
        return log_softmax(eta, axis=-2)[..., y, np.arange(len(y))].sum(axis=-1)
    if regression.response == "binary":
        return (log_expit if regression.link == "logit" else log_ndtr)(eta * (2 * y - 1)).sum(axis=-1)
    cuts = draws["cutpoints"]
    edges = np.pad(cuts, [(0, 0)] * (cuts.ndim - 1) + [(1, 1)], constant_values=(-np.inf, np.inf))
    low, high = edges[..., y] - eta, edges[..., y + 1] - eta
    cdf = expit if regression.link == "logit" else stats.norm.cdf
    return np.log(np.where(low > 0, cdf(-low) - cdf(-high), cdf(high) - cdf(low))).sum(axis=-1)


def mean_and_error(values, batches=50):
    """The mean of (chain, draw, ...) and its Monte Carlo error, from the means of consecutive batches."""
    flat = np.reshape(values, (-1, *values.shape[2:]))
    means = flat[: len(flat) - len(flat) % batches].reshape(batches, -1, *flat.shape[1:]).mean(1, dtype=float)
    return means.mean(axis=0), means.std(axis=0, ddof=1) / np.sqrt(batches)


def assert_same_means(ours, theirs):
    """Both map names to (chain, draw, ...)."""
    worst = {}
    for name, values in ours.items():
        (mean, error), (expected, own_error) = mean_and_error(values), mean_and_error(theirs[name])
        worst[name] = np.max(np.abs(mean - expected) / np.hypot(error, own_error))
    assert {name: z for name, z in worst.items() if not z < Z_LIMIT} == {}


def summaries(draws):
    """Bounded functions that follow each variable's place and spread, since some tails have no variance."""
    kept = {name: values for name, values in draws.items() if name not in ("eta", "lambda")}
    places = {name: np.tanh(values) for name, values in kept.items()}
    return places | {
        f"size of {name}": np.abs(values) / (1 + np.abs(values)) for name, values in kept.items()
    }
