"""Runs of one value that are too long for their channel. Within one, each reading predicts the next well."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kroncov.typing import Array

FEWEST_RUNS = 20  # fewer do not show how long a channel's runs are
LONG_QUANTILE = 0.95  # of the lengths; the chance of longer runs is extrapolated from those beyond it
COMMON = 0.2  # a value that so many of the runs have is a resting value
TRIMMED = 0.75  # the quantile of the long runs at which they are cut, since some of them are faults
SURPRISING = 3.0  # the score of a run that only a fault or a resting value explains
FAR_SLOPE = 0.5  # beyond that, a score rises more slowly: such runs are rare, but each holds many entries
# So many surprising runs at one value, or at the least or the greatest, make it a resting value.
RESTS, RESTS_AT_AN_END = 5, 2


@dataclass(frozen=True)
class Runs:
    """For each channel: the `long` length of a run, the `rate` in score of one step more, and its `rests`.

    A resting value is one at which long runs recur, as dry weather does in rain, or night in sunshine.
    """

    long: Array
    rate: Array
    rests: list[Array]

    @classmethod
    def fit(cls, table: Array) -> Runs:
        long, rate, rests = zip(*map(_fit_channel, table.T), strict=True)
        return cls(np.array(long), np.array(rate), list(rests))

    def scores(self, table: Array) -> Array:
        """On the scale of `ErrorScale.scores`. The first reading of a run is taken to be true."""
        scores = np.zeros(table.shape)
        for channel, readings in enumerate(table.T):
            steps, values, lengths = _runs(readings)
            of_runs = _score(lengths, self.long[channel], self.rate[channel])
            scores[steps, channel] = np.repeat(of_runs * ~np.isin(values, self.rests[channel]), lengths)
            scores[steps[lengths.cumsum() - lengths], channel] = 0
        return scores


def _runs(readings: Array) -> tuple[Array, Array, Array]:
    """The observed steps, and the value and length of each run among them."""
    steps = np.flatnonzero(~np.isnan(readings))
    starts = np.flatnonzero(np.diff(readings[steps], prepend=np.nan) != 0)
    return steps, readings[steps[starts]], np.diff(starts, append=len(steps))


def _score(lengths: Array, long: float, rate: float) -> Array:
    """A power law that starts at `rate`, since real runs thin out far more slowly than a geometric series."""
    score = np.log1p(rate * np.maximum(lengths - long - 1, 0)) - np.log10(1 - LONG_QUANTILE)
    score = np.minimum(score, SURPRISING + FAR_SLOPE * (score - SURPRISING))
    return np.where((lengths > long) & (rate > 0), score, 0)


def _fit_channel(readings: Array) -> tuple[float, float, Array]:
    _, values, lengths = _runs(readings)
    if len(lengths) < FEWEST_RUNS:
        return 0.0, 0.0, np.zeros(0)
    distinct, counts = np.unique(values, return_counts=True)
    # A value that starts many of the runs rests, and says nothing of the runs at other values.
    common = distinct[counts > len(lengths) * COMMON]
    others = lengths[~np.isin(values, common)]
    long, rate = _tail(others if len(others) >= FEWEST_RUNS else lengths)
    candidates, counts = np.unique(values[_score(lengths, long, rate) > SURPRISING], return_counts=True)
    enough = np.where(np.isin(candidates, distinct[[0, -1]]), RESTS_AT_AN_END, RESTS)
    return long, rate, np.union1d(common, candidates[counts >= enough])


def _tail(lengths: Array) -> tuple[float, float]:
    long = np.quantile(lengths, LONG_QUANTILE, method="lower")
    excess = lengths[lengths >= long] - long
    excess = np.minimum(excess, np.quantile(excess, TRIMMED) + 1)
    going_on = (excess.sum() + 1) / (excess.sum() + len(excess) + 1)  # the chance of one step more
    return float(long), float(-np.log10(going_on))
