from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.utils.estimator_checks import check_estimator

from models import InputError, load_dataset
from models.features.selection import (
    ANOVA,
    GS,
    PAIFE,
    SAM,
    SELECTORS,
    GainRatio,
    GSRobust,
    RankScore,
    TTest,
    make_selector,
)

EXPECTED = pd.read_csv(Path(__file__).parent / "expected" / "selector_scores.csv", comment="#")
RANKERS = [name for name in SELECTORS if name != "pca"]


@pytest.fixture(scope="module", params=["golub", "nci60"])
def study(request):
    data = load_dataset(request.param)
    return request.param, data.X.iloc[:, :1000].to_numpy(), data.y.to_numpy()


def by_class(X, y):
    return [X[y == name] for name in np.unique(y)]


def test_sam_matches_samr(study):
    name, X, y = study
    sam = SAM().fit(X, y)
    assert sam.s0_ == pytest.approx({"golub": 1.112274238, "nci60": 0.2407299984}[name])
    np.testing.assert_allclose(sam.scores_, EXPECTED[f"samr_{name}"].abs(), atol=1e-6)


def test_gain_ratio_matches_weka(study):
    name, X, y = study
    np.testing.assert_allclose(GainRatio().fit(X, y).scores_, EXPECTED[f"weka_{name}"], atol=1e-7)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_anova_t_and_rank_score_match_scipy(study):
    _, X, y = study
    X = X[:, np.ptp(X, axis=0) > 0]
    pairs = [(X[y == name], X[y != name]) for name in np.unique(y)]
    t = [abs(stats.ttest_ind(a, b, equal_var=False).statistic) for a, b in pairs]
    u = [
        stats.mannwhitneyu(*order, method="asymptotic").statistic
        for pair in pairs
        for order in (pair, pair[::-1])
    ]
    np.testing.assert_allclose(
        ANOVA().fit(X, y).scores_, stats.f_oneway(*by_class(X, y)).statistic, atol=1e-9
    )
    np.testing.assert_allclose(TTest().fit(X, y).scores_, np.max(t, axis=0), atol=1e-9)
    np.testing.assert_array_equal(RankScore().fit(X, y).scores_, np.max(u, axis=0))


def test_gs_and_gs_robust_follow_their_definitions():
    data = load_dataset("nci60")
    X, y = data.X.iloc[:, :600].to_numpy(), data.y.to_numpy()
    parts, mad = by_class(X, y), stats.median_abs_deviation
    gs = np.var([p.mean(axis=0) for p in parts], axis=0, ddof=1) / sum(p.var(axis=0, ddof=1) for p in parts)
    robust = mad([np.median(p, axis=0) for p in parts]) / sum(mad(p) for p in parts)
    np.testing.assert_allclose(GS().fit(X, y).scores_, gs)
    np.testing.assert_allclose(GSRobust().fit(X, y).scores_, robust)


@pytest.fixture(scope="module")
def annotated():
    """Real genes, with lab shifts added and two other factors."""
    data, random = load_dataset("alizadeh"), np.random.default_rng(0)
    n = len(data.y)
    table = pd.DataFrame(
        {"y": data.y.to_numpy(), "sex": random.choice(["F", "M"], n), "age": random.normal(60, 9, n)}
    )
    table["lab"] = random.choice(5, n, p=[0.4, 0.3, 0.1, 0.1, 0.1])
    return data.X.dropna(axis=1).iloc[:, :6].to_numpy() + random.normal(size=(5, 6))[table["lab"]], table


def test_anova_with_several_factors_matches_statsmodels(annotated):
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    X, table = annotated
    fits = (ols("gene ~ y + sex + age", table.assign(gene=gene)).fit() for gene in X.T)
    expected = [anova_lm(fit, typ=2).loc["y", "F"] for fit in fits]
    np.testing.assert_allclose(ANOVA().fit(X, table["y"], factors=table[["sex", "age"]]).scores_, expected)


