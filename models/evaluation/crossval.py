"""Held-out predictions of one estimator, with folds in parallel and Monte Carlo error kept small."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from models.arrays import Floats
from models.bayes.base import BayesianClassifier
from models.bayes.labels import calls
from models.evaluation.predictions import prediction_table
from models.evaluation.splits import Split, make_splits
from models.progress import progress_bar

LOG_LOSS_ERROR = 0.005  # the Monte Carlo error of the pooled log loss at which folds stop
_ROUNDS = 6
_EFFORT_FOR_ALL_SAMPLES = 250  # the fewer samples are tested, the less their errors average out
_INNER_FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """A table of held-out predictions, and the Monte Carlo error of its log loss."""

    predictions: pd.DataFrame
    log_loss_error: float


@dataclass(frozen=True)
class CrossValidation:
    """Data and splits on which any number of estimators can be tested alike.

    ``threshold`` is a probability, or "cv" to choose one inside each training set. ``units`` numbers the
    samples that must stay together, for those inner folds.
    """

    X: pd.DataFrame
    y: pd.Series
    splits: Sequence[Split]
    units: pd.Series
    positive: str | None = None
    threshold: float | str | None = None
    seed: int = 0
    jobs: int = 1
    progress: bool = False
    classes: list[str] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", sorted(self.y.unique()))

    def each_fold[T](
        self, work: Callable[[int], T], label: str, folds: Sequence[int] | None = None
    ) -> list[T]:
        """Do the work for each fold's number. Threads serve, because the sampler releases the GIL."""
        folds = range(len(self.splits)) if folds is None else folds
        pool, results = ThreadPoolExecutor(self.jobs), []
        try:
            with progress_bar(label, len(folds), show=self.progress, unit="fold") as bar:
                for result in pool.map(work, folds):
                    results.append(result)
                    bar.update()
        finally:
            pool.shutdown(cancel_futures=True)
        return results

    def fit(self, estimator: Any, fold: int, run: int = 0, **settings: Any) -> Any:
        """A copy of the estimator, fitted on a fold's training samples alone."""
        model, train = clone(estimator), self.splits[fold].train
        if isinstance(model, BayesianClassifier):
            seed = int(np.random.default_rng([self.seed, fold, run]).integers(2**31))
            model.set_params(precision="prediction", random_state=seed, n_jobs=1, progress=False, **settings)
        return model.fit(self.X.iloc[train], self.y.iloc[train])

    def test(self, model: Any, fold: int) -> tuple[Floats, float]:
        """A fold's probabilities, and the Monte Carlo variance of its summed log loss."""
        test = self.splits[fold].test
        if not isinstance(model, BayesianClassifier):
            return model.predict_proba(self.X.iloc[test]), 0.0
        # An odd held-out sample counts against the model; it must not stop the run.
        draws = np.hstack(list(model.probability_draws(self.X.iloc[test], check=False)))
        own = draws[:, np.arange(len(test)), np.searchsorted(self.classes, self.y.iloc[test])]
        if len(draws) == 1:
            return draws[0], 0.0
        from models.inference.diagnostics import diagnose

        # To first order, each draw moves a sample's log loss by its probability over the mean.
        influence = (own / np.maximum(own.mean(axis=0), 1e-300)).sum(axis=1)
        ess = diagnose(influence.reshape(model.posterior_.log_likelihood.shape))[1]
        return draws.mean(axis=0), float(influence.var() / ess)

    def table(self, probabilities: Sequence[Floats]) -> pd.DataFrame:
        return prediction_table(self.y, self.splits, probabilities, self.classes)

    def run(self, estimator: Any, label: str = "cross-validation") -> HeldOut:
        """Test on every fold; the noisiest folds get further runs until the error is small."""
        n_folds, n_tested = len(self.splits), sum(len(split.test) for split in self.splits)
        probabilities: list[Any] = [0.0] * n_folds
        variances, spent = np.zeros(n_folds), np.zeros(n_folds, int)
        pending, allowed = list(range(n_folds)), (LOG_LOSS_ERROR * n_tested) ** 2
        first = max(1, min(8, round(_EFFORT_FOR_ALL_SAMPLES / n_tested))) * getattr(estimator, "effort", 1)
        # Runs on different panels are different models, and their average would flatter either.
        pooled = getattr(estimator, "panel", None) is None

        def work(fold: int) -> None:
            effort = int(spent[fold]) or first
            model = self.fit(estimator, fold, run=int(spent[fold]), effort=effort)
            new, variance = self.test(model, fold)
            share = 0.5 if pooled and spent[fold] else 1.0
            probabilities[fold] = share * new + (1 - share) * probabilities[fold]
            variances[fold] = share**2 * variance + (1 - share) ** 2 * variances[fold]
            spent[fold] += effort

        for _ in range(_ROUNDS if getattr(estimator, "method", None) in ("sweep", "nuts") else 1):
            self.each_fold(work, label, pending)
            if variances.sum() <= allowed:
                break
            # A further run halves a fold's variance; aim a little below the limit.
            noisiest = np.argsort(-variances)
            enough = np.searchsorted(np.cumsum(variances[noisiest]) / 2, variances.sum() - 0.9 * allowed)
            pending = noisiest[: enough + 1].tolist()
        predictions = self.table(probabilities)
        if self.threshold is not None:
            predictions["predicted"] = np.concatenate(self._calls(estimator, probabilities))
        return HeldOut(predictions, float(np.sqrt(variances.sum()) / n_tested))

    def _calls(self, estimator: Any, probabilities: Sequence[Floats]) -> list[Any]:
        def call(fold: int) -> Any:
            threshold = self.threshold_for(estimator, self.splits[fold].train)
            return np.array(self.classes)[
                calls(probabilities[fold], self.classes.index(str(self.positive)), threshold)
            ]

        return self.each_fold(call, "thresholds")

    def threshold_for(self, estimator: Any, rows: Any) -> float | None:
        """The threshold for a model trained on these rows, chosen from them alone."""
        if not isinstance(self.threshold, str):
            return self.threshold
        X, y, units = self.X.iloc[rows], self.y.iloc[rows], self.units.iloc[rows]
        splits = make_splits(y, cv=_INNER_FOLDS, groups=units, seed=self.seed)
        inner = replace(self, X=X, y=y, splits=splits, units=units, threshold=None, jobs=1, progress=False)
        table = inner.table(inner.each_fold(lambda fold: inner.test(inner.fit(estimator, fold), fold)[0], ""))
        return best_threshold(
            table[f"p_{self.positive}"].to_numpy(), (table["label"] == self.positive).to_numpy()
        )


def best_threshold(probabilities: Floats, is_positive: Any) -> float:
    """The cut with the best balanced accuracy; of equals, the nearest to the positives' share."""
    values = np.unique(probabilities)
    cuts = np.append((values[1:] + values[:-1]) / 2, is_positive.mean())
    called = probabilities >= cuts[:, None]
    score = (called[:, is_positive].mean(axis=1) - called[:, ~is_positive].mean(axis=1)).round(12)
    return float(cuts[np.lexsort([np.abs(cuts - is_positive.mean()), -score])[0]])
