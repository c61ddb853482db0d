"""Wall time and peak memory of whole commands, and how the sampler scales with samples and genes."""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

import models
from benchmarks.common import CORES, header, row, timed
from models.inference.sweep.sampling import Schedule, sample


def simulated(n_samples: int, n_genes: int) -> tuple[pd.DataFrame, pd.Series]:
    """Genes that share ten factors, and labels from ten of the genes."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_samples, n_genes), dtype=np.float32)
    X += rng.standard_normal((n_samples, 10), np.float32) @ rng.standard_normal((10, n_genes), np.float32) / 5
    labels = np.where(
        X[:, :10] @ np.linspace(-1.5, 1.5, 10) > rng.logistic(size=n_samples), "case", "control"
    )
    frame = pd.DataFrame(X).add_prefix("g").rename(index="s{}".format)
    return frame, pd.Series(labels, frame.index, name="label")


# A child's peak memory starts from its parent's, so a small process starts each command and reports it.
_LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def command(label: str, arguments: list[str], folder: str, **environment: str) -> None:
    launch = [sys.executable, "-c", _LAUNCHER, sys.executable, *arguments]
    run = partial(subprocess.check_output, launch, cwd=folder, env=os.environ | environment, text=True)
    output, seconds = timed(run)
    row(label, seconds, int(output.split()[-1]) / 1024, "not converged" * ("did not converge" in output))


def commands(folder: str) -> None:
    fit = ["-m", "models.fit", "--jobs", str(CORES)]
    header("command", "seconds", "peak MB", "")
    command("`fit`, compiling first", fit, folder, NUMBA_CACHE_DIR=str(Path(folder, "cache")))
    command("`fit`", fit, folder, NUMBA_CACHE_DIR=str(Path(folder, "cache")))
    command("`fit --help`", [*fit, "--help"], folder)
    command("`rank`", ["-m", "models.rank", "lung adenocarcinoma"], folder)
    for options in (
        "--genes 500 --panel 10 --folds split",
        "--model blr",
        "--model horseshoe",
        "--model bnn",
        "--data alizadeh",
    ):
        command(f"`fit {options}`", [*fit, *options.split()], folder)


def large(folder: str) -> None:
    X, y = simulated(1000, 20_000)
    X.rename_axis("sample").to_parquet(Path(folder, "large.parquet"))
    y.rename_axis("sample").to_csv(Path(folder, "labels.csv"))
    header("command", "seconds", "peak MB", "")
    options = f"-m models.fit --data large.parquet --labels labels.csv --cv 0 --jobs {CORES}"
    command("`fit --cv 0` on 1,000 samples x 20,000 genes", options.split(), folder)


def fits(_: str) -> None:
    plain = models.SBGG(shape=1, scale=1 / 5324, slab=None)
    header("fit on all samples", "seconds", "converged")
    for label, estimator, name in [
        ("LSBGG", models.LSBGG(), name) for name in ("golub", "alon", "west-nodal")
    ] + [("plain GDP", plain, "golub")]:
        data = models.load_dataset(name)
        clone(estimator).set_params(precision="prediction").fit(data.X, data.y)  # loads the compiled sampler
        fit, seconds = timed(partial(estimator.set_params(random_state=0, n_jobs=CORES).fit, data.X, data.y))
        row(f"{label}, {name}", seconds, fit.diagnostics_["converged"])


def scaling(_: str) -> None:
    header("samples", "genes", "ms per sweep", "peak MB of a fit that keeps 1,000 draws")
    for n_samples, n_genes in ((100, 4500), (100, 45_000), (100, 450_000), (1000, 4500)):
        X, y = simulated(n_samples, n_genes)
        estimator = models.SBGG(precision="prediction", chains=1, draws=10, random_state=0, n_jobs=1).fit(
            X, y
        )
        run = partial(sample, estimator.regression_, rng=np.random.default_rng(0))
        seconds = [timed(partial(run, Schedule(1, 10, 60, thin)))[1] for thin in (1, 51)]
        tracemalloc.start()
        estimator.set_params(draws=1000).fit(X, y)
        row(
            n_samples,
            f"{n_genes:,}",
            2 * (seconds[1] - seconds[0]),
            tracemalloc.get_traced_memory()[1] / 2**20,
        )
        tracemalloc.stop()


def main() -> None:
    parts = {part.__name__: part for part in (commands, fits, scaling, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](folder)


if __name__ == "__main__":
    main()
