"""Skew and large values: data is often nearer to a Gaussian in its logarithm than in its own units."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kroncov.chunks import Chunks
from kroncov.gaussian import KroneckerGaussian, Solver
from kroncov.models.adaptive.correction import Correction, Fills
from kroncov.models.bfcm import BFCM
from kroncov.typing import Array, State

HEAVY = 6.0  # a kurtosis, which is 3 for a Gaussian; lighter tails gain too little to repay one more fit
TOL = 0.01  # of that fit; later sweeps hardly change its fills


@dataclass(frozen=True)
class Warp(Correction):
    """The fill of a BFCM of asinh((x - centre) / width), less BFCM's own. Far out, that is a logarithm."""

    centre: float = 0.0
    width: float = 1.0
    largest: float = 0.0  # of the warped readings; sinh would blow up a fill that overshoots it
    gaussian: State | None = None

    def fit(self, gaussian: KroneckerGaussian, chunks: Chunks) -> Self:
        X = np.concatenate(chunks.sum(lambda chunk: ([chunk.X],))[0])
        readings = X[~np.isnan(X)]
        squares = (readings - readings.mean()) ** 2
        if len(squares) * (squares @ squares) <= HEAVY * squares.sum() ** 2:
            return self
        centre = float(np.median(readings))
        warp = replace(self, centre=centre, width=float(np.abs(readings - centre).mean()))
        with warnings.catch_warnings(action="ignore"):  # the fit in the data's own units has had its say
            warped = BFCM(tol=TOL).fit_screened(warp._forward(X)).gaussian_
        return replace(
            warp, largest=float(np.abs(warp._forward(readings)).max()), gaussian=warped.get_state()
        )

    def change(self, fills: Fills) -> Array:
        if self.gaussian is None:
            return np.zeros(fills.gaps.shape)
        gaussian = KroneckerGaussian.from_state(self.gaussian)
        warped = (
            Solver(gaussian).fill(self._forward(fills.chunk.X) - gaussian.mean, fills.tol) + gaussian.mean
        )
        return (
            self.centre
            + self.width * np.sinh(warped.clip(-self.largest, self.largest))
            - fills.under(self.on)
        )

    def _forward(self, X: Array) -> Array:
        return np.arcsinh((X - self.centre) / self.width)
