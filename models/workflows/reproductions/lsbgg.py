"""Madahian et al. (2015): does a prior from the literature classify Golub's leukemias better?"""

from typing import Any

import numpy as np
import pandas as pd

import models
from models.datasets import Dataset
from models.evaluation.metrics import Interval, metric_table
from models.report.gene_plots import plot_literature
from models.report.roc import plot_roc
from models.workflows.reproductions.page import (
    Exhibit,
    Page,
    covers,
    grid,
    percent,
    points,
    verdict_on_all,
    verdict_on_gain,
)
from models.workflows.reproductions.plots import plot_gains
from models.workflows.reproductions.run import Run
from models.workflows.reproductions.trials import BEFORE, INSIDE, Trials

FOLDERS = ("golub1999",)
PANEL = 10
PUBLISHED = {"LSBGG": {"test": 0.91, "train": 0.92}, "SBGG": {"test": 0.91, "train": 0.86}}
SHUFFLED = "shuffled ranking"
LIMITS = [
    "GeneIndexer, which ranked the paper's genes for 'cancer', is a closed product. The bundled cancer "
    "ranking stands in, and it draws on literature that is years newer, some of which may rest on this "
    "very study.",
    "The paper does not give its map from rank to prior, its link function, its test of differential "
    "expression or its rule for the top 10. LSBGG here is a reconstruction with its default settings; "
    "Welch's t chooses the candidates, and the panel is the (at most) 10 that the data support most.",
    "The paper does not say how it split the samples, or whether the test samples helped to choose the 500 "
    "genes. Golub's own split is assumed, and both ways of choosing are shown.",
    "Its Table 1 (sensitivity and specificity) and its figures could not be had: only the four accuracies "
    "in its text are quoted.",
    "In Golub's training set the two classes came from different hospitals.",
]


def report(run: Run) -> Page:
    page = Page(
        "A literature prior on leukemia",
        "Madahian et al. (2015), Development of a literature informed Bayesian machine learning method for "
        "feature extraction and classification. SBGG is LSBGG without the literature.",
        LIMITS,
    )
    data, genes = run.studies(("Golub", "golub1999", "golub"))["Golub"], run.size(500, 50)
    _swap(page, run, data, genes)
    _random_swaps(page, run, data, genes)
    _coefficients(page, run, data, genes)
    return page


def _pair(**settings: Any) -> dict[str, Any]:
    return {"LSBGG": models.LSBGG(prior="cancer", **settings), "SBGG": models.SBGG(**settings)}


def _swap(page: Page, run: Run, data: Dataset, genes: int) -> None:
    pair, seeds = _pair(panel=PANEL, precision="prediction"), range(run.seed, run.seed + run.size(5, 1))
    runs = [run.compare(data, pair, genes=genes, folds="split", both=True, seed=seed) for seed in seeds]
    trials, part = sum(runs, Trials([])), data.column("split").add_prefix(f"{data.name}:")

    def on(chosen: Trials, tested: str) -> pd.DataFrame:
        return chosen.predictions.loc[lambda table: table["sample"].map(part) == tested]

    def scores(chosen: Trials, tested: str) -> pd.DataFrame:
        return metric_table(on(chosen, tested), positive="AML")

    rows, holds, curves = {}, [], {}
    for tested in ("test", "train"):
        for model, accuracies in PUBLISHED.items():
            own = scores(trials(model=model), tested)
            accuracy = Interval(*own.loc["accuracy"])
            over_seeds = [scores(each(model=model), tested).at["accuracy", "estimate"] for each in runs]
            rows[f"{(part == tested).sum()} '{tested}' samples", model] = {
                "published": f"{accuracies[tested]:.0%}",
                BEFORE: scores(trials(model=model, leaky=True), tested).at["accuracy", "estimate"],
                INSIDE: percent(accuracy),
                f"over {len(runs)} sampler seeds": f"{min(over_seeds):.1%} to {max(over_seeds):.1%}",
            } | own.loc[["sensitivity", "specificity"], "estimate"].to_dict()
            holds.append(covers(accuracy, accuracies[tested]))
            curves[f"{model} on '{tested}'"] = on(trials(model=model), tested)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["tested on", "model"])
    ours = [text.split()[0] for text in table[INSIDE]]
    page.claim(
        "Accuracy is 91% and 92% with the literature, and 91% and 86% without.",
        verdict_on_all(holds),
        f"Ours is {ours[0]} and {ours[2]} with it, and {ours[1]} and {ours[3]} without; {sum(holds)} of the "
        f"{len(holds)} published figures lie in our intervals.",
    )
    gain, area = (trials(model="LSBGG").gain_over(trials(model="SBGG"), name) for name in ("accuracy", "auc"))
    page.claim(
        "The literature raises the area under the ROC curve.",
        verdict_on_gain(area),
        f"Over both parts of the swap and {len(runs)} sampler seeds, it changes AUC by {points(area)} and "
        f"accuracy by {points(gain)}.",
    )
    page.section(
        "The train/test swap",
        f"Keep the {genes} most differentially expressed genes, fit, refit on the top {PANEL}, and test on "
        "the other part of the study. The panel is chosen from posterior draws, so the sampler's seed can "
        f"change it and the calls; our figures are means over {len(runs)} seeds. The last four columns "
        "choose genes inside the folds.",
        grid("Accuracy; and sensitivity and specificity for AML.", table),
        Exhibit(
            "After the paper's Figure 1, with genes chosen inside the folds.", figure=plot_roc(curves, "AML")
        ),
    )


