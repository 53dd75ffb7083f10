"""Heavy tails: each sample is rough in its own places, and there in its own direction.

The precision is split into bands, P = sum_k B_k' B_k, from roughness between columns to roughness between
rows. Sample n gets the precision sum_k B_k' diag(w_nk) B_k, where w falls as the band's energy nearby rises.
So a gap on an edge is filled along the edge.
"""

import numpy as np

from kroncov.gaussian import KroneckerGaussian, Solver
from kroncov.gaussian.holes import Holes, places
from kroncov.gaussian.iterative import conjugate_gradients
from kroncov.gaussian.tensors import sandwich
from kroncov.typing import Array

BANDS = 5
FLOOR, POWER = 0.15, 1.2  # w = (energy + FLOOR) ** -POWER
ROUNDS, STEPS = 2, 3  # of reweighting, and of conjugate gradients in each
OWN_SHARE = 0.2  # small, since a fill's own residual only confirms it


class Neighbours:
    """Averages over nearby entries. Two rows, or columns, are as near as their partial correlation says."""

    def __init__(self, gaussian: KroneckerGaussian) -> None:
        basis, precision = gaussian.basis, 1 / gaussian.spectrum
        self.rows = _nearness(basis.rows * precision.mean(axis=1) @ basis.rows.T)
        self.cols = _nearness(basis.cols * precision.mean(axis=0) @ basis.cols.T)

    def average(self, X: Array, reach: int = 1) -> Array:
        rows, cols = (np.linalg.matrix_power(side, reach).astype(X.dtype) for side in (self.rows, self.cols))
        return sandwich(rows, X, cols.T)


def reweighted(gaussian: KroneckerGaussian, filled: Array, holes: Holes) -> Array:
    """How the conditional means in `filled` move under local scales; 0 at the observed entries."""
    dtype, shares = Solver(gaussian).dtype(0.05), _band_shares(gaussian.shape)
    basis, neighbours = gaussian.basis.astype(dtype), Neighbours(gaussian)
    roots = np.sqrt(shares / gaussian.spectrum).astype(dtype)[:, None]
    expected = shares.mean(axis=(1, 2)).astype(dtype)[:, None, None, None]
    diagonals = basis.diagonal(roots**2)

    def split(Y: Array) -> Array:
        return basis.unrotate(roots * basis.rotate(Y))

    def merge(bands: Array) -> Array:
        return basis.unrotate((roots * basis.rotate(bands)).sum(axis=0))

    def step(Y: Array) -> Array:
        bands = split(Y)
        w = (neighbours.average(bands**2 / expected) + FLOOR) ** -POWER
        return conjugate_gradients(
            lambda V, samples: merge((w if len(V) == len(Y) else w[:, samples]) * split(V)),
            gaussian.shape,
            holes.index,
            -merge(w * bands).take(where),
            holes.real / (w * diagonals).sum(axis=0).take(where),
            threshold=1e-6 * holes.counts,
            max_steps=np.full(len(Y), STEPS),
        )[0]

    where, start = places(holes.index, holes.size), (filled - gaussian.mean).astype(dtype)
    change = np.zeros(start.shape, dtype)
    for _ in range(ROUNDS):
        change.reshape(-1)[where] += step(start + change)
    return change


def _band_shares(shape: tuple[int, ...]) -> Array:
    """A partition of the directions by the angle between their row rank and their column rank."""
    rows, cols = ((np.arange(side) + 0.01) / side for side in shape)
    position = np.arctan2(rows[:, None], cols) * 2 / np.pi * (BANDS - 1)
    shares = np.exp(-2 * (position - np.arange(BANDS)[:, None, None]) ** 2)
    return shares / shares.sum(axis=0)


def _nearness(precision: Array) -> Array:
    strength = precision**2 / np.outer(precision.diagonal(), precision.diagonal()) + 1e-9
    np.fill_diagonal(strength, 1e-12)
    return OWN_SHARE * np.eye(len(strength)) + (1 - OWN_SHARE) * strength / strength.sum(axis=1)[:, None]
