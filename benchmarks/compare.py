"""The grid's speed on one and two cores, its errors beside published ones, and its behaviour on noise."""

import argparse
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from models import Dataset, compare_models
from models.features.selection import SELECTORS, GeneSelector

QUIET: dict[str, Any] = {"jobs": 1, "progress": False}
# Diaz-Uriarte and Alvarez de Andres, 2005 preprint, Table 2: the .632+ bootstrap.
PUBLISHED = pd.DataFrame(
    [
        [0.014, 0.029, 0.051],
        [0.147, 0.152, 0.127],
        [0.010, 0.008, 0.009],
        [0.256, 0.317, 0.252],
        [0.325, 0.337, 0.342],
    ],
    index=["golub", "alon", "alizadeh", "nci60", "vantveer2002"],
    columns=["svm", "knn", "random-forest"],
)


def noise(seed: int, genes: int = 10_000) -> Dataset:
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, genes))).rename(index=str, columns=str)
    y = pd.Series(["a", "b"] * 50, X.index)
    return Dataset(X, y, pd.DataFrame(index=X.index), pd.DataFrame(index=X.columns), f"noise {seed}")


def speed() -> None:
    grid: dict[str, Any] = {
        "models": "svm,ridge,logitboost,elastic-net",
        "select": "t-test,sam,rank",
        "genes": "50,200",
    }
    with patch.object(GeneSelector, "fit", autospec=True, side_effect=GeneSelector.fit) as ranking:
        fits = len(compare_models("golub", **grid, cv=3, **QUIET).fits.query("model != 'majority'"))
    print(f"3 folds x 3 selectors: {ranking.call_count} rankings for {fits} fits\n")
    print("| Golub, 24 methods, 10 folds x 3 | seconds | speed-up |\n|---|---|---|")
    times = []
    for label, jobs in (("1 core", 1), ("2 cores, starting the workers", 2), ("2 cores, workers running", 2)):
        start = time.perf_counter()
        compare_models("golub", **grid, repeats=3, jobs=jobs, progress=False)
        times.append(time.perf_counter() - start)
        print(f"| {label} | {times[-1]:.1f} | {times[0] / times[-1]:.2f} |")


def errors(studies: Path | None) -> None:
    data: dict[str, Any] = {name: name for name in PUBLISHED.index[:-1]}
    if studies:
        data["vantveer2002"] = studies / "vantveer2002"
    found = compare_models(data, list(PUBLISHED), genes="200,all", **QUIET).table("error")
    methods = {
        "svm": "svm, t-test 200",
        "knn": "knn, t-test 200",
        "random-forest": "random-forest, t-test 200",
    }
    print(f"| error on 200 genes / all genes (published) | {' | '.join(methods)} |\n|---|---|---|---|")
    for name, row in found.iterrows():
        cells = (
            f"{row[method]:.3f} / {row[model]:.3f} ({PUBLISHED.loc[name, model]:.3f})"
            for model, method in methods.items()
        )
        print(f"| {name} | {' | '.join(cells)} |")


def leak() -> None:
    grid: dict[str, Any] = {"select": list(SELECTORS), "genes": 50, "also_select_before_splitting": True}
    board = compare_models(
        [noise(seed) for seed in range(5)], "svm", **grid, metric="accuracy", **QUIET
    ).leaderboard
    means = board.groupby("selector")[["accuracy", "if_selected_before_splitting"]].mean()
    print("| SVM on noise, mean of 5 | accuracy | if selected before splitting |\n|---|---|---|")
    for name, (honest, leaky) in means.loc[list(SELECTORS)].iterrows():
        print(f"| {name} | {honest:.2f} | {'' if np.isnan(leaky) else f'{leaky:.2f}'} |")


def level() -> None:
    print("| 200 noise studies | interval covers 0.5 | called better than guessing |")
    print("|---|---|---|")
    for repeats in (1, 3):
        data = [noise(seed, genes=300) for seed in range(200)]
        result = compare_models(data, "naive-bayes", genes=20, cv=5, repeats=repeats, **QUIET)
        board, tests = result.leaderboard.query("model != 'majority'"), result.tests
        covered = ((board["lower"] <= 0.5) & (board["upper"] >= 0.5)).mean()
        called = ((tests["lower"] > 0) & (tests["p_holm"] < 0.05)).mean()
        print(f"| 5 folds x {repeats} | {covered:.1%} | {called:.1%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="speed", choices=["speed", "errors", "leak", "level"])
    parser.add_argument("--studies", type=Path, metavar="FOLDER", help="holds the study folder vantveer2002")
    arguments = parser.parse_args()
    {"speed": speed, "errors": lambda: errors(arguments.studies), "leak": leak, "level": level}[
        arguments.part
    ]()
