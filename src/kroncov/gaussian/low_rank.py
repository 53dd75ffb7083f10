"""A Kronecker covariance plus a few directions that it misses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from kroncov.gaussian.distribution import KroneckerGaussian
from kroncov.typing import Array, State


@dataclass(frozen=True)
class LowRankGaussian(KroneckerGaussian):
    """The covariance is K + V' V. `basis` and `spectrum` give K, and `directions` is V: (rank, d_1, ...).

    In K's basis, and in units of its deviations, the covariance is M = I + W' W. Once the rows of W are
    orthogonal, with squared lengths s, any power of M is I + W' diag(((1 + s)^power - 1) / s) W. For the
    power -1 this is Woodbury's identity.
    """

    directions: Array = field(kw_only=True)

    @classmethod
    def of(cls, kronecker: KroneckerGaussian, directions: Array) -> LowRankGaussian:
        """It keeps at least one direction and at most as many as entries, with the same V' V."""
        V = directions.reshape(len(directions), kronecker.spectrum.size)
        if not 0 < len(V) <= V.shape[1]:
            V = np.asarray(np.linalg.qr(np.pad(V, [(0, 1), (0, 0)]), mode="r"))
        parts = kronecker.mean, kronecker.basis, kronecker.spectrum, kronecker.factors
        return cls(*parts, directions=V.reshape(-1, *kronecker.shape))

    @classmethod
    def from_state(cls, state: State) -> LowRankGaussian:
        return cls.of(KroneckerGaussian.from_state(state["gaussian"]), state["directions"])

    def get_state(self) -> State:
        return {"gaussian": super().get_state(), "directions": self.directions}

    @property
    def logdet(self) -> float:
        return super().logdet + np.log1p(self._orthogonal[0]).sum()

    @property
    def loadings(self) -> Array:
        """L, with inv(M) = I - L' L, as (rank, entries)."""
        squares, W = self._orthogonal
        return W / np.sqrt(1 + squares)[:, None]

    def operator(self, power: float, dtype: DTypeLike = float, unit: float = 1.0) -> Callable[[Array], Array]:
        """The root is K^(1/2) M^(1/2), so the power -1/2 whitens by K first, and then by what K misses."""
        squares, W = self._orthogonal
        gains = (np.expm1(power * np.log1p(squares)) / squares).astype(dtype)
        basis, W = self.basis.astype(dtype), W.astype(dtype, copy=False)
        exponents = {1: (0.5, 0.5), 0.5: (0, 0.5), -0.5: (-0.5, 0), -1: (-0.5, -0.5)}[power]
        before, after = (((self.spectrum / unit) ** each).astype(dtype) for each in exponents)

        def apply(X: Array) -> Array:
            Z = (basis.rotate(X) * before).reshape(-1, W.shape[1])
            return basis.unrotate((Z + (Z @ W.T * gains) @ W).reshape(X.shape) * after)

        return apply

    def diagonal(self, power: int) -> Array:
        return super().diagonal(power) + power * (self._update(power) ** 2).sum(axis=0).reshape(self.shape)

    def covariance_block(self, entries: Array) -> Array:
        V = self._update(1)[:, entries]
        return super().covariance_block(entries) + V.T @ V

    def precision_block(self, entries: Array) -> Array:
        B = self._update(-1)[:, entries]
        return super().precision_block(entries) - B.T @ B

    def project(self, X: Array, count: int, whiten: bool = False) -> Array:
        """Along K's eigenvectors, which are ranked and scaled by their whole variance."""
        return self._in_basis.project(X, count, whiten)

    def reconstruct(self, features: Array, whiten: bool = False) -> Array:
        return self._in_basis.reconstruct(features, whiten)

    @cached_property
    def _in_basis(self) -> KroneckerGaussian:
        variances = self.spectrum + (self.basis.rotate(self.directions) ** 2).sum(axis=0)
        return KroneckerGaussian(self.mean, self.basis, variances)

    def _update(self, power: int) -> Array:
        """B, where the covariance (power 1) or the precision (-1) is K's own plus power B' B."""
        return (self.directions if power == 1 else self._woodbury).reshape(-1, self.spectrum.size)

    @cached_property
    def _woodbury(self) -> Array:
        return self.basis.unrotate(self.loadings.reshape(self.directions.shape) / np.sqrt(self.spectrum))

    @cached_property
    def _orthogonal(self) -> tuple[Array, Array]:
        """s and W."""
        W = (self.basis.rotate(self.directions) / np.sqrt(self.spectrum)).reshape(-1, self.spectrum.size)
        squares, vectors = np.linalg.eigh(W @ W.T)
        return np.maximum(squares, np.finfo(float).eps), vectors.T @ W
