"""The matrix normal distribution, by plain maximum likelihood."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from kroncov.chunks import Sums
from kroncov.gaussian import KroneckerGaussian
from kroncov.gaussian.tensors import along_axes, margin, sample_axes
from kroncov.models import flip_flop
from kroncov.models.axes import inverses, of_axis
from kroncov.models.expectation import Expectation
from kroncov.models.whitening import CovarianceModel
from kroncov.parameters import BOOLEAN, RANDOM_STATE, STOPPING, Rules
from kroncov.typing import Array, Shape

EXACT_WORK = 2e6  # gaps times entries of a sample, which is the size of an exact E-step: 16 MB
SAMPLED_TOLERANCE = 1e-6  # the least gain that a sampled E-step, with its looser solves, can still tell


class MatrixNormal(CovarianceModel):
    """Samples with a free mean and the covariance kron(C_1, ..., C_K), with no noise term and no prior.

    The fit updates one covariance at a time (the flip-flop of Dutilleul, 1999), and integrates gaps out by
    EM. Where gaps are many, EM's expectations are sampled. If the likelihood has no single maximum, as with
    too few samples, `fit` raises a ValueError.

    Parameters
    ----------
    n_components, whiten : as for BFCM.
    max_iter, tol : stop once a sweep gains less than `tol` in log likelihood per entry.
    shape : the sides of a sample, for flat input.
    random_state : seeds the sampled expectations, and whatever else draws.

    Attributes
    ----------
    mean_, covariances_, precisions_ : with a matrix for each axis. All but the first have mean diagonal 1.
    row_covariance_, col_covariance_ : those of the first two axes.
    n_parameters_ : how many free parameters `aic` and `bic` count.
    n_iter_, converged_ : the sweeps made, and whether they reached `tol`.
    """

    row_covariance_, col_covariance_ = of_axis("covariances_", 0), of_axis("covariances_", 1)
    noise_variance_ = 0.0
    _two_way = False
    _state = ("n_parameters_",)
    _rules: ClassVar[Rules] = {"whiten": BOOLEAN, "random_state": RANDOM_STATE, **STOPPING}

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        whiten: bool = False,
        max_iter: int = 1000,
        tol: float = 1e-12,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.whiten, self.max_iter, self.tol = n_components, whiten, max_iter, tol
        self.shape, self.random_state = shape, random_state

    @property
    def mean_(self) -> Array:
        return self.gaussian_.mean

    @property
    def covariances_(self) -> list[Array]:
        return list(self.gaussian_.factors or ())[:-1]

    @property
    def precisions_(self) -> list[Array]:
        return inverses(self.covariances_)

    def aic(self, X: Any) -> float:
        """Akaike's criterion, -2 log L + 2 k. Lower is better."""
        return float(-2 * self.score_samples(X).sum() + 2 * self.n_parameters_)

    def bic(self, X: Any) -> float:
        """The Bayesian criterion, -2 log L + k log n, for n samples that have an observed entry."""
        samples = self._checked(X)
        count = np.count_nonzero(~np.isnan(samples).all(axis=sample_axes(samples)))
        return float(-2 * self._log_density(samples).sum() + self.n_parameters_ * np.log(count))

    def _fit(self, X: Array) -> None:
        n_components = self._resolve_components()
        X = X[~np.isnan(X).all(axis=sample_axes(X))]
        flip_flop.require_one_maximum(self.shape_, len(X))
        exact = int(np.isnan(X).sum()) * self.n_features_in_ <= EXACT_WORK
        expectation = Expectation(X, self._seed(), exact=exact)
        counts = expectation.summary.counts
        for axis in range(counts.ndim):
            if len(unseen := np.flatnonzero(margin(counts, axis) == 0)):
                raise flip_flop.NoMaximumError(
                    f"Position {unseen[0]} of axis {axis} is missing in every sample, so the likelihood says"
                    " nothing of its covariances. Leave it out, or use BFCM."
                )
        covariances = self._maximise(expectation, self.tol if exact else max(self.tol, SAMPLED_TOLERANCE))
        units = [C.diagonal().mean() for C in covariances]
        first, *others = (C / unit for C, unit in zip(covariances, units, strict=True))
        gaussian = KroneckerGaussian.from_covariances(expectation.mean, [first * np.prod(units), *others])
        self.gaussian_ = expectation.with_mean(gaussian)
        # Each covariance but one loses a parameter, since only their product is identified.
        self.n_parameters_ = np.count_nonzero(counts) + sum(d * (d + 1) // 2 - 1 for d in self.shape_) + 1
        if not self._judge_sample_mean(expectation.summary, len(X)):
            self._judge_lines(counts.sum())
        self.n_components_ = n_components

    def _maximise(self, expectation: Expectation, tol: float) -> list[Array]:
        covariances = [np.eye(side) for side in self.shape_]
        covariances[0] *= expectation.summary.variance
        whiteners = [flip_flop.whitener(C, axis) for axis, C in enumerate(covariances)]
        n_iter, gain = 0, np.inf
        while n_iter < self.max_iter and gain >= tol:
            n_iter, gain, old_mean = n_iter + 1, 0.0, expectation.mean
            for axis in range(len(covariances)):
                gaussian = None
                if not expectation.complete:
                    gaussian = KroneckerGaussian.from_covariances(expectation.mean, covariances)
                (covariances[axis],) = expectation.average(partial(_scatter, whiteners, axis), gaussian)
                gain += flip_flop.step_size(whiteners[axis], covariances[axis])
                whiteners[axis] = flip_flop.whitener(covariances[axis], axis)
            gain += np.mean(along_axes(whiteners, expectation.mean - old_mean) ** 2) / 2
        self._record_convergence(n_iter, gain < tol)
        return covariances


def _scatter(whiteners: list[Array], axis: int, Y: Array) -> Sums:
    return (flip_flop.scatter(whiteners, axis, Y),)
