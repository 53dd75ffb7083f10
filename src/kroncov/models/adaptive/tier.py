"""One fit of the model, to samples of like size: its fills, its deviations and its held-out entries."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from kroncov.chunks import Chunks, spans
from kroncov.gaussian import (
    Completion,
    KroneckerBasis,
    KroneckerGaussian,
    conditional_draws,
    conditional_mean,
    conditional_variance,
)
from kroncov.gaussian.draws import normals
from kroncov.models.adaptive import neighbours
from kroncov.models.adaptive.blend import blend
from kroncov.models.adaptive.correction import BASE
from kroncov.models.adaptive.deviations import TRAITS, level_variance, roughness
from kroncov.models.adaptive.folds import SMALL, choose, folds, judge
from kroncov.models.adaptive.proposals import CORRECTIONS, Proposer
from kroncov.models.adaptive.scales import LocalScales, is_uneven
from kroncov.models.axes import essential_shape, for_each_axis
from kroncov.models.bfcm import BFCM
from kroncov.models.inputs import summarise
from kroncov.trust import TrustWarning
from kroncov.typing import Array, State
from kroncov.validation import Calibration, HoldOut

FEWEST_OBSERVED = 20  # with fewer entries there is nothing to hold out, and the model is BFCM
# How closely fills are solved for, in deviations. The square is what that adds to their squared error.
ERROR, ERROR_IF_SMALL = 5e-3, 1e-6
SPECTRA = ("spectrum", "cosine")  # the parts that give the other Gaussians their free spectra


@dataclass(frozen=True)
class Tier:
    """`proposer` works on (X - centre) / scale without its axes of length 1. The rest is in X's own terms."""

    centre: float
    scale: float
    proposer: Proposer
    weights: Array
    fill_error: float
    gaussian: KroneckerGaussian
    calibration: Calibration
    level_variance: Array

    @classmethod
    def fit(
        cls, bfcm: BFCM, X: Array, parts: Collection[str], bounds: Array, seed: int
    ) -> tuple[Tier, HoldOut | None]:
        """It fits `bfcm` too. `parts` names the corrections that are allowed."""
        summary, shape = summarise(Chunks(X, Completion)), X.shape[1:]
        centre, scale = summary.centre, summary.variance**0.5
        Y, bounds = ((X - centre) / scale).reshape(len(X), *essential_shape(shape)), (bounds - centre) / scale
        with warnings.catch_warnings(action="ignore", category=TrustWarning):
            bfcm.fit_screened(Y)
        if not is_uneven(bfcm.gaussian_, Y):
            parts = [name for name in parts if not isinstance(CORRECTIONS[name], LocalScales)]
        refits = list(folds(bfcm, Y, parts, seed)) if summary.counts.sum() >= FEWEST_OBSERVED else []
        weights, best = choose(refits, parts, bounds) if refits else (np.zeros((2, len(CORRECTIONS))), BASE)
        used = {name for name, column in zip(CORRECTIONS, weights.T, strict=True) if column.any()}
        # A free spectrum is also fitted for the deviations, and for the corrections that stand on it.
        needed = {best, *(CORRECTIONS[name].on for name in used)}
        used |= {name for name in SPECTRA if name in parts and CORRECTIONS[name].on in needed}
        # Deep holes hang on the few slowest directions, which a refit knows too roughly.
        earlier = refits[0].proposer if refits and X.size >= SMALL and refits[0].shallow else None
        proposer = Proposer.fit(bfcm.gaussian_, Y, sorted(used), seed, earlier)
        standard, calibration, record = proposer.gaussians[best], Calibration.neutral(TRAITS), None
        if refits:
            calibration, entries, ends, fold = judge(refits, weights, standard, bounds, seed)
            places = np.column_stack(np.unravel_index(entries, X.shape))
            fill, low, high = centre + scale * ends
            record = HoldOut(places, X.flat[entries], fill, low, high, fold)
        gaussian = KroneckerGaussian(
            (centre + scale * standard.mean).reshape(shape),
            KroneckerBasis(*for_each_axis(standard.basis.axes, shape, np.ones((1, 1)))),
            (scale**2 * standard.spectrum).reshape(shape),
        )
        error, levels = ERROR if X.size >= SMALL else ERROR_IF_SMALL, level_variance(summary.counts)
        return cls(
            centre, scale, proposer, weights, error, gaussian, calibration, summary.overall * levels
        ), record

    @classmethod
    def from_state(cls, state: State) -> Tier:
        parts: State = {
            "proposer": Proposer.from_state(**state["proposer"]),
            "gaussian": KroneckerGaussian.from_state(state["gaussian"]),
            "calibration": Calibration(**state["calibration"]),
        }
        return cls(**state | parts)

    def get_state(self) -> State:
        parts = {"proposer": self.proposer.get_state(), "gaussian": self.gaussian.get_state()}
        return vars(self) | parts | {"calibration": vars(self.calibration)}

    def fill(self, X: Array) -> Array:
        filled, standard = X.copy(), self._as_proposed((X - self.centre) / self.scale)
        fills = blend(self.proposer.propose(standard, self.fill_error), self.weights)
        filled[np.isnan(X)] = self.centre + self.scale * fills
        return filled

    def deviations(self, X: Array, seed: int) -> Array:
        variance = conditional_variance(self.gaussian, X, seed=seed) * self._widening(X) ** 2
        return np.sqrt(variance + self.level_variance) * np.isnan(X)

    def errors(self, X: Array, count: int, seed: int) -> Array:
        """Draws of the fills' errors, as (samples, count, d_1, ..., d_K)."""
        spread = conditional_draws(self.gaussian, X, count, seed) - conditional_mean(self.gaussian, X)
        levels = np.sqrt(self.level_variance) * normals(seed, 0, range(count), X.shape[1:])
        return (spread * self._widening(X)).swapaxes(0, 1) + levels

    def _widening(self, X: Array) -> Array:
        """The calibrated deviation over the Gaussian's, at each gap."""
        widening = np.ones(X.shape)
        for span in spans(X.shape):
            gaps = np.isnan(X[span])
            depth = neighbours.depth(self.proposer.gaussians[BASE], self._as_proposed(gaps))
            terms = roughness(self.gaussian, X[span], gaps, depth, self.fill_error)
            widening[span][gaps] = self.calibration.deviations(*terms)
        return widening

    def _as_proposed(self, X: Array) -> Array:
        return X.reshape(len(X), *self.proposer.gaussians[BASE].shape)
