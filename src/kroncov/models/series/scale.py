"""Between a table's own units and the standard ones, and what a pile of readings at a floor means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from kroncov.models.series.cycle import WEEK, fold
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
        floor = np.where(
            np.sum(table == lows, axis=0) >= PILE * np.sum(~np.isnan(table), axis=0), lows, np.nan
        )
        rooted = (floor >= 0) | [_prefers_root(values, period) for values in table.T]
        # Where most channels take the root, so do the rest, since they are likely to measure the same.
        power = np.where(rooted | (rooted.mean() > 3 / 4) & ~(table < 0).any(axis=0), 0.5, 1.0)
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
        the floor as often as the readings, and have the same total.
        """
        result = np.c_[[-np.inf, 1.0]].repeat(len(self.floor), axis=1)
        for c in np.flatnonzero(~np.isnan(self.floor)):
            real, drawn = truth[channel == c] - self.floor[c], draws[:, channel == c] - self.floor[c]
            if 1 / PILE < np.count_nonzero(real) < len(real):
                threshold = max(np.quantile(drawn, np.mean(real == 0)), 0)
                result[:, c] = threshold, real.mean() / np.mean(drawn * (drawn >= threshold))
        return result

    def resting(self, table: Array, period: int | None) -> Array:
        """Where a channel is at its floor at this time of every day around, as the sun is at night.

        A channel counts only if that foretells its own readings, which a dry spell does not.
        """
        result, piled = np.zeros(table.shape, dtype=bool), ~np.isnan(self.floor)
        if period and piled.any():
            days = fold(table[:, piled], period)
            up, down = days > self.floor[piled], days == self.floor[piled]
            width = 4 * WEEK + 1
            ups, downs = (
                np.rint(width * uniform_filter1d(1.0 * x, width, axis=0, mode="constant")) - x
                for x in (up, down)
            )
            quiet = (ups == 0) & (downs > 0)
            expected = (
                np.sum(quiet & (up | down), axis=(0, 1)) * up.sum((0, 1)) / ((up | down).sum((0, 1)) + 1)
            )
            foretold = np.sum(quiet & up, axis=(0, 1)) + 1 < PILE * expected
            result[:, piled] = (quiet & foretold).reshape(-1, piled.sum())[: len(table)]
        return result


def _prefers_root(values: Array, period: int | None) -> bool:
    """Whether the changes over a step and over a period grow with the level, by their Box-Cox likelihood."""
    x, gain = np.where(values > 0, values, np.nan), 0.0
    for lag in (1, period or 1):
        plain, rooted = (np.nansum(np.abs(y[lag:] - y[:-lag])) for y in (x, 2 * x**0.5))
        gain += np.log(plain / rooted) - np.nanmean(np.log(x)) / 2 if plain else 0
    return gain > 0.01 and not (values < 0).any()


def _raised(values: Array, power: Array) -> Array:
    """The power, continued below zero as an odd function, since a later table may go there."""
    return np.sign(values) * np.abs(values) ** power
