"""Cosgaya (2006): four classifiers on two studies, with and without selection by gain ratio."""

import pandas as pd

from models.workflows.reproductions.page import (
    UNTESTED,
    Exhibit,
    Page,
    covers,
    grid,
    percent,
    points,
    verdict_on_all,
    verdict_on_gain,
)
from models.workflows.reproductions.plots import plot_dots
from models.workflows.reproductions.run import Run
from models.workflows.reproductions.trials import BEFORE, INSIDE, Trials

FOLDERS = ("golub1999", "rosenwald2002")
CLASSIFIERS = {"kNN": "knn", "naive Bayes": "naive-bayes", "tree": "entropy-tree", "SVM": "svm"}
SPLITS = {"66/34": 0.66, "80/20": 0.8, "90/10": 0.9}
GOLUB, DLBCL, ALL_GENES = "Golub", "Rosenwald", "all genes"
# On Rosenwald: the mean accuracy of the three splits, and that of cross-validation.
PUBLISHED = {
    ("kNN", ALL_GENES): (0.6692, 0.6291),
    ("naive Bayes", BEFORE): (0.7884, 0.7083),
    ("SVM", BEFORE): (0.7537, 0.7125),
}
PUBLISHED_F = {(GOLUB, ALL_GENES): (0.847, 0.985), (DLBCL, BEFORE): (0.612, 0.706)}
LIMITS = [
    "The slides' tables and charts could not be had. The six accuracies and two ranges of F come from the "
    "speaker's notes, whose pairs of figures are read as the splits' mean and then cross-validation.",
    "The slides do not say how many genes were kept; we keep the default 200. They choose the genes as a "
    "step before testing, which is read here as choosing on all samples.",
    "The classifiers follow WEKA's but are not WEKA. kNN is one neighbour on standardised genes, the tree "
    "is an unpruned entropy tree, and the SVM calls by Platt's probabilities. Values are not logged.",
    "Rosenwald's label, alive or dead, ignores how long each patient was followed.",
]


def _version(trials: Trials, version: str, **wanted: object) -> Trials:
    selector = "none" if version == ALL_GENES else "gain-ratio"
    return trials(version == BEFORE, selector=selector, **({"model": list(CLASSIFIERS)} | wanted))


def _by_version(trials: Trials, metric: str) -> pd.DataFrame:
    """Rows of study and model."""
    tables = {name: _version(trials, name) for name in (ALL_GENES, BEFORE, INSIDE)}
    columns = {
        name: each.table(["study", "model"], "leaky", metric).iloc[:, 0] for name, each in tables.items()
    }
    return pd.DataFrame(columns)


def report(run: Run) -> Page:
    page = Page(
        "Four classifiers, with and without gene selection",
        "Cosgaya (2006), Evaluation of Supervised Learning Algorithms on Gene Expression Data (slides).",
        LIMITS,
    )
    data = run.studies((GOLUB, "golub1999", "golub"), (DLBCL, "rosenwald2002", None))

    def compare(**protocol: float) -> Trials:
        options = {"select": "gain-ratio", "genes": ["all", run.size(200, 20)], "transform": "none"}
        return run.compare(data, CLASSIFIERS, both=True, **options, **protocol)

    trials, repeats = compare(), run.size(5, 1)
    splits = {
        name: _by_version(compare(split=share, repeats=repeats), "accuracy") for name, share in SPLITS.items()
    }
    splits["mean of the splits"] = sum(splits.values()) / len(SPLITS)
    accuracy, f = _by_version(trials, "accuracy"), _by_version(trials, "macro_f")
    accuracy["majority"] = [trials(study=study, model="majority").score() for study, _ in accuracy.index]

    _published_figures(page, trials, splits["mean of the splits"], accuracy, f)
    _claims(page, trials, list(data))
    page.section(
        "Cross-validation",
        "Each classifier on all genes, and on the best genes by gain ratio. Choosing those on all samples "
        "lets the test labels in; only the other columns estimate accuracy on new patients.",
        Exhibit(
            "Cross-validated accuracy of each classifier.",
            figure=plot_dots(accuracy.set_axis(accuracy.index.map(", ".join)), "accuracy"),
        ),
        grid("Accuracy.", accuracy),
        grid("Macro F.", f, "{:.3f}"),
        grid("Macro precision", _by_version(trials, "macro_precision"), "{:.3f}", folded=True),
        grid("Macro recall", _by_version(trials, "macro_recall"), "{:.3f}", folded=True),
    )
    page.section(
        "Train/test splits",
        f"Each ratio is the mean of {repeats} stratified draws, since one test set of a few samples says "
        "little.",
        *(
            grid(f"Accuracy, {name}", table, folded=name in SPLITS)
            for name, table in reversed(splits.items())
        ),
    )
    return page


