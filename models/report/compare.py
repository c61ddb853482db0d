"""The HTML report of a comparison."""

from typing import Any

import pandas as pd

from models.errors import examples
from models.evaluation.metrics import LOSSES
from models.report.compare_plots import LEAKY, metric_name
from models.report.page import render

_LEVEL = 0.05
_SHOWN = (
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "macro_f",
    "auc",
    "log_loss",
    "brier",
)


def render_comparison(result: Any, across: pd.DataFrame) -> str:
    """The page for a ``Comparison``, given its tests across data sets."""
    return render(
        "compare.html",
        title=f"Comparison on {examples(dict.fromkeys(study.data.name for study in result.studies))}",
        metric=metric_name(result.metric),
        sections=[_section(result, facts) for facts in result.datasets.itertuples()],
        across=_worded(across),
        study_overlap=_worded(result.study_overlap),
        failures=result.problems.query("kind == 'failed'").drop(columns="kind"),
        warnings=result.problems.query("kind == 'warning'").drop(columns="kind"),
        settings=result.settings,
    )


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=metric_name)


def _interval(estimate: float, lower: float, upper: float) -> str:
    return f"{estimate:.3f} ({lower:.2f} to {upper:.2f})".replace(" ", "\N{NO-BREAK SPACE}")


def _section(result: Any, facts: Any) -> dict[str, Any]:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["dataset"] == facts.dataset].drop(columns="dataset")

    name, metric = facts.dataset, result.metric
    board, tests, stability = own(result.leaderboard), own(result.tests), own(result.stability).dropna()
    shown = board[["method"]].assign(
        **{metric: list(map(_interval, board[metric], board["lower"], board["upper"]))}
    )
    others = [column for column in (LEAKY, *_SHOWN, "seconds") if column != metric]
    gaps = tests[["method", "against"]].assign(
        difference=list(map(_interval, tests["difference"], tests["lower"], tests["upper"]))
    )
    counts = set(board.loc[board["model"] != "majority", "genes"]) - {"tune", "auto"}
    return {
        "facts": facts,
        "verdict": _verdict(board, tests, own(result.permutations), metric),
        "board": _worded(
            shown.join(board.filter(others).dropna(axis=1, how="all").map("{:.3f}".format, "ignore"))
        ),
        "leaky": LEAKY in board,
        "tests": _worded(gaps.join(tests[["test", "p", "p_holm"]])),
        "permutations": _worded(
            own(result.permutations).drop(columns=["model", "selector", "genes", "metric"])
        ),
        "leaderboard_plot": result.plot_leaderboard(name),
        "roc_plot": result.plot_roc(name),
        "gene_count_plot": result.plot_gene_counts(name) if len(counts) > 1 else None,
        "rounds_plot": result.plot_rounds(name) if len(own(result.rounds)) else None,
        "overlap_plot": result.plot_overlap(name) if len(own(result.selector_overlap)) else None,
        "stability_plot": result.plot_stability(name) if len(stability) else None,
    }


def _verdict(board: pd.DataFrame, tests: pd.DataFrame, permutations: pd.DataFrame, metric: str) -> list[str]:
    """A few sentences that claim no more than the intervals and the tests both support."""
    fitted = board[board["model"] != "majority"]
    if fitted.empty:
        return ["Every method failed."]
    leader, guess = fitted.iloc[0], board.loc[board["model"] == "majority", metric].iloc[0]
    clear = tests[(tests["lower"] * tests["upper"] > 0) & (tests["p_holm"] < _LEVEL)]
    better = clear[(clear["difference"] < 0) == (metric in LOSSES)]
    winners = int((better["against"] == "majority").sum())
    sentences = [
        f"The best {metric_name(metric)} is {_interval(leader[metric], leader['lower'], leader['upper'])}, "
        f"from {leader['method']}; majority guessing gives {guess:.3f}.",
        f"Clearly better than guessing: {winners} of {len(fitted)}."
        if winners
        else "No method is clearly better than guessing.",
    ]
    if len(fitted) > 1:
        behind = int((clear["against"] == leader["method"]).sum())
        sentences += [
            f"Clearly behind the leader: {behind} of the other {len(fitted) - 1}."
            if behind
            else "These samples cannot tell the leader from any other method.",
            f"The best of {len(fitted)} scores is partly luck, so expect a little less on new samples.",
        ]
    for row in permutations[permutations["method"] == leader["method"]].itertuples():
        sentences.append(
            f"Against the best method on {row.permutations} shuffles of the labels, p = {row.p_best:.3g}."
        )
    return sentences
