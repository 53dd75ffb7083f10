"""What the parts of the model share. They all see a (time, channel) table in standard units."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy.sparse.linalg import LinearOperator, cg

from kroncov.typing import Array

Operator = Callable[[Array], Array]

TOLERANCE = 0.03  # a residual, in conditional deviations, that is lost in the error of any fill
SWEPT_ENTRIES = 1_000_000  # a table gets more than the fewest sweeps for as long as they cost this little


@dataclass
class Part(ABC):
    """One way to fill a table. Its fields are its settings and what it has learned, all plain data."""

    period: int | None = None

    # The values that each setting may take, in order. The search starts at the field's default.
    ladders: ClassVar[dict[str, tuple[Any, ...]]] = {}
    worth_tuning: ClassVar[tuple[str, ...]] = ()  # the settings that repay a search on a large table
    sweep_range: ClassVar[tuple[int, int]] = (1, 1)  # of EM: on a large table, and on a small one

    def suits(self, steps: int) -> bool:
        """Whether a table of this length is enough for these settings."""
        return True

    def sweeps(self, table: Array) -> int:
        return int(np.clip(SWEPT_ENTRIES // table.size, *self.sweep_range))

    @abstractmethod
    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        """Fit by EM, from the completion `start`, and fill the table."""

    @abstractmethod
    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        """Fill another table with what has been learned."""

    def fill_at(self, table: Array, start: Array, rng: Generator, offset: int | None) -> Array:
        """`fill` for a table that starts `offset` steps after the fit's, which matters to a cycle alone."""
        return self.fill(table, start, rng)


def interpolate(table: Array) -> Array:
    """Each channel joined across its gaps, level beyond its ends, and zero if it is empty."""
    filled, steps = np.zeros(table.shape), np.arange(len(table))
    for channel, values in enumerate(table.T):
        if (seen := ~np.isnan(values)).any():
            filled[:, channel] = np.interp(steps, steps[seen], values[seen])
    return filled


def solve_gaps(
    precision: Operator,
    start: Array,
    entries: Array,
    whiten: Operator,
    colour: Operator,
    steps: int,
    pull: Array | float = 0.0,
    tolerance: float = TOLERANCE,
) -> Array:
    """`start`, with its `entries` m moved to where (P x)_m = pull_m, by conjugate gradients.

    Without a pull that is the conditional mean. With a pull of covariance P it is a conditional draw.
    `whiten` and `colour` are inv(L) and inv(L') for some L L' that is close to P_mm.
    """
    solved, spread = start.copy(), np.zeros(start.shape, start.dtype)
    if not len(entries):
        return solved

    def product(white: Array) -> Array:
        spread.reshape(-1)[entries] = colour(white)
        return whiten(precision(spread).take(entries))

    residual = whiten((pull - precision(start)).take(entries))
    operator = LinearOperator((len(entries),) * 2, product, dtype=residual.dtype)
    change, _ = cg(operator, residual, rtol=0, atol=tolerance * len(entries) ** 0.5, maxiter=steps)
    solved.reshape(-1)[entries] += colour(change)
    return solved
