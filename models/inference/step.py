"""The sweep as a PyMC step method."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pymc as pm
from pymc.step_methods.compound import BlockedStep
from pymc.util import get_random_generator

from models.arrays import Floats
from models.inference.reader import UNCOMPILED, ModelReader, UnsupportedModel
from models.inference.regression import LINKS
from models.inference.sweep.chain import Chain, association_shares, new_trace
from models.inference.sweep.kernel import log_density
from models.inference.sweep.state import Trace
from models.inference.sweep.target import make_target

type Point = dict[str, Floats]

_WINDOW = 50  # tuning steps between adaptations
_CHECKS = 6
_TRANSFORMS = {"lambda": "log", "cutpoints": "ordered"}


class Sweep(BlockedStep):
    """Sample a linear shrinkage model with the sweep: ``pm.sample(step=Sweep())``.

    Data and priors are read from the model, again at the start of each chain, so ``pm.set_data`` works.
    A model whose log density differs from the sweep's target is refused. docs/sampler.md lists the
    variable names that it reads.

    Parameters
    ----------
    sweeps : int
        Sweeps in each step.
    """

    name = "sweep"
    default_blocked = True
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {"log_likelihood": (float, []), "n_active": (int, [])}

    def __init__(
        self, vars: Any = None, *, sweeps: int = 4, model: pm.Model | None = None, rng: Any = None, **_: Any
    ) -> None:
        self.model, self.sweeps, self.tune = pm.modelcontext(model), sweeps, True
        self.vars = self.model.value_vars
        if vars is not None and len(vars) != len(self.vars):
            raise UnsupportedModel(self.model, "it must be given all the variables")
        self.rng = get_random_generator(rng)
        self._read()

    def _read(self) -> None:
        reader = ModelReader(self.model)
        self._value_names = {name: self.model.rvs_to_values[rv].name for name, rv in reader.free.items()}
        for name, variable in reader.free.items():
            if getattr(self.model.rvs_to_transforms[variable], "name", None) != _TRANSFORMS.get(name):
                raise UnsupportedModel(
                    self.model, f"{name!r} must have the transform {_TRANSFORMS.get(name)}"
                )
        self._centres, self._data = reader.centres(), self._data_values()
        regression = reader.regression(self._centres)
        model_density = self.model.compile_fn(self.model.logp(jacobian=False), mode=UNCOMPILED)
        for link in LINKS[: 1 if regression.response == "softmax" else None]:
            self.regression = replace(regression, link=link)
            self._target, self._shares = make_target(self.regression), association_shares(self.regression)
            if self._agrees_with(model_density):
                return self._start(self.rng)
        raise UnsupportedModel(self.model, "its log density differs from the sweep's target")

    def _data_values(self) -> list[Floats]:
        return [variable.get_value() for variable in self.model.data_vars]

    def _agrees_with(self, model_density: Any) -> bool:
        """Compare the two log densities, up to a constant, at dispersed starts and at typical points."""
        differences = []
        for rng in np.random.default_rng(0).spawn(_CHECKS):
            self._start(rng)
            for sweeps in (1, 20):
                self._chain.run(self._window(0, 1), sweeps)
                point = self._point()
                differences.append(self.logp(point) - float(model_density(point)))
        # The sweep holds the genes in single precision.
        return bool(np.ptp(differences) < 1e-4 + 1e-6 * len(self.regression.y))

    def logp(self, point: Point) -> float:
        """The sweep's target, which is ``model.logp(jacobian=False)`` up to a constant."""
        self._move_to(point)
        state = self._chain.state
        density, _ = log_density(self._target, state)
        if self.regression.prior.family == "horseshoe":
            density += float(np.log(self._scales() / self._horseshoe_sd()).sum())
        return density

    def _scales(self) -> Floats:
        prior = self.regression.prior
        return np.asarray(
            prior.scales(dict(zip(prior.hyperpriors, self._chain.state.scales.hyper, strict=True)))
        )

    def _horseshoe_sd(self) -> Floats:
        return np.asarray(1 / np.hypot(1 / self._chain.state.raw, 1 / self.regression.prior.slab))

    def _start(self, rng: np.random.Generator) -> None:
        self._chain = Chain(self._target, self.regression.n_classes, self._shares, rng)
        self._trace, self._steps = new_trace(self._target, self._chain.n_cuts, _WINDOW), 0

    def _window(self, start: int, stop: int) -> Trace:
        return Trace(*(values[start:stop] for values in self._trace))

    def setup_chain(self, rng: Any, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        if not all(map(np.array_equal, self._data, self._data_values())):
            self._read()
        self._start(self.rng)

    def _point(self) -> Point:
        """The chain's position as PyMC's value variables."""
        state, regression = self._chain.state, self.regression
        rows = {"beta": state.raw}
        if regression.prior.family == "horseshoe":
            rows = {
                "beta": np.copysign(state.multiplier * self._horseshoe_sd(), state.raw),
                "lambda": np.log(np.abs(state.raw) / self._scales()),
            }
        values = regression.named(rows, state.coefficient, state.cutpoints)
        values |= {name: values[name] + centre for name, centre in self._centres.items()}
        values |= dict(zip(regression.prior.hyperpriors, state.scales.hyper, strict=True))
        values["log_spread"] = state.log_spread[0]
        values["cutpoints"] = np.append(state.cutpoints[:1], np.log(np.diff(state.cutpoints)))
        return {value_name: np.array(values[name]) for name, value_name in self._value_names.items()}

    def _move_to(self, point: Point) -> None:
        state, regression = self._chain.state, self.regression
        values = {name: point[key] - self._centres.get(name, 0) for name, key in self._value_names.items()}
        columns = [
            values[name].reshape(-1, len(sd)) / sd for name, (_, sd) in regression.normal_terms.items()
        ]
        state.coefficient[:] = np.hstack([state.coefficient[:, :0], *columns])
        state.scales.hyper[:] = [
            values.get(name, hyper.mean) for name, hyper in regression.prior.hyperpriors.items()
        ]
        if "lambda" in values:
            state.raw[:] = np.copysign(np.exp(values["lambda"]) * self._scales(), values["beta"])
            state.multiplier[:] = np.abs(values["beta"]) / self._horseshoe_sd()
        else:
            state.raw[:] = values["beta"]
        state.log_spread[0] = values.get("log_spread", regression.log_spread.mean)
        if "cutpoints" in values:
            state.cutpoints[:] = np.cumsum(
                np.append(values["cutpoints"][:1], np.exp(values["cutpoints"][1:]))
            )

    def step(self, point: Point) -> tuple[Point, list[dict[str, Any]]]:
        self._move_to(point)
        slot = self._steps % _WINDOW
        self._chain.run(self._window(slot, slot + 1), self.sweeps)
        self._steps += 1
        if self.tune and slot == _WINDOW - 1:
            self._chain.adapt(self._trace)
        statistics = {
            "log_likelihood": self._trace.log_likelihood[slot],
            "n_active": self._chain.state.n_active.sum(),
        }
        return self._point(), [statistics]
