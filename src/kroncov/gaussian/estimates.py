"""Monte Carlo estimates for a mask too large to factor."""

import numpy as np
from scipy.linalg import eigh_tridiagonal

from kroncov.gaussian.completion import Completion
from kroncov.gaussian.draws import signs
from kroncov.gaussian.solver import Solver
from kroncov.typing import Array

PROBES_AT_ONCE = 8
LANCZOS_STEPS = 60
TOL = 1e-3  # of a draw, in deviations; far below the Monte Carlo error


def sampled_variance(solver: Solver, chunk: Completion, probes: int, seed: int, tol: float = TOL) -> Array:
    """At the gaps of a chunk, Var(y_i) = 1 / P_ii + Var(E[y_i | all others]). Only the second is sampled."""
    diagonal = solver.gaussian.diagonal(-1)
    draws = chunk.complete(solver, tol, probes, seed, solver.dtype(tol))[1]
    return 1 / diagonal + ((draws - solver.apply(-1, draws) / diagonal) ** 2).mean(axis=0)


class SampledBlock:
    """Stands in for a factor of P_mm. The errors of both estimates fall as 1 / sqrt(probes)."""

    def __init__(self, solver: Solver, mask: Array, probes: int, seed: int) -> None:
        self.solver, self.mask, self.seed = solver, mask, seed
        self.batches = [range(n, min(n + PROBES_AT_ONCE, probes)) for n in range(0, probes, PROBES_AT_ONCE)]
        self.diagonal = solver.gaussian.diagonal(-1).ravel()[mask]

    def variances(self) -> Array:
        X = np.where(self.mask, np.nan, 0).reshape(1, *self.solver.gaussian.shape)
        parts = [
            sampled_variance(self.solver, Completion(X, b.start), len(b), self.seed) for b in self.batches
        ]
        return np.average(parts, axis=0, weights=list(map(len, self.batches))).ravel()[self.mask]

    def observed_logdet(self) -> float:
        """logdet K + logdet P_mm, the latter by stochastic Lanczos quadrature on its unit-diagonal form."""
        size = len(self.diagonal)
        starts = (signs(self.seed, 0, probes, (1, size))[:, 0] / np.sqrt(size) for probes in self.batches)
        quadratures = [value for start in starts for value in self._log_quadratures(start)]
        logdet = np.log(self.diagonal).sum() + size * np.mean(quadratures)
        return self.solver.gaussian.logdet + logdet

    def _precision(self, vectors: Array) -> Array:
        spread = np.zeros((len(vectors), self.mask.size))
        spread[:, self.mask] = vectors
        product = self.solver.apply(-1, spread.reshape(-1, *self.solver.gaussian.shape))
        return product.reshape(spread.shape)[:, self.mask]

    def _log_quadratures(self, q: Array) -> list[float]:
        """q' log(A) q for each unit vector q, where A is P_mm scaled to a unit diagonal."""
        scale = self.diagonal**-0.5
        alphas, betas, previous = [], [np.zeros(len(q))], np.zeros_like(q)
        for _ in range(min(LANCZOS_STEPS, q.shape[1])):
            w = scale * self._precision(scale * q) - betas[-1][:, None] * previous
            alphas.append(np.vecdot(w, q))
            w -= alphas[-1][:, None] * q
            betas.append(np.linalg.norm(w, axis=1))
            previous, q = q, w / np.maximum(betas[-1], 1e-12)[:, None]
        pairs = map(eigh_tridiagonal, np.array(alphas).T, np.array(betas)[1:-1].T)
        return [vectors[0] ** 2 @ np.log(np.maximum(nodes, 1e-300)) for nodes, vectors in pairs]
