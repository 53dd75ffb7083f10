"""What the search for bad entries asks of a fitted model. `matrices` and `table` answer it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from kroncov.typing import Array

FURTHEST = 1e12  # deviations; a value further out is as bad as one here, whose square single precision holds


class Errors(NamedTuple):
    """Arrays in the data's shape and in standard units.

    error, deviation : of each entry when it is predicted from the others. The error is 0 at a gap.
    values : the entries themselves.
    expected : about what the others lead one to expect.
    """

    error: Array
    deviation: Array
    values: Array
    expected: Array

    @property
    def energy(self) -> Array:
        return (self.error / self.deviation) ** 2


class View(ABC):
    """X is (samples, d_1, ..., d_K) or (steps, channels), in the data's units, with NaN at its gaps."""

    has_one_scale: bool  # whether a standard value means the same at every place

    @abstractmethod
    def errors(self, X: Array, ignore: Array, earlier: Errors | None = None) -> Errors:
        """No prediction uses the entries in `ignore`, but they too get an error.

        `earlier` errors of the same X only make it quicker.
        """

    @abstractmethod
    def around(self, values: Array, reach: int = 1) -> Array:
        """For each entry, a weighted mean of the values near it, without its own. `reach` is 1 or 2."""

    def among(self, chosen: Array, values: Array, reach: int = 1) -> Array:
        """`around`, over the chosen entries alone. It is 0 where there are none."""
        if chosen.all():
            return self.around(values, reach)
        weight = self.around(chosen.astype(values.dtype), reach)
        return self.around(np.where(chosen, values, 0), reach) / np.maximum(weight, np.finfo(np.float32).eps)
