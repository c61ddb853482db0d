"""Held-out log loss, AUC and time of default LSBGG beside its peers, on the same folds and preprocessing.

The peers from R are timed on fitting alone; LSBGG's time includes preprocessing and its error checks.
"""

import tempfile
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import models
from benchmarks.common import (
    CORES,
    has_r_package,
    header,
    row,
    run_r,
    studies_parser,
    study,
    timed,
    write_for_r,
)
from models.evaluation.crossval import CrossValidation
from models.evaluation.metrics import calibration, point_estimate
from models.features.preprocess import Preprocessor
from models.workflows.classifiers import make_classifier
from models.workflows.study import prepare

# name: the studies that can serve, best first, and how to read them
TASKS: dict[str, dict[str, tuple[list[str], dict[str, object]]]] = {
    "panel": {
        "Golub": (["golub1999", "golub"], {}),
        "Alon": (["alon"], {}),
        "Shipp": (["shipp2002"], {}),
        "West ER": (["west2001"], {}),
        "West nodal": (["west-nodal"], {}),
        "Beer stage": (["beer2002"], {}),
        "van 't Veer": (["vantveer2002"], {}),
        "Rosenwald": (["rosenwald2002"], {}),
    },
    "others": {
        "Beer survival": (["beer2002"], {"target": "status"}),
        "Beer sex": (["beer2002"], {"target": "sex"}),
        "van 't Veer ER": (["vantveer2002"], {"target": "er_positive", "missing": ["missing"]}),
        "Bhattacharjee AD, SQ": (["bhattacharjee2001_filtered"], {"where": "label=AD,SQ"}),
        "Yeoh BCR-ABL, hyperdiploid": (
            ["yeoh2002_filtered"],
            {"missing": ["TEL-AML", "T-ALL", "E2A-PBX1", "MLL"]},
        ),
        "Pickrell sex": (["pickrell2010_rnaseq"], {}),
    },
    "more": {
        "Singh": (["singh2002"], {}),
        "Chiaretti BCR-ABL": (["chiaretti2004"], {"missing": ["ALL1/AF4", "E2A/PBX1", "NUP-98", "p15/p16"]}),
        "Chiaretti lineage": (["chiaretti2004"], {"target": "lineage"}),
        "Chiaretti relapse": (["chiaretti2004"], {"target": "relapse"}),
        "Chiaretti resistance": (["chiaretti2004"], {"target": "mdr"}),
        "Bushel dose": (["bushel2007"], {}),
        "Khan, 4 classes": (["khan2001"], {}),
        "Dyrskjot, 5 classes": (["dyrskjot2004"], {"target": "outcome"}),
        "TCGA breast, 3 classes": (["tcga"], {}),
        "stem cells, 3 classes": (["stemcells"], {}),
    },
    # No default was chosen with these in view. more_studies.R gives the sources of "more" and "unseen".
    "unseen": {
        "Hu ER": (["hu2006"], {}),
        "Hu grade, 3 classes": (["hu2006"], {"target": "grade"}),
        "GSE4335 ER": (["gse4335"], {}),
        "GSE4335 nodes": (["gse4335"], {"target": "nodes"}),
        "GSE3143 ER": (["gse3143"], {}),
        "Bullinger survival": (["bullinger"], {}),
        "Lenz survival": (["lenz2008"], {}),
        "Garber AD, SQ": (["garber2001"], {}),
        "Perou chemotherapy": (["perou2000"], {}),
        "Salmon-Ceron, 4 classes": (["salmonceron2010"], {}),
        "tissues, 5 classes": (["tissues"], {}),
        "Trapnell, 4 classes": (["trapnell"], {}),
    },
    "classes": {
        "Alizadeh": (["alizadeh"], {}),
        "NCI60": (["nci60"], {}),
        "Yeoh": (["yeoh2002_filtered"], {}),
    },
}
GLMNET = {"glmnet": 0.5, "glmnet-lasso": 1.0}


