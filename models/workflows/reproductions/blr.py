"""Avali, Cooper and Gopalakrishnan (2014): Bayesian logistic regression against seven other classifiers."""

from typing import Any

import numpy as np
import pandas as pd

import models
from models.evaluation.significance import across_datasets
from models.workflows.classifiers import bare_classifier, configure
from models.workflows.reproductions.page import (
    DISAGREES,
    Exhibit,
    Page,
    covers,
    grid,
    points,
    stacked,
    verdict_on_all,
)
from models.workflows.reproductions.plots import plot_dots
from models.workflows.reproductions.run import Run, published
from models.workflows.reproductions.trials import BEFORE, INSIDE, Trials

FOLDERS = ("beer2002", "golub1999", "rosenwald2002", "shipp2002", "vantveer2002")
MAIN = "B-LRGP1"
# The paper's Table 1, in its order: the class sizes, and the variables that PAIFE kept.
TABLE_1 = pd.DataFrame(
    {
        "Alon": (40, 21, 1972),
        "Beer": (69, 17, 858),
        "Bigbee": (66, 139, 15),
        "Golub": (47, 25, 2288),
        "Hedenfalk": (18, 18, 1880),
        "Iizuka": (20, 40, 699),
        "Rosenwald": (138, 102, 1084),
        "Shipp": (58, 19, 1927),
        "van 't Veer": (44, 34, 4251),
        "Welsh": (35, 4, 1230),
        "Yeoh": (201, 48, 1166),
        "LungSPORE": (184, 401, 12),
    },
    index=["first", "second", "kept"],
).T.rename_axis("study")
TITLES = {"accuracy": "accuracy", "bacc": "'BACC'", "auc": "'AUC'"}
METRICS = {"accuracy": "accuracy", "bacc": "balanced_accuracy", "auc": "auc"}
LIMITS = [
    "Six of the twelve data sets could not be had: Bigbee, Iizuka, Welsh, LungSPORE, Yeoh's prognostic "
    "label, and the 36 samples that the paper lists under Hedenfalk.",
    "Alon here is the public set of 62 samples and 2,000 genes, not the paper's 61 and 6,584, and a "
    "patient's tumour and normal sample may fall in different folds. Beer has 7,129 genes, not 5,372, and "
    "its label, death within 24 months, is a guess that gives the paper's class sizes.",
    "PAIFE's definition could not be had. Ours is a reconstruction, and need not keep the paper's genes.",
    "The classifiers follow WEKA's but are not WEKA. J48 is an unpruned entropy tree, the SVM calls by "
    "Platt's probabilities, the forest has 100 trees, and B-LR runs to its mode where WEKA stops early.",
    "Values are not logged, since the paper mentions no log. Its folds are unknown; ours are one stratified "
    "draw, shared by every column.",
]


def published_scores(name: str) -> pd.DataFrame:
    """Table 2, 3 or 4, as fractions by study and classifier."""
    return published("avali_scores").loc[name].set_axis(TABLE_1.index) / 100


def implied_metrics() -> pd.DataFrame:
    """For each study, the confusion matrix with B-LR's published accuracy that comes nearest its 'AUC'."""
    accuracy, bacc, auc = (published_scores(name)[MAIN] for name in TITLES)
    rows = {}
    for study, first, second, _ in TABLE_1.itertuples():
        errors = round((1 - accuracy[study]) * (first + second))
        missed = np.arange(max(0, errors - second + 1), min(errors, first - 1) + 1)
        a, b = first - missed, second - (errors - missed)
        balanced, precision = (a / first + b / second) / 2, (a / (a + second - b) + b / (b + missed)) / 2
        best = np.lexsort([abs(precision - bacc[study]), abs(balanced - auc[study]).round(9)])[0]
        rows[study] = auc[study], balanced[best], bacc[study], precision[best]
    columns = ["published 'AUC'", "balanced accuracy", "published 'BACC'", "mean precision"]
    table = pd.DataFrame(rows.values(), TABLE_1.index, columns)
    # The paper rounds 'AUC' to a tenth of a point.
    gaps = table.iloc[:, [0, 2]].to_numpy() - table.iloc[:, [1, 3]].to_numpy()
    return table.assign(match=(abs(gaps) < 0.00051).all(axis=1))


