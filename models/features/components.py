"""Principal components of wide matrices, through the samples' Gram matrix."""

import numpy as np

from models.arrays import Floats

_CELLS_AT_ONCE = 2**21


def principal_components(X: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    """Scores (sample, component) and orthonormal loadings (gene, component) of ``X``, uncentred."""
    wide = X.shape[1] > X.shape[0]
    short = X if wide else X.T
    # In double precision, a block at a time: a whole copy would set the peak memory of a large fit.
    width = max(1, _CELLS_AT_ONCE // max(len(short), 1))
    blocks = [short[:, start : start + width] for start in range(0, max(short.shape[1], 1), width)]
    gram = np.zeros((len(short), len(short)))
    for block in blocks:
        precise = block.astype(float)
        gram += precise @ precise.T
    variances, vectors = np.linalg.eigh(gram)
    real = np.flatnonzero(variances > 1e-10 * variances.max(initial=0))[::-1][:most]
    vectors, lengths = vectors[:, real], np.sqrt(variances[real])
    projected = np.vstack([block.T @ (vectors / lengths if wide else vectors) for block in blocks])
    return (vectors * lengths, projected) if wide else (projected, vectors)
