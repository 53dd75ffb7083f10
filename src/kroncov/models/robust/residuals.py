"""Deletion residuals: each entry's error with the worst set aside, which would swamp their neighbours."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.stats import chi2

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.robust.view import Errors, View
from kroncov.typing import Array, Shape

TYPICAL_QUANTILE = 0.8  # of the squared errors: above those of flat regions, and below those of bad entries
LEAST_UNIT = 1e-6  # of the model's own variance; errors below this are those of constant data
LARGE = 3.0**2  # a squared error of so many units sets an entry aside, if it is a peak
PEAK = 3.0  # a peak is so many times the mean around it; along a real edge the errors are alike
ROUNDS = 2  # the second finds what the first's peaks hid; a third begins to eat real detail
GROSS = 100.0**2  # peaks of so many units go first, since they disturb entries far from themselves
MOST_GROSS_ROUNDS = 10
SAMPLED = 12_000  # entries are enough for any quantile or regression here


class Residuals(NamedTuple):
    """`energy` is each squared error in units, from predictions that use only the `trusted` entries."""

    errors: Errors
    energy: Array
    trusted: Array
    unit: float


def deletion_residuals(view: View, X: Array, known: Array, unit: float | None = None) -> Residuals:
    """Set aside the `known` entries and the peaks of the error. `unit` is a typical squared error."""
    observed = ~np.isnan(X)
    aside, errors = known, view.errors(X, known)
    energy = errors.energy
    if unit is None:
        typical = np.quantile(energy.take(some(observed)), TYPICAL_QUANTILE) / chi2.ppf(TYPICAL_QUANTILE, 1)
        unit = max(float(typical), LEAST_UNIT)
    for level, rounds in (GROSS, MOST_GROSS_ROUNDS), (LARGE, ROUNDS):
        for _ in range(rounds):
            if not (large := energy > level * unit).any():
                break
            peaks = large & (energy > PEAK * view.around(energy * ~aside))
            revised = known | peaks | (aside & (energy > LARGE * unit))
            if np.array_equal(revised, aside):
                break
            aside, errors = revised, view.errors(X, revised, errors)
            energy = errors.energy
    return Residuals(errors, energy / unit, observed & ~aside, unit)


def signed_errors(view: View, X: Array, residuals: Residuals, chosen: Array, touching: Shape) -> Array:
    """Errors in units, with NaN at gaps, once each `chosen` entry that is worst in its window is aside.

    In very smooth data a spike is no peak, and the errors that it causes beside it would pass for an event.
    """
    error, worst = residuals.errors.error.copy(), chosen & residuals.trusted
    if worst.any():
        part = worst.any(axis=sample_axes(X)) | (
            touching[0] > 1
        )  # samples can be taken apart, and steps cannot
        worst = worst[part] & (residuals.energy[part] == maximum_filter(residuals.energy[part], touching))
        error[part] = view.errors(X[part], worst | ~(residuals.trusted | np.isnan(X))[part]).error
    return np.where(np.isnan(X), np.nan, error / residuals.errors.deviation / residuals.unit**0.5)


def roughness(view: View, residuals: Residuals) -> Array:
    """The variance of the values around each entry, with those that were set aside mended."""
    mended = np.where(residuals.trusted, residuals.errors.values, residuals.errors.expected)
    return np.maximum(view.around(mended**2) - view.around(mended) ** 2, 0)


def some(chosen: Array, most: int = SAMPLED) -> Array:
    """The flat positions of up to `most` of the chosen entries."""
    positions = np.flatnonzero(chosen)
    return np.random.default_rng(0).choice(positions, most) if len(positions) > most else positions
