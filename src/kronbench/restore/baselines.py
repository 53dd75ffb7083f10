"""What anyone could do without a model. A printed error means little unless it stands beside these."""

import numpy as np

from kronbench.data.scaling import entry_means


def means_by(given: np.ndarray, axis: int | None) -> np.ndarray:
    """The mean of each channel along `axis`, in the data's shape."""
    others = tuple(other for other in range(given.ndim) if other != axis)
    means = np.ma.masked_invalid(given).mean(axis=others, keepdims=True)
    return np.broadcast_to(means.filled(np.nanmean(given)), given.shape)


def mean_fills(given: np.ndarray, is_series: bool) -> list[np.ndarray]:
    """Each channel's mean. In matrices a channel may be a row, a column or an entry, so each is tried."""
    if is_series:
        return [means_by(given, 1)]
    by_axes = [means_by(given, axis) for axis in range(1, given.ndim)]
    return by_axes if len(given) == 1 else [*by_axes, np.broadcast_to(entry_means(given), given.shape)]


def interpolated(given: np.ndarray, axis: int) -> np.ndarray:
    """Straight lines across the gaps along `axis`, and the nearest reading beyond the ends."""
    lines = np.moveaxis(given, axis, -1).copy()
    steps, level = np.arange(lines.shape[-1]), np.nanmean(given)
    for line in lines.reshape(-1, len(steps)):
        if (gaps := np.isnan(line)).any():
            line[gaps] = level if gaps.all() else np.interp(steps[gaps], steps[~gaps], line[~gaps])
    return np.moveaxis(lines, -1, axis)


def interpolations(given: np.ndarray, is_series: bool) -> list[np.ndarray]:
    """In time, or else along each axis of a sample."""
    return [interpolated(given, axis) for axis in ([0] if is_series else range(1, given.ndim))]
