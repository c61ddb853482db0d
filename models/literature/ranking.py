"""One ranking, and how it is laid over the genes of a data set."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.errors import InputError, examples
from models.literature.identifiers import NEARLY_ALL, Resolved, resolve
from models.literature.index import HUMAN, open_index
from models.literature.spellings import Names

GENOME_WIDE = 10_000  # a ranking this long is no shortlist
_ALMOST_NONE = 0.05

type NameColumns = tuple[Names, Names, Names, bool]


class PriorDoesNotApply(InputError):
    """The prior covers almost none of the data's genes, or is for another organism."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """Scores for genes; higher is more relevant.

    With no ``ids``, the scores follow the genes of the index, and NaN is unranked.
    """

    name: str
    scores: Floats
    ids: Names = ()
    symbols: Names = ()  # a second name for each id, if the file has one
    entrez: bool = False  # the ids are declared to be Entrez ids
    index: Path | None = None  # None is the bundled index
    shortlist: bool | None = None  # whether being listed at all is a merit; None decides by coverage
    direct_matches: int | None = None  # of a query: the genes whose own annotation matches

    def __post_init__(self) -> None:
        self.scores.setflags(write=False)

    def table(self) -> pd.DataFrame:
        """``gene`` and ``score``, best first."""
        names = self.symbols or self.ids or open_index(self.index).genes["symbol"].to_pylist()
        table = pd.DataFrame({"gene": names, "score": self.scores}).dropna()
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def over(self, columns: NameColumns) -> Floats:
        """The score of each of the data's genes, NaN when unranked."""
        index = open_index(self.index)
        data = resolve(index, *columns)
        own = resolve(index, self.ids, self.symbols, (), self.entrez)
        if self.ids:
            scores = self._match(data, own)
        else:
            scores = np.where(data.genes >= 0, self.scores[np.maximum(data.genes, 0)], np.nan)
            if index.taxon != HUMAN and _count(resolve(open_index(), *columns)) > max(_count(data) - 1, 0):
                raise PriorDoesNotApply(
                    f"the prior {self.name!r} is for taxon {index.taxon}, but the data's genes "
                    f"({examples(data.ids)}) look human"
                )
        covered = int(np.count_nonzero(~np.isnan(scores)))
        if covered <= _ALMOST_NONE * min(len(scores), len(self.scores)):
            raise PriorDoesNotApply(self._refusal(data, own, covered))
        return scores

    def _match(self, data: Resolved, own: Resolved) -> Floats:
        """Match names as they are written, which serves any organism or platform, and then by gene."""
        by_name = pd.Series(np.tile(self.scores, 2), [*own.ids, *own.given]).drop("", errors="ignore")
        names, given = pd.Index(data.ids), pd.Index(data.given)
        if not set(own.ids) <= set(data.ids) or self.entrez:
            # Entrez ids must not meet row or spot numbers, nor one species' symbols another's.
            if own.entrez != data.entrez:
                by_name = by_name[~by_name.index.str.isdecimal()]
            if (data.foreign and _is_human(own)) or (own.foreign and _is_human(data)):
                return np.full(len(names), np.nan)
        if data.foreign or own.foreign:  # GSEA writes mouse symbols in capitals
            by_name.index, names, given = by_name.index.str.upper(), names.str.upper(), given.str.upper()
        by_name = by_name.groupby(level=0, sort=False).max()
        by_gene = pd.Series(self.scores, own.genes)[own.genes >= 0].groupby(level=0).max()
        scores: Floats = by_name.reindex(names).to_numpy()
        for fallback in (by_gene.reindex(data.genes), by_name.reindex(given)):
            scores = np.where(np.isnan(scores), fallback.to_numpy(), scores)
        return scores

    def _refusal(self, data: Resolved, own: Resolved, covered: int) -> str:
        if data.foreign:
            fix = f"{data.foreign}; rank this organism's genes, or map them to human symbols with a gene map"
        elif own.foreign:
            fix = f"in the ranking, {own.foreign}"
        elif not data.entrez and all(name.isdecimal() for name in data.ids[:100]):
            fix = "these numbers were not taken for Entrez ids; give a gene map, or declare them if they are"
        else:
            fix = "a gene map (a .chip or two-column file) can link them"
        return (
            f"the prior {self.name!r} covers {covered:,} of {len(data.ids):,} genes: the data has "
            f"{examples(data.ids)} and the ranking has {self._best_genes}; {fix}"
        )

    @cached_property
    def _best_genes(self) -> str:
        """Kept, because every fold of a study that the default prior does not cover meets the refusal."""
        return examples(self.table()["gene"][:6])

    def top_shares(self, scores: Floats) -> Floats:
        """For each of the data's genes, the share of genes ranked above it: 0.5, the middle, when unranked.

        A shortlist fills the top of the scale, so that its last gene still lies above the unlisted ones.
        """
        ranks = pd.Series(scores).rank(ascending=False).to_numpy()
        listed = int(np.count_nonzero(~np.isnan(scores)))
        shortlist = self.shortlist
        if shortlist is None:
            shortlist = len(self.scores) < GENOME_WIDE and listed < NEARLY_ALL * len(scores)
        places = max(len(scores), 2 * listed) if shortlist else listed
        return np.asarray(np.nan_to_num((ranks - 0.5) / places, nan=0.5))


def normal_scores(top_shares: Floats) -> Floats:
    # The standard library's quantile function spares an import of SciPy.
    return np.asarray(0.0 - np.vectorize(NormalDist().inv_cdf, otypes=[float])(top_shares))


def _count(found: Resolved) -> int:
    return int(np.count_nonzero(found.genes >= 0))


def _is_human(found: Resolved) -> bool:
    return _count(found) > len(found.ids) / 5
