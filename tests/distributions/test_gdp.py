import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from pymc.logprob.utils import ParameterValueError
from scipy import stats

from models import GDP

CASES = [(1.0, 0.01, 5.0, 0.0), (2.5, 2.0, 3.0, -1.0), (0.7, 0.5, np.inf, 0.4)]
MODE = "FAST_COMPILE"


def expected_cdf(x, alpha, scale, bound, mu):
    size = stats.lomax(alpha, scale=scale)
    return 0.5 + np.sign(x - mu) * size.cdf(np.minimum(np.abs(x - mu), bound)) / size.cdf(bound) / 2


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(("alpha", "scale", "bound", "mu"), CASES)
def test_logp_logcdf_and_icdf(alpha, scale, bound, mu):
    gdp, size = GDP.dist(alpha, scale, bound, mu), stats.lomax(alpha, scale=scale)
    x, probabilities = np.linspace(-7.01, 7, 57), np.linspace(0.001, 0.999, 41)
    density = np.where(np.abs(x - mu) <= bound, size.pdf(np.abs(x - mu)) / size.cdf(bound) / 2, 0)
    np.testing.assert_allclose(np.exp(pm.logp(gdp, x).eval(mode=MODE)), density)
    cdf = np.exp(pm.logcdf(gdp, x).eval(mode=MODE))
    np.testing.assert_allclose(cdf, expected_cdf(x, alpha, scale, bound, mu), atol=1e-12)
    quantiles = pm.icdf(gdp, probabilities).eval(mode=MODE)
    np.testing.assert_allclose(expected_cdf(quantiles, alpha, scale, bound, mu), probabilities)


@pytest.mark.parametrize("parameters", CASES)
def test_draws(parameters):
    draws = pm.draw(GDP.dist(*parameters, shape=20_000), random_seed=0, mode=MODE)
    assert stats.kstest(draws, expected_cdf, args=parameters).pvalue > 1e-3


def test_draws_follow_the_shape_of_the_parameters_and_are_independent():
    draws = pm.draw(GDP.dist(scale=np.ones(3), mu=np.zeros((2, 1))), draws=2, random_seed=0, mode=MODE)
    assert draws.shape == (2, 2, 3)
    assert len(np.unique(draws)) == 12


def test_the_gradient_without_a_bound():
    scale = pt.dscalar()
    gradient = pytensor.grad(pm.logp(GDP.dist(1.0, scale), 1.0), scale)
    assert gradient.eval({scale: 3.0}, mode=MODE) == pytest.approx(1 / 3 - 2 / 4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["alpha", "scale", "bound"])
def test_a_negative_parameter_is_refused(name):
    with pytest.raises(ParameterValueError):
        pm.logp(GDP.dist(**{name: -1.0}), 0.5).eval(mode=MODE)
