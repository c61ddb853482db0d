"""Relevance as annotation spread along co-citation. No abstract is read."""

import numpy as np

from models.arrays import Flags, Floats, Integers

MAX_GENES_PER_PAPER = 50  # a paper on more genes is a screen, and says little about any pair


def spread(hits: Integers, paper: Integers, gene: Integers) -> Floats:
    """Score genes by their own matching annotations and those of the genes they share papers with.

    ``paper`` and ``gene`` list the links of papers on two or more genes.
    """
    seed = np.log1p(hits)
    others = np.bincount(paper)[paper] - 1
    # Each paper gives a gene the mean seed of its other genes.
    from_paper = (np.bincount(paper, seed[gene])[paper] - seed[gene]) / others
    degree = np.bincount(gene, minlength=len(seed))
    expected = degree * (degree @ seed) / max(len(gene), 1)
    observed = np.bincount(gene, from_paper, len(seed)) + 0.001 * expected
    # A blend of volume and of enrichment over what the gene's fame alone would bring.
    neighbours = np.log1p(observed**0.6 * (observed / (expected + 1)) ** 0.4)
    cited = degree > 0
    return _standardised(seed, cited) + _standardised(neighbours, cited)


def _standardised(values: Floats, among: Flags) -> Floats:
    sd = values[among].std() if among.any() else 0.0
    return values / (sd or 1.0)
