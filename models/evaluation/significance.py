"""Whether one method really beats another: across data sets, within one, and against shuffled labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from models.arrays import Floats, Integers
from models.errors import InputError, check_choice

_FEWEST_SPLITS = 5
_DIGITS = 10  # Differences that are equal but for rounding must count as ties.


def holm(p_values: Any) -> Floats:
    """Holm's correction for multiple comparisons. NaN stays NaN and is not counted."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _t_test(differences: Floats, overlap: float = 0.0) -> float:
    """The two-sided p-value, with the variance of the mean raised by ``overlap`` times that of one value."""
    if len(differences) < 2:
        return np.nan
    if np.ptp(differences) == 0:
        # With no spread there is no t, and the sign test says how little a few equal values show.
        return 1.0 if differences[0] == 0 else 2.0 ** (1 - len(differences))
    error = np.sqrt((1 / len(differences) + overlap) * differences.var(ddof=1))
    return float(2 * stats.t.sf(abs(differences.mean()) / error, len(differences) - 1))


def across_datasets(scores: pd.DataFrame, reference: Any) -> pd.DataFrame:
    """Paired t and Wilcoxon tests of ``reference`` against each other method, with Holm's correction.

    Parameters
    ----------
    scores : DataFrame
        One row for each data set and one column for each method. A pair skips the rows that either lacks.
    reference : column name

    Returns
    -------
    DataFrame
        Indexed by method: ``datasets``, the mean ``difference`` (reference minus method), ``p_t``,
        ``p_wilcoxon``, and each p-value's ``_holm``.
    """
    check_choice("reference method", reference, scores.columns)
    if len(scores) < 2:
        raise InputError("tests across data sets need at least two data sets")
    rows = {}
    for name in scores.columns.drop(reference):
        differences = (scores[reference] - scores[name]).dropna().round(_DIGITS)
        values = differences.to_numpy()
        signed = stats.wilcoxon(values[values != 0]).pvalue if values.any() else 1.0
        rows[name] = (len(values), differences.mean(), _t_test(values), signed if len(values) else np.nan)
    table = pd.DataFrame.from_dict(
        rows, orient="index", columns=["datasets", "difference", "p_t", "p_wilcoxon"]
    )
    return table.assign(p_t_holm=holm(table["p_t"]), p_wilcoxon_holm=holm(table["p_wilcoxon"])).rename_axis(
        "method"
    )


def corrected_t_test(a: pd.Series, b: pd.Series, test_to_train: float) -> float:
    """Nadeau and Bengio's p-value for two methods' ``fold_scores``; NaN if they are too few or all alike.

    Folds share training samples, so their scores are correlated, and a plain t-test finds differences that
    are not there. ``test_to_train`` is the size of a test set over that of a training set.
    """
    differences = (a - b).round(_DIGITS).to_numpy()
    return (
        _t_test(differences, test_to_train)
        if len(differences) >= _FEWEST_SPLITS and np.ptp(differences)
        else np.nan
    )


def permuted_rows(y: Any, units: Integers, blocks: Any, random: np.random.Generator) -> Integers:
    """Rows whose labels make a null data set with the design of the real one.

    Labels stay within their block (a study or a given fold). A unit of mixed labels, such as a patient's
    tumour and normal tissue, shuffles its own; units of one label swap it with each other.
    """
    table = pd.DataFrame(
        {"label": np.asarray(y), "unit": units, "block": 0 if blocks is None else np.asarray(blocks)}
    )
    mixed = table.groupby("unit")["label"].transform("nunique").to_numpy() > 1
    rows = np.arange(len(table))
    for members in table[mixed].groupby(["block", "unit"]).groups.values():
        rows[members] = random.permutation(members)
    for _, block in table[~mixed].groupby("block"):
        _, first, which = np.unique(block["unit"], return_index=True, return_inverse=True)
        rows[block.index] = block.index[random.permutation(first)[which]]
    return rows


def permutation_p_value(observed: float, null: Any) -> float:
    """The share of labellings, the real one among them, that score at least as high."""
    return float((1 + (np.asarray(null) >= observed - 10.0**-_DIGITS).sum()) / (1 + len(null)))
