import numpy as np
import pytest
from scipy import stats

from models.distributions import families

CASES = [
    (families.UNIT_GDP, 1.0, stats.lomax(1)),
    (families.GDP, 0.4, stats.lomax(0.4)),
    (families.GDP, 3.0, stats.lomax(3)),
    (families.LAPLACE, 1.0, stats.expon()),
    (families.NORMAL, 1.0, stats.halfnorm()),
    (families.HORSESHOE, 1.0, stats.halfcauchy()),
]
SIZES = np.geomspace(1e-6, 1e6, 101)


@pytest.mark.parametrize(("family", "shape", "expected"), CASES)
def test_density_and_cdf(family, shape, expected):
    densities = [families.log_density(family, size, shape) for size in SIZES]
    np.testing.assert_allclose(densities, expected.logpdf(SIZES), rtol=1e-11, atol=1e-12)
    values = SIZES.copy()
    families.to_probabilities(family, values, np.full(len(values), shape))
    np.testing.assert_allclose(values, expected.cdf(SIZES), rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize(("family", "shape", "expected"), CASES)
def test_quantiles(family, shape, expected):
    probabilities = np.concatenate([[0], np.geomspace(1e-8, 0.5, 50), 1 - np.geomspace(0.5, 1e-8, 50)])
    values = probabilities.copy()
    families.to_quantiles(family, values, np.full(len(values), shape))
    np.testing.assert_allclose(values, expected.ppf(probabilities), rtol=1e-7, atol=1e-13)
    assert values[-1] < families.quantile(family, 1.0, shape) < np.inf
