"""Each metric under random weightings of the samples, from which its 95% interval follows.

The intervals come from a Bayesian bootstrap that gives each sample (or group) one random weight, however
often it was tested; repeats steady the estimate but do not narrow the interval.
One unseen sample joins the others: as bad as can be for one limit, and as good for the other.
For a proportion this is the Clopper-Pearson interval, and no interval collapses at a perfect score.
They describe the fitted models on new samples, and leave out the variation from drawing a new training set.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from models.arrays import Floats, Integers
from models.errors import InputError
from models.evaluation.predictions import Outcomes

LOSSES = ("log_loss", "brier")
_DRAWS = 4000
_SMALLEST_PROBABILITY = 1e-15


class Interval(NamedTuple):
    """An estimate and its 95% limits."""

    estimate: float
    lower: float
    upper: float


class Scored(NamedTuple):
    """A metric under each weighting, and the share of it that the unseen sample decides."""

    values: Floats
    unseen_share: Floats

    def stretched(self, factor: float, least: float, most: float) -> "Scored":
        values = self.values[0] + factor * (self.values - self.values[0])
        return Scored(values.clip(least, most), self.unseen_share)

    def if_unseen_scores(self, score: float) -> Floats:
        return self.values + self.unseen_share * (score - self.values)

    def interval(self, least: float, most: float) -> Interval:
        estimate = float(self.values[0])
        lower = float(np.quantile(self.if_unseen_scores(least)[1:], 0.025))
        upper = float(np.quantile(self.if_unseen_scores(most)[1:], 0.975))
        return Interval(estimate, min(lower, estimate), max(upper, estimate))


def divide(top: Any, bottom: Any, otherwise: float = np.nan) -> Floats:
    return np.asarray(
        np.divide(top, bottom, out=np.full(np.shape(bottom), otherwise, float), where=bottom > 0)
    )


class Weighted:
    """Predictions under many weightings (the last axis). The first is equal weights: the estimate itself."""

    def __init__(
        self, predictions: pd.DataFrame, positive: object, groups: Any, seed: int, draws: int = _DRAWS
    ) -> None:
        self.outcomes = outcomes = Outcomes.of(predictions)
        self.positive = outcomes.code(positive)
        self.samples = _units(predictions["sample"], None)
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
        return divide(weight, weight + self.total(rows[:, None])[0])

    def mean(self, values: Any, rows: Any = True) -> Scored:
        rows = np.broadcast_to(rows, len(values))
        top, bottom = self.total(np.column_stack([values * rows, rows]))
        return Scored(divide(top, bottom), self.share(rows, self.unseen.sum(axis=0)))

    @cached_property
    def macro_share(self) -> Floats:
        parts = zip(self.present, self.unseen, strict=True)
        return np.asarray(np.mean([self.share(self.is_class[:, code], part) for code, part in parts], axis=0))

    def macro(self, top: Floats, bottom: Floats) -> Scored:
        return Scored(divide(top, bottom, 0)[self.present].mean(axis=0), self.macro_share)

    def accuracy(self) -> Scored:
        return self.mean(self.outcomes.calls == self.outcomes.truth)

    def sensitivity(self) -> Scored:
        return self.mean(self.outcomes.calls == self.positive, self.is_class[:, self.positive])

    def specificity(self) -> Scored:
        return self.mean(self.outcomes.calls != self.positive, ~self.is_class[:, self.positive])

    def auc(self) -> Scored:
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
        return Scored(values, np.minimum(2 * self.macro_share, 1))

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
        return np.asarray(self.possible_losses(metric)[self.is_class])

    def influence(self, metric: str) -> Floats:
        """How far each row pulls the metric from its estimate. Balanced accuracy stands in for macro ones."""
        outcomes = self.outcomes
        right = (outcomes.calls == outcomes.truth).astype(float)
        if metric in (*LOSSES, "accuracy"):
            values = right if metric == "accuracy" else self.losses(metric)
            return np.asarray(values - values.mean())
        if metric == "auc":
            return np.asarray(np.mean([self._area_influence(code) for code in self.present], axis=0))
        cases = self.is_class[:, self.positive]
        parts = {"sensitivity": [cases], "specificity": [~cases]}.get(metric, self.is_class.T[self.present])
        pulls = [(right - right[rows].mean()) * rows / rows.mean() for rows in parts if rows.any()]
        return np.asarray(np.sum(pulls, axis=0) / len(parts) + np.zeros(len(right)))

    def _area_influence(self, code: int) -> Floats:
        """DeLong's placements: the share of the other side that each row is ordered rightly against."""
        score, cases = self.outcomes.probabilities[:, code], self.is_class[:, code]
        ranks, pulls = rankdata(score), np.zeros(len(score))
        for sign, rows in ((1, cases), (-1, ~cases)):
            if rows.any() and not rows.all():
                placements = (ranks[rows] - rankdata(score[rows])) / (~rows).sum()
                pulls[rows] = sign * (placements - placements.mean()) / rows.mean()
        return pulls

    def stretch(self, influence: Floats) -> float:
        """The factor that undoes the narrowing from averaging a sample's repeats."""
        averaged = (np.bincount(self.samples, influence) / np.bincount(self.samples))[self.samples]
        return float(influence.std() / averaged.std()) if averaged.std() > 1e-12 else 1.0

    def scored(self, metric: str) -> Scored:
        return METRICS[metric](self).stretched(self.stretch(self.influence(metric)), *self.extremes(metric))

    def extremes(self, metric: str) -> tuple[float, float]:
        """The least and most that the unseen sample can score."""
        if metric not in LOSSES:
            return 0, 1
        # The most confident call proves wrong; log loss has no bound, so at odds of at most n to 1.
        surprise = min(self.possible_losses(metric).max(), np.log(len(self.weights) + 1))
        return 0, float(max(surprise, self.losses(metric).max()))


METRICS: dict[str, Callable[[Weighted], Scored]] = {
    "accuracy": Weighted.accuracy,
    "balanced_accuracy": lambda table: table.macro(table.hits, table.sizes),
    "sensitivity": Weighted.sensitivity,
    "specificity": Weighted.specificity,
    "auc": Weighted.auc,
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
