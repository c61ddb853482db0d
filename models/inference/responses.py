"""Class probabilities from a linear predictor, for each response and link."""

import numpy as np
from scipy.special import expit, ndtr, softmax

from models.arrays import Floats

CDFS = {"logit": expit, "probit": ndtr}


def class_probabilities(eta: Floats, link: str, cutpoints: Floats | None = None) -> Floats:
    """From ``eta`` (..., row, sample) to probabilities (..., class, sample).

    Several rows are a softmax. One row is cut at ``cutpoints`` (..., cut), or at 0 for two classes.
    """
    if eta.shape[-2] > 1:
        return np.asarray(softmax(eta, axis=-2))
    cdf = CDFS[link]
    margin = eta if cutpoints is None else eta - cutpoints[..., None]
    lower, upper = margin[..., :-1, :], margin[..., 1:, :]
    # A difference of two CDFs is taken in the nearer tail, where it does not cancel.
    between = np.where(upper > 0, cdf(-upper) - cdf(-lower), cdf(lower) - cdf(upper))
    return np.concatenate([cdf(-margin[..., :1, :]), between, cdf(margin[..., -1:, :])], axis=-2)
