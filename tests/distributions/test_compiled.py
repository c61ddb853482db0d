import numpy as np
from scipy.special import erfcx

from models.distributions.compiled import atan, exp, log, scaled_erfc, sin


def test_exp():
    x = np.concatenate([np.linspace(-700, 700, 20_001), np.linspace(-1, 1, 2001)])
    np.testing.assert_allclose([exp(value) for value in x], np.exp(x), rtol=1e-13)


def test_exp_levels_off_where_doubles_run_out():
    assert exp(-np.inf) == exp(-1e100) == exp(-700.0) > 0
    assert exp(np.inf) == exp(700.0) < np.inf


def test_log():
    x = np.concatenate(
        [np.geomspace(1e-307, 1e308, 20_001), np.linspace(0.5, 2, 2001), [1 - 1e-15, 1 + 1e-15]]
    )
    np.testing.assert_allclose([log(value) for value in x], np.log(x), rtol=1e-13)


def test_sin():
    x = np.concatenate([np.linspace(0, np.pi / 2, 2001), np.geomspace(1e-300, 1, 301)])
    np.testing.assert_allclose([sin(value) for value in x], np.sin(x), rtol=1e-15)


def test_atan():
    x = np.concatenate([np.linspace(0, 4, 4001), np.geomspace(1e-300, 1e300, 601)])
    np.testing.assert_allclose([atan(value) for value in x], np.arctan(x), rtol=1e-14)


def test_scaled_erfc():
    x = np.concatenate([np.linspace(0, 30, 6001), np.geomspace(30, 1e140, 501)])
    np.testing.assert_allclose([scaled_erfc(value) for value in x], erfcx(x), rtol=1e-13)
