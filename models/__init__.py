"""Bayesian classification of gene-expression data, with priors from the literature.

Names are imported on first use, so that a command pays only for the libraries it needs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "Dataset": "datasets",
    "load_dataset": "datasets",
    "read_dataset": "datasets",
    "load_prior": "literature",
    "rank_genes": "literature",
    "GDP": "distributions.gdp",
    "Sweep": "inference.step",
    "LSBGG": "bayes.lsbgg",
    "SBGG": "bayes.lsbgg",
    "BLR": "bayes.blr",
    "Horseshoe": "bayes.horseshoe",
    "BNN": "bayes.bnn",
    "load": "bayes.storage",
    "analyse": "workflows.analysis",
    "predict_samples": "workflows.predict",
    "compare_models": "workflows.compare",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'models' has no attribute {name!r}")
    return getattr(import_module(f"models.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
