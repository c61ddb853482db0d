"""The smallest effective sample size per second over all coefficients: the sweep beside its peers.

Everyone runs two chains on two cores, with tuning timed and compilation not. A peer is rerun, longer,
until its ESS is 100 or one run has used up the limit; only its last run is timed.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import nutpie
import pandas as pd

import models
from benchmarks import polya_gamma
from benchmarks.common import (
    CORES,
    has_r_package,
    header,
    row,
    run_r,
    studies_parser,
    study,
    timed,
    write_for_r,
)
from models.bayes.registry import make_model
from models.features.preprocess import Preprocessor
from models.features.selection import make_selector
from models.inference.density import Density
from models.inference.diagnostics import diagnose
from models.inference.gradient import non_centred

ENOUGH, KEPT = 100, 2000
# The lymphomas have no real order; any order times the ordered response.
RESPONSES = {
    "binary": ("golub", None),
    "softmax": ("alizadeh", None),
    "ordered": ("alizadeh", ["DLBCL", "FL", "CLL"]),
}
# A sampler takes a number of steps and a time limit; it gives draws (chain, draw, ...) and seconds.
type Sampler = Callable[[int, float], tuple[np.ndarray, float]]


def nuts(fit: Any) -> Sampler:
    compiled = Density.of(non_centred(fit.model_), ["beta"]).compiled

    def run(steps: int, limit: float) -> tuple[np.ndarray, float]:
        options = {"chains": CORES, "cores": CORES, "seed": 1, "progress_bar": False, "save_warmup": False}

        def sample() -> Any:
            sampler = nutpie.sample(compiled, draws=steps, blocking=False, **options)
            try:
                return sampler.wait(timeout=limit)
            except TimeoutError:
                return sampler.abort()

        trace, seconds = timed(sample)
        beta = trace.posterior["beta"].dropna("draw").to_numpy()
        return beta[:, :: max(1, beta.shape[1] // KEPT)], seconds

    return run


def gibbs(fit: Any) -> Sampler:
    X, y = fit.regression_.X, fit.regression_.y

    def run(steps: int, limit: float) -> tuple[np.ndarray, float]:
        one = joblib.delayed(polya_gamma.chain)
        chains = joblib.Parallel(CORES)(
            one(X, y, fit.shape, fit.scale, steps, min(steps, KEPT), seed) for seed in range(CORES)
        )
        return np.array([draws for draws, _ in chains]), max(seconds for _, seconds in chains)

    return run


def rstanarm(fit: Any) -> Sampler:
    def run(steps: int, limit: float) -> tuple[np.ndarray, float]:
        with tempfile.TemporaryDirectory() as name:
            write_for_r(Path(name, "X"), fit.regression_.X)
            write_for_r(Path(name, "y"), fit.regression_.y[:, None])
            median_scale = np.exp(fit.regression_.prior.log_total.mean) / fit.regression_.X.shape[1]
            seconds = run_r("rstanarm.R", name, steps, CORES, median_scale, fit.slab)
            return np.fromfile(Path(name, "beta")).reshape(CORES, steps, -1), seconds

    return run


def quality(draws: np.ndarray) -> tuple[float, float]:
    if draws.shape[1] < 8:
        return 0.0, np.nan
    r_hat, ess, _ = diagnose(draws)
    return float(np.nan_to_num(ess).min()), float(r_hat.max())


def until_enough(sampler: Sampler, limit: float) -> tuple[float, float, float]:
    steps = 1000
    while True:
        draws, seconds = sampler(steps, limit)
        ess, r_hat = quality(draws)
        if ess >= ENOUGH or seconds > 0.8 * limit:
            return seconds, ess, r_hat
        wanted = 1.5 * ENOUGH / ess if ess > 15 else np.inf
        steps = int(steps * min(wanted, 1.2 * limit / seconds, 500))


def compare(
    label: str, estimator: Any, X: pd.DataFrame, y: pd.Series, peers: list[Any], limit: float
) -> None:
    estimator.set_params(chains=CORES, n_jobs=CORES, random_state=0, precision="prediction", progress=False)
    estimator.set_params(draws=10).fit(X, y)
    fit, seconds = timed(lambda: estimator.set_params(draws=KEPT).fit(X, y))
    ess, r_hat = quality(fit.posterior_.draws["beta"])
    row(label, "sweep", seconds, ess, f"{r_hat:.3f}", ess / seconds, "")
    for peer in peers:
        peer_seconds, peer_ess, r_hat = until_enough(peer(fit), limit)
        ratio = ess / seconds / (peer_ess / peer_seconds) if peer_ess >= ENOUGH else "not converged"
        name = {nuts: "nutpie", gibbs: "Polya-Gamma Gibbs", rstanarm: "rstanarm"}[peer]
        row("", name, peer_seconds, peer_ess, f"{r_hat:.3f}", peer_ess / peer_seconds, ratio)


def prepared(data: models.Dataset, n_genes: int | None) -> pd.DataFrame:
    preprocessor = Preprocessor(standardise=False)
    X = pd.DataFrame(preprocessor.fit_transform(data.X), data.X.index, preprocessor.genes_)
    return X.loc[:, make_selector("t-test", n_genes).fit(X.to_numpy(), data.y).get_support()]


def main() -> None:
    parser = studies_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["500", "all", "rosenwald", "horseshoe", *RESPONSES])
    parser.add_argument("--limit", type=float, default=300, help="seconds for one run of a peer")
    arguments = parser.parse_args()
    golub, rosenwald = models.load_dataset("golub"), study("rosenwald2002", arguments.studies)
    header("model and data", "sampler", "seconds", "ESS", "R-hat", "ESS per second", "sweep is faster by")
    for part, data, n_genes in (("500", golub, 500), ("all", golub, None), ("rosenwald", rosenwald, 500)):
        if part in arguments.parts and data is not None:
            X = prepared(data, n_genes)
            plain = models.SBGG(shape=1, scale=1 / X.shape[1], slab=None, transform="none")
            compare(
                f"plain GDP, {data.name}, {X.shape[1]:,} genes",
                plain,
                X,
                data.y,
                [gibbs, nuts],
                arguments.limit,
            )
    if "horseshoe" in arguments.parts and has_r_package("rstanarm"):
        compare(
            "horseshoe, golub, 500 genes",
            models.Horseshoe(),
            prepared(golub, 500),
            golub.y,
            [rstanarm],
            arguments.limit,
        )
    for response, (source, order) in RESPONSES.items():
        data = models.load_dataset(source)
        for name in ("sbgg", "blr", "blr-laplace", "horseshoe") if response in arguments.parts else ():
            model = make_model(name, order=order)
            compare(f"{name}, {response}, {source}", model, data.X, data.y, [nuts], arguments.limit)


if __name__ == "__main__":
    main()