def _random_swaps(page: Page, run: Run, data: Dataset, genes: int) -> None:
    settings = {"panel": PANEL, "precision": "prediction"}
    swaps, prior = [], models.load_prior("cancer")
    for seed in range(run.seed, run.seed + run.size(30, 2)):
        control = {SHUFFLED: models.LSBGG(prior=prior.shuffled(seed), **settings)}
        swaps.append(run.compare(data, _pair(**settings) | control, genes=genes, cv=2, seed=seed))
    trials, names = sum(swaps, Trials([])), ["LSBGG", "SBGG", SHUFFLED]
    right = pd.DataFrame(
        {name: [round(len(data.X) * s(model=name).score()) for s in swaps] for name in names}
    )
    gains, sizes = right.drop(columns="SBGG").sub(right["SBGG"], axis=0), data.column("split").value_counts()
    claimed = sum(
        round(n * PUBLISHED["LSBGG"][k]) - round(n * PUBLISHED["SBGG"][k]) for k, n in sizes.items()
    )
    gain, reached = trials(model="LSBGG").gain_over(trials(model="SBGG")), (gains >= claimed).sum()
    page.claim(
        "The literature makes classification slightly better.",
        verdict_on_gain(gain),
        f"Over {len(swaps)} random swaps it changes accuracy by {points(gain)}. The published gain is "
        f"{claimed} samples of {len(data.X)}. The real ranking gained that many in {reached['LSBGG']} of "
        f"the swaps, and a shuffled ranking, which knows nothing, in {reached[SHUFFLED]}.",
    )
    rows = {
        name: {"accuracy": percent(trials(model=name).interval())}
        | {"AUC": trials(model=name).score("auc"), "log loss": trials(model=name).score("log_loss")}
        for name in [*names, "majority"]
    }
    page.section(
        "Is the gain more than chance?",
        f"The same swap on {len(swaps)} random halvings, with all selection inside the training half. As a "
        "control, each also gives LSBGG the ranking after a fresh shuffle.",
        grid("Means over the swaps.", pd.DataFrame(rows).T.rename_axis("model"), "{:.3f}"),
        Exhibit("The gain in each swap.", figure=plot_gains(gains, claimed)),
    )


def _coefficients(page: Page, run: Run, data: Dataset, genes: int) -> None:
    pair = _pair(
        genes=genes, random_state=run.seed, n_jobs=run.jobs, precision=run.size("full", "prediction")
    )
    fits = {name: estimator.fit(data.X, data.y) for name, estimator in pair.items()}
    for name, fit in fits.items():
        run.warnings |= dict.fromkeys(f"{name} on all samples: {p}" for p in fit.diagnostics_["problems"])
    informed, plain = (fit.genes_.set_index("gene") for fit in fits.values())
    ranked = informed.dropna(subset="literature_score")
    sizes = ranked["abs_mean"], ranked["abs_mean_prior"], plain["abs_mean"]
    rho, by_prior, without = (size.corr(ranked["literature_z"], method="spearman") for size in sizes)

    def interval(r: float) -> Interval:
        return Interval(*np.tanh(np.arctanh(r) + np.array([0, -1.96, 1.96]) / np.sqrt(len(ranked) - 3)))

    page.claim(
        "With the literature, genes related to cancer get larger coefficients.",
        verdict_on_gain(interval(rho)),
        f"Among the {len(ranked)} ranked candidates, the rank correlation of size with relevance is "
        f"{rho:.2f}. The prior alone, before any label is seen, gives {by_prior:.2f}, and the data alone "
        f"(SBGG) give {without:.2f}. "
        + (
            "So the data show some of the association by themselves."
            if interval(without).lower > 0
            else "So any association comes from the prior, and is no evidence that the ranking is right."
        ),
    )
    page.section(
        "Coefficients against the literature",
        f"Both models fitted to the top {genes} genes of all the samples. Nothing here is held out. "
        "The prior lets trust in the ranking be negative, so its curve can rise at both ends.",
        Exhibit(
            "After the paper's Figure 2, with the prior's own curve beside it.", figure=plot_literature(fits)
        ),
    )
