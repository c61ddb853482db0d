"""Gene selectors, as scikit-learn transformers for two or more classes.

Give them log-scale values without gaps, before standardising: SAM and PCA use the genes' variances.
"""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from models.arrays import Flags, Floats, Integers
from models.errors import InputError, check_choice
from models.features import scores
from models.features.scores import Moments


class GeneSelector(SelectorMixin, BaseEstimator):
    """Keep the genes that score highest. A new selector supplies ``_score``.

    Parameters
    ----------
    n_genes : int or None, default=200
        How many genes to keep; all of them if there are fewer, or with None.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Larger is better.
    ranking_ : ndarray of shape (n_features,)
        Column numbers, best first. Ties go to the larger F statistic. Where each class is scored against
        the rest, the classes take turns, so that an easy class cannot fill the list.
    """

    def __init__(self, n_genes: int | None = 200) -> None:
        self.n_genes = n_genes

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        """One score for each gene, or one row of them for each class."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, **annotation: Any) -> Self:
        """Score and rank the genes."""
        if self.n_genes is not None and not (isinstance(self.n_genes, Integral) and self.n_genes > 0):
            raise InputError(f"the number of genes must be a whole number above 0, not {self.n_genes!r}")
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError("selecting genes needs two or more classes, but the labels hold one class")
        moments = Moments.of(X, codes)
        rows = np.atleast_2d(self._score(X, codes, moments, **annotation))
        rows = rows[:1] if len(classes) == 2 else rows
        by_f = np.argsort(-scores.f_statistic(moments), kind="stable")
        orders = by_f[np.argsort(-rows[:, by_f], axis=1, kind="stable")]
        self.scores_: Floats = rows.max(axis=0)
        self.ranking_: Integers = pd.unique(orders.T.ravel())
        return self

    def top(self, n_genes: int | None) -> Integers:
        """The column numbers of the best genes, best first. One fit serves every gene count."""
        check_is_fitted(self)
        return self.ranking_[:n_genes]

    def _get_support_mask(self) -> Flags:
        kept = self.top(self.n_genes)
        return np.isin(np.arange(self.n_features_in_), kept)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class TTest(GeneSelector):
    """Welch's t statistic, of each class against the rest."""

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        return scores.welch_t(moments)


class ANOVA(GeneSelector):
    """The F statistic for class, which orders genes as its p-value does.

    ``fit(X, y, factors=table)`` adjusts for the table's columns, and ``fit(X, y, lab=series)`` for a random
    effect of the lab.
    """

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        if not annotation:
            return scores.f_statistic(moments)
        from models.features.anova import adjusted_f

        return adjusted_f(X, codes, **annotation)


class SAM(GeneSelector):
    """The statistic of Significance Analysis of Microarrays; ``s0_`` is its fudge factor."""

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        d, self.s0_ = scores.sam(moments)
        return d


class GS(GeneSelector):
    """Zheng, George and Narasimhan's ratio of variance between classes to variance within them."""

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        return scores.gs(moments)


class GSRobust(GeneSelector):
    """GS with medians and median absolute deviations."""

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        return scores.gs_robust(X, codes)


class RankScore(GeneSelector):
    """Dettling and Buehlmann's score, of each class against the rest: the larger Mann-Whitney U."""

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        from models.features.ordered import rank_quality

        return rank_quality(X, codes)


class GainRatio(GeneSelector):
    """Information gain over split information, after Fayyad and Irani's discretisation."""

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        from models.features.ordered import gain_ratio

        return gain_ratio(X, codes)


class PAIFE(GeneSelector):
    """A reconstruction of PAIFE: drop the genes that are irrelevant overall and within windows of others.

    With ``n_genes=None`` it keeps those that pass at level ``alpha``, and at least one.
    """

    def __init__(self, n_genes: int | None = None, alpha: float = 0.05, random_state: int = 0) -> None:
        super().__init__(n_genes)
        self.alpha = alpha
        self.random_state = random_state

    def _score(self, X: Floats, codes: Integers, moments: Moments, **annotation: Any) -> Floats:
        from models.features.paife import relevance_p_values

        self.p_values_ = relevance_p_values(X, codes, np.random.default_rng(self.random_state))
        return -np.log10(np.maximum(self.p_values_, np.finfo(float).tiny))

    def top(self, n_genes: int | None) -> Integers:
        check_is_fitted(self)
        return super().top(n_genes or max(int((self.p_values_ < self.alpha).sum()), 1))


class PrincipalComponents(PCA):
    """The principal components that cover 80% of the variance. It uses no labels and names no genes."""

    def __init__(self, n_components: float = 0.8) -> None:
        super().__init__(n_components=n_components, svd_solver="full")


SELECTORS: dict[str, type[Any]] = {
    "t-test": TTest,
    "anova": ANOVA,
    "sam": SAM,
    "gs": GS,
    "gs-robust": GSRobust,
    "rank": RankScore,
    "gain-ratio": GainRatio,
    "paife": PAIFE,
    "pca": PrincipalComponents,
}


def make_selector(name: str, n_genes: int | None = 200) -> Any:
    """An unfitted selector from ``SELECTORS``. ``pca`` sets its own size and ignores ``n_genes``."""
    check_choice("selector", name, SELECTORS)
    selector = SELECTORS[name]
    return selector(n_genes) if issubclass(selector, GeneSelector) else selector()
