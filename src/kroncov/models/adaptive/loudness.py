"""Loud samples would decide a Gaussian's fit alone, so the quieter ones get a fit of their own."""

import numpy as np

from kroncov.gaussian.tensors import sample_axes
from kroncov.typing import Array

LOUD = 5.0  # times the spread of the quiet samples
DROWNING = 2 / 3  # the share of all variance at which the loud samples leave the others too little say
TELLING = 20  # readings, from which one sample's spread is more than chance


def tier_limits(X: Array) -> Array:
    """The greatest spread in each tier, falling. The first has all samples, and is mostly the only one.

    The quiet samples are the lowest quarter, or any fewer that lie far below all the others. A sample with
    few readings has no say, since a small patch of a smooth field seems quiet.
    """
    spreads, counts = _spreads(X)
    left, limits = np.sort(spreads[(spreads > 0) & (2 * counts >= np.quantile(counts, 0.75))]), [np.inf]
    while len(left):
        quiet = left[(len(left) - 1) // 4]
        breaks = left[:-1][left[1:] > LOUD * left[:-1]] if counts.max() >= TELLING else []
        tried = (LOUD * each for each in sorted([quiet, *breaks], reverse=True))
        drowned = [each for each in tried if np.sum(left[left > each] ** 2) > DROWNING * np.sum(left**2)]
        if not drowned:
            break
        limits.append(drowned[0])
        left = left[left <= drowned[0]]
    return np.array(limits)


def tier_of(X: Array, limits: Array) -> Array:
    """For each sample, the last tier that has room for it. One that shows no spread stays in the first."""
    spreads, counts = _spreads(X)
    return (spreads[:, None] <= limits[1:]).sum(axis=1) * (counts > 1)


def _spreads(X: Array) -> tuple[Array, Array]:
    """The deviation of each sample's readings about their own mean, and their number."""
    seen, axes = ~np.isnan(X), sample_axes(X)
    counts = np.maximum(seen.sum(axes, keepdims=True), 1)
    centred = np.where(seen, X - np.fmax.reduce(X, axes, keepdims=True), 0)  # a constant gives exactly 0
    with np.errstate(over="ignore"):  # the fit refuses values too large to square
        centred -= seen * centred.sum(axes, keepdims=True) / counts
        return np.sqrt(np.sum(centred**2, axes) / counts.ravel()), counts.ravel()
