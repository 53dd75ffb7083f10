"""One pass over the samples: their second moments in the current eigenbasis."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kroncov.chunks import Chunks, Sums
from kroncov.gaussian import Completion, Solver
from kroncov.gaussian.tensors import gram, margin, sample_axes
from kroncov.models.bfcm.factors import Factors
from kroncov.typing import Array

# One conditional draw a sample is enough, unless there is very little data.
ENTRIES_DRAWN, MOST_DRAWS = 20_000, 32
LARGEST_ERROR = 1.0  # of a fill, in its own deviations


@dataclass(frozen=True)
class Moments:
    """Sums over samples of Z = U' (Y - mean) / sqrt(spectrum), with conditional means in Y's holes.

    `total` is the sum of Z and `energy` that of Z^2. `information` is what `energy` would be if the model
    were right: the number of samples, less the share of each direction that was missing. With
    W = sqrt(psi) Z, `grams` has for each axis the sum of w w' over W's lines, the holes' covariance included.
    """

    total: Array
    energy: Array
    information: Array
    grams: list[Array]


@dataclass(frozen=True)
class Samples:
    """The standardised samples of a fit. `counts` says in how many of them each entry is observed."""

    chunks: Chunks
    counts: Array
    seed: int

    def __len__(self) -> int:
        return self.chunks.shape[0]

    @property
    def size(self) -> int:
        return len(self) * self.counts.size

    @property
    def observed(self) -> int:
        return int(self.counts.sum())

    def moments(self, factors: Factors, tol: float, integrate: bool = True) -> Moments:
        """Unless they are to be integrated out, the holes count as known, as the joint mode needs."""
        draws = min(-(-ENTRIES_DRAWN // self.size), MOST_DRAWS) if integrate else 0
        solver = factors.solver
        tol = min(tol, solver.tolerance(LARGEST_ERROR))
        work = partial(_chunk_moments, solver, factors.psi, tol, draws, self.seed)
        total, energy, information, *grams = self.chunks.sum(work)
        # Monte Carlo error can push the information below 0. Raising both leaves the gradient as it is.
        shift = np.maximum(-information, 0)
        return Moments(total, energy + shift, information + shift, grams)


def _chunk_moments(solver: Solver, psi: Array, tol: float, draws: int, seed: int, chunk: Completion) -> Sums:
    # The joint mode, which draws nothing, takes differences of its objective and so needs double precision.
    spectrum, dtype = solver.gaussian.spectrum, solver.dtype(tol) if draws else np.float64
    basis, weights = solver.gaussian.basis.astype(dtype), np.sqrt(psi / spectrum).astype(dtype)

    def second_moments(Z: Array) -> tuple[Array, list[Array]]:
        energy = np.einsum("n...,n...->...", Z, Z) / spectrum
        Z *= weights
        return energy, [gram(Z, axis).astype(float) for axis in sample_axes(Z)]

    Y, D, S = chunk.complete(solver, tol, draws, seed, dtype)
    Z = basis.rotate(Y)
    total = Z.sum(axis=0) / np.sqrt(spectrum)
    energy, grams = second_moments(Z)
    information = np.full(psi.shape, float(len(Y)))
    if len(D):
        # S and D split a sample of the model in two, so either one's moments give the other's.
        # The smaller part has the smaller Monte Carlo error.
        sparse = 2 * chunk.holes.counts > chunk.holes.size
        for part, sign in (D[:, ~sparse] if sparse.any() else D, 1), (S[:, sparse], -1):
            if part.size:
                hidden, hidden_grams = second_moments(basis.rotate(part.reshape(-1, *psi.shape)))
                information -= sign * hidden / draws
                grams = [seen + sign * more / draws for seen, more in zip(grams, hidden_grams, strict=True)]
        information -= sparse.sum()
        grams = [seen + np.diag(sparse.sum() * margin(psi, axis)) for axis, seen in enumerate(grams)]
    return total, energy, information, *grams
