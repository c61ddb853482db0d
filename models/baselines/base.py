"""What the baseline classifiers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from models.arrays import Floats, Integers
from models.errors import InputError


class Baseline(ClassifierMixin, BaseEstimator):
    """A classifier of standardised genes. A new one supplies ``_fit`` and ``_probabilities``."""

    def _fit(self, X: Floats, codes: Integers, groups: Any) -> None:
        raise NotImplementedError

    def _probabilities(self, X: Floats) -> Floats:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model. Any tuning keeps the samples of one group in one inner fold."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the labels hold one class; classification needs two or more")
        self._fit(X, codes, groups)
        return self

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def predict_proba(self, X: Any) -> Floats:
        """Samples x classes, in the order of ``classes_``."""
        return self._probabilities(self._checked(X))

    def predict(self, X: Any) -> Any:
        """The most probable class."""
        calls = self.predict_proba(X).argmax(axis=1)
        return self.classes_[calls]