@pytest.mark.filterwarnings("ignore")
def test_anova_with_a_random_lab_matches_statsmodels(annotated):
    from statsmodels.formula.api import mixedlm

    X, table = annotated
    expected = []
    for gene in X.T:
        fit = mixedlm("gene ~ y + sex", table.assign(gene=gene), groups="lab").fit(method="powell")
        # statsmodels gives the variances; its own Wald test also allows for their uncertainty.
        design, same_lab = fit.model.exog, np.equal.outer(*[table["lab"].to_numpy()] * 2)
        covariance = fit.scale * np.eye(len(gene)) + fit.cov_re.iloc[0, 0] * same_lab
        spread = np.linalg.inv(design.T @ np.linalg.solve(covariance, design))[1:3, 1:3]
        effects = fit.fe_params.to_numpy()[1:3]
        expected.append(effects @ np.linalg.solve(spread, effects) / 2)
    found = ANOVA().fit(X, table["y"], factors=table[["sex"]], lab=table["lab"]).scores_
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_a_factor_that_copies_the_class_is_refused(annotated):
    X, table = annotated
    with pytest.raises(InputError, match="cannot tell the classes apart"):
        ANOVA().fit(X, table["y"], factors=table[["y"]])


def test_paife_keeps_a_planted_interaction_that_a_marginal_test_misses():
    random = np.random.default_rng(0)
    y, X = np.arange(200) % 2, random.normal(size=(200, 500))
    X[:, 0] += y
    X[:, 1] += 0.8 * np.sign(X[:, 0] - np.median(X[:, 0])) * (2 * y - 1)
    X[:, 1] -= np.array([part.mean() for part in by_class(X[:, 1], y)])[y]
    assert stats.kruskal(*by_class(X[:, 1], y)).pvalue > 0.3
    assert set(PAIFE().fit(X, y).top(10)) >= {0, 1}


def test_paife_keeps_its_stated_share_of_pure_noise():
    X = np.random.default_rng(0).normal(size=(80, 4000))
    error = 3 * np.sqrt(0.05 * 0.95 / 4000)
    assert 0.05 - error < PAIFE().fit(X, np.arange(80) % 2).get_support().mean() < 0.06 + error


def test_pca_covers_80_percent_with_the_fewest_components(study):
    _, X, y = study
    shares = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    needed = int((shares.cumsum() < 0.8 * shares.sum()).sum()) + 1
    assert make_selector("pca").fit_transform(X, y).shape == (len(X), needed)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RANKERS)
def test_floored_genes_come_last_and_a_perfect_one_first(name):
    y = np.repeat([0, 1], [12, 18])
    X = np.random.default_rng(0).normal(size=(30, 40))
    X[:, :5], X[:, 7] = 0.1, np.where(y, 7.0, 0.1)
    selector = make_selector(name, 1).fit(X, y)
    assert list(selector.get_support(indices=True)) == [7]
    assert set(selector.ranking_[-5:]) == set(range(5))


@pytest.mark.parametrize("name", ["t-test", "rank"])
def test_classes_take_turns(name):
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 50))
    X[y == 0, :20] += 9
    X[y == 1, 30] += 3
    X[y == 2, 40] += 3
    assert {30, 40} < set(make_selector(name, 3).fit(X, y).get_support(indices=True))


@given(st.integers(0, 10_000), st.sampled_from(["rank", "gain-ratio"]))
def test_order_based_scores_ignore_increasing_transforms_and_the_sign_of_zero(seed, name):
    random = np.random.default_rng(seed)
    y = np.arange(40) % 3
    X = np.round(random.normal(size=(40, 20)) + y[:, None] - 1)
    first, second = (make_selector(name).fit(values, y).scores_ for values in (X, np.exp(X)))
    np.testing.assert_allclose(first, second)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["t-test", "sam", "gain-ratio"])
def test_scikit_learn_contract(name):
    check_estimator(make_selector(name, 2))


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="choose from t-test, anova"):
        make_selector("ttest")
    with pytest.raises(InputError, match="whole number"):
        TTest(0).fit(np.eye(4), [0, 0, 1, 1])
