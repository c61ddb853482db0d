import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from models import InputError
from models.baselines.logitboost import LogitBoost
from models.features.selection import RankScore


def noisy(classes, n=90, genes=8):
    """Values are exact in float32, which scikit-learn's trees use."""
    random = np.random.default_rng(0)
    y = np.arange(2 * n) % classes
    X = (random.normal(size=(2 * n, genes)) + 0.8 * np.eye(genes)[y]).astype(np.float32).astype(float)
    return X[:n], y[:n], X[n:]


def stump(X, z, weights):
    return DecisionTreeRegressor(max_depth=1).fit(X, z, sample_weight=weights)


def papers_algorithm(X, y, new, rounds):
    F, F_new = np.zeros(len(X)), np.zeros(len(new))
    for _ in range(rounds):
        p = expit(2 * F)
        f = stump(X, (y - p) / (p * (1 - p)), p * (1 - p))
        F, F_new = F + f.predict(X) / 2, F_new + f.predict(new) / 2
        yield expit(2 * F_new)


def test_every_round_matches_the_papers_algorithm_on_scikit_learn_stumps():
    X, y, new = noisy(2)
    found = [p[:, 1] for p in LogitBoost(25).fit(X, y).staged_predict_proba(new)]
    np.testing.assert_allclose(found, list(papers_algorithm(X, y, new, 25)), atol=1e-8)


def test_one_against_all_scores_genes_for_each_class_and_divides_by_the_sum():
    X, y, new = noisy(3)
    columns = []
    for code in range(3):
        genes = RankScore().fit(X, y == code).top(4)
        columns.append([*papers_algorithm(X[:, genes], y == code, new[:, genes], 6)][-1])
    expected = np.transpose(columns / np.sum(columns, axis=0))
    np.testing.assert_allclose(LogitBoost(6, n_genes=4).fit(X, y).predict_proba(new), expected, atol=1e-8)


def test_direct_multi_class_matches_friedmans_algorithm():
    X, y, new = noisy(3)
    both, F = np.vstack([X, new]), np.zeros((180, 3))
    for _ in range(5):
        p = softmax(F[:90], axis=1)
        weights = p * (1 - p)
        z = ((np.eye(3)[y] - p) / weights).clip(-4, 4)
        f = np.column_stack([stump(X, z[:, k], weights[:, k]).predict(both) for k in range(3)])
        F += 2 / 3 * (f - f.mean(axis=1, keepdims=True))
    found = LogitBoost(5, multiclass="direct").fit(X, y).predict_proba(new)
    np.testing.assert_allclose(found, softmax(F[90:], axis=1), atol=1e-8)


def test_leave_one_out_stopping_picks_the_round_of_best_likelihood():
    X, y, _ = noisy(2, n=40, genes=2)
    X[:, 0] += y
    total = 0
    for row in range(40):
        p = np.ravel([*papers_algorithm(np.delete(X, row, 0), np.delete(y, row), X[[row]], 6)])
        total += np.log(p if y[row] else 1 - p)
    assert LogitBoost(6, stopping="loo").fit(X, y).n_rounds_ == total.argmax() + 1


def test_simple_logistic_boosts_the_best_one_gene_regression():
    X, y, new = noisy(2)
    both, log_odds = np.vstack([X, new]), np.zeros(180)
    for _ in range(10):
        p = expit(log_odds[:90])
        z, weights = ((y - p) / (p * (1 - p))).clip(-3, 3), p * (1 - p)
        lines = [LinearRegression().fit(X[:, [gene]], z, weights) for gene in range(8)]
        gene = np.argmax([line.score(X[:, [gene]], z, weights) for gene, line in enumerate(lines)])
        log_odds += lines[gene].predict(both[:, [gene]])
    found = LogitBoost(10, learner="line").fit(X, y).predict_proba(new)
    np.testing.assert_allclose(found[:, 1], expit(log_odds[90:]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("multiclass", ["one-against-all", "direct"])
def test_separable_and_constant_data_give_finite_probabilities(multiclass):
    y = np.repeat([0, 1, 2], [6, 3, 3])
    model = LogitBoost(1000, multiclass=multiclass)
    assert list(model.fit(y[:, None], y).predict(y[:, None])) == list(y)
    np.testing.assert_allclose(model.fit(np.ones((12, 2)), y).predict_proba([[1, 1]]), [[0.5, 0.25, 0.25]])


@pytest.mark.parametrize("settings", [{"stopping": "early"}, {"multiclass": "ovr"}, {"n_rounds": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        LogitBoost(**settings).fit(*noisy(2)[:2])
