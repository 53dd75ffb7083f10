"""BFCM, corrected as far as held-out entries support."""

from typing import Any, ClassVar, Self

import numpy as np

from kroncov.chunks import Chunks, spans
from kroncov.gaussian import (
    Completion,
    KroneckerGaussian,
    conditional_mean,
)
from kroncov.models.adaptive.blend import blend, fit_weights
from kroncov.models.adaptive.calibration import TERMS, fit_calibration, roughness
from kroncov.models.adaptive.departures import CORRECTIONS, Departures, depth
from kroncov.models.adaptive.low_rank import LowRank
from kroncov.models.adaptive.validation import folds
from kroncov.models.base import MaximumVarianceModel
from kroncov.models.bfcm import BFCM
from kroncov.models.inputs import STOPPING, summarise
from kroncov.typing import Array, Shape, State

PARTS = (*CORRECTIONS, "bounds")
FEWEST_OBSERVED = 100  # with fewer entries there is nothing to hold out, and the model is BFCM
SATURATED = 0.002  # the share of the entries at an extreme that marks it as a bound


class AdaptiveKronecker(MaximumVarianceModel):
    """An imputer that needs no tuning: BFCM's fill, plus a weighted sum of corrections.

    The weights, and the size of the deviations, come from refits in which observed entries are hidden in the
    shape of the real gaps. Densities, samples and features are those of `gaussian_`.

    Parameters
    ----------
    n_components, whiten : as for BFCM.
    parts : what it may use. "spectrum": a free variance in each of BFCM's directions. "scales": local scales
        on those. "low_rank": the sample covariance. "cosine" and "cosine_scales": the first two in the cosine
        basis. "bounds": keep fills within the extremes at which the data saturates.
    max_iter, tol : for the BFCM that it starts from.
    shape : (rows, cols), for flat input.
    random_state : seeds the held-out entries, and whatever else draws.

    Attributes
    ----------
    weights_ : (2, 5), for the first five parts: at entries among observed ones, and deep inside holes.
    bounds_ : the least and the greatest fill, infinite where the data does not saturate.
    gaussian_ : with a free spectrum, in whichever basis filled the held-out entries better.
    n_iter_, converged_ : those of the BFCM.
    """

    _state = ("centre_", "scale_", "bounds_", "weights_", "calibration_")

    def get_state(self) -> State:
        state = super().get_state()
        if state:
            d = self.departures_
            state["gaussians_"] = {
                n: g.get_state() for n in ("base", "learned", "cosine") if (g := getattr(d, n))
            }
            state["corrections_"] = {n: vars(d.low_rank) if n == "low_rank" else {} for n in d.used}
        return state

    def set_state(self, state: State) -> Self:
        state = dict(state)
        gaussians = {n: KroneckerGaussian.from_state(g) for n, g in state.pop("gaussians_").items()}
        used = state.pop("corrections_")
        low_rank = LowRank(**used["low_rank"]) if "low_rank" in used else None
        base, learned, cosine = gaussians["base"], gaussians["learned"], gaussians.get("cosine")
        self.departures_ = Departures(tuple(used), base, learned, cosine, low_rank)
        return super().set_state(state)

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "parts": [tuple, list],
        "whiten": ["boolean"],
        "random_state": ["random_state"],
        **STOPPING,
    }

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        parts: tuple[str, ...] = PARTS,
        whiten: bool = False,
        max_iter: int = 300,
        tol: float = 2e-4,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.parts, self.whiten, self.shape = n_components, parts, whiten, shape
        self.max_iter, self.tol, self.random_state = max_iter, tol, random_state

    def _fit(self, X: Array) -> None:
        if unknown := [part for part in self.parts if part not in PARTS]:
            raise ValueError(f"parts has {unknown}, but must be chosen from {PARTS}.")
        n_components, seed = self._resolve_components(), self._seed()
        summary = summarise(Chunks(X, Completion))
        self.centre_, self.scale_ = summary.centre, summary.variance**0.5
        self.bounds_ = _saturation(X) if "bounds" in self.parts else np.array([-np.inf, np.inf])
        X = self._standardised(X)

        self.weights_, self.calibration_, cosine = np.zeros((2, len(CORRECTIONS))), np.zeros(TERMS), False
        if summary.counts.sum() >= FEWEST_OBSERVED:
            cosine = self._validate(X, seed)
        used = [name for name, weights in zip(CORRECTIONS, self.weights_.T, strict=True) if weights.any()]
        used += [name for name in ("spectrum", "cosine")[: 1 + cosine] if name in self.parts]
        base = BFCM(max_iter=self.max_iter, tol=self.tol, random_state=seed).fit(X)
        self.departures_ = Departures.fit(base.gaussian_, X, sorted(set(used)), seed)
        unit = self.departures_.gaussian(cosine)
        self.gaussian_ = KroneckerGaussian(
            self._in_units(unit.mean), unit.basis, unit.spectrum * self.scale_**2
        )
        self.n_iter_, self.converged_, self.n_components_ = base.n_iter_, base.converged_, n_components

    def _validate(self, X: Array, seed: int) -> bool:
        """Set the weights and the calibration, and say whether the cosine basis did better."""
        trials = list(folds(X, [part for part in self.parts if part in CORRECTIONS], seed))
        self.weights_ = fit_weights([fold.proposals for fold in trials], [fold.truth for fold in trials])
        errors = np.sum([fold.errors() for fold in trials], axis=0)
        cosine = bool(errors[CORRECTIONS.index("cosine")] < errors[CORRECTIONS.index("spectrum")])
        bounds = self._standardised(self.bounds_)
        data = (
            fold.calibration_data(cosine, blend(fold.proposals, self.weights_).clip(*bounds))
            for fold in trials
        )
        self.calibration_ = fit_calibration(*map(np.concatenate, zip(*data, strict=True)))
        return cosine

    def _standardised(self, X: Array) -> Array:
        return (X - self.centre_) / self.scale_

    def _in_units(self, standard: Array) -> Array:
        return self.centre_ + self.scale_ * standard

    def _impute(self, X: Array) -> Array:
        filled, gaps = X.copy(), np.isnan(X)
        proposals = self.departures_.propose(self._standardised(X), tol=1e-5)
        filled[gaps] = self._in_units(blend(proposals, self.weights_))
        # A sample that passes a bound shows that it is none.
        low = np.where((self.bounds_[0] > X).any(axis=(1, 2), keepdims=True), -np.inf, self.bounds_[0])
        high = np.where((self.bounds_[1] < X).any(axis=(1, 2), keepdims=True), np.inf, self.bounds_[1])
        return filled.clip(low, high, out=filled)

    def _inflation(self, X: Array) -> Array:
        """The calibrated variance over that of `gaussian_`, at each entry."""
        inflation = np.ones(X.shape)
        for span in spans(X.shape):
            gaps = np.isnan(X[span])
            terms = roughness(self.gaussian_, X[span], gaps, depth(self.departures_.base, gaps))
            inflation[span][gaps] = np.exp(terms @ self.calibration_)
        return inflation

    def _moments(self, X: Array) -> tuple[Array, Array]:
        filled, variance = super()._moments(X)
        return filled, variance * self._inflation(X)

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        spread = super()._conditional_draws(X, count, seed) - conditional_mean(self.gaussian_, X)
        return self._filled(X) + spread * np.sqrt(self._inflation(X))


def _saturation(X: Array) -> Array:
    """The extremes at which entries pile up, as on a sensor at the end of its range."""
    extremes, enough = (np.nanmin(X), np.nanmax(X)), max(SATURATED * np.count_nonzero(~np.isnan(X)), 5)
    return np.where(
        [np.count_nonzero(value == X) >= enough for value in extremes], extremes, [-np.inf, np.inf]
    )
