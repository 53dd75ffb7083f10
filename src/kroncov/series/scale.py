"""Between a table's own units and the standard ones that the parts see."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kroncov.typing import Array

# For channels that are never negative, whose errors tend to grow with their level. The first is the default.
POWERS = (0.5, 1.0, 0.25)


@dataclass
class Scale:
    """standard = (x^power - centre) / spread, channel by channel."""

    power: Array
    centre: Array
    spread: Array
    unit: Array  # the spread in the channel's own units

    @classmethod
    def of(cls, table: Array, power: float) -> Self:
        powers = np.where(np.nanmin(table, axis=0) >= 0, power, 1.0)
        raised = _raised(table, powers)
        spread = np.nanstd(raised, axis=0)
        return cls(
            powers, np.nanmean(raised, axis=0), np.where(spread > 0, spread, 1.0), np.nanstd(table, axis=0)
        )

    def standard(self, table: Array) -> Array:
        return np.ascontiguousarray((_raised(table, self.power) - self.centre) / self.spread)

    def natural(self, values: Array, channel: Array) -> Array:
        """Standard values of these channels in their own units."""
        return _raised(values * self.spread[channel] + self.centre[channel], 1 / self.power[channel])

    def stretch(self, values: Array, channel: Array) -> Array:
        """The length of a standard unit around these values, over its length around the channel's mean."""

        def span(around: Array) -> Array:
            return self.natural(around + 0.5, channel) - self.natural(around - 0.5, channel)

        return span(values) / span(np.zeros_like(values))


def _raised(values: Array, power: Array) -> Array:
    """The power, continued below zero as an odd function, since a later table may go there."""
    return np.sign(values) * np.abs(values) ** power
