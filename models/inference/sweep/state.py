"""The records that the compiled moves read and write.

A "row" is one vector of coefficients: a softmax has one per class, other responses have one.
Sample axes are padded to a multiple of ``LANES`` with samples that have likelihood 1.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers

LANES = 16
_CACHE_LINE = 64  # bytes
LARGEST_BLOCK = 256
FAR = 1e100  # stands in for infinity wherever infinity would give NaN
BINARY, SOFTMAX, ORDERED = range(3)
RESPONSES = {"binary": BINARY, "softmax": SOFTMAX, "ordered": ORDERED}
HOLD, STRETCH, LIFT, REFRESH = range(4)  # the moves whose acceptance is counted


def aligned(shape: tuple[int, ...], values: float | Floats = 0.0, dtype: type = np.float64) -> Floats:
    """A new array that starts on a cache line. A vector load that straddles two lines costs double."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    array: Floats = memory[start : start + size].view(dtype).reshape(shape)
    array[...] = values
    return array


class Target(NamedTuple):
    """The posterior. Read only, and shared by all chains."""

    genes: Floats  # (gene, sample), single precision
    y: Integers  # unpadded
    response: int
    probit: bool
    offset: Floats  # (row, sample)
    columns: Floats  # (column, sample): the terms with normal priors, background last
    column_sd: Floats
    column_norm: Floats
    first_background: int
    log_spread_prior: Floats  # mean and sd
    cutpoint_sd: float
    family: int
    shape: Floats
    slab: float
    bound: float  # the largest |raw|
    threshold: float  # a gene with |raw| at least this is active; it never depends on the state
    log_weight: Floats
    z: Floats  # (ranking, gene)
    power: float
    level: float  # sum(weight ** power)
    hyper_prior: Floats  # (hyperparameter, 2): mean and sd of log total, then of each trust
    p_up: Floats  # (row, gene)
    direction: Floats  # (row, gene): the sign of each gene's association with the row's class


class Scales(NamedTuple):
    """What follows from the hyperparameters, for each gene."""

    hyper: Floats
    scale: Floats
    below: Floats  # the family's CDF at the threshold
    within: Floats  # the same at the bound
    log_inactive: Floats  # log prior probability of being inactive


class State(NamedTuple):
    """One chain's position, caches and scratch space."""

    raw: Floats  # (row, gene)
    multiplier: Floats  # (row, gene); the horseshoe's only
    active: Integers  # (row, slot): the active genes, in no order
    n_active: Integers
    coefficient: Floats  # (row, column), in units of the prior sd
    log_spread: Floats  # one element
    cutpoints: Floats
    scales: Scales
    eta: Floats  # (row, sample)
    log_likelihood: Floats  # one element: that of the row in focus, up to a constant
    log_magnification: Floats  # one element: how far lifts have enlarged the rounding errors in eta
    sign: Floats  # the row in focus has margins sign * (eta - lower), and upper - eta if ordered
    lower: Floats
    upper: Floats
    trial: Floats  # (row, sample)
    trial_raw: Floats  # (row, gene)
    trial_multiplier: Floats
    trial_scales: Scales
    change: Floats  # per gene, single precision
    shift: Floats  # per sample, single precision
    tally: Floats  # (move, 2): accepted and tried


class Tuning(NamedTuple):
    """Proposal settings: they change efficiency, never the target, and are fixed once tuning ends."""

    block: int  # genes refreshed together, when the prior expects none to be active
    flips: int  # births and deaths, and below swaps and hops, in each part of a sweep
    swaps: int
    hops: int
    hyper_tries: Floats  # of HOLD, STRETCH and LIFT: the mean number in a sweep
    hyper_step: Floats  # (HOLD, STRETCH or LIFT, hyperparameter): the sd of a random walk
    width: float  # of a proposed change in eta, as a Euclidean length
    urn: Integers  # (row, ticket): genes to propose, each as often as it has tickets
    log_chance: Floats  # (row, gene): log share of the tickets


class Trace(NamedTuple):
    """Kept draws, along the first axis."""

    beta: Floats
    coefficient: Floats
    log_spread: Floats
    cutpoints: Floats
    hyper: Floats
    eta: Floats
    log_likelihood: Floats
