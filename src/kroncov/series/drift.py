"""Dynamics that drift: each stretch of the table has its own, shrunk towards those of the whole."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from kroncov.series.dynamics import Dynamics
from kroncov.typing import Array

STRETCH = 1000  # steps; each overlaps half of the next. The whole table's dynamics count for as many again
LOCAL_SWEEPS = 2


@dataclass
class Drift(Dynamics):
    usual_moments: Any = None  # of the whole table, for one step
    usual_covariance: Any = None  # set in the copy that a stretch gets

    ladders: ClassVar = {}
    worth_tuning: ClassVar = ()
    sweep_range: ClassVar = (2, 2)  # the stretches add theirs

    def suits(self, steps: int) -> bool:
        return steps >= STRETCH

    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        return self.fill(table, super().learn(table, start, rng, sweeps), rng)

    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        """Each step blends the two stretches that hold it, by how near it is to their middles."""
        count = max(round(2 * len(table) / STRETCH), 1)
        places, filled = np.linspace(0, count, len(table)), np.zeros(table.shape)
        for middle in range(count + 1):
            weights = 1 - np.abs(places - middle)
            if len(rows := np.flatnonzero(weights >= 0)):
                local = replace(self, usual_covariance=self.covariance)
                mean = local._complete(table[rows], start[rows], rng, LOCAL_SWEEPS, learning=True)
                filled[rows] += weights[rows, None] * mean
        return filled

    def _moments(self, draws: list[Array], volatility: Array) -> Array:
        moments = super()._moments(draws, volatility)
        if self.usual_covariance is not None:
            return moments + STRETCH * self.usual_moments
        self.usual_moments = moments / len(volatility)
        return moments

    def _covariance(self, errors: Array) -> Array:
        own = super()._covariance(errors)
        if self.usual_covariance is None:
            return own
        return (len(errors) * own + STRETCH * self.usual_covariance) / (len(errors) + STRETCH)
