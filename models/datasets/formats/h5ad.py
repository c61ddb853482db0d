"""AnnData, on disk (h5ad) or in memory."""

import math
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.datasets import limits
from models.datasets.dataset import as_text
from models.datasets.extras import import_extra
from models.datasets.grid import Grid, Hints
from models.datasets.lines import open_bytes
from models.errors import InputError


def read(path: Path, hints: Hints) -> Grid:
    with open_bytes(path) as (content, disk):
        if content is disk:
            return _read(path, path)
        # HDF5 is read out of order, which a gzip stream cannot do at any speed.
        with tempfile.TemporaryDirectory() as folder:
            unpacked = Path(folder) / "unpacked.h5ad"
            with unpacked.open("wb") as file:
                while block := content.read(1 << 24):
                    file.write(block)
                    size = file.tell() * path.stat().st_size / disk.tell()
                    limits.check_limit(str(path), size, limits.TEXT_BYTES, "bytes")
            return _read(unpacked, path)


def _read(file: Path, path: Path) -> Grid:
    anndata = import_extra("anndata", "h5ad", path)
    import h5py

    try:
        with h5py.File(file) as content:
            X = content["X"]
            shape = X.attrs.get("shape", X.attrs.get("h5sparse_shape", getattr(X, "shape", ())))
        limits.check_limit(str(path), math.prod(map(int, shape)), limits.VALUES, "values")
        with warnings.catch_warnings(action="ignore"):  # About older layouts, which it reads all the same.
            data = anndata.read_h5ad(file)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is not an h5ad file with a matrix X; is it truncated?") from error
    return from_anndata(data, str(path))


def from_anndata(data: Any, source: str) -> Grid:
    values = np.asarray(data.X.toarray() if hasattr(data.X, "toarray") else data.X, dtype=float)
    side = pd.DataFrame({"": data.obs_names, **{name: as_text(data.obs[name]).array for name in data.obs}})
    top = {name: as_text(data.var[name]).tolist() for name in data.var}
    side.index += 1
    return Grid(source, values, data.var_names.tolist(), side, top, "columns", names="", row_word="row")
