"""Three ways in which a Kronecker covariance K gives way to the samples, and their choice on held-out ones.

    Sigma = (1 - w) ((1 - r) K_f + r v I) + w S

S is the sample covariance, and v the mean variance. K_f has K's eigenvectors, and eigenvalues that have moved
the share f of the way to the samples' variances along them. With n samples, f and w are each n / (n + m), as
if K stood for m more samples (Hoff, McCormack and Zhang 2023). So an m that suits folds also suits the whole.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from kroncov.gaussian import (
    KroneckerGaussian,
    LowRankGaussian,
    conditional_draws,
    conditional_mean,
    mahalanobis,
)
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.covariance import tails
from kroncov.models.covariance.weighting import fit_weighted
from kroncov.typing import Array

RIDGES = (0.0, 0.003, 0.01, 0.03, 0.1, 0.3)
AGAINST_VARIANCES = (1e9, 1000, 300, 100, 30, 10, 3)  # m of f
AGAINST_COVARIANCE = np.geomspace(1, 2**24, 49)  # m of w
FOLDS = 5
WEIGHT_ROUNDS, GAP_ROUNDS = 2, 5  # of EM
ENOUGH_HELD_OUT = 100  # samples; further folds would hardly change the choice


class Setting(NamedTuple):
    against_variances: float
    ridge: float
    against_covariance: float


@dataclass(frozen=True)
class Parts:
    """K, and the complete, centred samples that give S."""

    kronecker: KroneckerGaussian
    residuals: Array

    @classmethod
    def of(cls, kronecker: KroneckerGaussian, X: Array, seed: int) -> Parts:
        return cls(kronecker, _residuals(kronecker, X, seed))

    def spectrum(self, m: float, ridge: float) -> Array:
        """That of (1 - r) K_f + r v I."""
        count = len(self.residuals)
        spectrum = self.kronecker.spectrum * (m + count * self._ratios) / (m + count)
        return (1 - ridge) * spectrum + ridge * spectrum.mean()

    def variance(self, setting: Setting) -> float:
        """Sigma's mean variance."""
        m, spectrum = setting.against_covariance, self.spectrum(setting.against_variances, setting.ridge)
        return (m * spectrum.mean() + np.sum(self.residuals**2) / spectrum.size) / (m + len(self.residuals))

    def mixed(self, setting: Setting, variance: float) -> LowRankGaussian:
        """Sigma, scaled to this mean variance."""
        m, spectrum = setting.against_covariance, self.spectrum(setting.against_variances, setting.ridge)
        scale = variance / self.variance(setting) / (m + len(self.residuals))
        kronecker = replace(self.kronecker, spectrum=scale * m * spectrum, factors=None)
        return LowRankGaussian.of(kronecker, np.sqrt(scale) * self.residuals)

    def without_covariance(self, Y: Array) -> Array:
        """Distances and log determinants of the centred Y at w = 0, as (2, pairs of m and r, samples)."""
        squares = self.kronecker.basis.rotate(Y).reshape(len(Y), -1) ** 2
        spectra = (self.spectrum(*each).ravel() for each in product(AGAINST_VARIANCES, RIDGES))
        return np.stack([np.broadcast_arrays(squares @ (1 / s), np.log(s).sum()) for s in spectra], axis=1)

    def with_covariance(self, Y: Array, m: float, ridge: float) -> Array:
        """The same for each m of w. By Woodbury's identity, one eigendecomposition serves them all."""
        spectrum, ms = self.spectrum(m, ridge), AGAINST_COVARIANCE[:, None]
        V = LowRankGaussian.of(self.kronecker, self.residuals).directions
        W, Z = (
            (self.kronecker.basis.rotate(each) / np.sqrt(spectrum)).reshape(len(each), -1) for each in (V, Y)
        )
        squares, vectors = np.linalg.eigh(W @ W.T)
        rest = ms / (ms + len(self.residuals))  # 1 - w
        distances = (np.vecdot(Z, Z) - 1 / (ms + squares) @ (vectors.T @ (W @ Z.T)) ** 2) / rest
        logdets = np.log(spectrum).sum() + spectrum.size * np.log(rest)
        return np.stack(
            np.broadcast_arrays(distances, logdets + np.log1p(squares / ms).sum(1, keepdims=True))
        )

    @cached_property
    def _ratios(self) -> Array:
        """Of the samples' variances along K's eigenvectors to its eigenvalues, with a mean of 1."""
        ratios = (self.kronecker.basis.rotate(self.residuals) ** 2).mean(axis=0) / self.kronecker.spectrum
        return ratios / ratios.mean() if ratios.any() else ratios + 1


