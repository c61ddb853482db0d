"""The fit command's job: read, analyse, write, and say what was found."""

import re
from pathlib import Path
from typing import Any

from models.datasets import read_dataset
from models.files import staged, unused_folder


def run(
    sources: list[str], reading: dict[str, Any], options: dict[str, Any], out: Path | None, **writing: Any
) -> None:
    data = read_dataset(sources, **reading)
    folder = out or unused_folder(re.sub(r"[^\w.-]+", "-", f"{options['model']}-{data.name}"))
    with staged(folder):  # claims the folder, and refuses an unwritable one, before any sampling
        from models.bayes.registry import MODELS
        from models.workflows.analysis import analyse
        from models.workflows.analysis_result import check_folder

        check_folder(folder, bayesian=options["model"] in MODELS)
        analysis = analyse(data, say=lambda line: print(line, flush=True), **options)
        analysis.write(folder, **writing)
    print(f"\n{analysis}\n\nReport: {folder / 'report.html'}")
