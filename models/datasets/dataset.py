"""The one shape that every file is read into."""

import html
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from models.errors import InputError, examples

_SYMBOLS = "litbayes.symbols"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Expression values with their labels and annotation.

    Attributes
    ----------
    X : DataFrame, samples x genes
        One float block, NaN where a value is missing. Sample and gene names are unique text.
    y : Series or None
        The class of each sample as text, indexed as ``X``.
    samples : DataFrame
        Sample annotation as text, NaN where missing, indexed as ``X``. It never enters ``X``.
    genes : DataFrame
        Gene annotation indexed by ``X.columns``; ``symbol`` and ``description`` where the file has them.
    name : str
        The bundled name, or the stem of the first file.
    notes : tuple of str
        What was decided while reading, and every sample left out with the reason.
    positive : str or None
        The usual positive class of a bundled study.
    """

    X: pd.DataFrame
    y: pd.Series | None
    samples: pd.DataFrame
    genes: pd.DataFrame
    name: str
    notes: tuple[str, ...] = ()
    positive: str | None = None

    def take(self, rows: Any) -> "Dataset":
        """The samples at these positions, or where a boolean mask is true."""
        rows = np.arange(len(self.X))[rows]
        y = None if self.y is None else self.y.iloc[rows]
        return replace(self, X=self.X.iloc[rows], y=y, samples=self.samples.iloc[rows])

    def column(self, name: str) -> pd.Series:
        """A column of the sample annotation, named in any letter case."""
        if name not in self.samples and name in self.X:
            raise InputError(f"{name!r} was read as a gene; if it is annotation, say --annotation {name}")
        return self.samples[find_column(self.samples, name, self.name)]

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {self._shape()}; {self._classes()}>"

    def _repr_html_(self) -> str:
        facts = [("size", self._shape()), ("classes", self._classes())]
        facts += [("annotation", examples(self.samples.columns, 12) or "none")]
        facts += [("note", note) for note in self.notes]
        rows = "".join(
            f'<tr><th>{key}</th><td style="text-align:left">{html.escape(fact)}</td></tr>'
            for key, fact in facts
        )
        return f"<table><caption>{html.escape(self.name)}</caption>{rows}</table>"

    def _shape(self) -> str:
        return f"{len(self.X):,} samples x {self.X.shape[1]:,} genes"

    def _classes(self) -> str:
        if self.y is None:
            return "no labels"
        return examples((f"{label} {count}" for label, count in self.y.value_counts().items()), 12)


def find_column(table: pd.DataFrame, name: str, source: str) -> str:
    """The table's own spelling of a column name."""
    if name in table.columns:
        return name
    matches = [str(column) for column in table.columns if str(column).casefold() == name.strip().casefold()]
    if len(matches) != 1:
        columns = examples(table.columns, 30) or "none"
        raise InputError(f"{source} has no column {name!r}; its annotation columns are: {columns}")
    return matches[0]


def as_text(cells: pd.Series) -> pd.Series:
    """Typed values as they would be written in a file: 1.0 as "1", and "" where missing."""
    text = cells.astype(str).fillna("").str.strip()
    return text.str.removesuffix(".0") if cells.dtype.kind == "f" else text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name in order: ``TP53``, ``TP53#2``, ``TP53#3``."""
    names = list(names)
    taken, seen = set(names), Counter[str]()
    if len(taken) == len(names):
        return names
    for position, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            names[position] = f"{name}#{seen[name]}"
    return names


def carry_symbols(X: pd.DataFrame, symbols: dict[str, str]) -> None:
    """Attach symbols to ``X`` as one string: pandas deep-copies ``attrs`` at every step; a string is free."""
    if symbols:
        X.attrs[_SYMBOLS] = json.dumps(symbols)


def carried_symbols(X: object) -> dict[str, str]:
    """Gene name to symbol, for the genes whose file gave one. The result is cached: do not change it.

    A repeated gene without a symbol maps to its original identifier (``TP53#2`` to ``TP53``).
    """
    return _parse_symbols(getattr(X, "attrs", {}).get(_SYMBOLS, "{}"))


@lru_cache(maxsize=8)
def _parse_symbols(text: str) -> dict[str, str]:
    return dict(json.loads(text))
