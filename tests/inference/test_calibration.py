"""Simulation-based calibration (Talts et al. 2018): the truth's rank among posterior draws is uniform."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from models.inference import gaussian
from models.inference.sweep.sampling import Schedule, sample
from tests.inference import oracle

DATA_SETS, DRAWS = 300, 15
SCHEDULE = Schedule(chains=1, draws=DRAWS, tune=100, thin=20, judged=False)
RESPONSES = ["binary logit", "binary probit", "softmax logit", "ordered logit", "ordered probit"]


def rank_errors(regression, assumed=None):
    """For each quantity, how many standard errors the ranks' mean and spread are from a uniform's."""
    rng, centre = np.random.default_rng(3), regression.prior.mean
    truths, ranks = oracle.draw_prior(regression, DATA_SETS, rng), {}
    for index in range(DATA_SETS):
        truth = {name: values[index] for name, values in truths.items()}
        observed = replace(assumed or regression, y=oracle.draw_labels(regression, truth, rng))
        posterior = sample(observed, SCHEDULE, rng)
        draws = {name: values[0] for name, values in posterior.draws.items()}
        assert draws.keys() == truth.keys()
        # Ranks of the variables alone would pass a sampler that ignored the data.
        truth["fit"], draws["fit"] = oracle.log_likelihood(observed, truth), posterior.log_likelihood[0]
        for values in (truth, draws):
            sizes = np.log(np.abs(values["beta"] - (0 if centre is None else centre.squeeze())) + 1e-6)
            values["size"] = sizes.mean(axis=tuple(range(-truth["beta"].ndim, 0)))
        for name in draws.keys() - {"eta"}:
            ranks.setdefault(name, []).append(np.sum(draws[name] < truth[name], axis=0))
    errors, uniform = {}, np.arange(DRAWS + 1) - DRAWS / 2
    for name, values in ranks.items():
        for power in (1, 2):
            gap = np.mean((np.array(values) - DRAWS / 2) ** power, axis=0) - np.mean(uniform**power)
            errors[name, power] = np.abs(gap).max() / np.std(uniform**power) * np.sqrt(DATA_SETS)
    return {key: error for key, error in errors.items() if not error < oracle.Z_LIMIT}


@pytest.mark.parametrize(
    ("prior", "response"),
    [
        *product(("gdp", "gdp-2.5", "normal", "laplace", "horseshoe"), RESPONSES),
        ("gdp-unbounded", "binary probit"),
    ],
)
def test_ranks_are_uniform(prior, response):
    assert rank_errors(oracle.example(prior, *response.split())) == {}


@pytest.mark.parametrize("response", ["binary", "softmax", "ordered"])
def test_ranks_are_uniform_for_a_normal_prior_on_more_genes_than_samples(response):
    regression = oracle.example("normal", response, n=8, p=12, extras=False)
    assert gaussian.reducible(regression)
    assert rank_errors(regression) == {}


def test_ranks_are_uniform_for_a_few_active_genes_among_many():
    assert rank_errors(oracle.example("gdp", n=30, p=150, scale=0.01, extras=False)) == {}


def test_a_wrong_prior_is_noticed():
    regression = oracle.example("gdp", extras=False)
    too_wide = replace(regression, prior=replace(regression.prior, weight=2 * regression.prior.weight))
    assert ("size", 1) in rank_errors(regression, too_wide)
