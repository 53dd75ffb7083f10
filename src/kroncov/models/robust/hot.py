"""Places that are bad in every sample: hot, cold or dead pixels. A learned mean would absorb them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from kroncov.models.inputs import some_samples
from kroncov.models.robust import events
from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.residuals import Residuals, deletion_residuals, roughness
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
CERTAIN = 50.0  # the score of a fault on which no chance can be put, such as a constant among varying values
CROWDED = 0.4  # of a place's departure; so large an echo counts even among sources, where it is usual
LIVELY = 0.25  # of the mean variance; beside quieter entries, such as a blank margin, a constant is no fault
PLAINLY = 7.0**2  # by so much an entry's squared error must favour a sound value over the fault
STILL = 1e-6  # of the mean variance; what a constant counts as


@dataclass(frozen=True)
class Places:
    """For each place of a sample: its score, on the scale of `ErrorScale.scores`, and what is wrong with it.

    That is its `shift` in the data's units, or the value at which it is `dead`, which is NaN elsewhere.
    A shift that `spreads` over its neighbours could be a real source, such as a star.
    """

    scores: Array
    shift: Array
    dead: Array
    spreads: Array

    @classmethod
    def fit(cls, view: Matrices, X: Array) -> Places:
        typical, spread = _trimmed_moments(some_samples(X, MOST_SAMPLES), view.scale)
        lowest = np.fmin.reduce(X, axis=0)
        constant = ~np.isnan(typical) & (np.fmax.reduce(X, axis=0) == lowest)
        frame = _frame(constant)
        if (np.isnan(typical) | frame).all():
            none = np.zeros(lowest.shape)
            return cls(none, none, none + np.nan, none > 0)
        dead = (constant & ~frame & _lively(view, spread))[0]
        typical = np.where(frame, np.nan, typical)
        scores, shift = _shifted(view, typical)
        scores, field = (
            np.maximum(scores[0], CERTAIN * dead),
            (typical - _line_levels(typical, view)) / view.scale,
        )
        # A source may saturate, and so be constant, but only by being bright.
        could_be = (scores > 1) & ~(dead & (shift <= 0))
        spreads = events.spreads(field, could_be, events.usual_echo(field))
        spreads |= events.spreads(field, could_be, usual=0, share=CROWDED)
        return cls(scores, shift[0], np.where(dead, lowest, np.nan), spreads[0])

    def sound(self, X: Array, residuals: Residuals, view: Matrices) -> Array:
        """The entries that plainly lack their place's fault, as before it began or after a repair."""
        errors = residuals.errors
        from_fault = ((errors.error - self.shift / view.scale) / errors.deviation) ** 2 / residuals.unit
        return np.where(np.isnan(self.dead), from_fault > PLAINLY + residuals.energy, self.dead != X)


def _trimmed_moments(X: Array, scale: Any) -> tuple[Array, Array]:
    """Each place's mean, which is NaN if it has too few values, and its variance over `scale` squared."""
    ordered = np.sort(X, axis=0)  # NaN goes last
    counts = np.count_nonzero(~np.isnan(ordered), axis=0, keepdims=True)
    ranks, trimmed = np.arange(len(ordered)).reshape(-1, *[1] * (X.ndim - 1)), np.ceil(TRIMMED * counts)
    kept = (ranks >= trimmed) & (ranks < counts - trimmed)
    size = np.where(counts >= FEWEST_SAMPLES, kept.sum(axis=0), np.nan)
    typical = ordered.sum(axis=0, where=kept) / size
    return typical, np.nan_to_num(np.sum(((ordered - typical) / scale) ** 2, axis=0, where=kept) / size)


def mended(view: Matrices, bad: Array) -> Matrices:
    """The view whose mean at the `bad` places is what the rest of its mean predicts."""
    if not bad.any():
        return view
    mean = (view.offset + view.scale * view.gaussian.mean)[None]
    expected = view.about(_line_levels(mean, view)).errors(mean, bad[None]).expected
    return view.about(np.where(bad, view.offset + view.scale * expected, mean)[0])


def _shifted(view: Matrices, typical: Array) -> tuple[Array, Array]:
    """The score and the shift of each place of the typical sample, against what its other places predict."""
    view = view.about(_line_levels(typical, view))
    residuals = deletion_residuals(view, typical, np.zeros(typical.shape, dtype=bool))
    variance = residuals.errors.deviation**2
    nearby = (
        np.maximum(view.among(residuals.trusted, residuals.energy, reach=2), 1) * residuals.unit * variance
    )
    usual = (
        nearby + ROUGHNESS * roughness(view, residuals) + OWN_ERROR * variance + MEAN_ERROR * variance.mean()
    )
    shift = residuals.errors.error.astype(float)
    return (shift**2 / usual / UNIT_RATIO) ** 2, shift * view.scale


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
