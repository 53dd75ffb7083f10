"""How large an error is usual at each entry, and how rare a larger one is.

The model's own deviations do not know that errors are larger along an edge or in a storm. So the variance of
an entry's error is learned as a log-linear function of clues from the other entries.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.robust import tail
from kroncov.models.robust.suspects import SUSPECT, Peeled, peel, roughness, some
from kroncov.models.robust.view import View
from kroncov.screening.declarations import UNBOUNDED
from kroncov.typing import Array

QUIET = 0.003  # added to a clue, in units, so that its logarithm is finite in a flat region
FURTHEST_LEVEL = 3.0  # deviations; an expected value counts as no further out, so that its square stays tame
FREEDOM = 4.0  # the regression takes errors as Student's t with so many degrees, so bad entries barely count
SCORING_STEPS = 12
RIDGE = 3.0  # as if so many entries said that no clue matters; it steadies small data
FLOOR = 0.5  # of the mean variance, added to each, so that a tiny slip in a flat region is no alarm
PILE = np.array([0.01, 0.03])  # where these two quantiles coincide, the data saturates there
PILE_WIDTH = 1e-3  # of the data's range


@dataclass(frozen=True)
class Yardstick:
    """All that judges an error, once the model has given it.

    unit : a typical squared error, over the model's variance.
    places : the mean squared error at each place of a sample, or in each channel.
    level : the mean and the deviation of the expected values.
    bounds : the values at which the data saturates. To lie beyond one adds to an entry's error.
    weights, floor : the variance of an error is exp(weights @ clues) + floor.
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
    def fit(cls, view: View, X: Array, known: Array) -> tuple[Yardstick, Peeled, Array]:
        """Learn from all but the `known` faults. Also return the errors of X, and their `sizes`."""
        peeled, counted = peel(view, X, known), ~(np.isnan(X) | known)
        chosen = some(counted)
        expected = peeled.errors.expected.take(chosen)
        level = float(expected.mean()), float(expected.std()) or 1.0
        capped = np.minimum(peeled.energy, SUSPECT) * counted
        # Each place starts from one typical error. The regression sees no entry's own error in its place's.
        totals, counts = capped.sum(axis=0) + 1, counted.sum(axis=0, dtype=capped.dtype) + 1
        clues = _clues(view, peeled, level, (totals - capped) / np.maximum(counts - 1, 1))
        sampled = np.stack([np.ones(len(chosen)), *(clue.take(chosen) for clue in clues)], axis=1)
        weights = _regress(sampled, peeled.energy.take(chosen))
        floor = FLOOR * float(np.exp(sampled @ weights).mean())
        bounds = _saturation(peeled.errors.values.take(chosen)) if view.has_one_scale else np.array(UNBOUNDED)
        sizes = _sizes(peeled, clues, weights, floor, bounds)
        fitted = cls(
            peeled.unit, totals / counts, level, bounds, weights, floor, *tail.fit(sizes.take(chosen))
        )
        return fitted, peeled, sizes

    def sizes(self, view: View, peeled: Peeled) -> Array:
        """Each error, in local deviations."""
        return _sizes(
            peeled, _clues(view, peeled, self.level, self.places), self.weights, self.floor, self.bounds
        )

    def scores(self, sizes: Array) -> Array:
        """-log10 of the chance that a clean entry has so large an error."""
        return tail.surprise(sizes / self.scale, self.degrees)

    def size_at(self, chance: float) -> float:
        """The size that a clean entry exceeds with this chance."""
        return self.scale * tail.exceeded(chance, self.degrees)


def _clues(view: View, peeled: Peeled, level: tuple[float, float], places: Array) -> list[Array]:
    """Each in the data's shape. None uses the entry itself, or a bad entry would excuse itself."""
    errors, capped = peeled.errors, np.minimum(peeled.energy, SUSPECT)
    observed, axes = ~np.isnan(errors.values), sample_axes(capped)
    totals, counts = (each.sum(axis=axes, keepdims=True, dtype=capped.dtype) for each in (capped, observed))
    squared_errors = [
        view.among(observed, capped, reach=1),
        view.among(observed, capped, reach=2),
        np.broadcast_to(places, capped.shape),
        (totals - capped + 1) / np.maximum(counts, 1),  # in the rest of the sample
        roughness(view, peeled) / (errors.deviation**2 * peeled.unit),
    ]
    height = np.clip((errors.expected - level[0]) / level[1], -FURTHEST_LEVEL, FURTHEST_LEVEL)
    return [*(np.log(np.maximum(each, 0) + QUIET) for each in squared_errors), height, height**2]


def _regress(clues: Array, energy: Array) -> Array:
    """Fisher scoring for the log of the squared scale of a Student's t."""
    ridge = RIDGE * np.eye(clues.shape[1])
    inverse = np.linalg.inv(clues.T @ clues * FREEDOM / (FREEDOM + 3) + ridge)
    weights = np.zeros(clues.shape[1])
    for _ in range(SCORING_STEPS):
        ratio = (energy + QUIET**2) / np.exp(clues @ weights)
        weights += inverse @ (clues.T @ ((FREEDOM + 1) * ratio / (FREEDOM + ratio) - 1) - ridge @ weights)
    return weights


def _sizes(peeled: Peeled, clues: list[Array], weights: Array, floor: float, bounds: Array) -> Array:
    constant, *slopes = weights.tolist()
    variances = (
        np.exp(sum((slope * clue for slope, clue in zip(slopes, clues, strict=True)), constant)) + floor
    )
    errors, (low, high) = np.sqrt(peeled.energy), bounds.tolist()
    if np.isfinite(bounds).any():
        beyond = np.fmax(np.fmax(low - peeled.errors.values, peeled.errors.values - high), 0)
        errors += beyond / (peeled.errors.deviation * peeled.unit**0.5)
    return errors / np.sqrt(variances)


def _saturation(values: Array) -> Array:
    ends = np.quantile(values, [PILE, 1 - PILE])
    piled = np.ptp(ends, axis=1) < PILE_WIDTH * np.ptp(ends)
    return np.where(piled, ends[:, 0], UNBOUNDED)
