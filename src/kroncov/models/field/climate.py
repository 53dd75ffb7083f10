"""What a whole record says of each cell, and a block is too short to: its mean, and its seasons."""

from typing import Any

import numpy as np

from kroncov.typing import Array

HARMONICS = 2
PRIOR = 2.0  # readings by which a cell's seasons lean towards those of all cells together


def terms(years: Array, count: int) -> Array:
    """The first `count` of 1, cos 2 pi t, sin 2 pi t, cos 4 pi t and so on, as (terms, time)."""
    term = np.arange(count)[:, None]
    return np.cos(2 * np.pi * ((term + 1) // 2) * years - np.pi / 2 * (term > 0) * (1 - term % 2))


def regress(cube: Any, design: Array) -> Array:
    """Each cell's coefficients of the `terms`, as (terms, y, x). The cube may be a dask array."""
    count, seen = len(design), ~np.isnan(cube)
    products = (design[:, None] * design).reshape(count**2, -1)
    sums = np.tensordot(products, seen.astype(float), 1), np.tensordot(design, np.where(seen, cube, 0), 1)
    both = np.moveaxis(np.asarray(np.concatenate(sums)), 0, -1)
    gram, target = both[..., :-count].reshape(*both.shape[:2], count, count), both[..., -count:, None]
    prior = np.diag([1e-9, *[PRIOR] * (count - 1)])
    overall = np.linalg.solve(gram.sum(axis=(0, 1)) + prior, target.sum(axis=(0, 1)))
    return np.moveaxis(np.linalg.solve(gram + prior, target + prior @ overall)[..., 0], -1, 0)
