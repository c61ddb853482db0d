import numpy as np

from models.distributions.compiled import exp, log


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
