"""Deviations that hold: those of the dynamics, resized by the errors on held-out entries."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri
from sklearn.linear_model import GammaRegressor

from kroncov.series.entries import Entries, Terms
from kroncov.typing import Array

LEVEL = 0.9  # the interval that a deviation is sized for
SCORES = np.r_[
    0:1.6:0.2, ndtri((1 + LEVEL) / 2), 1.8:3.5:0.2
]  # normal scores at which the errors' law is kept
RIDGE = 10.0  # in held-out entries
CHANNEL_PRIOR = 100  # a channel's own record counts half once it rests on this many entries
SMALLEST_RATIO = 1e-3  # of an error to its deviation; the gamma law has no zero
NORMAL_PRIOR = 10  # errors of the normal law, mixed in so that a handful of entries give no narrow interval


@dataclass
class Calibration:
    """deviation = that of the dynamics x exp(terms @ slopes) x factors[channel].

    Errors have heavier tails than the normal law. `quantiles` holds their sizes, in deviations, at SCORES.
    """

    terms: Terms
    slopes: Array
    factors: Array
    quantiles: Array

    @classmethod
    def fit(cls, entries: Entries, errors: Array, channels: int) -> Self:
        terms = Terms.of(entries.traits)
        design, ratios = terms(entries.traits), np.abs(errors) / entries.deviation + SMALLEST_RATIO
        regression = GammaRegressor(alpha=RIDGE / len(errors), solver="newton-cholesky").fit(
            design[:, 1:], ratios
        )
        slopes = np.r_[regression.intercept_, regression.coef_]
        ratios /= np.exp(design @ slopes)
        sums, counts = (np.bincount(entries.channel, term, channels) for term in (ratios, None))
        factors = (sums + CHANNEL_PRIOR) / (counts + CHANNEL_PRIOR)
        normal = ndtri(np.linspace(0.5, 1, NORMAL_PRIOR + 2)[1:-1]) / np.sqrt(2 / np.pi)
        sizes = np.r_[0, ratios / factors[entries.channel], normal]
        quantiles = np.quantile(sizes, 2 * ndtr(SCORES) - 1, method="weibull")
        score = ndtri((1 + LEVEL) / 2)
        unit = np.interp(score, SCORES, quantiles) / score
        return cls(terms, slopes, factors * unit, quantiles / unit)

    def deviation(self, entries: Entries) -> Array:
        resized = np.exp(self.terms(entries.traits) @ self.slopes)
        return entries.deviation * resized * self.factors[entries.channel]

    def error_at(self, score: Array | float) -> Array:
        """The error, in deviations, that is as rare as this standard normal score."""
        size = np.abs(score)
        return np.sign(score) * np.interp(size, SCORES, self.quantiles) * np.maximum(size / SCORES[-1], 1)
