"""The matrix Gaussian process of the BFCM paper: RBF kernels on learned coordinates of rows and columns."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.utils._param_validation import Interval

from kroncov.chunks import Chunks
from kroncov.gaussian import Completion, KroneckerBasis, KroneckerGaussian, Solver
from kroncov.gaussian.distribution import falling_eigh
from kroncov.models.base import MaximumVarianceModel
from kroncov.models.expectation import draws_for
from kroncov.models.inputs import RANK, STOPPING, summarise
from kroncov.models.scatter import COLS, ROWS, scatter
from kroncov.typing import Array, Shape

STEPS = 25  # of L-BFGS in a sweep
LEAST_NOISE = 1e-4  # as a share of the variance; an RBF kernel alone is all but singular


class MatrixGP(MaximumVarianceModel):
    """`X.ravel()` has covariance kron(row_covariance_, col_covariance_) + noise_variance_ I about one level.

    Each factor is an amplitude times exp(-|u_i - u_j|^2 / (2 kernel_width^2)). The coordinates u, in
    `latent_dim` dimensions, have a standard normal prior, so a wider kernel favours stronger correlations.
    They (`row_coordinates_`, `col_coordinates_`), the amplitude and the noise maximise the marginal
    likelihood times that prior, until a sweep gains at most `tol` an entry. One matrix is enough.

    The features are the coordinates along the `n_components` directions of largest variance (by default
    all), with unit variance if `whiten`.
    """

    _state = (
        "mean_",
        "noise_variance_",
        "row_covariance_",
        "col_covariance_",
        "row_coordinates_",
        "col_coordinates_",
    )
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": RANK,
        "latent_dim": [Interval(Integral, 1, None, closed="left")],
        "kernel_width": [Interval(Real, 0, None, closed="neither")],
        "whiten": ["boolean"],
        "random_state": ["random_state"],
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

    def _fit(self, X: Array) -> None:
        rank, seed = self._resolve_components(), self._seed()
        centre = summarise(Chunks(X, Completion)).centre
        scale = np.sqrt(np.nanmean((X - centre) ** 2))
        scale = scale if scale > 1e-14 * abs(centre) else 1.0
        data, evidence = Completion((X - centre) / scale), Evidence(self.shape_, len(X), self.kernel_width)
        theta = _first_guess(data.X, self.latent_dim, np.random.default_rng(seed))
        bounds = [(-12, 12), (np.log(LEAST_NOISE), 12)] + [(None, None)] * (len(theta) - 2)
        sweeps, converged = 0, False
        while not converged and sweeps < self.max_iter:
            Y = _completed(data, evidence.gaussian(theta), seed)
            before = evidence.loss(theta, Y)[0]
            options = {"maxiter": STEPS}
            step = minimize(evidence.loss, theta, (Y,), "L-BFGS-B", jac=True, bounds=bounds, options=options)
            theta, sweeps, converged = step.x, sweeps + 1, before - step.fun <= self.tol
        R, C, noise = evidence.factors(theta)
        self.row_covariance_, self.col_covariance_ = scale * R, scale * C
        self.mean_, self.noise_variance_ = np.full(self.shape_, centre), float(scale**2 * noise)
        self.gaussian_ = KroneckerGaussian.from_factors(
            self.mean_, scale * R, scale * C, self.noise_variance_
        )
        self.row_coordinates_, self.col_coordinates_ = (self.kernel_width * u for u in evidence.points(theta))
        self.n_components_ = rank
        self._record_convergence(sweeps, converged)


@dataclass(frozen=True)
class Evidence:
    """The objective for `count` matrices. theta is log amplitude, log noise, then coordinates / `width`."""

    shape: Shape
    count: int
    width: float

    def points(self, theta: Array) -> list[Array]:
        return np.split(theta[2:].reshape(sum(self.shape), -1), [self.shape[0]])

    def factors(self, theta: Array) -> tuple[Array, Array, float]:
        R, C = (np.exp((theta[0] - cdist(u, u, "sqeuclidean")) / 2) for u in self.points(theta))
        return R, C, np.exp(theta[1])

    def gaussian(self, theta: Array) -> KroneckerGaussian:
        return KroneckerGaussian.from_factors(np.zeros(self.shape), *self.factors(theta))

    def loss(self, theta: Array, Y: Array) -> tuple[float, Array]:
        """Minus the log of marginal likelihood times prior, an entry, and its gradient.

        With K the covariance and alpha = inv(K) y, the slope in K is (inv(K) - alpha alpha') / 2 a sample.
        """
        R, C, noise = self.factors(theta)
        (a, U), (b, V) = falling_eigh(R), falling_eigh(C)
        spectrum = np.outer(a, b) + noise
        alpha = KroneckerBasis(U, V).astype(Y.dtype).rotate(Y)
        squares = np.einsum("nij,nij->ij", alpha, alpha) / spectrum
        alpha /= spectrum.astype(Y.dtype)
        slope = (self.count - squares) / spectrum
        gradient = [[np.vdot(slope, spectrum - noise), noise * slope.sum()]]
        for side, kernel, basis, other in ((ROWS, R, U, b), (COLS, C, V, a)):
            inverse = np.diag(self.count * ((1 / spectrum if side == ROWS else 1 / spectrum.T) @ other))
            weights = np.sqrt(other if side == ROWS else other[:, None]).astype(Y.dtype)
            pull = kernel * (basis @ (inverse - scatter(alpha * weights, side)) @ basis.T)
            u = self.points(theta)[side]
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
    for side in (ROWS, COLS):
        S = scatter(Y, side) / np.maximum(scatter(seen, side), 1)
        deviations = np.sqrt(np.maximum(S.diagonal(), 1e-12))
        closeness = np.log(np.clip(S / np.outer(deviations, deviations), 0.05, 1))
        closeness -= closeness.mean(axis=0)
        values, vectors = falling_eigh(closeness - closeness.mean(axis=1, keepdims=True))
        u = 0.01 * rng.standard_normal((len(S), dimension))  # no gradient leads out of a flat arrangement
        u[:, : len(S)] += (vectors * np.sqrt(values))[:, :dimension]
        points.append(u.ravel())
    return np.concatenate([[0.0, np.log(0.1)], *points])
