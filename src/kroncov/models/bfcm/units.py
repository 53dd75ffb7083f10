"""From the user's samples to those that the priors are meant for, and from the factors back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from kroncov.chunks import Chunks, MapChunks
from kroncov.gaussian import Completion
from kroncov.gaussian.tensors import margin
from kroncov.models.axes import essential_shape, for_each_axis
from kroncov.models.bfcm.factors import Factor, Factors
from kroncov.models.bfcm.moments import Samples
from kroncov.models.inputs import Summary, summarise
from kroncov.typing import Array, Shape


@dataclass(frozen=True)
class Units:
    """A fit sees entries of variance 1 about `centre`, no axis of length 1, and only the `seen` lines.

    The likelihood says nothing of a row or column that no sample shows.
    """

    shape: Shape
    summary: Summary
    centre: float
    seen: list[Array]

    @classmethod
    def of(cls, X: Any, centred: bool, map_chunks: MapChunks | None = None) -> Units:
        summary = summarise(Chunks(X, _essential, map_chunks))
        seen = [margin(summary.counts, axis) > 0 for axis in range(summary.counts.ndim)]
        return cls(X.shape[1:], summary, summary.centre if centred else 0.0, seen)

    def samples(self, X: Any, seed: int, map_chunks: MapChunks | None = None) -> Samples:
        chunks = Chunks(X, self.standardised, map_chunks)
        return Samples(chunks, self.summary.counts[np.ix_(*self.seen)], seed)

    def standardised(self, X: Array, first: int = 0) -> Completion:
        X = _essential(X, first).X
        for axis, lines in enumerate(self.seen, start=1):
            X = X if lines.all() else X.compress(lines, axis)
        return Completion(np.subtract(X, self.centre, dtype=float) / np.sqrt(self.summary.variance), first)

    def start(self) -> Factors:
        summary = self.summary
        spread = np.average((summary.means - self.centre) ** 2 / summary.variance, weights=summary.counts)
        return Factors.white(tuple(map(np.count_nonzero, self.seen)), 1 + spread)

    def undo(self, factors: Factors, most_inflation: float) -> Factors:
        """In the data's shape and units. The first axis carries the scale.

        Pseudo-lines count in the divisor of a covariance but add almost nothing to its sum of squares. So the
        variances are scaled back up by `most_inflation`, though never past the variance of the data.
        """
        factors, summary = factors.extended(self.seen), self.summary
        room = summary.overall / summary.variance / (factors.signal.mean() + factors.noise)
        variance = np.clip(room, 1, most_inflation) * summary.variance
        units = [side.values.mean() for side in factors.sides]
        sides = [side.scaled(1 / unit) for side, unit in zip(factors.sides, units, strict=True)]
        first, *others = for_each_axis(sides, self.shape, Factor(np.ones(1), np.ones((1, 1))))
        mean = (self.centre + np.sqrt(summary.variance) * factors.mean).reshape(self.shape)
        return Factors(mean, (first.scaled(variance * np.prod(units)), *others), variance * factors.noise)


def _essential(X: Array, first: int) -> Completion:
    return Completion(X.reshape(len(X), *essential_shape(X.shape[1:])), first)
