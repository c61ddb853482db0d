"""The regularised horseshoe (Piironen and Vehtari 2017), with a slab of fixed width.

y ~ Bernoulli(sigmoid(intercept + X beta))
beta_j ~ Normal(0, local_j / sqrt(1 + (local_j / slab)^2))
local_j = scale_j * lambda_j, lambda_j ~ HalfCauchy(1)
scale_j = total * softmax(trust * z)_j, log total ~ Normal(1, 1)
"""

from typing import Any, ClassVar

import numpy as np

from models.bayes.base import Training
from models.bayes.linear import LinearClassifier
from models.bayes.settings import check_number, parameters
from models.errors import InputError
from models.inference.regression import Normal, Shrinkage

# The median total makes about five genes active, as LSBGG's does.
LOG_TOTAL = Normal(1.0, 1.0)


@parameters
class Horseshoe(LinearClassifier):
    """Sparse Bayesian classification with the regularised horseshoe prior.

    Takes the parameters of `models.bayes.settings.Settings`, and these.

    Parameters
    ----------
    scale : float, optional
        A fixed global scale; by default it is learned.
    slab : float
        The prior sd of a coefficient that escapes shrinkage.
    """

    title: ClassVar[str] = "Horseshoe"

    scale: float | None = None
    slab: float = 2.5

    def _coefficients(self, prior: Shrinkage, mean: Any, scale: Any, dims: tuple[str, ...]) -> Any:
        import pymc as pm

        # As a free variable, beta is all that a posterior predictive check needs of the genes.
        local = scale * pm.HalfCauchy("lambda", 1, dims=dims)
        return pm.Normal("beta", mean, local / pm.math.sqrt(1 + (local / prior.slab) ** 2), dims=dims)

    def _shrinkage(self, training: Training) -> Shrinkage:
        n_genes = training.design.genes.shape[1]
        weight = np.full(n_genes, self.scale or 1 / max(n_genes, 1))
        return Shrinkage(
            "horseshoe", weight, np.ones(n_genes), self.slab, Normal(0.0, 0.0) if self.scale else LOG_TOTAL
        )

    def check_settings(self) -> None:
        super().check_settings()
        check_number("scale", self.scale)
        if self.slab is None:
            raise InputError("the regularised horseshoe needs a slab")
        check_number("slab", self.slab)
