"""A bundled name or files to one labelled Dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.bundled import DATA
from models.datasets.dataset import Dataset, carry_symbols, find_column
from models.datasets.text import read_table
from models.errors import check_choice

_POSITIVE = {"golub": "AML", "alon": "tumor", "alizadeh": None, "west-nodal": "node_positive", "nci60": None}
BUNDLED = tuple(_POSITIVE)


def load_dataset(name: str) -> Dataset:
    check_choice("data set", name, BUNDLED)
    data = replace(read_dataset(DATA / name), positive=_POSITIVE[name])
    assert data.y is not None
    return data.take(data.y.map(data.y.value_counts()).to_numpy() >= 5)


def read_dataset(data: Any, labels: Any = None, *, target: str | None = None, **options: Any) -> Dataset:
    source = data[0] if isinstance(data, list) else data
    if source in BUNDLED:
        return load_dataset(source)
    path = Path(source)
    labels = labels[0] if isinstance(labels, list) else labels
    table = pd.read_csv(path / "expression.csv.gz" if path.is_dir() else path, index_col=0, dtype={0: str})
    X = pd.DataFrame(np.array(table, dtype=float), index=table.index, columns=table.columns)
    genes, samples, y = pd.DataFrame(index=X.columns), pd.DataFrame(index=X.index), None
    if (path / "genes.csv").exists():
        genes = read_table(path / "genes.csv").set_index("id").replace("", np.nan)
        carry_symbols(X, genes["symbol"].dropna().to_dict())
    if labels or path.is_dir():
        samples = read_table(labels or path / "samples.csv").set_index("sample").loc[X.index]
        y = samples[find_column(samples, target or "label", path.name)]
    return Dataset(X, y, samples, genes, path.name)
