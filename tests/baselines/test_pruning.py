import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from models.baselines.standard import pruned_calls


@pytest.mark.parametrize("classes", [2, 4])
def test_pruning_one_tree_calls_as_regrowing_it_does(classes):
    X, y = make_classification(400, n_informative=5, n_classes=classes, flip_y=0.2, random_state=0)
    tree, alphas = DecisionTreeClassifier(random_state=0), [1.0, *np.geomspace(0.07, 0.0007, 15)]
    found = pruned_calls(tree.fit(X[:200], y[:200]), X[200:], alphas)
    regrown = [tree.set_params(ccp_alpha=alpha).fit(X[:200], y[:200]).predict(X[200:]) for alpha in alphas]
    np.testing.assert_array_equal(found, regrown)
    assert len(np.unique(found, axis=0)) > 4
