import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from models.baselines.ensembles import Bagged, Boosted


def diagonal(n, seed, noise=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 4))
    return pd.DataFrame(X, columns=list("abcd")), X.sum(axis=1) + noise * random.normal(size=n) > 0


def test_boosting_turns_stumps_into_a_strong_classifier():
    stump, train, test = DecisionTreeClassifier(max_depth=1), diagonal(300, 0), diagonal(3000, 1)
    assert Boosted(stump, 60).fit(*train).score(*test) > stump.fit(*train).score(*test) + 0.15


def test_bagging_steadies_a_full_tree():
    tree, train, test = DecisionTreeClassifier(random_state=0), diagonal(150, 0, noise=1.5), diagonal(3000, 1)
    assert Bagged(tree, 30).fit(*train).score(*test) > tree.fit(*train).score(*test) + 0.04


def test_members_get_column_names_their_own_seeds_and_every_class():
    X, y = diagonal(40, 0)
    y = np.where(np.arange(40) == 0, "rare", y.astype(str))
    by_name = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), DecisionTreeClassifier())
    for ensemble in (Bagged, Boosted):
        first, second = (ensemble(by_name, 8).fit(X, y) for _ in range(2))
        assert all(len(member.classes_) == 3 for member in first.members_)
        assert len({member[-1].random_state for member in first.members_}) == 8
        np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
