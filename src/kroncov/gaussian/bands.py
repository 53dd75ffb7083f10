"""A Gaussian over a (time, y, x) cube with a free correlation in each band of spatial frequency.

With F the basis of waves and D the diagonal of the coefficients' deviations,

    K = F' D blockdiag(R_b (x) I) D F

So frames may share their coast lines and hills, which are fine, and differ in their weather, which is coarse.
The coarsest waves are too few to tell how frames correlate, but a long record tells how those waves correlate
with each other. So the first band has I (x) R_0, which holds the record's patterns in space.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np
from numpy.random import Generator
from scipy import linalg, ndimage

from kroncov.gaussian.iterative import conjugate_gradients
from kroncov.gaussian.waves import WaveBasis
from kroncov.typing import Array


@dataclass(frozen=True)
class BandGaussian:
    """It has a mean of zero, and computes in the precision of `scale`.

    `scale` is D, as (mode, wave). Band b has the waves from `edges[b]` to `edges[b + 1]`, and `roots[b]` is
    the Cholesky factor of R_b.
    """

    basis: WaveBasis
    scale: Array
    edges: Sequence[int]
    roots: Sequence[Array]

    def split(self, coefficients: Array) -> list[Array]:
        """A view of each band, with a row for each row of its R and a column for each draw from it."""
        first, *rest = (coefficients[:, start:stop] for start, stop in pairwise(self.edges))
        return [first.T, *rest]

    def colour(self, white: Array) -> Array:
        """A draw from N(0, K), given standard normal coefficients."""
        return self.basis.unrotate(self.scale * self._times(self.roots, white))

    def draw(self, rng: Generator) -> Array:
        return self.colour(rng.standard_normal(self.scale.shape, self.scale.dtype))

    def precision(self, cube: Array) -> Array:
        """inv(K) times the cube."""
        mixed = self._times(self._inverses, self.basis.rotate(cube) / self.scale)
        return self.basis.unrotate(np.divide(mixed, self.scale, out=mixed))

    @cached_property
    def inverse_roots(self) -> list[Array]:
        return [linalg.solve_triangular(root, np.eye(len(root)), lower=True) for root in self.roots]

    def between_frames(self) -> list[tuple[Array, Array]]:
        """For each band, a matrix and a factor for each wave. Their product is near the frames' precision."""
        modes = self.basis.in_time(np.eye(len(self.scale)), back=True)
        coarse, *scales = self.split(self.scale)
        scales.insert(0, coarse.T / np.sqrt(np.diag(self._inverses[0])))
        result = []
        for scale, inverse in zip(scales, [np.eye(len(modes)), *self._inverses[1:]], strict=True):
            by_mode = 1 / (1 / scale).mean(axis=1)  # within a band, the scale is nearly a product
            weighted = modes / by_mode
            result.append((weighted @ inverse @ weighted.T, (by_mode @ scale**-1 / len(scale)) ** 2))
        return result

    @cached_property
    def _inverses(self) -> list[Array]:
        return [(root.T @ root).astype(self.scale.dtype) for root in self.inverse_roots]

    def _times(self, matrices: Sequence[Array], coefficients: Array) -> Array:
        result = np.empty_like(coefficients)
        for matrix, band, out in zip(matrices, self.split(coefficients), self.split(result), strict=True):
            np.matmul(matrix.astype(band.dtype, copy=False), band, out=out)
        return result


class Clouds:
    """A cube's gaps: how deep each entry lies in them, their waves, and how far the frames share them."""

    def __init__(self, gaps: Array, basis: WaveBasis) -> None:
        self.gaps, self.basis = gaps, basis
        self.depth = np.array([_depth(frame, basis.wraps) for frame in gaps], np.float32)
        energy = basis.sorted(basis.in_space(self.depth) ** 2) + 1e-12
        self.waves = energy / energy.sum(axis=1, keepdims=True)
        flat = gaps.reshape(len(gaps), -1).astype(np.float32)
        shared = flat @ flat.T + np.eye(len(gaps))
        self.overlap = shared / np.sqrt(np.outer(np.diag(shared), np.diag(shared)))


class Posterior:
    """The Gaussian under the clouds, given the rest, by conjugate gradients on P_mm.

    Each wave is preconditioned by the frames' precision as the gaps leave it. Two frames are coupled only as
    far as their gaps overlap. A gap's rim pins the waves that are longer than the gap, so a frame is
    stiffened by the precision of a bump that fills its gaps.
    """

    def __init__(self, gaussian: BandGaussian, clouds: Clouds) -> None:
        self.gaussian, self.clouds, self._factors, dtype = gaussian, clouds, [], gaussian.scale.dtype
        bands = list(zip(starmap(slice, pairwise(gaussian.edges)), gaussian.between_frames(), strict=True))
        slack = sum(np.diag(P) * (clouds.waves[:, band] @ by_wave) for band, (P, by_wave) in bands) ** -0.5
        for band, (P, by_wave) in bands:
            stiffness, axes = np.linalg.eigh(P * clouds.overlap * np.outer(slack, slack))
            softness = 1 / (1 + np.outer(stiffness.clip(0).astype(dtype), by_wave.astype(dtype)))
            self._factors.append((band, (slack[:, None] * axes).astype(dtype), softness))

    def mean(self, cube: Array, steps: int, tol: float = 1e-3) -> Array:
        """The cube with the conditional mean in its gaps, starting from the values that it has there.

        It stops after `steps`, or once its error in the norm of P is about `tol` of a conditional draw's.
        """
        target, threshold = -self._product(cube[None]), tol**2 * np.count_nonzero(self.clouds.gaps)
        return cube + conjugate_gradients(self._product, target, self._soften, threshold, steps)[0][0]

    def draw(self, rng: Generator, steps: int) -> tuple[Array, Array]:
        """A draw from the Gaussian, and the error of its fill, which is a draw of any fill's error."""
        draw = self.gaussian.draw(rng)
        return draw, draw - self.mean(draw, steps)

    def _product(self, cubes: Array, _: Array | None = None) -> Array:
        product = self.gaussian.precision(cubes[0])
        return np.multiply(product, self.clouds.gaps, out=product)[None]

    def _soften(self, residuals: Array, _: Array) -> Array:
        basis = self.gaussian.basis
        waves = basis.sorted(basis.in_space(residuals[0]))
        for band, axes, softness in self._factors:
            np.matmul(axes, softness * (axes.T @ waves[:, band]), out=waves[:, band])
        return (self.clouds.gaps * basis.in_space(basis.on_grid(waves), back=True))[None]


def _depth(gaps: Array, wraps: bool) -> Array:
    """The distance of each cell from the nearest reading. In a frame without any, it is the longer side."""
    if gaps.all():
        return np.full(gaps.shape, max(gaps.shape))
    width = gaps.shape[1]
    margin = width // 2 * wraps
    around = np.pad(gaps, [(0, 0), (margin, margin)], mode="wrap")
    return ndimage.distance_transform_edt(around)[:, margin : margin + width]
