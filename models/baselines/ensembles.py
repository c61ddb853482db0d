"""Bagging and boosting by resampling, so that the members need no sample weights and may take DataFrames."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils.validation import check_is_fitted

from models.arrays import Floats, Integers
from models.errors import InputError


class _Ensemble(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    def __init__(self, estimator: Any, n_members: int = 10, random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.n_members = n_members
        self.random_state = random_state

    def _reweigh(self, member: Any, X: Any, y: Any, weights: Floats) -> tuple[float, Floats]:
        """The member's say in the vote, and the samples' weights for the next member."""
        return 1.0, weights

    def fit(self, X: Any, y: Any) -> Self:
        """Fit each member to a fresh resample."""
        if self.n_members < 1:
            raise InputError(f"an ensemble needs at least 1 member, not {self.n_members}")
        X, y = X if isinstance(X, pd.DataFrame) else np.asarray(X), np.asarray(y)
        self.classes_ = np.unique(y)
        random = np.random.default_rng(self.random_state)
        weights = np.full(len(y), 1 / len(y))
        self.members_, self.says_ = [], np.empty(self.n_members)
        for number in range(self.n_members):
            rows = self._resample(y, weights, random)
            member = clone(self.estimator)
            seeds = [name for name in member.get_params() if name.endswith("random_state")]
            member.set_params(**dict.fromkeys(seeds, int(random.integers(2**31))))
            member.fit(
                X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows], y[rows]
            )
            self.says_[number], weights = self._reweigh(member, X, y, weights)
            self.members_.append(member)
        return self

    def _resample(self, y: Any, weights: Floats, random: np.random.Generator) -> Integers:
        """Draw each class's share of the weight from it, and at least two, so that no class goes missing."""
        drawn = []
        for name in self.classes_:
            rows = np.flatnonzero(y == name)
            share = weights[rows].sum()
            drawn.append(random.choice(rows, max(round(share * len(y)), 2), p=weights[rows] / share))
        return np.concatenate(drawn)

    def predict_proba(self, X: Any) -> Floats:
        """The members' probabilities, averaged by their say."""
        check_is_fitted(self)
        probabilities = [member.predict_proba(X) for member in self.members_]
        return np.asarray(np.average(probabilities, axis=0, weights=self.says_ if self.says_.any() else None))

    def predict(self, X: Any) -> Any:
        """The most probable class."""
        calls = self.predict_proba(X).argmax(axis=1)
        return self.classes_[calls]


class Bagged(_Ensemble):
    """The mean of ``n_members`` copies of ``estimator``, each fitted to a bootstrap sample of every class."""


class Boosted(_Ensemble):
    """AdaBoost by resampling (SAMME for many classes), with ``n_members`` copies of ``estimator``."""

    def _reweigh(self, member: Any, X: Any, y: Any, weights: Floats) -> tuple[float, Floats]:
        wrong = member.predict(X) != y
        # Networks often fit every sample; half an error keeps such a member's say finite.
        error = np.clip(weights[wrong].sum(), 0.5 / len(y), 1 - 0.5 / len(y))
        say = float(np.log((1 - error) / error * (len(self.classes_) - 1)))
        if say <= 0:
            return 0.0, np.full(len(y), 1 / len(y))
        weights = weights * np.exp(say * wrong)
        return say, weights / weights.sum()
