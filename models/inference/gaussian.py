"""A normal prior on more genes than samples has only n dimensions that the data can inform."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.features.components import principal_components
from models.inference.regression import Regression, Shrinkage


def reducible(regression: Regression) -> bool:
    prior = regression.prior
    plain = not prior.rankings and prior.mean is None and prior.p_up is None and regression.components is None
    return prior.family == "normal" and plain and regression.X.shape[1] > regression.X.shape[0]


def reduce(
    regression: Regression, rng: np.random.Generator
) -> tuple[Regression, Callable[[dict[str, Floats]], dict[str, Floats]]]:
    """The same posterior on principal components, and the function that turns its draws into genes'."""
    prior = regression.prior
    scores, loadings = principal_components(regression.X * prior.weight)
    loadings = loadings.astype(np.float32)
    no_genes = Shrinkage("normal", np.empty(0), np.empty(0))
    reduced = replace(
        regression, X=regression.X[:, :0], prior=no_genes, components=scores, log_spread=prior.log_total
    )

    def expand(draws: dict[str, Floats]) -> dict[str, Floats]:
        """Outside the span of the samples, the posterior is the prior."""
        background = draws.pop("background")
        beta = rng.standard_normal((*background.shape[:-1], len(loadings)), dtype=np.float32)
        for chain, informed in zip(beta, background.astype(np.float32), strict=True):
            rows = chain.reshape(-1, len(loadings))
            rows += (informed.reshape(len(rows), -1) - rows @ loadings) @ loadings.T
        if "log_spread" in draws:
            draws["log_total"] = draws.pop("log_spread")
        total = np.exp(draws.get("log_total", np.full(beta.shape[:2], prior.log_total.mean)))
        beta *= total.reshape(*total.shape, *[1] * (beta.ndim - 2)).astype(np.float32)
        beta *= prior.weight.astype(np.float32)
        return draws | {"beta": beta}

    return reduced, expand
