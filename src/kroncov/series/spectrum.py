"""A stationary Gaussian, in the Kronecker basis of Fourier waves over time and learned channel patterns.

Each pattern has a power spectrum of its own, which holds noise, slow drifts and cycles of any length.
Within each band of frequencies the patterns may also cohere, so that one channel can lag behind another.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d

from kroncov.gaussian.distribution import falling_eigh
from kroncov.series.diagonal import FastGaussian, rank_smoother
from kroncov.series.part import Part, interpolate
from kroncov.typing import Array

PADDING = 32  # Fourier waves join the table's ends, so a gap of this many steps or this fraction parts them
BANDWIDTH = 0.15  # a power is averaged over the frequencies within this fraction of its own
PEAK_COUNT = 40  # coefficients behind each estimate of a narrow peak that all patterns share
BAND_GROWTH = 0.5  # a band of coherence spans at least this fraction of its lowest frequency
NARROWEST_BAND = 2  # and at least this many frequencies for each channel
AVERAGED_SWEEPS = 2


@dataclass
class Spectrum(Part):
    noise: float = 3e-3  # added to every power, so that no direction is trusted without limit
    patterns: Any = None  # (channel, pattern)
    power: Any = None  # (frequency, pattern)
    edges: Any = None  # of the bands, as fractions of all frequencies
    coherence: Any = None  # (band, real or imaginary, pattern, pattern)

    ladders: ClassVar = {"noise": (3e-5, 3e-4, 3e-3, 0.02)}
    worth_tuning: ClassVar = ("noise",)
    sweep_range: ClassVar = (6, 12)

    def learn(self, table: Array, start: Array, rng: Generator, sweeps: int) -> Array:
        gaps, draw = _padded(table, start)
        self.power, means = None, [draw]
        for sweep in range(sweeps):
            self._estimate(fft.rfft(draw, axis=0, norm="ortho"))
            gaussian = self.gaussian(len(draw))
            draw = gaussian.draw(draw, gaps, rng.standard_normal(draw.shape, np.float32))
            if sweep >= sweeps - AVERAGED_SWEEPS:
                means.append(gaussian.mean(means[-1], gaps))
        return np.mean(means[1:], axis=0)[: len(table)]

    def fill(self, table: Array, start: Array, rng: Generator) -> Array:
        gaps, mean = _padded(table, start)
        gaussian = self.gaussian(len(mean))
        for _ in range(AVERAGED_SWEEPS):
            mean = gaussian.mean(mean, gaps)
        return mean[: len(table)]

    def gaussian(self, steps: int, dtype: Any = np.float32) -> FastGaussian:
        """The model for a table of so many steps, padding included."""
        count, U = steps // 2 + 1, self.patterns.astype(dtype)
        weights = (_rebinned(self.power, count) ** -0.5).astype(dtype)
        edges = np.rint(self.edges * count).astype(int)
        # The constant wave and the fastest have no phase, so each is a band of its own with a real precision.
        cuts = np.union1d(edges, [1, (steps + 1) // 2])
        bands = [slice(*ends) for ends in pairwise(cuts)]
        coherence = self.coherence[np.searchsorted(edges, cuts[:-1], "right") - 1]
        inverses = np.linalg.inv(coherence[:, 0] + 1j * coherence[:, 1])
        inverses.imag[2 * cuts[:-1] % steps == 0] = 0
        roots = np.linalg.cholesky(inverses).conj().mT
        inverses, roots = (matrices.astype(np.result_type(dtype, 1j)) for matrices in (inverses, roots))

        def back(Z: Array, matrices: Array) -> Array:
            for band, matrix in zip(bands, matrices, strict=True):
                Z[band] = Z[band] @ matrix
            Z *= weights
            return fft.irfft(Z, steps, axis=0, norm="ortho") @ U.T

        pooled = sum(
            R.real * (weights[band].T @ weights[band]) for band, R in zip(bands, inverses, strict=True)
        )
        return FastGaussian(
            precision=lambda x: back(fft.rfft(x @ U, axis=0, norm="ortho") * weights, inverses),
            root=lambda white: back(fft.rfft(white, axis=0, norm="ortho"), roots),
            diagonal=np.vecdot(U @ pooled, U) / count,
        )

    def _estimate(self, waves: Array) -> None:
        """The M step, from the Fourier coefficients of a completed table."""
        count, channels = waves.shape
        # Half whitened, so that neither the slowest waves nor the noise alone choose the patterns.
        balanced = waves if self.power is None else waves / self.power.mean(axis=1, keepdims=True) ** 0.25
        self.patterns = falling_eigh((balanced.conj().T @ balanced).real.astype(float))[1]
        Z = waves @ self.patterns
        self.power = _smooth_power(np.abs(Z) ** 2 + self.noise)
        Z /= np.sqrt(self.power)
        edges = _band_edges(count, NARROWEST_BAND * channels)
        # As many pseudo-observations of no coherence as there are channels.
        prior = channels * np.eye(channels)
        R = np.array(
            [(band.conj().T @ band + prior) / (len(band) + channels) for band in np.split(Z, edges[1:-1])]
        )
        self.edges, self.coherence = edges / count, np.stack([R.real, R.imag], axis=1)


def _padded(table: Array, start: Array) -> tuple[Array, Array]:
    """The gaps and the first completion, with the padding below them."""
    steps = fft.next_fast_len(len(table) + max(PADDING, len(table) // PADDING), real=True)
    padding = np.full((steps - len(table), table.shape[1]), np.nan)
    joined = interpolate(np.vstack([start, padding, start[:1]]))[:-1]
    return np.isnan(np.vstack([table, padding])), joined.astype(np.float32)


def _smooth_power(energy: Array) -> Array:
    """A separable fit, times the smoothed departure from it, times the peaks that all patterns share."""
    power = np.broadcast_to(energy.mean(axis=0), energy.shape)
    for _ in range(2):
        power = power * _over_nearby_frequencies(np.mean(energy / power, axis=1, keepdims=True))
        power = power * np.mean(energy / power, axis=0)
    power = power * (_over_nearby_frequencies(energy / power) @ rank_smoother(energy.shape[1]).T)
    width = 1 + 2 * (PEAK_COUNT // 2 // energy.shape[1])
    return power * uniform_filter1d(np.mean(energy / power, axis=1), width)[:, None]


def _over_nearby_frequencies(values: Array) -> Array:
    frequencies = np.arange(len(values))
    reach = (2 + BANDWIDTH * frequencies).astype(int)
    return _means_between(
        values, np.maximum(frequencies - reach, 0), np.minimum(frequencies + reach + 1, len(values))
    )


def _rebinned(power: Array, count: int) -> Array:
    """The power at `count` frequencies. Each takes the mean of those nearest, so that no peak is lost."""
    edges = np.clip((np.arange(count + 1) - 0.5) * (len(power) - 1) / (count - 1) + 1, 0, len(power)).astype(
        int
    )
    low = np.minimum(edges[:-1], len(power) - 1)
    return _means_between(power, low, np.maximum(edges[1:], low + 1))


def _means_between(values: Array, low: Array, high: Array) -> Array:
    """Means of rows low[n] to high[n] - 1. Sums run from the end, where powers are small, to keep digits."""
    tails = np.vstack([np.cumsum(values[::-1], axis=0)[::-1], np.zeros(values.shape[1])])
    return (tails[low] - tails[high]) / (high - low)[:, None]


def _band_edges(count: int, least: int) -> Array:
    edges = [0]
    while (edge := edges[-1] + max(least, int(BAND_GROWTH * edges[-1]))) < count - least / 2:
        edges.append(edge)
    return np.array([*edges, count])
