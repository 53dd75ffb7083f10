"""The Bayesian factorised covariance model of Li and Tao (2013)."""

from dataclasses import replace
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from kroncov.chunks import MapChunks
from kroncov.models.axes import for_each_axis, of_axis
from kroncov.models.base import ChunkedFit
from kroncov.models.bfcm.factors import Factors
from kroncov.models.bfcm.graph import edge_table
from kroncov.models.bfcm.inference import Sweeps, choose_graphs, dense_em, joint_mode, sparse_em
from kroncov.models.bfcm.moments import Samples
from kroncov.models.bfcm.posterior import draw_covariances, gibbs
from kroncov.models.bfcm.priors import Priors, lines_of, pseudo_lines
from kroncov.models.bfcm.units import Units
from kroncov.models.whitening import CovarianceModel
from kroncov.parameters import (
    BOOLEAN,
    COUNT,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    RANDOM_STATE,
    SEQUENCE,
    Rule,
    Rules,
    check,
    one_of,
)
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, Shape

EACH = Rule("a list of such", lambda x: SEQUENCE.holds(x) and all(map(NON_NEGATIVE.holds, x)))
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


class BFCM(ChunkedFit, CovarianceModel):
    """Matrices Y = mean + F + noise, where Cov(F[i, j], F[k, l]) = R[i, k] C[j, l]. Each further axis
    of the samples adds a factor.

    inv(R) and inv(C) have Wishart x Laplace priors (equation 5), and 1 / noise a gamma prior (6). The priors
    apply to the data scaled to unit variance. The paper's own model is `inference="map", fit_mean=False`.

    Parameters
    ----------
    n_components : how many directions of largest variance `transform` keeps; all by default.
    rho : the Laplace weight, or one for each axis. Above 0, a precision has exact zeros. "auto" chooses the
        graphs by tests, with a false discovery rate of 0.1, and fits their edges without a penalty.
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
    rho_ : the weight of each axis. Under "auto", it is that at which the lasso proposed edges to the tests.
    lines_ : for each axis, how many independent lines the samples are worth to its covariance.
    wild_entries_ : the places in X of entries far beyond all others. The fit goes without them.
    objectives_ : under "map", equation (8) before each update of a factor. It never falls.
    n_iter_, converged_ : the sweeps made, and whether they reached `tol`.
    """

    row_covariance_, col_covariance_ = of_axis("covariances_", 0), of_axis("covariances_", 1)
    row_precision_, col_precision_ = of_axis("precisions_", 0), of_axis("precisions_", 1)
    _two_way = False
    _state = ("mean_", "noise_variance_", "covariances_", "precisions_", "rho_", "lines_", "objectives_")
    _rules: ClassVar[Rules] = {
        "rho": NON_NEGATIVE | EACH | one_of("auto"),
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
        rho: Any = 0.0,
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

    def edges(self, axis: int | str) -> Any:
        """The pairs of lines that the precision of `axis` joins, as a data frame with the surest first.

        `first` and `second` are labels if the fit had them, and else positions. `z` and `p_value` test each
        `partial_correlation` against 0. They take the graph as given, and allow for no choice of it.
        """
        self._check_plain()
        names, order = () if self.flat_ else self.dims_, len(self.shape_)
        axis = names.index(axis) if axis in names else axis
        if not isinstance(axis, int | np.integer) or axis not in range(-order, order):
            raise ValueError(f"axis must be one of {[*range(order), *names]}, not {axis!r}.")
        own = dict(enumerate(self.labels_)).get(axis % order) or []
        labels = own if len(own) == self.shape_[axis] else range(self.shape_[axis])
        return edge_table(self.covariances_[axis], self.precisions_[axis], self.lines_[axis], labels)

    def sample_covariances(self, X: Any, n_draws: int = 1000, random_state: Any = None) -> list[Array]:
        """For each axis, (n_draws, d, d) from the posterior given X, scaled as `covariances_` are.

        It warns if the chain has not mixed. The posterior is that of rho = 0, even under "auto", so it keeps
        the uncertainty of which edges there are. The noise is held at its fitted value.
        """
        self._check_plain()
        check("n_draws", n_draws, COUNT)
        if not isinstance(self.rho, str) and np.any(self.rho):
            raise ValueError(f'The posterior can be drawn from at rho=0 or "auto", not at rho={self.rho!r}.')
        X, seed = self._trusted(self._checked(X)), self._seed(random_state)
        units = Units.of(X, self.fit_mean)
        samples, fit_mean = units.samples(X, seed), self.fit_mean and len(X) > 1
        priors = self._priors(samples)
        mode = self._run(dense_em(samples, units.start(), priors, fit_mean))[0]
        chain, inflation = (
            gibbs(units.standardised(X).X, mode, priors, fit_mean, seed),
            priors.inflation(samples),
        )
        return draw_covariances((units.undo(factors, inflation) for factors in chain), n_draws)

    def _fit(self, X: Any, map_chunks: MapChunks | None = None) -> None:
        n_components = self._resolve_components()
        if np.ndim(self.rho) and len(self.rho) != len(self.shape_):
            raise ValueError(
                f"rho must be one number, or one for each of the {len(self.shape_)} axes of the shape "
                f"{self.shape_}, but it has {len(self.rho)}."
            )
        self.rho_ = np.full(len(self.shape_), 0.0 if isinstance(self.rho, str) else self.rho, dtype=float)
        units = Units.of(X, self.fit_mean, map_chunks)
        samples = units.samples(X, self._seed(), map_chunks)
        priors = self._priors(samples)
        longer_first = np.argsort(np.equal(self.shape_, 1), kind="stable")  # as in `essential_shape`
        rho = np.resize(self.rho_[longer_first], samples.counts.ndim)
        factors = self._infer(samples, units.start(), replace(priors, rho=rho))
        self.lines_ = np.array(for_each_axis(self._lines(samples), self.shape_, 0.0))
        factors = units.undo(factors, priors.inflation(samples))
        self.mean_, self.noise_variance_, self.gaussian_ = factors.mean, factors.noise, factors.gaussian
        self.covariances_ = [side.covariance for side in factors.sides]
        self.precisions_ = [side.precision for side in factors.sides]
        self._allow_for_unseen(units.summary.counts.reshape(self.shape_))
        self._judge(samples)
        self.n_components_ = n_components

    def _priors(self, samples: Samples) -> Priors:
        """At rho = 0."""
        suit_the_shape = self.inference == "em" and self.tau0 is None and self.nu0 is None
        tau0, nu0 = (PAPERS_PRIOR if value is None else value for value in (self.tau0, self.nu0))
        none = np.zeros(samples.counts.ndim)
        return Priors(
            none, tau0, nu0, self.alpha0, self.beta0, pseudo_lines(samples) if suit_the_shape else none
        )

    def _lines(self, samples: Samples) -> Any:
        """The mean takes up one sample."""
        share = 1 - 1 / len(samples) if self.fit_mean and len(samples) > 1 else 1
        return lines_of(samples) * share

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
        sweeps = dense_em(samples, factors, replace(priors, rho=0 * priors.rho), fit_mean)
        objectives: list[float] = []
        is_auto, is_map = isinstance(self.rho, str), self.inference == "map"
        # The paper has no mean, so under "map" it comes from "em" and is then held.
        dense = self._run(sweeps)[0] if is_auto or (fit_mean if is_map else priors.rho.any()) else factors
        if is_auto:
            priors, rho = choose_graphs(samples, dense, priors, self._lines(samples))
            self.rho_ = np.array(for_each_axis(list(rho), self.shape_, 0.0))
        if is_map:
            sweeps = joint_mode(samples, replace(factors, mean=dense.mean), priors, objectives)
        elif is_auto or priors.rho.any():
            sweeps = sparse_em(samples, dense, priors)
        factors, n_iter, converged = self._run(sweeps)
        self.objectives_ = np.array(objectives)
        self._record_convergence(n_iter, converged)
        return factors

    def _run(self, sweeps: Sweeps) -> tuple[Factors, int, bool]:
        for n_iter, (factors, gain) in enumerate(islice(sweeps, self.max_iter), start=1):
            if gain < self.tol:
                return factors, n_iter, True
        return factors, n_iter, False
