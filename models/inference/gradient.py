"""NUTS and ADVI on a PyMC model."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform
from pymc.model.transform.conditioning import change_value_transforms

from models.arrays import Floats
from models.distributions.gdp import GDP, size_with_tail
from models.inference.density import Density
from models.inference.posterior import Posterior
from models.progress import progress_bar

type Draws = dict[str, Floats]

_NUTS_THINNING = (1, 4)  # a run that has not converged is repeated once, four times as long
_MOST_DIVERGENT = {True: 0.01, False: 0.1}  # of a judged run, and of a short one
_ADVI_STAGES = ((0.03, 4_000), (0.01, 4_000), (0.002, 8_000))  # Adam's learning rate, and steps at it
_ADVI_WINDOW = 2_000
_PARETO_LIMIT = 0.7


# Both transforms free a variable's prior from the hyperparameters. PyMC gives them the variable's inputs: the
# generator, the size, and then the distribution's parameters.
class _StandardUnits(Transform):
    """Sample a variable of a location and scale family at location 0 and scale 1."""

    name, ndim_supp = "standard", 0

    def backward(self, value: Any, *inputs: Any) -> Any:
        _, _, mu, scale = inputs
        return mu + scale * value

    def forward(self, value: Any, *inputs: Any) -> Any:
        _, _, mu, scale = inputs
        return (value - mu) / scale

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        _, _, _, scale = inputs
        return pt.log(scale) + pt.zeros_like(value)


class _LogisticUnits(Transform):
    """Sample a GDP variable as the standard logistic variable of the same quantile."""

    name, ndim_supp = "standard", 0

    def backward(self, value: Any, *inputs: Any) -> Any:
        _, _, mu, scale, alpha, bound = inputs
        return mu + pt.sign(value) * size_with_tail(2 * pt.sigmoid(-abs(value)), scale, alpha, bound)

    def forward(self, value: Any, *inputs: Any) -> Any:
        _, _, mu, scale, alpha, bound = inputs
        log_below = pm.logcdf(GDP.dist(alpha, scale, bound, mu), value)
        return log_below - pt.log1mexp(log_below)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        _, _, mu, scale, alpha, bound = inputs
        # The density at the centre, and its fall from there, without the test against the bound.
        centre = pm.logp(GDP.dist(alpha, scale, bound, mu), mu)
        fall = (alpha + 1) * pt.log1p(abs(self.backward(value, *inputs) - mu) / scale)
        return -pt.softplus(value) - pt.softplus(-value) - centre + fall


def non_centred(model: pm.Model) -> pm.Model:
    """The same linear model, in the coordinates that suit gradient methods."""
    variable = model["beta"]
    units = _LogisticUnits() if variable.owner.op.name == "gdp" else _StandardUnits()
    # PyMC cannot copy a model that has initial values, and chains start at random anyway.
    starts, model.rvs_to_initial_values = model.rvs_to_initial_values, dict.fromkeys(model.free_RVs)
    try:
        return change_value_transforms(model, {variable: units})
    finally:
        model.rvs_to_initial_values = starts


def _density(model: pm.Model | Density) -> Density:
    return model if isinstance(model, Density) else Density.of(model)


def nuts(
    model: pm.Model | Density,
    log_likelihood: Callable[[Draws], Floats],
    *,
    chains: int,
    draws: int,
    rng: np.random.Generator,
    jobs: int,
    progress: bool,
    judged: bool = True,
    tune: int = 1000,
    thinning: tuple[int, ...] = _NUTS_THINNING,
    judge: Callable[[Posterior], object] = Posterior.judge,
) -> Posterior:
    """Sample with nutpie, at each of ``thinning`` in turn until ``judge`` records no problem."""
    import nutpie

    density, acceptance = _density(model), 0.9
    for thin in thinning:
        trace = nutpie.sample(
            density.compiled,
            draws=draws * thin,
            tune=tune,
            chains=chains,
            cores=jobs,
            seed=int(rng.integers(2**31)),
            target_accept=acceptance,
            save_warmup=False,
            progress_bar=progress and sys.stderr.isatty(),
        )
        kept = {name: trace.posterior[name].to_numpy()[:, ::thin].copy() for name in density.names}
        divergences = int(trace.sample_stats["diverging"].sum())
        posterior = Posterior(
            kept, log_likelihood(kept), {"method": "nuts", "converged": None, "problems": []}
        )
        posterior.diagnostics |= {"divergences": divergences, "sweeps": draws * thin}
        if judged:
            judge(posterior)
        if divergences > _MOST_DIVERGENT[judged] * chains * draws * thin:
            problems = [*posterior.diagnostics["problems"], f"{divergences} transitions diverged"]
            posterior.diagnostics |= {"converged": False, "problems": problems}
            acceptance = 0.99  # smaller steps, as the probit's steep walls need on separable classes
        if not posterior.diagnostics["problems"]:
            break
    return posterior


def _maximise_elbo(density: Density, rng: np.random.Generator, progress: bool) -> tuple[Floats, Floats]:
    """Adam on one-draw gradients. Returns the last steps' average means and log sds, and each ELBO."""
    mean = density.start(rng) / 2
    state = np.array([mean, np.full(len(mean), -2.0)])
    rates = [rate for rate, steps in _ADVI_STAGES for _ in range(steps)]
    momentum, power, average = np.zeros((3, *state.shape))
    elbo = np.full(len(rates), np.nan)
    with progress_bar("ADVI", len(rates), show=progress) as bar:
        for step, rate in enumerate(rates):
            noise = rng.standard_normal(len(mean))
            offset = np.exp(state[1]) * noise
            value, gradient = density(state[0] + offset)
            if np.isfinite(value):
                elbo[step] = value - _log_normal(noise, state[1])
                ascent = np.array([gradient, gradient * offset + 1])
                momentum += 0.1 * (ascent - momentum)
                power += max(0.002, 1 / (step + 1)) * (ascent**2 - power)
                state += rate * momentum / (np.sqrt(power) + 1e-8)
            if step >= len(rates) - _ADVI_WINDOW:
                average += state / _ADVI_WINDOW
            bar.update()
    return average, elbo


