from dataclasses import replace

import numpy as np
import pytest

from models.bayes.gene_table import evidence, gene_table
from models.bayes.prior_summary import prior_summary
from models.inference.posterior import Posterior
from tests.inference import oracle


def assert_mean(draws, claimed):
    """Within Monte Carlo error, and the 1% that the quadrature is good to."""
    mean, error = oracle.mean_and_error(draws[None])
    np.testing.assert_array_less(
        np.abs(mean.ravel() - claimed), oracle.Z_LIMIT * error.ravel() + 0.01 * claimed
    )


@pytest.mark.parametrize("name", oracle.PRIORS)
@pytest.mark.parametrize("scale", [0.003, 0.4])
def test_the_prior_summary_matches_simulation(name, scale):
    prior = oracle.example(name, "softmax", p=4, scale=scale).prior
    shape = np.array([3.0, 3, 3, 6]) if name == "gdp-unbounded" else prior.shape * [1, 1, 1, 2]
    prior = replace(prior, mean=prior.mean * [0, 0, 1, 1], shape=shape)
    beta = oracle.draw_coefficients(prior, 3, 100_000, np.random.default_rng(0))["beta"]
    summary, active = prior_summary(prior, 3), np.abs(beta) > 0.3
    p_active = summary["p_active"]
    limit = oracle.Z_LIMIT * np.sqrt(p_active * (1 - p_active + 1e-9) / len(beta)) + 0.01 * p_active + 1e-5
    np.testing.assert_array_less(np.abs(active.mean(axis=0).ravel() - p_active), limit)
    assert_mean(np.abs(beta), summary["abs_mean"])


def test_a_mean_that_does_not_exist_is_infinite():
    prior = replace(oracle.example("gdp", extras=False).prior, slab=np.inf)
    assert np.isposinf(prior_summary(prior, 1)["abs_mean"]).all()


@pytest.mark.parametrize("name", ["gdp", "normal", "horseshoe"])
def test_draws_from_the_prior_show_no_evidence(name):
    regression = oracle.example(name, "softmax")
    draws = oracle.draw_prior(regression, 20_000, np.random.default_rng(0))
    posterior = Posterior({key: values[None] for key, values in draws.items()}, np.zeros((1, 20_000)))
    table = gene_table(regression, posterior, list("abc"))
    assert not table["supported"].any()
    assert np.abs(np.log(table["bayes_factor"])).max() < 0.1
    # The posterior's shrinkage averages 200 draws whose coefficient of variation is below 2.
    assert np.abs(table["shrinkage"] / table["shrinkage_prior"] - 1).max() < oracle.Z_LIMIT * 2 / np.sqrt(200)
    np.testing.assert_allclose(
        table["abs_mean"], table["abs_mean_prior"], rtol=oracle.Z_LIMIT * 2 / np.sqrt(20_000)
    )
    row, beta = table[table["class"] == "b"].loc[4], draws["beta"][:, 1, 4]
    expected = [
        beta.mean(),
        beta.std(),
        *np.quantile(beta, [0.025, 0.975], method="nearest"),
        np.mean(np.abs(beta) > 0.3),
    ]
    np.testing.assert_allclose(row[["mean", "sd", "lower", "upper", "p_active"]].astype(float), expected)


@pytest.mark.parametrize("name", ["gdp", "normal", "horseshoe"])
def test_a_larger_total_is_no_evidence_for_a_gene(name):
    regression, count = oracle.example(name, "softmax", scale=0.02, extras=False), 2000
    prior = regression.prior
    larger = replace(prior, log_total=replace(prior.log_total, mean=prior.log_total.mean + 3))
    draws = oracle.draw_prior(replace(regression, prior=larger), count, np.random.default_rng(0))
    draws["beta"][:, 1, 4] = 1
    posterior = Posterior({key: values[None] for key, values in draws.items()}, np.zeros((1, count)))
    table = gene_table(regression, posterior, list("abc"))
    assert (table["bayes_factor"] > 3).all()
    assert (table.index[0], table["class"].iloc[0], table["supported"].iloc[0]) == (4, "b", True)
    rest = table.iloc[1:]
    assert not rest["supported"].any()
    # The expectation averages 200 draws whose coefficient of variation is below 1.
    error = np.hypot(rest["p_active_error"], rest["p_active_expected"] / np.sqrt(200))
    np.testing.assert_array_less(np.abs(rest["p_active"] - rest["p_active_expected"]), oracle.Z_LIMIT * error)


@pytest.mark.parametrize(
    ("p_active", "p_prior", "error", "factor", "supported"),
    [
        (0.5, 0.1, 0.01, 9, True),
        (0.059, 0.055, 0.001, 1.077, False),  # the prior alone
        (0.3, 0.1, 0.03, 3.857, False),  # within Monte Carlo error of 3
        (0.004, 1e-5, 0.0014, 401.6, False),  # eight lucky draws
        (1.0, 0.5, 0.0, 3999, True),  # all that 2,000 draws can show
        (1.0, 1.0, 0.0, 1, False),  # a prior mean beyond the bound leaves nothing to learn
    ],
)
def test_evidence(p_active, p_prior, error, factor, supported):
    columns = evidence(*np.array([[p_active], [p_prior], [error]]), 2000)
    assert columns["bayes_factor"][0] == pytest.approx(factor, rel=1e-3)
    assert columns["supported"][0] == supported
