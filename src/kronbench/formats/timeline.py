"""A file's times, laid on a regular grid: the series model counts in steps."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kronbench.errors import UserError

TICK = np.timedelta64(1, "us")  # dates are counted in these
DAY = np.timedelta64(1, "D") / TICK
MONTH = 365.25 / 12 * DAY
SLACK = 0.25  # of a step: loggers jitter, and months differ in length
COMMON = 0.25  # the share of the intervals that makes their most usual length the step
MOSTLY = 0.8  # and the share above which the others are taken as exceptions, not as jitter
MANY_REPEATS = 0.25  # of the times; with more, they are not the steps of one series
LONG_JUMP = 10_000  # steps; nothing is carried over a longer absence, and rows of gaps cost memory
MOST_LONG_JUMPS = 100  # in the whole of a series' grid
JUMP = 1.5  # steps; an interval this long rounds to more than one
NEARLY = 0.999  # of a unit, which is still spelled as 1 of it
MONTH_SLACK = 1.5 * DAY  # between a month of 30 or 31 days and the mean one
UNITS = {"day": DAY, "hour": DAY / 24, "minute": DAY / 1440, "second": DAY / 86400}


@dataclass(frozen=True)
class Timeline:
    slots: np.ndarray  # the place on the grid of each time that was given
    times: np.ndarray  # the time of each place, rising
    step: float  # in ticks for dates, and else in the times' own unit
    notes: list[str]
    is_whole: bool = True  # False if a long absence was shortened

    @property
    def interval(self) -> pd.Timedelta:
        """The step, where the times are dates."""
        return pd.Timedelta(round(self.step) * TICK)

    def in_steps(self, length: str, option: str) -> float:
        """A number of steps, or a duration such as 6h or 2D. `option` is what the user knows it by."""
        if length.isdecimal():
            return int(length)
        if self.times.dtype.kind == "M" and re.fullmatch(r"[\d.]+ ?[a-zA-Z]+", length):
            for_pandas = re.sub(r"(?<=[\d ])[dwH]$", lambda unit: unit[0].swapcase(), length)
            with suppress(ValueError):
                return pd.Timedelta(for_pandas) / self.interval
        raise UserError(
            f"{option} must be a number of steps or, with dates, a duration such as 6h; not {length}."
        )

    def __str__(self) -> str:
        first, last = spelled(self.times[[0, -1]])
        return f"{len(self.times):,} steps of {duration(self.step, self.times)} from {first} to {last}"


def as_numbers(times: np.ndarray) -> np.ndarray:
    return (times - times.min()) / TICK if times.dtype.kind == "M" else times.astype(float)


def usual_step(intervals: np.ndarray) -> float:
    intervals = intervals[intervals > 0]
    if not intervals.size:
        return 1.0
    _, first, counts = np.unique(intervals.astype(np.float32), return_index=True, return_counts=True)
    share = counts.max() / intervals.size
    step = (
        intervals[first[counts.argmax()]] if share >= COMMON else np.quantile(intervals, 0.5, method="lower")
    )
    return float(step if share > MOSTLY else intervals[np.abs(intervals / step - 1) <= SLACK].mean())


def lay_out(times: np.ndarray) -> Timeline:
    """Times in any order. One that is given twice takes two steps, as when the clocks go back."""
    if pd.isna(times).any():
        raise UserError(f"its time number {np.flatnonzero(pd.isna(times))[0]} (from 0) is missing.")
    order = np.argsort(times, kind="stable")
    rising = times[order]
    intervals = np.diff(as_numbers(rising))
    step = usual_step(intervals)
    jumps = np.maximum(np.round(intervals / step), 1)
    notes = _remarks(rising, intervals / step, duration(step, times))

    longest = max(LONG_JUMP, len(times))
    week = max(round(7 * DAY / step), 1) if times.dtype.kind == "M" else 1
    kept = np.where(jumps > longest, longest - (longest - jumps) % (week if week < longest else 1), jumps)
    places = np.r_[0, kept.cumsum()].astype(np.int64)
    if places[-1] > MOST_LONG_JUMPS * longest:
        raise UserError(
            f"its times are too uneven for one series: {len(times):,} of them spread over {places[-1]:,} "
            f"steps of {duration(step, times)}. Restore each stretch on its own."
        )
    slots = np.empty_like(places)
    slots[order] = places
    return Timeline(slots, _all_times(rising, places, step), step, notes, bool((kept == jumps).all()))


def steps_only(count: int) -> Timeline:
    return Timeline(np.arange(count), np.arange(count), 1.0, [])


def spelled(times: np.ndarray) -> list[str]:
    if times.dtype.kind == "M":
        return list(pd.DatetimeIndex(times).astype(str))
    return [f"{time:.15g}" for time in times]


def duration(length: float, times: np.ndarray) -> str:
    if times.dtype.kind != "M":
        return f"{length:.6g}"
    if months := _in_months(length):
        return "1 month" if months == 1 else f"{months} months"
    name = next((name for name, unit in UNITS.items() if length >= NEARLY * unit), "second")
    count = f"{length / UNITS[name]:.3g}"
    return f"1 {name}" if count == "1" else f"{count} {name}s"


def _in_months(length: float) -> int:
    """The whole number of months that this is, or else 0. Four weeks are no month."""
    months = round(length / MONTH)
    return months if abs(length - months * MONTH) < MONTH_SLACK else 0


def _remarks(rising: np.ndarray, steps: np.ndarray, step: str) -> list[str]:
    def first(chosen: np.ndarray) -> str:
        return spelled(rising[np.flatnonzero(chosen)[:1]])[0]

    notes, uneven = [], (steps > 0) & (np.abs(steps - np.maximum(steps.round(), 1)) > SLACK)
    if (steps == 0).any():
        notes.append(
            f"{np.sum(steps == 0):,} time(s) come twice, the first at {first(steps == 0)}. "
            "Each is taken as a step of its own."
        )
    if uneven.any():
        notes.append(
            f"The times are unevenly spaced in {uneven.sum():,} place(s), the first after {first(uneven)}. "
            f"Each interval is rounded to a whole number of steps of {step}, and to at least one."
        )
    if steps.max(initial=0) >= JUMP:
        start, end = spelled(rising[steps.argmax() :][:2])
        notes.append(
            f"The times jump in {np.sum(steps >= JUMP):,} place(s), furthest from {start} to {end}. "
            "The absent times count as gaps."
        )
    return notes


def _all_times(rising: np.ndarray, places: np.ndarray, step: float) -> np.ndarray:
    """The given times, and evenly spaced ones between them."""
    grid = np.arange(places[-1] + 1)
    between = np.interp(grid, places, as_numbers(rising))
    times = between
    if rising.dtype.kind == "M":  # a logger's jitter, or a spreadsheet's drift, is no part of a new time
        unit = "s" if step >= UNITS["minute"] else "ms" if step >= UNITS["second"] else "us"
        dates = pd.DatetimeIndex(rising[0] + between.round().astype(np.int64) * TICK)
        times = dates.round(unit).to_numpy(copy=True)
    if rising.dtype.kind == "M" and (months := _in_months(step)):
        given = pd.DatetimeIndex(rising)
        month = pd.offsets.MonthEnd() if given.is_month_end.all() else pd.DateOffset(months=1)
        for place in np.setdiff1d(grid, places):
            last = np.searchsorted(places, place) - 1
            times[place] = given[last] + month * int(months * (place - places[last]))
    times[places] = rising
    return times
