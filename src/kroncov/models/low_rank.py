"""PPCA's Gaussian over flat samples, conditioned on any observed entries through its few latent variables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from kroncov.gaussian.direct import cholesky
from kroncov.gaussian.draws import normals
from kroncov.gaussian.holes import Holes
from kroncov.typing import Array


class Gaps:
    """Flat samples X with NaN, grouped by mask: each of `groups` is (missing entries, samples).

    `label` is each sample's group, and `observed` how many entries it has.
    """

    def __init__(self, X: Array) -> None:
        self.X, self.mask = X, np.isnan(X)
        holes = Holes(self.mask)
        self.label, self.observed = holes.label, holes.size - holes.counts
        groups = holes.groups(np.ones(len(X), dtype=bool))
        self.groups = [(np.flatnonzero(mask), members) for mask, members in groups]


@dataclass(frozen=True)
class Posterior:
    """E[z | observed] and the log density of each sample, and what is left of its observed entries."""

    latents: Array
    residuals: Array
    log_density: Array
    covariances: Array  # Cov[z | observed], for each mask


@dataclass(frozen=True)
class LatentGaussian:
    """x = W z + mean + noise for standard normal z, with W `loadings`: equation (1) of the 2DPPCA paper."""

    mean: Array
    loadings: Array
    noise: float

    def posterior(self, gaps: Gaps) -> Posterior:
        """z | x_o ~ N(inv(M) W_o' y_o / noise, inv(M)), where M = I + W_o' W_o / noise and y = x - mean."""
        W, roots = self.loadings, np.array(list(self._roots(gaps)))
        Y = np.where(gaps.mask, 0, gaps.X - self.mean)
        Z, covariances = Y @ (W / self.noise), roots.mT @ roots
        for (_, members), covariance in zip(gaps.groups, covariances, strict=True):
            Z[members] = Z.take(members, axis=0) @ covariance
        logdet_M = -2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        logdet = gaps.observed * np.log(2 * np.pi * self.noise) + logdet_M[gaps.label]
        Y -= Z @ W.T
        Y *= ~gaps.mask
        return Posterior(Z, Y, -(logdet + np.vecdot(Y, Y) / self.noise + np.vecdot(Z, Z)) / 2, covariances)

    def conditional_mean(self, X: Array) -> Array:
        return np.where(np.isnan(X), self.mean + self.posterior(Gaps(X)).latents @ self.loadings.T, X)

    def conditional_variance(self, X: Array) -> Array:
        gaps, variances = Gaps(X), np.zeros(X.shape)
        for (entries, members), root in zip(gaps.groups, self._roots(gaps), strict=True):
            spread = self.loadings[entries] @ root.T
            variances[np.ix_(members, entries)] = np.vecdot(spread, spread) + self.noise
        return variances

    def conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        """Free draws, each corrected by the conditional mean of its mismatch with X (Matheron's rule)."""
        draws = np.stack([self.sample(len(X), seed, stream=1 + n) for n in range(count)])
        mismatch = (X - draws + self.mean).reshape(-1, X.shape[1])
        draws += self.conditional_mean(mismatch).reshape(draws.shape) - self.mean
        return np.where(np.isnan(X), draws, X)

    def sample(self, count: int, seed: int, stream: int = 0) -> Array:
        size, rank = self.loadings.shape
        white = normals(seed, stream, range(count), (1, rank + size))[:, 0]
        return self.mean + white[:, :rank] @ self.loadings.T + np.sqrt(self.noise) * white[:, rank:]

    def _roots(self, gaps: Gaps) -> Iterator[Array]:
        """For each mask, the triangular L with inv(M) = L' L."""
        W = self.loadings / np.sqrt(self.noise)
        identity = np.eye(W.shape[1])
        complete = identity + W.T @ W
        for entries, members in gaps.groups:
            few = 2 * len(entries) < len(W)
            part = W.take(entries, axis=0) if few else W[~gaps.mask[members[0]]]
            M = complete - part.T @ part if few else identity + part.T @ part
            yield lapack.dtrtri(cholesky(M), lower=True)[0]