def sample_weights(X: Array, weights: Array, seed: int) -> tuple[Array, Parts]:
    """The weights of Student's t, by EM from these, and the rough fit that gave them.

    Until w is chosen, K counts as one sample an entry.
    """
    counts, m = np.count_nonzero(~np.isnan(X), axis=sample_axes(X)), X[0].size
    for _ in range(WEIGHT_ROUNDS):
        model, weighted = fit_weighted(X, weights, seed)
        parts = Parts.of(model.gaussian_, weighted, seed)
        V = parts.residuals / np.sqrt(m)
        leverages = mahalanobis(LowRankGaussian.of(model.gaussian_, V), model.mean_ + V)
        # Each sample's distance with itself left out of S, by the formula of Sherman and Morrison.
        weights = tails.weights(counts * leverages / (1 - leverages) / weights, counts)
    return weights, parts


def fitted(
    kronecker: KroneckerGaussian, X: Array, setting: Setting, variance: float, seed: int
) -> LowRankGaussian:
    """Sigma of the weighted samples X. Their gaps follow K at first, and then Sigma itself."""
    gaussian = Parts.of(kronecker, X, seed).mixed(setting, variance)
    for turn in range(GAP_ROUNDS if np.isnan(X).any() else 0):
        gaussian = Parts(kronecker, _residuals(gaussian, X, seed + 1 + turn)).mixed(setting, variance)
    return gaussian


def choose(X: Array, weights: Array, variance: float, seed: int) -> tuple[Setting, Array]:
    """The likeliest setting, and the held-out samples' distances under it, at this mean variance.

    f and r come first, and then w. K is fitted anew in each fold, since it would flatter its own samples.
    """
    turn, folds = _turns(X, seed), []
    for fold in range(min(turn.max() + 1, -(-FOLDS * ENOUGH_HELD_OUT // len(X)))):
        model, weighted = fit_weighted(X[turn != fold], weights[turn != fold], seed)
        held = _residuals(model.gaussian_, X[turn == fold], seed + 1)  # with draws of its own
        folds.append((Parts.of(model.gaussian_, weighted, seed), held))
    best = _likeliest(np.concatenate([parts.without_covariance(Y) for parts, Y in folds], -1), X[0].size)
    m, ridge = list(product(AGAINST_VARIANCES, RIDGES))[best]
    scores = [parts.with_covariance(Y, m, ridge) for parts, Y in folds]
    best = _likeliest(np.concatenate(scores, axis=-1), X[0].size)
    setting = Setting(m, ridge, float(AGAINST_COVARIANCE[best]))
    units = [parts.variance(setting) / variance for parts, _ in folds]
    return setting, np.concatenate([each[0, best] * unit for each, unit in zip(scores, units, strict=True)])


def _turns(X: Array, seed: int) -> Array:
    """Each sample's fold. Copies share one, or S would seem to foresee them.

    With far more kinds of sample than entries S cannot single one out, and copies may be mere chance.
    """
    seen: dict[int, int] = {}
    kinds = np.array([seen.setdefault(hash(x.tobytes()), len(seen)) for x in X])
    if not 1 < len(seen) < 2 * X[0].size:
        kinds = np.arange(len(X))
    return np.random.default_rng(seed).permutation(kinds.max() + 1)[kinds] % FOLDS


def _likeliest(scores: Array, size: int) -> int:
    """Each sample gets the scale that suits it best. That is the limit of heavy tails, and needs no df."""
    distances, logdets = scores
    return int(np.argmin((logdets + size * np.log(np.maximum(distances, np.finfo(float).tiny))).sum(axis=1)))


def _residuals(gaussian: KroneckerGaussian, X: Array, seed: int) -> Array:
    """X less the mean. Its gaps are drawn at each sample's own scale, since fills would vary too little."""
    if not np.isnan(X).any():
        return X - gaussian.mean
    filled, counts = conditional_mean(gaussian, X), np.count_nonzero(~np.isnan(X), axis=sample_axes(X))
    scales = np.sqrt(mahalanobis(gaussian, filled) / counts).reshape(-1, *[1] * (X.ndim - 1))
    return filled - gaussian.mean + scales * (conditional_draws(gaussian, X, 1, seed)[0] - filled)
