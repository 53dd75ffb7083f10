"""The table folded into (day, slot, channel), under a Gaussian that is diagonal in a basis of all three.

A day is one period, whatever its length. The basis of days says which days are alike. It costs their number
cubed and knows no other day, so a long table is cut into stretches, and a new table gets a basis of its own.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from kroncov.gaussian import KroneckerBasis
from kroncov.gaussian.distribution import falling_eigh
from kroncov.gaussian.tensors import along_axes, gram
from kroncov.series.diagonal import FastGaussian, rank_smoother
from kroncov.series.part import Part
from kroncov.series.period import fold, mean_day, phase_of
from kroncov.typing import Array

MOST_DAYS = 64  # in a stretch
FEWEST_DAYS = 4
LONGEST_PERIOD = 400  # a basis of more slots has too many numbers to learn
SMALLEST_VARIANCE = 1e-5
AVERAGED = (1, 5, 9, 13)  # the sweeps, counted from the last, whose means are averaged
START_NOISE = 0.5  # of the departures from the mean day, so that the first gaps do not look noiseless


@dataclass
class Seasons(Part):
    whitening: float = 0.0  # how far the other axes are whitened before an axis's basis is estimated
    bases: Any = None  # of the slots and of the channels, from the last stretch
    usual_day: Any = None

    ladders: ClassVar = {"whitening": (0.0, 0.6)}
    worth_tuning: ClassVar = ("whitening",)
    sweep_range: ClassVar = (40, 40)  # it starts from the mean day, not from another part's completion

    def suits(self, steps: int) -> bool:
        return self.period is not None and self.period <= min(LONGEST_PERIOD, steps / FEWEST_DAYS)

    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        filled = []
        for days in self._stretches(table):
            mean, basis = self._complete(days, rng, sweeps, learning=True)
            filled.append(mean)
        self.bases, self.usual_day = basis.axes[1:], mean.mean(axis=0)
        return np.concatenate(filled).reshape(-1, table.shape[1])[: len(table)]

    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        return self.fill_at(table, start, rng, None)

    def fill_at(self, table: Array, start: Array, rng: Generator, offset: int | None) -> Array:
        """The usual day of the fit joins each stretch, so that even part of a day has a pattern."""
        phase = phase_of(table, self.usual_day, offset)
        aligned = np.vstack([np.full((phase, table.shape[1]), np.nan), table])
        stretches = (np.concatenate([self.usual_day[None], days]) for days in self._stretches(aligned))
        filled = [self._complete(days, rng, self.sweeps(table), learning=False)[0][1:] for days in stretches]
        return np.concatenate(filled).reshape(-1, table.shape[1])[phase : len(aligned)]

    def _stretches(self, table: Array) -> list[Array]:
        days = fold(table, self.period)
        return np.array_split(days, -(-len(days) // MOST_DAYS))

    def _complete(
        self, days: Array, rng: Generator, sweeps: int, learning: bool
    ) -> tuple[Array, KroneckerBasis]:
        """EM on one stretch. Unless it is `learning`, the bases of slots and channels stay as they are."""
        gaps, usual = np.isnan(days), mean_day(days)
        spread = np.sqrt(np.nansum((days - usual) ** 2, axis=(0, 1)) / (np.sum(~gaps, axis=(0, 1)) + 1))
        draw = np.where(gaps, usual + START_NOISE * spread * rng.standard_normal(days.shape), days)
        draw = draw.astype(np.float32)
        axes = [np.eye(side, dtype=np.float32) for side in days.shape]
        if not learning:
            axes[1:] = self.bases
        spectrum = np.ones_like(draw)
        means: list[Array] = []
        for left in range(sweeps, 0, -1):
            Z = KroneckerBasis(*axes).rotate(draw)
            for axis in range(days.ndim if learning else 1):
                balanced = Z / spectrum.mean(axis=axis, keepdims=True) ** (self.whitening / 2)
                turn = falling_eigh(gram(balanced, axis).astype(float))[1]
                axes[axis] = axes[axis] @ turn.astype(np.float32)
            basis = KroneckerBasis(*axes)
            spectrum = _smooth_spectrum(basis.rotate(draw) ** 2 + SMALLEST_VARIANCE)
            gaussian = kronecker_gaussian(basis, spectrum)
            draw = gaussian.draw(draw, gaps, rng.standard_normal(draw.shape, np.float32))
            if left in AVERAGED:
                means.append(gaussian.mean(means[-1] if means else draw, gaps))
        return np.mean(means, axis=0), basis


def kronecker_gaussian(basis: KroneckerBasis, spectrum: Array) -> FastGaussian:
    weights = 1 / spectrum
    return FastGaussian(
        precision=lambda x: basis.apply(weights, x),
        root=lambda white: basis.unrotate(white * np.sqrt(weights)),
        diagonal=basis.diagonal(weights),
    )


def _smooth_spectrum(energy: Array) -> Array:
    """A separable fit to the energy in each direction, times the smoothed departure from it."""
    separable = np.ones_like(energy)
    for axis in [*range(energy.ndim)] * 2:
        others = tuple(other for other in range(energy.ndim) if other != axis)
        separable *= np.mean(energy / separable, axis=others, keepdims=True)
    return separable * along_axes([rank_smoother(side) for side in energy.shape], energy / separable)
