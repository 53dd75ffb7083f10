"""What a fitted model says of one table, in the channels' own units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from kroncov.screening.table import TableScreen
from kroncov.series.calibration import LEVEL
from kroncov.series.ensemble import Ensemble, Forecast
from kroncov.typing import Array


@dataclass
class Posterior:
    """`table` is on the regular grid, without the wild readings.

    `constants` fills the columns that are in no group.
    """

    table: Array
    screen: TableScreen
    constants: Array
    groups: Sequence[Array]
    ensembles: Sequence[Ensemble]
    forecasts: Sequence[Forecast]

    def fill(self) -> Array:
        return self.screen.values(self._at(0.0), self.table)

    def interval(self, level: float) -> tuple[Array, Array]:
        score = ndtri((1 + level) / 2)
        low, high = self.screen.interval(self._at(0.0), self._at(-score), self._at(score), self.table)
        return low, high

    def deviation(self) -> Array:
        """That of the normal law whose interval at LEVEL is as wide as this one's."""
        low, high = self.interval(LEVEL)
        return (high - low) / (2 * ndtri((1 + LEVEL) / 2))

    def draws(self, count: int, rng: Generator) -> Iterator[Array]:
        """Each entry follows the law of its intervals, and they move together as the dynamics say."""
        columns = self.screen.columns(self.table)
        members = zip(self._members(), self.forecasts, strict=True)
        scores = [
            model.scores(columns[:, group], centre, count, rng) for (group, model), (centre, _) in members
        ]
        for draw in range(count):
            drawn = self._at([each[draw] for each in scores])
            yield self.screen.values(drawn, self.table)

    def _members(self) -> Iterator[tuple[Array, Ensemble]]:
        return zip(self.groups, self.ensembles, strict=True)

    def _at(self, scores: float | list[Array]) -> Array:
        """The columns with each gap at a normal score: one for all, or an array for each group."""
        columns = self.screen.columns(self.table)
        gaps = np.isnan(columns)
        np.copyto(columns, self.constants, where=gaps)
        for number, (group, model) in enumerate(self._members()):
            centre, deviation = self.forecasts[number]
            error = model.calibration.error_at(scores[number] if isinstance(scores, list) else scores)
            steps, channel = np.nonzero(gaps[:, group])
            columns[steps, group[channel]] = model.scale.natural(centre + error * deviation, channel)
        return columns
