"""Plots of the samples, and of how well they were predicted."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import beta

from models.evaluation.predictions import Outcomes
from models.features.components import principal_components
from models.features.preprocess import Preprocessor
from models.report.style import BLUE, GREY, MARKERS, literal, new_figure

_BINS = 5
_PCA_GENES = 2000


def plot_samples(X: pd.DataFrame, y: pd.Series, transform: str = "auto") -> Figure:
    """The first two principal components of the most variable genes, and each sample's depth."""
    preprocessor = Preprocessor(transform)
    genes = preprocessor.fit_transform(X)
    genes = genes[:, np.argsort(-preprocessor.kept("sd"))[:_PCA_GENES]]
    scores = np.pad(principal_components(genes, 2)[0], ((0, 0), (0, 2)))
    shares = (scores**2).sum(axis=0) / max(float(np.sum(genes**2)), 1e-12)
    counts = preprocessor.transform_ == "counts"
    # Unrounded, the means of centred samples would fill the axis with errors that look like a batch effect.
    depth = (X.sum(axis=1) if counts else X.mean(axis=1)).to_numpy().round(6)
    figure, (components, depths) = new_figure(1, 2, width=8.6)
    for rows, marker in zip(y.groupby(y.to_numpy()).indices.values(), cycle(MARKERS), strict=False):
        components.plot(scores[rows, 0], scores[rows, 1], marker, markersize=5, alpha=0.8)
        depths.plot(rows + 1, depth[rows], marker, markersize=5, alpha=0.8)
    components.set(xlabel=f"component 1 ({shares[0]:.0%})", ylabel=f"component 2 ({shares[1]:.0%})")
    depths.set(
        xlabel="sample, in file order", ylabel="library depth (total count)" if counts else "mean value"
    )
    labels = [literal(label) for label in sorted(y.unique())]
    figure.legend(components.lines, labels, loc="outside right upper", frameon=False, fontsize="small")
    return figure


def plot_calibration(predictions: Mapping[str, pd.DataFrame], positive: object = None) -> Figure:
    """How often samples given a probability were in the class; for many classes, in the likeliest one."""
    figure, panel = new_figure(height=4.2)
    panel.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    handles = []
    for table, marker in zip(predictions.values(), cycle(MARKERS), strict=False):
        outcomes = Outcomes.of(table)
        two = len(outcomes.classes) == 2
        codes = np.full(len(table), outcomes.code(positive)) if two else outcomes.probabilities.argmax(axis=1)
        said = outcomes.probabilities[np.arange(len(table)), codes]
        bins = pd.DataFrame({"said": said, "was": outcomes.truth == codes}).groupby(
            np.minimum(said * _BINS // 1, _BINS - 1)
        )
        # Repeats test the same samples again, so they do not narrow the interval.
        means, size = bins.mean(), bins.size() * table["sample"].nunique() / len(table)
        hits = means["was"] * size
        lower = np.nan_to_num(beta.ppf(0.025, hits, size - hits + 1), nan=0)
        upper = np.nan_to_num(beta.ppf(0.975, hits + 1, size - hits), nan=1)
        errors = np.maximum([means["was"] - lower, upper - means["was"]], 0)
        handles.append(panel.errorbar(means["said"], means["was"], errors, fmt=marker, elinewidth=0.8))
    subject = outcomes.classes[outcomes.code(positive)] if two else "the likeliest class"
    panel.set(xlabel=literal(f"predicted probability of {subject}"), ylabel="observed share")
    figure.legend(
        handles,
        map(literal, predictions),
        loc="outside upper center",
        ncols=2,
        frameon=False,
        fontsize="small",
    )
    return figure


def plot_panel_curve(curve: pd.DataFrame) -> Figure:
    """What a panel of each size loses against the whole model."""
    figure, panel = new_figure()
    places = np.arange(len(curve))
    panel.axhline(0, color=GREY, linestyle=":")
    panel.vlines(places, curve["lower"], curve["upper"], color=BLUE)
    panel.plot(places, curve["excess"], "o-", color=BLUE)
    panel.set_xticks(places, curve["genes"].astype(str) + np.where(curve["recommended"], "\nenough", ""))
    panel.set(xlabel="most genes in the panel", ylabel="extra held-out log loss")
    return figure
