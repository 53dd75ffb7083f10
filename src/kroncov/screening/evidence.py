"""What a quantity's own readings show of its kind and its bounds. They come in order, without the gaps."""

import numpy as np

from kroncov.screening.declarations import DEGREES, RADIAN, Declared
from kroncov.typing import Array

MOST_CLASSES = 64  # each takes a layer of its own
FEWEST = 10  # readings, or rises of a meter; fewer show nothing
PILE_SHARE = 0.002  # of the readings, for an extreme to be the end of the range
PILE_VISITS = 3  # separate ones, since a level that rests at its highest value may still go on
FULL_SCALE = (0.0, 100.0)  # at these ends one visit is enough
SKEW = 1.5  # the upper tail is at least so many times as long as the way down to the least reading
NEAR_ZERO = 0.02  # of the range


def bounds_of(readings: Array, declared: Declared) -> tuple[float, float]:
    """A bound needs a declaration, a pile of readings at it, or readings that end just above zero."""
    low, high = declared.valid_range
    if not len(readings):
        return low, high
    values, counts = np.unique(readings, return_counts=True)
    if values[0] >= 0 and (declared.is_amount or (_ends_at_zero(readings) and not declared.is_signed)):
        low = max(low, 0.0)
    if _piles_up(readings, values, counts):
        low = max(low, float(values[0]))
    if _piles_up(readings, values[::-1], counts[::-1]):
        high = min(high, float(values[-1]))
    return low, high


def _piles_up(readings: Array, values: Array, counts: Array) -> bool:
    """Whether the first of these distinct values is commoner than the next, beyond chance."""
    if len(values) < 2 or counts[0] < PILE_SHARE * len(readings):
        return False
    there = readings == values[0]
    recurs = values[0] in FULL_SCALE or np.count_nonzero(there[1:] > there[:-1]) >= PILE_VISITS
    return bool(recurs and counts[0] - counts[1] > 1.5 * np.sqrt(counts[0] + counts[1]))


def _ends_at_zero(readings: Array) -> bool:
    if len(readings) < FEWEST:
        return False
    least, middle, top = np.quantile(readings, [0, 0.5, 0.995])
    return bool(least <= NEAR_ZERO * top or (least < middle / 2 and top - middle > SKEW * (middle - least)))


def turn_of(readings: Array, declared: Declared) -> float:
    """The full turn of an angle, and 0 for any other quantity."""
    if declared.turn is not None or not (len(readings) and declared.may_be_angle):
        return declared.turn or 0.0
    least, greatest = readings.min(), readings.max()
    named_radians = declared.is_direction and not declared.unit and np.pi < greatest - least <= 2 * np.pi
    in_radians = RADIAN.fullmatch(declared.unit) or (named_radians and max(greatest, -least) <= 2 * np.pi)
    turn = 2 * np.pi if in_radians else DEGREES
    start = -turn / 2 if least < 0 else 0
    if least < start or greatest > start + turn:
        return 0.0
    is_wide = greatest - least > turn / 2
    shown = is_wide and (declared.has_angular_unit or _wraps((readings - start) / turn))
    return turn if declared.is_direction or shown else 0.0


def _wraps(turns: Array) -> bool:
    """Whether readings in [0, 1] step from one end to the other as they step anywhere else.

    A plain quantity takes long steps less often than middling ones, and a switch lands on the same values.
    """
    steps = np.abs(np.diff(turns))
    across, middling = np.count_nonzero(steps > 5 / 6), np.count_nonzero((steps > 1 / 2) & (steps <= 2 / 3))
    if across <= middling + 2 * np.sqrt(middling) + 1:
        return False
    sides = np.unique(turns[turns < 1 / 8]), np.unique(turns[turns > 7 / 8])
    usual_step = np.quantile(np.minimum(steps, 1 - steps)[steps > 0], 0.9)
    return min(map(len, sides)) > 1 and bool(1 - np.ptp(turns) <= usual_step)


def classes_of(readings: Array, declared: Declared, guess: bool) -> Array:
    """Those that are declared and occur. With `guess`, also off and on, or the numbers of a named state."""
    if not (declared.classes or guess):
        return np.empty(0)
    values, counts = np.unique(readings, return_counts=True)
    if declared.classes and np.isin(values, declared.classes).all():  # else they flag a few special values
        if len(values) > MOST_CLASSES:
            raise ValueError(f"X holds {len(values)} classes, and at most {MOST_CLASSES} can be filled.")
        return values
    recurring = len(readings) >= FEWEST and counts.min() > 1 and not declared.is_amount
    is_switch = len(values) == 2 and 0 in values
    is_state = declared.is_state and len(values) <= FEWEST and (values == values.round()).all()
    return values if guess and recurring and (is_switch or is_state) else np.empty(0)


def is_cumulative(readings: Array) -> bool:
    """Whether it never falls, as a meter does not, but for a rare reset."""
    steps = np.diff(readings)
    rises, falls = np.count_nonzero(steps > 0), steps < 0
    are_resets = (-steps[falls] > np.ptp(readings) / 2).all() if falls.any() else True
    return bool(rises >= FEWEST * (1 + FEWEST * falls.sum()) and are_resets)


def twins_in_gaps(table: Array, channel: int, low: float, high: float) -> Array:
    """The readings, while this channel is out, of those that pass its bounds but else read much the same."""
    own = table[:, channel]
    meanwhile = table[np.isnan(own)]
    passing = np.flatnonzero(((meanwhile < low) | (meanwhile > high)).any(axis=0))
    if not len(passing):
        return np.empty(0)
    differences = np.ma.masked_invalid(table[:, passing] - own[:, None])
    are_twins = np.maximum(abs(differences.mean(axis=0)), 2 * differences.std(axis=0)) < np.nanstd(own)
    return meanwhile[:, passing[are_twins.filled(False)]]
