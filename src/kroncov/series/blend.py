"""How much to take of each part's fill, entry by entry, learned from held-out entries."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kroncov.series.entries import Entries, Terms
from kroncov.typing import Array

# Ridges, in held-out entries. The entries of one gap err together, so they are worth less than their number.
BASE_RIDGE, SLOPE_RIDGE, CHANNEL_RIDGE, SHIFT_RIDGE = 0.5, 5.0, 20.0, 1000.0
CURVATURE = 0.03  # roughly that of one entry's loss in a logit
MOST_ITERATIONS = 40


@dataclass
class Blend:
    """fill = weights @ the parts' fills + deviation x (terms @ shift).

    The weights are softmax(terms @ slopes + offsets[channel]). The shift is small, and answers skewed errors.
    """

    terms: Terms
    slopes: Array
    offsets: Array
    shift: Array

    @classmethod
    def fit(cls, entries: Entries, truth: Array, channels: int) -> "Blend":
        """Minimise the sum of sqrt(1 + error^2), in units of the best part's mean absolute error."""
        terms = Terms.of(entries.traits)
        design, misses = terms(entries.traits), entries.fills - truth[:, None]
        unit = np.abs(misses).mean(axis=0).min() + 1e-12
        misses, shifts = misses / unit, design * entries.deviation[:, None] / unit
        count, parts = design.shape[1], misses.shape[1]
        by_term = np.r_[BASE_RIDGE, np.full(count - 1, SLOPE_RIDGE)]
        logits_ridge = np.r_[by_term, np.full(channels, CHANNEL_RIDGE)].repeat(parts)
        ridge = np.r_[np.full(count, SHIFT_RIDGE), logits_ridge]
        # The optimiser works in steps in which every coefficient bends the loss about as much.
        support = np.r_[np.full(count, len(truth)), np.bincount(entries.channel, minlength=channels)]
        steps = (np.r_[np.sum(shifts**2, axis=0), CURVATURE * support.repeat(parts)] + ridge) ** -0.5

        def model(coefficients: Array) -> "Blend":
            logits = coefficients[count:].reshape(-1, parts)
            return cls(terms, logits[:count], logits[count:], coefficients[:count])

        def loss(scaled: Array) -> tuple[float, Array]:
            coefficients = scaled * steps
            blend = model(coefficients)
            weights = blend._weights(design, entries.channel)
            blended = np.vecdot(weights, misses)
            miss = blended + shifts @ blend.shift
            size = np.sqrt(1 + miss**2)
            pull = miss / size
            by_logit = pull[:, None] * weights * (misses - blended[:, None])
            by_channel = np.column_stack(
                [np.bincount(entries.channel, part, channels) for part in by_logit.T]
            )
            gradient = np.r_[pull @ shifts, (design.T @ by_logit).ravel(), by_channel.ravel()]
            return size.sum() + ridge @ coefficients**2 / 2, (gradient + ridge * coefficients) * steps

        options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-6}
        return model(
            minimize(loss, np.zeros(len(steps)), jac=True, method="L-BFGS-B", options=options).x * steps
        )

    def weights(self, entries: Entries) -> Array:
        return self._weights(self.terms(entries.traits), entries.channel)

    def __call__(self, entries: Entries) -> Array:
        shift = entries.deviation * (self.terms(entries.traits) @ self.shift)
        return np.vecdot(self.weights(entries), entries.fills) + shift

    def _weights(self, design: Array, channel: Array) -> Array:
        return softmax(design @ self.slopes + self.offsets[channel], axis=1)
