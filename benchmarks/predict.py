"""Time and peak memory of the predict command, from a cold start, as the number of samples grows."""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from models.command import at_least

READ_ONLY = "import sys, pandas; pandas.read_csv(sys.argv[1], index_col=0)"


def write_inputs(folder: Path, sizes: list[int]) -> None:
    """A model of Golub's training set, and its test samples repeated under new names, both ways round."""
    import models

    train, test = (models.read_dataset("golub", where=f"split={part}") for part in ("train", "test"))
    models.SBGG(random_state=0).fit(train.X, train.y).save(folder / "model.nc")
    values = test.X.astype(int).astype(str)
    by_sample = [",".join(row) for row in values.to_numpy()]
    for size in sizes:
        names = [f"s{at}" for at in range(size)]
        with (folder / f"columns-{size}.csv").open("w") as file:
            print("sample", *values.columns, sep=",", file=file)
            for at, name in enumerate(names):
                print(name, by_sample[at % len(values)], sep=",", file=file)
        with (folder / f"rows-{size}.csv").open("w") as file:
            print("gene", *names, sep=",", file=file)
            for gene, cells in values.items():
                print(gene, ",".join((cells.tolist() * (size // len(cells) + 1))[:size]), sep=",", file=file)


def measure(*arguments: object) -> str:
    """Table cells for one Python process: wall time, CPU time and peak memory."""
    start, quiet = time.perf_counter(), [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    child = os.posix_spawn(
        sys.executable, [sys.executable, *map(str, arguments)], os.environ, file_actions=quiet
    )
    _, status, usage = os.wait4(child, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{time.perf_counter() - start:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=at_least(1), nargs="+", default=[100, 2000, 10_000])
    sizes = parser.parse_args().samples
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A child's peak memory starts from its parent's, so this process stays small.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_inputs, folder, sizes).result()
        print("| samples | genes in | program | wall s | CPU s | peak MB |\n|---|---|---|---|---|---|")
        for size in sizes:
            for layout in ("columns", "rows"):
                data, out = folder / f"{layout}-{size}.csv", folder / f"out-{layout}-{size}.csv"
                cells = measure("-m", "models.predict", folder / "model.nc", "--data", data, "--out", out)
                print(f"| {size:,} | {layout} | predict | {cells} |", flush=True)
            print(
                f"| {size:,} | rows | pandas, reading only | {measure('-c', READ_ONLY, data)} |", flush=True
            )


if __name__ == "__main__":
    main()
