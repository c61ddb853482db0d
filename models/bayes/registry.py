"""The Bayesian models by the names that commands use."""

from importlib import import_module
from typing import Any

from models.errors import check_choice

# name: module in models.bayes, class, and the parameters that the name fixes
MODELS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "lsbgg": ("lsbgg", "LSBGG", {}),
    "sbgg": ("lsbgg", "SBGG", {}),
    "blr": ("blr", "BLR", {}),
    "blr-laplace": ("blr", "BLR", {"family": "laplace"}),
    "horseshoe": ("horseshoe", "Horseshoe", {}),
    "bnn": ("bnn", "BNN", {}),
}


def model_class(name: str) -> Any:
    check_choice("model", name, MODELS)
    module, class_name, _ = MODELS[name]
    return getattr(import_module(f"models.bayes.{module}"), class_name)


def make_model(name: str, **params: Any) -> Any:
    """An unfitted estimator."""
    return model_class(name)(**MODELS[name][2] | params)


def name_of(model: object) -> str:
    """The first name under which a model's class, or its nearest parent, is listed."""
    classes = [parent.__name__ for parent in type(model).__mro__]
    return next(name for wanted in classes for name, (_, listed, _) in MODELS.items() if listed == wanted)
