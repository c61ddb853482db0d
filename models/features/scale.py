"""Whether a new sample is on the training samples' scale. docs/preprocessing.md gives the rules."""

import numpy as np

from models.arrays import Flags, Floats
from models.features.transforms import LARGEST_LOG

PROFILE_GENES = 50  # fewer cannot show a sample's level and spread
TOLERANCE = 3.0
_FAR = 15.0  # sds


def level_and_spread(deviations: Floats, mean: Floats, sd: Floats) -> Floats:
    """(2, sample): how far the strong genes lie above their means, and the spread as a multiple of the usual.

    Both are relative to the genes that each sample has. Weak genes are no guide to the level: they stay at
    the floor whatever the scale.
    """
    result = np.tile([[0.0], [1.0]], len(deviations))
    order = np.argsort(mean, kind="stable")
    mean, variance = mean[order], sd[order] ** 2
    seen = ~np.isnan(deviations := deviations[:, order])
    counts = seen.sum(axis=1)
    if not (rows := counts >= PROFILE_GENES).any():
        return result
    seen, counts, deviations = seen[rows], counts[rows], np.where(seen, deviations, 0)[rows]
    strong = seen & (seen.cumsum(axis=1, dtype=np.int32) > 0.75 * counts[:, None])
    result[0, rows] = np.einsum("ij,ij->i", deviations, strong) / strong.sum(axis=1)
    expected = np.where(seen, mean - mean.mean(), 0)

    def across_genes(values: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", values, values) / counts - (values.sum(axis=1) / counts) ** 2)

    usual = across_genes(expected) + seen @ variance / counts
    result[1, rows] = np.sqrt(np.maximum(across_genes(expected + deviations), 0) / usual)
    return result


def outside(deviations: Floats, mean: Floats, sd: Floats, ranges: list[list[float]], leeway: float) -> Flags:
    """Which samples lie well outside the training samples' ``ranges`` of level and spread."""
    level, spread = level_and_spread(deviations, mean, sd)
    (lowest, highest), (narrowest, widest) = ranges
    shifted = (level < lowest - leeway) | (level > highest + leeway)
    stretched = (spread < narrowest / TOLERANCE) | (spread > widest * TOLERANCE)
    observed = np.count_nonzero(~np.isnan(deviations), axis=1)
    far = np.count_nonzero(np.abs(deviations) > _FAR * sd, axis=1) > observed / 2
    return np.asarray(np.where(observed >= PROFILE_GENES, shifted | stretched, far))


def look_logged(values: Floats, usual: Floats) -> Flags:
    """Which samples hold only small fractions, though several of their genes are usually in the hundreds."""
    flags = np.fmax.reduce(values, axis=1, initial=-np.inf) <= LARGEST_LOG
    small = values[flags][:, usual > 5 * LARGEST_LOG]
    flags[flags] = (np.count_nonzero(~np.isnan(small), axis=1) >= 3) & np.any(small % 1 > 0, axis=1)
    return np.asarray(flags)
