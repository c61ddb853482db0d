"""A baseline: Polya-Gamma Gibbs sampling of the GDP model, with the O(n^2 p) Gaussian draw.

Polson, Scott and Windle (2013) give the augmentation; Bhattacharya, Chakraborty and Mallick (2016) the draw.
"""

import time

import numpy as np
from polyagamma import random_polyagamma
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import dsyrk
from threadpoolctl import threadpool_limits

INTERCEPT_SD = 2.5


def chain(
    X: np.ndarray, y: np.ndarray, shape: float, scale: float, steps: int, kept: int, seed: int
) -> tuple[np.ndarray, float]:
    """``kept`` evenly spaced draws of beta, after a short burn-in, and the seconds taken."""
    rng, design = np.random.default_rng(seed), np.column_stack([np.ones(len(y)), X]).astype(float)
    beta, sd = rng.normal(0, scale, design.shape[1]), np.full(design.shape[1], INTERCEPT_SD)
    draws, thin, start = np.empty((kept, X.shape[1]), np.float32), steps // kept, time.perf_counter()
    with threadpool_limits(1):
        for step in range(-min(1000, steps // 5), kept * thin):
            size = np.abs(beta[1:])
            rate = rng.standard_gamma(shape + 1, len(size)) / (scale + size)
            sd[1:] = rng.wald(rate / size, rate**2) ** -0.5
            omega = random_polyagamma(1, design @ beta, random_state=rng)
            scaled = design * sd
            gram = dsyrk(1.0, scaled.T, trans=1)
            gram.flat[:: len(y) + 1] += 1 / omega
            unit = rng.standard_normal(len(sd))
            residual = (y - 0.5) / omega - scaled @ unit - rng.standard_normal(len(y)) / np.sqrt(omega)
            solved = cho_solve(
                cho_factor(gram, overwrite_a=True, check_finite=False), residual, check_finite=False
            )
            beta = sd * (unit + solved @ scaled)
            if step >= 0 and step % thin == 0:
                draws[step // thin] = beta[1:]
    return draws, time.perf_counter() - start
