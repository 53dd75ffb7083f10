"""The dynamics of a table's departures from its usual day, or its usual week."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d

from kroncov.series.dynamics import Dynamics
from kroncov.series.period import FEWEST_CYCLES, fold, phase_of
from kroncov.typing import Array

WEEK = 7
POOLED_HARMONICS = 3  # one harmonic alone says too little of whether it is noise


@dataclass
class Anomalies(Dynamics):
    days: int = 1  # periods in the cycle that is taken off
    usual: Any = None  # (step of that cycle, channel)

    ladders: ClassVar = {"days": (1, WEEK)}
    worth_tuning: ClassVar = ("days",)

    def suits(self, steps: int) -> bool:
        return self.period is not None and steps >= FEWEST_CYCLES * self.days * self.period

    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        self.usual = usual_cycle(start, self.days * (self.period or 1))
        usual = self._repeated(len(table), 0)
        return usual + super().learn(table - usual, start - usual, rng, sweeps)

    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        return self.fill_at(table, start, rng, None)

    def fill_at(self, table: Array, start: Array, rng: Generator, offset: int | None) -> Array:
        usual = self._repeated(len(table), phase_of(table, self.usual, offset))
        return usual + super().fill(table - usual, start - usual, rng)

    def _repeated(self, steps: int, phase: int) -> Array:
        return self.usual[(phase + np.arange(steps)) % len(self.usual)]


def usual_cycle(table: Array, length: int) -> Array:
    """The mean cycle of a complete table, with each harmonic shrunk by the share of it that is noise."""
    cycles = fold(table, length)
    mean, count = np.nanmean(cycles, axis=0), len(table) // length
    waves, departures = fft.rfft(mean, axis=0), fft.rfft(cycles[:count] - mean, axis=1)
    noise = np.sum(np.abs(departures) ** 2, axis=0) / (max(count - 1, 1) * len(table) / length)
    ratio = uniform_filter1d(np.abs(waves) ** 2 / (noise + 1e-12), POOLED_HARMONICS, axis=0)
    return fft.irfft(waves * (1 - 1 / np.maximum(ratio, 1)), length, axis=0)
