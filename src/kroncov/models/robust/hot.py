"""Places that are bad in every sample: hot, cold or dead pixels. A learned mean would absorb them."""

from math import ceil

import numpy as np

from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.suspects import peel, roughness
from kroncov.typing import Array

FEWEST_SAMPLES = 5  # with fewer, a mean absorbs little, and the search for spikes finds such places
MOST_SAMPLES = 200  # enough for a typical sample
TRIMMED = 0.1  # of each end of a place's values; a median would be ragged where the data is black or white
# A usual squared shift is that of nearby places in the typical sample, plus these shares of:
ROUGHNESS = 0.15  # that sample's local variance, since a sharp edge or a rush hour is in every sample too
OWN_ERROR = 0.25  # one sample's error variance there, since a shift must matter, and not only be certain
MEAN_ERROR = 0.1  # that variance over all places, for a margin where nothing varies
# The score is (squared shift / usual / UNIT_RATIO) ** 2, which passes 3 at a ratio of 13. Clean images
# and sensors rarely reach it. It rises steeply, since the shift recurs in every sample.
UNIT_RATIO = 7.5
DEAD_SCORE = 50.0  # no chance can be put on a constant among varying values, so this is simply high
LIVELY = 0.25  # of the mean variance; beside quieter entries, such as a blank margin, a constant is no fault
STILL = 1e-6  # of the mean variance; what a constant counts as


def hot_scores(view: Matrices, X: Array) -> Array:
    """A score for each place of a sample, on the scale of `Yardstick.scores`."""
    if len(X) < FEWEST_SAMPLES:
        return np.zeros(X.shape[1:])
    ordered = np.sort(X[:: ceil(len(X) / MOST_SAMPLES)], axis=0)  # NaN goes last
    counts = np.count_nonzero(~np.isnan(ordered), axis=0, keepdims=True)
    ranks = np.arange(len(ordered)).reshape(-1, *[1] * (X.ndim - 1))
    trimmed = np.ceil(TRIMMED * counts)
    kept = (ranks >= trimmed) & (ranks < counts - trimmed)
    size = np.where(counts >= FEWEST_SAMPLES, kept.sum(axis=0), np.nan)
    typical = ordered.sum(axis=0, where=kept) / size
    constant = (counts >= FEWEST_SAMPLES) & (np.fmax.reduce(X, axis=0) == np.fmin.reduce(X, axis=0))
    frame = _frame(constant)
    if (np.isnan(typical) | frame).all():
        return np.zeros(X.shape[1:])
    spread = np.nan_to_num(np.sum(((ordered - typical) / view.scale) ** 2, axis=0, where=kept) / size)
    dead = constant & ~frame & _lively(view, spread)
    return np.maximum(_shifted(view, np.where(frame, np.nan, typical)), DEAD_SCORE * dead)[0]


def mended(view: Matrices, bad: Array) -> Matrices:
    """The view whose mean at the `bad` places is what the rest of its mean predicts."""
    if not bad.any():
        return view
    mean = (view.offset + view.scale * view.gaussian.mean)[None]
    expected = view.about(_line_levels(mean, view)).errors(mean, bad[None]).expected
    return view.about(np.where(bad, view.offset + view.scale * expected, mean)[0])


def _shifted(view: Matrices, typical: Array) -> Array:
    """How far each place of the typical sample is from what its other places predict."""
    view = view.about(_line_levels(typical, view))
    peeled = peel(view, typical, np.zeros(typical.shape, dtype=bool))
    variance = peeled.errors.deviation**2
    nearby = np.maximum(view.among(peeled.trusted, peeled.energy, reach=2), 1) * peeled.unit * variance
    usual = nearby + ROUGHNESS * roughness(view, peeled) + OWN_ERROR * variance + MEAN_ERROR * variance.mean()
    return (peeled.errors.error.astype(float) ** 2 / usual / UNIT_RATIO) ** 2


def _line_levels(typical: Array, view: Matrices) -> Array:
    """A level for each position of each axis, added up, so that a station's own level is no fault."""
    rest = (typical[0] - view.offset) / view.scale
    rest = np.where(np.isnan(rest), view.gaussian.mean, rest)
    levels = np.full(rest.shape, np.median(rest))
    for axis in range(rest.ndim):
        others = tuple(other for other in range(rest.ndim) if other != axis)
        if rest.size // rest.shape[axis] >= FEWEST_SAMPLES:  # a shorter line would take up its own fault
            levels += np.median(rest - levels, axis=others, keepdims=True)
    return view.offset + view.scale * levels


def _frame(constant: Array) -> Array:
    """The constant places on a line that is mostly constant. Such a line is taken to be meant."""
    frame = np.zeros_like(constant)
    for axis in range(1, constant.ndim):
        if constant.shape[axis] > 1:
            frame |= constant & (constant.mean(axis=axis, keepdims=True) >= 0.5)
    return frame


def _lively(view: Matrices, spread: Array) -> Array:
    """Whether a place's neighbours vary. By a geometric mean, so that one quiet neighbour says no."""
    return view.around(np.log(np.maximum(spread / (spread.mean() or 1), STILL))) > np.log(LIVELY)
