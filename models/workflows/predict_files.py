"""Where a prediction run may write."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from models.errors import InputError

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def output_files(out: Path) -> list[Path]:
    """The table, the page and the summary."""
    if out.suffix.lower() not in SEPARATORS or out.is_dir():
        raise InputError(f"--out must name a .csv or .tsv file, not {out}")
    return [out, out.with_suffix(".html"), out.with_suffix(".json")]


def unused_name() -> Path:
    """``predictions.csv``, numbered if an earlier run took the name."""
    names = itertools.chain(["predictions.csv"], (f"predictions-{at}.csv" for at in itertools.count(2)))
    return next(out for out in map(Path, names) if not any(map(Path.exists, output_files(out))))


def check_writable(out: Path, inputs: Iterable[object], *, overwrite: bool) -> None:
    """Refuse to replace an input, whatever ``overwrite`` says, or an earlier run without it."""
    from models.datasets import studies

    sources = [studies.locate(item) for item in inputs if isinstance(item, str | Path)]
    files = [source for source in sources if source.is_file()]
    for folder in filter(Path.is_dir, sources):
        files += [file for name in ("expression", "samples", "genes") if (file := studies.part(folder, name))]
    for path in filter(Path.exists, output_files(out)):
        if path.is_dir() or any(map(path.samefile, files)):
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'an input'}; choose another --out")
        if not overwrite:
            raise InputError(f"{path} exists; choose another --out, or say --overwrite")
