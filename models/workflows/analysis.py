"""One model on one data set: the fit, its controls, and their cross-validation on shared folds."""

import warnings
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from joblib import cpu_count
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from models.bayes.base import BayesianClassifier
from models.bayes.labels import model_order
from models.bayes.registry import MODELS, make_model
from models.datasets import Dataset, read_dataset
from models.errors import InputError
from models.evaluation import panels
from models.evaluation.crossval import CrossValidation, HeldOut
from models.evaluation.predictions import majority_predictions
from models.report.roles import COVARIATES, MAJORITY, MODEL, PAPER_COUNT, PLAIN, SHUFFLED
from models.workflows.analysis_result import Analysis
from models.workflows.study import Study, prepare


def make_estimator(model: Any, parameters: dict[str, Any]) -> Any:
    """An unfitted estimator from a name or an estimator; a parameter that it lacks is refused."""
    if not isinstance(model, str):
        estimator, name = clone(model), type(model).__name__
    elif (name := model.lower()) in MODELS:
        estimator = make_model(name)
    else:
        from models.workflows.classifiers import make_classifier

        parameters = dict(parameters)
        shared = {key: parameters.pop(key) for key in ("genes", "select", "transform") if key in parameters}
        estimator = make_classifier(name, **shared)
    if unknown := parameters.keys() - estimator.get_params().keys():
        raise InputError(f"the model {name} has no setting {', '.join(sorted(unknown))}")
    estimator.set_params(**parameters)
    if isinstance(estimator, BayesianClassifier):
        estimator.check_settings()
    return estimator


def _threshold(study: Study, threshold: float | str | None, miss_cost: float | None) -> float | str | None:
    if miss_cost is not None:
        if threshold is not None or not 0 < miss_cost < 1e9:
            raise InputError("give either a threshold or a miss cost above 0")
        threshold = 1 / (1 + miss_cost)
    if threshold is None:
        return None
    if study.positive is None:
        raise InputError(f"a threshold applies to two classes, but there are {study.y.nunique()}")
    if threshold != "cv" and not (isinstance(threshold, Real) and 0 < threshold < 1):
        raise InputError(f"the threshold must be cv or a probability between 0 and 1, not {threshold!r}")
    training = [study.y, *(study.y.iloc[split.train] for split in study.splits)]
    if threshold == "cv" and min(labels.value_counts().min() for labels in training) < 3:
        raise InputError("choosing a threshold needs 3 samples of each class in every training set")
    return threshold


def _rivals(estimator: Any, study: Study, controls: bool, seed: int) -> dict[str, Any]:
    """The same model with one ingredient changed, by role."""
    from models.literature import load_prior

    rivals = {}
    if (literature := estimator.literature_for(study.data.X)) is not None:
        rivals[PLAIN] = estimator.without_literature(literature)
        if controls:
            prior = load_prior(literature.name if str(estimator.prior) == "default" else estimator.prior)
            rivals[SHUFFLED] = clone(estimator).set_params(prior=prior.shuffled(seed))
            rivals[PAPER_COUNT] = clone(estimator).set_params(prior="paper-count")
            rivals[PAPER_COUNT].literature_for(study.data.X)
    elif controls:
        raise InputError("the controls test a literature prior, and this fit has none")
    if study.covariates:
        shared = {name: getattr(estimator, name) for name in ("covariates", "positive", "order", "link")}
        rivals[COVARIATES] = make_model("sbgg", genes=[], **shared)
    return rivals


