"""What a fitted model says of one table, in the channels' own units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from kroncov.models.series.ensemble import Ensemble, Forecast
from kroncov.models.series.trend import Timeline
from kroncov.screening.table import Table, TableScreen
from kroncov.typing import Array


@dataclass
class Posterior:
    """`table` has the trusted readings at the steps of `line`. `constants` fills the columns of no group."""

    table: Array
    line: Timeline
    screen: TableScreen
    constants: Array
    members: list[tuple[Array, Ensemble, Forecast]]  # for each group, its columns first

    def fill(self) -> Array:
        return self.screen.values(self._at(0.0), self.table)

    def interval(self, level: float) -> tuple[Array, Array]:
        score = ndtri((1 + level) / 2)
        return self.screen.interval(self._at(0.0), self._at(-score), self._at(score), self.table)

    def draws(self, count: int, rng: Generator) -> Iterator[Array]:
        """Each entry follows the law of its intervals."""
        streams = [
            model.scores(self._columns[:, group], self.line, centre, rng)
            for group, model, (centre, _) in self.members
        ]
        for _ in range(count):
            yield self.screen.values(self._at(list(map(next, streams))), self.table)

    def answer(self, given: Table, values: Array, at_readings: float | None = None) -> Any:
        """Values at the steps of `line`, in the caller's container."""
        return replace(given, rows=np.searchsorted(self.line.steps, given.rows)).answer(values, at_readings)

    @cached_property
    def _columns(self) -> Array:
        return self.screen.columns(self.table)

    def _at(self, scores: float | list[Array]) -> Array:
        """The columns with each gap at a normal score: one for all, or an array for each group."""
        gaps = np.isnan(self._columns)
        columns = np.where(gaps, self.constants, self._columns)
        for number, (group, model, forecast) in enumerate(self.members):
            steps, channel = np.nonzero(gaps[:, group])
            score = scores[number] if isinstance(scores, list) else scores
            columns[steps, group[channel]] = model.values(score, forecast, channel)
        return columns
