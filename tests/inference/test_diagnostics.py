import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from models.inference.diagnostics import diagnose
from models.inference.posterior import Posterior


def awkward_chains(n_chains, n_draws):
    """(chain, draw, kind): independent, sticky, alternating, apart in place or spread, heavy, and tied."""
    noise = np.random.default_rng(0).normal(size=(8, n_chains, n_draws))
    chain = np.arange(n_chains)[:, None]
    kinds = [lfilter([1], [1, -memory], each) for memory, each in zip((0, 0.95, -0.6), noise, strict=False)]
    kinds += [noise[3] + chain / 2, noise[4] * (1 + chain), noise[5] / noise[6], noise[7].round()]
    return np.stack(kinds, axis=-1)


@pytest.mark.parametrize(("n_chains", "n_draws"), [(4, 500), (2, 101), (3, 20)])
def test_the_figures_are_those_of_arviz(n_chains, n_draws):
    draws, axes = awkward_chains(n_chains, n_draws), {"chain_axis": 0, "draw_axis": 1}
    r_hat, ess, error = diagnose(draws, 0.5)
    np.testing.assert_allclose(r_hat, array_stats.rhat(draws, **axes), rtol=1e-9)
    np.testing.assert_allclose(ess, array_stats.ess(draws, method="bulk", **axes), rtol=1e-9)
    # ArviZ's variance divides by one less, and keeps the middle draw of an odd number.
    expected = array_stats.mcse(1.0 * (np.abs(draws) > 0.5), method="mean", **axes)
    np.testing.assert_allclose(error, expected, rtol=2 / n_draws)


def test_many_columns_keep_their_places():
    draws = np.random.default_rng(0).normal(size=(2, 50, 3, 200)).astype(np.float32)
    np.testing.assert_array_equal(diagnose(draws)[:, 2, 150], diagnose(draws[..., 2, 150]))


def judged(edit):
    rng = np.random.default_rng(0)
    draws = {"intercept": rng.normal(size=(4, 1000)), "beta": rng.normal(0, 0.01, (4, 1000, 3))}
    posterior = Posterior(draws, rng.normal(size=(4, 1000)))
    edit(posterior.draws | {"log-likelihood": posterior.log_likelihood})
    assert (posterior.judge() <= 1) == posterior.diagnostics["converged"]
    return " | ".join(posterior.diagnostics["problems"])


def test_independent_draws_have_converged():
    assert judged(lambda draws: None) == ""


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("intercept", "R-hat of intercept"),
        ("log-likelihood", "R-hat of log-likelihood"),
        ("beta", "R-hat of a gene"),
    ],
)
def test_a_chain_that_stands_apart_is_a_problem(name, problem):
    def shift(draws):
        draws[name][0] += draws[name].std()

    assert problem in judged(shift)


@pytest.mark.parametrize(
    ("name", "problem"), [("intercept", "ESS of intercept"), ("beta", "error of a p_active")]
)
def test_slow_chains_are_a_problem(name, problem):
    def slow(draws):
        draws[name][:] = np.repeat(draws[name][:, :50], 20, axis=1) * 0.5 / draws[name].std()

    assert problem in judged(slow)


@pytest.mark.parametrize("value", [0.7, np.nan])
def test_chains_that_never_move_are_a_problem(value):
    def freeze(draws):
        draws["intercept"][:] = value

    assert "intercept" in judged(freeze)
