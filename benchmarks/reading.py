"""Time and peak memory of reading a large CSV, beside pyarrow's reader.

python -m benchmarks.reading [--samples 1000] [--genes 60000]
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow.csv

from models.datasets import read_chunks, read_dataset

# pyarrow's default block of 1 MB holds two rows of a wide table and makes it very slow. It gets a fair size.
ARROW_BLOCK = {"rows": 1 << 24, "columns": 1 << 28}


def write_table(path: Path, rows: list[str], columns: list[str]) -> None:
    random = np.random.default_rng(0)
    bodies = [",".join(map(str, random.normal(8, 2, len(columns)).round(4))) for _ in range(16)]
    with path.open("w") as file:
        file.write(",".join(["id", *columns]) + "\n")
        file.writelines(f"{name},{bodies[number % 16]}\n" for number, name in enumerate(rows))


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def measure(reader: str, path: Path, labels: Path, genes_in: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the rise in peak memory, in a process of its own."""
    before, wall, cpu = peak_megabytes(), time.perf_counter(), time.process_time()
    if reader == "pyarrow":
        pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(block_size=ARROW_BLOCK[genes_in]))
    elif reader == "read_dataset":
        read_dataset(path, labels)
    else:
        for _ in read_chunks(path, labels):
            pass
    return time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--genes", type=int, default=60_000)
    arguments = parser.parse_args()
    samples = [f"S{number}" for number in range(arguments.samples)]
    genes = [f"G{number}" for number in range(arguments.genes)]
    matrix = len(samples) * len(genes) * 8 / 1e6
    print(f"{len(samples):,} samples x {len(genes):,} genes; the matrix is {matrix:.0f} MB\n")
    print("| genes in | reader | seconds | CPU seconds | peak MB | x matrix |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path, labels = Path(folder) / "expression.csv", Path(folder) / "labels.csv"
        labels.write_text(
            "sample,label\n" + "".join(f"{name},{'AB'[at % 2]}\n" for at, name in enumerate(samples))
        )
        for genes_in, names in (("rows", (genes, samples)), ("columns", (samples, genes))):
            write_table(path, *names)
            for reader in ["pyarrow", "read_dataset"] + ["read_chunks"] * (genes_in == "columns"):
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    wall, cpu, peak = pool.submit(measure, reader, path, labels, genes_in).result()
                print(
                    f"| {genes_in} | {reader} | {wall:.1f} | {cpu:.1f} | {peak:.0f} | {peak / matrix:.1f} |"
                )


if __name__ == "__main__":
    main()
