"""Selectors against scikit-learn's ``f_classif`` and a sort, and LogitBoost against scikit-learn stumps."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_selection import f_classif
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from models import load_dataset
from models.arrays import Floats, Integers
from models.baselines.logitboost import LogitBoost
from models.features.ordered import gain_ratio, rank_quality
from models.features.scores import gs_robust
from models.features.selection import SELECTORS, RankScore, make_selector

SAMPLES, GENES = 240, 25_000
NEEDS_RANKS = {"gs-robust": gs_robust, "rank": rank_quality, "gain-ratio": gain_ratio}
NOT_UNIVARIATE = ("paife", "pca")


def milliseconds(work: Callable[[], object], runs: int = 7) -> float:
    """The least CPU time of several runs; the first also pays for any compiling."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def logitboost_on_scikit_learn(X: Floats, y: Integers, rounds: int = 100) -> None:
    X, log_odds = np.asfortranarray(X, dtype=np.float32), np.zeros(len(X))
    for _ in range(rounds):
        weights = np.maximum(expit(log_odds) * expit(-log_odds), 1e-24)
        response = np.where(y, expit(-log_odds), -expit(log_odds)) / weights
        # Small weights and responses would make the tree think that it has nothing left to split.
        scaled = weights / weights.mean()
        stump = DecisionTreeRegressor(max_depth=1).fit(X, response, sample_weight=scaled, check_input=False)
        log_odds += stump.predict(X, check_input=False)


def selectors() -> None:
    y = np.arange(SAMPLES) % 2
    X = np.random.default_rng(0).normal(size=(SAMPLES, GENES))
    X[:, :250] += y[:, None]
    anova, sort = milliseconds(partial(f_classif, X, y)), milliseconds(partial(np.sort, X, axis=0))
    print(f"{SAMPLES} x {GENES:,}: f_classif {anova:.0f} ms, np.sort {sort:.0f} ms\n")
    print("| selector | fit, ms | x f_classif | x sort | score alone, x sort |\n|---|---|---|---|---|")
    fits = {name: partial(make_selector(name).fit, X, y) for name in SELECTORS}
    labs, factors = pd.Series(np.arange(SAMPLES) % 3), pd.DataFrame({"sex": np.arange(SAMPLES) % 5 < 2})
    fits["anova-adjusted"] = partial(fits["anova"], factors=factors)
    fits["anova-mixed"] = partial(fits["anova"], lab=labs)
    for name, fit in fits.items():
        took = milliseconds(fit, runs=2 if name in NOT_UNIVARIATE else 7)
        sorts = " | "
        if name in NEEDS_RANKS:
            sorts = f"{took / sort:.1f} | {milliseconds(partial(NEEDS_RANKS[name], X, y)) / sort:.1f}"
        print(f"| {name} | {took:.0f} | {took / anova:.1f} | {sorts} |")


def boosting() -> None:
    data = load_dataset("golub")
    X, y = np.log(data.X.to_numpy()), (data.y == data.positive).to_numpy(dtype=int)
    print("\n| 100 rounds on Golub | LogitBoost ms | scikit-learn stumps ms | ratio |\n|---|---|---|---|")
    for count in (200, X.shape[1]):
        genes = X[:, RankScore().fit(X, y).top(count)]
        ours = milliseconds(partial(LogitBoost().fit, genes, y))
        theirs = milliseconds(partial(logitboost_on_scikit_learn, genes, y), runs=2)
        print(f"| {count:,} genes | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} |")


if __name__ == "__main__":
    with threadpool_limits(1):
        selectors()
        boosting()
