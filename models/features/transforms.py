"""Label-free transforms of raw values. Each treats a sample by itself, given what training fixed."""

import numpy as np

from models.arrays import Floats
from models.errors import InputError

TRANSFORMS = ("auto", "none", "log", "counts", "rank", "dettling")
WHOLE_SAMPLE = ("counts", "rank", "dettling")  # a gene's value depends on the sample's other genes

_SAMPLED_VALUES = 40_000  # enough to read a data set's scale from
WHOLE_PROFILE = 200  # with fewer genes, a sample's total says more of its biology than of its depth
LARGEST_LOG = 32  # no measurement reaches 2 ** 32
_DETTLING_RANGE = (100, 16_000)


def _some_values(values: Floats) -> Floats:
    """All the samples' values for evenly spaced genes, sorted."""
    some = values[:, :: max(1, values.size // _SAMPLED_VALUES)].ravel("K")
    return np.sort(some[~np.isnan(some)]).astype(float, copy=False)


def choose(values: Floats) -> tuple[str, str]:
    """The transform that suits training values, and why."""
    some = _some_values(values)
    if not len(some):
        return "none", "there are no values"
    largest = float(np.nanmax(values))
    if largest <= LARGEST_LOG:
        return "none", f"the largest value is {largest:.3g}, so the data look logged already"
    low, middle, high = np.interp([0.01, 0.5, 0.99], np.linspace(0, 1, len(some)), some)  # quantiles
    if middle < 0 or high - middle <= 2 * (middle - low):
        return "none", "the values lack the long upper tail of raw measurements"
    if values.shape[1] >= WHOLE_PROFILE and np.nanmin(values) >= 0:
        zeros, whole = np.mean(some == 0), np.all(some == np.rint(some))
        if zeros > (0 if whole else 0.01):
            return "counts", f"no value is negative and {zeros:.1%} are zero, as in sequencing data"
        if whole and (totals := np.nansum(values, axis=1, dtype=float)).max() > 3 * totals.min():
            return "counts", "the values are whole numbers and the samples' totals differ over threefold"
    return "log", f"the values reach {largest:,.0f} with a long upper tail, as raw intensities do"


def noise_level(values: Floats) -> float:
    """What is added before the log, so that noise near zero is not magnified: the lower quartile.

    Values at a floor mean "not detected", as zeros and negative values do, and are left out with them.
    """
    some = _some_values(values)
    detected = some[(some > 0) & (some > some.min(initial=np.inf))]
    return float(np.quantile(detected, 0.25)) if len(detected) else 1.0


def log(values: Floats, offset: float) -> Floats:
    shifted = np.maximum(values, 0, dtype=float)
    shifted += offset
    return np.log2(shifted, out=shifted)


def reference_profile(counts: Floats) -> Floats:
    """Each gene's typical count, for genes seen in nine samples in ten; NaN for the others."""
    if np.any(counts < 0):
        raise InputError("the counts transform needs values of 0 or more; choose log or none")
    seen = counts > 0
    logs = np.log(counts, out=np.zeros(counts.shape), where=seen)
    share = seen.mean(axis=0)
    # Sparse data may have few such genes; then the most often seen tenth serve.
    common = (share >= min(0.9, np.quantile(share, 0.9))) & (share > 0)
    return np.where(common, np.exp(logs.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)), np.nan)


def depth_normalised(counts: Floats, reference: Floats) -> Floats:
    """Divide each sample by its median ratio to the reference, which a few huge genes cannot sway."""
    used = ~np.isnan(reference)
    ratios = counts[:, used] / reference[used]
    depth = np.array([np.median(row[row > 0]) if np.any(row > 0) else 1.0 for row in ratios])
    return np.asarray(counts / depth[:, None])


def rank_reference(values: Floats) -> Floats:
    """Each gene's mean rank in a sample, from 0 to 1; NaN for a gene without values."""
    seen = np.count_nonzero(~np.isnan(values), axis=0)
    shares = _ranks(values) / (1 + np.count_nonzero(~np.isnan(values), axis=1, keepdims=True))
    return np.where(seen > 0, np.nansum(shares, axis=0) / np.maximum(seen, 1), np.nan)


def within_sample_ranks(values: Floats, reference: Floats) -> Floats:
    """Each value's rank in its sample, from 0 to 1.

    Absent genes keep their usual places, or a platform without the weak genes would lower every rank.
    """
    ranks = _ranks(np.where(np.isnan(reference), np.nan, values))
    total = np.count_nonzero(~np.isnan(reference))
    places = 1.0 + np.argsort(np.argsort(reference, kind="stable"))  # genes without a reference come last
    for row in ranks:
        if 0 < (count := np.count_nonzero(present := ~np.isnan(row))) < total:
            row[present] = np.interp(row[present], np.arange(1, count + 1), np.sort(places[present]))
            # Genes stray from their usual places, so the places alone overstate how extreme a subset is.
            room = row * (1 + total - row)  # ranks near either end have little room to move
            row += room * ((1 + total) * reference[present].sum() - np.nansum(row)) / np.nansum(room)
    return np.asarray(ranks / (1 + total))


def _ranks(values: Floats) -> Floats:
    """As SciPy's ``rankdata`` along each row, without the stable sort that takes most of its time."""
    ranks = np.full(values.shape, np.nan)
    for row, own in zip(values, ranks, strict=True):
        present = ~np.isnan(row)
        _, levels, ties = np.unique(row[present], return_inverse=True, return_counts=True)
        own[present] = (ties.cumsum() - (ties - 1) / 2)[levels]
    return ranks


def dettling_reference(values: Floats) -> Floats:
    """1 for the genes that pass Dettling's leukemia filter, NaN for the others."""
    clamped = np.clip(values, *_DETTLING_RANGE)
    low, high = np.fmin.reduce(clamped), np.fmax.reduce(clamped)
    passed = (high > 5 * low) & (high - low > 500)
    if passed.sum() < 2:
        raise InputError(
            "fewer than 2 genes pass the dettling filter, which is for raw Affymetrix intensities"
        )
    return np.where(passed, 1.0, np.nan)


def dettling(values: Floats, reference: Floats) -> Floats:
    """Clamp, log, and standardise each array over the genes that passed."""
    logged = np.log10(np.clip(values, *_DETTLING_RANGE)) * reference
    logged -= np.nanmean(logged, axis=1, keepdims=True)
    spread = np.nanstd(logged, axis=1, ddof=1, keepdims=True)
    return logged / np.where(spread > 0, spread, 1)
