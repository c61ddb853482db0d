"""The sweep against nutpie on the PyMC model, where few genes and many samples let NUTS converge."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import models
from tests.inference import oracle

ORDER = {"order": [0, 1, 2]}
RANKING = pd.Series([4.0, 1, 3, 2], list("abcd"))
# Each prior, response and link at least once; every model is compiled, which costs several seconds.
CASES = {
    "gdp, ranked, with a background": (models.LSBGG(prior=RANKING, background=True), 2),
    "gdp of shape 2, ordered": (models.SBGG(shape=2, **ORDER), 3),
    "normal, softmax": (models.BLR(), 3),
    "laplace, ordered probit": (models.BLR(family="laplace", link="probit", **ORDER), 3),
    "horseshoe, probit, with a covariate": (models.Horseshoe(link="probit", covariates=["d"]), 2),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("case", CASES)
def test_the_posteriors_agree(case):
    estimator, n_classes = CASES[case]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(50, 4)), columns=list("abcd"))
    y = np.searchsorted([0] if n_classes == 2 else [-1, 1], X["a"] - 0.6 * X["b"] + rng.logistic(size=50))
    sweep, nuts = (
        clone(estimator)
        .set_params(inference=method, transform="none", draws=1500, random_state=0, n_jobs=1)
        .fit(X, y)
        for method in ("sweep", "nuts")
    )
    assert sweep.diagnostics_["converged"]
    assert max(row["r_hat"] for row in nuts.diagnostics_["variables"].values()) < 1.01
    ours, theirs = (
        oracle.summaries(fit.posterior_.draws) | {"fit": fit.posterior_.log_likelihood}
        for fit in (sweep, nuts)
    )
    oracle.assert_same_means(ours, theirs)
