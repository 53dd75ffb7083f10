"""The events that each channel of a table is known to have, and the readings that could be one of them."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.ndimage import median_filter

from kroncov.models.robust import events
from kroncov.screening.evidence import is_cumulative
from kroncov.typing import Array

WINDOW = 5  # readings, whose median removes spikes and keeps a level that lasts for three
RESTING = 0.25  # of the readings; a channel that has so many at one end of its range has showers
HOLDING = (
    0.75  # of the readings; a channel that repeats so many, as a set point does, cannot be seen to stick
)
WITNESSES = 0.25  # of the other channels; so many are enough to confirm a reading
SILENT = 3  # times a channel's usual spacing; a reading further off than that is no witness


@dataclass(frozen=True)
class Habits:
    """Of one channel.

    low, high : the ends of its range, where it may rest, as fog does at 100% and a pump at 0.
    holds : whether it may rest at any value, as a set point or a meter does.
    lone : the greatest height of an event of one step, if it has showers or peaks that recur.
    echo : the `usual_echo` of its readings.
    """

    low: float
    high: float
    holds: bool
    lone: float
    echo: float

    @classmethod
    def fit(cls, values: Array, period: int | None) -> Habits:
        steps = np.flatnonzero(~np.isnan(values))
        if len(steps) < WINDOW:
            return cls(np.inf, -np.inf, True, np.inf, 0.0)
        readings = values[steps]
        level = _level(readings)
        lone = max(events.largest_peak(steps, sign * (readings - level), period) for sign in (1, -1))
        for rest in {0.0, level.min(), level.max()}:
            if np.mean(readings == rest) >= RESTING:
                lone = max(lone, events.largest_shower(np.abs(readings[readings != rest] - rest)))
        holds = bool(np.mean(np.diff(readings) == 0) > HOLDING) or is_cumulative(level)
        return cls(float(level.min()), float(level.max()), holds, lone, events.usual_echo(readings[None]))

    def rests(self, values: Array) -> Array:
        """Where a run of one value needs no fault to explain it."""
        return self.holds | (values == 0) | (values <= self.low) | (values >= self.high)

    def explain(self, values: Array, errors: Array, chosen: Array) -> Array:
        """Which of the `chosen` readings could be an event."""
        steps, found = np.flatnonzero(~np.isnan(values)), np.zeros(len(values), dtype=bool)
        readings, heights = values[steps], np.abs(values[steps] - _level(values[steps]))
        possible = (readings >= 0) | (self.low < 0)
        known = (possible & (heights < self.lone)) | np.isin(readings, [self.low, self.high])
        known |= self.holds & (heights == 0)
        for field, usual in (values, self.echo), (errors, events.usual_echo(errors[None, steps])):
            known |= events.spreads(field[None, steps], chosen[None, steps], usual)[0]
        spacings = np.diff(steps, prepend=-np.inf, append=np.inf)
        silent = spacings >= SILENT * np.median(spacings) + 1  # an event may have gone on there, unseen
        found[steps] = known | silent[:-1] | silent[1:]
        return found & chosen


def seen_by_others(values: Array, chosen: Array) -> Array:
    """Whether enough other channels of a standardised table depart from their level at the same step."""
    heights = np.zeros(values.shape)
    for height, channel in zip(heights.T, values.T, strict=True):
        seen = ~np.isnan(channel)
        height[seen] = np.abs(channel[seen] - _level(channel[seen]))
    if not (witnesses := ceil(WITNESSES * (values.shape[1] - 1))):
        return np.zeros(values.shape, dtype=bool)
    ranked = np.sort(heights, axis=1)
    echo = np.where(heights >= ranked[:, [-witnesses]], ranked[:, [-witnesses - 1]], ranked[:, [-witnesses]])
    usual = np.quantile(echo[~np.isnan(values).all(axis=1)], events.USUAL_QUANTILE, axis=0)
    return chosen & events.is_echoed(heights, echo, usual)


def _level(readings: Array) -> Array:
    return median_filter(readings, WINDOW, mode="mirror")
