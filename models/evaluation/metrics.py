"""Metrics of held-out predictions, with 95% intervals; ``bootstrap`` says how those are made."""

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.errors import InputError, check_choice
from models.evaluation.bootstrap import LOSSES, METRICS, Interval, Scored, Weighted, divide
from models.evaluation.calibration import Calibration, calibration
from models.evaluation.predictions import Outcomes, majority_predictions, prediction_table

__all__ = [
    "LOSSES",
    "METRICS",
    "Calibration",
    "Interval",
    "calibration",
    "confusion_matrix",
    "fold_scores",
    "majority_predictions",
    "metric_table",
    "paired_difference",
    "paired_p_value",
    "point_estimate",
    "prediction_table",
    "predictive_values",
]


def metric_table(
    predictions: pd.DataFrame, *, positive: object, groups: pd.Series | None = None, seed: int = 0
) -> pd.DataFrame:
    """Every metric (the index) with its ``estimate``, ``lower`` and ``upper``.

    Parameters
    ----------
    predictions : DataFrame
        One model's held-out predictions.
    positive : class name or None
        The class whose sensitivity and specificity are given. With None that is the last of two classes;
        with None and more classes, those two rows are NaN.
    groups : Series, optional
        Indexed by sample. Samples that share a value count as one piece of evidence.
    seed : int, default=0
    """
    table = Weighted(predictions, positive, groups, seed)
    rows = {name: table.scored(name).interval(*table.extremes(name)) for name in METRICS}
    result = pd.DataFrame(list(rows.values()), index=pd.Index(rows, name="metric"))
    if positive is None and len(table.outcomes.classes) > 2:
        result.loc[["sensitivity", "specificity"]] = np.nan
    return result


def point_estimate(predictions: pd.DataFrame, metric: str, *, positive: object = None) -> float:
    """One metric, without its interval."""
    check_choice("metric", metric, METRICS)
    return float(METRICS[metric](Weighted(predictions, positive, None, 0, draws=0)).values[0])


def fold_scores(predictions: pd.DataFrame, metric: str, *, positive: object = None) -> pd.Series:
    """Each fold's part in the metric, indexed by repeat and fold.

    For accuracy and the losses it is the fold's own score. For the others it is the estimate plus the fold's
    mean influence on it, which exists even where a fold holds one class.
    """
    check_choice("metric", metric, METRICS)
    table = Weighted(predictions, positive, None, 0, draws=0)
    rows = pd.Series(METRICS[metric](table).values[0] + table.influence(metric), index=predictions.index)
    return rows.groupby([predictions["repeat"], predictions["fold"]]).mean()


def paired_difference(
    a: pd.DataFrame,
    b: pd.DataFrame,
    metric: str,
    *,
    positive: object = None,
    groups: pd.Series | None = None,
    seed: int = 0,
) -> Interval:
    """The metric of ``a`` minus that of ``b``, for two models tested on the same splits."""
    difference, reach = _paired(a, b, metric, positive, groups, seed)
    return difference.interval(-reach, reach)


def paired_p_value(
    a: pd.DataFrame,
    b: pd.DataFrame,
    metric: str,
    *,
    positive: object = None,
    groups: pd.Series | None = None,
    seed: int = 0,
) -> float:
    """The level at which ``paired_difference``'s interval reaches 0; for accuracy, McNemar's exact test."""
    difference, reach = _paired(a, b, metric, positive, groups, seed)
    if np.isnan(difference.values[0]):
        return np.nan
    tails = difference.if_unseen_scores(-reach)[1:] <= 0, difference.if_unseen_scores(reach)[1:] >= 0
    return float(min(1, *(2 * (tail.sum() + 1) / (len(tail) + 1) for tail in tails)))


def _paired(
    a: pd.DataFrame, b: pd.DataFrame, metric: str, positive: object, groups: pd.Series | None, seed: int
) -> tuple[Scored, float]:
    """The difference under each weighting, and the most that one sample can make it."""
    check_choice("metric", metric, METRICS)
    a, b = (table.sort_values(["repeat", "sample"], ignore_index=True) for table in (a, b))
    keys = ["repeat", "sample", "fold", "label"]
    if not a[keys].astype(str).equals(b[keys].astype(str)):
        raise InputError("a paired difference needs predictions for the same samples on the same splits")
    first, second = (Weighted(table, positive, groups, seed) for table in (a, b))
    reach = float(np.abs(first.losses(metric) - second.losses(metric)).max()) if metric in LOSSES else 1.0
    values, share = METRICS[metric](first)
    stretch = first.stretch(first.influence(metric) - second.influence(metric))
    difference = Scored(values - METRICS[metric](second).values, share)
    return difference.stretched(stretch, -reach, reach), reach


def confusion_matrix(predictions: pd.DataFrame) -> pd.DataFrame:
    """Samples by true class (rows) and call (columns). One tested several times still counts once in all."""
    outcomes = Outcomes.of(predictions)
    samples = pd.factorize(predictions["sample"])[0]
    counts = np.zeros((len(outcomes.classes),) * 2)
    np.add.at(counts, (outcomes.truth, outcomes.calls), 1 / np.bincount(samples)[samples])
    labels = pd.Index(outcomes.classes, name="label")
    return pd.DataFrame(counts, index=labels, columns=labels.rename("predicted"))


def predictive_values(
    predictions: pd.DataFrame,
    prevalence: float,
    *,
    positive: object,
    groups: pd.Series | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """``ppv`` and ``npv`` (the index) with intervals, where a share ``prevalence`` of samples is positive."""
    if not 0 < prevalence < 1:
        raise InputError(f"prevalence must be between 0 and 1, not {prevalence}")
    table = Weighted(predictions, positive, groups, seed)
    rates = [table.scored(name) for name in ("sensitivity", "specificity")]

    def values_if(unseen: int) -> Floats:
        sensitivity, specificity = (rate.if_unseen_scores(unseen) for rate in rates)
        right = np.array([prevalence * sensitivity, (1 - prevalence) * specificity])
        wrong = np.array([(1 - prevalence) * (1 - specificity), prevalence * (1 - sensitivity)])
        return divide(right, right + wrong)

    worst, best = values_if(0), values_if(1)
    columns = {
        "estimate": worst[:, 0],
        "lower": np.quantile(worst[:, 1:], 0.025, axis=1),
        "upper": np.quantile(best[:, 1:], 0.975, axis=1),
    }
    return pd.DataFrame(columns, index=pd.Index(["ppv", "npv"], name="metric"))
