import numpy as np
import pytest

from models.inference.responses import class_probabilities
from tests.inference import oracle


@pytest.mark.parametrize(
    "response", ["binary logit", "binary probit", "softmax logit", "ordered logit", "ordered probit"]
)
@pytest.mark.parametrize("stretch", [1, 30])
def test_probabilities_keep_their_precision_in_the_tails(response, stretch):
    regression = oracle.example("normal", *response.split())
    eta = stretch * np.random.default_rng(0).uniform(-1, 1, (regression.n_rows, 20))
    cutpoints = np.array([-1, 0.2, 2]) if regression.response == "ordered" else None
    probabilities = class_probabilities(eta, regression.link, cutpoints)
    expected = oracle.log_likelihood(regression, {"eta": eta.squeeze(), "cutpoints": cutpoints})
    assert np.log(probabilities[regression.y, np.arange(20)]).sum() == pytest.approx(expected)
    np.testing.assert_allclose(probabilities.sum(axis=0), 1)
