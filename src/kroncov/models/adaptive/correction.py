"""What a correction is, the work that all corrections share, and the one by the sample covariance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from kroncov.chunks import Chunks, Sums
from kroncov.gaussian import Completion, KroneckerGaussian, LowRankGaussian, Solver
from kroncov.models.inputs import some_samples
from kroncov.typing import Array

BASE, LEARNED, COSINE = "base", "learned", "cosine"  # BFCM's Gaussian, and the free spectra in two bases
KRONECKER_WEIGHT = 2.0  # against 1 for the sample covariance, which is noisy; the blend refines it
LARGEST_RANK = 1024  # the cost is its cube
ERROR = 0.1  # of a fill, in deviations; a covariance needs no more
TINY = np.finfo(float).tiny  # keeps a sample that equals the mean from dividing by zero


class Fills:
    """A chunk of samples, filled under each Gaussian when a correction first asks for it."""

    def __init__(self, chunk: Completion, solvers: dict[str, Solver], error: float) -> None:
        self.chunk, self.solvers, self.tol = chunk, solvers, solvers[BASE].tolerance(error)
        self._filled: dict[str, Array] = {}

    @cached_property
    def gaps(self) -> Array:
        return np.isnan(self.chunk.X)

    def under(self, name: str) -> Array:
        if name not in self._filled:  # the chunk starts each solve from the one before
            solver = self.solvers[name]
            centred = self.chunk.complete(solver, self.tol, dtype=solver.dtype(self.tol))[0]
            self._filled[name] = centred + solver.gaussian.mean
        return self._filled[name]


@dataclass(frozen=True)
class Correction(ABC):
    """A change to BFCM's fill, under the Gaussian named `on`. Its fields are plain data, and are saved."""

    on: str
    # Its greatest weight deep in a hole that all samples share, unless it removes most of the error.
    most_in_shared_holes: ClassVar[float] = np.inf

    def fit(self, gaussian: KroneckerGaussian, chunks: Chunks) -> Self:
        """The correction once it has learned from the samples of a fit, as chunks of `Completion`."""
        return self

    @abstractmethod
    def change(self, fills: Fills) -> Array:
        """What to add to the samples. Only its values at the gaps are used."""


@dataclass(frozen=True)
class LowRank(Correction):
    """What the samples share beyond a Kronecker covariance K: the `loadings` of K + S / KRONECKER_WEIGHT."""

    loadings: Array = field(default_factory=lambda: np.zeros((0, 0)))

    def fit(self, gaussian: KroneckerGaussian, chunks: Chunks) -> Self:
        solvers = {BASE: Solver(gaussian)}

        def centred(chunk: Completion) -> Sums:
            filled = np.where(np.isnan(chunk.X), Fills(chunk, solvers, ERROR).under(BASE), chunk.X)
            return ([filled - gaussian.mean],)

        Y = np.concatenate(chunks.sum(centred)[0])
        Y = some_samples(Y, LARGEST_RANK) if Y[0].size > LARGEST_RANK else Y
        return replace(
            self, loadings=LowRankGaussian.of(gaussian, Y / np.sqrt(KRONECKER_WEIGHT * len(Y))).loadings
        )

    def change(self, fills: Fills) -> Array:
        """What the other samples predict at the gaps, less what the Gaussian could have told of it.

        A sample of the fit also predicts itself, which only shortens its residual. A true residual is
        orthogonal to the prediction, and that restores its length: leave-one-out, without knowing which.
        """
        solver, shape = fills.solvers[self.on], fills.gaps.shape
        basis, deviation = solver.gaussian.basis, np.sqrt(solver.gaussian.spectrum)
        Z = (basis.rotate(fills.under(self.on) - solver.gaussian.mean) / deviation).reshape(shape[0], -1)
        residual = Z - Z @ self.loadings.T @ self.loadings
        residual *= (np.vecdot(residual, Z) / (np.vecdot(residual, residual) + TINY))[:, None]
        explained = basis.unrotate((Z - residual).reshape(shape) * deviation).astype(solver.dtype(fills.tol))
        told = np.where(fills.gaps, 0, explained)
        solver.complete(fills.chunk.holes, told[None], fills.tol)
        return explained - told
