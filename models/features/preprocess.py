"""From raw values to standardised genes, using nothing but the training samples' values."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from models.arrays import Flags, Floats
from models.datasets import as_frame
from models.errors import InputError, check_choice, examples
from models.features import transforms

# A new value counts as no more extreme than this many sds, or than the most extreme training value.
CLIP = 4.0
_PROFILE_GENES = 50  # fewer cannot show that a sample is on another scale
_SCALE_TOLERANCE = 3.0

_FORMULAS = {
    "none": "no transform",
    "log": "log2(max(x, 0) + {offset:.4g})",
    "counts": "depth normalised by the median ratio to the training samples, then log2(x + {offset:.4g})",
    "rank": "each value's rank within its sample",
    "dettling": "clamped to 100 to 16,000, filtered by range, log10, each array standardised",
}


def _finite_values(X: pd.DataFrame) -> Floats:
    values: Floats = X.to_numpy(dtype=float)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(f"gene {X.columns[column]} of sample {X.index[row]} is infinite")
    return values


class Preprocessor(TransformerMixin, BaseEstimator):
    """Transform, drop constant and mostly empty genes, fill gaps with the gene's mean, and standardise.

    Parameters
    ----------
    transform : {"auto", "none", "log", "counts", "rank", "dettling"}
    standardise : bool
        False leaves the genes on the transformed scale.

    Attributes
    ----------
    transform_ : str
        The transform that was applied.
    genes_ : Index
        The genes that were kept.
    table_ : DataFrame
        For each input gene: ``kept``, ``mean``, ``sd``, ``limit`` (in sds) and ``reference``.
    notes_ : list of str
        Each choice, as a sentence.
    """

    def __init__(self, transform: str = "auto", *, standardise: bool = True) -> None:
        # scikit-learn would store this under the name of the transform method.
        self._transform = transform
        self.standardise = standardise

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"transform": self._transform, "standardise": self.standardise}

    def set_params(self, **params: Any) -> Self:
        self._transform = params.pop("transform", self._transform)
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        check_choice("transform", self._transform, transforms.TRANSFORMS)
        X = as_frame(X)
        values = _finite_values(X)
        self.transform_, why = (
            transforms.choose(values) if self._transform == "auto" else (self._transform, "as asked")
        )
        reference = np.full(values.shape[1], np.nan)
        if self.transform_ == "counts":
            reference = transforms.reference_profile(values)
        elif self.transform_ == "rank":
            reference = transforms.rank_reference(values)
        elif self.transform_ == "dettling":
            reference = transforms.dettling_reference(values)
        self.offset_ = transforms.noise_level(values) if self.transform_ in ("log", "counts") else 0.0
        centred = self._transformed(values, reference)
        spreads = _row_spreads(centred)

        missing = np.isnan(centred)
        observed = len(X) - missing.sum(axis=0)
        centred[missing] = 0
        mean = centred.sum(axis=0) / np.maximum(observed, 1)
        centred -= mean
        centred[missing] = 0
        sd = np.sqrt(np.einsum("ij,ij->j", centred, centred) / np.maximum(observed, 1))
        empty = observed < len(X) / 2
        kept = ~empty & (sd > 1e-12 * np.abs(mean))
        limit = np.maximum(
            CLIP, np.maximum(centred.max(axis=0), -centred.min(axis=0)) / np.where(kept, sd, np.inf)
        )

        columns = {"kept": kept, "mean": mean, "sd": sd, "limit": limit, "reference": reference}
        self.table_ = pd.DataFrame(columns, index=X.columns)
        self.spread_range_ = (float(spreads.min()), float(spreads.max()))
        self.notes_ = [f"Transform: {self.formula} ({why})."]
        counts = {
            "{:,} constant genes were left out.": np.sum(~kept & ~empty),
            "{:,} genes were left out: filtered, or missing in over half the samples.": empty.sum(),
            "{:,} missing values were filled with their gene's mean.": np.sum((len(X) - observed)[kept]),
        }
        self.notes_ += [note.format(count) for note, count in counts.items() if count]
        centred /= np.where(kept, sd, 1)
        return self._finish(centred.astype(np.float32)[:, kept])

    @property
    def formula(self) -> str:
        return _FORMULAS[self.transform_].format(offset=self.offset_)

    @property
    def genes_(self) -> pd.Index:
        return self.table_.index[self._column("kept")]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.asarray(self.genes_, dtype=object)

    def kept(self, column: str) -> Floats:
        """A column of ``table_``, for the genes that were kept."""
        return np.asarray(self._column(column)[self._column("kept")])

    def transform(self, X: Any) -> Floats:
        """The kept genes, matched by name; a missing gene or value becomes the training mean."""
        z, limit = self._unclipped(X)[0], self.kept("limit")
        return self._finish(np.nan_to_num(np.clip(z, -limit, limit, out=z), copy=False).astype(np.float32))

    def off_scale(self, X: Any) -> Flags:
        """Which samples are on another scale than the training data, such as raw values for logged ones."""
        z, spreads = self._unclipped(X)
        observed = np.count_nonzero(~np.isnan(z), axis=1)
        shifted = np.count_nonzero(np.abs(z) > _SCALE_TOLERANCE, axis=1) > observed / 2
        narrowest, widest = self.spread_range_
        stretched = (spreads < narrowest / _SCALE_TOLERANCE) | (spreads > widest * _SCALE_TOLERANCE)
        far = np.count_nonzero(np.abs(z) > 5 * _SCALE_TOLERANCE, axis=1) > observed / 2
        return np.asarray(np.where(observed >= _PROFILE_GENES, shifted | stretched, far))

    def _column(self, name: str) -> Any:
        return self.table_[name].to_numpy()

    def _unclipped(self, X: Any) -> tuple[Floats, Floats]:
        """Standardised values with their gaps, and each sample's spread across genes."""
        X = as_frame(X)
        if not X.columns.equals(self.table_.index):
            if len(self.table_) and not X.columns.isin(self.table_.index).any():
                raise InputError(
                    f"the data have none of the model's genes: they have {examples(X.columns)}, "
                    f"and the model has {examples(self.table_.index)}"
                )
            X = X.reindex(columns=self.table_.index)
        values = self._transformed(_finite_values(X), self._column("reference"))
        return (values[:, self._column("kept")] - self.kept("mean")) / self.kept("sd"), _row_spreads(values)

    def _transformed(self, values: Floats, reference: Floats) -> Floats:
        """Always a new array."""
        match self.transform_:
            case "log":
                return transforms.log(values, self.offset_)
            case "counts":
                return transforms.log(transforms.depth_normalised(values, reference), self.offset_)
            case "rank":
                return transforms.within_sample_ranks(values, reference)
            case "dettling":
                return transforms.dettling(values, reference)
        return values.copy()

    def _finish(self, z: Floats) -> Floats:
        return z if self.standardise else (z * self.kept("sd") + self.kept("mean")).astype(np.float32)


def _row_spreads(values: Floats) -> Floats:
    """Each sample's sd across a few thousand evenly spaced genes."""
    some = np.ma.masked_invalid(values[:, :: max(1, values.shape[1] // 2000)])
    return np.asarray(some.std(axis=1).filled(0)) if some.size else np.zeros(len(values))
