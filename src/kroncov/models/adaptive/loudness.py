"""A few loud samples would decide a Gaussian's fit alone, so the quieter ones get a fit of their own."""

import numpy as np

from kroncov.typing import Array

LOUD = 5.0  # times the lower quartile of the samples' spreads
DROWNING = 2 / 3  # the share of all variance at which the loud samples leave the others too little say


def spreads(X: Array) -> Array:
    """The deviation of each sample's readings about their own mean; 0 if it has none."""
    flat = X.reshape(len(X), -1)
    seen = ~np.isnan(flat)
    counts = np.maximum(seen.sum(axis=1), 1)
    centred = np.where(seen, flat - np.fmax.reduce(flat, axis=1, keepdims=True), 0)  # a constant gives 0
    with np.errstate(over="ignore"):  # the fit refuses values too large to square
        centred -= seen * (centred.sum(axis=1) / counts)[:, None]
        return np.sqrt(np.vecdot(centred, centred) / counts)


def tier_limits(spreads: Array) -> Array:
    """The greatest spread in each tier, falling. The first has all samples, and is mostly the only one."""
    limits, left = [np.inf], spreads[spreads > 0]
    while len(left):
        limit = LOUD * np.quantile(left, 0.25, method="lower")
        if np.sum(left[left > limit] ** 2) <= DROWNING * np.sum(left**2):
            break
        limits.append(limit)
        left = left[left <= limit]
    return np.array(limits)


def tier_of(spreads: Array, limits: Array) -> Array:
    """For each sample, the last tier that has room for it."""
    return (spreads[:, None] <= limits[1:]).sum(axis=1)
