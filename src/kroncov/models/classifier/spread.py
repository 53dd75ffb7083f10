"""How samples vary about their class's mean: a Kronecker covariance, plus a few directions that it misses."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from kroncov.gaussian import KroneckerGaussian, conditional_mean, log_density
from kroncov.gaussian.holes import Holes
from kroncov.models.bfcm import BFCM
from kroncov.trust import TrustWarning
from kroncov.typing import Array, State

MOST_DIRECTIONS = 100  # each costs a solve for every mask, and later ones add little to the Kronecker part


@dataclass(frozen=True)
class Spread:
    """A Gaussian about zero with covariance K + V' V. K is that of `gaussian`, and V is `directions`."""

    gaussian: KroneckerGaussian
    directions: Array

    @classmethod
    def fit(cls, residuals: Array, random_state: Any) -> Spread:
        """BFCM's covariance and the leading part of the sample covariance, for `mixed` to weigh."""
        with warnings.catch_warnings(action="ignore", category=TrustWarning):  # they speak of fills
            model = BFCM(fit_mean=False, random_state=random_state).fit_screened(residuals)
            filled = model.impute(residuals).reshape(len(residuals), -1)
        _, lengths, axes = np.linalg.svd(filled / np.sqrt(len(filled)), full_matrices=False)
        directions = (lengths[:, None] * axes)[:MOST_DIRECTIONS]
        return cls(model.gaussian_, directions.reshape(-1, *residuals.shape[1:]))

    @classmethod
    def from_state(cls, state: State) -> Spread:
        return cls(KroneckerGaussian.from_state(state["gaussian"]), state["directions"])

    def get_state(self) -> State:
        return {"gaussian": self.gaussian.get_state(), "directions": self.directions}

    def mixed(self, low_rank: float, shrinkage: float, variance: float) -> Spread:
        """(1 - shrinkage) ((1 - low_rank) K + low_rank V' V) + shrinkage variance I."""
        spectrum = (1 - shrinkage) * (1 - low_rank) * self.gaussian.spectrum + shrinkage * variance
        directions = np.sqrt((1 - shrinkage) * low_rank) * self.directions[: None if low_rank else 0]
        return Spread(replace(self.gaussian, spectrum=spectrum, factors=None), directions)

    def log_densities(self, X: Array, means: Array) -> Array:
        """The log density of each sample's observed entries about each of `means`: (samples, means)."""
        densities, rank = np.empty((len(X), len(means))), len(self.directions)
        centre = means.mean(axis=0)  # taken off first, so that a large level costs no precision
        for mask, members in Holes(np.isnan(X)).groups(np.ones(len(X), dtype=bool)):
            hidden = np.where(mask.reshape(X.shape[1:]), np.nan, 0)
            white = self._whitened(
                np.concatenate([self.directions, means - centre, X[members] - centre]) + hidden
            )
            V, white_means, white_samples = np.split(white, [rank, rank + len(means)])
            # By Woodbury's identity, y' inv(I + V' V) y = |y|^2 - |inv(L) V y|^2, where L L' = I + V V'.
            L = np.linalg.cholesky(np.eye(rank) + V @ V.T)
            V = solve_triangular(L, V, lower=True)
            distances = _distances(white_samples, white_means) - _distances(
                white_samples @ V.T, white_means @ V.T
            )
            at_mean = log_density(self.gaussian, hidden[None])[0] - np.log(L.diagonal()).sum()
            densities[members] = at_mean - distances / 2
        return densities

    def _whitened(self, Y: Array) -> Array:
        """Vectors whose products are y_o' inv(K_oo) y_o, for samples with the same observed entries o."""
        white = self.gaussian.basis.rotate(conditional_mean(self.gaussian, Y)) / np.sqrt(
            self.gaussian.spectrum
        )
        return white.reshape(len(Y), -1)


def _distances(A: Array, B: Array) -> Array:
    """Squared, from each row of A to each row of B."""
    return np.vecdot(A, A)[:, None] - 2 * A @ B.T + np.vecdot(B, B)
