"""The Bayesian factorised covariance model of Li and Tao (2013)."""

from functools import partial
from itertools import islice
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from kroncov.chunks import Chunks, MapChunks
from kroncov.gaussian import Completion, KroneckerGaussian
from kroncov.models.base import ChunkedFit, MaximumVarianceModel
from kroncov.models.bfcm.factors import Factors, Priors
from kroncov.models.bfcm.inference import Sweeps, dense_em, joint_mode, sparse_em
from kroncov.models.bfcm.moments import Samples
from kroncov.models.inputs import summarise
from kroncov.typing import Array, Shape

POSITIVE = Interval(Real, 0, None, closed="neither")
NON_NEGATIVE = Interval(Real, 0, None, closed="left")


class BFCM(ChunkedFit, MaximumVarianceModel):
    """Matrices Y = mean + F + noise, where Cov(F[i, j], F[k, l]) = R[i, k] C[j, l].

    inv(R) and inv(C) have Wishart x Laplace priors (equation 5), and 1 / noise a gamma prior (6). The priors
    apply to the data scaled to unit variance. The paper's own model is `inference="map", fit_mean=False`.

    Parameters
    ----------
    n_components : how many directions of largest variance `transform` keeps; all by default.
    rho : the Laplace weight. Above 0, the precisions have exact zeros.
    tau0, nu0 : the Wishart prior's scale and degrees of freedom.
    alpha0, beta0 : the gamma prior's shape and rate.
    fit_mean : learn a mean, shrunk towards the overall level. Otherwise it is 0.
    inference : "em" integrates F and the missing entries out. "map" finds the joint mode, as the paper does.
    whiten : scale the features to unit variance.
    max_iter, tol : stop once a sweep gains less than `tol` in log posterior per entry.
    shape : (rows, cols), for flat input.
    random_state : seeds the conditional draws of "em", and whatever else draws.

    Attributes
    ----------
    mean_, row_covariance_, col_covariance_, row_precision_, col_precision_, noise_variance_ : in the data's
        units. Only the product of the covariances is identified, so `col_covariance_` has mean diagonal 1.
    objectives_ : under "map", equation (8) before each update of R and of C. It never falls.
    n_iter_, converged_ : the sweeps made, and whether they reached `tol`.
    """

    _state = (
        "mean_",
        "noise_variance_",
        "row_covariance_",
        "col_covariance_",
        "row_precision_",
        "col_precision_",
        "objectives_",
    )
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rho": [NON_NEGATIVE],
        "tau0": [POSITIVE],
        "nu0": [NON_NEGATIVE],
        "alpha0": [POSITIVE],
        "beta0": [POSITIVE],
        "fit_mean": ["boolean"],
        "inference": [StrOptions({"em", "map"})],
        "whiten": ["boolean"],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [NON_NEGATIVE],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        rho: float = 0.0,
        tau0: float = 1.0,
        nu0: float = 1.0,
        alpha0: float = 1.0,
        beta0: float = 0.01,
        fit_mean: bool = True,
        inference: str = "em",
        whiten: bool = False,
        max_iter: int = 300,
        tol: float = 2e-4,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.whiten, self.shape = n_components, whiten, shape
        self.rho, self.tau0, self.nu0, self.alpha0, self.beta0 = rho, tau0, nu0, alpha0, beta0
        self.fit_mean, self.inference = fit_mean, inference
        self.max_iter, self.tol, self.random_state = max_iter, tol, random_state

    def _fit(self, X: Any, map_chunks: MapChunks | None = None) -> None:
        n_components = self._resolve_components()
        summary = summarise(Chunks(X, Completion, map_chunks))
        centre, scale = summary.centre if self.fit_mean else 0.0, np.sqrt(summary.variance)
        # The likelihood says nothing of a row or column that no sample shows, so the fit goes without it.
        rows, cols = summary.counts.sum(axis=1) > 0, summary.counts.sum(axis=0) > 0
        chunks = Chunks(X, partial(_standardised, centre, scale, rows, cols), map_chunks)
        samples = Samples(chunks, summary.counts[rows][:, cols], self._seed())
        spread = np.average(((summary.means - centre) / scale) ** 2, weights=summary.counts)
        factors = self._infer(samples, Factors.white(samples.counts.shape, 1 + spread)).extended(rows, cols)

        unit = factors.C.values.mean()
        R, C = factors.R.scaled(summary.variance * unit), factors.C.scaled(1 / unit)
        self.mean_, self.noise_variance_ = centre + scale * factors.mean, summary.variance * factors.noise
        self.row_covariance_, self.row_precision_ = R.covariance, R.precision
        self.col_covariance_, self.col_precision_ = C.covariance, C.precision
        self.gaussian_: KroneckerGaussian = Factors(self.mean_, R, C, self.noise_variance_).gaussian
        self.n_components_ = n_components

    def _infer(self, samples: Samples, factors: Factors) -> Factors:
        priors = Priors(self.rho, self.tau0, self.nu0, self.alpha0, self.beta0)
        dense = Priors(0.0, self.tau0, self.nu0, self.alpha0, self.beta0)
        fit_mean = self.fit_mean and len(samples) > 1  # one matrix cannot be told from its own mean
        sweeps = dense_em(samples, factors, dense, fit_mean)
        objectives: list[float] = []
        if self.inference == "map":
            if fit_mean:  # the paper has no mean, so it comes from "em" and is then held
                factors = Factors(self._run(sweeps)[0].mean, factors.R, factors.C, factors.noise)
            sweeps = joint_mode(samples, factors, priors, objectives)
        elif self.rho:
            sweeps = sparse_em(samples, self._run(sweeps)[0], priors)
        factors, n_iter, converged = self._run(sweeps)
        self.objectives_ = np.array(objectives)
        self._record_convergence(n_iter, converged)
        return factors

    def _run(self, sweeps: Sweeps) -> tuple[Factors, int, bool]:
        for n_iter, (factors, gain) in enumerate(islice(sweeps, self.max_iter), start=1):
            if gain < self.tol:
                return factors, n_iter, True
        return factors, n_iter, False


def _standardised(centre: float, scale: float, rows: Array, cols: Array, X: Array, first: int) -> Completion:
    if not (rows.all() and cols.all()):
        X = X.compress(rows, axis=1).compress(cols, axis=2)
    return Completion(np.subtract(X, centre, dtype=float) / scale, first)
