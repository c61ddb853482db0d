"""NUTS and ADVI on a PyMC model."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform
from pymc.model.transform.conditioning import change_value_transforms

from models.arrays import Floats
from models.distributions.gdp import GDP, size_with_tail
from models.inference.posterior import Posterior

_NUTS_THINNING = (1, 4)  # a run that has not converged is repeated once, four times as long
_ADVI_STEPS, _ADVI_WINDOW = 30_000, 2_000
_PARETO_LIMIT = 0.7


class _NonCentred(Transform):
    """Sample a variable in units that free its prior from the hyperparameters."""

    name, ndim_supp = "standard", 0

    def __init__(self, family: str) -> None:
        self.family = family

    def backward(self, value: Any, *inputs: Any) -> Any:
        mu, scale, *tail_parameters = self._parameters(inputs)
        if self.family == "gdp":  # the quantile of a standard logistic variable
            return mu + pt.sign(value) * size_with_tail(2 * pt.sigmoid(-abs(value)), scale, *tail_parameters)
        return scale * pt.exp(value) if self.family == "halfcauchy" else mu + scale * value

    def forward(self, value: Any, *inputs: Any) -> Any:
        mu, scale, *_ = self._parameters(inputs)
        if self.family == "gdp":
            log_below = pm.logcdf(self._gdp(inputs), value)
            return log_below - pt.log1mexp(log_below)
        return pt.log(value / scale) if self.family == "halfcauchy" else (value - mu) / scale

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        if self.family == "gdp":
            mu, scale, alpha, _ = self._parameters(inputs)
            # The density at the centre, and its fall from there, without the test against the bound.
            fall = (alpha + 1) * pt.log1p(abs(self.backward(value, *inputs) - mu) / scale)
            return -pt.softplus(value) - pt.softplus(-value) - pm.logp(self._gdp(inputs), mu) + fall
        return pt.log(self._parameters(inputs)[1]) + (
            value if self.family == "halfcauchy" else pt.zeros_like(value)
        )

    def _parameters(self, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        return (0, inputs[-1]) if self.family == "halfcauchy" else inputs[2:]

    def _gdp(self, inputs: tuple[Any, ...]) -> Any:
        mu, scale, alpha, bound = self._parameters(inputs)
        return GDP.dist(alpha, scale, bound, mu)


def non_centred(model: pm.Model) -> pm.Model:
    """The same linear model, in the coordinates that suit gradient methods."""
    variable = model["local" if "local" in model.named_vars else "beta"]
    return change_value_transforms(model, {variable: _NonCentred(variable.owner.op.name)})


def _names(model: pm.Model) -> list[str]:
    return [variable.name for variable in (*model.free_RVs, *model.deterministics)]


def nuts(
    model: pm.Model,
    log_likelihood: Callable[[dict[str, Floats]], Floats],
    *,
    chains: int,
    draws: int,
    rng: np.random.Generator,
    jobs: int,
    progress: bool,
    judged: bool = True,
) -> Posterior:
    """Sample with nutpie."""
    import nutpie

    compiled = nutpie.compile_pymc_model(model)
    for thin in _NUTS_THINNING:
        trace = nutpie.sample(
            compiled,
            draws=draws * thin,
            tune=1000,
            chains=chains,
            cores=jobs,
            seed=int(rng.integers(2**31)),
            target_accept=0.9,
            save_warmup=False,
            progress_bar=progress,
        )
        kept = {name: trace.posterior[name].to_numpy()[:, ::thin].copy() for name in _names(model)}
        divergences = int(trace.sample_stats["diverging"].sum())
        diagnostics = {"method": "nuts", "converged": None, "problems": [], "divergences": divergences}
        posterior = Posterior(kept, log_likelihood(kept), diagnostics | {"sweeps": draws * thin})
        if not judged or posterior.judge() <= 1:
            break
    if divergences > 0.01 * chains * draws * thin:
        problems = [*posterior.diagnostics["problems"], f"{divergences} transitions diverged"]
        posterior.diagnostics |= {"converged": False, "problems": problems}
    return posterior


def advi(
    model: pm.Model,
    log_likelihood: Callable[[dict[str, Floats]], Floats],
    *,
    draws: int,
    rng: np.random.Generator,
    progress: bool,
) -> Posterior:
    """A mean-field approximation, with its own checks: a level ELBO, and Pareto k (Yao et al. 2018)."""
    from arviz_stats.base import array_stats

    with model:
        fitting = pm.ADVI(random_seed=int(rng.integers(2**31)))
        for rate, steps in ((0.02, _ADVI_STEPS // 3), (0.002, 2 * _ADVI_STEPS // 3)):
            approximation = fitting.fit(
                steps, obj_optimizer=pm.adam(learning_rate=rate), progressbar=progress
            )
    values, inputs = model.replace_rvs_by_values([model[name] for name in _names(model)]), model.value_vars
    evaluate = model.compile_fn([model.logp(), *values], inputs=inputs, on_unused_input="ignore")
    mean, sd = approximation.mean.eval(), approximation.std.eval()
    rows, log_ratios = [], np.empty(draws)
    for draw in range(draws):
        noise = rng.standard_normal(len(mean))
        flat = mean + sd * noise
        point = {
            name: flat[place].reshape(shape) for name, place, shape, _ in approximation.ordering.values()
        }
        log_density, *row = evaluate(point)
        log_ratios[draw] = log_density + noise @ noise / 2
        rows.append([np.array(value, dtype=np.float32) for value in row])
    kept = {
        name: np.array(column)[None]
        for name, column in zip(_names(model), zip(*rows, strict=True), strict=True)
    }

    # psislw takes log-likelihoods, whose negatives are its log ratios.
    pareto_k = float(array_stats.psislw(-log_ratios)[1])
    before, last = np.reshape(approximation.hist[-2 * _ADVI_WINDOW :], (2, -1))
    level = bool(before.mean() - last.mean() < 0.1 + 4 * last.std() / np.sqrt(_ADVI_WINDOW / 2))
    problems = [] if level else ["the ELBO was still rising"]
    if not pareto_k <= _PARETO_LIMIT:
        problems.append(f"Pareto k is {pareto_k:.2f}, above {_PARETO_LIMIT}, so the approximation is poor")
    diagnostics = {"method": "advi", "converged": not problems, "problems": problems, "pareto_k": pareto_k}
    return Posterior(
        kept, log_likelihood(kept), diagnostics | {"elbo": -last.mean(), "elbo_converged": level}
    )
