"""How much to take of each part's fill, entry by entry, learned from held-out entries."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kroncov.series.entries import Entries, Terms
from kroncov.typing import Array

BASE_RIDGE, SLOPE_RIDGE, CHANNEL_RIDGE = 30.0, 80.0, 20.0  # in the worth of held-out entries
# The weights start from each part's own error to this power, so 3% more error halves a weight.
# Parts that are alike then share their weight, where a free fit would hand it all to one of them by chance.
PRIOR_POWER = -24
CURVATURE = 0.03  # roughly that of one entry's loss in a logit
MOST_ITERATIONS = 40


@dataclass
class Blend:
    """fill = weights @ the parts' fills, where weights = softmax(terms @ slopes + offsets[channel])."""

    terms: Terms
    slopes: Array
    offsets: Array

    @classmethod
    def fit(cls, entries: Entries, truth: Array, channels: int) -> "Blend":
        """Minimise the sum of sqrt(1 + error^2), in units of the best part's mean absolute error."""
        terms = Terms.of(entries.traits)
        design, misses = terms(entries.traits), entries.fills - truth[:, None]
        misses /= np.abs(misses).mean(axis=0).min() + 1e-12
        count, parts, worth = design.shape[1], misses.shape[1], entries.worth
        by_term = np.r_[BASE_RIDGE, np.full(count - 1, SLOPE_RIDGE)]
        ridge = np.r_[by_term, np.full(channels, CHANNEL_RIDGE)].repeat(parts)
        # The optimiser works in steps in which every coefficient bends the loss about as much.
        support = np.r_[np.full(count, worth.sum()), np.bincount(entries.channel, worth, channels)]
        steps = (CURVATURE * support.repeat(parts) + ridge) ** -0.5

        own = worth @ np.abs(misses) + 1e-12
        prior = np.zeros((count + channels, parts))
        prior[0] = PRIOR_POWER * np.log(own / own.min())

        def model(coefficients: Array) -> "Blend":
            logits = prior + coefficients.reshape(-1, parts)
            return cls(terms, logits[:count], logits[count:])

        def loss(scaled: Array) -> tuple[float, Array]:
            coefficients = scaled * steps
            weights = model(coefficients)._weights(design, entries.channel)
            miss = np.vecdot(weights, misses)
            size = np.sqrt(1 + miss**2)
            by_logit = (worth * miss / size)[:, None] * weights * (misses - miss[:, None])
            by_channel = np.column_stack(
                [np.bincount(entries.channel, part, channels) for part in by_logit.T]
            )
            gradient = np.vstack([design.T @ by_logit, by_channel]).ravel()
            return worth @ size + ridge @ coefficients**2 / 2, (gradient + ridge * coefficients) * steps

        options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-6}
        return model(
            minimize(loss, np.zeros(len(steps)), jac=True, method="L-BFGS-B", options=options).x * steps
        )

    def weights(self, entries: Entries) -> Array:
        return self._weights(self.terms(entries.traits), entries.channel)

    def __call__(self, entries: Entries) -> Array:
        return np.vecdot(self.weights(entries), entries.fills)

    def _weights(self, design: Array, channel: Array) -> Array:
        return softmax(design @ self.slopes + self.offsets[channel], axis=1)
