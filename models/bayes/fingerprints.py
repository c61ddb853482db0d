"""Recognise a training sample by its values, without storing them."""

import numpy as np
import pandas as pd

from models.arrays import Floats, Integers

_PAIRS = 2048
_FEWEST_PAIRS = 64
_AGREEMENT = 0.97


def fingerprints(standardised: Floats) -> Integers:
    """(sample, pair): which of two far-apart genes is higher, as 1 or -1, and 0 for a gap or a tie.

    The signs survive rounding, and say too little to rebuild the sample from.
    """
    half = standardised.shape[1] // 2
    first = np.arange(0, half, max(1, half // _PAIRS))[:_PAIRS]
    left, right = standardised[:, first], standardised[:, first + half]
    return np.asarray(np.sign(left - right) * (left != 0) * (right != 0), dtype=np.int8)


def recognise(standardised: Floats, known: Integers, names: pd.Index) -> list[str]:
    """The training sample that each new one is a copy of, or "". Under 128 genes nothing is recognised."""
    new, old = fingerprints(standardised).astype(np.float32), known.astype(np.float32)
    compared = np.abs(new) @ np.abs(old).T
    agreement = np.where(compared >= _FEWEST_PAIRS, (1 + new @ old.T / np.maximum(compared, 1)) / 2, 0)
    return [names[row.argmax()] if row.max() >= _AGREEMENT else "" for row in agreement]
