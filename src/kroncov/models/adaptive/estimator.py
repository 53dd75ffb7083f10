"""BFCM, corrected as far as held-out entries support."""

from collections.abc import Callable
from math import prod
from typing import Any, ClassVar, Self

import numpy as np

from kroncov.models.adaptive.correction import BASE
from kroncov.models.adaptive.loudness import tier_limits, tier_of
from kroncov.models.adaptive.proposals import CORRECTIONS
from kroncov.models.adaptive.tier import Tier
from kroncov.models.axes import for_each_axis, inverses
from kroncov.models.bfcm import BFCM
from kroncov.models.probabilistic import MaximumVarianceModel
from kroncov.parameters import BOOLEAN, NONE, RANDOM_STATE, SEQUENCE, STOPPING, Rules, one_of
from kroncov.typing import Array, Shape, State
from kroncov.validation import HoldOut

PARTS = (*CORRECTIONS, "bounds")


class AdaptiveKronecker(MaximumVarianceModel):
    """An imputer that needs no tuning: BFCM's fill, plus a weighted sum of corrections.

    The weights, and the size of the deviations, come from refits in which observed entries are hidden in the
    shape of the real gaps. Densities, samples and features are those of `gaussian_`.

    Parameters
    ----------
    n_components, whiten : as for BFCM.
    parts : what it may use. "spectrum": a free variance in each of BFCM's directions. "scales": local scales
        on those. "low_rank": the sample covariance. "cosine" and "cosine_scales": the first two in the cosine
        basis. "warp": a BFCM of the compressed values, for heavy tails. "bounds": find the bounds, unless
        they are given.
    bounds : (low, high) for fills, intervals and draws, with None for no bound, or None for neither. "auto"
        takes those that X declares by its name, unit or attributes, or shows by a pile or an end at zero.
    max_iter, tol : for the BFCM that it starts from.
    shape : the sides of a sample, for flat input.
    random_state : seeds the held-out entries, and whatever else draws.

    Attributes
    ----------
    weights_ : (2, 6), for the first six parts: at entries among observed ones, and deep inside holes.
    holdout_ : the held-out entries with their fills and intervals. It is None for angles and classes, and
        where X has too few readings.
    tiers_, tier_limits_ : the fit to all samples, then any to the samples up to a limit of spread.
    bounds_ : the least and the greatest fill, infinite where there is no bound.
    covariances_, precisions_, noise_variance_ : those of the BFCM, with a matrix for each axis.
    wild_entries_ : the places in X of entries far beyond all others. No fill relies on them.
    gaussian_ : with a free spectrum, in whichever basis filled the held-out entries better.
    n_iter_, converged_ : those of the BFCM.
    """

    _two_way = False
    _state = ("tiers_", "tier_limits_", "holdout_")
    _rules: ClassVar[Rules] = {
        "parts": SEQUENCE,
        "bounds": one_of("auto") | SEQUENCE | NONE,
        "whiten": BOOLEAN,
        "random_state": RANDOM_STATE,
        **STOPPING,
    }

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        parts: tuple[str, ...] = PARTS,
        bounds: str | tuple[float | None, float | None] | None = "auto",
        whiten: bool = False,
        max_iter: int = 300,
        tol: float = 2e-4,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.parts, self.bounds, self.whiten = n_components, parts, bounds, whiten
        self.max_iter, self.tol, self.shape, self.random_state = max_iter, tol, shape, random_state

    @property
    def weights_(self) -> Array:
        return self.tiers_[0].weights

    @property
    def bounds_(self) -> Array:
        (quantity,) = self.screen_.quantities
        return np.array([quantity.low, quantity.high] if quantity.depth == 1 else [-np.inf, np.inf])

    @property
    def _bounds(self) -> Any:
        return self.bounds if "bounds" in self.parts or not isinstance(self.bounds, str) else None

    @property
    def covariances_(self) -> list[Array]:
        *factors, _ = self._bfcm_factors
        first, *others = for_each_axis([C for C in factors if len(C) > 1], self.shape_, np.ones((1, 1)))
        amplitude = prod(C.diagonal().mean() for C in factors) * self.tiers_[0].scale ** 2
        return [first * amplitude / first.diagonal().mean(), *(C / C.diagonal().mean() for C in others)]

    @property
    def precisions_(self) -> list[Array]:
        return inverses(self.covariances_)

    @property
    def noise_variance_(self) -> float:
        return self._bfcm_factors[-1] * self.tiers_[0].scale ** 2

    @property
    def _bfcm_factors(self) -> Any:
        return self.tiers_[0].proposer.gaussians[BASE].factors

    def get_state(self) -> State:
        state = super().get_state()
        if "tiers_" in state:
            state["tiers_"] = [tier.get_state() for tier in self.tiers_]
            state["holdout_"] = self.holdout_ and vars(self.holdout_)
        return state

    def set_state(self, state: State) -> Self:
        tiers, record = list(map(Tier.from_state, state["tiers_"])), state["holdout_"]
        return super().set_state(state | {"tiers_": tiers, "holdout_": record and HoldOut(**record)})

    def _fit(self, X: Array) -> None:
        if unknown := [part for part in self.parts if part not in PARTS]:
            raise ValueError(f"parts has {unknown}, but must be chosen from {PARTS}.")
        n_components, seed = self._resolve_components(), self._seed()
        parts = [part for part in CORRECTIONS if part in self.parts]
        self.tier_limits_ = tier_limits(X)
        bfcm = BFCM(max_iter=self.max_iter, tol=self.tol, random_state=self.random_state)
        self.tiers_: list[Tier] = []
        levels, rows = tier_of(X, self.tier_limits_), []
        for level in reversed(range(len(self.tier_limits_))):  # so that `bfcm` is left fitted to all samples
            samples = np.flatnonzero(levels >= level)
            tier, record = Tier.fit(bfcm, X[samples], parts, self.bounds_, seed)
            self.tiers_.insert(0, tier)
            if record and not self.screen_.is_layered:  # a layer's errors are not those of its quantity
                record.places[:, 0] = samples[record.places[:, 0]]
                rows.append(
                    [column[levels[record.places[:, 0]] == level] for column in vars(record).values()]
                )
        for tier in self.tiers_[1:]:  # what all samples together seldom show, the quiet ones know no better
            np.maximum(tier.level_variance, self.tiers_[0].level_variance, out=tier.level_variance)
        self.holdout_ = HoldOut(*map(np.concatenate, zip(*rows, strict=True))) if rows else None
        self.gaussian_ = self.tiers_[0].gaussian
        self.n_iter_, self.converged_, self.n_components_ = bfcm.n_iter_, bfcm.converged_, n_components

    def _by_tier(self, X: Array, answer: Callable[[Tier, Array], Array]) -> Array:
        """Each sample's answer from its own tier."""
        levels = tier_of(X, self.tier_limits_)
        answers = np.concatenate([answer(self.tiers_[n], X[levels == n]) for n in np.unique(levels)])
        return answers[np.argsort(np.argsort(levels, kind="stable"))]

    def _impute(self, X: Array) -> Array:
        return self._by_tier(X, Tier.fill)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        return self._filled(X), self._by_tier(X, lambda tier, X: tier.deviations(X, self._seed())) ** 2

    def _interval(self, X: Array, level: float) -> tuple[Array, Array]:
        def half_width(tier: Tier, X: Array) -> Array:
            return tier.calibration.half_width(level) * tier.deviations(X, self._seed())

        filled, reach = self._filled(X), self._by_tier(X, half_width)
        return filled - reach, filled + reach

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        errors = self._by_tier(X, lambda tier, X: tier.errors(X, count, seed)).swapaxes(0, 1)
        return self._filled(X) + errors
