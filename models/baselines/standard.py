"""scikit-learn's classifiers, set up as the papers use them and tuned within the training set."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from models.arrays import Floats, Integers
from models.baselines.base import Baseline
from models.folds import Folds, inner_folds

_PENALTIES = 12
_MOST_PRUNINGS = 10
_DOUBT = 0.02


class _Tuned(Baseline):
    """A scikit-learn model whose settings depend on the training set."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def _model(self, X: Floats, codes: Integers, folds: Folds) -> Any:
        raise NotImplementedError

    def _fit(self, X: Floats, codes: Integers, groups: Any) -> None:
        self.model_ = self._model(X, codes, inner_folds(codes, groups, seed=self.random_state)).fit(X, codes)

    def _probabilities(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict_proba(X))


def _rotated(model: Any) -> Any:
    """A ridge penalty is unchanged by rotation, so fit on the principal components, which are few."""
    return make_pipeline(PCA(svd_solver="full"), model)


class Logistic(_Tuned):
    """Logistic regression with WEKA's token ridge of 1e-8."""

    def _model(self, X: Floats, codes: Integers, folds: Folds) -> Any:
        return _rotated(LogisticRegression(alpha=2e-8, max_iter=1000))


class Ridge(_Tuned):
    """Ridge logistic regression, with the penalty of least log loss in 5-fold cross-validation."""

    def _model(self, X: Floats, codes: Integers, folds: Folds) -> Any:
        alphas = X.shape[1] * np.logspace(2, -3.5, _PENALTIES)
        return _rotated(LogisticRegressionCV(alphas=alphas, cv=folds, scoring=_log_likelihood, max_iter=1000))


class ElasticNet(_Tuned):
    """Logistic regression with equal parts of lasso and ridge, tuned as ``Ridge`` is.

    The penalties run from the least that keeps every gene out down to a hundredth of that.
    """

    def _model(self, X: Floats, codes: Integers, folds: Folds) -> Any:
        members = np.eye(codes.max() + 1)[codes]
        largest = max(2 * np.abs(X.T @ (members - members.mean(axis=0))).max(), 1e-6)
        alphas = largest * np.logspace(0, -2, _PENALTIES)
        return LogisticRegressionCV(alphas=alphas, l1_ratios=(0.5,), cv=folds, scoring=_log_likelihood)


def _log_likelihood(model: Any, X: Floats, codes: Integers) -> float:
    """Unlike scikit-learn's own scorer, this accepts a fold that lacks a class."""
    return float(np.log(model.predict_proba(X)[np.arange(len(X)), codes.astype(int)].clip(1e-15)).sum())


class LinearSVM(_Tuned):
    """A linear SVM with C = 1 on inputs in [0, 1], of each class against the rest, with Platt scaling."""

    def _model(self, X: Floats, codes: Integers, folds: Folds) -> Any:
        svm = CalibratedClassifierCV(OneVsRestClassifier(SVC(kernel="linear")), cv=folds, ensemble=False)
        return make_pipeline(MinMaxScaler(), svm)


class CART(_Tuned):
    """A Gini tree, pruned to the least error in 5-fold cross-validation; ties go to the smaller tree."""

    def _model(self, X: Floats, codes: Integers, folds: Folds) -> Any:
        tree = DecisionTreeClassifier(min_samples_leaf=2, random_state=self.random_state)
        steps = np.unique(tree.cost_complexity_pruning_path(X, codes).ccp_alphas.clip(0))
        alphas = [1.0, *np.sqrt(steps[1:] * steps[:-1])[::-1]]
        alphas = alphas[:: -(-len(alphas) // _MOST_PRUNINGS)]
        right = sum(
            (pruned_calls(tree.fit(X[a], codes[a]), X[b], alphas) == codes[b]).sum(axis=1) for a, b in folds
        )
        return tree.set_params(ccp_alpha=alphas[np.argmax(right)])


def pruned_calls(tree: Any, X: Floats, alphas: list[float]) -> Integers:
    """Alphas x samples: the calls under each ``ccp_alpha``, for which scikit-learn would regrow the tree."""
    nodes = tree.tree_
    shares = nodes.weighted_n_node_samples / nodes.weighted_n_node_samples[0]
    cost = (nodes.impurity * shares)[:, None] + np.asarray(alphas)
    is_leaf = np.ones(cost.shape, dtype=bool)
    # Children are numbered after their parents, so this goes from the leaves up.
    for node in np.flatnonzero(nodes.children_left >= 0)[::-1]:
        if_split = cost[nodes.children_left[node]] + cost[nodes.children_right[node]]
        is_leaf[node], cost[node] = cost[node] <= if_split, np.minimum(cost[node], if_split)
    ends = (tree.decision_path(X).toarray().astype(bool) & is_leaf.T[:, None]).argmax(axis=2)
    return np.asarray(tree.classes_[nodes.value[ends, 0].argmax(axis=2)])


class Network(Baseline):
    """A plain network: one layer of logistic units, with light weight decay and a fixed training budget."""

    def __init__(self, hidden: int = 4, decay: float = 0.1, random_state: int | None = 0) -> None:
        self.hidden = hidden
        self.decay = decay
        self.random_state = random_state

    def _fit(self, X: Floats, codes: Integers, groups: Any) -> None:
        network = MLPClassifier(
            (self.hidden,), "logistic", solver="lbfgs", alpha=self.decay, random_state=self.random_state
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model_ = network.fit(X, codes)

    def _probabilities(self, X: Floats) -> Floats:
        return np.asarray(self.model_.predict_proba(X))


class Smoothed(Baseline):
    """A classifier's shares of votes, with 2% of the probability spread evenly over the classes.

    Calls and AUC are unchanged, and one unanimous mistake no longer makes the log loss infinite.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, X: Floats, codes: Integers, groups: Any) -> None:
        extra = {"groups": groups} if isinstance(self.estimator, Baseline) else {}
        self.model_ = clone(self.estimator).fit(X, codes, **extra)

    def _probabilities(self, X: Floats) -> Floats:
        return np.asarray((1 - _DOUBT) * self.model_.predict_proba(X) + _DOUBT / len(self.classes_))
