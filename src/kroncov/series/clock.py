"""The place of each row on a regular grid of time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from kroncov.typing import Array

# A time may be off its place by this share of a step. That admits a logger's jitter, and calendar months.
JITTER = 0.11
RAREST_STEP = 0.05  # a distance that fewer neighbouring rows have is an accident, not the step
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
    if (off := (counts == 0) | (np.abs(distances / step - counts) > JITTER)).any():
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
    """The mean of the largest cluster of distances."""
    ordered = np.sort(distances)
    ends = np.searchsorted(ordered, ordered * (1 + 2 * JITTER))
    first = np.argmax(ends - np.arange(len(ordered)))
    cluster = ordered[first : ends[first]]
    values, counts = np.unique(ordered, return_counts=True)
    commonest = values[counts.argmax()]
    # Where rows are absent at random, the long distances crowd together, but all are multiples of the step.
    if counts.max() > RAREST_STEP * len(ordered) and not (ordered % commonest).any():
        return float(commonest)
    return float(cluster.mean())


def _without_repeated_hours(times: Array) -> Array:
    """Local times, moved on by an hour from wherever the clocks of some time zone were put back."""
    values, firsts, counts = np.unique(times, return_index=True, return_counts=True)
    repeated, moved = np.ones(len(times), dtype=bool), times.copy()
    repeated[firsts] = False
    hours = np.unique(values[counts > 1].astype("datetime64[h]"))
    # Clocks go back once a year, so two such hours close together are plain duplicates.
    if not len(hours) or (np.diff(hours) < np.timedelta64(180, "D")).any():
        return times
    zones = [ZoneInfo(name) for name in available_timezones()]
    for hour in hours:
        if any(_is_ambiguous(hour.item(), zone) for zone in zones):
            within = times.astype("datetime64[h]") == hour
            second = ~repeated if times[0] > times[-1] else repeated  # in a table that runs backwards
            moved[(times >= hour + HOUR) | (within & second)] += HOUR
    return moved


def _is_ambiguous(time: datetime, zone: ZoneInfo) -> bool:
    return time.replace(tzinfo=zone, fold=0).timestamp() < time.replace(tzinfo=zone, fold=1).timestamp()
