"""What tells a real event from a fault: a fault is alone.

A model says how strange an entry is, but not why. A fault strikes one entry, at a time of its own, and
leaves all else as it was. An event has witnesses: the entries beside it, the other channels at that time, or
the same time in other cycles. A strange entry that has witnesses is listed, and left as it is.
"""

import numpy as np
from scipy import special

from kroncov.models.robust.residuals import some
from kroncov.typing import Array

REACH = 4  # steps along each axis, to the furthest entries that give the background
SHARE = 0.12  # of an entry's departure; less in its witnesses is no echo of it. A sharp star has 0.15 to 0.5
USUAL_QUANTILE, UNUSUAL = 0.8, 2.3  # an echo counts at so many times this quantile of all entries' echoes
SAMPLED = 1000  # entries are enough for that quantile
FEWEST_SHOWERS, LARGER_SHOWER = 10, 10.0  # fewer bound nothing; else one may be so many times any other
LONE = 0.35  # of the neighbours of a wet entry are dry in showers, and fewer in a patch
PHASES = 8  # peaks keep a rhythm if they crowd into one of so many parts of a cycle,
CROWDING, CHANCE = 2.5, 3e-4  # with so many times its share of them, which luck gives this rarely
REGULAR = 0.125  # of the cycles have such a peak, at the least. That admits one day of the week
LARGER_PEAK = 3.0  # times the usual height of such peaks


def usual_echo(field: Array) -> float:
    """How far an ordinary entry departs from its background, or its neighbours do."""
    places = some(~np.isnan(field), SAMPLED)
    return (
        float(np.quantile(_departures(field, places), USUAL_QUANTILE, axis=1).max()) if len(places) else 0.0
    )


def spreads(field: Array, chosen: Array, usual: float, share: float = SHARE) -> Array:
    """Which of the `chosen` entries of (samples, ...) share their departure with their neighbours."""
    places, found = np.flatnonzero(chosen), np.zeros(field.shape, dtype=bool)
    found.flat[places] = is_echoed(*_departures(field, places), usual, share)
    return found


def is_echoed(departure: Array, echo: Array, usual: Array | float, share: float = SHARE) -> Array:
    return (echo > share * departure) & (echo > UNUSUAL * usual)


def _departures(field: Array, places: Array) -> tuple[Array, Array]:
    """How far each entry lies from its background, and its echo: how far two more that touch it follow it.

    The background is the median of the entries a little further off. Along a single axis one neighbour is
    enough, on either side of it: a sudden onset has no other, and at a step the background lies midway.
    """
    lines = _lines(field, places)
    background = _medians(lines[..., 1:])
    own, near = field.take(places) - background, np.nan_to_num(lines[..., :2] - background[:, None, None])
    if lines.shape[1] <= 2:
        return np.abs(own), np.abs(near[..., 0]).max(axis=1, initial=0)
    near *= np.where(own < 0, -1, 1)[:, None, None]
    return np.abs(own), np.maximum(np.sort(near[..., 0], axis=1)[:, -2], near.min(axis=2).max(axis=1))


def _medians(lines: Array) -> Array:
    """Of each place's lines, or NaN. `np.nanmedian` is ten times slower on so many short rows."""
    ordered = np.sort(np.c_[np.full(len(lines), np.nan), *lines.swapaxes(0, 1)], axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True)
    return np.take_along_axis(ordered, np.c_[counts - 1, counts] // 2, axis=1).mean(axis=1)


def _lines(field: Array, places: Array) -> Array:
    """(places, directions, REACH): the entries that follow each place in each direction, or else NaN."""
    index, axes = (
        np.unravel_index(places, field.shape),
        [k for k in range(1, field.ndim) if field.shape[k] > 1],
    )
    steps = np.outer([-1, 1], np.arange(1, REACH + 1))
    lines = np.empty((len(places), len(axes), 2, REACH))
    for line, axis in enumerate(axes):
        along = index[axis][:, None, None] + steps
        flat = places[:, None, None] + steps * np.prod(field.shape[axis + 1 :], dtype=int)
        lines[:, line] = np.where(
            (along >= 0) & (along < field.shape[axis]), field.take(flat, mode="clip"), np.nan
        )
    return lines.reshape(len(places), 2 * len(axes), REACH)


def largest_shower(heights: Array) -> float:
    """Of a quantity that rests at a bound, and has left it by these heights. Each is judged by the others."""
    return LARGER_SHOWER * float(np.sort(heights)[-2]) if len(heights) >= FEWEST_SHOWERS else np.inf


def showers_in(X: Array) -> tuple[float, float]:
    """The range of the lone events of samples that rest at their least value, as rain does; or an empty one.

    Ink and radar echoes also rise from a blank, but in patches, so that a lone entry there is a fault.
    """
    rest = float(np.median(X.take(some(~np.isnan(X), SAMPLED))))
    if np.mean(rest == X) < 0.5 * np.mean(~np.isnan(X)) or not (wet := rest < X).any():
        return 0.0, 0.0
    beside = _lines(X, some(wet, SAMPLED))[..., 0]
    are_lone = np.sum(beside == rest) > LONE * np.sum(~np.isnan(beside))
    return (rest, rest + largest_shower(X[wet] - rest)) if are_lone else (0.0, 0.0)


def largest_peak(steps: Array, heights: Array, period: int | None) -> float:
    """Of a channel whose highest departures keep a rhythm, by `period` or by one of their own; else 0."""
    ranked, count = np.argsort(-heights)[: np.count_nonzero(heights > 0) // 2], 4
    while count <= len(ranked):
        highest = np.sort(ranked[:count])
        gaps = np.diff(steps[highest])
        own_period = gaps.sum() / np.rint(gaps / np.median(gaps)).sum()
        for cycle in filter(None, [period, own_period]):
            if (in_rhythm := _crowded(steps, highest, cycle)).any():
                return LARGER_PEAK * float(np.median(heights[highest][in_rhythm]))
        count += count // 2
    return 0.0


def _crowded(steps: Array, chosen: Array, cycle: float) -> Array:
    """Which of the chosen steps lie in their busiest part of the cycle, if a binomial test rejects luck."""
    width, phases = max(round(cycle / PHASES), 1), np.sort(steps[chosen] % cycle)
    counts = np.searchsorted(np.r_[phases, phases + cycle], phases + width) - np.arange(len(phases))
    inside = (steps % cycle - phases[counts.argmax()]) % cycle < width
    # A spell of rough readings has several in one part, which count once.
    cycles = np.unique((steps[chosen][inside[chosen]] - phases[counts.argmax()]) // cycle)
    count, share = len(cycles), inside.mean()
    luck = special.bdtrc(count - 2, len(chosen) - 1, share)  # one of them has placed the part
    is_regular = count > CROWDING * share * len(chosen) and count > REGULAR * np.ptp(cycles)
    return inside[chosen] & (luck < CHANCE) & is_regular
