"""Conditioning, for the parts whose precision is diagonal, or nearly so, in a basis that is fast to apply."""

from dataclasses import dataclass

import numpy as np

from kroncov.series.part import TOLERANCE, Operator, solve_gaps
from kroncov.typing import Array

# A draw starts from the last one, so it need not converge: EM makes up the rest in its next sweeps.
DRAW_STEPS = 20
MEAN_STEPS = 60
RANK_WIDTH = 0.45  # directions share a variance if the logarithms of their ranks differ by about this


@dataclass(frozen=True)
class FastGaussian:
    """A Gaussian of mean zero, as its precision P, a root with root root' = P, and the diagonal of P."""

    precision: Operator
    root: Operator
    diagonal: Array

    def mean(self, start: Array, gaps: Array, steps: int = MEAN_STEPS, tolerance: float = TOLERANCE) -> Array:
        return self._solve(start, gaps, steps, 0.0, tolerance)

    def draw(
        self, start: Array, gaps: Array, white: Array, steps: int = DRAW_STEPS, tolerance: float = TOLERANCE
    ) -> Array:
        return self._solve(start, gaps, steps, self.root(white), tolerance)

    def _solve(self, start: Array, gaps: Array, steps: int, pull: Array | float, tolerance: float) -> Array:
        scale = (np.broadcast_to(self.diagonal, gaps.shape)[gaps] ** -0.5).astype(start.dtype)
        entries = np.flatnonzero(gaps)
        return solve_gaps(
            self.precision, start, entries, scale.__mul__, scale.__mul__, steps, pull, tolerance
        )


def rank_smoother(side: int) -> Array:
    """Row r averages over the ranks near r. The leading few directions keep variances of their own."""
    ranks = np.log1p(np.arange(side))
    weights = np.exp(-((np.subtract.outer(ranks, ranks) / RANK_WIDTH) ** 2) / 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
