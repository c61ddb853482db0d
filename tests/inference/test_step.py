"""``pm.sample(step=Sweep())``, and the estimators' PyMC models as the definition of what they sample."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import models
from models.inference.reader import UNCOMPILED, UnsupportedModel
from models.inference.regression import Normal, Regression, Shrinkage
from models.inference.sweep.sampling import Schedule, sample
from models.inference.sweep.target import make_target
from tests.inference import oracle

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(Pareto distribution|Potentials|implicitly frozen|multi-threaded)"
)

QUIET = {"progressbar": False, "compute_convergence_checks": False, "random_seed": 0}
FORWARD = {"random_seed": 0, "compile_kwargs": {"mode": UNCOMPILED}}
GENES = [f"g{index}" for index in range(12)]
PRIOR_FILE = """
format = 1
[[ranking]]
name = "first"
genes = ["g0", "g1", "g2"]
[[ranking]]
name = "second"
genes = ["g2", "g5"]
trust = { mean = -0.2, sd = 0.4 }
[[ranking]]
name = "fixed"
genes = ["g7"]
trust = { mean = 0.7, sd = 0 }
[direction]
file = "effects.csv"
up_in = "a"
"""
ORDER = {"order": ["a", "b", "c"]}
# The estimator, the number of classes, and how a prior file gives directions.
CASES = {
    "gdp": (models.LSBGG(background=True, variance_prior=True, covariates=["age"]), 2, "sign"),
    "gdp probit": (models.LSBGG(link="probit", shape=2.5, slab=None), 2, "mean"),
    "gdp softmax": (models.LSBGG(background=True, covariates=["age"]), 3, "mean"),
    "gdp ordered": (models.SBGG(scale=0.1, **ORDER), 3, None),
    "normal": (models.BLR(features="likelihood-ratio", scale="norm"), 2, None),
    "normal ordered probit": (models.BLR(link="probit", covariates=["age"], **ORDER), 3, "mean"),
    "laplace softmax": (models.BLR(family="laplace"), 3, "sign"),
    "horseshoe": (models.Horseshoe(), 2, "mean"),
    "horseshoe softmax": (models.Horseshoe(), 3, "sign"),
}


@pytest.fixture(scope="module", params=CASES)
def fit(request, tmp_path_factory):
    estimator, n_classes, use = CASES[request.param]
    rng = np.random.default_rng(0)
    y = np.array(list("abc"))[np.arange(24) % n_classes]
    X = pd.DataFrame(rng.normal(size=(24, 12)) * rng.uniform(0.5, 2, 12), columns=GENES)
    X["g0"] += 1.5 * (y == "a")
    if estimator.covariates:
        X["age"] = rng.normal(50, 10, 24)
    if use:
        folder = tmp_path_factory.mktemp("prior")
        (folder / "effects.csv").write_text("gene,logFC\ng0,0.8\ng1,-0.4\ng3,0.2\n")
        (folder / "prior.toml").write_text(f'{PRIOR_FILE}use = "{use}"\n')
        estimator.set_params(prior=folder / "prior.toml")
    return estimator.set_params(transform="none", random_state=0, n_jobs=1).fit(X, y)


@pytest.fixture(scope="module")
def step(fit):
    return models.Sweep(model=fit.model_, sweeps=2)


def test_the_pymc_model_holds_what_the_estimator_samples(fit, step):
    own, read = fit.regression_, step.regression
    learned = [{name: h for name, h in each.prior.hyperpriors.items() if h.sd > 0} for each in (own, read)]
    assert learned[0] == learned[1]
    # The reader folds a fixed total into the weights, and finds scores only up to a constant.
    for values in np.random.default_rng(0).normal(size=(3, len(learned[0]))):
        hyper = dict(zip(learned[0], values, strict=True))
        np.testing.assert_allclose(read.prior.scales(hyper), own.prior.scales(hyper), rtol=1e-9)
    own, read = make_target(own), make_target(read)
    for name in set(own._fields) - {"log_weight", "level", "z", "hyper_prior"}:
        np.testing.assert_allclose(getattr(read, name), getattr(own, name), atol=1e-5, err_msg=name)


def test_the_target_is_the_models_logp(fit, step):
    model_density = fit.model_.compile_fn(fit.model_.logp(jacobian=False), mode=UNCOMPILED)
    rng, start, densities = np.random.default_rng(0), fit.model_.initial_point(), []
    for _ in range(20):
        point = {name: np.asarray(value + rng.uniform(-1, 1, value.shape)) for name, value in start.items()}
        densities.append((step.logp(point), model_density(point)))
    ours, theirs = np.transpose(densities)
    assert np.ptp(theirs) > 1
    assert np.ptp(ours - theirs) < 1e-4


def as_arrays(idata, names):
    return {name: idata.posterior[name].to_numpy() for name in names}


def test_pm_sample_agrees_with_the_estimator(fit, step):
    idata = pm.sample(1500, tune=200, chains=1, step=step, model=fit.model_, **QUIET)
    own = fit.posterior_.draws
    oracle.assert_same_means(oracle.summaries(as_arrays(idata, own)), oracle.summaries(own))
    expected = oracle.log_likelihood(fit.regression_, as_arrays(idata, own))
    np.testing.assert_allclose(idata.sample_stats["log_likelihood"], expected, atol=1e-3)


def test_prior_predictive_labels_follow_the_likelihood(fit):
    before = pm.sample_prior_predictive(400, model=fit.model_, **FORWARD)
    draws = {name: values.to_numpy() for name, values in before.prior.data_vars.items()}
    if "cutpoints" in draws:
        draws["cutpoints"] = np.sort(draws["cutpoints"])
    for label in range(len(fit.classes_)):
        chances = np.exp(fit.pointwise_log_likelihood(draws, np.full(24, label)))
        assert_drawn_with(chances, before.prior_predictive["y"].to_numpy() == label)


def assert_drawn_with(chances, events):
    assert abs(np.sum(events - chances)) < oracle.Z_LIMIT * np.sqrt(np.sum(chances * (1 - chances)))


def test_posterior_predictive_labels_follow_the_posterior(fit):
    idata = fit.idata_.isel(draw=slice(100))
    after = pm.sample_posterior_predictive(idata, model=fit.model_, progressbar=False, **FORWARD)
    chances = np.exp(idata.log_likelihood["y"].to_numpy())
    assert_drawn_with(chances, after.posterior_predictive["y"].to_numpy() == fit.training_.y)


def test_arviz_reads_the_posterior(fit):
    import arviz as az

    summary = az.summary(fit.idata_, var_names=["beta"], kind="stats", round_to="none")
    np.testing.assert_allclose(np.sort(summary["mean"]), np.sort(fit.genes_["mean"]), atol=1e-5)
    in_sample = np.log(np.exp(fit.idata_.log_likelihood["y"]).mean(["chain", "draw"])).sum()
    assert -np.inf < az.loo(fit.idata_).elpd < in_sample


RNG = np.random.default_rng(1)
X = RNG.normal(size=(30, 4))
Y = 1 * (2 * X[:, 0] + RNG.logistic(size=30) > 0)


def by_hand(name="", beta=None, extra=lambda beta: 0, intercept=pm.Normal):
    with pm.Model(name=name) as model:
        scale = pm.math.exp(pm.Normal("log_total", -1, 0.5))
        beta = beta("beta", scale) if beta else models.GDP("beta", alpha=2, scale=scale, bound=4, shape=4)
        eta = intercept("intercept", 0.5, 1) + pm.Data("X", X) @ beta + extra(beta)
        pm.Bernoulli("y", logit_p=pm.Deterministic("eta", eta), observed=pm.Data("labels", Y))
    return model


def assert_samples(idata, X, y):
    prior = Shrinkage("gdp", np.ones(4), np.full(4, 2.0), 4.0, Normal(-1, 0.5))
    regression = Regression(X, y, 2, prior, offset=0.5, intercept_sd=1.0)
    expected = sample(regression, Schedule(2, 2000, judged=False), np.random.default_rng(0)).draws
    expected["intercept"] += 0.5
    oracle.assert_same_means(oracle.summaries(as_arrays(idata, expected)), oracle.summaries(expected))


def test_a_model_written_by_hand_gives_the_same_draws_in_two_processes():
    with by_hand():
        alone, together = (
            pm.sample(1000, tune=200, chains=2, cores=cores, step=models.Sweep(), **QUIET) for cores in (1, 2)
        )
    assert_samples(together, X, Y)
    np.testing.assert_array_equal(alone.posterior["beta"], together.posterior["beta"])
    assert not np.array_equal(*together.posterior["beta"])


def test_new_data_reach_a_step_that_already_exists():
    other_X, other_y = X[:20, ::-1].copy(), 1 - Y[:20]
    with by_hand():
        step = models.Sweep()
        pm.set_data({"X": other_X, "labels": other_y})
        assert_samples(pm.sample(1000, tune=200, chains=2, cores=1, step=step, **QUIET), other_X, other_y)


def test_an_edited_model_is_sampled_as_edited():
    with pm.do(by_hand(), {"log_total": -6.0}):
        idata = pm.sample(500, tune=100, chains=1, step=models.Sweep(), **QUIET)
    # The GDP's median size is scale * (sqrt(2) - 1) at shape 2, and the data say little of a null gene.
    below = np.abs(idata.posterior["beta"].to_numpy()[..., 1:]) < np.exp(-6) * (np.sqrt(2) - 1)
    assert abs(below.mean() - 0.5) < oracle.Z_LIMIT * 0.5 / np.sqrt(below.size)


def rare_constraint(beta):
    pm.Potential("cap", pm.math.switch(beta[3] > 3.9, -np.inf, 0))
    return 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"extra": rare_constraint}, "Potential 'cap'"),
        ({"extra": lambda beta: 0 * pm.Potential("direction", -(beta[0] ** 2))}, "log density differs"),
        ({"extra": lambda beta: pm.Normal("batch")}, "variable 'batch'"),
        ({"extra": lambda beta: beta[0] * beta[1]}, "log density differs"),
        ({"beta": lambda name, scale: pm.StudentT(name, nu=3, sigma=scale, shape=4)}, "'beta' must have"),
        ({"intercept": pm.Laplace}, "'intercept' must have a Normal prior"),
        ({"name": "mine"}, "model 'mine'"),
    ],
)
def test_other_models_are_refused_by_name(edit, message):
    with by_hand(**edit), pytest.raises(UnsupportedModel, match=message):
        models.Sweep()


def test_a_step_for_some_of_the_variables_is_refused():
    with by_hand() as model, pytest.raises(UnsupportedModel, match="all the variables"):
        models.Sweep([model["beta"]])
