"""The prior families, as distributions of a magnitude ``x = |b| / scale``.

A new family is a code in ``FAMILIES`` and a branch in each of the three functions.
"""

import math

from models.arrays import Floats
from models.distributions.compiled import atan, elementwise, exp, exposed, inlined, log, scaled_erfc, sin

# UNIT_GDP is the GDP of shape 1, which needs no powers.
UNIT_GDP, GDP, LAPLACE, NORMAL, HORSESHOE = range(5)
FAMILIES = {"gdp": GDP, "laplace": LAPLACE, "normal": NORMAL, "horseshoe": HORSESHOE}

_HALF_NORMAL_PEAK = math.sqrt(2 / math.pi)
_ALMOST_ONE = 1 - 2.0**-53


@elementwise
def log_density(family: int, x: float, shape: float) -> float:
    if family <= GDP:
        return log(shape) - (shape + 1) * log(1 + x)
    if family == LAPLACE:
        return -x
    if family == NORMAL:
        return math.log(_HALF_NORMAL_PEAK) - x * x / 2
    return math.log(2 / math.pi) - log(1 + x * x)


@elementwise
def cdf(family: int, x: float, shape: float) -> float:
    """``P(magnitude < x)`` for a finite ``x``."""
    if family == UNIT_GDP:
        return x / (1 + x)
    if family == GDP:
        return 1 - exp(-shape * log(1 + x))
    if family == LAPLACE:
        return 1 - exp(-x)
    if family == NORMAL:
        return 1 - scaled_erfc(x / math.sqrt(2)) * exp(-x * x / 2)
    return atan(x) * (2 / math.pi)


@elementwise
def quantile(family: int, probability: float, shape: float) -> float:
    probability = min(probability, _ALMOST_ONE)
    if family == UNIT_GDP:
        return probability / (1 - probability)
    if family == GDP:
        return exp(-log(1 - probability) / shape) - 1
    if family == LAPLACE:
        return -log(1 - probability)
    if family == NORMAL:
        return _half_normal_quantile(probability)
    return sin(probability * (math.pi / 2)) / sin((1 - probability) * (math.pi / 2))


@elementwise
def _half_normal_quantile(probability: float) -> float:
    """Winitzki's approximate inverse of erf, made exact by two of Halley's steps."""
    logarithm = log((1 - probability) * (1 + probability))
    middle = 2 / (math.pi * 0.147) + logarithm / 2
    x = math.sqrt(2 * max(math.sqrt(middle * middle - logarithm / 0.147) - middle, 0.0))
    for _ in range(2):
        newton = (scaled_erfc(x / math.sqrt(2)) - (1 - probability) * exp(x * x / 2)) / _HALF_NORMAL_PEAK
        x += newton / (1 - newton * x / 2)
    return max(x, 0.0)


@inlined
def _convert_each(family: int, values: Floats, shape: Floats, inverse: bool) -> None:
    for i in range(len(values)):
        values[i] = quantile(family, values[i], shape[i]) if inverse else cdf(family, values[i], shape[i])


@inlined
def _convert(family: int, values: Floats, shape: Floats, inverse: bool) -> None:
    # A loop vectorises only when its family is a constant.
    if family == UNIT_GDP:
        _convert_each(UNIT_GDP, values, shape, inverse)
    elif family == GDP:
        _convert_each(GDP, values, shape, inverse)
    elif family == LAPLACE:
        _convert_each(LAPLACE, values, shape, inverse)
    elif family == NORMAL:
        _convert_each(NORMAL, values, shape, inverse)
    else:
        _convert_each(HORSESHOE, values, shape, inverse)


@exposed
def to_probabilities(family: int, values: Floats, shape: Floats) -> None:
    """``cdf`` of each value, in place."""
    _convert(family, values, shape, False)


@exposed
def to_quantiles(family: int, values: Floats, shape: Floats) -> None:
    """``quantile`` of each value, in place."""
    _convert(family, values, shape, True)


@elementwise
def effect(family: int, raw: float, multiplier: float, slab: float) -> float:
    """The coefficient that a draw from the family stands for.

    Only the horseshoe differs from the draw itself: there ``|raw|`` is the local scale, which the
    slab regularises, and the multiplier is half-normal.
    """
    if family == HORSESHOE:
        return multiplier * raw / math.sqrt(1 + (raw / slab) ** 2)
    return raw
