"""The Gaussian of an autoregression, given the observed entries.

    e_t = x_t - sum_w A_w (mean of x over window w before t),        e_t ~ N(0, D_t S D_t)

Its precision is a sum of Kronecker products of shifts in time with matrices over the channels.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from kroncov.series.banded import BandedPrecision
from kroncov.series.memory import averages, averages_transposed, lag_shares
from kroncov.series.part import TOLERANCE, solve_gaps
from kroncov.typing import Array

# The precision of a pull towards each channel's mean. It keeps a long gap bounded if the dynamics are not.
ANCHOR = 1e-3
MOST_STEPS = 20
SINGLE_ROUNDING = 1e-5  # what a running mean gathers in single precision


def lead_in(table: Array, lags: int, value: Array | float = np.nan) -> Array:
    """The table below `lags` more rows, from which its first steps follow. They are standard normal."""
    return np.ascontiguousarray(np.vstack([np.broadcast_to(value, (lags, table.shape[1])), table]))


def innovations(table: Array, windows: Array, taps: Array) -> Array:
    """e_t for each row. `taps` is (-A_1, ..., -A_W, I), side by side."""
    return averages(table, windows).reshape(len(table), -1) @ taps.T


class Autoregression:
    """The model for one table, whose `gaps` include the lead-in. `volatility` is D_t, for the other rows.

    `near_taps` are those of the best model with the plain lags alone. Its precision is banded, so it gives
    exact variances and draws, and it preconditions the solve for the mean.
    """

    def __init__(
        self, gaps: Array, windows: Array, taps: Array, near_taps: Array, covariance: Array, volatility: Array
    ) -> None:
        self.gaps, self.windows, self.taps, self.near_taps = gaps, windows, taps, near_taps
        self.volatility, self.lags = volatility, len(gaps) - len(volatility)
        self.whitener = solve_triangular(np.linalg.cholesky(covariance), np.eye(len(covariance)), lower=True)
        self.inverse = self.whitener.T @ self.whitener
        self.weights = lead_in(1 / volatility, self.lags, 0.0)
        self.ridge = lead_in(np.full((len(volatility), 1), ANCHOR), self.lags, 1.0)

    @cached_property
    def band(self) -> BandedPrecision:
        ridge = np.broadcast_to(self.ridge, self.gaps.shape)[self.gaps]
        return BandedPrecision(self.gaps, self.near_taps, self.whitener, self.volatility, ridge)

    def precision(self, x: Array) -> Array:
        """P x."""
        taps, inverse, ridge = (part.astype(x.dtype) for part in (self.taps, self.inverse, self.ridge))
        weights = self.weights.astype(x.dtype, copy=False)
        pulls = (innovations(x, self.windows, taps) * weights) @ inverse * weights
        by_window = (pulls @ taps).reshape(len(x), len(self.windows), -1)
        return averages_transposed(by_window, self.windows) + ridge * x

    def diagonal(self) -> Array:
        """The diagonal of P at unit volatility, below the lead-in."""
        steps, channels = self.volatility.shape
        white = (self.whitener @ self.taps).reshape(channels, len(self.windows), channels)
        shares = lag_shares(self.windows)
        by_lag = np.einsum("lv,vwc,lw->lc", shares, np.einsum("ivc,iwc->vwc", white, white), shares)
        # An entry is a lag of each later step, and near the end there are fewer of those.
        later = np.minimum(np.arange(steps)[::-1], len(by_lag) - 1)
        return ANCHOR + by_lag.cumsum(axis=0)[later]

    def mean(self, start: Array, steps: int = MOST_STEPS, tolerance: float = TOLERANCE) -> Array:
        """The conditional mean, from any completion of the table."""
        entries, band = np.flatnonzero(self.gaps), self.band
        if len(self.windows) == self.lags + 1:  # the band is P_mm itself
            steps = 1
        # Single precision is twice as fast, and serves unless some innovation is lost in its rounding.
        rounding = SINGLE_ROUNDING * np.sqrt(self.inverse.diagonal().max()) * self.weights.max()
        rough = start.astype(np.float32 if rounding < tolerance else float)
        solved = solve_gaps(self.precision, rough, entries, band.whiten, band.colour, steps, 0.0, tolerance)
        return np.where(self.gaps, solved, start)

    def variances(self) -> Array:
        return self._at_gaps(self.band.variances())

    def departure(self, white: Array) -> Array:
        """A conditional draw less the mean, from one standard normal number for each gap."""
        return self._at_gaps(self.band.colour(white))

    def _at_gaps(self, values: Array) -> Array:
        table = np.zeros(self.gaps.shape)
        table[self.gaps] = values
        return table
