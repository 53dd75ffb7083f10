"""BFCM, corrected as far as held-out entries support."""

import warnings
from math import ceil, prod
from typing import Any, ClassVar, Self

import numpy as np

from kroncov.chunks import Chunks, spans
from kroncov.gaussian import Completion, KroneckerBasis, KroneckerGaussian, conditional_mean
from kroncov.models.adaptive import bounds, neighbours
from kroncov.models.adaptive.blend import blend, fit_bounded_weights
from kroncov.models.adaptive.calibration import TERMS, fit_calibration, roughness
from kroncov.models.adaptive.correction import BASE, COSINE, LEARNED
from kroncov.models.adaptive.proposals import CORRECTIONS, Proposer
from kroncov.models.adaptive.validation import FOLDS, SMALL, Fold, folds
from kroncov.models.axes import essential_shape, for_each_axis, inverses
from kroncov.models.bfcm import BFCM
from kroncov.models.inputs import summarise
from kroncov.models.probabilistic import MaximumVarianceModel
from kroncov.parameters import BOOLEAN, RANDOM_STATE, SEQUENCE, STOPPING, Rules, one_of
from kroncov.trust import TrustWarning
from kroncov.typing import Array, Shape, State

PARTS = (*CORRECTIONS, "bounds")
FEWEST_OBSERVED = 20  # with fewer entries there is nothing to hold out, and the model is BFCM
# How closely fills are solved for, in deviations. The square is what that adds to their squared error.
ERROR, ERROR_IF_SMALL = 5e-3, 1e-6
SPECTRA = ("spectrum", "cosine")  # the parts that give the other Gaussians their free spectra


