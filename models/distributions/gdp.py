"""The generalised double Pareto distribution (Armagan, Dunson and Lee 2013), for PyMC."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_icdf_value, check_parameters
from pymc.distributions.distribution import Continuous, SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.basic import uniform
from pytensor.tensor.random.utils import normalize_size_param


def _survival(size: Any, scale: Any, alpha: Any) -> Any:
    # An infinite bound would give the right value, but a NaN gradient.
    return pt.exp(-alpha * pt.log1p(pt.minimum(size, 1e100) / scale))


def size_with_tail(tail: Any, scale: Any, alpha: Any, bound: Any) -> Any:
    """The distance from the centre that a share ``tail`` of the distribution exceeds."""
    cut = _survival(bound, scale, alpha)
    return scale * pt.expm1(-pt.log(cut + tail * (1 - cut)) / alpha)


def _quantile(probability: Any, mu: Any, scale: Any, alpha: Any, bound: Any) -> Any:
    tail = 2 * pt.minimum(probability, 1 - probability)
    return mu + pt.sign(probability - 0.5) * size_with_tail(tail, scale, alpha, bound)


def _checked(result: Any, scale: Any, alpha: Any, bound: Any) -> Any:
    return check_parameters(result, scale > 0, alpha > 0, bound > 0, msg="scale > 0, alpha > 0, bound > 0")


class GDPRV(SymbolicRandomVariable):
    name = "gdp"
    extended_signature = "[rng],[size],(),(),(),()->[rng],()"
    _print_name = ("GDP", "\\operatorname{GDP}")

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any = None, rng: Any = None) -> Any:
        parameters = tuple(map(pt.as_tensor, parameters))
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(*parameters, ndims_params=cls.ndims_params)
        next_rng, probability = uniform(size=size, rng=rng, return_next_rng=True)
        inputs = [rng, size, *parameters]
        return cls(inputs=inputs, outputs=[next_rng, _quantile(probability, *parameters)])(*inputs)


class GDP(Continuous):
    """The generalised double Pareto distribution, cut off at ``|x - mu| = bound``.

    Before the cut, its density is ``alpha / (2 scale) * (1 + |x - mu| / scale) ** -(alpha + 1)``.

    Parameters
    ----------
    alpha
        The shape; PyMC keeps the name ``shape`` for an array's size. Without a bound, the mean exists
        only for ``alpha > 1``.
    scale, bound, mu
    """

    rv_type = GDPRV
    rv_op = GDPRV.rv_op

    @classmethod
    def dist(
        cls, alpha: Any = 1.0, scale: Any = 1.0, bound: Any = np.inf, mu: Any = 0.0, **kwargs: Any
    ) -> Any:
        return super().dist(
            [pt.cast(pt.as_tensor(value), "float64") for value in (mu, scale, alpha, bound)], **kwargs
        )

    # PyMC registers these as plain functions, so they take no self.
    def support_point(rv: Any, size: Any, mu: Any, *others: Any) -> Any:
        centre = pt.broadcast_arrays(mu, *others)[0]
        return centre if rv_size_is_none(size) else pt.full(size, centre)

    def logp(value: Any, mu: Any, scale: Any, alpha: Any, bound: Any) -> Any:
        size = pt.abs(value - mu)
        density = pt.log(alpha / (2 * scale)) - (alpha + 1) * pt.log1p(size / scale)
        density -= pt.log1p(-_survival(bound, scale, alpha))
        return _checked(pt.switch(size <= bound, density, -np.inf), scale, alpha, bound)

    def logcdf(value: Any, mu: Any, scale: Any, alpha: Any, bound: Any) -> Any:
        cut = _survival(bound, scale, alpha)
        tail = (_survival(pt.minimum(pt.abs(value - mu), bound), scale, alpha) - cut) / (1 - cut)
        return _checked(pt.switch(value < mu, pt.log(tail / 2), pt.log1p(-tail / 2)), scale, alpha, bound)

    def icdf(value: Any, mu: Any, scale: Any, alpha: Any, bound: Any) -> Any:
        return _checked(
            check_icdf_value(_quantile(value, mu, scale, alpha, bound), value), scale, alpha, bound
        )
