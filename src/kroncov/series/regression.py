"""Each channel regressed on the others, with its residuals carried into the gaps.

EM hardly moves a channel that is mostly missing away from its first completion. A regression sees the
channel's readings alone, so it gives the other parts a start that is nearly right.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from kroncov.series.part import Part, interpolate
from kroncov.series.rehearsal import gap_edges
from kroncov.typing import Array

RIDGE_PER_CHANNEL, RIDGE_PER_READING = 0.1, 0.003
MEMORY_RANGE = (0.01, 0.999)


@dataclass
class Regression(Part):
    slopes: Any = None  # (channel, the channels and a constant)
    memory: Any = None  # the correlation of a channel's residuals, one step apart

    sweep_range: ClassVar = (2, 2)

    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        channels = table.shape[1]
        self.slopes, self.memory = np.zeros((channels, channels + 1)), np.zeros(channels)
        return self._complete(table, sweeps, learning=True)

    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        return self._complete(table, self.sweeps(table), learning=False)

    def _complete(self, table: Array, sweeps: int, learning: bool) -> Array:
        design = np.column_stack([interpolate(table), np.ones(len(table))])
        products = design.T @ design
        for channel in np.tile(np.argsort(np.isnan(table).sum(axis=0), kind="stable")[::-1], sweeps):
            gaps = np.isnan(table[:, channel])
            if learning:
                unseen = design[gaps]
                self.slopes[channel] = _regress(products - unseen.T @ unseen, channel)
            predicted = design @ self.slopes[channel]
            residuals = table[:, channel] - predicted
            if learning:
                self.memory[channel] = _memory(residuals)
            design[gaps, channel] = predicted[gaps] + bridged(residuals, self.memory[channel])
            products[channel] = products[:, channel] = design[:, channel] @ design
        return np.ascontiguousarray(design[:, :-1])


def _regress(products: Array, channel: int) -> Array:
    others, slopes = np.arange(len(products)) != channel, np.zeros(len(products))
    ridge = RIDGE_PER_CHANNEL * len(products) + RIDGE_PER_READING * products[-1, -1]
    inner = products[np.ix_(others, others)] + ridge * np.eye(len(products) - 1)
    slopes[others] = np.linalg.solve(inner, products[others, channel])
    return slopes


def _memory(residuals: Array) -> float:
    """From successive readings, at their usual distance."""
    steps = np.flatnonzero(~np.isnan(residuals))
    if len(steps) < 2:
        return MEMORY_RANGE[0]
    seen = residuals[steps]
    correlation = 1 - np.mean(np.diff(seen) ** 2) / (2 * np.mean(seen**2) + 1e-12)
    return float(np.clip(correlation, *MEMORY_RANGE) ** (1 / np.median(np.diff(steps))))


def bridged(values: Array, memory: float) -> Array:
    """The conditional mean at the gaps of an autoregression of one lag."""
    gaps = np.isnan(values)
    steps, padded = np.flatnonzero(gaps), np.append(values, 0.0)
    before, after = (edges[gaps, 0] for edges in gap_edges(gaps[:, None]))
    back = np.where(before < 0, 0, memory ** (steps - before))
    ahead = np.where(after == len(values), 0, memory ** (after - steps))
    pulls = back * (1 - ahead**2) * padded[before] + ahead * (1 - back**2) * padded[after]
    return pulls / (1 - (back * ahead) ** 2)
