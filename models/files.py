"""Writing results safely: whole or not at all, and with users' text kept as text."""

import itertools
import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into ``folder`` only if the block succeeds.

    Enter it before the long work: an unwritable folder is refused at once.
    """
    try:
        created = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder))
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    try:
        yield scratch
        for path in sorted(scratch.rglob("*")):
            if path.is_file():
                target = folder / path.relative_to(scratch)
                target.parent.mkdir(exist_ok=True)
                path.replace(target)
    finally:
        shutil.rmtree(scratch)
        if created and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces ``path`` only if the block succeeds."""
    if path.is_dir():
        raise InputError(f"cannot write to {path}: it is a folder")
    with staged(path.parent) as scratch:
        yield scratch / path.name


def unused_folder(stem: str) -> Path:
    """``reports/STEM``, numbered if an earlier run took the name."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path("reports") / name).exists())


def _as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS) and len(value) > 1:
        return value if value[1:].replace(".", "", 1).isdecimal() and value[0] in "+-" else f"'{value}"
    return value


def write_table(table: pd.DataFrame, path: Path, *, separator: str = ",", append: bool = False) -> None:
    """Write a table without its index, safe to open in a spreadsheet."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(_as_text)
    for at, kind in enumerate(table.dtypes):
        if isinstance(kind, np.dtype) and kind.kind == "f":  # pandas' float_format is several times slower
            cells = [f"{value:.8g}" if value == value else "" for value in table.iloc[:, at].tolist()]
            safe.isetitem(at, np.array(cells, dtype=object))
    safe.rename(columns=_as_text).to_csv(
        path, sep=separator, index=False, float_format="%.8g", mode="a" if append else "w", header=not append
    )


def plain(value: Any) -> Any:
    """A value in JSON's own types; numbers that JSON lacks become null."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(plain(content), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
