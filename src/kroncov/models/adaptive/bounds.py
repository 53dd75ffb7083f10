"""The least and the greatest value that a fill may take."""

from typing import Any

import numpy as np

from kroncov.gaussian.tensors import sample_axes
from kroncov.typing import Array

# An extreme is a bound if this share of the entries has exactly its value, and more than chance would give.
SATURATED_SHARE, SATURATED_COUNT = 0.002, 5
UNBOUNDED = (-np.inf, np.inf)


def found_in(X: Array) -> Array:
    """The extremes at which entries pile up, as at the end of a sensor's range; else 0 for positive data."""
    extremes = np.nanmin(X), np.nanmax(X)
    enough = max(SATURATED_SHARE * np.count_nonzero(~np.isnan(X)), SATURATED_COUNT)
    otherwise = (0.0, np.inf) if extremes[0] >= 0 else UNBOUNDED
    return np.where([np.count_nonzero(value == X) >= enough for value in extremes], extremes, otherwise)


def given(bounds: Any) -> Array:
    """A user's (low, high), in which None is no bound."""
    try:
        low, high = (float(none if end is None else end) for end, none in zip(bounds, UNBOUNDED, strict=True))
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise ValueError(f'bounds must be "auto", or (low, high) with low below high, not {bounds!r}.')
    return np.array([low, high])


def kept_by(X: Array, bounds: Array) -> tuple[Array, Array]:
    """For each sample, the `bounds` that were found in other samples. One that it passes is none for it."""

    def anywhere(mask: Array) -> Array:
        return np.asarray(mask.any(axis=sample_axes(X), keepdims=True))

    sign_bound = np.where(anywhere(X < 0) | (bounds[0] < 0), -np.inf, 0)
    low = np.where(anywhere(bounds[0] > X), sign_bound, bounds[0])
    return low, np.where(anywhere(bounds[1] < X), np.inf, bounds[1])
