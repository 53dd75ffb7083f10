"""What the samples have in common beyond a Kronecker covariance. It grows with their number."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kroncov.chunks import Chunks
from kroncov.gaussian import KroneckerGaussian, Solver
from kroncov.models.adaptive.correction import Correction, Fills
from kroncov.models.inputs import some_samples
from kroncov.typing import Array

KRONECKER_WEIGHT = 2.0  # against 1 for the sample covariance, which is noisy; the blend refines it
LARGEST_RANK = 1024  # the cost is its cube
ERROR = 0.1  # of a fill, in deviations; a covariance needs no more
TINY = np.finfo(float).tiny  # keeps a sample that equals the mean from dividing by zero


@dataclass(frozen=True)
class LowRank(Correction):
    """For whitened samples with covariance S, `loadings` L has L' L = S inv(S + KRONECKER_WEIGHT I)."""

    loadings: Array = field(default_factory=lambda: np.zeros((0, 0)))

    def fit(self, gaussian: KroneckerGaussian, chunks: Chunks) -> Self:
        solver = Solver(gaussian)
        tol = solver.tolerance(ERROR)
        (pieces,) = chunks.sum(lambda chunk: ([chunk.complete(solver, tol, dtype=solver.dtype(tol))[0]],))
        filled = np.concatenate(pieces) + gaussian.mean
        if filled[0].size > LARGEST_RANK:
            filled = some_samples(filled, LARGEST_RANK)
        Z = _whiten(gaussian, filled) / len(filled) ** 0.5
        if len(Z) > Z.shape[1]:
            values, vectors = np.linalg.eigh(Z.T @ Z)
            scaled = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
        else:
            values, vectors = np.linalg.eigh(Z @ Z.T)
            scaled = vectors.T @ Z
        return replace(self, loadings=scaled / np.sqrt(np.maximum(values, 0) + KRONECKER_WEIGHT)[:, None])

    def change(self, fills: Fills) -> Array:
        """What the other samples predict at the gaps, less what the Gaussian could have told of it."""
        solver = fills.solvers[self.on]
        explained = self._explained(solver.gaussian, fills.under(self.on)).astype(solver.dtype(fills.tol))
        told = np.where(fills.gaps, 0, explained)
        solver.complete(fills.chunk.holes, told[None], fills.tol)
        return explained - told

    def _explained(self, gaussian: KroneckerGaussian, filled: Array) -> Array:
        """The part of each centred sample that the other samples predict.

        A sample of the fit also predicts itself, which only shortens its residual. A true residual is
        orthogonal to the prediction, and that restores its length: leave-one-out, without knowing which.
        """
        Z = _whiten(gaussian, filled)
        residual = Z - Z @ self.loadings.T @ self.loadings
        residual *= (np.vecdot(residual, Z) / (np.vecdot(residual, residual) + TINY))[:, None]
        return gaussian.basis.unrotate((Z - residual).reshape(filled.shape) * np.sqrt(gaussian.spectrum))


def _whiten(gaussian: KroneckerGaussian, filled: Array) -> Array:
    Z = gaussian.basis.rotate(filled - gaussian.mean) / np.sqrt(gaussian.spectrum)
    return Z.reshape(len(Z), -1)
