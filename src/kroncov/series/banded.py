"""The precision of an autoregression at the missing entries, and its Cholesky factor.

Entries are numbered time first, so an entry touches only those within the longest lag. The band is as wide
as the gaps near each step make it: column j holds rows j, j + 1, ... in `band[starts[j] : starts[j + 1]]`.
"""

import numpy as np

from kroncov.glasso.kernel import compiled
from kroncov.typing import Array


class BandedPrecision:
    """P_mm = L L', where P = sum_t G_t' G_t and G_t x = whitener (e_t / volatility_t).

    The innovation e_t is `taps` times the rows t, ..., t + lags of x, flattened. `ridge` has one number for
    each missing entry, which is added to the diagonal.
    """

    def __init__(self, gaps: Array, taps: Array, whitener: Array, volatility: Array, ridge: Array) -> None:
        lags = len(gaps) - len(volatility)
        steps, entries = np.nonzero(gaps)[0], np.flatnonzero(gaps)
        before = np.r_[0, np.cumsum(gaps.sum(axis=1))]  # how many entries are missing before each step
        lengths = before[np.minimum(steps + lags + 1, len(gaps))] - np.arange(len(steps))
        self.starts = np.r_[0, np.cumsum(lengths)]
        self.band = np.zeros(self.starts[-1])
        self.band[self.starts[:-1]] = ridge
        if (volatility == 1).all():
            _assemble_steady(
                self.band, self.starts, entries, before, (whitener @ taps).T @ (whitener @ taps), lags
            )
        else:
            operators = (np.ascontiguousarray(matrix) for matrix in (taps.T, whitener.T, volatility))
            _assemble(self.band, self.starts, entries, before, *operators)
        _factor(self.band, self.starts)

    def whiten(self, vector: Array) -> Array:
        """inv(L) vector."""
        return _forward(self.band, self.starts, vector.astype(float))

    def colour(self, white: Array) -> Array:
        """inv(L') white, which has covariance inv(P_mm) if `white` is standard normal."""
        return _backward(self.band, self.starts, white.astype(float))

    def variances(self) -> Array:
        """The diagonal of inv(P_mm)."""
        return _inverse_within_band(self.band, self.starts)[self.starts[:-1]]


@compiled
def _assemble(
    band: Array, starts: Array, entries: Array, before: Array, taps: Array, whitener: Array, volatility: Array
) -> None:
    """Add each step's G_t' G_t. `taps` and `whitener` are transposed."""
    steps, channels = volatility.shape
    span = len(taps) // channels
    for step in range(steps):
        first, count = before[step], before[step + span] - before[step]
        if count == 0:
            continue
        scaled, weights = np.empty((count, channels)), 1 / volatility[step]
        for row in range(count):
            tap = taps[entries[first + row] - step * channels]
            for channel in range(channels):
                scaled[row, channel] = tap[channel] * weights[channel]
        white = scaled @ whitener
        block = white @ white.T
        for row in range(count):
            _add(band[starts[first + row] :], 1.0, block[row, row:])


@compiled
def _assemble_steady(
    band: Array, starts: Array, entries: Array, before: Array, block: Array, lags: int
) -> None:
    """The same where G_t' G_t is one `block` for all steps."""
    channels = len(block) // (lags + 1)
    for step in range(len(before) - lags - 1):
        first = before[step]
        places = entries[first : before[step + lags + 1]] - step * channels
        for row in range(len(places)):
            column, source, below = band[starts[first + row] :], block[places[row]], places[row:]
            for n in range(len(below)):
                column[n] += source[below[n]]


@compiled
def _factor(band: Array, starts: Array) -> None:
    """Overwrite P_mm with L. A column takes its updates four at a time, since memory is the bottleneck."""
    first = 0  # the first column that reaches row j
    for j in range(len(starts) - 1):
        while starts[first] + j - first >= starts[first + 1]:
            first += 1
        column, fours = band[starts[j] : starts[j + 1]], j - (j - first) % 4
        for k in range(first, fours, 4):
            a, b = _from_row(band, starts, k, j), _from_row(band, starts, k + 1, j)
            c, d = _from_row(band, starts, k + 2, j), _from_row(band, starts, k + 3, j)
            a0, b0, c0, d0 = a[0], b[0], c[0], d[0]
            for n in range(len(a)):
                column[n] -= a0 * a[n] + b0 * b[n] + c0 * c[n] + d0 * d[n]
            if len(d) > len(a):
                rest = column[len(a) :]
                _add(rest, -b0, b[len(a) :])
                _add(rest, -c0, c[len(a) :])
                _add(rest, -d0, d[len(a) :])
        for k in range(fours, j):
            a = _from_row(band, starts, k, j)
            _add(column, -a[0], a)
        column *= 1 / np.sqrt(column[0])


@compiled
def _from_row(band: Array, starts: Array, column: int, row: int) -> Array:
    return band[starts[column] + row - column : starts[column + 1]]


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
            weight, total = column[k], known[0] * column[k]
            further, weights, results = known[1:], column[k + 1 :], result[k + 1 :]
            for n in range(len(further)):
                total += further[n] * weights[n]
                results[n] += further[n] * weight
            result[k] = -(result[k] + total) / pivot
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
