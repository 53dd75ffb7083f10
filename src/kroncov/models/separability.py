"""A Monte Carlo test of whether a Kronecker covariance is right for the data."""

from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, svds
from sklearn.utils import check_random_state

from kroncov.gaussian.tensors import along_axes
from kroncov.models import flip_flop
from kroncov.models.inputs import as_matrices, screened
from kroncov.models.matrix_normal import MatrixNormal
from kroncov.parameters import COUNT, NONE, RANDOM_STATE, check
from kroncov.typing import Array, Shape

FEWEST_DRAWS, MOST_DRAWS = 99, 999
SIMULATED_ENTRIES = 5e6  # between those limits, the null takes as many draws as hold so many entries
DENSE = 200  # up to so many entries a sample, a full singular value decomposition is the faster
TOLERANCE = 1e-6  # the gain per entry at which a fit has settled far within the statistic's own spread
MOST_SWEEPS = 1000


class SeparabilityResult(NamedTuple):
    """`pvalue` is the chance of so large a `statistic` from Gaussian samples with a Kronecker covariance.

    `departure` is the size of the strongest second Kronecker term against the first, beyond what chance
    gives: 0 for none, and near 1 for a term as large as the first. It does not grow with the samples.
    """

    statistic: float
    pvalue: float
    departure: float


def separability_test(
    X: Any, *, n_draws: int | None = None, shape: Shape | None = None, random_state: Any = 0
) -> SeparabilityResult:
    """Test the hypothesis that independent Gaussian samples X have the covariance kron(C_1, ..., C_K).

    The samples are whitened by their maximum likelihood factors. What is left of their covariance after the
    identity is rearranged so that a Kronecker product has rank one, and the statistic is its largest singular
    value. That does not depend on the true factors, so `n_draws` sets of white noise give its null
    distribution. By default they are from 99 to 999, by the size of X. Gaps are drawn from the fitted model,
    which costs power.
    """
    check("n_draws", n_draws, COUNT | NONE)
    check("random_state", random_state, RANDOM_STATE)
    samples = screened(as_matrices(X, shape))
    samples = samples[~np.isnan(samples).reshape(len(samples), -1).all(axis=1)]
    sides = tuple(side for side in samples.shape[1:] if side > 1)
    if len(sides) < 2:
        raise ValueError(
            f"Samples of shape {samples.shape[1:]} have fewer than two axes, so any covariance is separable."
            " Give flat samples their shape=(rows, cols)."
        )
    samples = samples.reshape(len(samples), *sides)
    flip_flop.require_one_maximum(sides, len(samples))
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    if np.isnan(samples).any():
        samples = MatrixNormal(tol=TOLERANCE, random_state=seed).fit(samples).sample_imputations(samples)[0]
    if n_draws is None:
        n_draws = int(np.clip(SIMULATED_ENTRIES // samples.size, FEWEST_DRAWS, MOST_DRAWS))
    statistic, null = _statistic(samples), _null(samples.shape, n_draws, seed)
    pvalue = (1 + np.count_nonzero(null >= statistic)) / (1 + n_draws)
    departure = np.sqrt(max(statistic**2 - np.mean(null**2), 0) / prod(sides))
    return SeparabilityResult(statistic, float(pvalue), float(departure))


@lru_cache(maxsize=16)
def _null(shape: Shape, count: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    return np.array([_statistic(rng.standard_normal(shape)) for _ in range(count)])


def _statistic(X: Array) -> float:
    """The largest over the ways to set one axis against all the others."""
    white = _whitened(X - X.mean(axis=0))
    axes = range(1, X.ndim) if X.ndim > 3 else [1]
    return max(_second_term(np.moveaxis(white, axis, 1).reshape(len(X), X.shape[axis], -1)) for axis in axes)


def _whitened(Y: Array) -> Array:
    """Complete, centred samples, whitened by their maximum likelihood factors."""
    whiteners = [np.eye(side) for side in Y.shape[1:]]
    for _ in range(MOST_SWEEPS):
        gain = 0.0
        for axis in range(len(whiteners)):
            covariance = flip_flop.scatter(whiteners, axis, Y) / len(Y)
            gain += flip_flop.step_size(whiteners[axis], covariance)
            whiteners[axis] = flip_flop.whitener(covariance, axis)
        if gain < TOLERANCE:
            break
    return along_axes(whiteners, Y)


def _second_term(Z: Array) -> float:
    """The largest singular value of R[(i, k), (j, l)] = mean of Z[i, j] Z[k, l], less the identity's R."""
    count, p, q = Z.shape
    if p * q <= DENSE:
        flat = Z.reshape(count, -1)
        excess = (flat.T @ flat / count - np.eye(p * q)).reshape(p, q, p, q)
        return float(np.linalg.norm(excess.transpose(0, 2, 1, 3).reshape(p * p, q * q), ord=2))

    def product(Z: Array, vector: Array) -> Array:
        B = vector.reshape(Z.shape[2], -1)
        return (
            np.tensordot(Z @ B, Z, axes=([0, 2], [0, 2])) / count - np.trace(B) * np.eye(Z.shape[1])
        ).ravel()

    transposed = np.ascontiguousarray(Z.mT)
    R = LinearOperator((p * p, q * q), lambda v: product(Z, v), lambda v: product(transposed, v), dtype=float)
    return float(svds(R, k=1, tol=np.sqrt(TOLERANCE), return_singular_vectors=False, random_state=0)[0])
