"""The autoregression of a table's departures from its usual cycle, fitted by EM with two opposite draws."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from kroncov.gaussian.autoregression import Autoregression, averages
from kroncov.interpolation import interpolate
from kroncov.models.series.cycle import usual_cycle
from kroncov.typing import Array

EDGES = (3, 6, 21, 151)  # the lags at which the long windows begin and end
RIDGES = (100, 40)  # on what a channel takes from the others: through long windows, and through plain lags
SHRINKAGE = 0.01  # of S towards its diagonal
SWEEPS = 3
WIDTH = 1.5  # steps of the volatility; so few that one jump gets the weight of a heavy-tailed law
OWN_SHARE = 0.35  # a channel's own few squares are noisy, so most of the weight goes to its kin
KINSHIP_POWER = 20  # a correlation of 0.93 counts a quarter as much as one of 1
PRIOR_WEIGHT = 0.05  # of the usual size, which takes over where nothing is counted


@dataclass
class Dynamics:
    """`period` gives a window one period back. The usual cycle is taken off if the table is `cyclic`."""

    period: int | None
    cyclic: bool
    usual: Any = None
    windows: Any = None
    taps: Any = None
    near_taps: Any = None
    covariance: Any = None
    sizes: Any = None  # each channel's mean squared innovation
    kin: Any = None  # column c weighs the channels by how closely they follow channel c

    def complete(self, table: Array, start: Array, rng: Generator, phase: int) -> Array:
        if learning := self.taps is None:
            self.usual = usual_cycle(start, self.period if self.cyclic else None)
            self.windows, self.kin = _windows(self.period, len(table)), _kinship(start)
        usual, channels = self._usual(len(table), phase), table.shape[1]
        mean, volatility = self._led_in(start - usual), np.ones(table.shape)
        # A first completion is too smooth in its gaps to say how large the innovations are there.
        draws, counted = [mean], _whole_steps(table)
        for _ in range(SWEEPS):
            design = np.stack([averages(draw, self.windows)[-len(table) :] for draw in draws])
            if learning:
                self._regress(design, 1 / np.mean(volatility**2, axis=1, keepdims=True))
            errors = design @ self.taps.T
            squares = np.mean(errors**2, axis=0)
            if learning:
                self.sizes = squares.mean(axis=0) + 1e-8
            volatility = self._volatility(squares, counted)
            if learning:
                white = (errors / volatility).reshape(-1, channels)
                S = white.T @ white / len(white)
                self.covariance = (1 - SHRINKAGE) * S + np.diag(SHRINKAGE * np.diag(S) + 1e-8)
            gaussian, departure = self.gaussian(table, volatility), np.zeros(mean.shape)
            earlier, mean = mean, gaussian.mean(mean)
            departure[gaussian.gaps] = gaussian.band.colour(rng.standard_normal(gaussian.gaps.sum()))
            draws, counted = [mean + departure, mean - departure], np.ones(table.shape)
        return usual + (earlier + mean)[-len(table) :] / 2  # two sweeps halve the noise that the draws bring

    def gaussian(self, table: Array, volatility: Array) -> Autoregression:
        gaps = self._led_in(np.isnan(table))
        gaps[: -len(table)] = True
        return Autoregression(gaps, self.windows, self.taps, self.near_taps, self.covariance, volatility)

    def around(self, table: Array, mean: Array, phase: int) -> Autoregression:
        """The Gaussian with the volatility that the observed steps show, given a good completion."""
        errors = averages(self._led_in(mean - self._usual(len(table), phase)), self.windows) @ self.taps.T
        return self.gaussian(table, self._volatility(errors[-len(table) :] ** 2, _whole_steps(table)))

    def leave_one_out(self, table: Array, phase: int) -> tuple[Array, Array]:
        """m_i - (P m)_i / P_ii and 1 / sqrt(P_ii), where m is the filled table. No spike excuses itself."""
        gaussian, usual = self.gaussian(table, np.ones(table.shape)), self._usual(len(table), phase)
        mean, diagonal = gaussian.mean(self._led_in(interpolate(table - usual))), gaussian.diagonal()
        return usual + mean[-len(table) :] - gaussian.precision(mean)[
            -len(table) :
        ] / diagonal, diagonal**-0.5

    def _usual(self, steps: int, phase: int) -> Array:
        return self.usual[(phase + np.arange(steps)) % len(self.usual)]

    def _led_in(self, table: Array) -> Array:
        lags = self.near_taps.shape[1] // table.shape[1] - 1 if self.taps is not None else EDGES[0] - 1
        return np.ascontiguousarray(np.pad(table, ((lags, 0), (0, 0)), "edge"))

    def _regress(self, design: Array, weights: Array) -> None:
        """A calm step counts for more than a stormy one."""
        rows = (design * np.sqrt(weights / weights.mean() / len(design))).reshape(-1, design.shape[2])
        moments, channels, lags = rows.T @ rows, len(self.kin), EDGES[0] - 1
        ridge = np.repeat(RIDGES, [len(moments) - (lags + 1) * channels, lags * channels])
        near = np.s_[-(lags + 1) * channels :]
        self.taps = ridge_taps(moments, ridge)
        self.near_taps = ridge_taps(moments[near, near], ridge[-lags * channels :])

    def _volatility(self, squares: Array, counted: Array) -> Array:
        """D_t: the root of a local mean of the `counted` squares, in the channel and in its kin.

        A channel's own factor is damped, since noise in it would turn the directions in which S is small.
        """
        terms = squares / self.sizes * counted, 1.0 * counted
        sums, counts = (gaussian_filter1d(term, WIDTH, axis=0) for term in terms)
        overall = (sums.mean(axis=1) + PRIOR_WEIGHT) / (counts.mean(axis=1) + PRIOR_WEIGHT)
        local = (sums @ self.kin + PRIOR_WEIGHT * overall[:, None]) / (counts @ self.kin + PRIOR_WEIGHT)
        return (local * np.exp(np.log(local).mean(axis=1, keepdims=True))) ** 0.25


def ridge_taps(moments: Array, ridge: Array) -> Array:
    """Regress the present on the past, sparing each channel's own past the ridge.

    All channels share one inverse. Woodbury's identity takes the ridge off a channel's own few regressors.
    """
    past, channels = len(ridge), len(moments) - len(ridge)
    inverse = np.linalg.inv(moments[:past, :past] + np.diag(ridge))
    A = inverse @ moments[:past, past:]
    for channel in range(channels):
        own = np.arange(channel, past, channels)
        capacitance = np.diag(1 / (ridge[own] - 1e-3)) - inverse[np.ix_(own, own)]
        A[:, channel] += inverse[:, own] @ np.linalg.solve(capacitance, A[own, channel])
    return np.hstack([-A.T, np.eye(channels)])


def _windows(period: int | None, steps: int) -> Array:
    """Ever longer stretches, the same quarter of the last period, and the plain lags."""
    long = [(first, edge - first) for first, edge in pairwise(EDGES)]
    if period and period >= EDGES[0]:
        long.append((period - period // 8, 2 * (period // 8) + 1))
    return np.array(
        [each for each in long if sum(each) < steps / 2] + [(n, 1) for n in range(EDGES[0])][::-1]
    )


def _kinship(table: Array) -> Array:
    products = table.T @ table + np.eye(table.shape[1])
    weights = (products / np.sqrt(np.outer(*[np.diag(products)] * 2))) ** KINSHIP_POWER
    np.fill_diagonal(weights, np.finfo(float).tiny)
    return (1 - OWN_SHARE) * weights / weights.sum(axis=0) + OWN_SHARE * np.eye(len(weights))


def _whole_steps(table: Array) -> Array:
    """The entries that are observed, as is the one before them."""
    return ~np.isnan(np.diff(table, axis=0, prepend=np.nan))
