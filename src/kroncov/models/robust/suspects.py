"""The entries to set aside before any is judged, since a bad entry makes its neighbours look wrong too."""

from typing import NamedTuple

import numpy as np
from scipy.stats import chi2

from kroncov.models.robust.view import Errors, View
from kroncov.typing import Array

TYPICAL_QUANTILE = 0.8  # of the squared errors: above those of flat regions, and below those of bad entries
LEAST_UNIT = 1e-6  # of the model's own variance; errors below this are those of constant data
SUSPECT = 3.0**2  # a squared error of so many units makes an entry suspect, if it is a peak
PEAK = 3.0  # a peak is so many times the mean around it; along a real edge the errors are alike
ROUNDS = 2  # the second finds what the first's peaks hid; a third begins to eat real detail
GROSS = 100.0**2  # peaks of so many units go first, since they disturb entries far from themselves
MOST_GROSS_ROUNDS = 10
SAMPLED = 12_000  # entries are enough for any quantile or regression here


class Peeled(NamedTuple):
    """`energy` is each squared error in units, from predictions that use only the `trusted` entries."""

    errors: Errors
    energy: Array
    trusted: Array
    unit: float


def peel(view: View, X: Array, known: Array, unit: float | None = None) -> Peeled:
    """Set aside the `known` entries and the peaks of the error. `unit` is a typical squared error."""
    observed = ~np.isnan(X)
    suspects, errors = known, view.errors(X, known)
    energy = errors.energy
    if unit is None:
        typical = np.quantile(energy.take(some(observed)), TYPICAL_QUANTILE) / chi2.ppf(TYPICAL_QUANTILE, 1)
        unit = max(float(typical), LEAST_UNIT)
    for level, rounds in (GROSS, MOST_GROSS_ROUNDS), (SUSPECT, ROUNDS):
        for _ in range(rounds):
            if not (large := energy > level * unit).any():
                break
            peaks = large & (energy > PEAK * view.around(energy * ~suspects))
            revised = known | peaks | (suspects & (energy > SUSPECT * unit))
            if np.array_equal(revised, suspects):
                break
            suspects, errors = revised, view.errors(X, revised, errors)
            energy = errors.energy
    return Peeled(errors, energy / unit, observed & ~suspects, unit)


def roughness(view: View, peeled: Peeled) -> Array:
    """The variance of the values around each entry, with the suspects mended."""
    mended = np.where(peeled.trusted, peeled.errors.values, peeled.errors.expected)
    return np.maximum(view.around(mended**2) - view.around(mended) ** 2, 0)


def some(chosen: Array) -> Array:
    """The flat positions of up to `SAMPLED` of the chosen entries."""
    positions = np.flatnonzero(chosen)
    return np.random.default_rng(0).choice(positions, SAMPLED) if len(positions) > SAMPLED else positions
