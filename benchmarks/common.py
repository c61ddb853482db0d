"""What the benchmarks share: studies, timing, tables and R."""

import argparse
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import models
from models.datasets import BUNDLED

CORES = 2


def studies_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--studies", type=Path, metavar="FOLDER", help="holds study folders that are not bundled"
    )
    return parser


def study(source: str, folder: Path | None, **options: Any) -> models.Dataset | None:
    """A bundled study, or one from the folder; None if it is not there."""
    if folder and (folder / source).is_dir():
        return models.read_dataset(folder / source, **options)
    return models.read_dataset(source, **options) if source in BUNDLED else None


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def row(*cells: object) -> None:
    shown = (
        f"{cell:,.0f}"
        if isinstance(cell, float) and cell >= 100
        else f"{cell:.3g}"
        if isinstance(cell, float)
        else str(cell)
        for cell in cells
    )
    print(f"| {' | '.join(shown)} |", flush=True)


def has_r_package(name: str) -> bool:
    check = ["Rscript", "-e", f"library({name})"]
    return bool(shutil.which("Rscript")) and subprocess.run(check, capture_output=True).returncode == 0


def run_r(script: str, *arguments: object) -> float:
    """Run one of the scripts here, which prints last the seconds that its fitting took."""
    command = ["Rscript", Path(__file__).with_name(script), *map(str, arguments)]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1])


def write_for_r(path: Path, values: np.ndarray) -> None:
    """A matrix as float32 by columns, after its two sizes; matrix.R reads it."""
    np.concatenate([values.shape, values.ravel(order="F")]).astype("<f4").tofile(path)
