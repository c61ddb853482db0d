"""ANOVA for class, adjusted for other factors and for a random lab effect, on all genes at once."""

import numpy as np
import pandas as pd
from scipy.linalg import orth

from models.arrays import Floats, Integers
from models.errors import InputError
from models.features.scores import ratio

_LOG_RATIOS = np.linspace(-12, 12, 25)
_ROUNDING = 1e-10


class _Residuals:
    """What a design leaves unexplained, split into the directions in which labs differ and the rest."""

    def __init__(self, X: Floats, total: Floats, design: Floats, labs: Floats) -> None:
        basis = orth(design)
        directions, lengths, _ = np.linalg.svd(labs - basis @ (basis.T @ labs), full_matrices=False)
        real = lengths > 1e-8
        squares = (np.column_stack([basis, directions[:, real]]).T @ X) ** 2
        self.freedom = len(X) - basis.shape[1]
        self.eigenvalues = lengths[real, None] ** 2
        self.along_labs = squares[basis.shape[1] :]
        self.rest = np.maximum(total - squares.sum(axis=0), _ROUNDING * total)

    def sum_of_squares(self, variance_ratio: Floats) -> Floats:
        """The generalised residual sum of squares, given each gene's lab variance over its error variance."""
        shrunk = self.along_labs / (1 + variance_ratio * self.eigenvalues)
        return np.asarray(self.rest + shrunk.sum(axis=0))

    def _deviance(self, log_ratio: Floats) -> Floats:
        """Minus twice the restricted log-likelihood, per degree of freedom and less a constant."""
        variance_ratio = np.exp(log_ratio)
        spread = np.log1p(variance_ratio * self.eigenvalues).sum(axis=0) / self.freedom
        return np.asarray(np.log(self.sum_of_squares(variance_ratio) + np.finfo(float).tiny) + spread)

    def reml_ratio(self) -> Floats:
        """The variance ratio of highest restricted likelihood: a grid, then ever narrower parabolas."""
        best = _LOG_RATIOS[np.argmin([self._deviance(value) for value in _LOG_RATIOS[:, None]], axis=0)]
        for step in (1.0, 0.2, 0.02):
            left, middle, right = (self._deviance(best + side * step) for side in (-1, 0, 1))
            best += step * ratio(left - right, 2 * np.abs(left - 2 * middle + right)).clip(-2, 2)
        return np.asarray(np.exp(best))


def _indicators(values: object) -> Floats:
    """One column for each level; a missing value is a level of its own."""
    codes, levels = pd.factorize(np.asarray(values), use_na_sentinel=False)
    return np.asarray(np.eye(len(levels))[codes])


def _columns(factor: pd.Series) -> Floats:
    if pd.api.types.is_float_dtype(factor):
        return np.asarray((factor - factor.mean()).fillna(0), dtype=float)[:, None]
    return _indicators(factor)


def adjusted_f(
    X: Floats, codes: Integers, factors: pd.DataFrame | None = None, lab: pd.Series | None = None
) -> Floats:
    """The F statistic for class in ``gene ~ class + factors + (1 | lab)``, with variances by REML.

    A factor of floating-point numbers enters as a straight line, and any other as categories.
    """
    X = np.subtract(X, X[0], dtype=float)
    total = np.einsum("ij,ij->j", X, X)
    others = [] if factors is None else [_columns(factors[name]) for name in factors]
    design = np.column_stack([np.ones(len(X)), *others])
    labs = np.ones((len(X), 1)) if lab is None else _indicators(lab)
    null = _Residuals(X, total, design, labs)
    full = _Residuals(X, total, np.column_stack([design, _indicators(codes)]), labs)
    if null.freedom == full.freedom or full.freedom < 1:
        raise InputError("ANOVA cannot tell the classes apart from the other factors; adjust for fewer")
    variance_ratio = full.reml_ratio() if len(full.eigenvalues) else np.zeros(1)
    unexplained = full.sum_of_squares(variance_ratio)
    explained = np.maximum(null.sum_of_squares(variance_ratio) - unexplained, 0)
    return ratio(explained / (null.freedom - full.freedom), unexplained / full.freedom)
