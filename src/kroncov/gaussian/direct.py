"""Exact conditioning on one mask, by a Cholesky factor of the missing or of the observed block."""

import numpy as np
from scipy.linalg import lapack

from kroncov.gaussian.distribution import KroneckerGaussian
from kroncov.typing import Array


def cholesky(block: Array) -> Array:
    """The lower factor, in place of the symmetric `block`."""
    factor, failed = lapack.dpotrf(block.T, lower=True, overwrite_a=True)
    if failed:
        raise ValueError("The covariance is too close to singular to condition on the observed entries.")
    return factor


class MissingBlock:
    """From P_mm = L L':  y_m | y_o ~ N(-inv(P_mm) P_mo y_o, inv(P_mm))."""

    def __init__(self, gaussian: KroneckerGaussian, mask: Array) -> None:
        self.gaussian, self.entries = gaussian, np.flatnonzero(mask)
        self.factor = cholesky(gaussian.precision_block(self.entries))

    def solve(self, vectors: Array) -> Array:
        """inv(P_mm) applied to each row."""
        return lapack.dpotrs(self.factor, vectors.T, lower=True)[0].T

    def root(self) -> Array:
        """inv(L), so that root' root is the conditional covariance."""
        return lapack.dtrtri(self.factor, lower=True)[0]

    def variances(self) -> Array:
        root = self.root()
        return np.einsum("ij,ij->j", root, root)

    def observed_logdet(self) -> float:
        """logdet K_oo = logdet K + logdet P_mm."""
        return self.gaussian.logdet + 2 * np.log(self.factor.diagonal()).sum()


class ObservedBlock:
    """From K_oo = L L':  y_m | y_o ~ N(K_mo inv(K_oo) y_o, K_mm - K_mo inv(K_oo) K_om)."""

    def __init__(self, gaussian: KroneckerGaussian, mask: Array) -> None:
        self.gaussian, self.mask, self.entries = gaussian, mask, np.flatnonzero(~mask)
        self.factor = cholesky(gaussian.covariance_block(self.entries))

    def solve(self, vectors: Array) -> Array:
        """inv(K_oo) applied to each row."""
        return lapack.dpotrs(self.factor, vectors.T, lower=True)[0].T if len(self.entries) else vectors

    def variances(self) -> Array:
        covariance, spectrum = self.gaussian.operator(1), self.gaussian.spectrum
        variances = self.gaussian.diagonal(1)
        if len(self.entries):
            inverse = lapack.dtrtri(self.factor, lower=True)[0]
            for rows in np.array_split(inverse, min(len(inverse), 1 + len(inverse) * spectrum.size // 2**20)):
                spread = np.zeros((len(rows), spectrum.size))
                spread[:, self.entries] = rows
                variances -= (covariance(spread.reshape(-1, *spectrum.shape)) ** 2).sum(axis=0)
        return np.maximum(variances.ravel()[self.mask], spectrum.min())

    def observed_logdet(self) -> float:
        return 2 * np.log(self.factor.diagonal()).sum()
