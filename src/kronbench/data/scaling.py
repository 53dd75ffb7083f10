"""Centring and scaling that look at observed training entries only."""

from collections.abc import Callable

import numpy as np


def entry_means(samples: np.ndarray) -> np.ndarray:
    """Each entry's mean over the samples; the overall mean where an entry was never observed."""
    seen = np.isfinite(samples)
    counts, sums = seen.sum(axis=0), samples.sum(axis=0, where=seen, dtype=float)
    return np.where(counts > 0, sums / np.maximum(counts, 1), sums.sum() / max(counts.sum(), 1))


def standardiser(training: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The map that gives `training` an overall mean of 0 and an average entry variance of 1."""
    centre, scale = centre_and_scale(training)
    return lambda matrices: (matrices - centre) / scale


def centre_and_scale(training: np.ndarray) -> tuple[float, float]:
    """The overall mean, and the root of the average entry variance.

    Where no entry varies over the samples, as in a single matrix, the variance over all entries stands in.
    """
    training = np.asarray(training, dtype=float)
    seen = np.isfinite(training)
    if not seen.any():
        return 0.0, 1.0
    counts, means = seen.sum(axis=0), entry_means(training)
    centre = np.average(means, weights=counts)
    squares = np.square(training - means).sum(axis=0, where=seen)
    within = squares[counts > 1] / (counts[counts > 1] - 1)
    overall = (squares + counts * (means - centre) ** 2).sum() / counts.sum()
    variances = [within.mean() if within.size else 0.0, overall]
    rounding = (1e-14 * np.abs(means).max()) ** 2
    scale = np.sqrt(next((variance for variance in variances if variance > rounding), 1.0))
    return float(centre), float(scale)
