"""The Gaussian over arrays whose covariance is diagonal in a Kronecker basis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import imul
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kroncov.gaussian.basis import KroneckerBasis
from kroncov.gaussian.draws import normals
from kroncov.gaussian.tensors import outer
from kroncov.typing import Array, Shape, State


@dataclass(frozen=True)
class KroneckerGaussian:
    """The entries of U' (X - mean) are independent, with variances `spectrum`.

    So `X.ravel()` has covariance K = U diag(spectrum) U' with U = kron(U_1, ..., U_K), and precision
    P = inv(K). Where K = kron(C_1, ..., C_K) + s2 I, `factors` holds (C_1, ..., C_K, s2), which makes blocks
    of K cheaper.
    """

    mean: Array
    basis: KroneckerBasis
    spectrum: Array
    factors: tuple[Any, ...] | None = None

    @classmethod
    def from_covariances(
        cls, mean: Array, covariances: Sequence[Array], noise: float = 0.0
    ) -> KroneckerGaussian:
        """K = kron(*covariances) + noise I. Each axis's basis is ordered by falling eigenvalue."""
        values, vectors = zip(*map(falling_eigh, covariances), strict=True)
        return cls(mean, KroneckerBasis(*vectors), outer(values) + noise, (*covariances, noise))

    @classmethod
    def from_state(cls, state: State) -> KroneckerGaussian:
        return cls(state["mean"], KroneckerBasis(*state["bases"]), state["spectrum"], state["factors"])

    def get_state(self) -> State:
        return {
            "mean": self.mean,
            "bases": self.basis.axes,
            "spectrum": self.spectrum,
            "factors": self.factors,
        }

    @property
    def shape(self) -> Shape:
        return self.spectrum.shape

    @property
    def logdet(self) -> float:
        return np.log(self.spectrum).sum()

    def operator(self, power: float, dtype: DTypeLike = float, unit: float = 1.0) -> Callable[[Array], Array]:
        """The map of samples by (K / unit)^power. The power is 1 or -1, or 1/2 or -1/2 for a root."""
        return partial(self.basis.astype(dtype).apply, ((self.spectrum / unit) ** power).astype(dtype))

    def diagonal(self, power: int) -> Array:
        """That of K (power 1) or of P (-1), in the shape of a sample."""
        return self.basis.diagonal(self.spectrum**power)

    def covariance_block(self, entries: Array) -> Array:
        if self.factors is None:
            return self.basis.block(self.spectrum, entries)
        *covariances, noise = self.factors
        index = np.unravel_index(entries, self.shape)
        block = reduce(imul, (C[:, i][i] for C, i in zip(covariances, index, strict=True)))
        block.flat[:: len(entries) + 1] += noise
        return block

    def precision_block(self, entries: Array) -> Array:
        return self.basis.block(1 / self.spectrum, entries)

    def colour(self, white: Array) -> Array:
        """K^(1/2) white. The symmetric root does not depend on the signs or order of the eigenvectors."""
        return self.operator(0.5)(white)

    def sample(self, count: int, seed: int = 0) -> Array:
        return self.mean + self.colour(normals(seed, 0, range(count), self.shape))

    def leading(self, count: int) -> Array:
        """The `count` directions of largest variance, in order, as indices into the flat spectrum."""
        return np.argsort(-self.spectrum, axis=None, kind="stable")[:count]

    def project(self, X: Array, count: int, whiten: bool = False) -> Array:
        """The coordinates of complete samples along the leading directions: (samples, count)."""
        leading = self.leading(count)
        features = self.basis.rotate(X - self.mean).reshape(len(X), -1)[:, leading]
        return features / np.sqrt(self.spectrum.flat[leading]) if whiten else features

    def reconstruct(self, features: Array, whiten: bool = False) -> Array:
        """The samples with these coordinates along the leading directions, and the mean's elsewhere."""
        leading = self.leading(features.shape[1])
        Z = np.zeros((len(features), self.spectrum.size))
        Z[:, leading] = features * np.sqrt(self.spectrum.flat[leading]) if whiten else features
        return self.mean + self.basis.unrotate(Z.reshape(-1, *self.shape))


def falling_eigh(matrix: Array) -> tuple[Array, Array]:
    """A covariance's eigenvalues (falling, none negative) and eigenvectors (largest entry positive)."""
    values, vectors = np.linalg.eigh(matrix)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
    return np.maximum(values[::-1], 0), np.ascontiguousarray(vectors[:, ::-1])
