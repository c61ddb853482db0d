"""What a worker does: rank the genes of one training set, or fit and test one pipeline on one split.

Results are plain lists and numbers, so that they can be kept as JSON.
"""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from models.arrays import Floats, Integers
from models.features.preprocess import Preprocessor
from models.features.selection import make_selector
from models.folds import inner_folds
from models.workflows.classifiers import Standardiser, configure, takes_raw_data
from models.workflows.grid_plan import ADJUSTED, AUTO, MIXED, PCA, TUNE, TUNING_COUNTS, Cell
from models.workflows.grid_studies import Matrix

type Result = dict[str, Any]


@dataclass(frozen=True)
class Fold:
    """A training set and its test samples. It carries the training labels only."""

    key: str
    transform: str
    train: Integers = field(compare=False)
    test: Integers = field(compare=False)
    labels: Any = field(compare=False)
    units: Integers = field(compare=False)

    def inner(self, seed: int) -> list["Fold"]:
        """Folds within the training set."""
        return [
            Fold(
                f"{self.key}/{seed}/{n}",
                self.transform,
                self.train[a],
                self.train[b],
                self.labels[a],
                self.units[a],
            )
            for n, (a, b) in enumerate(inner_folds(self.labels, self.units, seed=seed))
        ]


class Prepared:
    """A fold's values on the log scale. ``columns`` are the kept genes' places in the whole matrix."""

    def __init__(self, matrix: Matrix, fold: Fold) -> None:
        self.raw_train, self.raw_test = matrix.frame(fold.train), matrix.frame(fold.test)
        self.preprocessor = Preprocessor(transform=fold.transform, standardise=False)
        self.train = np.asarray(self.preprocessor.fit_transform(self.raw_train))
        self.columns = self.raw_train.columns.get_indexer(self.preprocessor.genes_)

    @cached_property
    def test(self) -> Floats:
        return np.asarray(self.preprocessor.transform(self.raw_test))

    @cached_property
    def components(self) -> tuple[Floats, Floats]:
        pca = make_selector(PCA)
        return pca.fit_transform(self.train), pca.transform(self.test)


@lru_cache(maxsize=6)  # Tasks arrive fold by fold, and tuning revisits a fold's five inner ones.
def recent_folds(key: str) -> list[Prepared]:
    """A slot for a prepared fold. Keying on the matrix would keep joblib from freeing its shared memory."""
    return []


def prepared(matrix: Matrix, fold: Fold) -> Prepared:
    if not (slot := recent_folds(fold.key)):
        slot.append(Prepared(matrix, fold))
    return slot[0]


def rank_genes(
    matrix: Matrix, fold: Fold, selector: str, depth: int, annotation: dict[str, Any], seed: int
) -> Result:
    """The best genes as columns of the whole matrix, and how many the selector itself would keep."""
    data = prepared(matrix, fold)
    ranker = configure(
        make_selector("anova" if selector in (ADJUSTED, MIXED) else selector, None), random_state=seed
    )
    ranker.fit(
        data.train, fold.labels, **{name: table.iloc[fold.train] for name, table in annotation.items()}
    )
    own_count = len(ranker.top(None)) if selector == "paife" else 0
    return {"columns": data.columns[ranker.top(max(depth, own_count))].tolist(), "own_count": own_count}


def fit_cell(
    matrix: Matrix, fold: Fold, cell: Cell, estimator: Any, rankings: list[Result], seed: int
) -> Result:
    """Test one pipeline. ``rankings`` holds the fold's own and then, for tuning, its inner folds'."""
    start = time.perf_counter()
    columns = None
    if cell.ranks_genes:
        count = rankings[0]["own_count"] if cell.genes == AUTO else cell.genes
        if count == TUNE:
            count = _best_count(matrix, fold, cell, estimator, rankings[1:], seed)
        columns = rankings[0]["columns"][:count]
    fitted, test, n_genes = _fit(matrix, fold, cell, estimator, columns)
    probabilities = np.asarray(fitted.predict_proba(test), dtype=float)
    if probabilities.shape != (len(fold.test), len(set(fold.labels))) or not np.isfinite(probabilities).all():
        raise ValueError("the model did not give a finite probability for each sample and class")
    result = {"p": probabilities.tolist(), "n_genes": n_genes, "seconds": time.perf_counter() - start}
    if getattr(fitted, "prior", None) is not None and not getattr(fitted, "rankings_", True):
        warnings.warn(
            "the default prior knows too few of these genes, so no literature was used", stacklevel=1
        )
    if hasattr(fitted, "staged_predict_proba") and getattr(fitted, "stopping", None) is None:
        result["calls"] = [p.argmax(axis=1).tolist() for p in fitted.staged_predict_proba(test)]
    return result


def _fit(matrix: Matrix, fold: Fold, cell: Cell, estimator: Any, columns: Any) -> tuple[Any, Any, int]:
    """The fitted estimator, the test samples in the form it takes, and how many inputs it had."""
    data, estimator = prepared(matrix, fold), clone(estimator)
    kept: Any = slice(None)
    if columns is not None:
        kept = pd.Index(data.columns).get_indexer(columns)
        kept = kept[kept >= 0]
    train, test = data.components if cell.selector == PCA else (data.train[:, kept], data.test[:, kept])
    n_genes = train.shape[1]
    if not takes_raw_data(estimator):
        scaler = Standardiser()
        train, test = scaler.fit_transform(train), scaler.transform(test)
    elif cell.selector == PCA:
        configure(estimator, transform="none")
    else:
        train, test = data.raw_train, data.raw_test
        if fold.transform != "auto":
            configure(estimator, transform=fold.transform)
        if columns is not None:
            configure(estimator, genes=matrix.genes[data.columns[kept]].tolist())
    extra = {"groups": fold.units} if has_fit_parameter(estimator, "groups") else {}
    return estimator.fit(train, fold.labels, **extra), test, n_genes


def _best_count(
    matrix: Matrix, fold: Fold, cell: Cell, estimator: Any, rankings: list[Result], seed: int
) -> int:
    """The gene count of least Brier score in the inner folds; ties go to the fewest."""
    counts = sorted({min(count, len(matrix.genes)) for count in TUNING_COUNTS})
    classes, labels = np.unique(fold.labels), pd.Series(fold.labels, fold.train)
    losses = np.zeros(len(counts))
    for inner, ranking in zip(fold.inner(seed), rankings, strict=True):
        truth = labels.loc[inner.test].to_numpy()[:, None] == classes
        for place, count in enumerate(counts):
            fitted, test, _ = _fit(matrix, inner, cell, estimator, ranking["columns"][:count])
            losses[place] += ((fitted.predict_proba(test) - truth) ** 2).sum()
    return counts[int(losses.round(9).argmin())]


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def attempt(work: Callable[..., Result], matrix: Matrix, **arguments: Any) -> Result:
    """Do the work on one thread, so that its numbers are the same anywhere; a failure is a result too."""
    with _thread_pools().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            result = work(matrix, **arguments)
        except Exception as error:
            return {"error": f"{type(error).__name__}: {' '.join(str(error).split())}"}
    notable = {
        str(each.message).partition("\n")[0] for each in caught if issubclass(each.category, UserWarning)
    }
    return result | {"warnings": sorted(notable)}
