"""What the prior alone expects of each gene, by quadrature: draws would miss chances of 1 in 10,000."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtri

from models.arrays import Floats, Integers, blocks
from models.inference.regression import ACTIVE, Shrinkage

_HYPER_NODES = 256
_CELLS_AT_ONCE = 16_000
_LOG_SCALES = np.linspace(-35, 8, 431)
_COARSE = _LOG_SCALES[::5]
_EDGES = np.exp(np.linspace(-48, 14, 621))
_DISTANCES = np.sqrt(_EDGES[1:] * _EDGES[:-1])
# Nodes and weights for the horseshoe's half-normal multiplier.
_MULTIPLIERS = np.exp(np.linspace(-9, 2, 221))
_MULTIPLIER_WEIGHTS = _MULTIPLIERS * np.exp(-(_MULTIPLIERS**2) / 2)


def shrinkage_of(family: str, size: Floats, scale: Floats, shape: Floats | float) -> Floats:
    """The mean of the GDP's local rate given the coefficient; for the other families, ``1 / scale``."""
    return (shape + 1) / (scale + size) if family == "gdp" else 1 / scale + 0 * size


def survival(family: str, size: Floats | float, scale: Floats, shape: float, slab: float) -> Floats:
    """``P(|coefficient| > size)``, before any prior mean."""
    if family == "horseshoe":
        ratio = np.asarray(size)[..., None] / _MULTIPLIERS
        with np.errstate(divide="ignore"):
            local = ratio / np.sqrt(np.maximum(1 - (ratio / slab) ** 2, 0))
        tail = np.arctan2(scale[..., None], local) * 2 / np.pi
        return np.asarray(tail @ _MULTIPLIER_WEIGHTS / _MULTIPLIER_WEIGHTS.sum())
    magnitude = {"gdp": stats.lomax, "laplace": stats.expon, "normal": stats.halfnorm}[family]
    arguments = (shape,) if family == "gdp" else ()
    tail, cut = magnitude.sf(size / scale, *arguments), magnitude.sf(slab / scale, *arguments)
    return np.asarray(np.maximum(tail - cut, 0) / (1 - cut))


def _refined(values: Floats) -> Floats:
    return np.asarray(np.exp(np.interp(_LOG_SCALES, _COARSE, np.log(values))))


@dataclass(frozen=True)
class _Curves:
    """One distribution's figures for each tabulated scale. They are the same in every fold."""

    family: str
    shape: float
    slab: float

    @cached_property
    def _chances(self) -> Floats:
        """(coarse scale, band): the chance of each narrow band of distances from the prior mean."""
        return -np.diff(
            survival(self.family, _EDGES, np.exp(_COARSE)[:, None], self.shape, self.slab), axis=1
        )

    def p_active(self, mean: float, p_up: float) -> Floats:
        def beyond(distance: float, p_that_way: float) -> Floats:
            tail = survival(self.family, abs(distance), np.exp(_LOG_SCALES), self.shape, self.slab)
            return p_that_way * tail if distance >= 0 else 1 - (1 - p_that_way) * tail

        return beyond(ACTIVE - mean, p_up) + beyond(ACTIVE + mean, 1 - p_up)

    def mean_size(self, mean: float, p_up: float) -> Floats:
        sizes = p_up * np.abs(mean + _DISTANCES) + (1 - p_up) * np.abs(mean - _DISTANCES)
        unbounded = self.family == "gdp" and self.shape <= 1 and self.slab == np.inf
        return _refined(self._chances @ sizes) * (np.inf if unbounded else 1)

    @cached_property
    def mean_shrinkage(self) -> Floats:
        rates = shrinkage_of(self.family, _DISTANCES, np.exp(_COARSE)[:, None], self.shape)
        return _refined(np.sum(self._chances * rates, axis=1))


_curves = lru_cache(maxsize=16)(_Curves)


def _hyperprior_nodes(prior: Shrinkage) -> dict[str, Floats]:
    learned = {name: hyper for name, hyper in prior.hyperpriors.items() if hyper.sd > 0}
    if not learned:
        return {}
    nodes = ndtri(stats.qmc.Sobol(len(learned), scramble=False).random(_HYPER_NODES) + 0.5 / _HYPER_NODES)
    return {
        name: hyper.mean + hyper.sd * x for x, (name, hyper) in zip(nodes.T, learned.items(), strict=True)
    }


def _averaged(prior: Shrinkage, nodes: dict[str, Floats], curves: Floats, starts: Integers) -> Floats:
    """Each curve's mean over the hyperparameters' ``nodes``. ``starts`` locates each (row, gene)'s table."""
    count, totals = max(map(len, nodes.values()), default=1), np.zeros((len(curves), *starts.shape))
    for part in blocks(count, starts.size, _CELLS_AT_ONCE) if starts.size else ():
        scales = prior.scales({name: values[part, None, None] for name, values in nodes.items()})
        place = np.clip(
            (np.log(scales) - _LOG_SCALES[0]) / np.diff(_LOG_SCALES[:2]), 0, len(_LOG_SCALES) - 1.001
        ).reshape(-1, 1, starts.shape[1])
        below = place.astype(int)
        index, past = starts + below, place - below
        for total, curve in zip(totals, curves, strict=True):
            total += (curve.take(index) * (1 - past) + curve[1:].take(index) * past).sum(axis=0)
    return totals.reshape(len(curves), -1) / count


def prior_summary(prior: Shrinkage, n_rows: int, hyper: dict[str, Floats] | None = None) -> dict[str, Floats]:
    """``p_active``, and the means of the coefficient's size and of the shrinkage; row after row.

    Each depends on the hyperparameters only through the gene's scale, so it is tabulated by scale.
    Their draws ``hyper`` add ``p_active_expected``, which averages over those in place of their prior.
    """
    size = (n_rows, len(prior.weight))
    kinds: dict[str, Floats | float] = {
        "shape": prior.shape,
        "mean": 0 if prior.mean is None else prior.mean,
        "p_up": 0.5 if prior.p_up is None else prior.p_up,
    }
    groups = pd.DataFrame(
        {name: np.broadcast_to(value, size).ravel() for name, value in kinds.items()}
    ).groupby(list(kinds))
    tables = []
    for shape, mean, p_up in groups.size().index:
        own = _curves(prior.family, shape, prior.slab)
        tables.append((own.p_active(mean, p_up), own.mean_size(mean, p_up), own.mean_shrinkage))
    curves = np.reshape(tables, (-1, 3, len(_LOG_SCALES))).transpose(1, 0, 2).reshape(3, -1)
    starts = groups.ngroup().to_numpy().reshape(size) * len(_LOG_SCALES)

    means = _averaged(prior, _hyperprior_nodes(prior), curves, starts)
    summary = dict(zip(("p_active", "abs_mean", "shrinkage"), means, strict=True))
    if hyper is not None:
        (summary["p_active_expected"],) = _averaged(prior, hyper, curves[:1], starts)
    return summary
