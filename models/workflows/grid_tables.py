"""Tidy tables from a grid's outcomes. Each takes the finished, honest outcomes of all studies."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from models.datasets import carried_symbols
from models.evaluation import significance, stability
from models.evaluation.metrics import (
    LOSSES,
    fold_scores,
    metric_table,
    paired_difference,
    paired_p_value,
    point_estimate,
)
from models.report.compare_plots import LEAKY
from models.workflows.grid import Outcome
from models.workflows.grid_plan import MAJORITY, TUNE
from models.workflows.grid_studies import Study

IDENTITY = ["dataset", "method", "model", "selector", "genes"]

type GeneLists = dict[tuple[Study, str, str], list[list[str]]]


def identity(outcome: Outcome) -> dict[str, str]:
    cell = outcome.cell
    values = outcome.study.name, cell.name, cell.model, cell.selector, str(cell.genes)
    return dict(zip(IDENTITY, values, strict=True))


def _stacked(parts: Iterable[tuple[Outcome, pd.DataFrame]], columns: Sequence[str] = ()) -> pd.DataFrame:
    tables = [pd.DataFrame(identity(outcome), index=table.index).join(table) for outcome, table in parts]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=[*IDENTITY, *columns])


def _by_study(outcomes: Sequence[Outcome]) -> Iterator[tuple[Study, list[Outcome]]]:
    return ((study, list(group)) for study, group in itertools.groupby(outcomes, lambda each: each.study))


def _merit(outcome: Outcome, metric: str) -> float:
    """The metric, signed so that more is better."""
    value = point_estimate(outcome.predictions, metric, positive=outcome.study.positive)
    return -value if metric in LOSSES else value


def predictions(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    return _stacked((each, each.predictions) for each in outcomes)


def metrics(outcomes: Sequence[Outcome], leaky: Sequence[Outcome]) -> pd.DataFrame:
    def table(group: Sequence[Outcome]) -> pd.DataFrame:
        return _stacked(
            (each, metric_table(each.predictions, **each.study.scoring).reset_index()) for each in group
        )

    if not leaky:
        return table(outcomes)
    keys = ["dataset", "method", "metric"]
    return table(outcomes).merge(
        table(leaky)[[*keys, "estimate"]].rename(columns={"estimate": LEAKY}), "left", keys
    )


def fits(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    def table(outcome: Outcome) -> pd.DataFrame:
        splits = outcome.study.splits
        pairs = zip(splits, outcome.fits or [{"n_genes": 0, "seconds": 0.0}] * len(splits), strict=True)
        rows = [
            (split.repeat, split.fold, len(split.test), fit["n_genes"], fit["seconds"])
            for split, fit in pairs
        ]
        found = pd.DataFrame(rows, columns=["repeat", "fold", "tested", "n_genes", "seconds"])
        accuracy = fold_scores(outcome.predictions, "accuracy").round(12).rename("accuracy")
        return found.join(accuracy, on=["repeat", "fold"])

    return _stacked((each, table(each)) for each in outcomes)


def rounds(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    def table(outcome: Outcome) -> pd.DataFrame:
        stages = [np.array(fit["calls"]) for fit in outcome.fits]
        count = max(map(len, stages))
        # A booster that stopped early keeps its last calls.
        calls = np.hstack([np.pad(each, ((0, count - len(each)), (0, 0)), mode="edge") for each in stages])
        wrong = np.array(outcome.study.classes)[calls] != outcome.predictions["label"].to_numpy(dtype=str)
        return pd.DataFrame({"round": np.arange(1, count + 1), "error": wrong.mean(axis=1)})

    boosted = [each for each in outcomes if each.fits and "calls" in each.fits[0]]
    return _stacked(((each, table(each)) for each in boosted), ["round", "error"])


def paired_tests(outcomes: Sequence[Outcome], metric: str) -> pd.DataFrame:
    """Each method against majority guessing, and against the study's leader."""
    parts, columns = [], ["against", "metric", "difference", "lower", "upper", "test", "p", "p_holm"]
    for study, group in _by_study(outcomes):
        fitted = [each for each in group if each.cell != MAJORITY]
        if not fitted:
            continue
        overlap = float(np.mean([len(split.test) / len(split.train) for split in study.splits]))
        scores = {each: fold_scores(each.predictions, metric, positive=study.positive) for each in group}
        leader = max(fitted, key=lambda each: _merit(each, metric))
        # The leader was picked from the results, so every pair of methods was in the running.
        for rival, family in ((group[0], len(fitted)), (leader, math.comb(len(fitted), 2))):
            others, rows = [each for each in fitted if each is not rival], []
            for each in others:
                pair = each.predictions, rival.predictions, metric
                test, p = "corrected t", significance.corrected_t_test(scores[each], scores[rival], overlap)
                if np.isnan(p):
                    test, p = "paired samples", paired_p_value(*pair, **study.scoring)
                rows.append((rival.cell.name, metric, *paired_difference(*pair, **study.scoring), test, p))
            adjusted = significance.holm([row[-1] for row in rows] + [1.0] * (family - len(rows)))
            for each, row, p in zip(others, rows, adjusted, strict=False):
                parts.append((each, pd.DataFrame([(*row, p)], columns=columns)))
    return _stacked(parts, columns)


