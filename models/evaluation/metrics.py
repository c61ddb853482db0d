"""Metrics of held-out predictions, with 95% intervals.

The intervals come from a Bayesian bootstrap that gives each sample (or group) one random weight, however
often it was tested. One unseen sample joins them: as bad as can be for one limit, and as good for the other.
For a proportion this is the Clopper-Pearson interval, and no interval collapses at a perfect score.
They describe the fitted models on new samples, and leave out the variation from drawing a new training set.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from models.arrays import Floats, Integers
from models.errors import InputError, check_choice
from models.evaluation.calibration import Calibration, calibration
from models.evaluation.predictions import Outcomes, majority_predictions, prediction_table

__all__ = [
    "LOSSES",
    "METRICS",
    "Calibration",
    "Interval",
    "calibration",
    "confusion_matrix",
    "majority_predictions",
    "metric_table",
    "paired_difference",
    "point_estimate",
    "prediction_table",
    "predictive_values",
]

LOSSES = ("log_loss", "brier")
_DRAWS = 4000
_SMALLEST_PROBABILITY = 1e-15


class Interval(NamedTuple):
    """An estimate and its 95% limits."""

    estimate: float
    lower: float
    upper: float


class _Scored(NamedTuple):
    """A metric under each weighting, and the share of it that the unseen sample decides."""

    values: Floats
    unseen_share: Floats


def _divide(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(np.shape(bottom), otherwise, float), where=bottom > 0))


class _Weighted:
    """Predictions under many weightings (the last axis). The first is equal weights: the estimate itself."""

    def __init__(
        self, predictions: pd.DataFrame, positive: object, groups: Any, seed: int, draws: int = _DRAWS
    ) -> None:
        self.outcomes = outcomes = Outcomes.of(predictions)
        self.positive = outcomes.code(positive)
        self.units = _units(predictions["sample"], groups)
        self.present = np.unique(outcomes.truth)
        self.is_class = outcomes.truth[:, None] == np.arange(len(outcomes.classes))
        random = np.random.default_rng(seed)
        self.weights = random.standard_exponential((self.units.max() + 1, draws + 1))
        # The unseen sample's weight, in parts that can be spread over the classes.
        self.unseen = random.standard_gamma(1 / len(self.present), (len(self.present), draws + 1))
        self.weights[:, 0], self.unseen[:, 0] = 1, 0
        called = outcomes.calls[:, None] == np.arange(len(outcomes.classes))
        self.sizes, self.called, self.hits = map(self.total, (self.is_class, called, self.is_class & called))

    def total(self, rows: Any) -> Floats:
        """Weighted sums of each column of per-row values."""
        per_unit = np.zeros((len(self.weights), rows.shape[1]))
        np.add.at(per_unit, self.units, rows)
        return np.asarray(per_unit.T @ self.weights)

    def share(self, rows: Any, unseen: Floats) -> Floats:
        """The unseen sample's share of the weight, were it a typical unit among these rows."""
        weight = unseen * rows.sum() / max(len(np.unique(self.units[rows])), 1)
        return _divide(weight, weight + self.total(rows[:, None])[0])

    def mean(self, values: Any, rows: Any = True) -> _Scored:
        rows = np.broadcast_to(rows, len(values))
        top, bottom = self.total(np.column_stack([values * rows, rows]))
        return _Scored(_divide(top, bottom), self.share(rows, self.unseen.sum(axis=0)))

    @cached_property
    def macro_share(self) -> Floats:
        parts = zip(self.present, self.unseen, strict=True)
        return np.asarray(np.mean([self.share(self.is_class[:, code], part) for code, part in parts], axis=0))

    def macro(self, top: Floats, bottom: Floats) -> _Scored:
        return _Scored(_divide(top, bottom, 0)[self.present].mean(axis=0), self.macro_share)

    def accuracy(self) -> _Scored:
        return self.mean(self.outcomes.calls == self.outcomes.truth)

    def sensitivity(self) -> _Scored:
        return self.mean(self.outcomes.calls == self.positive, self.is_class[:, self.positive])

    def specificity(self) -> _Scored:
        return self.mean(self.outcomes.calls != self.positive, ~self.is_class[:, self.positive])

    def auc(self) -> _Scored:
        """Within each repeat, then averaged; with many classes, also over each class against the rest."""
        areas = []
        for repeat in np.unique(self.outcomes.repeats):
            rows = np.flatnonzero(self.outcomes.repeats == repeat)
            for code in [self.positive] if len(self.outcomes.classes) == 2 else self.present:
                cases, controls = rows[self.is_class[rows, code]], rows[~self.is_class[rows, code]]
                if len(cases) and len(controls):
                    areas.append(self._area(self.outcomes.probabilities[:, code], cases, controls))
        values = np.mean(areas, axis=0) if areas else np.full(self.weights.shape[1], np.nan)
        # A sample is in twice as large a share of the pairs as of the samples.
        return _Scored(values, np.minimum(2 * self.macro_share, 1))

    def _area(self, score: Floats, cases: Integers, controls: Integers) -> Floats:
        controls = controls[np.argsort(score[controls])]
        below = np.zeros((len(controls) + 1, self.weights.shape[1]))
        np.cumsum(self.weights[self.units[controls]], axis=0, out=below[1:])
        beaten = below[np.searchsorted(score[controls], score[cases], "left")]
        beaten += below[np.searchsorted(score[controls], score[cases], "right")]
        weights = self.weights[self.units[cases]]
        return np.asarray(np.einsum("ij,ij->j", weights, beaten) / (2 * weights.sum(axis=0) * below[-1]))

    def possible_losses(self, metric: str) -> Floats:
        """Each row's loss, were each class the true one."""
        p = self.outcomes.probabilities
        if metric == "log_loss":
            return -np.log(np.maximum(p, _SMALLEST_PROBABILITY))
        return np.asarray(((p**2).sum(axis=1, keepdims=True) - 2 * p + 1) / (2 if p.shape[1] == 2 else 1))

    def losses(self, metric: str) -> Floats:
        return self.possible_losses(metric)[self.is_class]

    def extremes(self, metric: str) -> tuple[float, float]:
        """The least and most that the unseen sample can score."""
        if metric not in LOSSES:
            return 0, 1
        # The most confident call proves wrong; log loss has no bound, so at odds of at most n to 1.
        surprise = min(self.possible_losses(metric).max(), np.log(len(self.weights) + 1))
        return 0, float(max(surprise, self.losses(metric).max()))


