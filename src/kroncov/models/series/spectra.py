"""Two Gaussians with a free, smooth spectrum in a learned Kronecker basis, fitted by EM with one draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.linalg import helmert
from scipy.ndimage import uniform_filter1d

from kroncov.gaussian import KroneckerBasis
from kroncov.gaussian.distribution import falling_eigh
from kroncov.gaussian.matrix_free import MatrixFree, diagonal_in, stationary
from kroncov.gaussian.tensors import along_axes, gram
from kroncov.interpolation import interpolate
from kroncov.models.series.cycle import fold
from kroncov.typing import Array

NOISE = 2e-3  # added to the power of every wave, so that no direction is trusted without limit
BANDWIDTH = 0.15  # a power is averaged over the frequencies within this fraction of its own
PEAK_COUNT = 40  # coefficients behind each estimate of a narrow peak that all patterns share
RANK_WIDTH = 0.45  # directions share a variance if the logarithms of their ranks differ by about this
SWEPT_ENTRIES = (
    10_000_000  # of the seasons' EM, between 10 and 40 sweeps; the spectrum needs a quarter of them
)
MOST_DAYS = 96  # in a stretch, since the basis of days costs their number cubed


@dataclass
class Spectrum:
    """Fourier waves over time, by patterns over the channels. It holds cycles of any length, and delays."""

    patterns: Any = None  # (channel, pattern)
    power: Any = None  # (frequency, pattern)
    edges: Any = None  # of the bands, as fractions of all frequencies
    coherence: Any = None  # (band, real or imaginary, pattern, pattern)

    def complete(self, table: Array, start: Array, rng: Generator, phase: int) -> Array:
        """Waves join the table's ends, so a gap is put between them."""
        steps = fft.next_fast_len(len(table) + 32 + len(table) // 32, real=True)
        padding = np.full((steps - len(table), table.shape[1]), np.nan)
        gaps = np.isnan(np.vstack([table, padding]))
        mean = draw = interpolate(np.vstack([start, padding, start[:1]]))[:-1].astype(np.float32, "C")
        sweeps, means = _sweeps(table) // 4 if self.power is None else 0, []
        for left in range(max(sweeps, 2), 0, -1):
            if sweeps:
                self._estimate(fft.rfft(draw, axis=0, norm="ortho"))
            gaussian = self.gaussian(steps)
            if sweeps and left > 1:
                draw = gaussian.conditional(draw, gaps, rng.standard_normal(draw.shape, np.float32))
            if left <= 2:
                means.append(mean := gaussian.conditional(mean, gaps, steps=60))
        return np.mean(means, axis=0)[: len(table)]

    def gaussian(self, steps: int, dtype: Any = np.float32) -> MatrixFree:
        """In a table of another length, a frequency takes the mean of those nearest, to lose no peak."""
        count, known = steps // 2 + 1, len(self.power)
        ends = np.clip((np.arange(count + 1) - 0.5) * (known - 1) / (count - 1) + 1, 0, known).astype(int)
        low = np.minimum(ends[:-1], known - 1)
        power = _means_between(self.power, low, np.maximum(ends[1:], low + 1))
        coherence = self.coherence[:, 0] + 1j * self.coherence[:, 1]
        return stationary(
            steps, self.patterns, power, np.rint(self.edges * count).astype(int), coherence, dtype
        )

    def _estimate(self, waves: Array) -> None:
        count, channels = waves.shape
        # Half whitened, so that neither the slowest waves nor the noise alone choose the patterns.
        balanced = waves if self.power is None else waves / self.power.mean(axis=1, keepdims=True) ** 0.25
        self.patterns = falling_eigh((balanced.conj().T @ balanced).real.astype(float))[1]
        Z = waves @ self.patterns
        self.power, edges = _smooth_power(np.abs(Z) ** 2 + NOISE), [0]
        while (edge := edges[-1] + max(2 * channels, edges[-1] // 2)) < count - channels:
            edges.append(edge)
        # Each band has as many pseudo-observations of no coherence as there are channels.
        bands, prior = np.split(Z / np.sqrt(self.power), edges[1:]), channels * np.eye(channels)
        R = np.array([(band.conj().T @ band + prior) / (len(band) + channels) for band in bands])
        self.edges, self.coherence = np.r_[edges, count] / count, np.stack([R.real, R.imag], axis=1)


@dataclass
class Seasons:
    """The table folded to (day, slot, channel), where a day is one period.

    Each table learns its own basis of days, which says which are alike. `independent` days have none, and
    spend all their evidence on the slots and channels.
    """

    period: int
    independent: bool
    bases: Any = None  # of the slots and of the channels, from the last stretch
    usual: Any = None  # (slot, channel)

    def complete(self, table: Array, start: Array, rng: Generator, phase: int) -> Array:
        """The fit's usual day joins each stretch of a later table, to give part of a day a pattern."""
        known, phase = [] if self.usual is None else [self.usual], phase % self.period
        days = fold(np.pad(table, ((phase, 0), (0, 0)), constant_values=np.nan), self.period)
        filled = [
            self._stretch(np.array([*known, *stretch]), rng, _sweeps(table), not known)[len(known) :]
            for stretch in np.array_split(days, -(-len(days) // MOST_DAYS))
        ]
        return np.concatenate(filled).reshape(-1, table.shape[1])[phase : phase + len(table)]

    def _stretch(self, days: Array, rng: Generator, sweeps: int, learning: bool) -> Array:
        """EM from the mean day, with noise, so that the first gaps do not look noiseless."""
        noise, steps = (3, 8) if self.independent else (2, 20)  # a basis of days follows its start more
        gaps, counts = np.isnan(days), np.sum(~np.isnan(days), axis=0)
        usual = np.nansum(days, axis=0) + interpolate(np.ma.masked_invalid(days).mean(0).filled(np.nan))
        usual /= counts + 1
        spread = np.sqrt(np.nansum((days - usual) ** 2, axis=(0, 1)) / (counts.sum(axis=0) + 1))
        draw = np.where(gaps, usual + spread / noise * rng.standard_normal(days.shape), days).astype(
            np.float32
        )
        axes = [helmert(len(days), full=True).T, *(self.bases or map(np.eye, days.shape[1:]))]
        basis, spectrum = KroneckerBasis(*axes).astype(np.float32), np.ones_like(draw)
        means: list[Array] = []
        for left in range(sweeps, 0, -1):
            Z, axes = basis.rotate(draw), list(basis.axes)
            for axis in range(self.independent, 3 if learning else 1):
                balanced = Z / spectrum.mean(axis=axis, keepdims=True) ** 0.5 if self.independent else Z
                axes[axis] = axes[axis] @ falling_eigh(gram(balanced, axis).astype(float))[1]
            basis = KroneckerBasis(*axes).astype(np.float32)
            energy = basis.rotate(draw) ** 2 + 1e-5
            if self.independent and len(days) > 1:
                energy[1:] = energy[1:].mean(axis=0)
            spectrum = _smooth_spectrum(energy)
            gaussian = diagonal_in(basis, spectrum)
            draw = gaussian.conditional(draw, gaps, rng.standard_normal(draw.shape, np.float32), steps=steps)
            if left % 4 == 1 and left <= sweeps / 3:
                means.append(gaussian.conditional(means[-1] if means else draw, gaps, steps=60))
        if learning:
            self.bases, self.usual = basis.axes[1:], np.mean(means, axis=(0, 1))
        return np.mean(means, axis=0)


def _sweeps(table: Array) -> int:
    return int(np.clip(SWEPT_ENTRIES // table.size, 10, 40))


def _smooth_spectrum(energy: Array) -> Array:
    """A separable fit to the energy in each direction, times the smoothed departure from it."""
    separable = np.ones_like(energy)
    for axis in [0, 1, 2] * 2:
        separable *= np.mean(energy / separable, axis=(axis - 2, axis - 1), keepdims=True)
    return separable * along_axes([_rank_smoother(side) for side in energy.shape], energy / separable)


def _smooth_power(energy: Array) -> Array:
    """The same for waves, times the peaks that all patterns share."""
    count, channels = energy.shape
    waves, power = np.arange(count), np.broadcast_to(energy.mean(axis=0), energy.shape)
    reach = (2 + BANDWIDTH * waves).astype(int)
    nearby = np.maximum(waves - reach, 0), np.minimum(waves + reach + 1, count)
    for _ in range(2):
        power = power * _means_between(np.mean(energy / power, axis=1, keepdims=True), *nearby)
        power = power * np.mean(energy / power, axis=0)
    power = power * (_means_between(energy / power, *nearby) @ _rank_smoother(channels).T)
    return power * uniform_filter1d(np.mean(energy / power, axis=1), PEAK_COUNT // channels | 1)[:, None]


def _rank_smoother(side: int) -> Array:
    """Row r averages over the ranks near r. The leading few directions keep variances of their own."""
    ranks = np.log1p(np.arange(side))
    weights = np.exp(-((np.subtract.outer(ranks, ranks) / RANK_WIDTH) ** 2) / 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _means_between(values: Array, low: Array, high: Array) -> Array:
    """Means of rows low[n] to high[n] - 1. Sums run from the end, where powers are small, to keep digits."""
    tails = np.vstack([np.cumsum(values[::-1], axis=0)[::-1], np.zeros(values.shape[1])])
    return (tails[low] - tails[high]) / (high - low)[:, None]
