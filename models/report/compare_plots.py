"""The plots of a comparison. Each takes one data set's rows of a tidy table."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from models.errors import InputError
from models.report.style import BLUE, COLOURS, GREY, MARKERS, RED, literal, new_figure

LEAKY = "if_selected_before_splitting"
_MOST_ROWS = 40
_MOST_CURVES = 8
_PANELS_IN_A_ROW = 3
_WORDS = {"auc": "AUC", "brier": "Brier score", "macro_f": "macro F", "p_holm": "p, Holm"}


def metric_name(metric: str) -> str:
    return _WORDS.get(metric, metric.replace("_", " "))


def plot_leaderboard(board: pd.DataFrame, metric: str) -> Figure:
    """The leading methods' estimates and intervals, against a line for majority guessing."""
    majority = board.loc[board["model"] == "majority", metric].iloc[0]
    board = board.head(_MOST_ROWS)
    figure, axes = new_figure(width=8, height=1.3 + 0.24 * len(board))
    rows = np.arange(len(board))
    axes.axvline(majority, color=GREY, linestyle=":", label="majority guessing")
    axes.hlines(rows, board["lower"], board["upper"], color=BLUE)
    axes.plot(board[metric], rows, "o", color=BLUE, label="held out, with 95% interval")
    if LEAKY in board:
        leaky = board[LEAKY]
        axes.plot(leaky, rows, "x", color=RED, label="selected before splitting (flatters)")
    axes.set_yticks(rows, [literal(name) for name in board["method"]])
    axes.set(xlabel=metric_name(metric), ylim=(len(board) - 0.4, -0.6))
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize="small")
    return figure


def plot_gene_counts(board: pd.DataFrame) -> Figure:
    """Error against gene count. Each line ends at all genes if the grid had that."""
    counted = board[board["genes"].str.isdecimal()]
    if counted.empty:
        raise InputError("error against gene count needs a comparison with gene counts")
    selectors, models = sorted(set(counted["selector"])), sorted(set(counted["model"]))
    columns = min(len(selectors), _PANELS_IN_A_ROW)
    rows = -(-len(selectors) // columns)
    height = max(2.8 * rows, 0.22 * len(models) + 0.6)
    figure, _ = new_figure(rows, columns, width=min(3.2 * columns + 2.6, 10), height=height, sharey=True)
    for spare in figure.axes[len(selectors) :]:
        spare.remove()
    majority = 1 - board.loc[board["model"] == "majority", "accuracy"].iloc[0]
    for panel, selector in zip(figure.axes, selectors, strict=True):
        shown = pd.concat([counted[counted["selector"] == selector], board[board["genes"] == "all"]])
        shown = shown[shown["model"].isin(models)].sort_values("n_genes")
        lines = [panel.axhline(majority, color=GREY, linestyle=":")]
        for number, model in enumerate(models):
            own = shown[shown["model"] == model]
            marker, colour = MARKERS[number % len(MARKERS)], COLOURS[number % len(COLOURS)]
            lines += panel.plot(
                own["n_genes"], 1 - own["accuracy"], markersize=4, marker=marker, color=colour
            )
        ticks = shown.drop_duplicates("genes")
        panel.set(xscale="log", xlabel="genes", title=selector)
        panel.set_xticks(ticks["n_genes"], ticks["genes"])
        panel.xaxis.set_minor_locator(NullLocator())
    figure.axes[0].set(ylabel="held-out error", ylim=(0, None))
    labels = ["majority", *map(literal, models)]
    figure.legend(lines, labels, loc="outside right upper", frameon=False, fontsize="small")
    return figure


def plot_rounds(rounds: pd.DataFrame) -> Figure:
    """Error against boosting round."""
    figure, axes = new_figure(width=7.5, height=3.2)
    methods = rounds["method"].unique()[:_MOST_CURVES]
    curves = (rounds[rounds["method"] == name] for name in methods)
    lines = [axes.plot(curve["round"], curve["error"])[0] for curve in curves]
    axes.set(xlabel="boosting round", ylabel="held-out error", ylim=(0, None))
    figure.legend(lines, map(literal, methods), loc="outside right upper", frameon=False, fontsize="small")
    return figure


def plot_overlap(overlap: pd.DataFrame) -> Figure:
    """The genes that each pair of selectors shares, at the largest gene count."""
    count = max(overlap["genes"], key=lambda text: int(text) if text.isdecimal() else 0)
    pairs = overlap[overlap["genes"] == count]
    shared = pairs.pivot_table("shared", "other", "selector", sort=False)
    figure, axes = new_figure(height=1.6 + 0.35 * len(shared))
    axes.imshow(shared, cmap="Blues", vmin=0, vmax=1.5 * int(count), aspect="auto")
    for (row, column), value in np.ndenumerate(shared):
        axes.text(column, row, "" if np.isnan(value) else f"{value:.0f}", ha="center", va="center")
    axes.set_xticks(range(shared.shape[1]), shared.columns, rotation=30, ha="right")
    axes.set_yticks(range(len(shared)), shared.index)
    axes.set_title(f"of {count} genes; {pairs['by_chance'].mean():.1f} by chance", fontsize="medium")
    return figure


def plot_stability(stability: pd.DataFrame) -> Figure:
    """Each selector's stability index, with a marker for each gene count."""
    selectors = pd.Index(stability["selector"].unique())
    figure, axes = new_figure(height=1.6 + 0.3 * len(selectors))
    for number, (count, rows) in enumerate(stability.groupby("genes", sort=False)):
        places = selectors.get_indexer(rows["selector"])
        axes.plot(rows["stability"], places, MARKERS[number % len(MARKERS)], label=f"{count} genes")
    axes.set_yticks(range(len(selectors)), selectors)
    axes.set(
        xlabel="stability (0 chance, 1 identical)", xlim=(-0.05, 1.05), ylim=(len(selectors) - 0.5, -0.5)
    )
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize="small")
    return figure
