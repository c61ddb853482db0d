"""Compare gene selectors and classifiers on shared splits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib

from models.errors import InputError, check_choice
from models.workflows.grid import run_grid
from models.workflows.grid_plan import Plan, check_plan, listed, make_cells, make_estimators
from models.workflows.grid_result import Comparison
from models.workflows.grid_runner import Runner
from models.workflows.grid_sources import named_datasets
from models.workflows.grid_studies import Protocol, make_studies

RANKING_METRICS = ("balanced_accuracy", "accuracy", "auc", "log_loss", "brier")


def compare_models(
    data: Any = "golub",
    models: str | Sequence[Any] | Mapping[str, Any] = ("ridge", "svm", "logitboost"),
    *,
    select: str | Sequence[str] | None = None,
    genes: int | str | Sequence[int | str] | None = None,
    cv: int | str = 10,
    repeats: int = 1,
    split: float | None = None,
    folds: str | None = None,
    test_on: str | None = None,
    groups: str | None = None,
    studies: str = "separate",
    adjust: str | Sequence[str] | None = None,
    lab: str | None = None,
    also_select_before_splitting: bool = False,
    permutations: int = 0,
    metric: str = "balanced_accuracy",
    positive: str | None = None,
    transform: str = "auto",
    prior: Any = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: bool = True,
) -> Comparison:
    """Test every data set x selector x gene count x model on the same splits, beside majority guessing.

    Preprocessing, selection and tuning are all learned from the training samples of each split.

    Parameters
    ----------
    data : name, path or Dataset; or a list or mapping of them
        ``"simulated:alon"`` is Dettling's simulation built on the study ``alon``.
    models : names, or a mapping of labels to names or estimators
        An estimator needs ``predict_proba``. A Bayesian one gets raw values, any other standardised ones.
    select : selector names, optional
        By default ``t-test`` if there is a gene count, and otherwise ``none``.
    genes : counts, "all" or "tune", optional
        By default 200 for a selector; ``paife`` and ``pca`` then choose their own size.
    cv : int or "loo", default=10
    repeats : int, default=1
    split : float, optional
        Instead of folds, train on this share of the samples and test on the rest.
    folds, test_on : str, optional
        Hold out each value of the annotation column ``folds`` in turn, or only the value ``test_on``.
    groups : str, optional
        An annotation column, such as the patient, whose samples stay on one side of every split.
    studies : "separate", "pooled" or "transfer", default="separate"
        Data sets one by one, joined over their shared genes, or each tested after training on the rest.
    adjust, lab : str, optional
        Annotation columns: the fixed factors of ``anova-adjusted``, and the random one of ``anova-mixed``.
    also_select_before_splitting : bool, default=False
        Also choose genes on all samples, which flatters, and show that score beside the honest one.
    permutations : int, default=0
        Repeat the whole grid on this many shuffles of the labels.
    metric : str, default="balanced_accuracy"
        What ranks and tests the methods; or ``accuracy``, ``auc``, ``log_loss`` or ``brier``.
    positive, transform, prior : optional
        The positive class, the preprocessing, and the literature prior of ``lsbgg``.
    seed : int, default=0
    jobs : int, optional
        Processes; by default one for each core. The numbers do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    out : path, optional
        A folder for the report and tables. It also keeps each finished fit, so a second call resumes.
    progress : bool, default=True

    Examples
    --------
    >>> result = compare_models("alon", ["svm", "knn"], genes=[10, 200], jobs=1)
    >>> result.table("error", rows="model", columns="genes").shape
    (3, 3)
    """
    check_choice("ranking metric", metric, RANKING_METRICS)
    if permutations < 0 or seed < 0 or (jobs is not None and jobs < 1):
        raise InputError("permutations and seed must be at least 0, and jobs at least 1")
    estimators = make_estimators(models, prior, seed)
    cells = make_cells(estimators, select, genes, also_select_before_splitting)
    plan = Plan(cells, estimators, listed(adjust), lab)
    protocol = Protocol(cv, repeats, split, folds, test_on, groups, seed)
    tasks = make_studies(named_datasets(data, seed), studies, protocol, transform, positive)
    check_plan(plan, tasks)
    shuffled = [study.permuted(number) for study in tasks for number in range(permutations)]
    with Runner(
        None if out is None else Path(out), jobs or joblib.cpu_count(), scheduler, progress
    ) as runner:
        outcomes, null_outcomes = run_grid(plan, tasks, shuffled, runner)
    settings = vars(protocol) | {
        "models": {label: " ".join(repr(estimator).split()) for label, estimator in estimators.items()},
        "select": listed(cell.selector for cell in cells),
        "genes": listed(cell.genes for cell in cells),
        "studies": studies,
        "adjust": plan.adjust,
        "lab": lab,
        "also_select_before_splitting": also_select_before_splitting,
        "permutations": permutations,
        "metric": metric,
        "transform": transform,
    }
    result = Comparison(tasks, outcomes, null_outcomes, metric, settings)
    if out is not None:
        result.save(out)
    return result
