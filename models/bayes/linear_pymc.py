"""The linear models in PyMC."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pymc as pm
import pytensor.tensor as pt

from models.inference.density import Density, compiled_once
from models.inference.gradient import non_centred
from models.inference.regression import Regression

_DIMS = {
    "X": ("specimen", "gene"),
    "labels": ("specimen",),
    "covariates": ("specimen", "covariate"),
    "components": ("specimen", "component"),
}


def _probit_log_odds(margin: Any) -> Any:
    """``logit(Phi(margin))``. Phi itself rounds to 1 beyond 8, where its gradient would stop NUTS."""
    side = pt.switch(margin < 0, -1.0, 1.0)
    log_tail = pt.log(pt.erfcx(side * margin / np.sqrt(2)) / 2) - margin**2 / 2
    return side * (pt.log1p(-pt.exp(log_tail)) - log_tail)


def _log_bands(log_odds: Any) -> Any:
    """Log probabilities of ordered classes, from the log odds (sample, cut) of lying below each cut.

    ``pm.OrderedLogistic`` subtracts probabilities, which cancel in the upper tail.
    """
    below, above = -pt.softplus(-log_odds), -pt.softplus(log_odds)
    between = below[:, 1:] + above[:, :-1] + pt.log1mexp(log_odds[:, :-1] - log_odds[:, 1:])
    return pt.concatenate([below[:, :1], between, above[:, -1:]], axis=1)


def observe(eta: Any, y: Any, response: str, link: str, n_classes: int, cutpoint_sd: float) -> None:
    """Add the labels' distribution, given ``eta`` (sample), or (class, sample) for a softmax."""
    if response == "softmax":
        pm.Categorical("y", logit_p=eta.T, observed=y, dims="specimen")
    elif response == "ordered":
        cutpoints = pm.Normal(
            "cutpoints",
            0,
            cutpoint_sd,
            shape=n_classes - 1,
            transform=pm.distributions.transforms.ordered,
            initval=np.arange(n_classes - 1.0) - n_classes / 2 + 1,
        )
        margins = pt.sort(cutpoints) - eta[:, None]  # prior predictive sampling ignores the transform
        log_odds = margins if link == "logit" else _probit_log_odds(margins)
        pm.Categorical("y", logit_p=_log_bands(log_odds), observed=y, dims="specimen")
    else:
        pm.Bernoulli(
            "y", logit_p=eta if link == "logit" else _probit_log_odds(eta), observed=y, dims="specimen"
        )


def _data(regression: Regression) -> dict[str, Any]:
    """The values of the model's ``pm.Data``, by name; None for a term that it lacks."""
    data: dict[str, Any] = {"X": regression.X.astype(float), "labels": regression.y}
    data |= {"covariates": regression.covariates, "components": regression.components}
    return data | {f"z_{each.variable}": each.z for each in regression.prior.rankings}


def linear_model(
    regression: Regression, coords: dict[str, list[str]], coefficients: Callable[..., Any]
) -> pm.Model:
    """``coefficients(prior, mean, scale, dims)`` adds ``beta``, which is where the models differ."""
    prior, rows = regression.prior, regression.row_dims

    def per_row(values: Any) -> Any:
        return values if rows else values[0]

    with pm.Model(coords={name: values for name, values in coords.items() if values}) as model:
        data = {
            name: pm.Data(name, values, dims=_DIMS.get(name))
            for name, values in _data(regression).items()
            if values is not None
        }
        hyper = {name: pm.Normal(name, h.mean, h.sd) for name, h in prior.hyperpriors.items() if h.sd > 0}
        rankings = tuple(replace(each, z=data[f"z_{each.variable}"]) for each in prior.rankings)
        mean = 0.0 if prior.mean is None else per_row(prior.mean)
        beta = coefficients(prior, mean, replace(prior, rankings=rankings).scales(hyper, pt), (*rows, "gene"))
        if prior.p_up is not None:
            p_up = per_row(prior.p_up)
            pm.Potential("direction", pt.log(2 * pt.switch(beta > mean, p_up, 1 - p_up)))

        eta = regression.offset + beta @ data["X"].T
        if regression.response != "ordered":
            eta += pm.Normal("intercept", 0, regression.intercept_sd, dims=rows or None)[..., None]
        if regression.covariates is not None:
            gamma = pm.Normal("gamma", 0, regression.covariate_sd, dims=(*rows, "covariate"))
            eta += gamma @ data["covariates"].T
        if regression.components is not None:
            spread = pt.exp(pm.Normal("log_spread", regression.log_spread.mean, regression.log_spread.sd))
            eta += spread * pm.Normal("background", dims=(*rows, "component")) @ data["components"].T
        eta = pm.Deterministic("eta", eta, dims=(*rows, "specimen"))
        observe(
            eta,
            data["labels"],
            regression.response,
            regression.link,
            regression.n_classes,
            regression.intercept_sd,
        )
    return model


def linear_density(regression: Regression, build: Callable[[], pm.Model], builder: object) -> Density:
    """The compiled model. Folds share one where they differ only in the values of its ``pm.Data``.

    ``builder`` stands for whatever ``build`` depends on beside the regression.
    """
    prior, data = regression.prior, _data(regression)
    rest = [
        {name: value for name, value in vars(part).items() if name not in (*data, "y", "prior", "rankings")}
        for part in (replace(regression), replace(prior))  # the copies hold no cached properties
    ]
    form = joblib.hash([rest, prior.hyperpriors, {name: np.shape(values) for name, values in data.items()}])
    return compiled_once((builder, form), lambda: Density.of(non_centred(build())), data)
