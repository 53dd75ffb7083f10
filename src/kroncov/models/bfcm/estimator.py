"""The Bayesian factorised covariance model of Li and Tao (2013)."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from kroncov.chunks import Chunks, MapChunks
from kroncov.gaussian import Completion
from kroncov.gaussian.tensors import margin
from kroncov.models.axes import essential_shape, for_each_axis, of_axis
from kroncov.models.base import ChunkedFit
from kroncov.models.bfcm.factors import Factor, Factors
from kroncov.models.bfcm.inference import Sweeps, dense_em, joint_mode, sparse_em
from kroncov.models.bfcm.moments import Samples
from kroncov.models.bfcm.priors import Priors, lines_of, pseudo_lines
from kroncov.models.inputs import summarise
from kroncov.models.probabilistic import MaximumVarianceModel
from kroncov.parameters import BOOLEAN, COUNT, NON_NEGATIVE, NONE, POSITIVE, RANDOM_STATE, Rules, one_of
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, Shape

PAPERS_PRIOR = 1.0  # its tau0 and its nu0
# In lines for each position of an axis; see `kroncov.models.bfcm.priors`.
TOO_FEW_TO_LEARN = 0.05
TOO_FEW_FOR_PAPERS_PRIOR = 2.0

LITTLE_LEARNED = Kind(
    "little_learned",
    "BFCM cannot learn how {entries_a_sample} entries go together from {count} of each, so its fills are "
    "little more than a mean.",
    "Use AdaptiveKronecker or KroneckerSeries.",
)


class BFCM(ChunkedFit, MaximumVarianceModel):
    """Matrices Y = mean + F + noise, where Cov(F[i, j], F[k, l]) = R[i, k] C[j, l]. Each further axis
    of the samples adds a factor.

    inv(R) and inv(C) have Wishart x Laplace priors (equation 5), and 1 / noise a gamma prior (6). The priors
    apply to the data scaled to unit variance. The paper's own model is `inference="map", fit_mean=False`.

    Parameters
    ----------
    n_components : how many directions of largest variance `transform` keeps; all by default.
    rho : the Laplace weight. Above 0, the precisions have exact zeros.
    tau0, nu0 : the Wishart prior's scale and degrees of freedom. If neither is given, they are the paper's
        (1 and 1), and "em" also shrinks any axis that is long for the number of samples.
    alpha0, beta0 : the gamma prior's shape and rate.
    fit_mean : learn a mean, shrunk towards the overall level. Otherwise it is 0.
    inference : "em" integrates F and the missing entries out. "map" finds the joint mode, as the paper does.
    whiten : scale the features to unit variance.
    max_iter, tol : stop once a sweep gains less than `tol` in log posterior per entry.
    shape : the sides of a sample, for flat input.
    random_state : seeds the conditional draws of "em", and whatever else draws.

    Attributes
    ----------
    mean_, covariances_, precisions_, noise_variance_ : in the data's units, with a matrix for each axis. Only
        the product of the covariances is identified, so all but the first have mean diagonal 1.
    row_covariance_, col_covariance_, row_precision_, col_precision_ : those of the first two axes.
    wild_entries_ : the places in X of entries far beyond all others. "em" goes without them.
    objectives_ : under "map", equation (8) before each update of a factor. It never falls.
    n_iter_, converged_ : the sweeps made, and whether they reached `tol`.
    """

    row_covariance_, col_covariance_ = of_axis("covariances_", 0), of_axis("covariances_", 1)
    row_precision_, col_precision_ = of_axis("precisions_", 0), of_axis("precisions_", 1)
    _two_way = False
    _state = ("mean_", "noise_variance_", "covariances_", "precisions_", "objectives_")
    _rules: ClassVar[Rules] = {
        "rho": NON_NEGATIVE,
        "tau0": POSITIVE | NONE,
        "nu0": NON_NEGATIVE | NONE,
        "alpha0": POSITIVE,
        "beta0": POSITIVE,
        "fit_mean": BOOLEAN,
        "inference": one_of("em", "map"),
        "whiten": BOOLEAN,
        "max_iter": COUNT,
        "tol": NON_NEGATIVE,
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        rho: float = 0.0,
        tau0: float | None = None,
        nu0: float | None = None,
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
        summary = summarise(Chunks(X, _essential, map_chunks))
        centre, scale = summary.centre if self.fit_mean else 0.0, np.sqrt(summary.variance)
        # The likelihood says nothing of a row or column that no sample shows, so the fit goes without it.
        seen = [margin(summary.counts, axis) > 0 for axis in range(summary.counts.ndim)]
        chunks = Chunks(X, partial(_standardised, centre, scale, seen), map_chunks)
        samples = Samples(chunks, summary.counts[np.ix_(*seen)], self._seed())
        spread = np.average(((summary.means - centre) / scale) ** 2, weights=summary.counts)
        priors = self._priors(samples)
        factors = self._infer(samples, Factors.white(samples.counts.shape, 1 + spread), priors).extended(seen)

        # Pseudo-lines count in the divisor of a covariance but add almost nothing to its sum of squares.
        # So the variances are scaled back up, though never past the variance of the data.
        room = summary.overall / summary.variance / factors.gaussian.spectrum.mean()
        inflation = np.clip(room, 1, np.prod(1 + priors.pseudo / lines_of(samples)))
        self._store(centre + scale * factors.mean, factors, inflation * summary.variance)
        self._judge(samples)
        self.n_components_ = n_components

    def _priors(self, samples: Samples) -> Priors:
        suit_the_shape = self.inference == "em" and self.tau0 is None and self.nu0 is None
        tau0, nu0 = (PAPERS_PRIOR if value is None else value for value in (self.tau0, self.nu0))
        pseudo = pseudo_lines(samples) if suit_the_shape else np.zeros(samples.counts.ndim)
        return Priors(self.rho, tau0, nu0, self.alpha0, self.beta0, pseudo)

    def _store(self, mean: Array, factors: Factors, variance: float) -> None:
        """Set the attributes, in the data's shape and units. The first axis carries the scale."""
        units = [side.values.mean() for side in factors.sides]
        sides = [side.scaled(1 / unit) for side, unit in zip(factors.sides, units, strict=True)]
        first, *others = for_each_axis(sides, self.shape_, Factor(np.ones(1), np.ones((1, 1))))
        sides = [first.scaled(variance * np.prod(units)), *others]
        self.mean_, self.noise_variance_ = mean.reshape(self.shape_), variance * factors.noise
        self.covariances_ = [side.covariance for side in sides]
        self.precisions_ = [side.precision for side in sides]
        self.gaussian_ = Factors(self.mean_, tuple(sides), self.noise_variance_).gaussian

    def _judge(self, samples: Samples) -> None:
        """Say what the fit cannot be trusted with."""
        counts = samples.counts
        lines_a_position = (lines_of(samples) / counts.shape)[np.array(counts.shape) > 1]
        if len(lines_a_position) and lines_a_position.max() < TOO_FEW_TO_LEARN:
            report(Finding(LITTLE_LEARNED, {"entries_a_sample": counts.size, "count": counts.max()}))
        elif self.inference == "map" and (lines_a_position < TOO_FEW_FOR_PAPERS_PRIOR).any():
            cause = "an axis is too long for so few samples under the paper's prior"
            self._set_caveat(cause, 'inference="em", or AdaptiveKronecker')

    def _infer(self, samples: Samples, factors: Factors, priors: Priors) -> Factors:
        fit_mean = self.fit_mean and len(samples) > 1  # one matrix cannot be told from its own mean
        sweeps = dense_em(samples, factors, replace(priors, rho=0.0), fit_mean)
        objectives: list[float] = []
        if self.inference == "map":
            if fit_mean:  # the paper has no mean, so it comes from "em" and is then held
                factors = replace(factors, mean=self._run(sweeps)[0].mean)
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


def _essential(X: Array, first: int) -> Completion:
    return Completion(X.reshape(len(X), *essential_shape(X.shape[1:])), first)


def _standardised(
    centre: float,
    scale: float,
    seen: list[Array],
    X: Array,
    first: int,
) -> Completion:
    X = _essential(X, first).X
    for axis, lines in enumerate(seen, start=1):
        X = X if lines.all() else X.compress(lines, axis)
    return Completion(np.subtract(X, centre, dtype=float) / scale, first)
