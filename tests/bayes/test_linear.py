"""What the linear models share."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import models
from models.inference.sweep.kernel import advance
from tests.inference import oracle

ESTIMATORS = [models.SBGG(background=True), models.BLR(), models.BLR(family="laplace"), models.Horseshoe()]
RNG = np.random.default_rng(0)
Y = np.array(list("abc"))[np.arange(30) % 3]
X = pd.DataFrame(RNG.normal(size=(30, 40))).add_prefix("g")
X["g0"] += 3 * (Y == "a")
X["g1"] += 3 * (Y == "c")
TWO = np.where(Y == "a", "a", "b")


def fitted(estimator, y=Y, X=X, **settings):
    return (
        clone(estimator)
        .set_params(**{"transform": "none", "random_state": 0, "n_jobs": 1} | settings)
        .fit(X, y)
    )


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_seed_alone_decides_the_numbers(estimator):
    one, three, other = (
        fitted(estimator, TWO, n_jobs=jobs, random_state=seed, draws=250)
        for jobs, seed in [(1, 0), (3, 0), (1, 1)]
    )
    pd.testing.assert_frame_equal(one.genes_, three.genes_, check_exact=True)
    np.testing.assert_array_equal(one.predict_proba(X), three.predict_proba(X))
    assert not np.array_equal(one.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_softmax_does_not_depend_on_the_order_of_the_classes(estimator):
    first, renamed = (
        fitted(estimator, y, precision="prediction", draws=2500) for y in (Y, np.where(Y == "a", "z", Y))
    )
    ours, theirs = first.posterior_.draws, dict(renamed.posterior_.draws)
    for name in theirs.keys() - {"log_total", "log_spread"}:
        theirs[name] = np.roll(theirs[name], 1, axis=2)
    oracle.assert_same_means(oracle.summaries(ours), oracle.summaries(theirs))


def test_reversing_an_order_reverses_the_coefficients():
    up, down = (fitted(models.SBGG(), order=order).posterior_.draws for order in ("a,b,c", "c,b,a"))
    down |= {"beta": -down["beta"], "cutpoints": -down["cutpoints"][..., ::-1]}
    oracle.assert_same_means(oracle.summaries(up), oracle.summaries(down))
    assert up["beta"][..., 0].mean() < -0.5 < 0.5 < up["beta"][..., 1].mean()


def test_the_positive_class_sets_the_sign_and_not_the_columns():
    for positive, sign in [("a", 1), ("B", -1)]:
        fit = fitted(models.SBGG(), TWO, positive=positive)
        assert (fit.genes_.loc[0, "gene"], np.sign(fit.genes_.loc[0, "mean"])) == ("g0", sign)
        assert fit.predict_proba(X)[TWO == "a", 0].mean() > 0.7


@pytest.mark.parametrize("estimator", [*ESTIMATORS, models.BLR(scale="norm")], ids=repr)
@pytest.mark.parametrize(
    ("y", "settings"),
    [(TWO, {"link": "probit"}), (Y, {}), (Y, {"order": "c,b,a"})],
    ids=["two", "many", "ordered"],
)
def test_prediction_rebuilds_the_samplers_own_likelihood(estimator, y, settings):
    fit = fitted(estimator, y, covariates=["g39"], precision="prediction", **settings)
    own = next(fit.probability_draws(X))[:, np.arange(30), np.searchsorted(fit.classes_, y)]
    np.testing.assert_allclose(np.log(own).sum(axis=1), fit.posterior_.log_likelihood.ravel(), atol=1e-3)
    assert len(advance.signatures) == 1  # another type or layout of array would cost a compilation


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("order", [None, "a,b,c"])
def test_a_panel_without_genes_predicts_the_class_shares(estimator, order):
    y = np.array(list("aaabbc") * 10)
    mirrored = pd.DataFrame(np.repeat(np.random.default_rng(0).normal(size=(10, 3)), 6, axis=0))
    fit = fitted(estimator, y, mirrored, panel=2, order=order)
    assert fit.stacked("beta").size == 0
    np.testing.assert_allclose(
        fit.predict_proba(mirrored), np.tile([1 / 2, 1 / 3, 1 / 6], (60, 1)), atol=0.03
    )


def test_the_cap_is_reported_as_not_converged():
    with pytest.warns(ConvergenceWarning, match="did not converge.*cap of 250 sweeps"):
        capped = fitted(models.SBGG(), TWO, draws=250, max_sweeps=250)
    assert (capped.diagnostics_["converged"], capped.diagnostics_["sweeps"]) == (False, 250)
    free = fitted(models.SBGG(), TWO, draws=250)
    assert free.diagnostics_["converged"]
    assert free.diagnostics_["sweeps"] > 250
    assert free.posterior_.log_likelihood.shape == (4, 250)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (models.SBGG(shape=0), "shape must be a number above 0"),
        (models.SBGG(scale=-1), "scale must be a number above 0"),
        (models.SBGG(scale=np.nan), "scale must be"),
        (models.SBGG(slab="wide"), "slab must be"),
        (models.SBGG(background="yes"), "unknown background"),
        (models.SBGG(prior="cancer"), "give the prior to lsbgg"),
        (models.SBGG(inference="map"), "no useful mode"),
        (models.SBGG(inference="gibbs"), "choose from sweep, nuts, advi"),
        (models.SBGG(link="cloglog"), "unknown link"),
        (models.SBGG(link="probit"), "needs two classes or an order"),
        (models.SBGG(order="a,b"), "name each class once"),
        (models.SBGG(order="a,b,d"), "names 'd'"),
        (models.SBGG(positive="a"), "applies to two classes"),
        (models.SBGG(threshold=0.3), "applies to two classes"),
        (models.SBGG(threshold=30), "between 0 and 1"),
        (models.SBGG(chains=0), "chains must be a whole number"),
        (models.SBGG(draws=5), "draws must be a whole number above 9"),
        (models.SBGG(effort=1.5), "effort must be a whole number"),
        (models.SBGG(effort=None), "effort must be a whole number"),
        (models.SBGG(max_sweeps=None), "max_sweeps must be a whole number"),
        (models.SBGG(n_jobs="all"), "n_jobs must be a whole number"),
        (models.SBGG(random_state=-1), "seed"),
        (models.SBGG(covariates="g1"), "list of column names"),
        (models.SBGG(precision="high"), "unknown precision"),
        (models.Horseshoe(slab=None), "needs a slab"),
        (models.Horseshoe(inference="map"), "no useful mode"),
        (models.BLR(family="cauchy"), "unknown family"),
        (models.BLR(scale="auto"), "choose from learned, norm, cv"),
        (models.BLR(inference="map"), "needs a fixed scale"),
        (models.BLR(inference="map", scale=1, panel=3), "map does not give"),
        (models.BLR(inference="map", scale=1, prior=pd.Series(range(40), X.columns)), "fixed trust"),
        (models.BLR(features="likelihood-ratio"), "need two classes"),
    ],
)
def test_bad_settings_are_refused(estimator, message):
    with pytest.raises(models.InputError, match=message):
        estimator.fit(X, Y)
