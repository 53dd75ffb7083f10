"""Two autoregressions, fitted by EM with a pair of opposite conditional draws in place of the moments."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from kroncov.series.autoregression import Autoregression, innovations, lead_in
from kroncov.series.memory import averages, lag_windows, long_windows
from kroncov.series.part import Part
from kroncov.series.volatility import kinship, local_size
from kroncov.typing import Array

FILL_SWEEPS = 3  # for the volatility of a new table to settle
SMALLEST_VARIANCE = 1e-8  # of an innovation; it keeps S invertible for a channel without noise
OWN_RIDGE = 1e-3  # on a channel's own past: only enough to choose between windows that say the same
NEAR_SHARE = 0.2  # of the ridge, for the plain lags, which matter more than the long windows


@dataclass
class Autoregressive(Part):
    """The EM that both share. They differ in their windows and in how they estimate the taps."""

    lags: int = 1
    shrinkage: float = 0.01  # of S towards its diagonal
    windows: Any = None
    taps: Any = None
    near_taps: Any = None
    covariance: Any = None
    sizes: Any = None  # each channel's mean squared innovation
    kin: Any = None

    volatile: ClassVar[bool] = True  # whether D_t varies

    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        self.windows, self.kin = self._windows(len(table)), kinship(start)
        return self._complete(table, start, rng, sweeps, learning=True)

    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        return self._complete(table, start, rng, FILL_SWEEPS, learning=False)

    def gaussian(self, table: Array, volatility: Array) -> Autoregression:
        gaps = np.isnan(lead_in(table, self.lags))
        return Autoregression(gaps, self.windows, self.taps, self.near_taps, self.covariance, volatility)

    def around(self, table: Array, mean: Array) -> Autoregression:
        """The Gaussian with the volatility that the observed steps show, given a good completion."""
        squares = self._errors([lead_in(mean, self.lags, mean[0])]) ** 2
        return self.gaussian(table, local_size(squares[0] / self.sizes, _whole_steps(table), self.kin))

    def _complete(self, table: Array, start: Array, rng: Generator, sweeps: int, learning: bool) -> Array:
        mean, volatility = lead_in(start, self.lags, start[0]), np.ones(table.shape)
        # A first completion is too smooth in its gaps to say how large the innovations are there.
        draws, counted = [mean], _whole_steps(table)
        for _ in range(sweeps):
            if learning:
                self.taps, self.near_taps = self._regress(self._moments(draws, volatility))
            errors = self._errors(draws)
            squares = np.mean(errors**2, axis=0)
            if learning:
                self.sizes = squares.mean(axis=0) + SMALLEST_VARIANCE
            if self.volatile:
                volatility = local_size(squares / self.sizes, counted, self.kin)
            if learning:
                self.covariance = self._covariance((errors / volatility).reshape(-1, table.shape[1]))
            gaussian = self.gaussian(table, volatility)
            earlier, mean = mean, gaussian.mean(mean)
            departure = gaussian.departure(rng.standard_normal(np.count_nonzero(gaussian.gaps)))
            draws, counted = [mean + departure, mean - departure], np.ones(table.shape, dtype=bool)
        return (earlier + mean)[self.lags :] / 2  # two sweeps halve the noise that the draws bring

    def _errors(self, completions: list[Array]) -> Array:
        return np.array([innovations(x, self.windows, self.taps)[self.lags :] for x in completions])

    def _moments(self, draws: list[Array], volatility: Array) -> Array:
        """The sums of products of all windows, in which a calm step counts for more than a stormy one."""
        weights = 1 / np.mean(volatility**2, axis=1, keepdims=True)
        roots = lead_in(np.sqrt(weights / weights.mean() / len(draws)), self.lags, 0.0)
        designs = (averages(draw, self.windows).reshape(len(draw), -1) * roots for draw in draws)
        return np.sum([design.T @ design for design in designs], axis=0)

    def _covariance(self, errors: Array) -> Array:
        S = errors.T @ errors / len(errors)
        return (1 - self.shrinkage) * S + np.diag(self.shrinkage * np.diag(S) + SMALLEST_VARIANCE)

    @abstractmethod
    def _windows(self, steps: int) -> Array: ...

    @abstractmethod
    def _regress(self, moments: Array) -> tuple[Array, Array]:
        """The taps for all windows, and for the plain lags alone."""


@dataclass
class Separable(Autoregressive):
    """A_l = a_l I, so that the covariance is kron(time, channels). It needs the least data."""

    ladders: ClassVar = {"lags": (1, 2, 3), "shrinkage": (0.0004, 0.002, 0.01, 0.05, 0.25)}
    sweep_range: ClassVar = (4, 20)
    volatile: ClassVar = False

    def _windows(self, steps: int) -> Array:
        return lag_windows(self.lags)

    def _regress(self, moments: Array) -> tuple[Array, Array]:
        """Least squares over all channels, whitened by the last S."""
        count = self.lags + 1
        identity = np.eye(len(moments) // count)
        metric = identity if self.covariance is None else np.linalg.inv(self.covariance)
        pooled = np.einsum("aibj,ij->ab", moments.reshape(count, len(identity), count, -1), metric)
        a = np.linalg.lstsq(pooled[:-1, :-1], pooled[:-1, -1])[0]
        taps = np.kron(np.r_[-a, 1], identity)
        return taps, taps


@dataclass
class Dynamics(Autoregressive):
    """Every channel follows from the past of all, with a ridge on what it takes from the others."""

    lags: int = 2
    ridge: float = 150.0

    ladders: ClassVar = {
        "ridge": (1.5, 15.0, 150.0, 1500.0, 1e5),
        "lags": (1, 2, 4),
        "shrinkage": (0.001, 0.01, 0.05, 0.25),
    }
    worth_tuning: ClassVar[tuple[str, ...]] = ("ridge", "lags")
    sweep_range: ClassVar = (3, 4)

    def _windows(self, steps: int) -> Array:
        return np.vstack([long_windows(self.lags, self.period, steps), lag_windows(self.lags)])

    def _regress(self, moments: Array) -> tuple[Array, Array]:
        channels = len(moments) // len(self.windows)
        near = self.lags * channels
        ridge = np.full(len(moments) - channels, float(self.ridge))
        ridge[-near:] *= NEAR_SHARE
        recent = moments[-near - channels :, -near - channels :]
        return ridge_taps(moments, ridge), ridge_taps(recent, ridge[-near:])


def _whole_steps(table: Array) -> Array:
    """The entries that are observed, as is the one before them."""
    return ~np.isnan(np.diff(table, axis=0, prepend=np.nan))


def ridge_taps(moments: Array, ridge: Array) -> Array:
    """Regress the present on the past, sparing each channel's own past the ridge.

    All channels share one inverse. Woodbury's identity takes the ridge off a channel's own few regressors.
    """
    past = len(ridge)
    channels = len(moments) - past
    inverse = np.linalg.inv(moments[:past, :past] + np.diag(ridge))
    A = inverse @ moments[:past, past:]
    for channel in range(channels):
        own = np.arange(channel, past, channels)
        capacitance = np.diag(1 / (ridge[own] - OWN_RIDGE)) - inverse[np.ix_(own, own)]
        A[:, channel] += inverse[:, own] @ np.linalg.solve(capacitance, A[own, channel])
    return np.hstack([-A.T, np.eye(channels)])
