"""Posteriors small enough to integrate on a grid, with few samples, thousands, and extreme margins."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from models.inference.regression import Normal, Regression, Shrinkage
from models.inference.sweep.sampling import Schedule, sample
from tests.inference import oracle

NO_INTERCEPT = 1e-9


def run(regression, draws=5000, thin=2):
    return sample(regression, Schedule(2, draws, 300, thin, judged=False), np.random.default_rng(0))


def cell_chances(prior, edges, gene, log_total):
    """(total, cell): the prior probability of each cell of a gene's grid."""
    scale = prior.weight[gene] * np.exp(log_total)[:, None]
    if prior.family == "horseshoe":  # a normal mixed over quantiles of the local scale
        local = scale[..., None] * stats.halfcauchy.ppf((np.arange(500) + 0.5) / 500)
        tail = 2 * stats.norm.sf(np.abs(edges)[:, None] * np.hypot(1 / local, 1 / prior.slab)).mean(axis=-1)
    else:
        sizes = {"gdp": stats.lomax(prior.shape[gene]), "laplace": stats.expon, "normal": stats.halfnorm}
        tail, cut = (sizes[prior.family].sf(size / scale) for size in (np.abs(edges), prior.slab))
        tail = np.maximum(tail - cut, 0) / (1 - cut)
    return np.abs(np.diff(tail, axis=1)) / 2


def assert_matches_grid(regression, edges, intercepts=(0.0,), **length):
    """``edges`` bound each of the two genes' cells; no cell may straddle zero."""
    prior, intercepts = regression.prior, np.asarray(intercepts)
    standard = np.linspace(-5, 5, 41)
    log_total = prior.log_total.mean + prior.log_total.sd * standard
    first, second = ((each[1:] + each[:-1]) / 2 for each in edges)
    by_second = second[:, None, None] * regression.X[:, 1] + intercepts[:, None]
    fit = [oracle.log_likelihood(regression, {"eta": b * regression.X[:, 0] + by_second}) for b in first]
    weights = np.einsum(
        "t,ta,tb,abi,i->tabi",
        stats.norm.pdf(standard),
        *(cell_chances(prior, edges[gene], gene, log_total) for gene in range(2)),
        softmax(fit),
        stats.norm.pdf(intercepts / regression.intercept_sd),
    )
    posterior = run(regression, **length)
    draws = posterior.draws
    quantities = [(draws["beta"][..., 0], first, 1), (draws["beta"][..., 1], second, 2)]
    quantities += [(draws["log_total"], log_total, 0)]
    quantities += [(draws["intercept"], intercepts, 3)] if len(intercepts) > 1 else []
    for values, grid, axis in quantities:
        chances = weights.sum(axis=tuple({0, 1, 2, 3} - {axis})) / weights.sum()
        centre = chances @ grid
        for function in (lambda x: x, np.abs, lambda x, centre=centre: (x - centre) ** 2):
            mean, error = oracle.mean_and_error(function(values))
            assert abs(mean - chances @ function(grid)) < oracle.Z_LIMIT * error
    expected = oracle.log_likelihood(regression, draws)
    np.testing.assert_allclose(posterior.log_likelihood, expected, rtol=1e-9, atol=1e-9)


def with_labels(regression, beta, intercept=0.0):
    truth = {"eta": regression.X @ beta + intercept}
    return replace(regression, y=oracle.draw_labels(regression, truth, np.random.default_rng(5)))


def around_zero(limit, cells=50):
    """Edges that are closest together near zero, where shrinkage priors have their spike."""
    return limit * np.sinh(4 * np.linspace(-1, 1, 2 * cells + 1)) / np.sinh(4)


@pytest.mark.parametrize(
    ("prior", "link"),
    [
        ("gdp", "logit"),
        ("gdp-2.5", "probit"),
        ("normal", "logit"),
        ("laplace", "logit"),
        ("horseshoe", "logit"),
    ],
)
def test_two_genes_that_stand_in_for_one_another(prior, link):
    regression = oracle.example(prior, link=link, n=25, p=2, scale=0.2, extras=False)
    X = regression.X @ [[1, -0.9], [0, 0.4]]
    regression = with_labels(replace(regression, X=X), [1.5, 0], 0.5)
    edges = around_zero(min(oracle.PRIORS[prior][2], 10) if "gdp" in prior else 10)
    assert_matches_grid(regression, [edges, edges], np.linspace(-3, 4, 25))


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_thousands_of_samples(link):
    regression = oracle.example("gdp", link=link, n=3001, p=2, scale=0.05, extras=False)
    regression = with_labels(replace(regression, intercept_sd=NO_INTERCEPT), [1.0, 0.06])
    edges = [np.linspace(0.7, 1.3, 50), around_zero(0.3)]
    assert_matches_grid(regression, edges, draws=1000, thin=1)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_separable_classes_with_margins_in_the_thousands(link):
    regression = oracle.example("gdp", link=link, p=2, extras=False)
    X = regression.X * [1, 0.3] + np.outer(np.sign(regression.X[:, 0]), [1, 0])
    X[:5] *= 1000
    regression = replace(regression, X=X, y=1 * (X[:, 0] > 0), intercept_sd=NO_INTERCEPT)
    assert_matches_grid(regression, [around_zero(5, 200)] * 2)


@pytest.mark.parametrize(
    ("prior", "spread", "limits"),
    [
        (Shrinkage("gdp", np.array([2e-3, 0.1]), np.full(2, 6.0), 5.0, Normal(0.0, 0.3)), 1, (0.3, 2.7)),
        (Shrinkage("normal", np.array([0.01, 0.1]), np.ones(2), np.inf, Normal(0.0, 0.02)), 20, (0.02, 0.2)),
    ],
    ids=["gdp", "normal"],
)
def test_a_gene_that_the_data_push_to_where_its_prior_cdf_rounds_to_one(prior, spread, limits):
    X = np.random.default_rng(1).normal(size=(400, 2)) * [spread, 1]
    regression = with_labels(Regression(X, np.zeros(400), 2, prior, intercept_sd=NO_INTERCEPT), [1.8, 0])
    assert_matches_grid(regression, [np.linspace(*limits, 200), around_zero(0.7)], thin=1)


@pytest.mark.parametrize(
    "response", ["binary logit", "binary probit", "softmax logit", "ordered logit", "ordered probit"]
)
def test_the_cached_predictor_and_likelihood_do_not_drift(response):
    regression = oracle.example("gdp", *response.split(), n=37, p=203, scale=0.02, extras=False)
    posterior = run(regression, draws=100, thin=10)
    draws = posterior.draws
    eta = draws["beta"] @ regression.X.T + draws.get("intercept", np.zeros(1))[..., None]
    np.testing.assert_allclose(draws["eta"], eta, atol=1e-4)
    np.testing.assert_allclose(posterior.log_likelihood, oracle.log_likelihood(regression, draws), rtol=1e-9)


def test_the_cached_predictor_does_not_drift_after_huge_coefficients():
    regression = oracle.example("gdp", p=3, extras=False)
    prior = replace(regression.prior, slab=np.inf, shape=np.full(3, 0.3))
    regression = replace(regression, prior=prior, y=1 * (regression.X[:, 0] > 0))
    draws = run(regression, thin=1).draws
    largest = np.abs(draws["beta"]).max(axis=-1, keepdims=True)
    assert largest.max() > 1e9
    drift = draws["eta"] - draws["beta"] @ regression.X.T - draws["intercept"][..., None]
    assert np.max(np.abs(drift) / (1 + largest)) < 1e-3
