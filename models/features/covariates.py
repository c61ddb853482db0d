"""Clinical covariates and batches as design columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from models.arrays import Flags, Floats
from models.errors import InputError

_MOST_CODES = 10


def _levels(values: pd.Series) -> pd.Series:
    """Values as comparable text: ``2``, ``2.0`` and ``"2"`` agree, and so do ``"F"`` and ``" f"``."""
    text = values.astype("string").str.strip().str.casefold().replace({"true": "1", "false": "0"})
    numbers = pd.to_numeric(text.astype(object), errors="coerce")
    return text.mask(numbers.notna(), numbers.map("{:.12g}".format, na_action="ignore").astype("string"))


@dataclass(frozen=True)
class Covariate:
    """A number, standardised; or a category, with a centred indicator for every level.

    A missing value, and a level that training never saw, give zeros: the training average.
    """

    name: str
    levels: list[str]
    centres: list[float]
    sd: float

    @classmethod
    def fit(cls, values: pd.Series) -> Self:
        name, present = str(values.name), values.dropna()
        numbers = pd.to_numeric(present, errors="coerce").astype(float)
        # A few repeated whole numbers are codes, such as batches 1 to 4, whose order means nothing.
        coded = (numbers % 1 == 0).all() and numbers.nunique() <= min(_MOST_CODES, len(present) / 3)
        if numbers.notna().all() and not coded:
            _numbers(values)
            return cls(name, [], [float(numbers.mean())], float(numbers.std(ddof=0)) or 1.0)
        if numbers.nunique() > _MOST_CODES:
            _numbers(values)
        shares = _levels(present).value_counts(normalize=True).sort_index()
        return cls(name, list(shares.index), [float(share) for share in shares], 0.0)

    @property
    def columns(self) -> list[str]:
        return [self.name] if self.sd else [f"{self.name}={level}" for level in self.levels]

    @property
    def note(self) -> str:
        return f"Covariate {self.name} is " + (
            "a number." if self.sd else f"a category of {len(self.levels)} levels."
        )

    def unseen(self, values: pd.Series) -> Flags:
        """Which samples have a level that training never saw."""
        return np.asarray(values.notna() & ~_levels(values).isin(self.levels) & (not self.sd))

    def encode(self, values: pd.Series) -> Floats:
        if self.sd:
            return np.nan_to_num((_numbers(values)[:, None] - self.centres[0]) / self.sd)
        indicators = _levels(values).fillna("").to_numpy(dtype=str)[:, None] == np.array(
            self.levels, dtype=str
        )
        return np.asarray((indicators - np.array(self.centres)) * indicators.any(axis=1, keepdims=True))


def _numbers(values: pd.Series) -> Floats:
    numbers: Floats = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    wrong = values[~np.isfinite(numbers) & values.notna()]
    if len(wrong):
        raise InputError(
            f"covariate {values.name} holds numbers, but sample {wrong.index[0]} has {wrong.iloc[0]!r}"
        )
    return numbers
