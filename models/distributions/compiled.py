"""The decorator for compiled code, and an ``exp`` and ``log`` that the compiler can vectorise.

The C library's versions are opaque calls, which keep a loop scalar and several times slower.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit

# Sums may be reordered, but infinities and NaN keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS: dict[str, Any] = {"fastmath": FAST_MATH, "error_model": "numpy", "_nrt": False}

_LOG_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(17, 0, -2))


def compiled[F: Callable[..., object]](function: F) -> F:
    """Compile a function that allocates nothing.

    Reference counting is off: its atomic updates on arrays that threads share would dominate short moves.
    """
    return cast(F, njit(**_OPTIONS)(function))


def inlined[F: Callable[..., object]](function: F) -> F:
    """As ``compiled``, for the body of a loop that must vectorise."""
    return cast(F, njit(**_OPTIONS, forceinline=True)(function))


@inlined
def exp(x: float) -> float:
    """``exp`` to 1e-13 relative error; beyond +-700, where doubles run out, it levels off."""
    x = min(max(x, -700.0), 700.0)
    twos = np.floor(x / _LOG_2 + 0.5)
    rest = x - twos * _LOG_2
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    return float(series * np.int64((np.int32(twos) + 1023) << 52).view(np.float64))


@inlined
def log(x: float) -> float:
    """``log`` of a positive, normal double, to 1e-13."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return float(series * ratio + np.int32(twos) * _LOG_2)
