"""A smooth power spectrum over the modes in time and the waves in space."""

from functools import reduce

import numpy as np
from scipy import linalg

from kroncov.gaussian.waves import WaveBasis
from kroncov.typing import Array

SLOPE = 2.5  # of the power law to start from, between those of a Brownian sheet and of turbulence
SHARED = 0.9  # the correlation between frames to start from; a fit lowers one far sooner than it raises one
STIFFNESS = 2.0  # the penalty on the log power's second differences between octaves
TILT = 0.1  # that on its first differences, as a share of it
FLOOR = 1e-6  # of the power, where the variance is 1; single precision needs it
PEAK_PRIOR = 8  # coefficients without a peak, added to the evidence for each mode's own


class Spectrum:
    """power = a power law x exp(a spline in the octaves of the three axes) x a factor for each mode in time.

    The spline lets the axes differ. The factors hold cycles, such as days and years, of any length.
    A little white `noise` is added, since on a field without any the solver would not converge.
    """

    def __init__(self, basis: WaveBasis, noise: float) -> None:
        self.basis, self._floor = basis, max(noise, FLOOR)
        law = (1 + basis.radius**2) ** (-SLOPE / 2)
        self._law = (law / law.mean()).astype(np.float32)
        # The constant mode is the map that all frames share. It has a knot of its own, free of the others.
        in_time = linalg.block_diag(np.ones((1, 1), np.float32), _hats(np.arange(basis.shape[0] - 1)))
        self._hats = [in_time, *map(_hats, basis.wavenumbers)]
        self._knots = np.zeros([hats.shape[1] for hats in self._hats])
        self._penalty = sum(_penalty(self._knots.shape, axis) for axis in range(3))
        self._knots[0] = np.log(1 + SHARED * (basis.shape[0] - 1))
        self._knots[1:] = np.log(1 - SHARED)
        self.power = self._smooth()

    def _smooth(self) -> Array:
        spline = _contract(self._knots.astype(np.float32), [hats.T for hats in self._hats])
        return self._law * np.exp(self.basis.sorted(spline)) + self._floor

    def update(self, filled: Array, seen: Array, unseen: Array) -> None:
        """One step of scoring, from squared coefficients: the fill's, and those of the two parts of a draw.

        The share of the draw that is `seen` is the share of the power that a fill can show.
        """
        filled, seen, unseen = filled / self.power, seen / self.power, unseen / self.power
        count = reduce(np.multiply.outer, [hats.sum(axis=0) for hats in self._hats])
        shown, hidden = self._at_knots(seen), self._at_knots(unseen)
        expected = count * (1 - hidden / (shown + hidden + 1e-9)) + 0.5
        wanted = self._knots + np.log((self._at_knots(filled) + 0.5) / expected)
        weights = expected.ravel() / 2  # Fisher's information on a log variance
        knots = linalg.solve(np.diag(weights) + self._penalty, weights * wanted.ravel(), assume_a="pos")
        self._knots = knots.reshape(self._knots.shape)
        smooth = self._smooth()
        weights = 1 / (1 + self.basis.radius.astype(np.float32) ** 2)  # each octave counts alike
        share = (seen @ weights) / ((seen + unseen) @ weights + 1e-9)
        evidence = share * weights.sum() ** 2 / (weights @ weights)
        ratio = (filled * self.power / smooth) @ weights / (share * weights.sum() + 1e-9)
        peaks = (evidence * ratio + PEAK_PRIOR) / (evidence + PEAK_PRIOR)
        self.power = smooth * np.maximum(peaks, 1)[:, None]

    def _at_knots(self, values: Array) -> Array:
        return _contract(self.basis.on_grid(values), self._hats)


def _hats(wavenumbers: Array) -> Array:
    """The weight of each knot at each wavenumber. Knots are an octave apart."""
    octaves = np.log2(1 + wavenumbers)
    knots = np.arange(np.ceil(octaves.max(initial=-1)) + 1)
    return np.maximum(1 - np.abs(octaves[:, None] - knots), 0).astype(np.float32)


def _contract(cube: Array, matrices: list[Array]) -> Array:
    first, second, third = matrices
    return np.tensordot(first, second.T @ (cube @ third), (0, 0))


def _penalty(shape: tuple[int, ...], axis: int) -> Array:
    factors = [np.eye(side) for side in shape]
    slopes = np.diff(factors[axis][axis == 0 :], axis=0)
    bends = np.diff(slopes, axis=0)
    factors[axis] = STIFFNESS * (bends.T @ bends + TILT * slopes.T @ slopes)
    return np.kron(np.kron(factors[0], factors[1]), factors[2])
