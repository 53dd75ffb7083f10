"""Gaps along one axis, such as time: their ends, their lengths, and straight lines across them."""

import numpy as np

from kroncov.typing import Array


def gap_edges(gaps: Array, axis: int = 0) -> tuple[Array, Array]:
    """For each entry, the steps of the nearest readings before and after; -1 or the length if it has none."""
    length = gaps.shape[axis]
    lines, steps = np.moveaxis(gaps, axis, -1), np.arange(length)
    before = np.maximum.accumulate(np.where(lines, -1, steps), axis=-1)
    after = np.minimum.accumulate(np.where(lines, length, steps)[..., ::-1], axis=-1)[..., ::-1]
    return np.moveaxis(before, -1, axis), np.moveaxis(after, -1, axis)


def run_lengths(gaps: Array, axis: int = 0) -> Array:
    """For each entry, the number of steps in its gap, or 0 at a reading."""
    before, after = gap_edges(gaps, axis)
    return np.maximum(after - before - 1, 0)


def interpolate(X: Array, axis: int = 0, empty: float = 0.0, times: Array | None = None) -> Array:
    """X joined by straight lines across NaN, and level beyond its ends. A line of NaN is `empty`.

    `times` rise along the axis, and are equally spaced by default.
    """
    lines = np.array(np.moveaxis(X, axis, -1), dtype=float, order="C")
    steps = np.arange(lines.shape[-1]) if times is None else times
    for line in lines.reshape(-1, len(steps)):
        if (gaps := np.isnan(line)).any():
            line[gaps] = empty if gaps.all() else np.interp(steps[gaps], steps[~gaps], line[~gaps])
    return np.ascontiguousarray(np.moveaxis(lines, -1, axis))
