"""Whether held-out probabilities mean what they say."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from models.arrays import Flags, Floats
from models.evaluation.predictions import Outcomes

_CERTAINTY = 1e-12
_WIDEST_SHIFT = 100.0


class Calibration(NamedTuple):
    """A slope of 1 and an intercept of 0 are ideal.

    Attributes
    ----------
    slope : float
        Of the outcome's logistic regression on the predicted log odds; below 1 is overconfident.
        Infinite if ``separated``, and NaN if the predictions or the labels do not vary.
    intercept : float
        The shift of the log odds that makes the mean prediction right; above 0, the class is underpredicted.
    separated : bool
        A threshold splits the classes without error, so the data put no upper limit on the slope.
    """

    slope: float
    intercept: float
    separated: bool


def calibration(predictions: pd.DataFrame, *, positive: object) -> Calibration:
    """The calibration slope and intercept of the positive class against the rest."""
    outcomes = Outcomes.of(predictions)
    code = outcomes.code(positive)
    cases = outcomes.truth == code
    log_odds = logit(outcomes.probabilities[:, code].clip(_CERTAINTY, 1 - _CERTAINTY))
    if cases.all() or not cases.any():
        return Calibration(np.nan, np.nan, False)
    shift = brentq(lambda a: expit(log_odds + a).mean() - cases.mean(), -_WIDEST_SHIFT, _WIDEST_SHIFT)
    slope = _slope(log_odds, cases)
    return Calibration(slope, float(shift), bool(np.isinf(slope)))


def _slope(log_odds: Floats, cases: Flags) -> float:
    from sklearn.linear_model import LogisticRegression

    if np.ptp(log_odds) < 1e-9:
        return np.nan
    for sign in (1, -1):
        if (sign * log_odds[cases]).min() >= (sign * log_odds[~cases]).max():
            return sign * np.inf
    spread = log_odds.std()
    standardised = (log_odds[:, None] - log_odds.mean()) / spread
    fit = LogisticRegression(alpha=0, tol=1e-8, max_iter=1000).fit(standardised, cases)
    return float(fit.coef_[0, 0] / spread)
