"""Latent semantic indexing of per-gene text: log-entropy weights, a truncated SVD, and cosines."""

from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Floats
from models.errors import InputError
from models.literature.index import Index, links
from models.literature.query import Phrase, search_stems
from models.literature.words import STOP_WORDS, split_words, stem

FACTORS = 300
_FILE = "factors.npz"


def write_factors(folder: Path, annotations: Any) -> None:
    """Factor the gene-by-term matrix, in which a gene's document is all its text."""
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    counter = CountVectorizer(analyzer=_terms, dtype=np.float32)
    by_text = counter.fit_transform(annotations["text"].to_pylist())
    text, gene = links(annotations["genes"])
    documented, document = np.unique(gene, return_inverse=True)
    counts = sparse.csr_array((np.ones(len(text), np.float32), (document, text))) @ sparse.csr_array(by_text)
    shared = np.bincount(counts.indices, minlength=counts.shape[1]) >= 2  # a term of one gene links nothing
    if len(documented) < 3 or not shared.any():
        raise InputError("latent semantic indexing needs text for at least 3 genes, with words in common")
    counts = counts[:, shared]

    share = counts.data / counts.sum(axis=0)[counts.indices]
    weights = 1 + np.bincount(counts.indices, share * np.log(share)) / np.log(len(documented))
    counts.data = (np.log1p(counts.data) * weights[counts.indices]).astype(np.float32)
    # With as many factors as documents nothing would be latent.
    rank = min(FACTORS, max(2, min(counts.shape) // 3), *counts.shape)
    _, _, axes = randomized_svd(normalize(counts), rank, random_state=0)
    np.savez(
        folder / _FILE,
        documented=documented,
        genes=normalize(counts @ axes.T).astype(np.float16),
        terms=counter.get_feature_names_out()[shared].astype(str),
        directions=(axes.T * weights[:, None]).astype(np.float16),
    )


def similarity(index: Index, phrases: list[Phrase]) -> Floats:
    """Each gene's cosine with the closest alternative of the query; NaN for a gene without text."""
    with np.load(index.folder / _FILE) as stored:
        documented, genes, terms, directions = (
            stored[key] for key in ("documented", "genes", "terms", "directions")
        )
    queries = []
    for phrase in phrases:
        wanted = [each for word in phrase.words for each in search_stems(word, widen=not phrase.quoted)]
        query = directions[np.isin(terms, wanted)].sum(axis=0, dtype=np.float32)
        if not query.any():
            raise InputError(
                f"{str(phrase)!r} does not tell genes apart: it is in one gene's text, or in all"
            )
        queries.append(query / np.linalg.norm(query))
    scores = np.full(index.genes.num_rows, np.nan)
    scores[documented] = (genes.astype(np.float32) @ np.column_stack(queries)).max(axis=1)
    return scores


def _terms(text: str) -> list[str]:
    return [stem(word) for word in split_words(text) if word not in STOP_WORDS and len(word) <= 30]
