import numpy as np

import models

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 300))
Y = 2.5 * X[:, 0] - 2.5 * X[:, 1] + RNG.logistic(size=120) > 0


def test_planted_genes_escape_shrinkage_and_the_rest_do_not():
    fit = models.Horseshoe(transform="none", random_state=0, n_jobs=1).fit(X, Y)
    assert fit.diagnostics_["converged"]
    beta = fit.stacked("beta")
    assert np.flatnonzero(np.mean(np.abs(beta) > 0.3, axis=0) > 0.5).tolist() == [0, 1]
    assert np.all(np.abs(beta[:, :2].mean(axis=0) - [2.5, -2.5]) < 3 * beta[:, :2].std(axis=0))


def test_a_narrow_slab_and_a_fixed_scale_hold():
    fit = models.Horseshoe(scale=0.01, slab=0.1, transform="none", precision="prediction", random_state=0)
    draws = fit.fit(X, Y).posterior_.draws
    assert "log_total" not in draws
    assert np.abs(draws["beta"]).max() < 1  # ten slabs; the planted effects are 2.5
