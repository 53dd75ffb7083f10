"""Places that are bad in every sample: hot, cold or dead pixels. A learned mean would absorb them."""

import numpy as np

from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.suspects import peel
from kroncov.typing import Array

FEWEST_SAMPLES = 5  # with fewer, a mean absorbs little, and the search for spikes finds such places
MOST_SAMPLES = 100  # enough for a median
SAMPLE_SHARE = 0.25  # of one sample's error variance; a shift must matter against that, not only be certain
RATIO_PER_SCORE = 6.0  # a squared shift of 18 usual ones scores 3; clean data rarely has one above 12
DEAD_SCORE = 50.0  # no chance can be put on a constant among varying values, so this is simply high
LIVELY = 0.25  # of the mean variance; beside quieter entries, such as a blank margin, a constant is no fault


def hot_scores(view: Matrices, X: Array) -> Array:
    """A score for each place of a sample, on the scale of `Yardstick.scores`."""
    if len(X) < FEWEST_SAMPLES:
        return np.zeros(X.shape[1:])
    ordered = np.sort(X[:: -(-len(X) // MOST_SAMPLES)], axis=0)  # NaN goes last
    counts = np.count_nonzero(~np.isnan(ordered), axis=0)[None]
    lower, median, upper = (np.take_along_axis(ordered, (counts - 1).clip(0) * n // 4, 0) for n in (1, 2, 3))
    median = np.where(counts >= FEWEST_SAMPLES, median, np.nan)
    if np.isnan(median).all():
        return np.zeros(X.shape[1:])
    constant = (counts >= FEWEST_SAMPLES) & (np.fmax.reduce(X, axis=0) == np.fmin.reduce(X, axis=0))
    dead = _dead(view, constant, np.nan_to_num((upper - lower) / view.scale) ** 2)
    return np.maximum(_shifted(view, median), DEAD_SCORE * dead)[0]


def _shifted(view: Matrices, median: Array) -> Array:
    """How far each place of the median sample is from what its other places predict."""
    view = view.about(_line_levels(median, view))
    peeled = peel(view, median, np.zeros(median.shape, dtype=bool))
    nearby = view.among(peeled.trusted, peeled.energy, reach=2)
    usual = np.maximum(nearby, 1) + SAMPLE_SHARE / peeled.unit
    return peeled.energy / usual / RATIO_PER_SCORE


def _line_levels(median: Array, view: Matrices) -> Array:
    """A level for each position of each axis, added up, so that a station's own level is no fault."""
    rest = np.ma.masked_invalid((median[0] - view.offset) / view.scale)
    levels = np.full(rest.shape, np.ma.median(rest))
    for axis in range(rest.ndim):
        others = tuple(other for other in range(rest.ndim) if other != axis)
        if rest.size // rest.shape[axis] >= FEWEST_SAMPLES:  # a shorter line would take up its own fault
            levels += np.ma.filled(np.ma.median(rest - levels, axis=others, keepdims=True), 0)
    return view.offset + view.scale * levels


def _dead(view: Matrices, constant: Array, spread: Array) -> Array:
    """Constant places among lively ones, unless a line through them is mostly constant, as a frame is."""
    dead = constant & (view.around(spread) > LIVELY * spread.mean()) & (view.around(constant * 1.0) < 0.5)
    for axis in range(1, constant.ndim):
        dead &= (constant.shape[axis] == 1) | (constant.mean(axis=axis, keepdims=True) < 0.5)
    return dead