def _classifiers(run: Run) -> dict[str, Any]:
    return {
        MAIN: models.BLR(scale="norm", inference="map"),
        "B-LRGP2": models.BLR(scale="cv", inference="map"),
        "B-LRLP": models.BLR(scale="norm", inference="map", family="laplace"),
        "J48": "entropy-tree",
        "NB": "naive-bayes",
        "LRsimple": "simple-logistic",
        "LRridge": "logistic",
        "CART": "cart",
        "SVM": "svm",
        "RF": configure(bare_classifier("random-forest"), n_estimators=run.size(100, 10)),
    }


def report(run: Run) -> Page:
    page = Page(
        "Bayesian logistic regression against seven classifiers",
        "Avali, Cooper and Gopalakrishnan (2014), Application of Bayesian Logistic Regression to Mining "
        "Biomedical Data. B-LRGP1 has a Gaussian prior, B-LRGP2 a cross-validated one, and B-LRLP a "
        "Laplace prior.",
        LIMITS,
    )
    data = run.studies(("Alon", None, "alon"))
    data |= run.studies(("Beer", "beer2002", None), target="dead_within_24_months")
    data |= run.studies(
        ("Golub", "golub1999", "golub"),
        ("Rosenwald", "rosenwald2002", None),
        ("Shipp", "shipp2002", None),
        ("van 't Veer", "vantveer2002", None),
    )
    classifiers = _classifiers(run)
    trials = run.compare(data, classifiers, select="paife", transform="none", both=True)

    def versions(name: str, metric: str) -> dict[str, pd.DataFrame]:
        ours = (
            trials(leaky, model=list(classifiers)).table("study", "model", metric) for leaky in (True, False)
        )
        return dict(
            zip(("published", BEFORE, INSIDE), (published_scores(name).loc[list(data)], *ours), strict=True)
        )

    _accuracy(page, trials, versions("accuracy", "accuracy"))
    _mislabelled(page, trials, versions("bacc", "macro_precision"), versions("auc", "balanced_accuracy"))
    _tests(page, trials, list(classifiers))
    return page


