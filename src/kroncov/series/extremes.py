"""What a channel's extreme readings say: where its range ends, and which of them are no readings at all."""

import numpy as np

from kroncov.typing import Array

LEAP = 10  # a wild value is this many times as far from the median as the furthest tame one
MOST_WILD_VALUES = 3  # distinct ones, or one in a thousand; more are a state of the channel, such as "on"
FEWEST_TAME_VALUES = 10  # distinct ones; fewer do not show how far the channel reaches
PILE_SHARE = 0.01  # of the readings, for an extreme to be the end of the range
PILE_VISITS = 3  # separate ones, since a counter that rests at its highest value will still go on


def far_out(values: Array) -> Array:
    """The readings of one channel that lie far beyond all its others, such as -9999 among temperatures."""
    readings = values[~np.isnan(values)]
    distinct = np.unique(readings)
    if len(distinct) <= FEWEST_TAME_VALUES:
        return np.zeros(len(values), dtype=bool)
    centre = np.median(readings)
    tame = max(len(distinct) - max(MOST_WILD_VALUES, len(distinct) // 1000), FEWEST_TAME_VALUES)
    furthest = np.sort(np.abs(distinct - centre))[tame - 1 :]
    leaps = np.append(furthest[1:] / LEAP > furthest[:-1], True)
    return np.abs(values - centre) > furthest[leaps.argmax()]


def usual_range(values: Array) -> tuple[float, float]:
    """The extremes at which a channel piles up, as humidity does at 100; else 0 if it is never negative."""
    readings = values[~np.isnan(values)]
    if not len(readings):
        return 0.0, np.inf

    def piles_up(extreme: float) -> bool:
        there = readings == extreme
        visits = np.count_nonzero(there[1:] > there[:-1])
        return bool(there.mean() >= PILE_SHARE and visits >= PILE_VISITS)

    least, greatest = readings.min(), readings.max()
    floor = 0.0 if least >= 0 else -np.inf
    return least if piles_up(least) else floor, greatest if piles_up(greatest) else np.inf