def glmnet(validation: CrossValidation, alpha: float) -> tuple[pd.DataFrame, float]:
    codes, n_folds = np.searchsorted(validation.classes, validation.y), len(validation.splits)
    with tempfile.TemporaryDirectory() as name:
        for fold, split in enumerate(validation.splits, 1):
            preprocessor = Preprocessor()
            write_for_r(
                Path(name, f"train{fold}"), preprocessor.fit_transform(validation.X.iloc[split.train])
            )
            write_for_r(Path(name, f"test{fold}"), preprocessor.transform(validation.X.iloc[split.test]))
            write_for_r(Path(name, f"y{fold}"), codes[split.train, None])
        seconds = run_r("glmnet.R", name, n_folds, alpha, CORES)
        return validation.table(
            [np.loadtxt(Path(name, f"p{fold + 1}"), ndmin=2) for fold in range(n_folds)]
        ), seconds


def cross_validate(validation: CrossValidation, name: str) -> tuple[pd.DataFrame, float, float]:
    """Held-out predictions, seconds, and the Monte Carlo error of the log loss."""
    if name in GLMNET:
        return *glmnet(validation, GLMNET[name]), 0.0
    estimator = models.LSBGG(calibrate=False) if name == "uncalibrated" else make_classifier(name)
    with threadpool_limits(1):
        held_out, seconds = timed(lambda: validation.run(estimator))
    return held_out.predictions, seconds, held_out.log_loss_error


def measure(data: models.Dataset, names: list[str], repeats: int) -> dict[str, dict[str, float]]:
    """Each repeat is a 10-fold cross-validation of its own, as a user would run and wait for."""
    prepared = prepare(data, repeats=repeats)
    runs: dict[str, list[tuple[pd.DataFrame, float, float]]] = {name: [] for name in names}
    for repeat, splits in groupby(prepared.splits, attrgetter("repeat")):
        validation = CrossValidation(
            prepared.X, prepared.y, list(splits), prepared.units, seed=repeat, jobs=CORES
        )
        for name in names:
            runs[name].append(cross_validate(validation, name))
    results = {}
    for name in names:
        tables, seconds, errors = zip(*runs[name], strict=True)
        table = pd.concat(tables, ignore_index=True)
        results[name] = {metric: point_estimate(table, metric) for metric in ("log_loss", "auc")} | {
            "error": 1 - point_estimate(table, "accuracy"),
            "slope": calibration(table, positive=None).slope if prepared.y.nunique() == 2 else np.nan,
            "seconds": float(np.mean(seconds)),
            "monte_carlo": max(errors),
        }
    return results


def main() -> None:
    parser = studies_parser(__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--models",
        default="lsbgg,uncalibrated,glmnet,glmnet-lasso,ridge,svm,random-forest",
        help="glmnet, glmnet-lasso, uncalibrated (LSBGG) or any classifier",
    )
    arguments = parser.parse_args()
    names = [name for name in arguments.models.split(",") if name not in GLMNET or has_r_package("glmnet")]
    golub = models.load_dataset("golub")
    measure(golub.take(np.r_[:8, 30:38]), ["lsbgg"], 1)  # loads the compiled sampler
    for group in arguments.tasks:
        header(
            group, "model", "log loss", "AUC", "error", "calibration slope", "seconds", "Monte Carlo error"
        )
        results = []
        for task, (sources, options) in TASKS[group].items():
            found = (study(source, arguments.studies, **options) for source in sources)
            if (data := next(filter(None, found), None)) is not None:
                results.append(pd.DataFrame(measure(data, names, arguments.repeats)).T)
                for name, figures in results[-1].iterrows():
                    row(task, name, *map(float, figures))
        for name, figures in (
            pd.concat(results).groupby(level=0, sort=False).mean().iterrows() if results else ()
        ):
            row("mean", name, *map(float, figures))
        if results and (peers := [name for name in names if name not in ("lsbgg", "uncalibrated")]):
            best = [figures.loc[peers].sort_values("log_loss").iloc[0] for figures in results]
            row("mean", "the best peer of each task, in hindsight", *map(float, pd.DataFrame(best).mean()))


if __name__ == "__main__":
    main()
