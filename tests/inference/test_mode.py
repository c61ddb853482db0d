from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from models.inference.mode import find_mode
from models.inference.regression import Normal
from tests.inference import oracle


@pytest.mark.parametrize("family", ["normal", "laplace"])
@pytest.mark.parametrize(
    "response", ["binary logit", "binary probit", "softmax logit", "ordered logit", "ordered probit"]
)
def test_no_small_step_from_the_mode_goes_uphill(family, response):
    regression = oracle.example(family, *response.split(), n=40)
    prior = replace(regression.prior, rankings=(), p_up=None, log_total=Normal(0.2, 0))
    regression = replace(regression, prior=prior, components=None)
    genes = {"normal": stats.norm, "laplace": stats.laplace}[family](prior.mean, prior.weight * np.exp(0.2))
    sds = {"intercept": 1.5, "cutpoints": 1.5, "gamma": 0.7}

    def log_posterior(point):
        eta = 0.3 + point["beta"] @ regression.X.T + point["gamma"] @ regression.covariates.T
        eta += np.asarray(point.get("intercept", 0))[..., None]
        normal = sum(-np.sum((point[name] / sds[name]) ** 2) / 2 for name in point.keys() & sds.keys())
        return (
            oracle.log_likelihood(regression, point | {"eta": eta})
            + genes.logpdf(point["beta"]).sum()
            + normal
        )

    posterior = find_mode(regression)
    assert posterior.diagnostics["converged"]
    mode = {name: np.array(values[0, 0]) for name, values in posterior.draws.items() if name != "eta"}
    for name, values in mode.items():
        for step in np.vstack([np.eye(values.size), -np.eye(values.size)]) * 1e-4:
            assert log_posterior(mode | {name: values + step.reshape(values.shape)}) < log_posterior(mode)
