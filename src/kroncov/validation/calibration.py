"""Deviations that hold: a model's own, resized by its errors on held-out entries."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.linear_model import GammaRegressor

from kroncov.typing import Array

LEVEL = 0.9  # the interval that a deviation is sized for
SCORE = float(ndtri((1 + LEVEL) / 2))
SCORES = np.r_[0:1.6:0.2, SCORE, 1.8:3.5:0.2]  # the normal scores at which the errors' law is kept
RIDGE = 10.0  # on the slopes, in held-out entries
GROUP_PRIOR = 100  # a group's own record counts half once it rests on this many entries
NORMAL_PRIOR = 10  # errors of the normal law, mixed in so that a handful of entries give no narrow interval
SMALLEST_RATIO = 1e-3  # of an error to its deviation; the gamma law has no zero
LEAST_SPREAD = 0.1  # a trait that hardly varies among the held-out entries is not blown up
RARE = 0.001  # the share of held-out entries beyond each end of a trait's range


@dataclass(frozen=True)
class Calibration:
    """deviation = the model's own x exp(offsets[group] + traits @ slopes), with traits from `low` to `high`.

    Traits are what a model knows of an entry, such as the logarithm of its gap's length, in units of about 1.
    Errors may have heavier tails than the normal law: `quantiles` holds their sizes at SCORES, in deviations.
    The fields are plain data, so `vars(calibration)` saves it and `Calibration(**state)` restores it.
    """

    low: Array
    high: Array
    slopes: Array
    offsets: Array
    quantiles: Array

    @classmethod
    def neutral(cls, n_traits: int, n_groups: int = 1) -> Self:
        """It leaves the deviations as they are, and takes the errors for normal."""
        return cls(np.zeros(n_traits), np.zeros(n_traits), np.zeros(n_traits), np.zeros(n_groups), SCORES)

    @classmethod
    def fit(
        cls, errors: Array, deviations: Array, traits: Array, groups: Array | int = 0, n_groups: int = 1
    ) -> Self:
        """From held-out entries, with a row of `traits` for each. The interval at LEVEL covers just that.

        The slopes are a gamma regression of |error| / deviation, which a few wild errors hardly move.
        """
        if not len(errors):
            return cls.neutral(traits.shape[1], n_groups)
        ratios, groups = np.abs(errors) / deviations + SMALLEST_RATIO, np.broadcast_to(groups, len(errors))
        low, high = np.quantile(traits, [RARE, 1 - RARE], axis=0)
        traits = traits.clip(low, high)
        centre, spread = traits.mean(axis=0), traits.std(axis=0) + LEAST_SPREAD
        regression = GammaRegressor(alpha=RIDGE / len(errors))
        standard = (traits - centre) / spread
        ratios /= regression.fit(standard, ratios).predict(standard)
        sums, counts = (np.bincount(groups, term, n_groups) for term in (ratios, None))
        factors = (sums + GROUP_PRIOR) / (counts + GROUP_PRIOR)
        normal = ndtri(np.linspace(0.5, 1, NORMAL_PRIOR + 2)[1:-1]) / np.sqrt(2 / np.pi)  # with a mean of 1
        sizes = np.r_[0, ratios / factors[groups], normal]
        quantiles = np.quantile(sizes, 2 * ndtr(SCORES) - 1, method="weibull")
        # Beyond the largest error, the tail goes on as the normal law's does.
        seen = ndtri(1 - 0.5 / (len(sizes) + 1))
        quantiles = np.where(seen < SCORES, quantiles * SCORES / seen, quantiles)
        unit, slopes = np.interp(SCORE, SCORES, quantiles) / SCORE, regression.coef_ / spread
        offsets = np.log(factors * unit) + regression.intercept_ - centre @ slopes
        return cls(low, high, slopes, offsets, quantiles / unit)

    def deviations(self, deviations: Array, traits: Array, groups: Array | int = 0) -> Array:
        """The model's `deviations`, resized. Times 1.645, each is half the width of the 90% interval."""
        return deviations * np.exp(self.offsets[groups] + traits.clip(self.low, self.high) @ self.slopes)

    def error_at(self, score: Array | float) -> Array:
        """The error, in deviations, that is as rare as this standard normal score."""
        size = np.abs(score)
        return np.sign(score) * np.interp(size, SCORES, self.quantiles) * np.maximum(size / SCORES[-1], 1)

    def half_width(self, level: float = LEVEL) -> float:
        """Of the central interval that holds the share `level` of the errors, in deviations."""
        return float(self.error_at(ndtri((1 + level) / 2)))
