"""A prior: rankings and settings in general, and their values for the genes of one data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.errors import examples
from models.literature.identifiers import name_columns
from models.literature.ranking import NameColumns, Ranking, normal_scores

type Normal = tuple[float, float]  # mean and standard deviation

DEFAULT_TRUST: Normal = (0.5, 1.0)
_PER_GENE = ("z", "score", "shape", "scale", "mean", "p_up")


@dataclass(frozen=True, eq=False)
class GenePrior:
    """A prior's values for p genes and R rankings. None leaves a setting at the model's default.

    The learned map is ``scale_j = total * softmax(sum_r trust_r * z_jr)_j``.

    Attributes
    ----------
    z : ndarray of shape (p, R)
        The normal score of the gene's rank among these genes; 0 when unranked, and equal for ties.
    score : ndarray of shape (p, R)
        The ranking's own score; higher is more relevant, NaN is unranked.
    log_total, trust
        The mean and sd of Normal priors, ``trust`` per ranking. An sd of 0 fixes the value.
    shape, scale : ndarray of shape (p,)
        GDP parameters. ``scale`` is set only by fixed rank bins, and then nothing is learned.
    slab : float
        The bound on a coefficient's size.
    mean, p_up : ndarray of shape (p,)
        The coefficient's prior mean, and its probability of being positive, towards the class ``up_in``
        (None is the positive class).
    """

    name: str
    rankings: tuple[str, ...]
    z: Floats
    score: Floats
    trust: tuple[Normal, ...]
    log_total: Normal | None = None
    shape: Floats | None = None
    scale: Floats | None = None
    slab: float | None = None
    mean: Floats | None = None
    p_up: Floats | None = None
    up_in: str | None = None
    basis: str = ""  # what the rankings rest on, for `coverage`

    @property
    def n_ranked(self) -> int:
        """How many genes have a score in any ranking."""
        return int(np.count_nonzero(~np.isnan(self.score).all(axis=1)))

    @property
    def coverage(self) -> str:
        """One sentence on how many genes the prior reaches."""
        total = len(self.score)
        counts = np.count_nonzero(~np.isnan(self.score), axis=0)
        each = ", ".join(f"{name} {count:,}" for name, count in zip(self.rankings, counts, strict=True))
        return (
            f"The prior '{self.name}' ranks {self.n_ranked:,} of {total:,} genes "
            f"({self.n_ranked / max(total, 1):.0%}{f': {each}' if len(counts) > 1 else ''})"
            f"{' and gives the rest the neutral prior' if self.n_ranked < total else ''}{self.basis}."
        )

    def take(self, index: Any) -> Self:
        """The same values for a subset of the genes, given by positions or a mask."""
        return replace(self, **{name: values[index] for name, values in self._per_gene().items()})

    def _per_gene(self) -> dict[str, Any]:
        return {name: values for name in _PER_GENE if (values := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Bin:
    """Fixed GDP parameters for the genes within the ``top`` share of the ranking and in no earlier bin."""

    top: float
    shape: float
    scale: float


@dataclass(frozen=True)
class Direction:
    """Which way genes are expected to point. ``values`` holds prior means or probabilities of "up"."""

    values: Ranking
    is_mean: bool
    up_in: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    """Rankings of genes and how they become a prior. Make one with `load_prior`."""

    name: str
    rankings: tuple[Ranking, ...]
    trust: tuple[Normal, ...]
    description: str = ""
    log_total: Normal | None = None
    shape: float | None = None
    slab: float | None = None
    bins: tuple[Bin, ...] = ()
    direction: Direction | None = None
    shuffle_seed: int | None = None

    def for_genes(
        self,
        genes: Sequence[str] | pd.Index,
        *,
        symbols: Mapping[str, str] | None = None,
        gene_map: str | Path | None = None,
        id_type: str = "auto",
    ) -> GenePrior:
        """The prior's values for these genes, in their order. The options are those of `gene_symbols`.

        Raises
        ------
        PriorDoesNotApply
            If a ranking covers almost none of the genes, or they are another organism's.
        """
        return _for_genes(self, name_columns(genes, symbols, gene_map, id_type))

    def shuffled(self, seed: int) -> Self:
        """A control: the same values, dealt at random among the data's ranked genes.

        A shortlist is dealt among all the genes, since being on it is most of what it says.
        """
        return replace(self, name=f"{self.name} (shuffled)", shuffle_seed=int(seed))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"Prior({self.name!r})"

    def _repr_html_(self) -> str:
        rows = []
        for ranking, (mean, sd) in zip(self.rankings, self.trust, strict=True):
            table = ranking.table()
            trust = "fixed bins" if self.bins else f"Normal({mean:g}, {sd:g})" if sd else f"fixed at {mean:g}"
            top = examples(table["gene"][:9], 8) if self.shuffle_seed is None else "shuffled"
            cells = (ranking.name, f"{len(table):,}", trust, top)
            rows.append("".join(f"<td>{escape(cell)}</td>" for cell in cells))
        return (
            f"<p><b>Prior {escape(self.name)}</b> {escape(self.description)}</p><table>"
            "<tr><th>ranking</th><th>genes</th><th>trust</th><th>top genes</th></tr>"
            f"{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        )


@lru_cache(maxsize=32)
def _for_genes(prior: Prior, columns: NameColumns) -> GenePrior:
    scores = [ranking.over(columns) for ranking in prior.rankings]
    shares = [ranking.top_shares(score) for ranking, score in zip(prior.rankings, scores, strict=True)]
    settings: dict[str, Any] = {}
    if prior.shape is not None:
        settings["shape"] = np.full(len(scores[0]), prior.shape)
    if prior.bins:
        chosen = np.searchsorted([each.top for each in prior.bins], shares[0], side="right")
        settings["shape"] = np.array([each.shape for each in prior.bins])[chosen]
        settings["scale"] = np.array([each.scale for each in prior.bins])[chosen]
    if direction := prior.direction:
        field, neutral = ("mean", 0.0) if direction.is_mean else ("p_up", 0.5)
        settings |= {
            field: np.nan_to_num(direction.values.over(columns), nan=neutral),
            "up_in": direction.up_in,
        }
    result = GenePrior(
        name=prior.name,
        rankings=tuple(ranking.name for ranking in prior.rankings),
        z=normal_scores(np.column_stack(shares)),
        score=np.column_stack(scores),
        trust=prior.trust,
        log_total=prior.log_total,
        slab=prior.slab,
        basis="".join(
            f"; genome-wide, '{ranking.name}' matches the annotation of {ranking.direct_matches:,} genes"
            for ranking in prior.rankings
            if ranking.direct_matches is not None and prior.shuffle_seed is None
        ),
        **settings,
    )
    if prior.shuffle_seed is not None:
        result = result.take(_shuffled_order(result, prior.shuffle_seed))
    for values in result._per_gene().values():
        values.setflags(write=False)  # every caller shares the cached arrays
    return result


def _shuffled_order(prior: GenePrior, seed: int) -> Any:
    ranked = ~np.isnan(prior.score)
    has_shortlist = ((prior.z > 0) == ranked).all(axis=0).any()
    order = np.arange(len(ranked))
    movable = order.copy() if has_shortlist else np.flatnonzero(ranked.any(axis=1))
    order[movable] = np.random.default_rng(seed).permutation(movable)
    return order
