"""A Gibbs sampler for BFCM at rho = 0: equations (9) and (12) of the paper, and a mean.

The noise stays at its fitted value, where the paper has equation (13). The data hardly tells noise from the
factors' smallest eigenvalues, so a drawn noise follows the volume of their prior and not the data. It comes
out far too large, and the correlations with it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.stats import wishart

from kroncov.gaussian import conditional_draws
from kroncov.models.bfcm.factors import Factor, Factors
from kroncov.models.bfcm.priors import Priors
from kroncov.models.flip_flop import scatter
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array

BURN_IN, FEWEST_SWEEPS = 100, 400
SEGMENTS = 4
MIXED = 1.1  # the usual limit of R-hat

NOT_MIXED = Kind(
    "not_mixed",
    "The chain has not mixed in {sweeps:,} sweeps: its R-hat is {r_hat:.2f}, where 1 is ideal. Intervals "
    "from these draws may be off.",
    "Ask for more draws.",
)


def draw_covariances(chain: Iterator[Factors], count: int) -> list[Array]:
    """`count` evenly spaced states. However few they are, the chain runs long enough to be judged."""
    step, kept, traces = -(-FEWEST_SWEEPS // count), [], []
    for sweep, factors in enumerate(islice(chain, BURN_IN, BURN_IN + step * count), start=1):
        traces.append(np.log(np.concatenate([each for side in factors.sides for each in _watched(side)])))
        if sweep % step == 0:
            kept.append([side.covariance for side in factors.sides])
    if (ratio := r_hat(np.array(traces))) > MIXED:
        report(Finding(NOT_MIXED, {"sweeps": len(traces), "r_hat": ratio}))
    return [np.stack(draws) for draws in zip(*kept, strict=True)]


def _watched(side: Factor) -> tuple[Array, Array]:
    """The variances, and the eigenvalues, of which the smallest mix worst."""
    return side.vectors**2 @ side.values, side.values


def gibbs(Y: Array, factors: Factors, priors: Priors, fit_mean: bool, seed: int) -> Iterator[Factors]:
    """The chain from `factors`, for the standardised samples Y. A fitted mean has a flat prior."""
    rng = np.random.default_rng(seed)
    while True:
        gaussian = factors.gaussian
        X = conditional_draws(gaussian, Y, 1, int(rng.integers(2**31)))[0] if np.isnan(Y).any() else Y
        if fit_mean:
            mean = X.mean(axis=0) + gaussian.colour(rng.standard_normal(X.shape[1:])) / np.sqrt(len(X))
            factors = replace(factors, mean=mean)
        Z = gaussian.basis.rotate(X - factors.mean)
        spread = np.sqrt(factors.psi * factors.noise) * rng.standard_normal(Z.shape)
        F = gaussian.basis.unrotate(factors.psi * Z + spread)  # equation (9)
        for axis in range(len(factors.sides)):
            factors = factors.with_side(axis, _side(axis, factors, priors, F, rng))
        yield factors


def _side(axis: int, factors: Factors, priors: Priors, F: Array, rng: np.random.Generator) -> Factor:
    """Equation (12): the precision is Wishart, with the degrees of freedom of the prior and the lines."""
    whiteners = [(side.vectors / np.sqrt(side.values)).T for side in factors.sides]
    size, (tau, nu) = F.shape[1 + axis], priors.wishart(axis, factors.sides[axis].values)
    S = Factor.of(tau * np.eye(size) + scatter(whiteners, axis, F) * F[0].size / size)
    if nu + F.size / size <= size - 1:
        raise ValueError(f"An axis of length {size} has no posterior from so few samples. Raise nu0.")
    standard = np.atleast_2d(wishart.rvs(nu + F.size / size, np.eye(size), random_state=rng))
    root = S.vectors * np.sqrt(S.values)
    return Factor.of(root @ np.linalg.solve(standard, root.T))


def r_hat(draws: Array) -> float:
    """Gelman and Rubin's ratio of spreads between the segments of one chain, at its worst quantity."""
    segments = draws[: len(draws) - len(draws) % SEGMENTS].reshape(SEGMENTS, -1, draws[0].size)
    between, within = segments.mean(axis=1).var(axis=0, ddof=1), segments.var(axis=1, ddof=1).mean(axis=0)
    return float(np.sqrt(1 + np.max(between / (within + 1e-12))))
