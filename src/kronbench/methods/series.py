"""Plain ways to fill a series (time, channel)."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kronbench.data.scaling import entry_means
from kroncov.interpolation import interpolate
from kroncov.models.series.cycle import find_period, fold


class Linear:
    """Join the readings on either side of a gap by a line. Before the first and after the last, repeat it."""

    def fit(self, X: np.ndarray) -> Self:
        self.means_ = entry_means(X)
        return self

    def impute(self, X: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(X).all(axis=0), self.means_, interpolate(X))


def below(learnt: np.ndarray, X: np.ndarray) -> np.ndarray:
    """One table that ends in the rows `X`, and has the `learnt` ones too."""
    return X if np.array_equal(learnt, X, equal_nan=True) else np.vstack([learnt, X])


class Transductive(ABC):
    """A method that learns from the very table that it fills. New rows are filled below the learnt ones."""

    def fit(self, X: np.ndarray) -> Self:
        self.learnt_ = X
        return self

    def impute(self, X: np.ndarray) -> np.ndarray:
        return self._filled(below(self.learnt_, X))[-len(X) :]

    @abstractmethod
    def _filled(self, X: np.ndarray) -> np.ndarray: ...


class SeasonalMean(Transductive):
    """Fill with the channel's mean at the same phase, such as the same hour of other days.

    The periods are weighted by a Gaussian whose deviation is `reach` periods; None weights all alike.
    """

    def __init__(self, period: int | None = None, reach: float | None = None) -> None:
        self.period = period
        self.reach = reach

    def fit(self, X: np.ndarray) -> Self:
        self.period_ = self.period or find_period(X) or 1
        return super().fit(X)

    def _filled(self, X: np.ndarray) -> np.ndarray:
        periods = fold(X, self.period_)
        means = np.broadcast_to(entry_means(X), periods.shape)
        seen, readings = np.isfinite(periods).astype(float), np.nan_to_num(periods)
        pools = [lambda values: values.sum(axis=0, keepdims=True)]
        if self.reach:
            pools.append(lambda values: gaussian_filter1d(values, self.reach, axis=0, mode="constant"))
        for pool in pools:  # each narrower mean replaces the wider one wherever it has a reading
            weight = pool(seen)
            means = np.where(weight > 0, pool(readings) / np.where(weight > 0, weight, 1), means)
        return np.where(np.isnan(X), unfold(means, len(X)), X)


def unfold(periods: np.ndarray, steps: int) -> np.ndarray:
    """The table that `fold` made these periods of."""
    return periods.reshape(-1, periods.shape[2])[:steps]
