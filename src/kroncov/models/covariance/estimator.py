"""KroneckerCovariance, the estimator."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import gammainccinv, ndtr, stdtrit

from kroncov import gaussian
from kroncov.chunks import Chunks
from kroncov.gaussian import Completion
from kroncov.gaussian.draws import normals
from kroncov.gaussian.scaled import ScaledGaussian
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.covariance import tails
from kroncov.models.covariance.scales import local_scales
from kroncov.models.covariance.shrinkage import choose, fitted, sample_weights
from kroncov.models.covariance.weighting import fit_weighted, loudness
from kroncov.models.inputs import require_two_samples, summarise
from kroncov.models.whitening import CovarianceModel
from kroncov.parameters import BOOLEAN, RANDOM_STATE, RANK, STOPPING, Rules
from kroncov.typing import Array, Shape


class KroneckerCovariance(CovarianceModel):
    """Student's t, with a covariance between a Kronecker product and the sample covariance.

    Entries are first divided by a smooth map of local scales, if that helps. Their covariance is then
    proportional to (1 - w) ((1 - r) K + r v I) + w S. K is BFCM's, with eigenvalues that follow the samples
    as far as that helps, v is the mean variance and S the sample covariance. Samples count less in K and S
    the further out they lie. All weights are chosen on held-out samples, so there is nothing to tune. The
    total variance is that of the samples, less any that are 20 times as loud as is usual.

    Parameters
    ----------
    n_components, whiten : as for BFCM. The features are of the scaled entries, along K's eigenvectors.
    max_iter, tol : for the BFCM that gives K.
    shape : the sides of a sample, for flat input.
    random_state : seeds the folds, and whatever else draws.

    Attributes
    ----------
    mean_, df_ : the mean and the degrees of freedom. The t's shape matrix is (df - 2) / df of the covariance.
    ridge_, sample_share_ : r and w.
    sample_weights_ : each training sample's weight, with a mean of 1 over those that have an observed entry.
    n_iter_, converged_ : those of the BFCM.
    """

    _two_way, _gaussian_kind = False, ScaledGaussian
    _state = ("df_", "ridge_", "sample_share_", "sample_weights_")
    _rules: ClassVar[Rules] = {
        "n_components": RANK,
        "whiten": BOOLEAN,
        "random_state": RANDOM_STATE,
        **STOPPING,
    }

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        whiten: bool = False,
        max_iter: int = 300,
        tol: float = 2e-4,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.whiten, self.max_iter, self.tol = n_components, whiten, max_iter, tol
        self.shape, self.random_state = shape, random_state

    @property
    def mean_(self) -> Array:
        return self.gaussian_.mean

    def _fit(self, X: Array) -> None:
        n_components, seed, observed = self._resolve_components(), self._seed(), _counts(X) > 0
        X = X if observed.all() else X[observed]
        require_two_samples(X, self)
        summarise(Chunks(X, Completion))  # it refuses values too large to square
        loud = loudness(X)
        weights, rough = sample_weights(X, 1 / np.maximum(loud, 1), seed)
        centre, scales = rough.kronecker.mean, local_scales(rough.kronecker, rough.residuals)
        X = X + (X - centre) * (1 / scales - 1)
        variance = summarise(Chunks(X[loud <= tails.USUAL_RANGE], Completion)).variance
        setting, distances = choose(X, weights, variance, seed)
        model, weighted = fit_weighted(X, weights, seed, max_iter=self.max_iter, tol=self.tol)
        plain = fitted(model.gaussian_, weighted, setting, variance, seed)
        self.gaussian_ = ScaledGaussian.about(centre, scales, plain)
        self.df_ = tails.likeliest_df(distances, X[0].size)
        self.ridge_, self.sample_share_ = setting.ridge, len(X) / (len(X) + setting.against_covariance)
        self.sample_weights_ = np.zeros(len(observed))
        self.sample_weights_[observed] = weights / weights.mean()
        self._allow_for_unseen(np.count_nonzero(~np.isnan(X), axis=0))
        self._record_convergence(model.n_iter_, model.converged_)
        self.n_components_ = n_components

    def _log_density(self, X: Array) -> Array:
        logdets = gaussian.observed_logdet(self.gaussian_, X, seed=self._seed())
        return tails.log_density(gaussian.mahalanobis(self.gaussian_, X), logdets, _counts(X), self.df_)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        filled, variance = super()._moments(X)
        df, squared_scale = self._conditional_t(X, filled)
        return filled, variance * squared_scale * df / (df - 2)

    def _interval(self, X: Array, level: float) -> tuple[Array, Array]:
        filled, variance = super()._moments(X)
        df, squared_scale = self._conditional_t(X, filled)
        half_width = stdtrit(df, (1 + level) / 2) * np.sqrt(variance * squared_scale)
        return filled - half_width, filled + half_width

    def _sample(self, count: int, seed: int) -> Array:
        mixing = _mixing(self.df_, seed, 1, (count, *[1] * len(self.shape_)))[0]
        spread = super()._sample(count, seed) - self.mean_
        return self.mean_ + spread * np.sqrt((self.df_ - 2) / self.df_) * mixing

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        filled = self._filled(X)
        df, squared_scale = self._conditional_t(X, filled)
        spread = super()._conditional_draws(X, count, seed) - filled
        return filled + spread * np.sqrt(squared_scale) * _mixing(df, seed, count, df.shape)

    def _conditional_t(self, X: Array, filled: Array) -> tuple[Array, Array]:
        """Each sample's degrees of freedom and squared scale, in a shape that multiplies the samples."""
        counts, shape = _counts(X), (-1, *[1] * len(self.shape_))
        scales = tails.squared_scales(gaussian.mahalanobis(self.gaussian_, filled), counts, self.df_)
        return (self.df_ + counts).reshape(shape), scales.reshape(shape)


def _counts(X: Array) -> Array:
    return np.count_nonzero(~np.isnan(X), axis=sample_axes(X))


def _mixing(df: Any, seed: int, count: int, shape: Shape) -> Array:
    """(count, *shape) draws of sqrt(df / g). They come by inversion, so each sample's depend on it alone."""
    uniform = ndtr([normals(seed + 1, n, range(shape[0]), shape[1:]) for n in range(count)])
    return np.sqrt(df / 2 / gammainccinv(df / 2, uniform))
