"""Heavy tails: each sample is rough in its own places, and there in its own direction.

The precision is split into bands, P = sum_k B_k' B_k, from roughness between columns to roughness between
rows. Sample n gets the precision sum_k B_k' diag(w_nk) B_k, where w falls as the band's energy nearby rises.
So a gap on an edge is filled along the edge.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from kroncov.chunks import spans
from kroncov.gaussian import KroneckerGaussian, Solver, conjugate_gradients
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.adaptive.correction import Correction, Fills
from kroncov.models.adaptive.neighbours import Neighbours
from kroncov.models.inputs import some_samples
from kroncov.typing import Array, Shape

BANDS = 5  # the two axes, the diagonal and the angles between; more gained nothing
BAND_OVERLAP = 0.5  # the deviation of a band's bell curve, in bands; sharper ones ring in the picture
FIRST_RANK = 0.01  # in place of 0, at which the leading direction would have no angle
TOL = 0.05  # in deviations: the change is an estimate, and single precision does for it
UNEVEN = 4.0  # a kurtosis within samples, which is 3 for a Gaussian and 6 to 8 for pictures
JUDGED_SAMPLES, JUDGED_ENTRIES = 8, 2**14  # it is measured on at least so many of each
ROUGHLY = 0.3  # the tolerance of their fills, in deviations


def is_uneven(gaussian: KroneckerGaussian, X: Array) -> bool:
    """Whether the whitened samples are rougher in some places than in others. If not, scales do nothing."""
    X, solver = some_samples(X, max(JUDGED_ENTRIES // X[0].size, JUDGED_SAMPLES)), Solver(gaussian)
    seen, axes = ~np.isnan(X), sample_axes(X)
    squares = seen * solver.apply(-0.5, solver.fill(X - gaussian.mean, ROUGHLY)) ** 2
    squares /= (squares.sum(axes, keepdims=True) + 1) / (seen.sum(axes, keepdims=True) + 1)
    return bool(np.sum(squares**2) > UNEVEN * seen.sum())


@dataclass(frozen=True)
class LocalScales(Correction):
    """How the fill moves under local scales: `rounds` of reweighting, with `steps` of gradients in each.

    w = (energy + floor) ** -power, with energy 1 where the Gaussian is right. A Student's t has the power 1;
    more makes up for the averaging, which blunts an edge. The floor keeps a flat patch from seeming certain.
    """

    rounds: int = 2
    steps: int = 3
    floor: float = 0.06
    power: float = 1.05

    def change(self, fills: Fills) -> Array:
        solver = fills.solvers[self.on]
        bands, neighbours = Bands(solver.gaussian, solver.dtype(TOL)), Neighbours(solver.gaussian)
        start = (fills.under(self.on) - solver.gaussian.mean).astype(bands.roots.dtype)
        pieces = spans(start.shape, copies=2 * BANDS)  # so that the bands stay in the processor's cache
        return np.concatenate([self._move(bands, neighbours, start[at], fills.gaps[at]) for at in pieces])

    def _move(self, bands: Bands, neighbours: Neighbours, start: Array, gaps: Array) -> Array:
        change = np.zeros_like(start)
        for _ in range(self.rounds):
            split = bands.split(start + change)
            energy = neighbours.average(split**2) / bands.expected
            weights = np.exp(-self.power * np.log(energy + self.floor))  # far quicker than a power
            preconditioner = gaps / (weights * bands.diagonals).sum(axis=0)
            precision, slope = partial(bands.precision, weights), bands.merge(weights * split)
            change -= conjugate_gradients(precision, slope, preconditioner, 0, self.steps)[0]
        return change


class Bands:
    """The operators B_k of a Gaussian. Their results are stacked, as (bands, samples, d_1, ..., d_K)."""

    def __init__(self, gaussian: KroneckerGaussian, dtype: type[np.floating]) -> None:
        shares, self.basis = band_shares(gaussian.shape), gaussian.basis.astype(dtype)
        self.roots = np.sqrt(shares / gaussian.spectrum).astype(dtype)[:, None]
        self.expected = shares.mean(axis=sample_axes(shares), keepdims=True).astype(dtype)[:, None]
        self.diagonals = self.basis.diagonal(self.roots**2)

    def split(self, Y: Array) -> Array:
        return self.basis.unrotate(self.roots * self.basis.rotate(Y))

    def merge(self, split: Array) -> Array:
        """sum_k B_k' split[k]."""
        return self.basis.unrotate((self.roots * self.basis.rotate(split)).sum(axis=0))

    def precision(self, weights: Array, Y: Array, samples: Array) -> Array:
        """sum_k B_k' diag(weights[k]) B_k, applied to Y, which stands for these `samples`."""
        split = self.split(Y)
        split *= weights if len(samples) == weights.shape[1] else weights[:, samples]
        return self.merge(split)


def band_shares(shape: Shape) -> Array:
    """A partition of the directions by the angle between their ranks along the two longest axes."""
    ranks = [(rank + FIRST_RANK) / side for rank, side in zip(np.indices(shape), shape, strict=True)]
    first, second = sorted(np.argsort(shape, kind="stable")[-2:])
    position = np.arctan2(ranks[first], ranks[second]) * 2 / np.pi * (BANDS - 1)
    shares = np.exp(-((np.subtract.outer(np.arange(BANDS), position) / BAND_OVERLAP) ** 2) / 2)
    return shares / shares.sum(axis=0)
