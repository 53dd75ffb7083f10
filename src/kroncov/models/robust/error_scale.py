"""How large an error is usual at each entry, and how rare a larger one is.

The model's own deviations do not know that errors are larger along an edge or in a storm. So the variance of
an entry's error is learned as a log-linear function of predictors from the other entries.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.robust import tail
from kroncov.models.robust.residuals import LARGE, Residuals, deletion_residuals, roughness, some
from kroncov.models.robust.view import View
from kroncov.screening.declarations import UNBOUNDED, Declared
from kroncov.screening.evidence import bounds_of
from kroncov.typing import Array

QUIET = 0.003  # added to a predictor, in units, so that its logarithm is finite in a flat region
FURTHEST_LEVEL = 3.0  # deviations; an expected value counts as no further out, so that its square stays tame
FREEDOM = 4.0  # the regression takes errors as Student's t with so many degrees, so bad entries barely count
SCORING_STEPS = 12
RIDGE = 3.0  # as if so many entries said that no predictor matters; it steadies small data
FLOOR = 0.5  # of the mean variance, added to each, so that a tiny slip in a flat region is no alarm
STRAY = 0.01  # of the entries, at each end; so many bad ones may lie beyond a bound


@dataclass(frozen=True)
class ErrorScale:
    """All that judges an error, once the model has given it.

    unit : a typical squared error, over the model's variance.
    places : the mean squared error at each place of a sample, or in each channel.
    level : the mean and the deviation of the expected values.
    bounds : the values at which the data saturates. To lie beyond one adds to an entry's error.
    weights, floor : the variance of an error is exp(weights @ predictors) + floor.
    scale, degrees : of the Student's t that the errors follow, once divided by their local deviations.
    """

    unit: float
    places: Array
    level: tuple[float, float]
    bounds: Array
    weights: Array
    floor: float
    scale: float
    degrees: float

    @classmethod
    def fit(cls, view: View, X: Array, known: Array) -> tuple[ErrorScale, Residuals, Array]:
        """Learn from all but the `known` faults. Also return the errors of X, and their `sizes`."""
        residuals, counted = deletion_residuals(view, X, known), ~(np.isnan(X) | known)
        chosen = some(counted)
        expected = residuals.errors.expected.take(chosen)
        level = float(expected.mean()), float(expected.std()) or 1.0
        capped = np.minimum(residuals.energy, LARGE) * counted
        # Each place starts from one typical error. The regression sees no entry's own error in its place's.
        totals, counts = capped.sum(axis=0) + 1, counted.sum(axis=0, dtype=capped.dtype) + 1
        predictors = _predictors(view, residuals, level, (totals - capped) / np.maximum(counts - 1, 1))
        sampled = np.stack(
            [np.ones(len(chosen)), *(predictor.take(chosen) for predictor in predictors)], axis=1
        )
        weights = _regress(sampled, residuals.energy.take(chosen))
        floor = FLOOR * float(np.exp(sampled @ weights).mean())
        bounds = _bounds(residuals.errors.values.take(chosen)) if view.has_one_scale else np.array(UNBOUNDED)
        sizes = _sizes(residuals, predictors, weights, floor, bounds)
        fitted = cls(
            residuals.unit, totals / counts, level, bounds, weights, floor, *tail.fit(sizes.take(chosen))
        )
        return fitted, residuals, sizes

    def sizes(self, view: View, residuals: Residuals) -> Array:
        """Each error, in local deviations."""
        return _sizes(
            residuals,
            _predictors(view, residuals, self.level, self.places),
            self.weights,
            self.floor,
            self.bounds,
        )

    def scores(self, sizes: Array) -> Array:
        """-log10 of the chance that a clean entry has so large an error."""
        return tail.surprise(sizes / self.scale, self.degrees)

    def size_at(self, chance: float) -> float:
        """The size that a clean entry exceeds with this chance."""
        return self.scale * tail.exceeded(chance, self.degrees)


def _predictors(view: View, residuals: Residuals, level: tuple[float, float], places: Array) -> list[Array]:
    """Each in the data's shape. None uses the entry itself, or a bad entry would excuse itself."""
    errors, capped = residuals.errors, np.minimum(residuals.energy, LARGE)
    observed, axes = ~np.isnan(errors.values), sample_axes(capped)
    totals, counts = (each.sum(axis=axes, keepdims=True, dtype=capped.dtype) for each in (capped, observed))
    squared_errors = [
        view.among(observed, capped, reach=1),
        view.among(observed, capped, reach=2),
        np.broadcast_to(places, capped.shape),
        (totals - capped + 1) / np.maximum(counts, 1),  # in the rest of the sample
        roughness(view, residuals) / (errors.deviation**2 * residuals.unit),
    ]
    height = np.clip((errors.expected - level[0]) / level[1], -FURTHEST_LEVEL, FURTHEST_LEVEL)
    return [*(np.log(np.maximum(each, 0) + QUIET) for each in squared_errors), height, height**2]


def _regress(predictors: Array, energy: Array) -> Array:
    """Fisher scoring for the log of the squared scale of a Student's t."""
    ridge = RIDGE * np.eye(predictors.shape[1])
    inverse = np.linalg.inv(predictors.T @ predictors * FREEDOM / (FREEDOM + 3) + ridge)
    weights = np.zeros(predictors.shape[1])
    for _ in range(SCORING_STEPS):
        ratio = (energy + QUIET**2) / np.exp(predictors @ weights)
        weights += inverse @ (
            predictors.T @ ((FREEDOM + 1) * ratio / (FREEDOM + ratio) - 1) - ridge @ weights
        )
    return weights


def _sizes(
    residuals: Residuals, predictors: list[Array], weights: Array, floor: float, bounds: Array
) -> Array:
    constant, *slopes = weights.tolist()
    variances = (
        np.exp(
            sum((slope * predictor for slope, predictor in zip(slopes, predictors, strict=True)), constant)
        )
        + floor
    )
    errors, (low, high) = np.sqrt(residuals.energy), bounds.tolist()
    if np.isfinite(bounds).any():
        beyond = np.fmax(np.fmax(low - residuals.errors.values, residuals.errors.values - high), 0)
        errors += beyond / (residuals.errors.deviation * residuals.unit**0.5)
    return errors / np.sqrt(variances)


def _bounds(values: Array) -> Array:
    """Those that the screening finds once the strays are gone, where more entries lie on one than beyond."""
    low, high = np.quantile(values, [STRAY, 1 - STRAY], method="nearest")
    bounds = np.array(bounds_of(values[(low <= values) & (values <= high)], Declared()))
    return np.where(np.mean(values == bounds[:, None], axis=1) > STRAY, bounds, UNBOUNDED)
