"""Every classifier by name, Bayesian and baseline."""

from collections.abc import Callable
from typing import Any

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from models.baselines.ensembles import Bagged, Boosted
from models.baselines.logitboost import LogitBoost
from models.baselines.standard import CART, ElasticNet, LinearSVM, Logistic, Network, Ridge, Smoothed
from models.bayes.registry import MODELS, make_model
from models.errors import check_choice
from models.features.preprocess import Preprocessor
from models.features.selection import make_selector

DEFAULT_SELECTOR = "t-test"

BASELINES: dict[str, Callable[[], Any]] = {
    "logitboost": LogitBoost,
    "logitboost-loo": lambda: LogitBoost(stopping="loo"),
    "logitboost-direct": lambda: LogitBoost(multiclass="direct"),
    "adaboost": lambda: AdaBoostClassifier(n_estimators=100),
    "knn": lambda: Smoothed(KNeighborsClassifier(n_neighbors=1)),
    "naive-bayes": GaussianNB,
    "cart": lambda: Smoothed(CART()),
    "entropy-tree": lambda: Smoothed(DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)),
    "simple-logistic": lambda: LogitBoost(n_rounds=200, stopping=5, multiclass="direct", learner="line"),
    "logistic": Logistic,
    "ridge": Ridge,
    "elastic-net": ElasticNet,
    "svm": LinearSVM,
    "random-forest": lambda: Smoothed(RandomForestClassifier(n_estimators=500)),
    "nnet": Network,
    "nnet-bagged": lambda: Bagged(Network()),
    "nnet-boosted": lambda: Boosted(Network()),
}
_BAYESIAN_ENSEMBLES = {"bnn-bagged": Bagged, "bnn-boosted": Boosted}


class Standardiser(StandardScaler):
    """Standardises into float64: naive Bayes adds up thousands of genes, too many for float32."""

    def transform(self, X: Any, copy: bool | None = None) -> Any:
        return super().transform(X, copy).astype(float)


def classifier_names() -> list[str]:
    """All that ``make_classifier`` accepts."""
    return [*MODELS, *_BAYESIAN_ENSEMBLES, *BASELINES]


def configure(estimator: Any, **settings: Any) -> Any:
    """Set those of the settings that the estimator, or one inside it, has."""
    paths = {path: path.rpartition("__")[2] for path in estimator.get_params()}
    return estimator.set_params(**{path: settings[name] for path, name in paths.items() if name in settings})


def takes_raw_data(estimator: Any) -> bool:
    """Whether it is, or wraps, a Bayesian model, which does its own preprocessing."""
    return {"genes", "transform"} <= {path.rpartition("__")[2] for path in estimator.get_params()}


def bare_classifier(name: str) -> Any:
    """A named classifier with its default settings, and with no preprocessing put before a baseline."""
    check_choice("model", name, classifier_names())
    if name in BASELINES:
        return BASELINES[name]()
    if name in _BAYESIAN_ENSEMBLES:
        return _BAYESIAN_ENSEMBLES[name](make_model("bnn", inference="evidence"))
    return make_model(name)


def make_classifier(
    name: str,
    *,
    genes: int | str | None = None,
    select: str = DEFAULT_SELECTOR,
    transform: str = "auto",
    random_state: int | None = 0,
    **settings: Any,
) -> Any:
    """An unfitted classifier of raw expression values, which learns its preprocessing in ``fit``.

    Parameters
    ----------
    name : str
        One of ``classifier_names()``.
    genes : "all" or int, optional
        How many genes ``select`` keeps; by default all, or 20 for a Bayesian network.
    select : str, default="t-test"
    transform : str, default="auto"
    random_state : int, default=0
    **settings
        Such as ``prior`` or ``n_jobs``. A classifier ignores those that it does not have.

    Returns
    -------
    estimator
        A Bayesian model, or a ``Pipeline`` of ``preprocess``, ``select``, ``scale`` and ``classify``.
    """
    estimator = configure(bare_classifier(name), random_state=random_state, **settings)
    if takes_raw_data(estimator):
        configure(estimator, select=select, transform=transform)
        return estimator if genes is None else configure(estimator, genes=genes)
    genes = genes or "all"
    selector = make_selector(select, None if isinstance(genes, str) else genes)
    return Pipeline(
        [
            ("preprocess", Preprocessor(transform=transform, standardise=False)),
            ("select", "passthrough" if genes == "all" and select != "pca" else selector),
            ("scale", Standardiser()),
            ("classify", estimator),
        ]
    )
