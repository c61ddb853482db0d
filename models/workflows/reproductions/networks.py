"""Zheng, George and Narasimhan (2003): six kinds of network after five gene selectors, on lung tumours."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris

import models
from models.baselines.ensembles import Bagged, Boosted
from models.baselines.standard import Network
from models.datasets import Dataset
from models.features.selection import make_selector
from models.workflows.reproductions.page import (
    UNLIKE,
    UNTESTED,
    Exhibit,
    Page,
    covers,
    grid,
    points,
    stacked,
    verdict_on_all,
    verdict_on_gain,
)
from models.workflows.reproductions.plots import plot_dots
from models.workflows.reproductions.run import Run, published
from models.workflows.reproductions.trials import BEFORE, INSIDE, Trials

FOLDERS = ("beer2002", "beer2002_common", "bhattacharjee2001_common")
MICHIGAN, BOSTON, INPUTS = "Michigan", "Boston", 20
KINDS = ["nnet", "nnet-bagged", "nnet-boosted", "bnn", "bnn-bagged", "bnn-boosted"]
SCORES = ["anova", "sam", "gs", "gs-robust"]
GUESSED_STAGES = {"stage_code_1": "stage_I", "stage_code_3": "stage_III"}
# Genes shared among the top 200, for each pair of SCORES in turn.
PUBLISHED_OVERLAP = {
    "published, one study": (179, 164, 20, 167, 23, 28),
    "published, the other": (68, 35, 6, 43, 8, 13),
}
LIMITS = [
    "Michigan lacks the slides' 10 normal lungs, and is normalised by RMA. So it has two classes where they "
    "had three, and errors are best read against majority guessing.",
    "Boston lacks the normal lungs too, and has only the 3,171 genes that it shares with Michigan (the "
    "slides transfer on 490). Its stage codes are undocumented and do not match the slides' counts. Across "
    "studies, codes 1 and 3 are taken for stages I and III, which is a guess. No verdict rests on Boston's "
    "labels.",
    "The slides do not give the networks' weight decay, the ensembles' size, or whether genes were chosen "
    "before cross-validation. Ours have four hidden units; the Bayesian one is fitted by the evidence "
    "framework.",
    "GS and GS-Robust are reconstructed from garbled formulas. ANOVA is for stage alone.",
    "The slides' text does not show which overlap table belongs to which study, or the values in the Iris "
    "and breast-cancer plots. They do not say which breast-cancer set they used: ours is scikit-learn's "
    "Wisconsin diagnostic set (569 x 30), and may well not be theirs.",
]


def _networks(members: int) -> dict[str, Any]:
    singles = Network(), models.BNN(inference="evidence", genes="all", precision="prediction")
    kinds = [kind for one in singles for kind in (one, Bagged(one, members), Boosted(one, members))]
    return dict(zip(KINDS, kinds, strict=True))


def report(run: Run) -> Page:
    members = run.size(5, 2)
    page = Page(
        "Neural networks and gene selectors on lung tumours",
        "Zheng, George and Narasimhan (2003), Neural Network Classifiers and Gene Selection Methods for "
        "Microarray Data on Human Lung Adenocarcinoma (slides). nnet is a plain network and bnn a Bayesian "
        f"one; each ensemble here has {members} members.",
        LIMITS,
    )
    networks = _networks(members)
    options: dict[str, Any] = {"select": [*SCORES, "pca"], "genes": INPUTS, "cv": run.size(5, 2)}
    data = run.studies((MICHIGAN, "beer2002", None)) or run.studies(
        ("West nodal (a stand-in)", None, "west-nodal")
    )
    trials = run.compare(data, networks, both=True, **options)
    _claims(page, trials, next(iter(data)))
    _errors(page, trials, "Six networks by five selectors", "Cross-validation.")

    boston = run.studies((BOSTON, "bhattacharjee2001_common", None), missing="unknown")
    _overlap(page, run, data | boston)
    if boston:
        _errors(
            page,
            run.compare(boston, networks, **options),
            BOSTON,
            "Cross-validation on its four stage codes.",
        )
    if boston and (michigan := run.studies((MICHIGAN, "beer2002_common", None))):
        y = pd.Series(boston[BOSTON].y).map(GUESSED_STAGES)
        staged = run.use(replace(boston[BOSTON], y=y).take(y.notna().to_numpy()), "the same, codes 1 and 3")
        across = run.compare(michigan | {BOSTON: staged}, networks, studies="transfer", **options)
        text = (
            "Trained on one study and tested on the other, on ranks within each sample, with Boston's "
            "stages guessed."
        )
        _errors(page, across, "Michigan against Boston", text)
    _benchmarks(page, run, networks)
    return page


def _claims(page: Page, trials: Trials, study: str) -> None:
    printed, fitted = published("zheng_errors"), trials(model=KINDS)
    majority, errors = 1 - trials(model="majority").score(), fitted.table("model", "selector", "error")
    cells = printed.loc[MICHIGAN].stack()
    claim = f"On Michigan, errors run from {cells.min():.1%} to {cells.max():.1%}."
    if study == MICHIGAN:
        holds = [covers(trials(model=m, selector=s).interval(), 1 - error) for (m, s), error in cells.items()]
        leaky = trials(True).table("model", "selector", "error")
        gain = fitted.gain_over(Trials(list(trials(model="majority").outcomes) * errors.size))
        page.claim(
            claim,
            UNLIKE,
            "Our copy lacks the normal lungs, so the task differs. Ours run from "
            f"{errors.min(axis=None):.1%} to {errors.max(axis=None):.1%}, and {sum(holds)} of the "
            f"{len(holds)} published errors lie in our intervals. Majority guessing errs on {majority:.1%}, "
            f"and the average network's accuracy differs from it by {points(gain)}. Choosing genes on all "
            f"samples would report {leaky.min(axis=None):.1%} to {leaky.max(axis=None):.1%}.",
        )
    else:
        page.claim(claim, UNTESTED, f"This needs beer2002. The claims below are tested on {study}.")
    singles = trials(model=["nnet", "bnn"])
    for way, wording in (("bagged", "Bagging"), ("boosted", "Boosting")):
        gain = trials(model=[f"nnet-{way}", f"bnn-{way}"]).gain_over(singles)
        found = f"Over both networks and all selectors, it changes accuracy by {points(gain)}."
        page.claim(f"{wording} improves the networks.", verdict_on_gain(gain), found)
    gain = trials(model="bnn").gain_over(trials(model="nnet"))
    found = f"Over all selectors, it changes accuracy by {points(gain)}."
    page.claim(
        "Bayesian learning does not usually help a single network.", verdict_on_all([gain.lower <= 0]), found
    )
    gain = trials(selector="gs-robust").gain_over(trials(selector="anova"))
    found = f"Over the six networks, its accuracy differs from ANOVA's by {points(gain)}."
    page.claim("GS-Robust chooses especially good genes.", verdict_on_gain(gain), found)


def _errors(page: Page, trials: Trials, heading: str, protocol: str) -> None:
    printed, exhibits = published("zheng_errors"), []
    for study, majority in trials(model="majority").table("study", "model", "error")["majority"].items():
        versions = {"published": printed.loc[study]} if study in printed.index else {}
        for name, chosen in ((BEFORE, trials(True, study=study)), (INSIDE, trials(study=study, model=KINDS))):
            if chosen.outcomes:
                versions[name] = chosen.table("model", "selector", "error")
        caption = f"{study}: error. Majority guessing errs on {majority:.3f} of our samples."
        if "published" in versions and (same := (versions["published"] == round(majority, 3)).sum(axis=None)):
            caption += f" So do {same} of the {versions['published'].size} published cells."
        if BEFORE in versions:
            means = pd.DataFrame({name: table[SCORES].mean(axis=1) for name, table in versions.items()})
            figure = plot_dots(means.assign(majority=majority), "error")
            exhibits.append(Exhibit("Mean error over the four selectors that use the labels.", figure=figure))
        exhibits.append(grid(caption, stacked(versions).rename_axis(["network", "figure"]), "{:.3f}"))
    text = (
        f"{protocol} A network sees {INPUTS} genes, or the principal components that cover 80% of the "
        "variance."
    )
    page.section(heading, text, *exhibits)


def _overlap(page: Page, run: Run, data: dict[str, Dataset]) -> None:
    count, pairs = run.size(200, 20), list(combinations(SCORES, 2))
    table = pd.DataFrame(PUBLISHED_OVERLAP, pd.Index(map(" and ".join, pairs), name="selectors"))
    for name, study in data.items():
        top = {score: set(make_selector(score).fit(study.X, study.y).top(count)) for score in SCORES}
        table[name] = [len(top[a] & top[b]) for a, b in pairs]
    robust, ours = table.index.str.contains("robust"), table[next(iter(data))]
    page.claim(
        "GS-Robust chooses many genes that the other selectors do not.",
        verdict_on_all([ours[robust].max() < ours[~robust].min()]),
        f"On {ours.name} it shares {ours[robust].min()} to {ours[robust].max()} of its top {count} with "
        f"each of them, and they share {ours[~robust].min()} to {ours[~robust].max()} with one another.",
    )
    text = (
        f"The top {count} genes of each selector (200 in the slides), chosen on all samples. Nothing is "
        "held out."
    )
    page.section("Selector overlap", text, grid("Genes shared.", table))


def _benchmarks(page: Page, run: Run, networks: dict[str, Any]) -> None:
    data = []
    for name, load in (("Iris", load_iris), ("breast cancer", load_breast_cancer)):
        bunch = load(as_frame=True)
        X = bunch.data.rename(index=lambda row: f"s{row}")
        y = pd.Series(bunch.target_names[bunch.target], X.index)
        study = Dataset(X, y, pd.DataFrame(index=X.index), pd.DataFrame(index=X.columns), name)
        data.append(run.use(study.take(slice(None, None, run.size(1, 5))), "scikit-learn"))
    errors = run.compare(data, networks, cv=run.size(5, 2), transform="none").table("model", "study", "error")
    text = (
        "The slides first try the networks on two standard sets, to check that they can learn. No variable "
        "is selected."
    )
    page.section("Iris and breast cancer", text, grid("Cross-validated error.", errors))
