"""Plots of a fitted model's genes, and of what the literature did to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from models.bayes.groups import display_names
from models.report.findings import trust_summary
from models.report.style import BLUE, GREY, ORANGE, RED, SKY, literal, new_figure

_BINS = 12
_MOST_POINTS = 20_000


def plot_forest(model: Any, n_genes: int = 15) -> Figure:
    """The strongest genes: each coefficient with its interval, and its probability of being active."""
    top = model.genes_.head(n_genes)
    rows, names = np.arange(len(top)), display_names(top)
    names += " for " + top["class"] if "class" in top else ""
    figure, (sizes, chances) = new_figure(1, 2, width=8.6, height=1.2 + 0.25 * len(top), sharey=True)
    centre = "relevance" if "relevance" in top else "mean"
    towards = "" if "class" in top or centre != "mean" else f"; above 0 favours {model.class_names_[-1]}"
    sizes.axvline(0, color=GREY, linewidth=0.8)
    sizes.hlines(rows, top["lower"], top["upper"], color=BLUE)
    sizes.plot(top[centre], rows, "o", color=BLUE)
    sizes.set_yticks(rows, [literal(name[:40]) for name in names])
    sizes.set(
        xlabel=literal(f"{'coefficient' if centre == 'mean' else centre}{towards}"),
        ylim=(len(top) - 0.4, -0.6),
    )
    chances.barh(rows, top["p_active"], color=SKY, label="posterior")
    chances.plot(
        top["p_active_prior"], rows, "|", color="black", markersize=11, markeredgewidth=2, label="prior"
    )
    chances.axvline(0.5, color=GREY, linestyle=":")
    chances.set(xlabel="probability of being active", xlim=(0, 1))
    chances.legend(loc="lower right", fontsize="small")
    return figure


def plot_literature(models: Mapping[str, Any]) -> Figure:
    """Posterior means against literature relevance, a column for each fit; the first has the ranking."""
    first = next(iter(models.values())).genes_
    z = first.drop_duplicates("gene").set_index("gene").dropna(subset="literature_score")["literature_z"]
    quantities = {"abs_mean": "mean size of coefficient", "shrinkage": "mean local shrinkage"}
    quantities = {"relevance": "mean relevance"} if "relevance" in first else quantities
    shape = (len(quantities), len(models))
    figure, axes = new_figure(
        *shape, width=8.6, height=0.6 + 2.7 * shape[0], sharex=True, sharey="row", squeeze=False
    )
    for column, (name, model) in enumerate(models.items()):
        table = model.genes_.assign(z=lambda genes: genes["gene"].map(z)).dropna(subset="z")
        bins = (
            table.groupby(pd.cut(table["z"], _BINS), observed=True).mean(numeric_only=True)
            if len(table)
            else table
        )
        shown = table.iloc[
            np.unique(np.r_[: min(len(table), 500), : len(table) : len(table) // _MOST_POINTS + 1])
        ]
        for panel, (quantity, label) in zip(axes[:, column], quantities.items(), strict=True):
            with np.errstate(divide="ignore"):
                points, own, prior = (
                    np.log10(shown[quantity]),
                    np.log10(bins[quantity]),
                    np.log10(bins[f"{quantity}_prior"]),
                )
            panel.plot(
                shown["z"], points, ".", color=SKY, markersize=3, alpha=0.5, rasterized=True, label="a gene"
            )
            panel.plot(bins["z"], own, color=BLUE, linewidth=2, label="posterior, averaged")
            panel.plot(bins["z"], prior, color=RED, linestyle="--", linewidth=2, label="prior alone")
            # Logarithms on a plain axis draw several times faster than a log axis.
            panel.yaxis.set(
                major_locator=MaxNLocator(5, integer=True),
                major_formatter=FuncFormatter(lambda power, _: f"{10**power:.3g}"),
            )
            panel.set_ylabel("" if column else label)
        axes[0, column].set_title(literal(name), fontsize="medium")
        axes[-1, column].set_xlabel("literature relevance (normal score of rank)")
    figure.legend(
        *axes[0, 0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3,
        frameon=False,
        markerscale=3,
    )
    return figure


def plot_trust(model: Any) -> Figure:
    """The prior and posterior of the trust in each ranking."""
    trusts = trust_summary(model)
    figure, axes = new_figure(len(trusts), height=0.6 + 2.4 * len(trusts), squeeze=False)
    for panel, trust in zip(axes.flat, trusts, strict=True):
        mean, sd, units = trust["prior_mean"], trust["prior_sd"], np.linspace(-3.5, 3.5, 100)
        panel.hist(
            model.trust_draws_[trust["variable"]],
            30,
            density=True,
            histtype="stepfilled",
            color=SKY,
            label="posterior",
        )
        panel.plot(
            mean + sd * units,
            np.exp(-(units**2) / 2) / (sd * np.sqrt(2 * np.pi)),
            "--",
            color=ORANGE,
            linewidth=2,
            label="prior",
        )
        panel.axvline(0, color=GREY, linestyle=":")
        panel.set(xlabel=literal(f"trust in '{trust['ranking']}' (0 is none)"), ylabel="density")
        panel.legend(fontsize="small")
    return figure
