from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold
from sklearn.preprocessing import minmax_scale

import models
from models.inference.mode import find_mode

MODE = {"inference": "map", "transform": "none"}


@pytest.fixture(scope="module")
def study():
    data = models.load_dataset("west-nodal")
    return data.X.iloc[:, :300].astype(float), data.y


def mode_of(fit):
    return np.append(fit.stacked("intercept"), fit.stacked("beta"))


def test_the_mode_is_wekas(study):
    weka = pd.read_csv(Path(__file__).parent / "expected" / "weka_mode.csv", comment="#", index_col=0)[
        "value"
    ]
    fit = models.BLR(scale="norm", **MODE).fit(*study)
    assert 2 * fit.regression_.intercept_sd**2 == pytest.approx(weka["h"], rel=1e-5)
    np.testing.assert_allclose(mode_of(fit), weka.drop("h"), atol=1e-4, rtol=0)
    expected = expit(weka["intercept"] + minmax_scale(study[0]) @ weka.iloc[2:])
    np.testing.assert_allclose(fit.predict_proba(study[0])[:, 1], expected, atol=1e-4)


def ridge(X, y, variance):
    """The intercept is a column like any other, as in WEKA."""
    return LogisticRegression(
        alpha=1 / variance, fit_intercept=False, solver="newton-cholesky", tol=1e-10
    ).fit(X, y)


def test_the_gaussian_mode_is_scikit_learns(study):
    fit = models.BLR(scale=0.2, **MODE).fit(*study)
    expected = ridge(np.column_stack([np.full(49, 2.5), 0.2 * fit.regression_.X]), study[1], 1.0).coef_[0]
    np.testing.assert_allclose(mode_of(fit), expected * np.append(2.5, np.full(300, 0.2)), atol=1e-5)


def test_the_laplace_mode_is_scikit_learns(study):
    fit = models.BLR(family="laplace", scale=0.5, **MODE).fit(*study)
    # scikit-learn cannot give the intercept its normal prior; this makes it all but flat in both.
    flat = find_mode(replace(fit.regression_, intercept_sd=300.0)).draws
    lasso = LogisticRegression(
        alpha=1 / 0.5, l1_ratio=1, solver="saga", tol=1e-9, max_iter=100_000, random_state=0
    )
    lasso.fit(fit.regression_.X.astype(float), study[1])
    assert 5 < np.count_nonzero(lasso.coef_) < 49
    np.testing.assert_allclose(flat["beta"].ravel(), lasso.coef_[0], atol=1e-4)
    np.testing.assert_allclose(flat["intercept"].ravel(), lasso.intercept_, atol=1e-4)
    np.testing.assert_allclose(fit.stacked("beta")[0], lasso.coef_[0], atol=0.02)


def test_the_cv_scale_is_the_best_of_wekas_grid(study):
    X, y = study[0].iloc[:, :60], study[1].to_numpy()
    design, grid = np.column_stack([np.ones(49), minmax_scale(X)]), 0.01 * 3.16 ** np.arange(10) / 2
    losses = [
        sum(
            log_loss(
                y[test], ridge(design[train], y[train], variance).predict_proba(design[test]), normalize=False
            )
            for train, test in KFold(5, shuffle=True, random_state=0).split(X)
        )
        for variance in grid
    ]
    assert 0 < np.argmin(losses) < 9
    fit = models.BLR(scale="cv", **MODE).fit(X, y)
    np.testing.assert_allclose(mode_of(fit), ridge(design, y, grid[np.argmin(losses)]).coef_[0], atol=1e-4)


def test_likelihood_ratio_features_come_from_the_training_samples():
    rng = np.random.default_rng(0)
    y = 1 * (np.arange(200) % 4 == 0)
    X = rng.normal(size=(200, 3)) * np.where(y[:, None], [5, 1, 1], 1)  # the classes differ only in spread
    train, new = np.s_[:120], np.s_[120:]
    X[new] = np.clip(X[new], X[train].min(axis=0), X[train].max(axis=0))  # preprocessing would clip them
    fit = models.BLR(features="likelihood-ratio", scale=1.0, **MODE).fit(X[train], y[train])

    def log_density(label):
        own = X[train][y[train] == label]
        variance = own.var(axis=0) + (fit.inputs_.preprocessor.kept("sd") ** 2) / len(own)
        return stats.norm.logpdf(X[new], own.mean(axis=0), np.sqrt(variance))

    intercept, *beta = mode_of(fit)
    expected = expit(np.log(1 / 3) + intercept + (log_density(1) - log_density(0)) @ beta)
    np.testing.assert_allclose(fit.predict_proba(X[new])[:, 1], expected, atol=1e-5)
    linear = models.BLR(scale=1.0, **MODE).fit(X[train], y[train])
    assert log_loss(y[new], expected) < 0.8 * log_loss(y[new], linear.predict_proba(X[new]))


@pytest.mark.parametrize("family", ["normal", "laplace"])
def test_the_norm_rule_gives_both_priors_the_same_variance(study, family):
    regression = models.BLR(family=family, scale="norm", **MODE).fit(*study).regression_
    prior = {"normal": stats.norm, "laplace": stats.laplace}[family](0, regression.prior.scales({}))
    np.testing.assert_allclose(prior.std(), regression.intercept_sd)


def test_a_mode_claims_no_uncertainty(study):
    table = models.BLR(scale=0.2, **MODE).fit(*study).genes_
    assert table[["sd", "lower", "upper", "p_active", "bayes_factor"]].isna().all(axis=None)
    assert not table["supported"].any()
    assert table["mean"].abs().is_monotonic_decreasing


def test_the_draws_of_a_wide_fit_do_not_depend_on_the_jobs():
    data = models.load_dataset("alon")
    one, two = (
        models.BLR(precision="prediction", random_state=0, n_jobs=jobs).fit(data.X, data.y) for jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.stacked("beta"), two.stacked("beta"))
