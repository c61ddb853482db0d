"""Read a regression out of a PyMC model, by the names of its variables and by evaluating it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from models.arrays import Floats
from models.errors import InputError, examples
from models.inference.regression import Normal, Ranking, Regression, Shrinkage

UNCOMPILED = "FAST_COMPILE"  # a few evaluations take less time than compiling would
_COEFFICIENTS = ("beta", "intercept", "gamma", "background")
_KNOWN = {*_COEFFICIENTS, "lambda", "cutpoints", "log_spread", "log_total"}
_PRIORS = {"beta": ("GDP", "Normal", "Laplace"), "lambda": ("HalfCauchy",)}
_TINY = 1e-20  # a horseshoe's lambda at which the slab has no effect


class UnsupportedModel(InputError):
    """A PyMC model that the sweep cannot sample."""

    def __init__(self, model: pm.Model, reason: str) -> None:
        name = f" {model.name!r}" if model.name else ""
        super().__init__(f"the sweep cannot sample the model{name}: {reason}; use NUTS for it")


class ModelReader:
    """Whatever this assumes of a model is tested afterwards, by comparing log densities."""

    def __init__(self, model: pm.Model) -> None:
        self.model = model
        self.free = {variable.name: variable for variable in model.free_RVs}
        if len(model.observed_RVs) != 1 or "beta" not in self.free or "eta" not in model.named_vars:
            raise UnsupportedModel(
                model, "it needs a free variable 'beta', a Deterministic 'eta' and one observed variable"
            )
        if unknown := [potential.name for potential in model.potentials if potential.name != "direction"]:
            raise UnsupportedModel(model, f"it cannot use the Potential {examples(map(repr, unknown))}")
        parents = set(ancestors(self.free["beta"].owner.inputs))
        self.trusts = [name for name, rv in self.free.items() if rv in parents and name not in _KNOWN]
        for name, variable in self.free.items():
            if name not in _KNOWN and name not in self.trusts:
                raise UnsupportedModel(model, f"it has no move for the variable {name!r}")
            priors = _PRIORS.get(name, ("Normal",))
            if getattr(variable.owner.op, "name", None) not in [prior.lower() for prior in priors]:
                raise UnsupportedModel(model, f"{name!r} must have a {' or '.join(priors)} prior")
        shapes = self._function([variable.shape for variable in self.free.values()], [])()
        self.zeros = {name: np.zeros(shape) for name, shape in zip(self.free, shapes, strict=True)}
        if wide := [name for name in self.trusts if self.zeros[name].ndim]:
            raise UnsupportedModel(
                model, f"{wide[0]!r} must be one number; give each ranking its own variable"
            )

    def _function(self, outputs: Any, inputs: list[Any]) -> Any:
        return pytensor.function(inputs, outputs, mode=UNCOMPILED, on_unused_input="ignore")

    def evaluate(self, outputs: Any, **values: Floats | float) -> Any:
        """Evaluate with the named variables at these values, and all other free ones at zero."""
        point = self.zeros | {name: np.asarray(value, dtype=float) for name, value in values.items()}
        with np.errstate(all="ignore"):
            return self._function(outputs, [self.model[name] for name in point])(*point.values())

    def normal(self, name: str) -> tuple[Floats, Floats]:
        """The mean and sd of a variable's Normal prior, in the variable's shape."""
        mean, sd = self.evaluate(self.free[name].owner.inputs[2:])
        return mean + self.zeros[name], sd + self.zeros[name]

    def hyperprior(self, name: str) -> Normal:
        return Normal(*map(float, self.normal(name))) if name in self.free else Normal(0.0, 0.0)

    def centres(self) -> dict[str, Floats]:
        """The prior means of the coefficients; the regression that is read has them in its offset."""
        return {
            name: self.evaluate(self.free[name].owner.inputs[2]) + self.zeros[name]
            for name in _COEFFICIENTS
            if name in self.free
        }

    def design(self, name: str, centres: dict[str, Floats]) -> Floats | None:
        """The derivative of eta in a variable: (sample, column)."""
        if name not in self.model.named_vars:
            return None
        eta = self.model["eta"]
        weights = pt.tensor(dtype=eta.dtype, shape=(None,) * eta.ndim)
        point = self.zeros | centres
        gradient = pytensor.grad((eta * weights).sum(), self.model[name])
        function = self._function(gradient, [weights, *(self.model[key] for key in point)])
        shape, n_columns = self.evaluate(eta, **centres).shape, point[name].shape[-1]
        rows = []
        for sample in range(shape[-1]):
            one = np.zeros(shape)
            one.flat[sample] = 1
            rows.append(function(one, *point.values()).ravel()[:n_columns])
        return np.reshape(rows, (shape[-1], n_columns))

    def shrinkage(self, centre: Floats) -> Shrinkage:
        node = self.free["beta"].owner
        family, parameters = "horseshoe" if "lambda" in self.free else node.op.name, node.inputs[2:]
        tiny = {"lambda": self.zeros["lambda"] + _TINY} if family == "horseshoe" else {}

        def per_gene(output: Any, values: dict[str, Any]) -> Floats:
            result = self.evaluate(output, **tiny | values) + np.zeros(centre.shape)
            return np.asarray(np.atleast_2d(result)[0])

        scale = parameters[1] / _TINY if tiny else parameters[1]
        weight = per_gene(scale, {})
        shape, slab, p_up = np.ones_like(weight), np.inf, None
        if family == "gdp":
            shape, slab = per_gene(parameters[2], {}), float(per_gene(parameters[3], {}).max())
        elif family == "horseshoe":
            slab = float(per_gene(parameters[1], {"lambda": self.zeros["lambda"] + 1e100}).max())
        if "direction" in self.model.named_vars:
            p_up = np.exp(np.atleast_2d(self.evaluate(self.model["direction"], beta=centre + 1))) / 2
        rankings = tuple(
            Ranking(name, np.log(per_gene(scale, {name: 1.0}) / weight), self.hyperprior(name))
            for name in self.trusts
        )
        return Shrinkage(family, weight, shape, slab, self.hyperprior("log_total"), rankings, p_up=p_up)

    def regression(self, centres: dict[str, Floats]) -> Regression:
        """The regression, with the logit link; only a comparison of densities can tell the link."""
        offset = self.evaluate(self.model["eta"], **centres)
        y = self.evaluate(self.model.rvs_to_values[self.model.observed_RVs[0]]).astype(int)
        X = self.design("beta", centres)
        assert X is not None
        regression = Regression(
            X,
            y,
            n_classes=2,
            prior=self.shrinkage(centres["beta"]),
            offset=offset,
            covariates=self.design("gamma", centres),
            covariate_sd=np.atleast_2d(self.normal("gamma")[1])[0] if "gamma" in self.free else 1.0,
            components=self.design("background", centres),
            log_spread=self.hyperprior("log_spread"),
        )
        location = "cutpoints" if "cutpoints" in self.free else "intercept"
        if location not in self.free:
            raise UnsupportedModel(self.model, "it needs an 'intercept' or 'cutpoints'")
        regression = replace(regression, intercept_sd=float(self.normal(location)[1].max()))
        if location == "cutpoints":
            return replace(regression, response="ordered", n_classes=self.zeros[location].size + 1)
        return (
            replace(regression, response="softmax", n_classes=len(offset)) if offset.ndim == 2 else regression
        )
