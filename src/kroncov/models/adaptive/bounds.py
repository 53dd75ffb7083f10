"""The least and the greatest value that a fill may take."""

from typing import Any

import numpy as np

from kroncov.gaussian.tensors import sample_axes
from kroncov.trust import warn
from kroncov.typing import Array

# An extreme is a bound if this share of the entries has exactly its value, and more than chance would give.
SATURATED_SHARE, SATURATED_COUNT = 0.002, 5
CONTRADICTED = 0.1  # of the entries; noise takes fewer than that past a true bound
UNBOUNDED = (-np.inf, np.inf)


def found_in(X: Array) -> Array:
    """The extremes at which entries pile up, as at the end of a sensor's range; else 0 for positive data."""
    extremes = np.nanmin(X), np.nanmax(X)
    enough = max(SATURATED_SHARE * np.count_nonzero(~np.isnan(X)), SATURATED_COUNT)
    otherwise = (0.0, np.inf) if extremes[0] >= 0 else UNBOUNDED
    return np.where([np.count_nonzero(value == X) >= enough for value in extremes], extremes, otherwise)


def given(bounds: Any, X: Array) -> Array:
    """A user's (low, high) for X, in which None is no bound."""
    try:
        low, high = (float(none if end is None else end) for end, none in zip(bounds, UNBOUNDED, strict=True))
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise ValueError(f'bounds must be "auto", or (low, high) with low below high, not {bounds!r}.')
    outside = np.count_nonzero((low > X) | (high < X)) / np.count_nonzero(~np.isnan(X))
    if outside > CONTRADICTED:
        warn(f"{outside:.0%} of X is outside bounds={bounds!r}, which hold the fills. Use the units of X.")
    return np.array([low, high])


def clipped(values: Array, X: Array, bounds: Array, found: bool) -> Array:
    """Values for the samples X, within the `bounds` that a user gave, or that were `found`."""
    return values.clip(*(_kept_by(X, bounds) if found else bounds))


def _kept_by(X: Array, bounds: Array) -> tuple[Array, Array]:
    """For each sample, the `bounds` that were found in other samples. One that it passes is none for it."""

    def anywhere(mask: Array) -> Array:
        return np.asarray(mask.any(axis=sample_axes(X), keepdims=True))

    sign_bound = np.where(anywhere(X < 0) | (bounds[0] < 0), -np.inf, 0)
    low = np.where(anywhere(bounds[0] > X), sign_bound, bounds[0])
    return low, np.where(anywhere(bounds[1] < X), np.inf, bounds[1])
