"""What a whole record says of each cell, and a block is too short to: its mean, and its seasons."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kroncov.typing import Array

HARMONICS = 2
PRIOR = 2.0  # readings by which a cell's seasons lean towards those of all cells together


@dataclass(frozen=True)
class Climate:
    """`maps` is (terms, y, x): the mean, and given the length of a `year`, its harmonics.

    `spread` is the deviation of the whole record, or its size if it never varies.
    """

    maps: Array
    spread: float = 1.0
    year: float | None = None

    @classmethod
    def fit(cls, cube: Any, times: Array, year: float | None) -> Self:
        """By least squares in each cell. The cube may be a dask array."""
        design, seen = _terms(times, year), ~np.isnan(cube)
        count, products = len(design), (design[:, None] * design).reshape(-1, len(times))
        sums = np.tensordot(products, seen.astype(float), 1), np.tensordot(design, np.where(seen, cube, 0), 1)
        both = np.moveaxis(np.asarray(np.concatenate(sums)), 0, -1)
        gram, target = both[..., :-count].reshape(*both.shape[:2], count, count), both[..., -count:, None]
        prior = np.diag([1e-9, *[PRIOR] * (count - 1)])
        overall = np.linalg.solve(gram.sum(axis=(0, 1)) + prior, target.sum(axis=(0, 1)))
        maps = np.linalg.solve(gram + prior, target + prior @ overall)[..., 0]
        return cls(np.moveaxis(maps, -1, 0), float(np.nanstd(cube) or abs(overall[0, 0]) or 1), year)

    def seasons(self, times: Array) -> Array:
        """As (time, y, x), without the mean."""
        return np.tensordot(_terms(times, self.year)[1:], self.maps[1:], (0, 0))


def _terms(times: Array, year: float | None) -> Array:
    angles = (
        np.outer(np.arange(1, HARMONICS + 1), 2 * np.pi * times / year) if year else np.empty((0, len(times)))
    )
    return np.vstack([np.ones(len(times)), np.cos(angles), np.sin(angles)])
