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
    usual_figures = np.tile([[0.0], [1.0]], len(deviations))
    seen = ~np.isnan(deviations)
    if seen.all():
        seen = seen[:1]  # one row serves for all
    else:
        deviations = np.where(seen, deviations, 0)
    counts = seen.sum(axis=1)
    if not (enough := counts >= PROFILE_GENES).any():
        return usual_figures
    order, strong = np.argsort(mean, kind="stable"), seen.copy()
    strong[:, order] &= seen[:, order].cumsum(axis=1, dtype=np.int32) > 0.75 * counts[:, None]
    expected = np.where(seen, mean - mean.mean(), 0)

    def across_genes(values: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", values, values) / counts - (values.sum(axis=1) / counts) ** 2)

    with np.errstate(invalid="ignore"):  # a sample without values
        level = np.einsum("ij,ij->i", deviations, strong) / strong.sum(axis=1)
        usual = across_genes(expected) + seen @ sd**2 / counts
        spread = np.sqrt(np.maximum(across_genes(expected + deviations), 0) / usual)
    return np.where(enough, [level, spread], usual_figures)


def outside(deviations: Floats, mean: Floats, sd: Floats, ranges: list[list[float]], leeway: float) -> Flags:
    """Which samples lie well outside the training samples' ``ranges`` of level and spread."""
    level, spread = level_and_spread(deviations, mean, sd)
    (lowest, highest), (narrowest, widest) = ranges
    shifted = (level < lowest - leeway) | (level > highest + leeway)
    stretched = (spread < narrowest / TOLERANCE) | (spread > widest * TOLERANCE)
    observed = np.count_nonzero(~np.isnan(deviations), axis=1)
    strange, few = shifted | stretched, observed < PROFILE_GENES
    strange[few] = np.count_nonzero(np.abs(deviations[few]) > _FAR * sd, axis=1) > observed[few] / 2
    return np.asarray(strange)


def look_logged(values: Floats, usual: Floats) -> Flags:
    """Which samples hold only small fractions, though several of their genes are usually in the hundreds."""
    flags = np.fmax.reduce(values, axis=1, initial=-np.inf) <= LARGEST_LOG
    small = values[flags][:, usual > 5 * LARGEST_LOG]
    flags[flags] = (np.count_nonzero(~np.isnan(small), axis=1) >= 3) & np.any(small % 1 > 0, axis=1)
    return np.asarray(flags)
