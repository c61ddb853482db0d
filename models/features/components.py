"""Principal components of wide matrices, through the samples' Gram matrix."""

import numpy as np

from models.arrays import Floats


def principal_components(X: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    """Scores (sample, component) and orthonormal loadings (gene, component) of ``X``, uncentred."""
    wide = X.shape[1] > X.shape[0]
    precise = X.astype(float)
    variances, vectors = np.linalg.eigh(precise @ precise.T if wide else precise.T @ precise)
    real = np.flatnonzero(variances > 1e-10 * variances.max(initial=0))[::-1][:most]
    vectors, lengths = vectors[:, real], np.sqrt(variances[real])
    if wide:
        return vectors * lengths, precise.T @ (vectors / lengths)
    return precise @ vectors, vectors
