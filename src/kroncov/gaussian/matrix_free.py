"""Gaussians of mean zero over one array, which are known by products with their precision P."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from kroncov.gaussian.basis import KroneckerBasis
from kroncov.gaussian.iterative import conjugate_gradients
from kroncov.typing import Array

Product = Callable[[Array], Array]

TOLERANCE = 0.03  # a residual, in conditional deviations, that is lost in the error of any fill
MOST_STEPS = 20  # a solve starts from the last one, so it need not converge: EM makes up the rest


def solve_gaps(
    precision: Product,
    preconditioner: Product,
    start: Array,
    gaps: Array,
    pull: Array | float = 0.0,
    steps: int = MOST_STEPS,
    tolerance: float = TOLERANCE,
) -> Array:
    """`start`, with its gaps m moved to where (P x)_m = pull_m. The change is found in single precision.

    Without a pull that is the conditional mean. With a pull of covariance P it is a conditional draw.
    """
    entries, solved, spread = np.flatnonzero(gaps), start.copy(), np.zeros(start.shape, np.float32)

    def product(change: Array, _: Array) -> Array:
        spread.reshape(-1)[entries] = change[0]
        return precision(spread).take(entries)[None]

    residual = (pull - precision(start)).take(entries).astype(np.float32)[None]
    change, _ = conjugate_gradients(
        product, residual, lambda r, _: preconditioner(r[0])[None], tolerance**2 * len(entries), steps
    )
    solved.reshape(-1)[entries] += change[0]
    return solved


class MatrixFree(NamedTuple):
    """P, a root with root root' = P, and the diagonal of P."""

    precision: Product
    root: Product
    diagonal: Array

    def conditional(self, start: Array, gaps: Array, white: Array | None = None, **limits: Any) -> Array:
        """The conditional mean, from any completion; or the draw for a standard normal array `white`."""
        scale = 1 / np.broadcast_to(self.diagonal, gaps.shape)[gaps]
        pull = 0.0 if white is None else self.root(white)
        return solve_gaps(self.precision, scale.__mul__, start, gaps, pull, **limits)


def diagonal_in(basis: KroneckerBasis, spectrum: Array) -> MatrixFree:
    """The covariance U diag(spectrum) U'."""
    weights = 1 / spectrum
    return MatrixFree(
        lambda x: basis.apply(weights, x), lambda x: basis.unrotate(x * weights**0.5), basis.diagonal(weights)
    )


def stationary(
    steps: int, patterns: Array, power: Array, edges: Array, coherence: Array, dtype: Any
) -> MatrixFree:
    """Of (steps, channels). The waves of x @ patterns are independent from one frequency to another.

    They have the variances `power`, and between two `edges` they share a complex matrix of `coherence`.
    """
    U, weights = patterns.astype(dtype), (power**-0.5).astype(dtype)
    # The constant wave and the fastest have no phase, so each is a band of its own with a real precision.
    cuts = np.union1d(edges, [1, (steps + 1) // 2])
    bands = [slice(*ends) for ends in pairwise(cuts)]
    inverses = np.linalg.inv(coherence[np.searchsorted(edges, cuts[:-1], "right") - 1])
    inverses.imag[2 * cuts[:-1] % steps == 0] = 0
    inverses, roots = (
        M.astype(np.result_type(dtype, 1j)) for M in (inverses, np.linalg.cholesky(inverses).conj().mT)
    )

    def back(Z: Array, matrices: Array) -> Array:
        for band, matrix in zip(bands, matrices, strict=True):
            Z[band] = Z[band] @ matrix
        return fft.irfft(Z * weights, steps, axis=0, norm="ortho") @ U.T

    pooled = sum(R.real * (weights[band].T @ weights[band]) for band, R in zip(bands, inverses, strict=True))
    return MatrixFree(
        lambda x: back(fft.rfft(x @ U, axis=0, norm="ortho") * weights, inverses),
        lambda x: back(fft.rfft(x, axis=0, norm="ortho"), roots),
        np.vecdot(U @ pooled, U) / len(power),
    )
