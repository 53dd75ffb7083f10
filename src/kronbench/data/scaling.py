"""Centring and scaling that look at observed training entries only."""

from typing import Any, NamedTuple

import numpy as np

ROUNDING = 1e-14  # of a mean: a deviation below it is none


class Scale(NamedTuple):
    """The map (x - centre) / unit. Each is one number, or one for each entry of a sample."""

    centre: Any = 0.0
    unit: Any = 1.0

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.unit

    def undo(self, values: np.ndarray) -> np.ndarray:
        return self.centre + self.unit * values

    def at(self, chosen: np.ndarray) -> "Scale":
        """The same map for `samples[chosen]`."""
        return Scale(*(np.broadcast_to(x, chosen.shape)[chosen] if np.ndim(x) else x for x in self))


def entry_means(samples: np.ndarray) -> np.ndarray:
    """Each entry's mean over the samples; the overall mean where an entry was never observed."""
    seen = np.isfinite(samples)
    counts, sums = seen.sum(axis=0), samples.sum(axis=0, where=seen, dtype=float)
    return np.where(counts > 0, sums / np.maximum(counts, 1), sums.sum() / max(counts.sum(), 1))


def entry_scale(training: np.ndarray) -> Scale:
    """The map that gives each entry, or channel, a mean of 0 and, if it varies, a deviation of 1."""
    means = entry_means(training)
    deviations = np.sqrt(entry_means((training - means) ** 2))
    return Scale(means, np.where(deviations > ROUNDING * np.abs(means), deviations, 1))


def standardiser(training: np.ndarray, each_entry: bool = False) -> Scale:
    """The map that gives `training` a mean of 0 and a variance of 1, on average or in each entry."""
    return entry_scale(training) if each_entry else Scale(*centre_and_scale(training))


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
    rounding = (ROUNDING * np.abs(means).max()) ** 2
    scale = np.sqrt(next((variance for variance in variances if variance > rounding), 1.0))
    return float(centre), float(scale)
