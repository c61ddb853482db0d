"""Planted genes: LSBGG with a true, a shuffled and a reversed ranking, against SBGG on the same data."""

import argparse
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from models.bayes.lsbgg import LSBGG, SBGG


class Scenario(NamedTuple):
    samples: int
    genes: int
    planted: int
    effect: float  # log odds per standard deviation


SCENARIOS = {"few": Scenario(80, 1000, 5, 1.5), "many": Scenario(400, 500, 25, 1.0)}
TEST_SAMPLES = 1000
LEAD = 2.0  # of a planted gene's score over the others', in standard deviations: an AUC of 0.92


def one_data_set(scenario: Scenario, seed: int) -> pd.DataFrame:
    """A row for each ranking. The genes are independent, and the planted ones come first."""
    rng, (n_samples, n_genes, n_planted, effect) = np.random.default_rng(seed), scenario
    X = pd.DataFrame(rng.normal(size=(n_samples + TEST_SAMPLES, n_genes))).add_prefix("gene_")
    planted = np.arange(n_genes) < n_planted
    y = X.to_numpy() @ (effect * planted * rng.choice([-1, 1], n_genes)) + rng.logistic(size=len(X)) > 0
    scores = LEAD * planted + rng.normal(size=n_genes)
    rankings = {"none": None, "true": scores, "shuffled": rng.permutation(scores), "reversed": -scores}
    rows = {}
    for name, ranking in rankings.items():
        model = SBGG() if ranking is None else LSBGG(prior=pd.Series(ranking, X.columns))
        # With much shorter chains, Monte Carlo error alone would cost 2% in log loss.
        model.set_params(transform="none", precision="prediction", effort=12, random_state=seed, n_jobs=1)
        fit = model.fit(X[:n_samples], y[:n_samples])
        p_active = fit.genes_.set_index("gene")["p_active"][X.columns].to_numpy()
        trust = np.full(1, np.nan) if ranking is None else fit.stacked("trust")
        rows[name] = {
            "recovery": planted[np.lexsort([planted, -p_active])[:n_planted]].mean(),  # ties count against
            "detected": np.sum(p_active[planted] >= 0.5),
            "log_loss": log_loss(y[n_samples:], fit.predict_proba(X[n_samples:])),
            "trust": trust.mean(),
            "trust_low": np.quantile(trust, 0.025),
            "trust_high": np.quantile(trust, 0.975),
        }
    return pd.DataFrame(rows).T


def simulate(scenario: Scenario, repeats: int) -> pd.DataFrame:
    """Rows are data sets; columns are (figure, ranking)."""
    return pd.DataFrame([one_data_set(scenario, seed).unstack() for seed in range(repeats)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8, help="data sets for each scenario")
    repeats = parser.parse_args().repeats
    print(
        "| samples, genes, planted | ranking | planted among the top | called active | log loss "
        "| against none, with standard error | trust | interval above 0 | below 0 |\n" + "|---" * 9 + "|"
    )
    for scenario in SCENARIOS.values():
        with threadpool_limits(1):
            results = simulate(scenario, repeats)
        plain = results["log_loss", "none"]
        for ranking in results["log_loss"]:
            own = results.xs(ranking, axis=1, level=1)
            change = (own["log_loss"] - plain) / plain.mean()
            cells = [", ".join(map(str, scenario[:3])), ranking, f"{own['recovery'].mean():.0%}"]
            cells += [f"{own['detected'].mean():.1f}", f"{own['log_loss'].mean():.3f}"]
            against = [f"{change.mean():+.1%} ({change.sem():.1%})", f"{own['trust'].mean():.2f}"]
            against += [
                f"{hits.sum()} of {repeats}" for hits in (own["trust_low"] > 0, own["trust_high"] < 0)
            ]
            print("|", " | ".join(cells + ([""] * 4 if ranking == "none" else against)), "|", flush=True)


if __name__ == "__main__":
    main()
