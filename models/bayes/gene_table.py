"""The posterior of each gene's coefficient, beside what the prior alone says of it."""

import numpy as np
import pandas as pd

from models.arrays import Floats, Integers, blocks
from models.bayes.prior_summary import prior_summary, shrinkage_of
from models.inference.posterior import Posterior
from models.inference.regression import ACTIVE, Regression, Shrinkage

SUPPORT = 3  # the Bayes factor from which the data support a gene
_OWN_SUPPORT = 1.5  # the part of it that must not come from the learned hyperparameters
_FEWEST_ACTIVE_DRAWS = 10
_HYPER_DRAWS = 200
_CELLS_AT_ONCE = 2_000_000


def evidence(p_active: Floats, p_prior: Floats, error: Floats, n_draws: int) -> dict[str, np.ndarray]:
    """The columns that compare a posterior probability with its prior.

    A gene is supported only if its Bayes factor passes even at the low end of Monte Carlo error;
    otherwise a few lucky draws among thousands of genes would pass for evidence.
    """

    def factor(probability: Floats) -> Floats:
        most = 1 - 0.5 / n_draws  # the draws cannot show more, so a surer prior is no evidence against a gene
        probability, prior = np.clip(probability, 0, most), np.clip(p_prior, 1e-12, most)
        return np.asarray(probability / (1 - probability) * (1 - prior) / prior)

    supported = (factor(p_active - 2 * error) > SUPPORT) & (p_active * n_draws >= _FEWEST_ACTIVE_DRAWS)
    return {
        "p_active": p_active,
        "p_active_prior": p_prior,
        "bayes_factor": factor(p_active),
        "supported": supported,
    }


def strongest_first(table: pd.DataFrame, size: Floats) -> pd.DataFrame:
    """Supported genes first, by how far the data raised their probability; then by ``size``."""
    gain = ((table["p_active"] - table["p_active_prior"]) * table["supported"]).fillna(0)
    return table.iloc[np.lexsort([-size, -gain])]


def _moments(beta: Floats) -> dict[str, Floats]:
    """``beta`` is (draw, coefficient)."""
    parts = []
    low, high = (round(share * (len(beta) - 1)) for share in (0.025, 0.975))
    for part in blocks(beta.shape[1], len(beta), _CELLS_AT_ONCE):
        draws = beta[:, part].T.copy()
        draws.sort(axis=1)
        sizes = np.abs(draws)
        moments = draws.mean(axis=1), draws.std(axis=1), draws[:, low], draws[:, high]
        parts.append(np.array([*moments, sizes.mean(axis=1), (sizes > ACTIVE).mean(axis=1)]))
    return dict(zip(("mean", "sd", "lower", "upper", "abs_mean", "p_active"), np.hstack(parts), strict=True))


def _typical_draws(prior: Shrinkage, posterior: Posterior) -> tuple[Integers, dict[str, Floats]]:
    """A few draws, and their hyperparameters. Even quantiles of the total average better than chance ones."""
    hyper = {name: posterior.draws[name].ravel() for name in prior.hyperpriors if name in posterior.draws}
    order = np.argsort(hyper.get("log_total", np.arange(posterior.log_likelihood.size)), kind="stable")
    count = min(_HYPER_DRAWS, len(order))
    used = order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]
    return used, {name: values[used] for name, values in hyper.items()}


def _mean_shrinkage(prior: Shrinkage, hyper: dict[str, Floats], beta: Floats, used: Integers) -> Floats:
    """``beta`` is (draw, row, gene), and ``hyper`` belongs to the draws ``used``."""
    total = np.zeros(beta.shape[1:])
    for index, draw in enumerate(used):
        scale = prior.scales({name: values[index] for name, values in hyper.items()})
        total += shrinkage_of(
            prior.family, np.abs(beta[draw] - (0 if prior.mean is None else prior.mean)), scale, prior.shape
        )
    return total.ravel() / len(used)


def gene_table(regression: Regression, posterior: Posterior, classes: list[str]) -> pd.DataFrame:
    """A row for each gene, or for each gene and class of a softmax; the index is the gene's position."""
    n_rows, n_genes, n_draws = regression.n_rows, regression.X.shape[1], posterior.log_likelihood.size
    beta = posterior.draws["beta"].reshape(n_draws, n_rows, n_genes)
    columns = _moments(beta.reshape(n_draws, n_rows * n_genes))
    used, hyper = _typical_draws(regression.prior, posterior)
    before, p_active = prior_summary(regression.prior, n_rows, hyper), columns.pop("p_active")
    r_hat, ess, error = np.full((3, n_rows * n_genes), np.nan)
    if n_draws == 1:  # a mode has no spread
        p_active = columns["sd"] = columns["lower"] = columns["upper"] = error
    elif posterior.gene_diagnostics is not None:
        r_hat, ess, error = posterior.gene_diagnostics.reshape(3, -1)
    else:
        error = np.sqrt(p_active * (1 - p_active) / n_draws)
    abs_mean = columns.pop("abs_mean")
    columns |= evidence(p_active, before["p_active"], error, n_draws)
    # A larger total, or more trust, raises the odds of genes that show nothing themselves.
    expected = before["p_active_expected"]
    own_factor = evidence(p_active, expected, error, n_draws)["bayes_factor"]
    columns["supported"] *= (own_factor > _OWN_SUPPORT) & (p_active - 2 * error > expected)
    columns |= {
        "p_active_expected": expected,
        "shrinkage": _mean_shrinkage(regression.prior, hyper, beta, used),
        "shrinkage_prior": before["shrinkage"],
    }
    columns |= {"abs_mean": abs_mean, "abs_mean_prior": before["abs_mean"]}
    columns |= {"r_hat": r_hat, "ess_bulk": ess, "p_active_error": error}
    table = pd.DataFrame(columns, index=np.tile(np.arange(n_genes), n_rows))
    if regression.response == "softmax":
        table.insert(0, "class", np.repeat(classes, n_genes))
    # Beyond the supported genes, order by what the data did and not by what the prior expected.
    if regression.prior.power == 2 or n_draws == 1:
        return strongest_first(table, np.abs(columns["mean"]))
    return strongest_first(table, p_active - np.maximum(before["p_active"], expected))
