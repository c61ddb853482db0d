"""The plots that only the reproductions draw."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from models.report.style import GREY, MARKERS, new_figure


def plot_dots(values: pd.DataFrame, label: str) -> Figure:
    """A line for each row, with a marker for each column."""
    figure, axes = new_figure(width=5.4, height=1.4 + 0.36 * len(values))
    rows = np.arange(len(values))
    for number, (name, column) in enumerate(values.items()):
        shift = 0.12 * (number - (values.shape[1] - 1) / 2)
        axes.plot(column, rows + shift, MARKERS[number], label=name)
    axes.set_yticks(rows, values.index)
    axes.set_yticks(rows[1:] - 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color="#e3e7ec")
    axes.set(xlabel=label, ylim=(len(values) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize="small")
    return figure


def plot_errors(curves: Mapping[str, pd.DataFrame], majority: pd.Series, label: str) -> Figure:
    """A panel for each study, with a curve for each column of its table."""
    rows = -(-len(curves) // 2)
    figure, _ = new_figure(rows, 2, width=5.6, height=0.9 + 1.7 * rows)
    for spare in figure.axes[len(curves) :]:
        spare.remove()
    for panel, (study, table) in zip(figure.axes, curves.items(), strict=True):
        for number, (name, column) in enumerate(table.items()):
            panel.plot(column, marker=MARKERS[number] if len(table) < 10 else "", markersize=4, label=name)
        panel.axhline(majority[study], color=GREY, linestyle=":", label="majority")
        panel.set_title(study, fontsize="medium")
        panel.set_ylim(0, 1.08 * max(majority[study], table.max(axis=None)))
    figure.supxlabel(label, fontsize="medium")
    figure.supylabel("held-out error", fontsize="medium")
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=3, frameon=False, fontsize="small")
    return figure


def plot_gains(gains: pd.DataFrame, published: float) -> Figure:
    """How often each gain, in samples, occurred; a set of bars for each column."""
    figure, axes = new_figure(width=5.4, height=3.2)
    edges = np.arange(gains.min(axis=None) - 0.5, gains.max(axis=None) + 1)
    for number, patches in enumerate(axes.hist(gains.to_numpy(), edges, label=list(gains))[2]):
        for patch in patches:
            patch.set_hatch("///" * number)
    axes.axvline(published, color="black", linestyle="--", label="published")
    axes.set(xlabel="more samples called correctly than by SBGG", ylabel="random swaps")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize="small")
    return figure
