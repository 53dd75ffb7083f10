"""The Gaussian of an autoregression over (steps, channels), given the observed entries.

    e_t = x_t - sum_w A_w (mean of x over window w before t),        e_t ~ N(0, D_t S D_t)

A window (first, count) is `count` lags, from the lag `first` back. A plain lag l is (l, 1), and the last
window is the present step. A table begins with a lead-in of one standard normal row for each plain lag,
before which it stays at its first row.
"""

from functools import cached_property
from typing import Any

import numpy as np

from kroncov.gaussian.banded import BandedPrecision
from kroncov.gaussian.matrix_free import solve_gaps
from kroncov.glasso.kernel import compiled
from kroncov.typing import Array

ANCHOR = 1e-3  # the precision of a pull towards zero, which keeps a long gap bounded if the dynamics are not


class Autoregression:
    """`taps` is (-A_1, ..., -A_W, I), side by side, and `volatility` is D_t, for the rows below the lead-in.

    `near_taps` are those of the best model with the plain lags alone. Its precision is banded, so it gives
    exact variances and draws, and it preconditions the solve for the mean.
    """

    def __init__(
        self, gaps: Array, windows: Array, taps: Array, near_taps: Array, covariance: Array, volatility: Array
    ) -> None:
        self.gaps, self.windows, self.taps, self.near_taps = gaps, windows, taps, near_taps
        self.volatility, self.lags = volatility, len(gaps) - len(volatility)
        self.whitener = np.linalg.inv(np.linalg.cholesky(covariance))
        self.ridge = np.where(np.arange(len(gaps)) < self.lags, 1, ANCHOR)
        weights = np.pad(1 / volatility, ((self.lags, 0), (0, 0)))
        terms = taps, self.whitener.T @ self.whitener, weights, self.ridge[:, None]
        self._terms = {np.dtype(kind): [term.astype(kind) for term in terms] for kind in "fd"}

    @cached_property
    def band(self) -> BandedPrecision:
        return BandedPrecision(self.gaps, self.near_taps, self.whitener, self.volatility, self.ridge)

    def precision(self, x: Array) -> Array:
        """P x."""
        taps, inverse, weights, ridge = self._terms[x.dtype]
        pulls = (averages(x, self.windows) @ taps.T * weights) @ inverse * weights
        return _averages_transposed(pulls @ taps, self.windows) + ridge * x

    def mean(self, start: Array, **limits: Any) -> Array:
        """The conditional mean, from any completion of the table."""
        return solve_gaps(self.precision, self.band.solve, start, self.gaps, **limits)

    def diagonal(self) -> Array:
        """The diagonal of P at unit volatility, below the lead-in."""
        (steps, channels), (first, count) = self.volatility.shape, self.windows.T
        white = (self.whitener @ self.taps).reshape(channels, len(self.windows), channels)
        lags = np.arange(np.max(first + count))[:, None]
        shares = ((first <= lags) & (lags < first + count)) / count
        by_lag = np.einsum("lv,vwc,lw->lc", shares, np.einsum("ivc,iwc->vwc", white, white), shares)
        # An entry is a lag of each later step, and near the end there are fewer of those.
        return ANCHOR + by_lag.cumsum(axis=0)[np.minimum(np.arange(steps)[::-1], len(lags) - 1)]


@compiled
def averages(table: Array, windows: Array) -> Array:
    """The windows' means at each step, side by side."""
    steps, channels = table.shape
    means, running = (
        np.empty((steps, len(windows), channels), table.dtype),
        np.zeros((len(windows), channels)),
    )
    running += table[0]
    for step in range(steps):
        for w, (first, count) in enumerate(windows):
            entering, leaving, share = (
                table[max(step - first, 0)],
                table[max(step - first - count, 0)],
                1 / count,
            )
            for c in range(channels):
                running[w, c] += entering[c] * share - leaving[c] * share
                means[step, w, c] = running[w, c]
    return means.reshape(steps, -1)


@compiled
def _averages_transposed(weights: Array, windows: Array) -> Array:
    steps, channels = len(weights), weights.shape[1] // len(windows)
    by_window = weights.reshape(steps, len(windows), channels)
    table, running = np.zeros((steps, channels)), np.zeros((len(windows), channels))
    for step in range(steps - 1, -1, -1):
        for w, (first, count) in enumerate(windows):
            entering, leaving, share = (
                table[max(step - first, 0)],
                table[max(step - first - count, 0)],
                1 / count,
            )
            for c in range(channels):
                running[w, c] += by_window[step, w, c]
                entering[c] += running[w, c] * share
            for c in range(channels):
                leaving[c] -= running[w, c] * share
    table[0] += running.sum(axis=0)
    return table.astype(weights.dtype)