METRICS: dict[str, Callable[[_Weighted], _Scored]] = {
    "accuracy": _Weighted.accuracy,
    "balanced_accuracy": lambda table: table.macro(table.hits, table.sizes),
    "sensitivity": _Weighted.sensitivity,
    "specificity": _Weighted.specificity,
    "auc": _Weighted.auc,
    "log_loss": lambda table: table.mean(table.losses("log_loss")),
    "brier": lambda table: table.mean(table.losses("brier")),
    "macro_precision": lambda table: table.macro(table.hits, table.called),
    "macro_recall": lambda table: table.macro(table.hits, table.sizes),
    "macro_f": lambda table: table.macro(2 * table.hits, table.sizes + table.called),
}


def _units(samples: pd.Series, groups: pd.Series | None) -> Integers:
    units, names = pd.factorize(samples)
    if groups is None:
        return np.asarray(units)
    if not names.isin(groups.index).all():
        raise InputError("groups must be a Series indexed by the names of the predicted samples")
    joined = pd.factorize(groups.loc[names])[0]
    alone = len(names) + np.arange(len(names))
    return np.asarray(pd.factorize(np.where(joined < 0, alone, joined)[units])[0])


def _interval(scored: _Scored, least: float, most: float) -> Interval:
    estimate, values, share = float(scored.values[0]), scored.values[1:], scored.unseen_share[1:]
    lower = float(np.quantile(values + share * (least - values), 0.025))
    upper = float(np.quantile(values + share * (most - values), 0.975))
    return Interval(estimate, min(lower, estimate), max(upper, estimate))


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
    table = _Weighted(predictions, positive, groups, seed)
    rows = {name: _interval(score(table), *table.extremes(name)) for name, score in METRICS.items()}
    result = pd.DataFrame(list(rows.values()), index=pd.Index(rows, name="metric"))
    if positive is None and len(table.outcomes.classes) > 2:
        result.loc[["sensitivity", "specificity"]] = np.nan
    return result


def point_estimate(predictions: pd.DataFrame, metric: str, *, positive: object = None) -> float:
    """One metric, without its interval."""
    check_choice("metric", metric, METRICS)
    return float(METRICS[metric](_Weighted(predictions, positive, None, 0, draws=0)).values[0])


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
    check_choice("metric", metric, METRICS)
    a, b = (table.sort_values(["repeat", "sample"], ignore_index=True) for table in (a, b))
    keys = ["repeat", "sample", "fold", "label"]
    if not a[keys].astype(str).equals(b[keys].astype(str)):
        raise InputError("a paired difference needs predictions for the same samples on the same splits")
    first, second = (_Weighted(table, positive, groups, seed) for table in (a, b))
    reach = float(np.abs(first.losses(metric) - second.losses(metric)).max()) if metric in LOSSES else 1.0
    values, share = METRICS[metric](first)
    return _interval(_Scored(values - METRICS[metric](second).values, share), -reach, reach)


def confusion_matrix(predictions: pd.DataFrame) -> pd.DataFrame:
    """Samples by true class (rows) and call (columns). One tested several times still counts once in all."""
    outcomes = Outcomes.of(predictions)
    samples = _units(predictions["sample"], None)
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
    table = _Weighted(predictions, positive, groups, seed)
    rates = table.sensitivity(), table.specificity()

    def values_if(unseen: int) -> Floats:
        sensitivity, specificity = (rate + share * (unseen - rate) for rate, share in rates)
        right = np.array([prevalence * sensitivity, (1 - prevalence) * specificity])
        wrong = np.array([(1 - prevalence) * (1 - specificity), prevalence * (1 - sensitivity)])
        return _divide(right, right + wrong)

    worst, best = values_if(0), values_if(1)
    columns = {
        "estimate": worst[:, 0],
        "lower": np.quantile(worst[:, 1:], 0.025, axis=1),
        "upper": np.quantile(best[:, 1:], 0.975, axis=1),
    }
    return pd.DataFrame(columns, index=pd.Index(["ppv", "npv"], name="metric"))
