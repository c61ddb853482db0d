"""With no samples the posterior is the prior, which is known exactly.

No likelihood hides a wrong Hastings or Jacobian term here; benchmarks/mutations.py shows that each is caught.
"""

import numpy as np
import pytest

from models.inference.sweep.chain import Chain, new_trace
from models.inference.sweep.sampling import named_draws
from models.inference.sweep.target import make_target
from tests.inference import oracle

DRAWS = 60_000
RESPONSES = {"gdp": "ordered", "laplace": "softmax"}
# Other moves would hide these rare ones' errors, so each has a case: a prior, its scale and the tuning.
RARE_MOVES = {
    "hops": ("gdp", 0.05, {"hops": 20}),
    "lifts": ("gdp", 0.6, {"hyper_tries": np.array([0.3, 0.3, 8])}),
}


def summaries(regression, draws):
    """With the products that show whether coefficients and their scales move together as they should."""
    distance = np.abs(draws["beta"] - regression.prior.mean.squeeze())
    size, total = distance / (1 + distance), np.tanh(draws["log_total"])
    background = np.abs(draws["background"]).reshape(*total.shape, -1).mean(axis=-1)
    return oracle.summaries(draws) | {
        "active": distance > 1,
        "far out": distance > 2.5,
        "all sizes": size.mean(axis=-1),
        "size by total": size.reshape(*total.shape, -1).mean(axis=-1) * total,
        "background by spread": background * np.tanh(draws["log_spread"]),
    }


@pytest.mark.parametrize("case", [*oracle.PRIORS, *RARE_MOVES])
def test_the_moves_keep_the_prior(case):
    prior, scale, effort = RARE_MOVES.get(case, (case, 0.6, {}))
    regression = oracle.example(prior, RESPONSES.get(prior, "binary"), n=0, p=5, scale=scale)
    directions = np.tile([1.0, -1, 1, 1, -1], (regression.n_rows, 1))
    target = make_target(regression)._replace(threshold=1.0, direction=directions)
    lopsided_urn = np.tile([0.0, 0.7, 0.0, 0.1, 0.2], (regression.n_rows, 1))
    chain = Chain(target, regression.n_classes, lopsided_urn, np.random.default_rng(1))
    chain.tuning = chain.tuning._replace(**effort)
    trace = new_trace(target, chain.n_cuts, DRAWS)
    for _ in range(2):
        chain.run(trace, 1)

    draws = {name: values[None] for name, values in named_draws(regression, trace).items()}
    exact = oracle.draw_prior(regression, 4 * DRAWS, np.random.default_rng(2))
    exact = {name: values[None] for name, values in exact.items()}
    oracle.assert_same_means(summaries(regression, draws), summaries(regression, exact))