def _with_means(versions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    means = {name: table.mean().to_frame("mean").T.rename_axis("study") for name, table in versions.items()}
    return stacked({name: pd.concat([table, means[name]]) for name, table in versions.items()})


def _accuracy(page: Page, trials: Trials, versions: dict[str, pd.DataFrame]) -> None:
    main = pd.DataFrame({name: table[MAIN] for name, table in versions.items()})
    main["majority"] = trials(model="majority").table("study", "model")["majority"]
    means, leak = main.mean(), main[BEFORE] - main[INSIDE]

    def missed(leaky: bool) -> list[str]:
        ours = {study: trials(leaky, study=study, model=MAIN).interval() for study in main.index}
        return [study for study in ours if not covers(ours[study], main.at[study, "published"])]

    outside, unmet = missed(True), missed(False)
    gaps = "; ".join(f"{s} {main.at[s, 'published']:.1%} against {main.at[s, BEFORE]:.1%}" for s in outside)
    page.claim(
        f"B-LR's accuracy averages {means['published']:.1%} on these {len(main)} studies.",
        verdict_on_all([study not in outside for study in main.index]),
        "Under the paper's protocol, which filters genes before cross-validation, ours is "
        f"{means[BEFORE]:.1%}. The published figure is outside our interval for {len(outside)} of them"
        + (
            f" ({gaps}). Our filter is a reconstruction, and not every data set is the paper's version."
            if gaps
            else "."
        ),
    )
    flattery, worst = trials(True, model=MAIN).gain_over(trials(model=MAIN)), leak.idxmax()
    page.claim(
        "Those figures estimate accuracy on new samples.",
        DISAGREES if flattery.lower > 0 else verdict_on_all([study not in unmet for study in main.index]),
        f"With the filter inside the folds the mean is {means[INSIDE]:.1%}, against {means['majority']:.1%} "
        "for majority guessing. Over all samples, letting the filter see the test labels changes accuracy "
        f"by {points(flattery)}; on {worst} it gives {main.at[worst, BEFORE]:.1%} in place of "
        f"{main.at[worst, INSIDE]:.1%}.",
    )
    kept = {o.study.name: o.fits[0]["n_genes"] for o in trials(True, model=MAIN).outcomes}
    counts = pd.DataFrame({"published": TABLE_1.loc[list(kept), "kept"], "ours": kept}).rename_axis("study")
    page.section(
        "Table 2: accuracy, and the leak",
        "The paper filtered each whole data set by its labels (PAIFE) and then cross-validated, so the test "
        "samples helped to choose the genes. We do the same, and then repeat the filter inside each fold.",
        Exhibit("B-LRGP1 on each study.", figure=plot_dots(main, "accuracy")),
        grid("Accuracy in cross-validation.", _with_means(versions)),
        grid("Genes that the filter keeps from all samples", counts, folded=True),
    )


def _mislabelled(
    page: Page, trials: Trials, precision: dict[str, pd.DataFrame], balanced: dict[str, pd.DataFrame]
) -> None:
    implied = implied_metrics()
    page.claim(
        "Table 3 is balanced accuracy, and Table 4 is AUC.",
        verdict_on_all([implied["match"].mean() < 0.5]),
        f"For B-LRGP1 on {implied['match'].sum()} of the {len(implied)} data sets, one confusion matrix "
        "with the published accuracy gives Table 3 as the mean of the two precisions and Table 4 as "
        "balanced accuracy, which is the AUC of calls without probabilities.",
    )
    names = list(balanced[INSIDE])
    areas = {
        name: trials(name == BEFORE, model=names).table("study", "model", "auc") for name in (BEFORE, INSIDE)
    }
    page.section(
        "Tables 3 and 4: the mislabelled metrics",
        "The published accuracy and class sizes fix the number of errors. Sharing those between the "
        "classes gives every possible confusion matrix, and the nearest is shown. This uses the paper's "
        "figures alone. It concerns B-LRGP1: for a classifier that gave probabilities, Table 4 may be a "
        "true AUC.",
        grid(
            "The published figures, and what they equal.",
            implied.replace({"match": {True: "yes", False: "no"}}),
            "{:.2%}",
        ),
        grid("Table 3 ('BACC') beside our mean precision", _with_means(precision), folded=True),
        grid("Table 4 ('AUC') beside our balanced accuracy", _with_means(balanced), folded=True),
        grid(
            "Table 4 ('AUC') beside our true AUC",
            _with_means({"published": balanced["published"]} | areas),
            folded=True,
        ),
    )


def _tests(page: Page, trials: Trials, names: list[str]) -> None:
    printed, exhibits = published("avali_tests"), []
    for name, metric in METRICS.items():
        scores = {"recomputed": published_scores(name)}
        scores |= {
            key: trials(key == BEFORE, model=names).table("study", "model", metric)
            for key in (BEFORE, INSIDE)
        }
        tests = {"published": printed[name].unstack("test").add_prefix("p_").loc[names[1:]]}
        tests |= {key: across_datasets(table, MAIN) for key, table in scores.items()}
        table = stacked(tests)[["difference", "p_t", "p_wilcoxon", "p_t_holm", "p_wilcoxon_holm"]]
        table["difference"] *= 100
        table.columns = ["lead, points", "p, t", "p, Wilcoxon", "Holm, t", "Holm, Wilcoxon"]
        caption = f"The paper's {TITLES[name]} and our {metric.replace('_', ' ').replace('auc', 'AUC')}"
        exhibits.append(grid(caption, table, "{:.2f}", folded=name != "accuracy"))

    beaten = [name for name, p in printed.loc["t", "accuracy"].items() if p < 0.05]
    corrected = across_datasets(published_scores("accuracy"), MAIN)["p_t_holm"].lt(0.05).sum()
    gains = {name: trials(model=MAIN).gain_over(trials(model=name)) for name in [*beaten, "SVM"]}
    page.claim(
        f"B-LRGP1 is significantly more accurate than {', '.join(beaten)}.",
        verdict_on_all([gains[name].lower > 0 for name in beaten]),
        "With genes chosen inside the folds, its lead over all samples is: "
        + "; ".join(f"{name} {points(gains[name])}" for name in beaten)
        + f". Of the paper's own {len(beaten)} significant t-tests, {corrected} survive Holm's correction.",
    )
    page.claim(
        "B-LRGP1 is on a par with the SVM.",
        verdict_on_all([covers(gains["SVM"], 0)]),
        f"With genes chosen inside the folds, it differs by {points(gains['SVM'])}.",
    )
    page.section(
        "Tables 5 and 6: tests across data sets",
        "'Recomputed' uses the paper's own 12 rows. B-LRGP1 against each other classifier, by paired t and "
        "Wilcoxon tests with one value for each data set, and after Holm's correction for nine "
        "comparisons. We have fewer data sets than the paper, so our tests are weaker: with under six, "
        "Wilcoxon's cannot reach 0.05.",
        *exhibits,
    )