def analyse(
    data: Dataset | str = "golub",
    model: Any = "lsbgg",
    *,
    positive: str | None = None,
    covariates: Sequence[str] = (),
    cv: int = 10,
    repeats: int = 1,
    folds: str | None = None,
    groups: str | None = None,
    threshold: float | str | None = None,
    miss_cost: float | None = None,
    prevalence: float | None = None,
    controls: bool = False,
    panel_curve: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
    say: Callable[[str], object] = lambda _: None,
    **parameters: Any,
) -> Analysis:
    """Fit a model, and cross-validate it with and without the literature: the fit command, in Python.

    Parameters
    ----------
    data : Dataset or str
        A data set, or what ``read_dataset`` takes.
    model : str or estimator
    positive : str, optional
        The class whose sensitivity is reported.
    covariates : list of str
        Annotation columns that get unshrunk terms.
    cv, repeats : int
        The number of folds (0 for none), and of fresh shuffles.
    folds, groups : str, optional
        Annotation columns: values to hold out in turn, and values to keep together.
    threshold : float or "cv", optional
        The probability from which the positive class is called; "cv" chooses it inside the training data.
    miss_cost : float, optional
        Sets the threshold instead: how many false alarms cost as much as one missed positive.
    prevalence : float, optional
        The share of positives at which predictive values are given.
    controls : bool
        Also cross-validate with a shuffled ranking, and with the paper count.
    panel_curve : bool
        Also cross-validate small panels of genes.
    seed, jobs, progress
        The numbers depend on the seed, but not on the number of threads.
    say : callable
        Receives each choice, as a sentence, when it is made.
    **parameters
        Of the estimator, such as ``prior``, ``genes``, ``panel`` or ``inference``.
    """
    estimator, jobs = make_estimator(model, parameters), jobs or cpu_count()
    bayesian = isinstance(estimator, BayesianClassifier)
    data = data if isinstance(data, Dataset) else read_dataset(data)
    if bayesian:
        positive = estimator.positive if positive is None else positive
        covariates = covariates or estimator.covariates
        threshold = estimator.threshold if threshold is None else threshold
        if estimator.order is not None and data.y is not None and positive is None and data.y.nunique() == 2:
            classes = sorted(data.y.unique())
            positive = classes[model_order(classes, None, estimator.order)[1][1]]
    elif covariates or controls or panel_curve or not cv:
        raise InputError("covariates, controls, panels and --cv 0 need a Bayesian model")
    if not cv and (controls or panel_curve):
        raise InputError("the controls and the panel curve need cross-validation")
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(f"the prevalence must be between 0 and 1, not {prevalence}")
    resampling = {"cv": cv, "repeats": repeats, "folds": folds, "groups": groups, "seed": seed}
    study = prepare(data, positive=positive, covariates=covariates, **resampling)  # type: ignore[arg-type]
    threshold = _threshold(study, threshold, miss_cost)
    if prevalence is not None and study.positive is None:
        raise InputError(f"a prevalence applies to two classes, but there are {study.y.nunique()}")
    estimators = {MODEL: estimator}
    if bayesian:
        estimator.set_params(
            positive=study.positive, covariates=study.covariates, n_jobs=jobs, progress=progress
        )
        estimator.set_params(random_state=seed if estimator.random_state is None else estimator.random_state)
        estimator.check_classes(sorted(study.y.unique()))
        if panel_curve:
            clone(estimator).set_params(panel=1).check_settings()
        estimators |= _rivals(estimator, study, controls, seed)
    else:
        from models.workflows.classifiers import configure

        configure(estimator, random_state=seed)
    validation = CrossValidation(
        study.X, study.y, study.splits, study.units, study.positive, threshold, seed, jobs, progress
    )
    settings = resampling | {"threshold": threshold, "prevalence": prevalence, "controls": controls}
    result = Analysis(study, model if isinstance(model, str) else type(model).__name__, estimator, settings)

    # Folds and chains already fill the cores, and the results report convergence themselves.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for line in [result.description, *study.notes]:
            say(line)
        if bayesian:
            result.model = clone(estimator).fit(study.X, study.y, study.units)
            result.model.threshold = validation.threshold_for(estimator, slice(None))
            for line in result.notes[len(study.notes) :]:
                say(line)
            if PLAIN in estimators:
                result.plain = clone(estimators[PLAIN]).fit(study.X, study.y, study.units)
        if study.splits:
            result.held_out = {
                role: validation.run(each, f"folds: {role}") for role, each in estimators.items()
            }
            result.held_out[MAJORITY] = HeldOut(majority_predictions(study.y, study.splits), 0.0)
        if panel_curve:
            whole = (
                result.held_out[MODEL]
                if estimator.panel is None
                else validation.run(clone(estimator).set_params(panel=None))
            )
            result.panel_curve = panels.panel_curve(validation, estimator, whole.predictions)
    return result
