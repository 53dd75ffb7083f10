"""A table's period, its usual cycle, and where in that cycle a later table starts."""

from functools import reduce
from typing import Any

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from kroncov.typing import Array

WEEK = 7
FEWEST_CYCLES = 3
SHALLOWEST_DIP = 0.05  # in the logarithm of the variogram
NOISE_DIPS = 10  # a dip must also be this many times 1 / sqrt(observations), which is the variogram's noise
NEARLY_AS_DEEP = 0.6  # of the deepest dip; so the day is taken, and not the week
ROUGHNESS = 0.08  # noise can move the bottom of one dip by this share of the period
RECURRENCE = 4  # standard errors by which the multiples must dip, since a slow drift makes single dips too


def find_period(table: Any) -> int | None:
    """The number of steps after which a (time, channel) array comes back to its values, or None.

    It is the first marked dip in the mean squared difference between rows, as a function of their distance,
    if that dip recurs.
    """
    table = np.asarray(table, dtype=float).reshape(len(table), -1)
    varying = [values for values in table.T if np.unique(values[~np.isnan(values)]).size > 1]
    longest = len(table) // FEWEST_CYCLES
    if not varying or longest < 2:
        return None
    # Twice as far as the longest period, to see the far side of its dip.
    squares, pairs = reduce(np.add, (_squared_differences(values)[:, : 2 * longest] for values in varying))
    lags = np.flatnonzero(pairs > pairs[0] / 100)[1:]
    heights = np.log(np.maximum(squares[lags] / pairs[lags], 1e-6))
    dips, found = find_peaks(-heights, prominence=0)
    depths = np.where(lags[dips] <= longest, found["prominences"], 0)
    marked = depths > np.maximum(SHALLOWEST_DIP, NOISE_DIPS / np.sqrt(pairs[lags[dips]]))
    if not marked.any():
        return None
    variogram = np.interp(np.arange(lags[-1] + 1), lags, heights)
    deep = lags[dips][marked & (depths >= NEARLY_AS_DEEP * depths[marked].max())]
    return _recurring(variogram, int(deep[0]))


def _recurring(variogram: Array, rough: int) -> int | None:
    """The period near `rough` whose multiples dip most, or None if they dip no more than by chance."""
    reach = int(rough * ROUGHNESS)
    periods = np.arange(rough - reach, rough + reach + 1)[:, None]
    multiples = periods * np.arange(1, np.clip((len(variogram) - 1) // periods.max(), 1, WEEK + 1) + 1)
    dips = (uniform_filter1d(variogram, rough) - variogram).take(multiples, mode="clip")
    best = dips.mean(axis=1).argmax()
    recurs = dips[best].mean() > RECURRENCE * dips[best].std() / np.sqrt(dips.shape[1])
    return int(periods[best, 0]) if recurs else None


def _squared_differences(values: Array) -> Array:
    """For each lag, the sum of squared differences in standard units, and the number of pairs in it."""
    steps, seen = np.arange(len(values)), ~np.isnan(values)
    x = np.where(seen, (values - np.nanmean(values)) / np.nanstd(values), 0)
    x -= seen * np.polynomial.Polynomial.fit(steps[seen], x[seen], 1)(steps)  # a trend would hide the dips
    x, size = x / (x[seen].std() + 1e-6), fft.next_fast_len(2 * len(values), real=True)
    ones, first, second = fft.rfft([seen, x, x**2], size)
    return fft.irfft([2 * (ones.conj() * second).real - 2 * np.abs(first) ** 2, np.abs(ones) ** 2], size)


def fold(table: Array, period: Any, padding: Any = np.nan) -> Array:
    """The table as (day, slot, channel), with its last day padded."""
    padded = np.pad(table, ((0, -len(table) % period), (0, 0)), constant_values=padding)
    return padded.reshape(-1, period, table.shape[1])


def usual_cycle(table: Array, period: int | None) -> Array:
    """A complete table's mean, plus its mean day and its mean week as far as it is long enough to tell.

    Each harmonic is shrunk by the share of it that is noise, as a Wiener filter does.
    """
    usual = table.mean(axis=0, keepdims=True)
    for length in (period, WEEK * period) if period else ():
        if (count := len(table) // length) >= FEWEST_CYCLES:
            usual = np.tile(usual, (length // len(usual), 1))
            waves = fft.rfft(fold(table, length)[:count] - usual, axis=1)
            mean, noise = waves.mean(axis=0), waves.var(axis=0, ddof=1) / count
            ratio = uniform_filter1d(np.abs(mean) ** 2 / (noise + 1e-12), 3, axis=0)
            usual += fft.irfft(mean * (1 - 1 / np.maximum(ratio, 1)), length, axis=0)
    return usual


def phase_of(table: Array, usual_day: Array, offset: int | None = None) -> int:
    """The slot at which the table starts: the one that brings it closest to the usual day.

    `offset` is its start in steps after the fit's, by the clock. That counts unless the readings plainly
    disagree, as they come to if the true cycle is no whole number of steps.
    """
    days = fold(table, len(usual_day))

    def correlation(sums: Array, usual: Array) -> Array:
        products = fft.fft(sums, axis=0).conj() * fft.fft(usual, axis=0)
        return fft.ifft(products.sum(axis=1)).real

    counts, sums = np.sum(~np.isnan(days), axis=0), np.nansum(days, axis=0)
    misfits = correlation(counts, usual_day**2) - 2 * correlation(sums, usual_day)
    best, energy = int(np.argmin(misfits)), np.nansum(table**2)
    if offset is None:
        return best
    slot = offset % len(usual_day)
    return slot if misfits[slot] + energy <= 2 * (misfits[best] + energy) + 1 else best
