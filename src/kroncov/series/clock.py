"""The place of each row on a regular grid of time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from kroncov.trust import warn
from kroncov.typing import Array

# A time may be off its place by this share of a step. That admits a logger's jitter, and calendar months.
JITTER = 0.11
RAREST_STEP = 0.05  # a distance that fewer neighbouring rows have is an accident, not the step
OUTAGE = 10  # steps; over more, the error in a step's measured length adds up
# In seconds, the units of which a step is likely a whole number: the mean month, a day, and so on down.
ROUND_UNITS = (2_629_746, 86_400, 3600, 60, 1, 0.001)
HOUR, SECOND = np.timedelta64(1, "h"), np.timedelta64(1, "s")


def place_rows(clocks: Sequence[Array], labels: Any, step: float | None) -> tuple[Array, float | None]:
    """Each row's step on the grid, and a step's length in seconds, which is found unless it is given.

    `clocks` are readings of the rows' times, of which the first regular one counts. `labels` is for messages.
    """
    if (lacking := np.isnat(clocks[0])).any():
        raise ValueError(f"Row {lacking.argmax()} has no time. Drop it, or give it one.")
    faults = []
    for times in clocks:
        if len(clocks) == 1 and times.dtype.kind == "M":
            times = _without_repeated_hours(times)
        try:
            return _on_grid(times, labels, step)
        except ValueError as fault:
            faults.append(fault)
    raise faults[0]


def _on_grid(times: Array, labels: Any, step: float | None) -> tuple[Array, float | None]:
    order = np.argsort(times, kind="stable")
    distances = np.diff(times[order]) / SECOND
    if not len(distances):
        return np.zeros(1, dtype=int), step
    if not distances.all():
        raise ValueError(
            f"The time {labels[order[distances.argmin()]]} occurs more than once. Keep one row for each time,"
            " for example with groupby(level=0).mean()."
        )
    step = step or _usual_step(distances)
    counts = np.rint(distances / step)
    slack = JITTER + np.where(counts > OUTAGE, counts * _error_of(step, distances) / step, 0)
    if (off := (counts == 0) | (np.abs(distances / step - counts) > slack)).any():
        first = off.argmax()
        raise ValueError(
            f"The times are irregular: {labels[order[first + 1]]} comes"
            f" {timedelta(seconds=distances[first])} after the time before it, but the step is"
            f" {timedelta(seconds=step)}. Resample the table to one step."
        )
    rows = np.empty(len(times), dtype=int)
    rows[order] = np.r_[0, np.cumsum(counts)]
    return rows, step


def _usual_step(distances: Array) -> float:
    """The mean of the largest cluster of distances, or a round length that lies within its error."""
    ordered = np.sort(distances)
    ends = np.searchsorted(ordered, ordered * (1 + 2 * JITTER))
    first = np.argmax(ends - np.arange(len(ordered)))
    cluster = ordered[first : ends[first]]
    values, counts = np.unique(ordered, return_counts=True)
    commonest = values[counts.argmax()]
    # Where rows are absent at random, the long distances crowd together, but all are multiples of the step.
    if counts.max() > RAREST_STEP * len(ordered) and not (ordered % commonest).any():
        return float(commonest)
    mean = float(cluster.mean())
    error, rounded = _error_of(mean, distances), (round(mean / unit) * unit for unit in ROUND_UNITS)
    return float(next((length for length in rounded if length and abs(length - mean) <= error), mean))


def _error_of(step: float, distances: Array) -> float:
    """How far the mean of the single steps may be off. Jitter cancels in a run, but for its ends."""
    single = distances[np.abs(distances / step - 1) <= JITTER]
    runs = len(distances) - len(single) + 1
    return float(np.ptp(single) * np.sqrt(runs) / len(single)) if len(single) else 0.0


def _without_repeated_hours(times: Array) -> Array:
    """Local times, moved on by an hour from wherever the clocks of some time zone were put back."""
    if times[0] > times[-1]:  # a table that runs backwards
        return _without_repeated_hours(times[::-1])[::-1]
    values, counts = np.unique(times, return_counts=True)
    hours = np.unique(values[counts > 1].astype("datetime64[h]"))
    # Clocks go back once a year, so two such hours close together are plain duplicates.
    if not len(hours) or len(values) < 2 or (np.diff(hours) < np.timedelta64(180, "D")).any():
        return times
    zones = [ZoneInfo(name) for name in available_timezones()]
    step, moved = _usual_step(np.diff(values) / SECOND), times.copy()
    for hour in hours:
        rows = np.flatnonzero(times.astype("datetime64[h]") == hour)
        distances = np.diff(times[rows]) / SECOND
        back = np.flatnonzero(distances <= 0)
        # The hour's rows stand together and run back once, by an hour less one step.
        if len(back) != 1 or np.ptp(rows) >= len(rows):
            continue
        if abs((distances[back[0]] + HOUR / SECOND) / step - 1) > JITTER:
            continue
        if any(_is_ambiguous(hour.item(), zone) for zone in zones):
            moved[times >= hour + HOUR] += HOUR
            moved[rows[back[0] + 1 :]] += HOUR
            if len(rows) == 2:  # hourly rows look the same after a change of clock as with a duplicate
                warn(
                    f"The time {times[rows[0]].astype('datetime64[m]')} occurs twice, and is taken for the"
                    " hour that a change of clock repeats. If it is, give the times their zone with"
                    " tz_localize. If not, keep one of the two rows."
                )
    return moved


def _is_ambiguous(time: datetime, zone: ZoneInfo) -> bool:
    return time.replace(tzinfo=zone, fold=0).timestamp() < time.replace(tzinfo=zone, fold=1).timestamp()
