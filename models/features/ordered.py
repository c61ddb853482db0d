"""Gene scores that depend only on the order of the samples: Dettling's rank score and GainRatio."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from models.arrays import Floats, Integers
from models.features.scores import gene_blocks

_MAGNITUDE = 0x7FFFFFFFFFFFFFFF
_ROUNDING = 1e-9


@njit(cache=True, nogil=True)
def _pack(raw: Integers, codes: Integers, mask: int, keys: Integers) -> None:
    """Turn doubles' bits into integers in the same order, with the sample's class in the lowest bits."""
    for gene in range(raw.shape[1]):
        for sample in range(raw.shape[0]):
            sign = raw[sample, gene] >> 63
            keys[gene, sample] = (((raw[sample, gene] & _MAGNITUDE & ~mask) ^ sign) - sign) | codes[sample]


def _sorted_blocks(X: Floats, codes: Integers, mask: int) -> Iterator[Integers]:
    """Blocks of genes x sorted keys. Sorting values that carry their class is much faster than an argsort."""
    for block in gene_blocks(X):
        raw = np.ascontiguousarray(block, dtype=float).view(np.int64)
        keys = np.empty(raw.shape[::-1], dtype=np.int64)
        _pack(raw, codes, mask, keys)
        keys.sort(axis=1)
        yield keys


def _class_mask(codes: Integers) -> int:
    return (1 << int(codes.max()).bit_length()) - 1


@njit(cache=True, nogil=True)
def _has_ties(row: Integers, mask: int) -> bool:
    ties = 0
    for position in range(len(row) - 1):
        ties += row[position] | mask == row[position + 1] | mask
    return ties > 0


@njit(cache=True, nogil=True)
def _rank_sums(keys: Integers, mask: int, classes: int) -> Floats:
    sums = np.zeros((len(keys), classes))
    untied = 2 * np.arange(1, keys.shape[1] + 1)
    tied = np.empty_like(untied)
    for gene in range(len(keys)):
        row, doubled_ranks = keys[gene], untied
        if _has_ties(row, mask):
            start, doubled_ranks = 0, tied
            for stop in range(1, len(row) + 1):
                if stop == len(row) or row[stop] | mask != row[start] | mask:
                    tied[start:stop] = start + stop + 1
                    start = stop
        for code in range(classes):
            total = 0
            for position in range(len(row)):
                total += doubled_ranks[position] if row[position] & mask == code else 0
            sums[gene, code] = total / 2
    return sums


def rank_quality(X: Floats, codes: Integers) -> Floats:
    """``max(s, n0 n1 - s)`` for each class (rows) against the rest; ``s`` counts the pairs out of order.

    A tied pair counts one half, so that a gene stuck at a floor scores as no better than chance.
    """
    sizes, mask = np.bincount(codes), _class_mask(codes)
    sums = np.concatenate([_rank_sums(keys, mask, len(sizes)) for keys in _sorted_blocks(X, codes, mask)])
    s = sums - sizes * (sizes + 1) / 2
    return np.asarray(np.maximum(s, sizes * (len(codes) - sizes) - s).T)


@njit(cache=True, nogil=True)
def _information(counts: Integers, n_log_n: Floats) -> float:
    """The number of samples times their entropy, in bits."""
    information = n_log_n[counts.sum()]
    for count in counts:
        information -= n_log_n[count]
    return float(information)


@njit(cache=True, nogil=True)
def _best_cut(row: Integers, mask: int, counts: Integers, n_log_n: Floats) -> tuple[int, int, float]:
    """The first cut of least entropy, the number of candidate cuts, and the bits that the cut saves."""
    size, one = np.uint64(len(row)), np.uint64(1)  # Unsigned indices spare Numba a check on each look-up.
    left = np.zeros(len(counts), dtype=np.uint64)
    best, least, candidates, within = 1, np.inf, 0, 0.0
    for cut in range(one, size):
        code = np.uint64(row[cut - one] & mask)
        moved = left[code]
        waiting = np.uint64(counts[code]) - moved
        within += (n_log_n[moved + one] - n_log_n[moved]) + (n_log_n[waiting - one] - n_log_n[waiting])
        left[code] = moved + one
        if row[cut] | mask != row[cut - one] | mask:
            candidates += 1
            information = n_log_n[cut] + n_log_n[size - cut] - within
            if information < least - _ROUNDING:
                best, least = int(np.int64(cut)), information
    return best, candidates, n_log_n[size] - least


@njit(cache=True, nogil=True)
def _description_length(counts: Integers, left: Integers, candidates: int, n_log_n: Floats) -> float:
    """Fayyad and Irani's cost of a cut, in bits."""
    cost = np.log2(candidates) + np.log2(3.0 ** np.count_nonzero(counts) - 2)
    for sign, part in ((-1, counts), (1, left), (1, counts - left)):
        cost += sign * np.count_nonzero(part) * _information(part, n_log_n) / part.sum()
    return float(cost)


@njit(cache=True, nogil=True)
def _discretise(row: Integers, mask: int, counts: Integers, n_log_n: Floats) -> tuple[float, float]:
    """Cut while a cut saves more bits than it costs. Return the bits saved and the bits that name bins."""
    saved, naming = 0.0, n_log_n[len(row)]
    pending = [(0, len(row), counts)]
    while pending:
        start, stop, counts = pending.pop()
        cut, candidates, saving = _best_cut(row[start:stop], mask, counts, n_log_n)
        left = np.zeros_like(counts)
        for position in range(start, start + cut):
            left[row[position] & mask] += 1
        if saving > _ROUNDING and saving > _description_length(counts, left, candidates, n_log_n):
            saved += saving
            pending += [(start, start + cut, left), (start + cut, stop, counts - left)]
        else:
            naming -= n_log_n[stop - start]
    return saved, naming


@njit(cache=True, nogil=True)
def _gain_ratios(keys: Integers, mask: int, sizes: Integers, n_log_n: Floats) -> Floats:
    ratios = np.zeros(len(keys))
    # No cut costs less than this beside its position, which spares most genes the full test.
    classes = len(sizes)
    least_cost = np.log2(3.0**classes - 2) - classes * _information(sizes, n_log_n) / keys.shape[1]
    for gene in range(len(keys)):
        _, candidates, saving = _best_cut(keys[gene], mask, sizes, n_log_n)
        if candidates and saving > np.log2(candidates) + least_cost:
            saved, naming = _discretise(keys[gene], mask, sizes, n_log_n)
            ratios[gene] = saved / naming if saved else 0.0
    return ratios


def gain_ratio(X: Floats, codes: Integers) -> Floats:
    """``(H(class) - H(class | bin)) / H(bin)`` after MDL discretisation; 0 for a gene left in one bin."""
    sizes, mask = np.bincount(codes), _class_mask(codes)
    counts = np.arange(len(codes) + 1, dtype=float)
    n_log_n = counts * np.log2(np.maximum(counts, 1))
    return np.concatenate(
        [_gain_ratios(keys, mask, sizes, n_log_n) for keys in _sorted_blocks(X, codes, mask)]
    )
