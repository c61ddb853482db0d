"""Lay a regression out for the compiled moves."""

import numpy as np

from models.arrays import Floats
from models.distributions.families import FAMILIES, UNIT_GDP
from models.inference.regression import Regression, Shrinkage
from models.inference.sweep.state import FAR, LANES, RESPONSES, Target, aligned


def family_code(prior: Shrinkage) -> int:
    return UNIT_GDP if prior.family == "gdp" and np.all(prior.shape == 1) else FAMILIES[prior.family]


def _padded(rows: Floats, dtype: type = np.float64) -> Floats:
    n_samples = rows.shape[1]
    padded = aligned((len(rows), n_samples + -n_samples % LANES), dtype=dtype)
    padded[:, :n_samples] = rows
    return padded


def association(regression: Regression) -> Floats:
    """(row, gene): each gene's covariance with the row's class, or with the rank of an ordered one."""
    y = regression.y
    outcome = (np.arange(regression.n_rows)[:, None] == y) if regression.response == "softmax" else y[None, :]
    centred = outcome - outcome.sum(axis=1, keepdims=True) / max(len(y), 1)
    covariances = np.einsum("ki,ij->kj", centred.astype(regression.X.dtype), regression.X)
    return np.ascontiguousarray(covariances, dtype=float)  # another layout would compile the kernel again


def make_target(regression: Regression) -> Target:
    prior, X = regression.prior, regression.X
    n_samples, shape = len(X), (regression.n_rows, X.shape[1])
    terms = regression.normal_terms.values()
    columns = np.hstack([np.empty((n_samples, 0)), *(design for design, _ in terms)]).T
    n_background = 0 if regression.components is None else regression.components.shape[1]
    offset = np.broadcast_to(regression.offset, (regression.n_rows, n_samples))
    bound = FAR if prior.family == "horseshoe" else min(prior.slab, FAR)
    return Target(
        genes=_padded(X.T, np.float32),
        y=regression.y.astype(np.int64),
        response=RESPONSES[regression.response],
        probit=regression.link == "probit",
        offset=_padded(offset if prior.mean is None else offset + prior.mean @ X.T),
        columns=_padded(columns),
        column_sd=np.concatenate([np.empty(0), *(sd for _, sd in terms)]),
        column_norm=np.linalg.norm(columns, axis=1),
        first_background=len(columns) - n_background,
        log_spread_prior=np.array([regression.log_spread.mean, regression.log_spread.sd], dtype=float),
        cutpoint_sd=float(regression.intercept_sd),
        family=family_code(prior),
        shape=np.array(prior.shape, dtype=float),
        slab=float(min(prior.slab, FAR)),
        bound=float(bound),
        # About the smallest coefficient that the data can tell from zero.
        threshold=float(min(8 / np.sqrt(n_samples + 16), bound / 2)),
        log_weight=np.log(prior.weight, dtype=float),
        z=prior.z,
        power=float(prior.power),
        level=float(np.sum(prior.weight**prior.power)),
        hyper_prior=np.array([(hyper.mean, hyper.sd) for hyper in prior.hyperpriors.values()], dtype=float),
        p_up=np.full(shape, 0.5 if prior.p_up is None else prior.p_up),
        direction=np.where(association(regression) < 0, -1.0, 1.0),
    )
