"""The report of an analysis."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from models.errors import examples
from models.report import checks, gene_plots, sample_plots
from models.report.findings import trust_summary
from models.report.page import cell, render
from models.report.performance import performance, with_interval
from models.report.roc import plot_roc
from models.report.roles import MODEL, PLAIN

_LISTED_GENES = 25
_SEARCHABLE_GENES = 30_000
_GENE_COLUMNS = {
    "symbol": "symbol",
    "gene": "identifier",
    "class": "class",
    "in_panel": "in panel",
    "p_active": "P(active)",
    "p_active_prior": "prior P(active)",
    "bayes_factor": "Bayes factor",
    "mean": "mean",
    "relevance": "relevance",
    "lower": "2.5%",
    "upper": "97.5%",
    "literature_score": "literature score",
}


def _held_out(analysis: Any) -> dict[str, pd.DataFrame]:
    roles = (role for role in (MODEL, PLAIN) if role in analysis.held_out)
    return {analysis.name_of(role): analysis.held_out[role].predictions for role in roles}


def _plot_samples(analysis: Any) -> Figure:
    study, model = analysis.study, analysis.model
    transform = "auto" if model is None else model.inputs_.preprocessor.transform_
    return sample_plots.plot_samples(study.data.X, study.y, transform)


def _has_genes(analysis: Any) -> bool:
    return analysis.model is not None and len(analysis.model.genes_) > 0


def _fitted_by(*methods: str) -> Callable[[Any], bool]:
    return lambda analysis: analysis.model is not None and analysis.model.method in methods


# By name: whether the plot suits an analysis, and how to draw it from one.
PLOTS: dict[str, tuple[Callable[[Any], object], Callable[[Any], Figure]]] = {
    "samples": (lambda _: True, _plot_samples),
    "roc": (_held_out, lambda it: plot_roc(_held_out(it), it.study.positive)),
    "calibration": (_held_out, lambda it: sample_plots.plot_calibration(_held_out(it), it.study.positive)),
    "panel-curve": (
        lambda it: it.panel_curve is not None,
        lambda it: sample_plots.plot_panel_curve(it.panel_curve),
    ),
    "forest": (_has_genes, lambda it: gene_plots.plot_forest(it.model)),
    "literature": (
        lambda it: _has_genes(it) and it.plain is not None,
        lambda it: gene_plots.plot_literature({it.name: it.model, it.name_of(PLAIN): it.plain}),
    ),
    "trust": (
        lambda it: it.model is not None and trust_summary(it.model),
        lambda it: gene_plots.plot_trust(it.model),
    ),
    "trace": (_fitted_by("sweep", "nuts"), lambda it: checks.plot_trace(it.model)),
    "prior-predictive": (
        _fitted_by("sweep", "nuts", "advi"),
        lambda it: checks.plot_predictive(it.model, "prior"),
    ),
    "posterior-predictive": (
        _fitted_by("sweep", "nuts", "advi"),
        lambda it: checks.plot_predictive(it.model, "posterior"),
    ),
}


def available_plots(analysis: Any) -> dict[str, Callable[[], Figure]]:
    """By name, a function that draws each plot that suits the analysis."""
    return {name: partial(draw, analysis) for name, (suits, draw) in PLOTS.items() if suits(analysis)}


def save_vector(figure: Figure, path: Path) -> None:
    """Save with every point as a vector, including those that the page draws as pixels."""
    for panel in figure.axes:
        for line in panel.lines:
            line.set_rasterized(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path)


def _gene_section(analysis: Any) -> dict[str, Any]:
    table = analysis.model.genes_.head(_SEARCHABLE_GENES).filter(_GENE_COLUMNS).rename(columns=_GENE_COLUMNS)
    if "in panel" in table:
        table["in panel"] = table["in panel"].map({True: "yes", False: ""})
    groups = analysis.groups
    groups = groups[groups["genes"].map(len) > 1].head(10)
    shown = {
        "genes": groups["symbols"].map(partial(examples, limit=12)),
        "size": groups["genes"].map(len),
        "P(at least one active)": groups["p_any_active"],
        "by the prior": groups["p_any_active_prior"],
    }
    return {
        "top": table.head(_LISTED_GENES),
        "searchable": list(zip(*(map(cell, table[name].tolist()) for name in table), strict=True)),
        "total": len(analysis.model.genes_),
        "groups": groups.filter(["class"]).assign(**shown),
        "has_background": "background" in analysis.model.posterior_.draws,
    }


def covariate_effects(model: Any) -> pd.DataFrame:
    """A linear model's covariate effects: of a number per sd, of a level against the first level."""
    rows, start = [], 0
    linear = model is not None and {"beta", "gamma"} <= set(model.posterior_.draws)
    # With many classes there is an effect for each; equation.csv has them.
    for covariate in model.inputs_.covariates if linear and model.stacked("gamma").ndim == 2 else ():
        draws = model.stacked("gamma")[:, start : start + len(covariate.columns)].T
        start += len(draws)
        if covariate.levels:
            changes = [f"{level} against {covariate.levels[0]}" for level in covariate.levels[1:]]
            draws = draws[1:] - draws[:1]
        else:
            changes = [f"{covariate.sd:.3g} higher (one sd)"]
        for change, effect in zip(changes, draws, strict=False):  # a constant covariate has no draws
            bounds = np.quantile(effect, [0.025, 0.975]) if len(effect) > 1 else [np.nan] * 2
            rows.append((covariate.name, change, effect.mean(), *bounds))
    return pd.DataFrame(rows, columns=["covariate", "change", "mean", "2.5%", "97.5%"])


def _differences(analysis: Any) -> pd.DataFrame:
    table = analysis.differences
    rows = [
        (
            analysis.name_of(role),
            *(with_interval(table.loc[role, metric], 3) for metric in ("log_loss", "accuracy")),
        )
        for role in table.index.unique("against")
    ]
    return pd.DataFrame(
        rows,
        columns=[f"{analysis.name} minus", "log loss (below 0 is better)", "accuracy (above 0 is better)"],
    )


def render_report(analysis: Any, plots: dict[str, Figure], command: str | None) -> str:
    study, model, summary = analysis.study, analysis.model, analysis.summary()
    tested = bool(analysis.held_out)
    variables = pd.DataFrame(
        {} if model is None else model.diagnostics_.get("variables", {}), index=["r_hat", "ess_bulk"]
    ).T
    return render(
        "fit.html",
        title=f"{analysis.name} on {study.data.name}",
        analysis=analysis,
        warnings=analysis.warnings,
        answers=analysis.answers,
        plots=plots,
        performance=tested
        and performance(
            analysis.predictions,
            study.positive,
            study.units,
            analysis.settings["prevalence"],
            analysis.metrics,
            None if model is None or model.order is None else model.class_names_,
        ),
        differences=_differences(analysis) if tested else None,
        held_out_loss=analysis.metrics[analysis.name].loc["log_loss", "estimate"] if tested else None,
        genes=None if model is None else _gene_section(analysis),
        covariates=covariate_effects(model),
        effect_scale="probit" if getattr(model, "link", None) == "probit" else "log odds",
        diagnostics=pd.DataFrame(
            {
                "variable": variables.index,
                "R-hat": variables["r_hat"].map("{:.3f}".format),
                "bulk ESS": variables["ess_bulk"],
            }
        ),
        command=command,
        settings=summary["settings"],
        versions=summary["versions"],
    )
