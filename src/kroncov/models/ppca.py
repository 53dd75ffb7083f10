"""Probabilistic PCA of the flattened matrices (Tipping and Bishop 1999), with missing entries."""

from collections.abc import Iterable, Iterator
from math import isqrt
from typing import Any, ClassVar

import numpy as np

from kroncov.chunks import Chunks
from kroncov.gaussian import Completion
from kroncov.models.inputs import require_two_samples, resolve_rank, summarise, warn_of_collapse
from kroncov.models.low_rank import Gaps, LatentGaussian, Posterior
from kroncov.models.probabilistic import ProbabilisticModel
from kroncov.models.scatter import principal_axes
from kroncov.parameters import RANDOM_STATE, RANK, STOPPING, Rules
from kroncov.typing import Array, Shape

FLOOR = 1e-10  # the least noise variance, as a share of the total variance

FEWEST_PER_LOADING = 5  # observations; with fewer, the loadings take up a fifth of the noise


class PPCA(ProbabilisticModel):
    """`X.ravel()` has covariance W W' + noise_variance_ I about `mean_`. `transform` is E[z | X].

    W is `loadings_`. Its columns lie along `components_`, where the variances are `explained_variance_`.
    `n_components` is an integer, or a share of `max_components`; by default the latter's square root.
    With missing entries, EM runs until it gains at most `tol` in log likelihood an observed entry.
    """

    _state = ("mean_", "components_", "loadings_", "noise_variance_", "explained_variance_", "n_samples_")
    _rules: ClassVar[Rules] = {
        "n_components": RANK,
        "random_state": RANDOM_STATE,
        **STOPPING,
    }

    def __init__(
        self,
        n_components: Any = None,
        *,
        max_iter: int = 500,
        tol: float = 1e-5,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.shape = shape
        self.random_state = random_state

    def max_components(self, n_samples: int, shape: Shape) -> int:
        """One less than the rank of the centred samples, which leaves a direction to measure the noise in."""
        return max(1, min(n_samples - 1, shape[0] * shape[1]) - 1)

    def transform_path(self, X: Any, ranks: Iterable[Any]) -> Iterator[Array]:
        """The features at each of `ranks`, none above the fitted one, from one projection."""
        scores = _flat(self._filled(self._checked(X)) - self.mean_) @ self.components_.T
        largest = self.max_components(self.n_samples_, self.shape_)
        for rank in ranks:
            yield self._posterior_mean(scores, resolve_rank(resolve_rank(rank, largest), self.n_components_))

    def _fit(self, X: Array) -> None:
        require_two_samples(X, self)
        summary, largest = summarise(Chunks(X, Completion)), self.max_components(len(X), self.shape_)
        rank, size = resolve_rank(self.n_components or isqrt(largest), largest), self.n_features_in_
        gaps, mean, floor = Gaps(_flat(X)), summary.means.ravel(), FLOOR * size * summary.variance
        values, axes = principal_axes(np.where(gaps.mask, 0, gaps.X - mean), rank)
        # The noise is the mean of all remaining eigenvalues, also those that are zero for want of samples.
        noise = max(values[rank:].sum() / len(X) / max(size - rank, 1), floor)
        lengths = np.sqrt(np.maximum(values[:rank] / len(X) - noise, 0))
        model, sweeps, converged = LatentGaussian(mean, axes * lengths, noise), 1, True
        if gaps.mask.any():
            model, sweeps, converged = self._expectation_maximisation(model, gaps, floor)
            squares, axes = principal_axes(model.loadings.T, rank)
            lengths = np.sqrt(squares)
        if model.noise <= floor and rank < size:
            warn_of_collapse(rank)
        self.mean_, self.components_, self.loadings_ = model.mean.reshape(self.shape_), axes.T, axes * lengths
        self.noise_variance_, self.explained_variance_ = float(model.noise), lengths**2 + model.noise
        self.n_components_, self.n_samples_ = rank, len(X)
        self._record_convergence(sweeps, converged)
        # Each entry has a mean and `rank` loadings to learn from its observations.
        if not self._judge_sample_mean(summary, len(X)) and summary.counts.mean() < FEWEST_PER_LOADING * rank:
            cause = f"{len(X)} samples are too few for {rank} components"
            self._set_caveat(cause, "fewer, or BFCM or AdaptiveKronecker")

    def _expectation_maximisation(
        self, model: LatentGaussian, gaps: Gaps, floor: float
    ) -> tuple[LatentGaussian, int, bool]:
        before, observed = -np.inf, np.count_nonzero(~gaps.mask)
        for sweep in range(1, self.max_iter + 1):
            posterior = model.posterior(gaps)
            model, likelihood = _maximise(model, gaps, posterior, floor), posterior.log_density.sum()
            if likelihood - before <= self.tol * observed:
                return model, sweep, True
            before = likelihood
        return model, self.max_iter, False

    @property
    def _gaussian(self) -> LatentGaussian:
        return LatentGaussian(self.mean_.ravel(), self.loadings_, self.noise_variance_)

    def _posterior_mean(self, scores: Array, rank: int) -> Array:
        """inv(W' W + s2 I) W' y at a rank up to the fitted one, whose noise takes in the axes beyond it."""
        kept, dropped = np.split(self.explained_variance_, [rank])
        noise = self.noise_variance_
        noise += (dropped - noise).sum() / max(self.n_features_in_ - rank, 1)
        return scores[:, :rank] * (np.sqrt(np.maximum(kept - noise, 0)) / kept)

    def _transform(self, X: Array) -> Array:
        return self._posterior_mean(_flat(X - self.mean_) @ self.components_.T, self.n_components_)

    def _inverse_transform(self, Z: Array) -> Array:
        return self.mean_ + (Z @ self.loadings_.T).reshape(-1, *self.shape_)

    def _impute(self, X: Array) -> Array:
        return self._gaussian.conditional_mean(_flat(X)).reshape(X.shape)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        return self._filled(X), self._gaussian.conditional_variance(_flat(X)).reshape(X.shape)

    def _log_density(self, X: Array) -> Array:
        return self._gaussian.posterior(Gaps(_flat(X))).log_density

    def _sample(self, count: int, seed: int) -> Array:
        return self._gaussian.sample(count, seed).reshape(count, *self.shape_)

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        return self._gaussian.conditional_draws(_flat(X), count, seed).reshape(count, *X.shape)


def _maximise(model: LatentGaussian, gaps: Gaps, posterior: Posterior, floor: float) -> LatentGaussian:
    """Regress the errors e = x - mean - W z on z, in expectation. A missing entry's error is pure noise.

    The mean and covariance of z are fitted too, then folded into the model (parameter expansion).
    """
    W, count, shift = model.loadings, len(gaps.X), posterior.latents.mean(axis=0)
    Z, E, level = posterior.latents - shift, posterior.residuals, posterior.residuals.mean(axis=0)
    summed = np.bincount(gaps.label)[:, None, None] * posterior.covariances  # over the samples of each mask
    uncertainty, at_gaps = summed.sum(axis=0), np.zeros(W.shape)
    for (entries, _), covariance in zip(gaps.groups, summed, strict=True):
        at_gaps[entries] = at_gaps.take(entries, axis=0) + W.take(entries, axis=0) @ covariance
    at_observed = W @ uncertainty - at_gaps
    second, cross = Z.T @ Z + uncertainty, E.T @ Z - at_observed
    change = np.linalg.solve(second, cross.T).T
    squares = np.vdot(E, E) + np.vdot(W, at_observed) + np.count_nonzero(gaps.mask) * model.noise
    noise = (squares - np.vdot(change, cross) - count * level @ level) / E.size
    loadings = (W + change) @ np.linalg.cholesky(second / count)
    return LatentGaussian(model.mean + W @ shift + level, loadings, max(noise, floor))


def _flat(X: Array) -> Array:
    return X.reshape(len(X), -1)
