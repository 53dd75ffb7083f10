"""The E-step that the models share: one chunk of samples, completed again under each new Gaussian."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from kroncov.gaussian.draws import signs
from kroncov.gaussian.holes import Holes
from kroncov.gaussian.solver import Solver
from kroncov.typing import Array


class Completion:
    """A chunk of a fit's samples, numbered from `first`. It remembers its last solves as warm starts."""

    def __init__(self, X: Array, first: int = 0) -> None:
        self.X, self.samples = X, range(first, first + len(X))
        self.where = np.flatnonzero(np.isnan(X))
        self._fills: Array | None = None
        self._draws: Array | float = 0.0

    @cached_property
    def holes(self) -> Holes:
        return Holes(np.isnan(self.X))

    def complete(
        self, solver: Solver, tol: float, draws: int = 0, seed: int = 0, dtype: DTypeLike = float
    ) -> tuple[Array, Array, Array]:
        """Return Y, D and S, all centred on the Gaussian's mean.

        Y, in the shape of X, holds conditional means at the missing entries. D, which is (draws, *X.shape),
        has their conditional covariance and is 0 elsewhere, so for any linear f and g,
        E[f(y) g(y) | observed] is estimated by f(Y) g(Y) + the mean of f(D) g(D): an antithetic pair.
        S is what is left of a simulated sample, S + D, once its missing entries are filled like Y's.
        The random numbers are the same at every call, so a fit is a deterministic iteration.
        A chunk with nothing missing has no draws.
        """
        gaussian, where = solver.gaussian, self.where
        draws = draws if len(where) else 0
        stack = np.empty((1 + draws, *self.X.shape), dtype)
        np.subtract(self.X, gaussian.mean, out=stack[0], casting="same_kind")
        D = np.zeros((draws, *self.X.shape), dtype)
        if len(where):
            flat, mean = stack.reshape(len(stack), -1), gaussian.mean.take(where % gaussian.mean.size)
            flat[0, where] = 0 if self._fills is None else self._fills - mean
            for n in range(draws):
                stack[1 + n] = solver.apply(0.5, signs(seed, n, self.samples, gaussian.shape).astype(dtype))
            simulated = flat[1:, where]
            if np.shape(self._draws) == simulated.shape:
                flat[1:, where] = simulated - self._draws
            else:
                flat[1:, where] = 0
            solver.complete(self.holes, stack, tol)
            self._fills, self._draws = flat[0, where] + mean, simulated - flat[1:, where]
            D.reshape(draws, self.X.size)[:, where] = self._draws
        return stack[0], D, stack[1:]