def _log_normal(noise: Floats, log_sd: Floats) -> float:
    return float(-(noise @ noise + len(noise) * np.log(2 * np.pi)) / 2 - log_sd.sum())


def advi(
    model: pm.Model | Density,
    log_likelihood: Callable[[Draws], Floats],
    *,
    draws: int,
    rng: np.random.Generator,
    progress: bool,
) -> Posterior:
    """A mean-field approximation, with its own checks: a level ELBO, and Pareto k (Yao et al. 2018).

    It runs on the density that NUTS uses, since ``pm.ADVI`` would compile again for every fold.
    """
    from arviz_stats.base import array_stats  # type: ignore[attr-defined]

    density = _density(model)
    (mean, log_sd), elbo = _maximise_elbo(density, rng, progress)
    shapes = {name: value.shape for name, value in density.variables(mean).items()}
    kept: Draws = {name: np.empty((1, draws, *shape), np.float32) for name, shape in shapes.items()}
    log_ratios = np.empty(draws)
    for draw in range(draws):
        noise = rng.standard_normal(len(mean))
        point = mean + np.exp(log_sd) * noise
        log_ratios[draw] = density(point)[0] - _log_normal(noise, log_sd)
        for name, value in density.variables(point).items():
            kept[name][0, draw] = value

    before, last = elbo[-2 * _ADVI_WINDOW :].reshape(2, -1)
    level = bool(last.mean() - before.mean() < 0.1 + 4 * last.std() / np.sqrt(_ADVI_WINDOW / 2))
    problems = [] if level else ["the ELBO was still rising"]
    if np.isfinite(log_ratios).all() and np.isfinite([before, last]).all():
        # psislw takes log-likelihoods, whose negatives are its log ratios.
        pareto_k = float(array_stats.psislw(-log_ratios)[1])
    else:
        pareto_k, problems = np.inf, ["the density was not finite at some of the approximation's draws"]
    if not pareto_k <= _PARETO_LIMIT:
        problems.append(f"Pareto k is {pareto_k:.2f}, above {_PARETO_LIMIT}, so the approximation is poor")
    diagnostics = {"method": "advi", "converged": not problems, "problems": problems, "variables": {}}
    figures = {"pareto_k": pareto_k, "elbo": float(log_ratios.mean()), "elbo_converged": level}
    return Posterior(kept, log_likelihood(kept), diagnostics | figures)
