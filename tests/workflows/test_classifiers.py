import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from models import InputError, load_dataset
from models.baselines.logitboost import LogitBoost
from models.baselines.standard import LinearSVM, Ridge
from models.workflows.classifiers import BASELINES, make_classifier


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sizes", [(20, 14), (14, 12, 2)])
@pytest.mark.parametrize("name", BASELINES)
def test_every_baseline_learns_a_clear_signal_even_with_a_tiny_class(name, sizes):
    random = np.random.default_rng(0)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    y = np.array(["x", "y", "z"])[codes]
    train, test = (
        pd.DataFrame(random.normal(size=(len(y), 30)) + 4 * (np.arange(30) % 6 == codes[:, None]))
        for _ in "ab"
    )
    model = make_classifier(name, genes=12, n_estimators=30).fit(train, y)
    np.testing.assert_allclose(model.predict_proba(test).sum(axis=1), 1)
    assert model.score(test, y) > 0.8


def test_ridge_on_components_is_ridge_on_genes():
    data = load_dataset("alon")
    X = np.log(data.X.iloc[:, :300].to_numpy())
    ridge = Ridge().fit(X[:45], data.y[:45])
    direct = LogisticRegression(alpha=ridge.model_[-1].alpha_, solver="newton-cholesky", tol=1e-10)
    expected = direct.fit(X[:45], data.y[:45]).predict_proba(X[45:])
    np.testing.assert_allclose(ridge.predict_proba(X[45:]), expected, atol=0.005)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [LogitBoost(10), LinearSVM()], ids=repr)
def test_scikit_learn_contract(estimator):
    check_estimator(estimator)


def test_an_unknown_name_lists_the_valid_ones():
    with pytest.raises(InputError, match=r"unknown model 'j48'; choose from lsbgg, .*entropy-tree"):
        make_classifier("j48")
