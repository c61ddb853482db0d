"""How far gene lists agree."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence

import numpy as np


def stability(selections: Sequence[Collection[Hashable]], n_genes: int) -> float:
    """Nogueira, Sechidis and Brown's index for lists drawn from ``n_genes``: 1 if identical, 0 by chance."""
    share = np.mean([len(genes) for genes in selections]) / n_genes
    if len(selections) < 2 or share == 1:
        return np.nan
    frequencies = np.array([*Counter(gene for genes in selections for gene in genes).values()]) / len(
        selections
    )
    variance = (frequencies * (1 - frequencies)).sum() * len(selections) / (len(selections) - 1) / n_genes
    return float(1 - variance / (share * (1 - share)))


def overlap(a: set[str], b: set[str], candidates: set[str]) -> tuple[int, float]:
    """How many genes two lists share, and how many random lists would, among the genes open to both."""
    return len(a & b), len(a & candidates) * len(b & candidates) / len(candidates)
