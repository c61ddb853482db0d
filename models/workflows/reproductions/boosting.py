"""Dettling and Buehlmann (2003): LogitBoost on stumps, after choosing genes by a rank score."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from models.baselines.logitboost import LogitBoost
from models.datasets import Dataset
from models.datasets.simulation import simulate
from models.report.roc import plot_roc
from models.workflows.grid_tables import rounds
from models.workflows.reproductions.page import (
    Exhibit,
    Page,
    covers,
    grid,
    points,
    verdict_on_all,
    verdict_on_gain,
)
from models.workflows.reproductions.plots import plot_errors
from models.workflows.reproductions.run import Run
from models.workflows.reproductions.trials import BEFORE, INSIDE, Trials

FOLDERS = ("golub1999", "west2001")
BOOST, STOPPED = "LogitBoost", "stopped by leave-one-out"
CLASSIFIERS = {BOOST: "logitboost", "AdaBoost": "adaboost", "kNN": "knn", "CART": "cart"}
TRANSFORMS = {"Leukemia": "dettling", "Estrogen": "dettling"}
LIMITS = [
    "The paper itself could not be had, only a talk on it whose tables and plots are missing. So no "
    "published error is quoted, and only the claims in its text are tested.",
    "Leave-one-out is run for LogitBoost alone, and 10-fold cross-validation for the rest, to keep the run "
    "short. The talk does not say whether genes were chosen afresh for each left-out sample, so both ways "
    "are shown.",
    "Leukemia and Estrogen get the talk's leukemia preprocessing (clamp, filter, log, standardise each "
    "array), learned in each training set; the talk lists no filter for Estrogen. Colon is logged and "
    "standardised by array. Nodal and Lymphoma come preprocessed. NCI is a copy in log ratios, without its "
    "classes of under five samples.",
    "Estrogen and Nodal are the same 49 tumours, which intervals over all samples count twice. A Colon "
    "patient's tumour and normal sample may fall in different folds.",
    "With many classes our AdaBoost is one joint model (SAMME), which suits stumps badly, so the two "
    "boosters are compared on the two-class studies only.",
    "The simulation follows the authors' R package, which accompanies their 2004 paper. Its sizes are ours.",
]


def report(run: Run) -> Page:
    page = Page(
        "Boosting for tumour classification",
        "Dettling and Buehlmann (2003), Bioinformatics 19:1061-1069, as presented in a talk by Hojung Cho "
        "(2006).",
        LIMITS,
    )
    data = run.studies(
        ("Leukemia", "golub1999", "golub"),
        ("Colon", None, "alon"),
        ("Estrogen", "west2001", None),
        ("Nodal", None, "west-nodal"),
        ("Lymphoma", None, "alizadeh"),
        ("NCI", None, "nci60"),
    )
    data["Colon"] = _normalised(data["Colon"])
    counts = run.size([10, 50, 200], [10, 20])
    top, binary = counts[-1], [name for name, each in data.items() if pd.Series(each.y).nunique() == 2]

    def compare(classifiers: dict[str, Any], names: Any = data, **options: Any) -> Trials:
        parts = [
            run.compare(data[n], classifiers, transform=TRANSFORMS.get(n, "auto"), **options) for n in names
        ]
        return sum(parts, Trials([]))

    trials = compare(CLASSIFIERS, select="rank", genes=counts)
    majority = trials(model="majority").table("study", "model", "error")["majority"]
    trials += compare({BOOST: "logitboost"})(model=BOOST)
    left_out = compare({BOOST: "logitboost"}, select="rank", genes=top, cv=run.size("loo", 2), both=True)
    _gene_counts(page, trials, left_out, majority, top)
    _against_adaboost(page, trials(study=binary, selector="rank"))

    stopped = compare({STOPPED: "logitboost-loo"}, binary, select="rank", genes=top)
    _rounds(page, trials(genes=top), stopped(model=STOPPED), majority, binary)
    _curves(page, trials(genes=top), binary)

    ways = {way: LogitBoost(multiclass=way, n_genes=top) for way in ("one-against-all", "direct")}
    _many_classes(page, compare(ways, [name for name in data if name not in binary]))
    _simulation(page, run, data["Colon"], top)
    return page


def _normalised(data: Dataset) -> Dataset:
    """Log and standardise each array by itself, which learns nothing from the others."""
    logged = np.log(data.X).T
    return replace(data, X=((logged - logged.mean()) / logged.std()).T)


def _gene_counts(page: Page, trials: Trials, left_out: Trials, majority: pd.Series, top: int) -> None:
    gain = trials(model=BOOST, genes=top).gain_over(trials(model=BOOST, genes="all"))
    page.claim(
        "Choosing genes first generally improves LogitBoost.",
        verdict_on_gain(gain),
        f"Over all samples, the top {top} genes in place of all genes change accuracy by {points(gain)}.",
    )
    errors = trials(model=list(CLASSIFIERS)).table(["study", "model"], "genes", "error").rename(columns=str)
    errors = errors.loc[list(majority.index)]
    columns = {BEFORE: left_out(True, model=BOOST), INSIDE: left_out(model=BOOST)}
    table = pd.DataFrame(
        {name: each.table("study", "model", "error")[BOOST] for name, each in columns.items()}
    )
    curves = {study: errors.loc[study].T for study in majority.index}
    page.section(
        "Error by gene count",
        "Genes are ranked by the paper's score, and both boosters run 100 rounds of stumps. Apart from the "
        "first column of the first table, genes are chosen inside the folds. A count picked from these "
        "results has seen the test samples.",
        grid(f"Leave-one-out error of LogitBoost on {top} genes.", table.assign(majority=majority)),
        Exhibit("Cross-validated error.", figure=plot_errors(curves, majority, "genes")),
        grid("The same errors as a table", errors, folded=True),
    )


def _against_adaboost(page: Page, trials: Trials) -> None:
    gain = trials(model=BOOST).gain_over(trials(model="AdaBoost"))
    page.claim(
        "LogitBoost is slightly better than AdaBoost.",
        verdict_on_gain(gain),
        f"Over the two-class studies and all gene counts, its accuracy differs by {points(gain)}.",
    )


def _rounds(page: Page, trials: Trials, stopped: Trials, majority: pd.Series, binary: list[str]) -> None:
    gain = stopped.gain_over(trials(model=BOOST, study=binary))
    page.claim(
        "The stopping round is not critical, and 100 rounds will do.",
        verdict_on_all([covers(gain, 0) or gain.estimate < 0]),
        f"On the two-class studies, stopping at the best leave-one-out likelihood within each training set "
        f"changes accuracy by {points(gain)}.",
    )
    errors = rounds(trials(model=BOOST).outcomes)
    curves = {
        s: rows.pivot_table("error", "round", "model") for s, rows in errors.groupby("dataset", sort=False)
    }
    table = (trials(model=BOOST, study=binary) + stopped).table("study", "model", "error")
    page.section(
        "Error by round",
        "LogitBoost at the largest gene count, with genes chosen inside the folds.",
        Exhibit("Cross-validated error after each round.", figure=plot_errors(curves, majority, "round")),
        grid("Cross-validated error.", table.rename(columns={BOOST: "100 rounds"})),
    )


def _curves(page: Page, trials: Trials, binary: list[str]) -> None:
    names = [BOOST, "AdaBoost", "CART"]
    colon = trials(study="Colon")
    gains = {name: colon(model=name).gain_over(colon(model="CART"), "auc") for name in names[:2]}
    page.claim(
        "Both boosters have better ROC curves than a classification tree.",
        verdict_on_gain(min(gains.values(), key=lambda gain: gain.lower)),
        "On Colon, AUC differs from the tree's by "
        + " and ".join(f"{points(gain)} for {name}" for name, gain in gains.items())
        + ".",
    )
    curves = {name: colon(model=name).predictions for name in names}
    page.section(
        "ROC curves",
        "At the largest gene count. The talk's text does not name the study in its plot; Colon is drawn "
        "here.",
        Exhibit("Colon, cross-validated.", figure=plot_roc(curves, "tumor")),
        grid("AUC.", trials(study=binary, model=names).table("study", "model", "auc"), "{:.3f}"),
    )


def _many_classes(page: Page, trials: Trials) -> None:
    gain = trials(model="one-against-all").gain_over(trials(model="direct"))
    page.claim(
        "With many classes, one against all is more accurate than one joint model.",
        verdict_on_gain(gain),
        f"On Lymphoma and NCI together, its accuracy differs by {points(gain)}.",
    )
    page.section(
        "One against all",
        "Here each class's model scores the genes for its own two-class problem, as in the paper. In the "
        "sections above, the classes take turns to fill one shared list.",
        grid("Cross-validated error of LogitBoost.", trials.table("study", "model", "error")),
    )


def _simulation(page: Page, run: Run, colon: Dataset, top: int) -> None:
    train, test, draws = run.size((200, 1000, 10), (40, 40, 2))
    options: dict[str, Any] = {"select": "rank", "genes": top, "split": train / (train + test)}
    errors = []
    for seed in range(run.seed, run.seed + draws):
        data = replace(simulate(colon.X, train + test, seed=seed), name=f"simulation {seed}")
        chance = data.column("probability").astype(float)
        table = run.compare(data, CLASSIFIERS, transform="none", **options).table("study", "model", "error")
        errors.append(table.assign(**{"the true rule": np.minimum(chance, 1 - chance).mean()}))
    table = pd.concat(errors)
    summary = pd.DataFrame({"mean": table.mean(), "least": table.min(), "most": table.max()})
    summary["draws with less error than LogitBoost"] = table.lt(table[BOOST], axis=0).sum()
    page.section(
        "Simulation",
        f"{draws} draws of normal profiles with Colon's means and covariance, in which 25 genes decide the "
        f"class. Each trains on {train} samples and the top {top} genes, and tests on {test:,} others. Of "
        f"the classifiers, {table[list(CLASSIFIERS)].mean().idxmin()} has the least mean error.",
        grid("Test error.", summary.sort_values("mean").rename_axis("model")),
    )
