"""Gene scores that depend only on the order of the samples: Dettling's rank score and GainRatio."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from models.arrays import Floats, Integers

_BLOCK_GENES = 128  # Small enough to stay in the cache from packing to scoring.
_MAGNITUDE = 0x7FFFFFFFFFFFFFFF


@njit(cache=True, nogil=True)
def _pack(raw: Integers, codes: Integers, mask: int, keys: Integers) -> None:
    """Turn doubles' bits into integers in the same order, with the sample's class in the lowest bits."""
    for gene in range(raw.shape[1]):
        for sample in range(raw.shape[0]):
            sign = raw[sample, gene] >> 63
            keys[gene, sample] = (((raw[sample, gene] & _MAGNITUDE & ~mask) ^ sign) - sign) | codes[sample]


def _sorted_blocks(X: Floats, codes: Integers, mask: int) -> Iterator[Integers]:
    """Blocks of genes x sorted keys. Sorting values that carry their class is much faster than an argsort."""
    for start in range(0, X.shape[1], _BLOCK_GENES):
        raw = np.ascontiguousarray(X[:, start : start + _BLOCK_GENES], dtype=float).view(np.int64)
        keys = np.empty(raw.shape[::-1], dtype=np.int64)
        _pack(raw, codes, mask, keys)
        keys.sort(axis=1)
        yield keys


def _class_mask(codes: Integers) -> int:
    return (1 << int(codes.max()).bit_length()) - 1


@njit(cache=True, nogil=True)
def _rank_sums(keys: Integers, mask: int, classes: int) -> Floats:
    sums = np.zeros((len(keys), classes))
    for gene, row in enumerate(keys):
        start = 0
        for stop in range(1, len(row) + 1):
            if stop == len(row) or row[stop] | mask != row[start] | mask:
                for position in range(start, stop):
                    sums[gene, row[position] & mask] += (start + stop + 1) / 2
                start = stop
    return sums


def rank_quality(X: Floats, codes: Integers) -> Floats:
    """``max(s, n0 n1 - s)`` for each class (rows) against the rest, where ``s`` counts the pairs out of order.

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
def _best_cut(row: Integers, mask: int, counts: Integers, left: Integers, n_log_n: Floats) -> tuple[int, int]:
    """The first cut of least entropy and the number of candidates. ``left`` receives its left side's counts."""
    left[:] = 0
    best, least, candidates, within = 0, np.inf, 0, 0.0
    for cut in range(1, len(row)):
        code = row[cut - 1] & mask
        moved, waiting = left[code], counts[code] - left[code]
        within += (n_log_n[moved + 1] - n_log_n[moved]) + (n_log_n[waiting - 1] - n_log_n[waiting])
        left[code] = moved + 1
        if row[cut] | mask != row[cut - 1] | mask:
            candidates += 1
            information = n_log_n[cut] + n_log_n[len(row) - cut] - within
            if information < least - 1e-9:
                best, least = cut, information
    left[:] = 0
    for key in row[:best]:
        left[key & mask] += 1
    return best, candidates


@njit(cache=True, nogil=True)
def _pays_for_itself(counts: Integers, left: Integers, candidates: int, n_log_n: Floats) -> bool:
    """Fayyad and Irani's test: a cut must save more bits than it takes to describe."""
    saving = 0.0
    cost = np.log2(candidates) + np.log2(3.0 ** np.count_nonzero(counts) - 2)
    for sign, part in ((1, counts), (-1, left), (-1, counts - left)):
        information = sign * _information(part, n_log_n)
        saving += information
        cost -= np.count_nonzero(part) * information / part.sum()
    return bool(saving > max(cost, 1e-9))


@njit(cache=True, nogil=True)
def _gain_ratios(keys: Integers, mask: int, sizes: Integers, n_log_n: Floats) -> Floats:
    ratios = np.zeros(len(keys))
    left = np.empty_like(sizes)
    for gene, row in enumerate(keys):
        gain, split_information = _information(sizes, n_log_n), n_log_n[len(row)]
        pending = [(0, len(row), sizes)]
        while pending:
            start, stop, counts = pending.pop()
            cut, candidates = _best_cut(row[start:stop], mask, counts, left, n_log_n)
            if candidates and _pays_for_itself(counts, left, candidates, n_log_n):
                pending.append((start, start + cut, left.copy()))
                pending.append((start + cut, stop, counts - left))
            else:
                gain -= _information(counts, n_log_n)
                split_information -= n_log_n[stop - start]
        if split_information > 0:
            ratios[gene] = gain / split_information
    return ratios


def gain_ratio(X: Floats, codes: Integers) -> Floats:
    """``(H(class) - H(class | bin)) / H(bin)`` after MDL discretisation; 0 for a gene left in one bin."""
    sizes, mask = np.bincount(codes), _class_mask(codes)
    counts = np.arange(len(codes) + 1)
    n_log_n = counts * np.log2(np.maximum(counts, 1))
    return np.concatenate(
        [_gain_ratios(keys, mask, sizes, n_log_n) for keys in _sorted_blocks(X, codes, mask)]
    )
