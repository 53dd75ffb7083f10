"""The matrix Gaussian process of the BFCM paper: RBF kernels on learned coordinates of rows and columns."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from kroncov.chunks import Chunks
from kroncov.gaussian import Completion, KroneckerBasis, KroneckerGaussian, Solver
from kroncov.gaussian.distribution import falling_eigh
from kroncov.gaussian.tensors import gram, margin, outer, sample_axes
from kroncov.models.axes import essential_shape, for_each_axis, inverses, of_axis
from kroncov.models.expectation import draws_for
from kroncov.models.inputs import summarise
from kroncov.models.probabilistic import MaximumVarianceModel
from kroncov.parameters import BOOLEAN, COUNT, POSITIVE, RANDOM_STATE, RANK, STOPPING, Rules
from kroncov.typing import Array, Shape

STEPS = 25  # of L-BFGS in a sweep
LEAST_NOISE = 1e-4  # as a share of the variance; an RBF kernel alone is all but singular


class MatrixGP(MaximumVarianceModel):
    """`X.ravel()` has covariance kron(*covariances_) + noise_variance_ I about one level.

    Each factor is an amplitude times exp(-|u_i - u_j|^2 / (2 kernel_width^2)). The coordinates u, in
    `latent_dim` dimensions, have a standard normal prior, so a wider kernel favours stronger correlations.
    They (`coordinates_`), the amplitude and the noise maximise the marginal likelihood times that prior,
    until a sweep gains at most `tol` an entry. One sample is enough, and it may have any number of axes.
    `row_covariance_`, `col_covariance_`, `row_coordinates_` and `col_coordinates_` are for the first two.

    The features are the coordinates along the `n_components` directions of largest variance (by default
    all), with unit variance if `whiten`.
    """

    row_covariance_, col_covariance_ = of_axis("covariances_", 0), of_axis("covariances_", 1)
    row_coordinates_, col_coordinates_ = of_axis("coordinates_", 0), of_axis("coordinates_", 1)
    _two_way = False
    _state = ("mean_", "noise_variance_", "covariances_", "coordinates_")
    _rules: ClassVar[Rules] = {
        "n_components": RANK,
        "latent_dim": COUNT,
        "kernel_width": POSITIVE,
        "whiten": BOOLEAN,
        "random_state": RANDOM_STATE,
        **STOPPING,
    }

    def __init__(
        self,
        n_components: Any = None,
        *,
        latent_dim: int = 8,
        kernel_width: float = 1.0,
        whiten: bool = False,
        max_iter: int = 100,
        tol: float = 1e-3,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.latent_dim = latent_dim
        self.kernel_width = kernel_width
        self.whiten = whiten
        self.max_iter = max_iter
        self.tol = tol
        self.shape = shape
        self.random_state = random_state

    @property
    def precisions_(self) -> list[Array]:
        return inverses(self.covariances_)

    def _fit(self, X: Array) -> None:
        X = X.reshape(len(X), *essential_shape(self.shape_))
        rank, seed = self._resolve_components(), self._seed()
        centre = summarise(Chunks(X, Completion)).centre
        scale = np.sqrt(np.nanmean((X - centre) ** 2))
        scale = scale if scale > 1e-14 * abs(centre) else 1.0
        data, evidence = Completion((X - centre) / scale), Evidence(X.shape[1:], len(X), self.kernel_width)
        theta = _first_guess(data.X, self.latent_dim, np.random.default_rng(seed))
        bounds = [(-12, 12), (np.log(LEAST_NOISE), 12)] + [(None, None)] * (len(theta) - 2)
        sweeps, converged = 0, False
        while not converged and sweeps < self.max_iter:
            Y = _completed(data, evidence.gaussian(theta), seed)
            before = evidence.loss(theta, Y)[0]
            options = {"maxiter": STEPS}
            step = minimize(evidence.loss, theta, (Y,), "L-BFGS-B", jac=True, bounds=bounds, options=options)
            theta, sweeps, converged = step.x, sweeps + 1, before - step.fun <= self.tol
        kernels, noise = evidence.factors(theta)
        # Every axis gets an equal share of the amplitude.
        share = (scale**2 * np.exp(theta[0])) ** (1 / len(self.shape_))
        correlations = for_each_axis([K / K[0, 0] for K in kernels], self.shape_, np.ones((1, 1)))
        self.covariances_ = [share * correlation for correlation in correlations]
        self.mean_, self.noise_variance_ = np.full(self.shape_, centre), float(scale**2 * noise)
        self.gaussian_ = KroneckerGaussian.from_covariances(
            self.mean_, self.covariances_, self.noise_variance_
        )
        points = [self.kernel_width * u for u in evidence.points(theta)]
        self.coordinates_ = for_each_axis(points, self.shape_, np.zeros((1, self.latent_dim)))
        self.n_components_ = rank
        self._record_convergence(sweeps, converged)
        self._judge_lines(np.count_nonzero(~np.isnan(X)))


@dataclass(frozen=True)
class Evidence:
    """The objective for `count` matrices. theta is log amplitude, log noise, then coordinates / `width`."""

    shape: Shape
    count: int
    width: float

    def points(self, theta: Array) -> list[Array]:
        return np.split(theta[2:].reshape(sum(self.shape), -1), np.cumsum(self.shape[:-1]))

    def factors(self, theta: Array) -> tuple[list[Array], float]:
        log_share = theta[0] / len(self.shape)
        kernels = [np.exp(log_share - cdist(u, u, "sqeuclidean") / 2) for u in self.points(theta)]
        return kernels, np.exp(theta[1])

    def gaussian(self, theta: Array) -> KroneckerGaussian:
        return KroneckerGaussian.from_covariances(np.zeros(self.shape), *self.factors(theta))

    def loss(self, theta: Array, Y: Array) -> tuple[float, Array]:
        """Minus the log of marginal likelihood times prior, an entry, and its gradient.

        With K the covariance and alpha = inv(K) y, the slope in K is (inv(K) - alpha alpha') / 2 a sample.
        """
        kernels, noise = self.factors(theta)
        values, bases = zip(*map(falling_eigh, kernels), strict=True)
        spectrum = outer(values) + noise
        alpha = KroneckerBasis(*bases).astype(Y.dtype).rotate(Y)
        squares = np.einsum("n...,n...->...", alpha, alpha) / spectrum
        alpha /= spectrum.astype(Y.dtype)
        slope = (self.count - squares) / spectrum
        gradient = [[np.vdot(slope, spectrum - noise), noise * slope.sum()]]
        for axis, (kernel, basis, u) in enumerate(zip(kernels, bases, self.points(theta), strict=True)):
            others = outer([*values[:axis], np.ones(1), *values[axis + 1 :]])
            inverse = np.diag(self.count * margin(others / spectrum, axis))
            scatter = gram(alpha * np.sqrt(others).astype(Y.dtype), 1 + axis)
            pull = kernel * (basis @ (inverse - scatter) @ basis.T)
            gradient.append(2 * (pull @ u - pull.sum(axis=1)[:, None] * u + self.width**2 * u).ravel())
        prior = self.width**2 * theta[2:] @ theta[2:]
        twice_entries = 2 * self.count * spectrum.size
        value = self.count * np.log(spectrum).sum() + squares.sum() + prior
        return value / twice_entries, np.concatenate(gradient) / twice_entries


def _completed(data: Completion, gaussian: KroneckerGaussian, seed: int) -> Array:
    """Matrices whose second moments are the data's, with the missing entries drawn from `gaussian`."""
    Y, D, _ = data.complete(Solver(gaussian), 1e-2, min(draws_for(data.X.shape), 4), seed)
    flat = ((Y + D) / np.sqrt(len(D)) if len(D) else Y).reshape(-1, Y[0].size)
    if len(flat) > flat.shape[1]:  # no more of them are needed than a matrix has entries
        flat = np.linalg.qr(flat, mode="r")
    return flat.reshape(-1, *gaussian.shape).astype(np.float32)


def _first_guess(X: Array, dimension: int, rng: np.random.Generator) -> Array:
    """Coordinates by classical scaling of the distances at which the kernel gives the data's correlations."""
    Y, seen, points = np.nan_to_num(X), (~np.isnan(X)).astype(float), []
    for axis in sample_axes(X):
        S = gram(Y, axis) / np.maximum(gram(seen, axis), 1)
        deviations = np.sqrt(np.maximum(S.diagonal(), 1e-12))
        closeness = np.log(np.clip(S / np.outer(deviations, deviations), 0.05, 1))
        closeness -= closeness.mean(axis=0)
        values, vectors = falling_eigh(closeness - closeness.mean(axis=1, keepdims=True))
        u = 0.01 * rng.standard_normal((len(S), dimension))  # no gradient leads out of a flat arrangement
        u[:, : len(S)] += (vectors * np.sqrt(values))[:, :dimension]
        points.append(u.ravel())
    return np.concatenate([[0.0, np.log(0.1)], *points])