class AdaptiveKronecker(MaximumVarianceModel):
    """An imputer that needs no tuning: BFCM's fill, plus a weighted sum of corrections.

    The weights, and the size of the deviations, come from refits in which observed entries are hidden in the
    shape of the real gaps. Densities, samples and features are those of `gaussian_`.

    Parameters
    ----------
    n_components, whiten : as for BFCM.
    parts : what it may use. "spectrum": a free variance in each of BFCM's directions. "scales": local scales
        on those. "low_rank": the sample covariance. "cosine" and "cosine_scales": the first two in the cosine
        basis. "bounds": find the bounds, unless they are given.
    bounds : (low, high) for fills, intervals and draws, with None for no bound. "auto" takes the extremes at
        which the data saturates, and keeps non-negative data non-negative.
    max_iter, tol : for the BFCM that it starts from.
    shape : the sides of a sample, for flat input.
    random_state : seeds the held-out entries, and whatever else draws.

    Attributes
    ----------
    weights_ : (2, 5), for the first five parts: at entries among observed ones, and deep inside holes.
    bounds_ : the least and the greatest fill, infinite where there is no bound.
    covariances_, precisions_, noise_variance_ : those of the BFCM, with a matrix for each axis.
    wild_entries_ : the places in X of entries far beyond all others. No fill relies on them.
    gaussian_ : with a free spectrum, in whichever basis filled the held-out entries better.
    n_iter_, converged_ : those of the BFCM.
    """

    _two_way, _withstands_wild = False, True
    _state = ("centre_", "scale_", "bounds_", "weights_", "calibration_", "fill_error_")
    _rules: ClassVar[Rules] = {
        "parts": SEQUENCE,
        "bounds": one_of("auto") | SEQUENCE,
        "whiten": BOOLEAN,
        "random_state": RANDOM_STATE,
        **STOPPING,
    }

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        parts: tuple[str, ...] = PARTS,
        bounds: str | tuple[float | None, float | None] = "auto",
        whiten: bool = False,
        max_iter: int = 300,
        tol: float = 2e-4,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.parts, self.bounds, self.whiten = n_components, parts, bounds, whiten
        self.max_iter, self.tol, self.shape, self.random_state = max_iter, tol, shape, random_state

    @property
    def covariances_(self) -> list[Array]:
        *factors, _ = self._bfcm_factors
        first, *others = for_each_axis([C for C in factors if len(C) > 1], self.shape_, np.ones((1, 1)))
        amplitude = prod(C.diagonal().mean() for C in factors) * self.scale_**2
        return [first * amplitude / first.diagonal().mean(), *(C / C.diagonal().mean() for C in others)]

    @property
    def precisions_(self) -> list[Array]:
        return inverses(self.covariances_)

    @property
    def noise_variance_(self) -> float:
        return self._bfcm_factors[-1] * self.scale_**2

    @property
    def _bfcm_factors(self) -> Any:
        return self.proposer_.gaussians[BASE].factors

    def get_state(self) -> State:
        state = super().get_state()
        if hasattr(self, "proposer_"):
            state["gaussians_"], state["corrections_"] = self.proposer_.get_state()
        return state

    def set_state(self, state: State) -> Self:
        state = dict(state)
        self.proposer_ = Proposer.from_state(state.pop("gaussians_"), state.pop("corrections_"))
        return super().set_state(state)

    def _fit(self, X: Array) -> None:
        if unknown := [part for part in self.parts if part not in PARTS]:
            raise ValueError(f"parts has {unknown}, but must be chosen from {PARTS}.")
        n_components, seed = self._resolve_components(), self._seed()
        summary = summarise(Chunks(X, Completion))
        self.centre_, self.scale_ = summary.centre, summary.variance**0.5
        self.bounds_ = self._bounds_for(X)
        X = self._standardised(X).reshape(len(X), *essential_shape(self.shape_))

        with warnings.catch_warnings(action="ignore", category=TrustWarning):
            base = BFCM(max_iter=self.max_iter, tol=self.tol, random_state=self.random_state).fit(X)
        allowed = [part for part in CORRECTIONS if part in self.parts]
        self.weights_, self.calibration_ = np.zeros((2, len(CORRECTIONS))), np.zeros(TERMS)
        self.fill_error_ = ERROR if X.size >= SMALL else ERROR_IF_SMALL
        best, earlier = BASE, None
        trials = list(folds(base, X, allowed, seed)) if summary.counts.sum() >= FEWEST_OBSERVED else []
        if trials:
            best = self._choose(trials)
            if X.size >= SMALL and trials[0].shallow:  # deep holes hang on the few slowest directions
                earlier = trials[0].proposer
        used = {name for name, weights in zip(CORRECTIONS, self.weights_.T, strict=True) if weights.any()}
        # A free spectrum is also fitted for the deviations, and for the corrections that stand on it.
        needed = {best, *(CORRECTIONS[name].on for name in used)}
        used |= {name for name in SPECTRA if name in allowed and CORRECTIONS[name].on in needed}
        self.proposer_ = Proposer.fit(base.gaussian_, X, sorted(used), seed, earlier)
        if trials:
            self._calibrate(trials, best, seed)
        self.gaussian_ = self._in_shape_and_units(self.proposer_.gaussians[best])
        self.n_iter_, self.converged_, self.n_components_ = base.n_iter_, base.converged_, n_components

    def _bounds_for(self, X: Array) -> Array:
        if not isinstance(self.bounds, str):
            return bounds.given(self.bounds, X)
        return bounds.found_in(X) if "bounds" in self.parts else np.array(bounds.UNBOUNDED)

    def _choose(self, trials: list[Fold]) -> str:
        """Set the weights, and name the Gaussian whose own fills were best."""
        groups = [group for fold in trials for group in fold.split(ceil(FOLDS / len(trials)))]
        shared_holes = all(fold.shared_holes for fold in trials)
        self.weights_ = fit_bounded_weights(groups, self._standardised(self.bounds_), shared_holes)
        errors = dict(zip(CORRECTIONS, np.sum([fold.errors() for fold in trials], axis=0), strict=True))
        return COSINE if "cosine" in self.parts and errors["cosine"] < errors["spectrum"] else LEARNED

    def _calibrate(self, trials: list[Fold], best: str, seed: int) -> None:
        """Set the refits' errors against the final Gaussian's variances, from which a refit's can be far."""
        limits, data = self._standardised(self.bounds_), []
        for fold in trials:
            fills = blend(fold.proposals, self.weights_).clip(*limits)
            data.append(fold.calibration_data(self.proposer_.gaussians[best], fills, seed))
        terms, ratios = map(np.concatenate, zip(*data, strict=True))
        self.calibration_ = fit_calibration(terms, ratios, all(fold.shared_holes for fold in trials))

    def _standardised(self, X: Array) -> Array:
        return (X - self.centre_) / self.scale_

    def _in_units(self, standard: Array) -> Array:
        return self.centre_ + self.scale_ * standard

    def _in_shape_and_units(self, gaussian: KroneckerGaussian) -> KroneckerGaussian:
        basis = KroneckerBasis(*for_each_axis(gaussian.basis.axes, self.shape_, np.ones((1, 1))))
        mean, spectrum = self._in_units(gaussian.mean), gaussian.spectrum * self.scale_**2
        return KroneckerGaussian(mean.reshape(self.shape_), basis, spectrum.reshape(self.shape_))

    def _as_proposed(self, X: Array) -> Array:
        return X.reshape(len(X), *self.proposer_.gaussians[BASE].shape)

    def _bounded(self, values: Array, X: Array) -> Array:
        return bounds.clipped(values, X, self.bounds_, isinstance(self.bounds, str))

    def _impute(self, X: Array) -> Array:
        filled = X.copy()
        proposals = self.proposer_.propose(self._as_proposed(self._standardised(X)), self.fill_error_)
        filled[np.isnan(X)] = self._in_units(blend(proposals, self.weights_))
        return self._bounded(filled, X)

    def _inflation(self, X: Array) -> Array:
        """The calibrated variance over that of `gaussian_`, at each entry."""
        inflation = np.ones(X.shape)
        for span in spans(X.shape):
            gaps = np.isnan(X[span])
            depth = neighbours.depth(self.proposer_.gaussians[BASE], self._as_proposed(gaps))
            terms = roughness(self.gaussian_, X[span], gaps, depth, self.fill_error_)
            inflation[span][gaps] = np.exp(terms @ self.calibration_)
        return inflation

    def _moments(self, X: Array) -> tuple[Array, Array]:
        filled, variance = super()._moments(X)
        return filled, variance * self._inflation(X)

    def _interval(self, X: Array, level: float) -> tuple[Array, Array]:
        low, high = super()._interval(X, level)
        return self._bounded(low, X), self._bounded(high, X)

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        spread = super()._conditional_draws(X, count, seed) - conditional_mean(self.gaussian_, X)
        return self._bounded(self._filled(X) + spread * np.sqrt(self._inflation(X)), X)
