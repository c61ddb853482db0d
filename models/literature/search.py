"""Rank every gene for a keyword query, with the evidence."""

from functools import lru_cache
from pathlib import Path
from urllib.parse import quote_plus

import numpy as np
import pandas as pd

from models.arrays import Flags, Floats, Integers
from models.literature.cocitation import spread
from models.literature.index import Index, links, open_index
from models.literature.query import Phrase, matching_annotations, parse_query

_SHOWN = 3  # annotations quoted per gene
_PUBMED = "https://pubmed.ncbi.nlm.nih.gov/?term="


def rank_genes(query: str, *, index: str | Path | None = None) -> pd.DataFrame:
    """Rank all genes by their relevance to a query.

    Parameters
    ----------
    query : str
        Words that must be close in an annotation. Commas or "or" separate alternatives, and double quotes
        ask for an exact phrase.
    index : path, optional
        A folder made by ``python -m models.rank --build``; by default the bundled human index.

    Returns
    -------
    DataFrame
        Best first: ``rank`` (equal for equal scores), ``symbol``, ``score``, ``gene_id`` (Entrez), ``name``,
        ``matches`` (annotations that match directly), ``evidence`` (the first few), ``papers`` (on any
        subject) and ``pubmed`` (a search for the gene with the query).

    Examples
    --------
    >>> rank_genes("cystic fibrosis").symbol[0]
    'CFTR'
    """
    opened = open_index(index)
    scores, hits, matched = score_genes(opened, query)
    table = opened.genes.to_pandas().assign(score=scores, matches=hits, evidence=_evidence(opened, matched))
    table = table.dropna(subset="score").sort_values(
        "score", ascending=False, kind="stable", ignore_index=True
    )
    table["rank"] = table["score"].rank(method="min", ascending=False).astype(int)
    topic = " OR ".join(map(_pubmed_term, parse_query(query)))
    table["pubmed"] = (
        _PUBMED + table["symbol"].str.replace(r"[^\w.-]", "+", regex=True) + quote_plus(f" AND ({topic})")
    )
    return table[["rank", "symbol", "score", "gene_id", "name", "matches", "evidence", "papers", "pubmed"]]


@lru_cache(maxsize=16)
def score_genes(index: Index, query: str) -> tuple[Floats, Integers, Flags]:
    """Each gene's score and number of matching annotations, and which annotations matched."""
    phrases = parse_query(query)
    matched = matching_annotations(index, phrases)
    _, genes = links(index.annotations["genes"].filter(matched))
    hits = np.bincount(genes, minlength=index.genes.num_rows)
    if index.method == "latent":
        from models.literature.latent import similarity

        scores = similarity(index, phrases)
    else:
        scores = spread(hits, *index.papers)
    # Rounding keeps the order of a sum from splitting a tie.
    return scores.round(6), hits, matched


def _evidence(index: Index, matched: Flags) -> list[str]:
    found = index.annotations.filter(matched)
    texts = found["text"].to_pylist()
    labels = [_label(*pair) for pair in zip(found["source"].to_pylist(), texts, strict=True)]
    annotation, genes = links(found["genes"])
    shortest_first = np.argsort(np.array([len(text) for text in texts])[annotation], kind="stable")
    quoted: dict[int, list[str]] = {}
    for position, gene in zip(
        annotation[shortest_first].tolist(), genes[shortest_first].tolist(), strict=True
    ):
        quoted.setdefault(gene, []).append(labels[position])
    evidence = [""] * index.genes.num_rows
    for gene, quotes in quoted.items():
        evidence[gene] = "; ".join(quotes[:_SHOWN])
    return evidence


def _label(source: str, text: str) -> str:
    return f"{text if len(text) <= 120 else text[:117] + '...'} [{source}]"


def _pubmed_term(phrase: Phrase) -> str:
    return f'"{phrase}"' if phrase.quoted else f"({phrase})"
