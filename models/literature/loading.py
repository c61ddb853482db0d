"""From whatever the user names to a `Prior`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.bundled import PRIORS
from models.errors import InputError
from models.literature.index import open_index
from models.literature.prior import DEFAULT_TRUST, Prior
from models.literature.query import looks_like_file
from models.literature.ranking import Ranking
from models.literature.ranking_files import read_ranking
from models.literature.search import score_genes
from models.literature.tables import existing_file

type PriorSource = str | Path | Prior | pd.Series


def bundled_priors() -> list[str]:
    return sorted(path.stem for path in PRIORS.glob("*.toml"))


def load_prior(source: PriorSource | Sequence[PriorSource]) -> Prior:
    """Load a prior.

    Parameters
    ----------
    source : str, path, Prior, Series, or a sequence of these
        A bundled name (``cancer``, ``leukemia``, ``paper-count``), a TOML prior file, a ranking file,
        a keyword query, or scores indexed by gene. Several sources give several rankings, each with
        its own trust.

    Examples
    --------
    >>> load_prior("cancer").for_genes(["TP53", "ENSG00000111640", "unheard of"]).n_ranked
    2
    """
    if isinstance(source, Prior):
        return source
    if isinstance(source, pd.Series):
        return _plain(_series_ranking(source))
    if isinstance(source, str) and source.strip().lower() in bundled_priors():
        return _bundled(source.strip().lower())
    if isinstance(source, Path) or (isinstance(source, str) and _names_a_file(source)):
        return _from_file(existing_file(Path(source).expanduser()))
    if isinstance(source, str):
        return _from_query(source.strip())
    if isinstance(source, Sequence) and source:
        return _combined(tuple(load_prior(each) for each in source))
    raise InputError(
        f"a prior is a name, file, query, Series of scores or list of these, not {type(source).__name__}"
    )


def query_ranking(query: str, index: Path | None = None) -> Ranking:
    scores, hits, _ = score_genes(open_index(index), query)
    return Ranking(query, scores, index=index, shortlist=False, direct_matches=int(np.count_nonzero(hits)))


def _names_a_file(text: str) -> bool:
    return looks_like_file(text) or (len(text) < 200 and Path(text).is_file())


def _plain(ranking: Ranking) -> Prior:
    return Prior(ranking.name, (ranking,), (DEFAULT_TRUST,))


@lru_cache(maxsize=16)
def _from_query(query: str) -> Prior:
    return _plain(query_ranking(query))


@lru_cache
def _bundled(name: str) -> Prior:
    return _from_file(PRIORS / f"{name}.toml")


def _from_file(path: Path) -> Prior:
    if path.suffix.lower() == ".toml":
        from models.literature.prior_file import read_prior_file

        return read_prior_file(path)
    return _plain(read_ranking(path))


def _series_ranking(series: pd.Series) -> Ranking:
    if not pd.api.types.is_numeric_dtype(series) or series.isna().all():
        raise InputError("a Series used as a prior needs numeric scores, indexed by gene")
    scores = series.dropna()
    name = series.name if isinstance(series.name, str) else "scores"
    return Ranking(name, np.array(scores, dtype=float), tuple(map(str, scores.index)))


@lru_cache(maxsize=16)
def _combined(priors: tuple[Prior, ...]) -> Prior:
    if len(priors) == 1:
        return priors[0]
    if any(prior.bins or prior.shuffle_seed is not None for prior in priors):
        raise InputError("a prior with fixed bins, or a shuffled one, cannot be combined with another")
    settings: dict[str, Any] = {}
    for key in ("log_total", "shape", "slab", "direction"):
        values = {getattr(prior, key) for prior in priors} - {None}
        if len(values) > 1:
            raise InputError(f"the priors disagree on {key}; set it in only one of them")
        settings[key] = values.pop() if values else None
    rankings: dict[str, Ranking] = {}
    for position, ranking in enumerate((each for prior in priors for each in prior.rankings), 1):
        name = f"{ranking.name} {position}" if ranking.name in rankings else ranking.name
        rankings[name] = replace(ranking, name=name)
    trust = tuple(each for prior in priors for each in prior.trust)
    return Prior(" + ".join(prior.name for prior in priors), tuple(rankings.values()), trust, **settings)
