"""How much to take of each part's fill, entry by entry, learned from held-out entries."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kroncov.series.rehearsal import gap_edges
from kroncov.typing import Array

# Ridges, in held-out entries. The entries of one gap err together, so they are worth less than their number.
BASE_RIDGE, SLOPE_RIDGE, CHANNEL_RIDGE = 0.5, 5.0, 5.0
MOST_ITERATIONS = 60


class Entries(NamedTuple):
    """What is known of some missing entries, one row for each."""

    fills: Array  # a column for each part
    deviation: Array  # by the autoregression
    situation: Array  # see `situation`
    channel: Array

    def take(self, rows: Array) -> "Entries":
        return Entries(*(field[rows] for field in self))


def situation(gaps: Array, chosen: Array) -> Array:
    """For the `chosen` gaps: log distance to a reading, log length, and the step's missing share."""
    steps = np.nonzero(chosen)[0]
    before, after = (edges[chosen] for edges in gap_edges(gaps))
    length = after - before - 1
    back, ahead = (
        np.where(before < 0, length, steps - before),
        np.where(after == len(gaps), length, after - steps),
    )
    return np.column_stack([np.log(np.minimum(back, ahead)), np.log(length), gaps.mean(axis=1)[steps]])


@dataclass
class Terms:
    """Regressors in standard units. They stay within the range that was held out, so nothing extrapolates."""

    low: Array
    high: Array
    centre: Array
    scale: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        low, high = np.quantile(values, [0.001, 0.999], axis=0)
        return cls(low, high, values.mean(axis=0), values.std(axis=0) + 0.1)

    def __call__(self, values: Array) -> Array:
        standard = (np.clip(values, self.low, self.high) - self.centre) / self.scale
        return np.column_stack([np.ones(len(values)), standard])


@dataclass
class Blend:
    """weights = softmax(terms @ slopes + offsets[channel]). They are positive and sum to one."""

    terms: Terms
    slopes: Array
    offsets: Array

    @classmethod
    def fit(cls, entries: Entries, truth: Array, stretch: Array, channels: int) -> Self:
        """Minimise sqrt(1 + error^2), with the errors taken back through the transform by `stretch`."""
        terms = Terms.of(_regressors(entries))
        design, parts = terms(_regressors(entries)), entries.fills.shape[1]
        misses = (entries.fills - truth[:, None]) * stretch[:, None]
        misses /= np.sqrt(np.mean(misses**2, axis=0).min()) + 1e-12
        count = design.shape[1]
        ridge = np.r_[BASE_RIDGE, np.full(count - 1, SLOPE_RIDGE), np.full(channels, CHANNEL_RIDGE)][:, None]
        # In these units every coefficient bends the loss about as much, which the optimiser needs.
        unit = (
            np.r_[np.full(count, len(truth)), np.bincount(entries.channel, minlength=channels)][:, None] / 30
            + ridge
        ) ** -0.5

        def loss(flat: Array) -> tuple[float, Array]:
            coefficients = flat.reshape(-1, parts) * unit
            weights = softmax(design @ coefficients[:count] + coefficients[count:][entries.channel], axis=1)
            miss = np.vecdot(weights, misses)
            size = np.sqrt(1 + miss**2)
            slope = (miss / size)[:, None] * weights * (misses - miss[:, None])
            by_channel = np.column_stack([np.bincount(entries.channel, part, channels) for part in slope.T])
            gradient = np.vstack([design.T @ slope, by_channel]) + ridge * coefficients
            return size.sum() + np.sum(ridge * coefficients**2) / 2, (gradient * unit).ravel()

        start = np.zeros((count + channels) * parts)
        options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-6}
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(-1, parts) * unit
        return cls(terms, best[:count], best[count:])

    def weights(self, entries: Entries) -> Array:
        return softmax(self.terms(_regressors(entries)) @ self.slopes + self.offsets[entries.channel], axis=1)

    def __call__(self, entries: Entries) -> Array:
        return np.vecdot(self.weights(entries), entries.fills)


def _regressors(entries: Entries) -> Array:
    return np.column_stack([entries.situation, np.log(entries.deviation), np.median(entries.fills, axis=1)])
