"""What a correction is, and the work that all corrections share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from kroncov.chunks import Chunks
from kroncov.gaussian import Completion, KroneckerGaussian, Solver
from kroncov.typing import Array

BASE, LEARNED, COSINE = "base", "learned", "cosine"  # BFCM's Gaussian, and the free spectra in two bases


class Fills:
    """A chunk of samples, filled under each Gaussian when a correction first asks for it."""

    def __init__(self, X: Array, solvers: dict[str, Solver], error: float) -> None:
        self.chunk, self.solvers, self.tol = Completion(X), solvers, solvers[BASE].tolerance(error)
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
