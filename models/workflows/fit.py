"""The fit command's job: read, analyse, write, and say what was found."""

import re
from pathlib import Path
from typing import Any

from models.bayes.registry import MODELS
from models.datasets import read_dataset
from models.files import unused_folder
from models.workflows.results_folder import results_folder


def run(
    sources: list[str], reading: dict[str, Any], options: dict[str, Any], out: Path | None, **writing: Any
) -> None:
    data = read_dataset(sources, **reading)
    simulates = options["model"] in MODELS and options.get("inference") not in ("map", "evidence")
    if writing["checks"] and not simulates:
        print("There will be no predictive checks: they need a posterior from sweep, nuts or advi.")
    folder = out or unused_folder(re.sub(r"[^\w.-]+", "-", f"{options['model']}-{data.name}"))
    # An unsuitable folder is refused here, before any sampling.
    with results_folder(folder, bayesian=options["model"] in MODELS) as scratch:
        from models.workflows.analysis import analyse

        analysis = analyse(data, say=lambda line: print(line, flush=True), **options)
        analysis.fill(scratch, **writing)
    print(f"\n{analysis}\n\nReport: {folder / 'report.html'}")
