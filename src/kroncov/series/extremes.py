"""What a channel's extreme readings say: where its range ends, and which of them are no readings at all."""

import re

import numpy as np

from kroncov.typing import Array

LEAP = 10  # a wild value is this many times as far from the median as the furthest tame one
MOST_WILD_VALUES = 3  # distinct ones, or one in a thousand; more are a state of the channel, such as "on"
FEWEST_TAME_VALUES = 10  # distinct ones; fewer do not show how far the channel reaches
# What loggers and file formats write for a gap, without its sign: nines, the ends of 16 bits, or 1e20 and up.
GAP_CODE = re.compile(r"99+(\.9+)?|3276[78]|65535|.*e\+[2-9]\d")
PILE_SHARE = 0.01  # of the readings, for an extreme to be the end of the range
PILE_VISITS = 3  # separate ones, since a counter that rests at its highest value will still go on


def far_out(values: Array) -> Array:
    """The readings of one channel that lie far beyond all its others, such as -9999 among temperatures."""
    readings = values[~np.isnan(values)]
    distinct = np.unique(readings)
    few = len(distinct) < FEWEST_TAME_VALUES + MOST_WILD_VALUES
    coded = _far_codes(values, distinct) if few else np.zeros(len(values), dtype=bool)
    if len(distinct) <= FEWEST_TAME_VALUES:
        return coded
    centre = np.median(readings)
    tame = max(len(distinct) - max(MOST_WILD_VALUES, len(distinct) // 1000), FEWEST_TAME_VALUES)
    return coded | beyond(values, centre, np.sort(np.abs(distinct - centre))[tame - 1])


def beyond(values: Array, centre: float, reach: float) -> Array:
    """The readings past the first leap in their distances from `centre`, of which `reach` is a tame one."""
    distances = np.abs(values - centre)
    furthest = np.r_[reach, np.unique(distances[distances > reach])]
    leaps = np.append(furthest[1:] / LEAP > furthest[:-1], True)
    return distances > furthest[leaps.argmax()]


def extent(values: Array) -> tuple[float, float]:
    """A channel's median and its readings' reach from it, which is infinite if too few values show it."""
    readings = values[~np.isnan(values)]
    if len(np.unique(readings)) < FEWEST_TAME_VALUES:
        return 0.0, np.inf
    centre = float(np.median(readings))
    return centre, float(np.abs(readings - centre).max())


def _far_codes(values: Array, distinct: Array) -> Array:
    """Among few values a leap may be a cloudburst, so a reading must also look like a code for a gap."""
    is_code = np.array([bool(GAP_CODE.fullmatch(f"{abs(value):.7g}")) for value in distinct], dtype=bool)
    if is_code.all():
        return np.zeros(len(values), dtype=bool)
    centre = np.median(distinct[~is_code])
    # The size of the readings counts too, or 999 hPa would be far from a steady 1,002.
    limit = max(LEAP * np.abs(distinct[~is_code] - centre).max(), abs(centre))
    return np.isin(values, distinct[is_code]) & (np.abs(values - centre) > limit)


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
