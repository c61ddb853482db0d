"""The decorators for compiled code, and elementary functions that the compiler can vectorise.

The C library's versions are opaque calls, which keep a loop scalar and several times slower.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np
from numba import float64, njit
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

# Sums may be reordered, but infinities and NaN keep their meaning. Nothing may allocate: reference
# counting is off, since its atomic updates on arrays that threads share would dominate short moves.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

_LOG_2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_SINE_SERIES = tuple((-1) ** term / math.factorial(2 * term + 1) for term in range(9, -1, -1))
_ATAN_SERIES = tuple((-1) ** term / (2 * term + 1) for term in range(16, -1, -1))
_TAN_EIGHTH = math.tan(math.pi / 8)
_ATANH_SERIES = tuple(2 / power for power in range(17, 0, -2))


class _Decorator(Protocol):
    def __call__[F: Callable[..., object]](self, function: F) -> F: ...


def _decorator(**options: Any) -> _Decorator:
    return cast(_Decorator, njit(**_OPTIONS, **options))


# For functions that only compiled code may call: entry points for Python would take as long again to compile.
compiled = _decorator(no_cpython_wrapper=True)
inlined = _decorator(no_cpython_wrapper=True, forceinline=True)
# Copied into its caller by Numba. Each compiled function optimises all that it calls again, so a level of
# calls near the top costs seconds.
spliced = _decorator(no_cpython_wrapper=True, inline="always")
# These Python may call too. An elementwise function is for the body of a loop that must vectorise.
exposed = _decorator()
elementwise = _decorator(forceinline=True)


def _horner(_: Any, coefficients: Any, x: Any) -> Any:
    """Horner's rule, written out: a loop over many coefficients would keep the loop around it scalar."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        total = builder.extract_value(arguments[0], 0)
        for index in range(1, len(coefficients)):
            product = builder.fmul(total, arguments[1], flags=["contract"])
            total = builder.fadd(product, builder.extract_value(arguments[0], index), flags=["contract"])
        return total

    return float64(coefficients, float64), emit


_polynomial = cast(Callable[[tuple[float, ...], float], float], intrinsic(_horner))


@elementwise
def exp(x: float) -> float:
    """``exp`` to 1e-13 relative error; beyond +-700, where doubles run out, it levels off."""
    x = min(max(x, -700.0), 700.0)
    twos = np.floor(x / _LOG_2 + 0.5)
    series = _polynomial(_EXP_SERIES, x - twos * _LOG_2)
    return float(series * np.int64((np.int32(twos) + 1023) << 52).view(np.float64))


@elementwise
def log(x: float) -> float:
    """``log`` of a positive, normal double, to 1e-13."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return float(_polynomial(_ATANH_SERIES, ratio * ratio) * ratio + np.int32(twos) * _LOG_2)


@elementwise
def sin(x: float) -> float:
    """``sin`` between 0 and pi / 2, to 1e-15 relative error."""
    return x * _polynomial(_SINE_SERIES, x * x)


@elementwise
def atan(x: float) -> float:
    """``atan`` of a finite ``x >= 0``, to 1e-14: measured from the nearest of 0, 45 and 90 degrees."""
    low, high = x < _TAN_EIGHTH, x > 1 / _TAN_EIGHTH
    rest = (x if low else -1.0 if high else x - 1) / (1.0 if low else x if high else x + 1)
    return (0.0 if low else math.pi / 2 if high else math.pi / 4) + rest * _polynomial(
        _ATAN_SERIES, rest * rest
    )


def _erfcx_series() -> tuple[float, ...]:
    """``(x + 3) * erfcx(x)`` as a polynomial in ``t = (x - 3) / (x + 3)``, in which it is nearly straight."""
    fitted = Chebyshev.interpolate(lambda t: 6 / (1 - t) * erfcx(3 * (1 + t) / (1 - t)), 22)
    return tuple(map(float, fitted.convert(kind=Polynomial).coef[::-1]))


_ERFCX_SERIES = _erfcx_series()


@elementwise
def scaled_erfc(x: float) -> float:
    """``exp(x * x) * erfc(x)`` of a finite ``x >= 0``, to 1e-13."""
    inverse = 1 / (x + 3)
    return _polynomial(_ERFCX_SERIES, (x - 3) * inverse) * inverse
