"""Dettling and Buehlmann's simulator: realistic expression profiles with a known rule behind the labels."""

import numpy as np
import pandas as pd

from models.datasets.dataset import Dataset
from models.errors import InputError

_ACTIVE_GENES = 25
_COEFFICIENT_LIMITS = (2.0, 0.2, 0.1)
_LOG_ODDS_SD = 10.0


def simulate(
    template: pd.DataFrame, n_samples: int = 200, *, seed: int = 0, name: str = "simulated"
) -> Dataset:
    """Normal profiles with a study's means and covariance, and two classes decided by 25 of its genes.

    The log odds are ``(x'b)(1 + x'g)(1 + x'd)``, with ``b ~ U(0, 2)``, ``g ~ U(0, 0.2)``, ``d ~ U(0, 0.1)``,
    each term centred, and the product scaled to a standard deviation of 10.

    Parameters
    ----------
    template : DataFrame, samples x genes
        Log-scale expression without missing values.
    n_samples : int, default=200
    seed : int, default=0
    name : str, default="simulated"

    Returns
    -------
    Dataset
        ``genes["active"]`` marks the 25 genes, and ``samples["probability"]`` is each sample's true chance
        of being a ``case``.
    """
    values = template.to_numpy(dtype=float)
    if min(len(values), n_samples) < 2 or values.shape[1] < _ACTIVE_GENES or not np.isfinite(values).all():
        raise InputError(f"simulating needs 2 or more samples of {_ACTIVE_GENES} or more genes, none missing")
    random = np.random.default_rng(seed)
    means = values.mean(axis=0)
    # Mixing the real samples gives their covariance without ever forming that genes x genes matrix.
    deviations = (
        random.standard_normal((n_samples, len(values))) @ (values - means) / np.sqrt(len(values) - 1)
    )
    active = random.choice(values.shape[1], _ACTIVE_GENES, replace=False)
    terms = deviations[:, active] @ random.uniform(0, _COEFFICIENT_LIMITS, (_ACTIVE_GENES, 3))
    main, second, third = (terms - terms.mean(axis=0)).T
    log_odds = main * (1 + second) * (1 + third)
    probability = (1 + np.tanh(_LOG_ODDS_SD * log_odds / log_odds.std(ddof=1) / 2)) / 2
    samples = pd.Index([f"s{number + 1}" for number in range(n_samples)], name="sample")
    y = pd.Series(np.where(random.random(n_samples) < probability, "case", "control"), samples, name="label")
    return Dataset(
        X=pd.DataFrame(means + deviations, samples, template.columns),
        y=y,
        samples=pd.DataFrame({"label": y, "probability": probability.astype(str)}, samples),
        genes=pd.DataFrame({"active": np.isin(np.arange(values.shape[1]), active)}, template.columns),
        name=name,
        notes=(f"Simulated: {n_samples} samples whose class depends on {_ACTIVE_GENES} genes.",),
        positive="case",
    )
