"""What the deviations depend on, beside the Gaussian's own variance."""

from dataclasses import replace

import numpy as np

from kroncov.gaussian import KroneckerGaussian, Solver, conditional_mean
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.adaptive.neighbours import Neighbours
from kroncov.typing import Array
from kroncov.validation import Calibration

TRAITS = 3  # the columns of `roughness`
REACH = 3  # steps from neighbour to neighbour, over which energy is averaged
# The energy of a sample, and that near an entry, each start from so many entries' worth of the usual one.
USUAL_IN_SAMPLE, USUAL_NEARBY = 10.0, 0.1
# The weights and the slopes were chosen on the same n entries, so variances are raised by 1 + OPTIMISM / n.
OPTIMISM = 30.0
# A hole that all samples share is tried in a few places only, and each has its own luck. The Gaussian's
# variance averages over all places, so it counts for half. It is widened first, by UNKNOWN_MEAN at
# least, since the mean inside is unknown.
GAUSSIANS_SAY, UNKNOWN_MEAN = 0.5, 1.2
SELDOM = 0.25  # of the usual number of readings
FEW_LINES = 4  # of an axis, such as that of the colours


def roughness(
    gaussian: KroneckerGaussian, X: Array, entries: Array, depth: Array, error: float
) -> tuple[Array, Array]:
    """Per missing entry asked for: its sample's deviation over the Gaussian's, and its traits.

    Those are its depth, and the log energy of its sample and of its surroundings.
    """
    residual = conditional_mean(gaussian, X, tol=Solver(gaussian).tolerance(error)) - gaussian.mean
    energy, seen = gaussian.basis.apply(gaussian.spectrum**-0.5, residual) ** 2, (~np.isnan(X)).astype(float)
    total, count = (term.sum(axis=sample_axes(X), keepdims=True) + USUAL_IN_SAMPLE for term in (energy, seen))
    whole, nearby = total / count, Neighbours(gaussian).average
    near = (nearby(energy, REACH) / whole + USUAL_NEARBY) / (nearby(seen, REACH) + USUAL_NEARBY)
    whole = np.broadcast_to(whole, X.shape)[entries]
    return np.sqrt(whole), np.column_stack([depth, np.log(whole), np.log(near[entries])])


def calibrate(
    errors: Array, deviations: Array, traits: Array, distinct: int, shared_holes: bool, places: Array
) -> Calibration:
    """The folds of small data hold the same entries again, so `distinct` says how many they are."""
    if shared_holes:  # the few places would pass their luck off as an effect of depth
        traits = traits * (np.arange(TRAITS) > 0)
    calibration = Calibration.fit(errors, deviations, traits)
    offsets = calibration.offsets + np.log1p(OPTIMISM / distinct) / 2
    if shared_holes:
        widening = max(1 + _shared_variance(errors, places) / np.mean(deviations**2), UNKNOWN_MEAN)
        offsets += GAUSSIANS_SAY * (np.log(widening) / 2 - offsets)
    return replace(calibration, offsets=offsets)


def _shared_variance(errors: Array, places: Array) -> float:
    """The variance of the error that the samples share at one place, which is the error of the mean there."""
    _, place, counts = np.unique(places, return_inverse=True, return_counts=True)
    products = np.sum(np.bincount(place, errors) ** 2) - np.sum(errors**2)  # of all pairs at one place
    return products / max(counts @ (counts - 1), 1)


def level_variance(counts: Array) -> Array:
    """For each entry, the variance of its level over that of the data, where it or its line was seldom read.

    The level of k readings has 1 / k of their variance, and a hold-out has too few such entries to show it.
    What was never read takes its level from its neighbours, and that the hold-out does try. But a few
    lines cannot show how neighbours differ, so among them a dead one counts as read once.
    """
    axes, variance = range(counts.ndim), np.zeros(counts.shape)
    lines = (counts.sum(tuple(other for other in axes if other != axis), keepdims=True) for axis in axes)
    for readings in (counts, *lines):
        enough = SELDOM * np.median(readings[readings > 0])
        unread = 1 if readings.size <= FEW_LINES else np.inf
        variance = np.maximum(variance, 1 / np.where(readings > 0, readings, unread) - 1 / enough)
    return variance