def _published_figures(
    page: Page, trials: Trials, splits: pd.DataFrame, accuracy: pd.DataFrame, f: pd.DataFrame
) -> None:
    rows: dict[tuple[str, str], tuple[object, ...]] = {}
    studies, holds, found = set(f.index.get_level_values("study")), [], []
    for (model, version), figures in PUBLISHED.items() if DLBCL in studies else ():
        ours = _version(trials, version, study=DLBCL, model=model).interval()
        holds.append(covers(ours, figures[1]))
        found.append(f"{model} {percent(ours)}")
        for protocol, figure, table in zip(("splits", "10-fold"), figures, (splits, accuracy), strict=True):
            own = table.loc[DLBCL, model]
            rows[f"{DLBCL}, {model}, {'all' if version == ALL_GENES else 'selected'} genes", protocol] = (
                f"{figure:.2%}",
                own[version],
                own[INSIDE if version == BEFORE else version],
            )
    page.claim(
        "On Rosenwald, cross-validated accuracy is 62.91% for kNN on all genes, and 70.83% for naive Bayes "
        "and 71.25% for the SVM after selection.",
        verdict_on_all(holds),
        f"Under the slides' protocol ours is: {'; '.join(found)}." if found else "This needs rosenwald2002.",
    )
    for (study, version), (low, high) in PUBLISHED_F.items():
        if study in studies:
            columns = f.loc[study, version], f.loc[study, INSIDE if version == BEFORE else version]
            ranges = [(low, high), *((column.min(), column.max()) for column in columns)]
            name = f"{study}, range of F, {'all' if version == ALL_GENES else 'selected'} genes"
            rows[name, "10-fold"] = tuple(f"{a:.3f} to {b:.3f}" for a, b in ranges)
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["published", "ours, same protocol", INSIDE])
    table.index = pd.MultiIndex.from_tuples(table.index, names=["figure", "testing"])
    page.section(
        "The published figures",
        "Every figure that the slides' text gives. On all genes nothing is selected, so our two columns "
        "are the same.",
        grid("Accuracy, or F.", table),
    )


def _claims(page: Page, trials: Trials, studies: list[str]) -> None:
    for study, wording in ((GOLUB, "slightly"), (DLBCL, "markedly")):
        claim = f"Selection {wording} improves accuracy on {study}."
        if study not in studies:
            page.claim(claim, UNTESTED, "This needs rosenwald2002.")
            continue
        plain, leaky, honest = (_version(trials, name, study=study) for name in (ALL_GENES, BEFORE, INSIDE))
        gain = honest.gain_over(plain)
        page.claim(
            claim,
            verdict_on_gain(gain),
            f"Averaged over the four classifiers, selection inside the folds changes it by {points(gain)}, "
            f"to {honest.score():.1%}; majority guessing gets "
            f"{trials(study=study, model='majority').score():.1%}. Selection on all samples, which sees the "
            f"test labels, changes it by {points(leaky.gain_over(plain))}.",
        )
    for model, sign, wording in (("SVM", 1, "The SVM is the best"), ("tree", -1, "The tree is the worst")):
        own, others = trials(model=model), [name for name in CLASSIFIERS if name != model]
        rival = max(others, key=lambda name: sign * trials(model=name).score())
        first, second = (own, trials(model=rival))[::sign]
        gain = first.gain_over(second)
        page.claim(
            f"{wording} of the four.",
            verdict_on_gain(gain),
            f"Over all samples, with and without honest selection, it gets {own.score():.1%}. The "
            f"{'best' if sign > 0 else 'worst'} of the others, {rival}, gets "
            f"{trials(model=rival).score():.1%}: a margin of {points(gain)} in the claim's favour.",
        )
