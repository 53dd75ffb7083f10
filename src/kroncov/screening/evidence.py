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
OVERSHOOT = 0.01  # of a turn, by which an angle may pass its ends
COMPASS = 16  # points
ALIKE, MOST_COMPARED = 0.7, 20  # the correlation of channels that fall together, and how many are asked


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


def turn_of(values: Array, declared: Declared) -> float:
    """The full turn of an angle, and 0 for any other quantity. `values` keep their shape and their gaps."""
    readings = values[~np.isnan(values)]
    if declared.turn is not None or not (len(readings) and declared.may_be_angle):
        return declared.turn or 0.0
    if _numbers_directions(readings, declared):
        return 0.0
    in_radians = RADIAN.fullmatch(declared.unit)
    turns = [2 * np.pi] if in_radians else [DEGREES] if declared.has_angular_unit else [2 * np.pi, DEGREES]
    is_said = declared.is_direction or declared.has_angular_unit
    for turn in turns:
        start = start_of(readings, turn)
        least, greatest = (readings.min() - start) / turn, (readings.max() - start) / turn
        if least < -OVERSHOOT or greatest > 1 + OVERSHOOT:
            continue
        if greatest - least > 1 / 2 and (is_said or _wraps((values.squeeze() - start) / turn)):
            return turn
        if declared.is_direction and turn == turns[-1]:
            return turn
    return 0.0


def start_of(readings: Array, turn: float) -> float:
    """An angle runs from 0, or from minus half a turn."""
    return -turn / 2 if (readings < 0).any() and readings.max() <= (1 / 2 + OVERSHOOT) * turn else 0.0


def _numbers_directions(readings: Array, declared: Declared) -> bool:
    """Whether they count the points of a compass, or the two ways of a road, and are no degrees."""
    if not declared.is_direction or declared.has_angular_unit:
        return False
    return bool(readings.min() <= 1 and np.isin(readings, np.arange(-1, COMPASS + 1)).all())


def _wraps(turns: Array) -> bool:
    """Whether values in [0, 1] step from one end to the other, along their last axis, as anywhere else.

    A plain quantity takes long steps less often than middling ones, and a switch lands on the same values.
    """
    readings = turns[~np.isnan(turns)]
    steps = np.abs(np.diff(turns if turns.ndim > 1 else readings))
    across, middling = np.count_nonzero(steps > 5 / 6), np.count_nonzero((steps > 1 / 2) & (steps <= 2 / 3))
    if across <= middling + 2 * np.sqrt(middling) + 1:
        return False
    values = np.unique(readings)
    are_points = len(values) > 2 and not (values * COMPASS % 1).any()
    has_sides = min(np.sum(values < 1 / 8), np.sum(values > 7 / 8)) > 1
    usual_step = np.quantile(np.minimum(steps, 1 - steps)[steps > 0], 0.9)
    return bool((are_points or has_sides) and 1 - np.ptp(values) <= usual_step)


def classes_of(readings: Array, declared: Declared, guess: bool) -> Array:
    """Those that are declared and occur. With `guess`, also off and on, or the numbers of a named state."""
    if not (declared.classes or guess):
        return np.empty(0)
    values, counts = np.unique(readings, return_counts=True)
    if declared.classes and np.isin(values, declared.classes).all():  # else they flag a few special values
        if len(values) > MOST_CLASSES:
            raise ValueError(f"X holds {len(values)} classes, and at most {MOST_CLASSES} can be filled.")
        return values
    if not guess or len(readings) < FEWEST:
        return np.empty(0)
    is_switch = values.tolist() in ([0, 1], [-1, 1], [1, 2]) or (0 in values and not declared.is_amount)
    is_state = declared.is_state and len(values) <= FEWEST and (values == values.round()).all()
    is_named = (is_state and not declared.is_amount) or _numbers_directions(values, declared)
    return values if is_named or (is_switch and len(values) == 2 and counts.min() > 1) else np.empty(0)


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


def falls_below_zero(table: Array, channel: int, others: Array) -> bool:
    """Whether one of the `others`, in any unit, moves with this channel and foretells a frost in its gaps."""
    own = table[:, channel]
    for other in table.T[others[:MOST_COMPARED]]:
        both = ~np.isnan(own + other)
        if both.sum() < FEWEST or not (np.ptp(own[both]) and np.ptp(other[both])):
            continue
        x, y = other[both], own[both]
        correlation = np.corrcoef(x, y)[0, 1].clip(-1, 1)
        foretold = y.mean() + correlation * y.std() * (other - x.mean()) / x.std()
        error = y.std() * np.sqrt(1 - correlation**2)
        if correlation > ALIKE and np.nanmin(foretold) < min(0, foretold[both].min()) - error:
            return True
    return False