def permutation_tests(outcomes: Sequence[Outcome], shuffled: Sequence[Outcome], metric: str) -> pd.DataFrame:
    """``p_best`` compares with the best method under each shuffle, which allows for picking a winner."""
    parts = []
    for study, group in _by_study(outcomes):
        runs = [run for copy, run in _by_study(shuffled) if copy.name == study.name]
        null = pd.DataFrame(
            [{o.cell.name: _merit(o, metric) for o in run if o.cell != MAJORITY} for run in runs]
        )
        for each in group:
            if each.cell.name in null:
                observed, own = _merit(each, metric), null[each.cell.name].dropna()
                row = {"metric": metric, "estimate": abs(observed), "shuffled_mean": abs(own.mean())}
                row |= {"permutations": len(own), "p": significance.permutation_p_value(observed, own)}
                row["p_best"] = significance.permutation_p_value(observed, null.max(axis=1).dropna())
                parts.append((each, pd.DataFrame([row])))
    return _stacked(parts, ["metric", "estimate", "shuffled_mean", "permutations", "p", "p_best"])


def gene_lists(outcomes: Sequence[Outcome]) -> GeneLists:
    """Each split's genes, by study, selector and count. Tuned counts differ by model and are left out."""
    chosen = {
        (each.study, each.cell.selector, str(each.cell.genes)): each
        for each in outcomes
        if each.cell.ranks_genes and each.cell.genes != TUNE
    }
    return {
        key: [each.study.matrix.genes[rows].tolist() for rows in each.selections]
        for key, each in chosen.items()
    }


def _consensus(lists: list[list[str]]) -> list[tuple[str, int]]:
    """Genes with the number of splits that chose them: most often first, then by their best rank."""
    by_rank = itertools.chain.from_iterable(itertools.zip_longest(*lists))
    return Counter(gene for gene in by_rank if gene is not None).most_common()


def selections(lists: GeneLists) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for (study, selector, genes), chosen in lists.items():
        symbols = carried_symbols(study.data.X)
        rows += [
            (study.name, selector, genes, g, symbols.get(g), n / len(chosen)) for g, n in _consensus(chosen)
        ]
    return pd.DataFrame(rows, columns=["dataset", "selector", "genes", "gene", "symbol", "share_of_splits"])


def selection_stability(lists: GeneLists) -> pd.DataFrame:
    rows = []
    for (study, selector, genes), chosen in lists.items():
        sets = [set(each) for each in chosen]
        index = stability.stability(sets, len(study.matrix.genes))
        rows.append((study.name, selector, genes, index, len(set.intersection(*sets)), len(set.union(*sets))))
    return pd.DataFrame(
        rows, columns=["dataset", "selector", "genes", "stability", "in_every_split", "in_any_split"]
    )


def selector_overlap(lists: GeneLists) -> pd.DataFrame:
    """The genes that two selectors share within a split, averaged over the splits."""
    rows = []
    for (study, first, genes), (other, second, count) in itertools.combinations(lists, 2):
        if study is other and genes == count:
            candidates = set(study.matrix.genes.tolist())
            pairs = zip(lists[study, first, genes], lists[study, second, genes], strict=True)
            found = np.mean([stability.overlap(set(a), set(b), candidates) for a, b in pairs], axis=0)
            rows.append((study.name, genes, first, second, *found))
    return pd.DataFrame(rows, columns=["dataset", "genes", "selector", "other", "shared", "by_chance"])


def study_overlap(lists: GeneLists) -> pd.DataFrame:
    """What two studies' most often chosen genes share, by symbol where there is one."""

    def symbols(study: Study, genes: Iterable[str]) -> set[str]:
        known = carried_symbols(study.data.X)
        return {known.get(gene, gene) for gene in genes}

    measured = {study: symbols(study, study.matrix.genes.tolist()) for study in {key[0] for key in lists}}
    best = {
        key: symbols(key[0], [g for g, _ in _consensus(each)[: len(each[0])]]) for key, each in lists.items()
    }
    rows = []
    for a, b in itertools.combinations(lists, 2):
        if a[1:] == b[1:] and (candidates := measured[a[0]] & measured[b[0]]):
            shared = ", ".join(sorted(best[a] & best[b]))
            rows.append(
                (a[0].name, b[0].name, *a[1:], *stability.overlap(best[a], best[b], candidates), shared)
            )
    return pd.DataFrame(
        rows, columns=["dataset", "other", "selector", "genes", "shared", "by_chance", "names"]
    )


def problems(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Failures and warnings. This one takes every outcome."""
    rows = []
    for each in outcomes:
        where = " (selected before splitting)" if each.cell.leaky else ""
        found = [("failed", each.error)] if each.error else []
        found += [("warning", text) for fit in (*each.rankings, *each.fits) for text in fit["warnings"]]
        rows += [(each.study.name, each.cell.name + where, kind, text) for kind, text in found]
    return pd.DataFrame(dict.fromkeys(rows).keys(), columns=["dataset", "method", "kind", "message"])
