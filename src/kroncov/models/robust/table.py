"""Each reading of a long table, as the dynamics of a KroneckerSeries predict it from the others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import convolve1d
from scipy.stats import norm

from kroncov.models.robust.view import FURTHEST, Errors, View
from kroncov.typing import Array, State

STEPS_AROUND = {1: 3, 2: 24}  # for each reach, the steps on either side that a mean takes in
SHARING, FEWEST_SHARING = 0.25, 3  # a surprise in this share of the channels, and in so many, widens them all
ROUNDING = 1e-9  # radians; the error of a vane that stands still
ECHO = 2.0  # deviations; a smaller shared surprise hides no spike, and is not worth a second look


@dataclass(frozen=True)
class Table(View):
    """Near means near in time, in the same channel. `offset` and `scale` standardise each channel.

    `left_out(ignore)` is the series' `leave_one_out` for the one table that this is a view of.
    """

    offset: Array
    scale: Array
    left_out: Any = None
    has_one_scale = False

    @classmethod
    def of(cls, X: Array) -> Table:
        observed = np.ma.masked_invalid(X)
        return cls(observed.mean(axis=0).filled(0), np.ma.masked_equal(observed.std(axis=0), 0).filled(1))

    def get_state(self) -> State:
        return {"offset": self.offset, "scale": self.scale}

    def errors(self, X: Array, ignore: Array, earlier: Errors | None = None) -> Errors:
        error, deviation = self._left_out(ignore)
        values = np.clip((X - self.offset) / self.scale, -FURTHEST, FURTHEST)
        expected = self.among(~(np.isnan(X) | ignore), values)
        # Wider at a step that surprises many channels, but at most to a channel's own deviation, which is 1.
        sizes = np.abs(error) / deviation
        shared = _shared(sizes)
        # Where channels move together, one spike surprises them all. A real event outlasts its worst reading.
        worst = (shared > ECHO) & (sizes == sizes.max(axis=1, keepdims=True)) & ~ignore
        if worst.any():
            others, _ = self._left_out(ignore | worst)
            shared = np.minimum(shared, _shared(np.abs(others) / deviation))
        return Errors(error, np.maximum(deviation, np.minimum(deviation * shared, 1)), values, expected)

    def _left_out(self, ignore: Array) -> tuple[Array, Array]:
        error, deviation = self.left_out(ignore)
        return np.nan_to_num(error).clip(-FURTHEST, FURTHEST), np.nan_to_num(deviation, nan=1.0)

    def angle_errors(self, angles: Array, ignore: Array) -> tuple[Array, Array]:
        """In radians, from the readings nearby. The series would predict a cosine from its own sine."""
        trusted = ~(np.isnan(angles) | ignore)
        nearby = np.arctan2(*(self.among(trusted, part(angles)) for part in (np.sin, np.cos)))
        error = np.where(
            self.around(1.0 * trusted) > 0, (angles - nearby + np.pi) % (2 * np.pi) - np.pi, np.nan
        )
        sizes = np.abs(error[np.abs(error) > ROUNDING])
        return error, np.full(len(error), np.median(sizes) / norm.ppf(0.75) if len(sizes) else 1.0)

    def around(self, values: Array, reach: int = 1) -> Array:
        rising = np.arange(1.0, STEPS_AROUND[reach] + 1)
        weights = np.r_[rising, 0, rising[::-1]]
        return convolve1d(values, weights / weights.sum(), axis=0, mode="constant")


def _shared(sizes: Array) -> Array:
    """For each step, the size of error that many channels reach."""
    sharing = max(round(SHARING * sizes.shape[1]), FEWEST_SHARING)
    if sizes.shape[1] < sharing:
        return np.zeros((len(sizes), 1))
    return np.partition(sizes, -sharing, axis=1)[:, [-sharing]]
