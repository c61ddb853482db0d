"""From a user's table to a model's inputs: covariates split off, genes preprocessed and selected."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from models.arrays import Flags, Floats, Integers
from models.bayes.fingerprints import sketches
from models.datasets import as_frame
from models.datasets.frames import among
from models.errors import InputError, examples
from models.features.covariates import Covariate
from models.features.preprocess import Preprocessor


@dataclass(frozen=True)
class Design:
    """Standardised genes (sample, gene) and encoded covariates (sample, column)."""

    genes: Floats
    covariates: Floats


@dataclass(frozen=True)
class NewSamples:
    """Samples to predict: their design, and what the model could not be given."""

    names: pd.Index
    design: Design
    profile: Floats  # all the preprocessor's kept genes, standardised
    gaps: Flags  # (sample, gene of the model)


def split_covariates(X: Any, names: Sequence[str]) -> tuple[pd.DataFrame, list[pd.Series]]:
    if not names:
        return as_frame(X), []
    if absent := [name for name in names if name not in getattr(X, "columns", ())]:
        raise InputError(f"the data lack the covariate {examples(absent)}")
    return as_frame(X.drop(columns=list(names))), [X[name] for name in names]


@dataclass(frozen=True)
class Inputs:
    """Every step before the model, as fitted on the training samples.

    ``chosen`` are the positions, among the preprocessor's kept genes, of those that the model uses.
    ``sketches`` identify the training samples by those genes.
    """

    preprocessor: Preprocessor
    covariates: list[Covariate]
    chosen: Integers
    sketches: Floats

    @classmethod
    def fit(cls, expression: pd.DataFrame, columns: list[pd.Series], transform: str) -> tuple[Self, Design]:
        preprocessor = Preprocessor(transform)
        genes = preprocessor.fit_transform(expression)
        covariates = [Covariate.fit(column) for column in columns]
        inputs = cls(preprocessor, covariates, np.arange(genes.shape[1]), sketches(genes))
        return inputs, Design(genes, inputs._encode(columns, len(genes)))

    @property
    def genes(self) -> pd.Index:
        return self.preprocessor.genes_[self.chosen]

    @property
    def positions(self) -> Integers:
        """The model's genes' positions among all the input genes."""
        return np.flatnonzero(self.preprocessor.table_["kept"])[self.chosen]

    @property
    def covariate_columns(self) -> list[str]:
        return [column for covariate in self.covariates for column in covariate.columns]

    def narrowed(self, design: Design, keep: Integers) -> tuple[Self, Design]:
        genes = design.genes[:, keep]
        return replace(self, chosen=self.chosen[keep], sketches=sketches(genes)), replace(design, genes=genes)

    def selection(self, design: Design, y: Integers, genes: int | Sequence[str], method: str) -> Integers:
        """The positions of the named genes, or of the best so many by a selector."""
        if not isinstance(genes, Integral):
            wanted = [str(gene) for gene in np.atleast_1d(genes)]
            if unknown := pd.Index(wanted).difference(self.preprocessor.table_.index).tolist():
                raise InputError(
                    f"genes must be 'all', a number or gene names; the data lack {examples(unknown)}"
                )
            return np.flatnonzero(among(self.genes, wanted))
        from models.features.selection import make_selector

        selector = make_selector(method, int(genes))
        if not hasattr(selector, "get_support"):
            raise InputError(f"the selector {method!r} names no genes; use it with the compare command")
        unstandardised = design.genes * self.preprocessor.kept("sd") + self.preprocessor.kept("mean")
        return np.flatnonzero(selector.fit(unstandardised, y).get_support())

    def split(self, X: Any) -> tuple[pd.DataFrame, list[pd.Series]]:
        return split_covariates(X, [covariate.name for covariate in self.covariates])

    def prepare(self, expression: pd.DataFrame, columns: list[pd.Series], *, check: bool) -> NewSamples:
        profile = self.preprocessor.standardised(expression, check=check)
        gaps = np.isnan(profile)
        profile[gaps] = 0
        design = Design(profile[:, self.chosen], self._encode(columns, len(profile)))
        return NewSamples(expression.index, design, profile, gaps[:, self.chosen])

    def _encode(self, columns: list[pd.Series], n_samples: int) -> Floats:
        return np.hstack([np.empty((n_samples, 0)), *map(Covariate.encode, self.covariates, columns)])
