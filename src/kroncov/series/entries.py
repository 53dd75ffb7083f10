"""What is known of each missing entry before the parts' fills are blended."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kroncov.series.rehearsal import gap_edges
from kroncov.series.scale import Scale
from kroncov.typing import Array

LEAST_DISAGREEMENT = 0.1  # in deviations, so that parts that agree by chance do not close an interval
LEAST_SCALE = 0.1  # a trait that hardly varies among the held-out entries is not blown up
CALM = 0.25  # the quantile of the steps at which no more channels are out than usual
RARE = 0.001  # the share of held-out entries beyond each end of a trait's range


class Entries(NamedTuple):
    """One row for each entry."""

    fills: Array  # a column for each part
    deviation: Array  # by the dynamics
    traits: Array  # what the weights and the calibration may depend on
    channel: Array
    worth: Array  # what it counts for when it is held out, since the entries of one outage err together

    @classmethod
    def of(
        cls, gaps: Array, chosen: Array, fills: Array, deviation: Array, level: Array, scale: Scale
    ) -> "Entries":
        """For the `chosen` among the `gaps`. `level` is the best part's fill."""
        steps, channel = np.nonzero(chosen)
        before, after = (edges[chosen] for edges in gap_edges(gaps))
        length = after - before - 1
        back = np.where(before < 0, length, steps - before)
        ahead = np.where(after == len(gaps), length, after - steps)
        disagreement = np.median(np.abs(fills - level[:, None]), axis=1) / deviation + LEAST_DISAGREEMENT
        sizes = [np.minimum(back, ahead), length, deviation, disagreement, scale.stretch(level, channel)]
        out = gaps.mean(axis=1)[steps]
        traits = np.column_stack([*np.log(sizes), level, out])
        # The channels that are out beyond the usual number are taken to share this outage.
        usual = np.quantile(gaps.mean(axis=1), CALM)
        width = 1 + gaps.shape[1] * (np.maximum(out - usual, 0) / max(1 - usual, 1e-9)) ** 2
        return cls(fills, deviation, traits, channel, (length * width) ** -0.5)


@dataclass
class Terms:
    """A constant, and the traits in standard units, kept within the range that was held out."""

    low: Array
    high: Array
    centre: Array
    scale: Array

    @classmethod
    def of(cls, traits: Array) -> Self:
        low, high = np.quantile(traits, [RARE, 1 - RARE], axis=0)
        return cls(low, high, traits.mean(axis=0), traits.std(axis=0) + LEAST_SCALE)

    def __call__(self, traits: Array) -> Array:
        standard = (np.clip(traits, self.low, self.high) - self.centre) / self.scale
        return np.column_stack([np.ones(len(traits)), standard])
