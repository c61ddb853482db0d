"""Ten folds of the network against one cold PyMC fit of the same model, each in a fresh process."""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
from sklearn.model_selection import StratifiedKFold

import models

TARGET = 3


def one_pymc_fit(study: str, jobs: int) -> tuple[float, str]:
    """``pm.sample`` with nutpie at its default length."""
    import pymc as pm

    data = models.load_dataset(study)
    prepared = models.BNN(inference="evidence", random_state=0).fit(data.X, data.y)
    start = time.perf_counter()
    with prepared.model_:
        pm.sample(chains=4, cores=jobs, nuts_sampler="nutpie", random_seed=0, progressbar=False)
    return time.perf_counter() - start, ""


def ten_folds(study: str, jobs: int, method: str) -> tuple[float, str]:
    """Preprocessing, selection and compilation are included; as for the peer, importing PyMC is not."""
    import pymc  # noqa: F401

    data = models.load_dataset(study)

    def fold(rows: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        model = models.BNN(inference=method, precision="prediction", n_jobs=1, progress=False, random_state=0)
        model.fit(data.X.iloc[rows[0]], data.y.iloc[rows[0]])
        return model.predict(data.X.iloc[rows[1]]) != data.y.iloc[rows[1]].to_numpy()

    start = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        folds = StratifiedKFold(10, shuffle=True, random_state=0).split(data.X, data.y)
        wrong = np.concatenate(list(pool.map(fold, folds)))
    return time.perf_counter() - start, f"{wrong.sum()} of {len(wrong)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="golub", help="a bundled study")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    runs = {
        "one PyMC fit": (one_pymc_fit,),
        "ten folds, NUTS": (ten_folds, "nuts"),
        "ten folds, evidence": (ten_folds, "evidence"),
    }
    print(f"| {options.data} | seconds | x one fit (target {TARGET}) | errors |\n|---|---|---|---|")
    peer = None
    for name, (work, *arguments) in runs.items():
        with tempfile.TemporaryDirectory() as empty:
            os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={empty}"  # nothing is compiled beforehand
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, errors = pool.submit(work, options.data, options.jobs, *arguments).result()
        peer = peer or seconds
        print(f"| {name} | {seconds:.1f} | {seconds / peer:.2f} | {errors} |", flush=True)


if __name__ == "__main__":
    main()
