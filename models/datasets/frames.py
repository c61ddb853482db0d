"""Python's containers as one samples x genes DataFrame."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Flags
from models.datasets.dataset import carry_symbols, unique_names
from models.errors import InputError, examples

_GENE_DIMENSIONS = {"gene", "genes", "feature", "features", "probe", "probes", "var"}
_SAMPLE_DIMENSIONS = {"sample", "samples", "patient", "patients", "obs"}


@dataclass(frozen=True)
class GeneKey:
    """A table's genes as a cache key. Every fold has the same, and pandas compares them without a loop."""

    genes: pd.Index
    symbols: dict[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return len(self.genes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GeneKey) and self.genes.equals(other.genes) and self.symbols == other.symbols


def as_frame(X: Any) -> pd.DataFrame:
    """Samples x genes as floats with unique text gene names, sharing memory with ``X`` where possible.

    Parameters
    ----------
    X : DataFrame, array, sparse matrix, xarray.DataArray or AnnData
        Samples in rows. A DataArray may come either way round if a dimension is named ``gene`` or
        ``sample``. The genes of an array are named ``x0``, ``x1``, ...
    """
    frame = _labelled(X)
    kinds = frame.dtypes.to_numpy().tolist()  # counting is quick, where hashing each type is not
    if not (kinds and kinds[0] in (np.float64, np.float32) and kinds.count(kinds[0]) == len(kinds)):
        frame = _as_floats(frame)
    if frame.columns.dtype == "str" and _are_distinct(GeneKey(frame.columns)):
        return frame
    names = list(map(str, frame.columns.tolist()))
    unique = unique_names(names)
    if unique != frame.columns.tolist():
        frame = frame.set_axis(unique, axis="columns")
        carry_symbols(frame, {new: old for new, old in zip(unique, names, strict=True) if new != old})
    return frame


def among(names: pd.Index | pd.Series, others: Collection[str]) -> Flags:
    """``names.isin(others)`` for many ``others``, which pandas would convert one by one if they are text."""
    return np.asarray(names.astype(object).isin(others), dtype=bool)


@lru_cache(maxsize=4)
def _are_distinct(key: GeneKey) -> bool:
    return key.genes.is_unique and not key.genes.hasnans


def _labelled(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "obs_names") and hasattr(X, "var_names"):
        return _frame(X.X, X.obs_names, X.var_names)
    if hasattr(X, "dims") and hasattr(X, "to_pandas") and len(X.dims) == 2:
        first, second = (str(dimension).lower() for dimension in X.dims)
        return (X.T if first in _GENE_DIMENSIONS or second in _SAMPLE_DIMENSIONS else X).to_pandas()
    return _frame(X, None, None)


def _frame(values: Any, samples: Sequence[str] | None, genes: Sequence[str] | None) -> pd.DataFrame:
    values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    if values.ndim != 2:
        raise InputError(
            f"X must be a 2D table of samples x genes, not of shape {values.shape}. "
            "Reshape your data with X.reshape(1, -1) if it is one sample"
        )
    columns = [f"x{number}" for number in range(values.shape[1])] if genes is None else genes
    return pd.DataFrame(values, index=samples, columns=columns, copy=False)


def _as_floats(frame: pd.DataFrame) -> pd.DataFrame:
    if any(kind.kind == "c" for kind in set(frame.dtypes)):
        raise InputError("Complex data not supported")
    try:
        values = frame.to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        text = examples(frame.select_dtypes(exclude=["number", "bool"]).columns)
        raise InputError(f"X must hold only numbers, but these columns hold text: {text}") from error
    floats = pd.DataFrame(values, index=frame.index, columns=frame.columns, copy=False)
    floats.attrs = frame.attrs
    return floats
