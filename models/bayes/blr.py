"""Bayesian logistic regression (B-LR; Avali, Cooper and Gopalakrishnan 2014).

y ~ Bernoulli(sigmoid(intercept + X beta))
beta_j ~ Normal(0, scale_j) or Laplace(0, scale_j)
scale_j = total * sqrt(softmax(2 * trust * z)_j), log total ~ Normal(1, 1)
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import KFold

from models.arrays import Floats
from models.bayes.base import Training
from models.bayes.linear import LinearClassifier
from models.bayes.settings import check_number, parameters
from models.errors import InputError, check_choice
from models.inference.regression import Normal, Regression, Shrinkage
from models.inference.responses import class_probabilities

LOG_TOTAL = Normal(1.0, 1.0)
WEKA_RULES = ("norm", "cv")
WEKA_GRID = 0.01 * 3.16 ** np.arange(10)  # of h, which is twice the prior variance


@parameters
class BLR(LinearClassifier):
    """Logistic regression with a Gaussian or Laplace prior.

    Takes the parameters of `models.bayes.settings.Settings`, and these.

    Parameters
    ----------
    family : {"normal", "laplace"}
    scale : "learned", "norm", "cv" or float
        "norm" is WEKA's rule and "cv" searches WEKA's grid within the training samples; as in WEKA, both
        put the inputs on [0, 1] and give the intercept the same prior variance as a gene.
    features : {"linear", "likelihood-ratio"}
        The second uses ``log p(x | positive) - log p(x | other)`` from normal densities, and the log prior
        odds as an offset.
    """

    title: ClassVar[str] = "B-LR"
    methods: ClassVar[tuple[str, ...]] = ("sweep", "nuts", "advi", "map")

    family: str = "normal"
    scale: float | str = "learned"
    features: str = "linear"

    def _coefficients(self, prior: Shrinkage, mean: Any, scale: Any, dims: tuple[str, ...]) -> Any:
        import pymc as pm

        return (pm.Normal if prior.family == "normal" else pm.Laplace)("beta", mean, scale, dims=dims)

    def _shrinkage(self, training: Training) -> Shrinkage:
        ones = np.ones(training.design.genes.shape[1])
        if self.scale == "learned":
            return Shrinkage(self.family, ones / np.sqrt(len(ones)), ones, log_total=LOG_TOTAL)
        return Shrinkage(self.family, ones * (1 if isinstance(self.scale, str) else self.scale), ones)

    def _features(self, genes: Floats) -> Floats:
        if "polynomial" not in self.arrays_:
            return genes
        constant, linear, square = self.arrays_["polynomial"]
        return np.asarray(constant + genes * (linear + genes * square), dtype=np.float32)

    def _regression(self, training: Training) -> Regression:
        genes, offset = training.design.genes, 0.0
        if self.features == "likelihood-ratio":
            self.arrays_["polynomial"] = _log_density(genes[training.y == 1]) - _log_density(
                genes[training.y == 0]
            )
            offset = float(np.log(training.y.mean() / (1 - training.y.mean())))
            self.arrays_["offset"] = np.array(offset)
        if self.scale in WEKA_RULES:
            values = self._features(genes)
            constant, identity, _ = np.eye(3)[..., None]
            polynomial = self.arrays_.get("polynomial", identity) - constant * values.min(axis=0)
            self.arrays_["polynomial"] = polynomial / np.maximum(np.ptp(values, axis=0), 1e-12)
        regression = replace(super()._regression(training), offset=offset)
        if self.method == "map" and (regression.prior.rankings or regression.prior.p_up is not None):
            raise InputError(
                "map needs a prior of fixed trust (sd = 0) without signs; the sweep can learn the trust"
            )
        if self.scale not in WEKA_RULES:
            return regression
        if self.scale == "norm":
            h = (genes.shape[1] + 2) / np.mean(1 + np.sum(regression.X**2, axis=1, dtype=float))
        else:
            h = min(WEKA_GRID, key=lambda h: _held_out_loss(_at_variance(regression, h / 2)))
        self.notes_.append(
            f"The prior variance is {h / 2:.3g} on inputs scaled to [0, 1], by the {self.scale} rule."
        )
        return _at_variance(regression, h / 2)

    def _dims(self) -> dict[str, tuple[str, ...]]:
        return super()._dims() | {"polynomial": ("power", "gene")}

    def _name(self, literature: Any) -> str:
        return "B-LR" if self.family == "normal" else "B-LR (Laplace)"

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("family", self.family, ("normal", "laplace"))
        check_choice("features", self.features, ("linear", "likelihood-ratio"))
        if isinstance(self.scale, str) or self.scale is None:
            check_choice("scale", self.scale, ("learned", *WEKA_RULES))
        else:
            check_number("scale", self.scale)
        if self.method == "map" and self.scale == "learned":
            raise InputError(
                "map needs a fixed scale (norm, cv or a number): the mode of a learned one is zero"
            )
        if self.method == "map" and self.panel is not None:
            raise InputError("a panel is chosen by posterior probabilities, which map does not give")

    def check_classes(self, classes: Any) -> tuple[str, list[int]]:
        if self.features == "likelihood-ratio" and len(classes) > 2:
            raise InputError(f"likelihood-ratio features need two classes, but there are {len(classes)}")
        return super().check_classes(classes)


def _log_density(genes: Floats) -> Floats:
    """A normal log density for each gene, as the coefficients of 1, x and x squared."""
    # One pseudo-sample of unit variance keeps a gene that is flat in this class from ruling the rest.
    mean, variance = genes.mean(axis=0, dtype=float), (genes.var(axis=0, dtype=float) + 1 / len(genes))
    return np.array([-(np.log(variance) + mean**2 / variance) / 2, mean / variance, -0.5 / variance])


def _at_variance(regression: Regression, variance: float) -> Regression:
    scale = np.sqrt(variance / (2 if regression.prior.family == "laplace" else 1))
    prior = replace(regression.prior, log_total=Normal(float(np.log(scale)), 0.0))
    # Cutpoints are no gene: a prior this narrow would leave no room for the middle classes.
    intercept_sd = regression.intercept_sd if regression.response == "ordered" else float(np.sqrt(variance))
    return replace(regression, prior=prior, intercept_sd=intercept_sd)


def _held_out_loss(regression: Regression) -> float:
    """The log loss of the mode, on the genes alone, over five folds of the training samples."""
    from models.inference.mode import find_mode

    loss, X, y = 0.0, regression.X, regression.y
    for train, test in KFold(min(5, len(y)), shuffle=True, random_state=0).split(X):
        mode = {
            name: value[0, 0]
            for name, value in find_mode(
                replace(regression, X=X[train], y=y[train], covariates=None)
            ).draws.items()
        }
        eta = (
            np.atleast_2d(mode["beta"]) @ X[test].T
            + np.reshape(mode.get("intercept", 0), (-1, 1))
            + regression.offset
        )
        own = class_probabilities(eta, regression.link, mode.get("cutpoints"))[y[test], np.arange(len(test))]
        loss -= np.log(np.maximum(own, 1e-300)).sum()
    return float(loss)
