"""The precision of an autoregression at the missing entries, and its Cholesky factor.

Entries are numbered time first, so an entry touches only those within the longest lag. The band is as wide
as the gaps near each step make it: column j holds rows j, j + 1, ... in `band[starts[j] : starts[j + 1]]`.
"""

import numpy as np

from kroncov.glasso.kernel import compiled
from kroncov.typing import Array


class BandedPrecision:
    """P_mm = L L', where P = diag(ridge) + sum_t G_t' G_t and G_t x = whitener (e_t / volatility_t).

    The innovation e_t is `taps` times the rows t, ..., t + lags of x, flattened.
    """

    def __init__(self, gaps: Array, taps: Array, whitener: Array, volatility: Array, ridge: Array) -> None:
        steps, lags = np.nonzero(gaps)[0], len(gaps) - len(volatility)
        before = np.r_[0, np.cumsum(gaps.sum(axis=1))]  # how many entries are missing before each step
        lengths = before[np.minimum(steps + lags + 1, len(gaps))] - np.arange(len(steps))
        self.starts = np.r_[0, np.cumsum(lengths)]
        self.band = np.zeros(self.starts[-1])
        self.band[self.starts[:-1]] = ridge[steps]
        operators = map(np.ascontiguousarray, (taps.T, whitener.T, 1 / volatility))
        _assemble(self.band, self.starts, np.flatnonzero(gaps), before, *operators)
        _factor(self.band, self.starts)

    def solve(self, vector: Array) -> Array:
        """inv(P_mm) vector."""
        return self.colour(_forward(self.band, self.starts, vector.astype(float))).astype(vector.dtype)

    def colour(self, white: Array) -> Array:
        """inv(L') white, which has covariance inv(P_mm) if `white` is standard normal."""
        return _backward(self.band, self.starts, white.copy())

    def variances(self) -> Array:
        """The diagonal of inv(P_mm)."""
        return _inverse_within_band(self.band, self.starts)[self.starts[:-1]]


@compiled
def _assemble(
    band: Array, starts: Array, entries: Array, before: Array, taps: Array, whitener: Array, weights: Array
) -> None:
    """Add each step's G_t' G_t. `taps` and `whitener` are transposed."""
    steps, channels = weights.shape
    for step in range(steps):
        first, last = before[step], before[step + len(taps) // channels]
        if last > first:
            white = (taps[entries[first:last] - step * channels] * weights[step]) @ whitener
            block = white @ white.T
            for row in range(last - first):
                _add(band[starts[first + row] :], 1.0, block[row, row:])


@compiled
def _factor(band: Array, starts: Array) -> None:
    """Overwrite P_mm with L, column by column."""
    first = 0  # the first column that reaches row j
    for j in range(len(starts) - 1):
        while starts[first] + j - first >= starts[first + 1]:
            first += 1
        column = band[starts[j] : starts[j + 1]]
        for k in range(first, j):
            _add(column, -band[starts[k] + j - k], band[starts[k] + j - k : starts[k + 1]])
        column *= 1 / np.sqrt(column[0])


@compiled
def _forward(band: Array, starts: Array, x: Array) -> Array:
    for j in range(len(x)):
        x[j] /= band[starts[j]]
        _add(x[j + 1 :], -x[j], band[starts[j] + 1 : starts[j + 1]])
    return x


@compiled
def _backward(band: Array, starts: Array, x: Array) -> Array:
    for j in range(len(x) - 1, -1, -1):
        x[j] = (x[j] - _dot(band[starts[j] + 1 : starts[j + 1]], x[j + 1 :])) / band[starts[j]]
    return x


@compiled
def _inverse_within_band(band: Array, starts: Array) -> Array:
    """Takahashi's recursion, from the last column back: L' inv(P_mm) = inv(L), which is lower triangular."""
    inverse = np.zeros_like(band)
    for j in range(len(starts) - 2, -1, -1):
        pivot, column = band[starts[j]], band[starts[j] + 1 : starts[j + 1]]
        result = inverse[starts[j] + 1 : starts[j + 1]]
        for k in range(len(column)):
            known = inverse[starts[j + 1 + k] :][: len(column) - k]
            _add(result[k + 1 :], column[k], known[1:])
            result[k] = -(result[k] + _dot(known, column[k:])) / pivot
        inverse[starts[j]] = (1 / pivot - _dot(column, result)) / pivot
    return inverse


@compiled
def _add(target: Array, factor: float, values: Array) -> None:
    for n in range(len(values)):
        target[n] += factor * values[n]


@compiled
def _dot(short: Array, long: Array) -> float:
    total = 0.0
    for n in range(len(short)):
        total += short[n] * long[n]
    return total
