"""Averages over the past of each channel, which give an autoregression a long memory for few coefficients.

A window (first, count, stride) is the mean of the lags first, first + stride, and so on, `count` of them.
A plain lag l is (l, 1, 1). Before the table begins, each channel stays at its first row.
"""

import numpy as np

from kroncov.glasso.kernel import compiled
from kroncov.typing import Array

# Each window is about five times as long as the one before it.
EDGES = (6, 21, 151)


def lag_windows(lags: int) -> Array:
    """The lags from the longest down to the present step."""
    return np.array([(lag, 1, 1) for lag in range(lags, -1, -1)])


def long_windows(lags: int, period: int | None, steps: int) -> Array:
    """What lies beyond `lags`: ever longer stretches, and the same time in earlier periods."""
    firsts = (lags + 1, *EDGES[:-1])
    windows = [(first, edge - first, 1) for first, edge in zip(firsts, EDGES, strict=True)]
    if period and period > lags:
        reach = period // 8
        windows += [(period - reach, 2 * reach + 1, 1)]
    within_table = [
        (first, count, stride) for first, count, stride in windows if first + count * stride < steps / 2
    ]
    return np.array(within_table, dtype=int).reshape(-1, 3)


@compiled
def averages(table: Array, windows: Array) -> Array:
    """The windows' means at each step, as (time, window, channel)."""
    steps, channels = table.shape
    means = np.empty((steps, len(windows), channels), table.dtype)
    for step in range(steps):
        for window in range(len(windows)):
            first, count, stride = windows[window]
            mean, entering = means[step, window], table[max(step - first, 0)]
            if count == 1 or step < stride:
                for channel in range(channels):
                    mean[channel] = entering[channel]
                continue
            earlier, leaving = means[step - stride, window], table[max(step - first - count * stride, 0)]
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
            first, count, stride = windows[window]
            weight, entering = weights[step, window], table[max(step - first, 0)]
            if count == 1 or step < stride:
                for channel in range(channels):
                    entering[channel] += weight[channel]
                continue
            earlier, leaving = weights[step - stride, window], table[max(step - first - count * stride, 0)]
            share = 1 / count
            for channel in range(channels):
                earlier[channel] += weight[channel]
                entering[channel] += weight[channel] * share
                leaving[channel] -= weight[channel] * share
    return table
