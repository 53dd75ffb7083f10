"""An orthonormal basis of waves for a (time, y, x) cube: the modes of the Laplacian along each axis."""

import numpy as np
from scipy import fft, linalg

from kroncov.typing import Array, Shape

LONG = 128  # frames; with fewer, a product with their modes is quicker than a cosine transform


class WaveBasis:
    """Cosines over space, or whole waves along an x that `wraps`, and the modes of the `times`.

    Coefficients are (mode in time, wave in space), each axis from the slowest to the fastest. The modes of
    evenly spaced times are cosines. Those of others change most freely across the longest intervals.
    """

    def __init__(self, shape: Shape, times: Array, wraps: bool = False) -> None:
        self.shape, self.wraps = shape, wraps
        rows, cols = np.arange(shape[1]), np.arange(shape[2])
        cols = 2 * np.minimum(cols, shape[2] - cols) if wraps else cols
        longest = max(shape[1:])
        # In half cycles along the longer side, so that a wavelength has one number along both axes.
        self.wavenumbers = rows * longest / shape[1], cols * longest / shape[2]
        on_grid = (np.sin(np.pi / 2 * k / longest) * 2 / np.pi * longest for k in self.wavenumbers)
        radius = np.hypot.outer(*on_grid).ravel()
        self._order = np.argsort(radius, kind="stable")
        self._places, self.radius = np.argsort(self._order), radius[self._order]
        steps = np.diff(times)
        shortest = np.median(steps[steps > 0]) / 10 if steps.any() else 1  # a time may come twice
        links = 1 / steps.clip(shortest)
        self._modes = None
        if len(times) < LONG or not np.allclose(links, links[0], rtol=0.15, atol=0):  # months count as even
            self._modes = linalg.eigh_tridiagonal(np.r_[links, 0] + np.r_[0, links], -links)[1]

    def rotate(self, cube: Array) -> Array:
        return self.in_time(self.sorted(self.in_space(cube)))

    def unrotate(self, coefficients: Array) -> Array:
        return self.in_space(self.on_grid(self.in_time(coefficients, back=True)), back=True)

    def in_space(self, cube: Array, back: bool = False) -> Array:
        """Each frame's coefficients, as (time, wave along y, wave along x), or the way `back`."""
        cube = (fft.idctn if back else fft.dctn)(cube, axes=(1,) if self.wraps else (1, 2), norm="ortho")
        if self.wraps:  # Hartley's transform: Fourier's in real numbers, and its own inverse
            waves = fft.fft(cube, norm="ortho")
            return waves.real - waves.imag
        return cube

    def in_time(self, frames: Array, back: bool = False) -> Array:
        if self._modes is None:
            return (fft.idct if back else fft.dct)(frames, axis=0, norm="ortho")
        return (self._modes if back else self._modes.T).astype(frames.dtype) @ frames

    def sorted(self, grid: Array) -> Array:
        """From (time, wave along y, wave along x) to (time, wave), by rising `radius`."""
        return grid.reshape(len(grid), -1).take(self._order, axis=1)

    def on_grid(self, waves: Array) -> Array:
        return waves.take(self._places, axis=1).reshape(-1, *self.shape[1:])
