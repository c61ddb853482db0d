"""An index on disk: one species' genes, their identifiers, annotation and shared papers."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from models.arrays import Integers
from models.bundled import PRIORS
from models.errors import InputError

FORMAT = 1
HUMAN = 9606  # NCBI taxonomy id
AMBIGUOUS = -2  # in place of a gene's row: the name belongs to several genes
UNKNOWN = -1


@dataclass(frozen=True)
class Index:
    """A folder of Parquet tables, each read on first use. Genes are referred to by their row in ``genes``."""

    folder: Path
    taxon: int
    method: str  # "co-citation" or "latent"
    built: int  # the time stamp, so that nothing cached outlives a rebuild

    def table(self, name: str, columns: list[str] | None = None) -> Any:
        return pq.ParquetFile(self.folder / f"{name}.parquet").read(columns, use_threads=False)

    @cached_property
    def genes(self) -> Any:
        """``gene_id`` (ascending), ``symbol``, ``name`` and ``papers``."""
        return self.table("genes")

    @cached_property
    def annotations(self) -> Any:
        """``source``, ``text`` and the ``genes`` that carry it."""
        return self.table("annotations")

    @cached_property
    def vocabulary(self) -> Any:
        """Each ``word`` of the text and its ``stem``."""
        return self.table("vocabulary")

    @cached_property
    def papers(self) -> tuple[Integers, Integers]:
        """The links between papers and genes, as (paper, gene)."""
        return links(self.table("papers")["genes"])

    @cached_property
    def identifiers(self) -> Any:
        """Each ``key`` and its ``gene``."""
        return self.table("identifiers")

    def look_up(self, keys: list[str]) -> dict[str, int]:
        """The gene of each key that is known."""
        found = self.identifiers.filter(pc.is_in(self.identifiers["key"], pa.array(keys, pa.string())))
        return dict(zip(found["key"].to_pylist(), found["gene"].to_pylist(), strict=True))

    def rows(self, gene_ids: Integers) -> Integers:
        """The row of each NCBI Gene id, or ``UNKNOWN``."""
        return find_rows(self.genes["gene_id"].to_numpy(), gene_ids)


def find_rows(known: Integers, wanted: Integers) -> Integers:
    rows = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[rows] == wanted, rows, UNKNOWN)


def links(gene_lists: Any) -> tuple[Integers, Integers]:
    """A column of gene lists as (position in the column, gene) pairs."""
    lists = gene_lists.combine_chunks()
    return pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists).to_numpy()


def open_index(folder: str | Path | None = None) -> Index:
    """The index in a folder; by default the bundled human one."""
    description = Path(folder or PRIORS / "human").resolve() / "index.json"
    if not description.is_file():
        raise InputError(f"{folder} is not a literature index; make one with `python -m models.rank --build`")
    return _open(description, description.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _open(description: Path, built: int) -> Index:
    try:
        about = json.loads(description.read_bytes())
        if about["format"] == FORMAT:
            return Index(description.parent, about["taxon"], about["method"], built)
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{description.parent} is damaged or was made by another version; build it again")
