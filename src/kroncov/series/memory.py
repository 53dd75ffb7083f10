"""Averages over the past of each channel, which give an autoregression a long memory for few coefficients.

A window (first, count) is the mean of `count` lags, from the lag `first` back. A plain lag l is (l, 1).
Before the table begins, each channel stays at its first row.
"""

from itertools import pairwise

import numpy as np

from kroncov.glasso.kernel import compiled
from kroncov.typing import Array

EDGES = (6, 21, 151)  # the lags at which the long windows end; each is several times the one before it
PERIOD_REACH = 1 / 8  # of the period, on either side of the same time in the last one


def lag_windows(lags: int) -> Array:
    """The lags from the longest down to the present step."""
    return np.array([(lag, 1) for lag in range(lags, -1, -1)])


def long_windows(lags: int, period: int | None, steps: int) -> Array:
    """What lies beyond `lags`: ever longer stretches, and the same time in the last period."""
    windows = [(first, edge - first) for first, edge in pairwise((lags + 1, *EDGES))]
    if period and period > lags:
        reach = int(period * PERIOD_REACH)
        windows.append((period - reach, 2 * reach + 1))
    within_table = [(first, count) for first, count in windows if first + count < steps / 2]
    return np.array(within_table, dtype=int).reshape(-1, 2)


def lag_shares(windows: Array) -> Array:
    """The weight of each lag in each window, as (lag, window)."""
    first, count = windows.T
    lags = np.arange(np.max(first + count))[:, None]
    return ((first <= lags) & (lags < first + count)) / count


@compiled
def averages(table: Array, windows: Array) -> Array:
    """The windows' means at each step, as (time, window, channel)."""
    steps, channels = table.shape
    means = np.empty((steps, len(windows), channels), table.dtype)
    for step in range(steps):
        for window in range(len(windows)):
            first, count = windows[window]
            mean, entering = means[step, window], table[max(step - first, 0)]
            if count == 1 or step == 0:
                for channel in range(channels):
                    mean[channel] = entering[channel]
                continue
            earlier, leaving = means[step - 1, window], table[max(step - first - count, 0)]
            share = 1 / count
            for channel in range(channels):
                mean[channel] = earlier[channel] + (entering[channel] - leaving[channel]) * share
    return means


@compiled
def averages_transposed(weights: Array, windows: Array) -> Array:
    """The transpose of `averages`: its loop run backwards. It overwrites `weights`."""
    steps, _, channels = weights.shape
    table = np.zeros((steps, channels), weights.dtype)
    for step in range(steps - 1, -1, -1):
        for window in range(len(windows)):
            first, count = windows[window]
            weight, entering = weights[step, window], table[max(step - first, 0)]
            if count == 1 or step == 0:
                for channel in range(channels):
                    entering[channel] += weight[channel]
                continue
            earlier, leaving = weights[step - 1, window], table[max(step - first - count, 0)]
            share = 1 / count
            for channel in range(channels):
                earlier[channel] += weight[channel]
                entering[channel] += weight[channel] * share
                leaving[channel] -= weight[channel] * share
    return table
