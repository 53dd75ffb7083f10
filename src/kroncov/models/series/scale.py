"""Between a table's own units and the standard ones, and what a pile of readings at a floor means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import convolve1d

from kroncov.models.series.cycle import WEEK, fold
from kroncov.models.series.regression import RUN
from kroncov.typing import Array

PILE = 0.1  # of a channel's readings at its floor make it intermittent, as rain and sunshine are


@dataclass
class Scale:
    """standard = (x^power - centre) / spread. `floor` is an intermittent channel's least value, or NaN."""

    power: Array
    centre: Array
    spread: Array
    unit: Array  # the spread in the channel's own units
    floor: Array

    @classmethod
    def fit(cls, table: Array, lows: Array, period: int | None) -> Self:
        """`lows` are the channels' lower bounds."""
        floor = np.where(np.sum(table == lows, 0) >= PILE * np.sum(~np.isnan(table), 0), lows, np.nan)
        gains = np.array([_gain_of_root(values, period) for values in table.T])
        rooted = (floor >= 0) | (gains > np.where(lows >= 0, -0.05, 0.01))
        # Where most channels take the root, so do the rest, since they are likely to measure the same.
        power = np.where(rooted | (rooted.mean() > 3 / 4) & np.isfinite(gains), 0.5, 1.0)
        raised = _raised(table, power)
        spread = np.nanstd(raised, axis=0)
        return cls(power, np.nanmean(raised, axis=0), spread + (spread == 0), np.nanstd(table, axis=0), floor)

    def standard(self, table: Array) -> Array:
        return np.ascontiguousarray((_raised(table, self.power) - self.centre) / self.spread)

    def natural(self, values: Array, channel: Array | slice = np.s_[:]) -> Array:
        """Standard values of these channels in their own units."""
        return _raised(values * self.spread[channel] + self.centre[channel], 1 / self.power[channel])

    def censoring(self, truth: Array, draws: Array, channel: Array) -> Array:
        """(threshold, gain) for each channel, from held-out readings and (count, readings) draws of them.

        Draws below the threshold go to the floor, and the rest are multiplied by the gain. They are then at
        the floor as often as the readings, and have the same total. A few storms decide a gain, so it is
        moved towards the other channels' as far as its standard error explains the difference.
        """
        result, variances = np.c_[[-np.inf, 1.0]].repeat(len(self.floor), axis=1), {}
        for c in np.flatnonzero(~np.isnan(self.floor)):
            real, drawn = truth[channel == c] - self.floor[c], draws[:, channel == c] - self.floor[c]
            if 1 / PILE < np.count_nonzero(real) < len(real):
                threshold = max(np.quantile(drawn, np.mean(real == 0)), 0)
                expected = np.mean(drawn * (drawn >= threshold), axis=0)
                result[:, c] = threshold, real.sum() / expected.sum()
                variances[c] = RUN * np.sum((real - result[1, c] * expected) ** 2) / expected.sum() ** 2
        if variances:
            gains, noise = result[1, list(variances)], np.array(list(variances.values())) + 1e-12
            excess = gains - np.average(gains, weights=1 / noise)
            result[1, list(variances)] -= excess * noise / (noise + max(np.mean(excess**2 - noise), 0))
        return result

    def resting(self, table: Array, period: int | None) -> Array:
        """Where a channel is at its floor at this time of every day around, as the sun is at night.

        A channel counts only if that foretells its own readings, which a dry spell does not.
        """
        result, piled = np.zeros(table.shape, dtype=bool), ~np.isnan(self.floor)
        if period and piled.any():
            days = fold(table[:, piled], period)
            up, read = days > self.floor[piled], ~np.isnan(days)
            ups, reads = (convolve1d(1 * x, [1] * (4 * WEEK + 1), 0, mode="constant") - x for x in (up, read))
            quiet, usual = (ups == 0) & (reads > 0), up.sum((0, 1)) / (read.sum((0, 1)) + 1)
            foretold = np.sum(quiet & up, (0, 1)) + 1 < PILE * usual * np.sum(quiet & read, (0, 1))
            result[:, piled] = (quiet & foretold).reshape(-1, piled.sum())[: len(table)]
        return result


def _gain_of_root(values: Array, period: int | None) -> float:
    """In the Box-Cox likelihood of the changes over a step and over a period, as nats a reading."""
    x, gain = np.where(values > 0, values, np.nan), 0.0
    for lag in (1, period or 1):
        plain, rooted = (np.nansum(np.abs(y[lag:] - y[:-lag])) for y in (x, 2 * x**0.5))
        gain += np.log(plain / rooted) - np.nanmean(np.log(x)) / 2 if plain else 0
    return -np.inf if (values < 0).any() else gain


def _raised(values: Array, power: Array) -> Array:
    """The power, continued below zero as an odd function, since a later table may go there."""
    return np.sign(values) * np.abs(values) ** power
