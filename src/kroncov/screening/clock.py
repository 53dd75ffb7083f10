"""The place of each time on a regular grid. Time is never stretched: rows too close together share a step."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from kroncov.trust import Finding, Kind
from kroncov.typing import Array

SHARED_STEP = Kind(
    "shared_step",
    "{count:,} time(s) come twice, or nearly so, the first at {time}. Such rows share a step of {step}.",
)
UNEVEN = Kind(
    "uneven_times",
    "The times are unevenly spaced in {count:,} place(s), the first after {time}. Each row is put on "
    "the nearest step of {step}.",
)
CLOCK_CHANGE = Kind(
    "clock_change",
    "The time {time} occurs twice, and is taken for the hour that a change of clock repeats.",
    "If it is, give the times their zone with tz_localize. If not, keep one of the two rows.",
)

JITTER = 0.11  # of a step, by which two lengths may differ and be one pace. That admits calendar months
SLACK = 0.25  # of a step, by which a time may be off its place and count as even
RAREST_STEP = 0.05  # a distance that fewer neighbouring rows have is an accident, not the step
STEADY = 6  # equal distances in a row are a pace of the logger, and no jitter
MOST_THINNING = 30  # steps for each row, on a grid that is made finer for a faster pace
ON_BEAT, BEAT_CHANCE = 0.3, 8.0  # the least mean of the times' phases, and Rayleigh's statistic for it
ROUND_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30)  # of a unit, in the step of a schedule
MANY_REPEATS = 0.25  # of the times; with more, they are not the steps of one series
LONG_ABSENCE = 10_000  # steps; nothing is carried over a longer one, and rows of gaps cost memory
DAY = 86_400.0
# In seconds, the units of which a step is likely a whole number.
UNITS = {"month": 2_629_746.0, "day": DAY, "hour": 3600.0, "minute": 60.0, "second": 1.0, "millisecond": 1e-3}
HOUR, SECOND = np.timedelta64(1, "h"), np.timedelta64(1, "s")


@dataclass(frozen=True)
class TimeGrid:
    slots: Array  # the step of each time that was given
    elapsed: Array  # from the earliest time to each; like `step`, in seconds unless the times are numbers
    step: float | None  # None for a single time
    is_whole: bool  # False if a long absence was shortened, by whole weeks
    findings: list[Finding]


def lay_out(times: Array, step: float | None = None) -> TimeGrid:
    """Dates of any calendar, durations or numbers, in any order. The `step` is found unless it is given."""
    if (lacking := times != times).any():
        raise ValueError(f"Row {lacking.argmax()} has no time. Drop it, or give it one.")
    findings: list[Finding] = []
    elapsed = since_first(_without_repeated_hours(times, findings) if times.dtype.kind == "M" else times)
    order = np.argsort(elapsed, kind="stable")
    distances, is_dated = np.diff(elapsed[order]), times.dtype.kind in "MmO"
    if np.count_nonzero(distances == 0) > MANY_REPEATS * len(times):
        raise ValueError(
            f"Many times occur more than once, such as {spelled(times[order[distances.argmin()]])}."
            " The rows are not the steps of one series. Give each station channels of its own."
        )
    if not distances.any():
        return TimeGrid(np.zeros(len(times), dtype=int), elapsed, step, True, findings)
    fitted, step = step, step or _finest_pace(distances, usual_step(distances))
    exact = distances / step
    jumps = np.rint(exact)
    uneven = np.abs(exact - jumps) > SLACK * np.maximum(np.sqrt(jumps * SLACK), 1)
    if (jumps[distances > 0] == 0).any():  # parts of a step must add up, or time would shrink
        jumps = np.diff(np.rint(np.r_[0, np.where(uneven | (jumps == 0), exact, jumps).cumsum()]))
    if (uneven | (jumps != np.rint(exact))).any() and (beat := _beat(elapsed[order], step, not fitted)):
        own, places = beat
        if own != step or np.ptp(np.r_[0, jumps.cumsum()] - places) > 1 - JITTER:  # rounding has added up
            step, jumps, uneven = own, np.diff(np.rint(places)), np.abs(places - np.rint(places))[1:] > SLACK
    elif (
        fitted
        and np.mean(uneven | (jumps == 0)) > 0.5
        and abs((own := usual_step(distances)) / step - 1) > JITTER
    ):
        raise ValueError(
            f"The times have steps of {duration(own, is_dated)}, but those of the fit had"
            f" {duration(step, is_dated)}. Resample the table, or fit a new model."
        )
    for kind, where in (SHARED_STEP, jumps == 0), (UNEVEN, uneven):
        if where.any():
            first = spelled(times[order[where.argmax()]])
            findings.append(
                Finding(kind, {"count": int(where.sum()), "time": first, "step": duration(step, is_dated)})
            )
    longest, week = max(LONG_ABSENCE, len(times)), max(round(7 * DAY / step), 1) if is_dated else 1
    kept = np.where(jumps > longest, longest - (longest - jumps) % (week if week < longest else 1), jumps)
    slots = np.empty(len(times), dtype=int)
    slots[order] = np.r_[0, kept.cumsum()]
    return TimeGrid(slots, elapsed, step, bool((kept == jumps).all()), findings)


def since_first(times: Array) -> Array:
    """In seconds, unless the times are numbers."""
    elapsed = times - times.min()
    if times.dtype.kind in "iuf":
        return elapsed.astype(float)
    return (elapsed.astype("m8[us]") if times.dtype.kind == "O" else elapsed) / SECOND


def usual_step(distances: Array) -> float:
    """The mean of the largest cluster of distances, or a round length that lies within its error."""
    ordered = np.sort(distances[distances > 0])
    if not len(ordered):
        return 1.0
    ends = np.searchsorted(ordered, ordered * (1 + 2 * JITTER))
    first = np.argmax(ends - np.arange(len(ordered)))
    values, counts = np.unique(ordered, return_counts=True)
    commonest = values[counts.argmax()]
    # Where rows are absent at random, the long distances crowd together, but all are multiples of the step.
    if counts.max() > RAREST_STEP * len(ordered) and not (ordered % commonest).any():
        return float(commonest)
    rough = ordered[first : ends[first]].mean()
    single = ordered[np.abs(ordered / rough - 1) <= 2 * JITTER]
    if counts.max() > 0.8 * len(single):
        return float(commonest)
    # Jitter cancels in a run of single steps, but for its ends.
    mean, error = single.mean(), np.ptp(single) * np.sqrt(len(ordered) - len(single) + 1) / len(single)
    rounded = (round(mean / unit) * unit for unit in UNITS.values())
    return float(next((length for length in rounded if length and abs(length - mean) <= error), mean))


def _beat(elapsed: Array, step: float, is_free: bool) -> tuple[float, Array] | None:
    """If the times scatter about a schedule: its step, this or a round one near it, and their places."""
    rounded = np.outer(list(UNITS.values()), ROUND_COUNTS).ravel()
    steps = [step, *rounded[is_free & (np.abs(rounded / step - 1) <= SLACK)]]
    phases = np.array([np.exp(2j * np.pi * elapsed / each).mean() for each in steps])
    best = np.abs(phases).argmax()
    if abs(phases[best]) < max(ON_BEAT, np.sqrt(BEAT_CHANCE / len(elapsed))):
        return None
    return float(steps[best]), elapsed / steps[best] - np.angle(phases[best]) / (2 * np.pi)


def _finest_pace(distances: Array, step: float) -> float:
    """The longest step of which every pace that the logger kept up is a multiple, if the grid stays small."""
    runs = distances[: len(distances) // STEADY * STEADY].reshape(-1, STEADY)
    paces = np.r_[step, runs[np.ptp(runs, axis=1) < JITTER * runs.min(axis=1)].mean(axis=1)]
    finest = (
        step if paces.min() > (1 - JITTER) * step else usual_step(paces[paces <= (1 + JITTER) * paces.min()])
    )
    span = np.minimum(distances, paces.max()).sum()
    for finer in finest / np.arange(1, STEADY + 1):
        if span / finer > MOST_THINNING * len(distances):
            break
        if (np.abs(paces / finer - np.rint(paces / finer)) <= JITTER).all():
            return float(finer)
    return step


def duration(length: float, is_dated: bool = True) -> str:
    """Such as "15 minutes"."""
    if not is_dated:
        return f"{length:.6g}"
    if months := in_months(length):
        name, count = "month", str(months)
    else:
        name = next((name for name in ("day", "hour", "minute") if length >= 0.999 * UNITS[name]), "second")
        count = f"{length / UNITS[name]:.3g}"
    return f"1 {name}" if count == "1" else f"{count} {name}s"


def in_months(length: float) -> int:
    """The whole number of months that these seconds are, or else 0. Four weeks are no month."""
    months = round(length / UNITS["month"])
    return months if abs(length - months * UNITS["month"]) < 1.5 * DAY else 0


def spelled(time: object) -> str:
    if isinstance(time, np.datetime64 | np.timedelta64):
        return str(time.astype(f"{time.dtype.kind}8[us]").item())
    return f"{time:.15g}" if isinstance(time, np.number) else str(time)


def _without_repeated_hours(times: Array, findings: list[Finding]) -> Array:
    """Local times, moved on by an hour from wherever the clocks of some time zone were put back."""
    if times[0] > times[-1]:  # a table that runs backwards
        return _without_repeated_hours(times[::-1], findings)[::-1]
    values, counts = np.unique(times, return_counts=True)
    hours = np.unique(values[counts > 1].astype("datetime64[h]"))
    # Clocks go back once a year, so two such hours close together are plain duplicates.
    if not len(hours) or len(values) < 2 or (np.diff(hours) < np.timedelta64(180, "D")).any():
        return times
    zones = [ZoneInfo(name) for name in available_timezones()]
    step, moved = usual_step(np.diff(values) / SECOND), times.copy()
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
                findings.append(Finding(CLOCK_CHANGE, {"time": times[rows[0]].astype("datetime64[m]")}))
    return moved


def _is_ambiguous(time: datetime, zone: ZoneInfo) -> bool:
    return time.replace(tzinfo=zone, fold=0).timestamp() < time.replace(tzinfo=zone, fold=1).timestamp()
