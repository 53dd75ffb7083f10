"""The rows of a file's series: its own times on the library's grid, and a row for each time that it skips."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from kronbench.errors import UserError
from kroncov.screening import clock

MOST_LONG_ABSENCES = 100  # in the whole of a series' grid


@dataclass(frozen=True)
class Timeline:
    slots: np.ndarray  # the row of each time that was given
    times: np.ndarray  # of each row, rising. Times that share a step of the grid have a row each
    step: float  # in seconds for dates, and else in the times' own unit
    notes: list[str]
    is_whole: bool = True  # False if a long absence was shortened

    @property
    def is_dated(self) -> bool:
        return self.times.dtype.kind in "MmO"

    @property
    def interval(self) -> pd.Timedelta:
        """The step, where the times are dates."""
        return pd.Timedelta(seconds=self.step)

    def in_steps(self, length: str, option: str) -> float:
        """A number of steps, or a duration such as 6h or 2D. `option` is what the user knows it by."""
        if length.isdecimal():
            return int(length)
        if self.is_dated and re.fullmatch(r"[\d.]+ ?[a-zA-Z]+", length):
            for_pandas = re.sub(r"(?<=[\d ])[dwH]$", lambda unit: unit[0].swapcase(), length)
            with suppress(ValueError):
                return pd.Timedelta(for_pandas) / self.interval
        raise UserError(
            f"{option} must be a number of steps or, with dates, a duration such as 6h; not {length}."
        )

    def __str__(self) -> str:
        first, last = spelled(self.times[[0, -1]])
        return (
            f"{len(self.times):,} steps of {clock.duration(self.step, self.is_dated)} from {first} to {last}"
        )


def lay_out(times: np.ndarray) -> Timeline:
    """Dates of any calendar, durations or numbers, in the file's order."""
    try:
        grid = clock.lay_out(times)
    except ValueError as error:
        raise UserError(str(error)) from None
    step = grid.step or 1.0
    order = np.argsort(grid.elapsed, kind="stable")
    rising, jumps = times[order], np.diff(grid.slots[order])
    rows = np.r_[0, np.maximum(jumps, 1).cumsum()]
    if rows[-1] > MOST_LONG_ABSENCES * max(clock.LONG_ABSENCE, len(times)):
        raise UserError(
            f"its times are too uneven for one series: {len(times):,} of them spread over {rows[-1]:,} "
            f"steps. Restore each stretch on its own."
        )
    slots = np.empty_like(rows)
    slots[order] = rows
    notes = [finding.say(finding.kind.statement) for finding in grid.findings]
    if jumps.max(initial=0) > 1:
        start, end = spelled(rising[jumps.argmax() :][:2])
        notes.append(
            f"The times jump in {np.sum(jumps > 1):,} place(s), furthest from {start} to {end}. "
            "The absent times count as gaps."
        )
    return Timeline(slots, _all_times(rising, rows, step), step, notes, grid.is_whole)


def steps_only(count: int) -> Timeline:
    return Timeline(np.arange(count), np.arange(count), 1.0, [])


def spelled(times: np.ndarray) -> list[str]:
    if times.dtype.kind == "M":
        return list(pd.DatetimeIndex(times).astype(str))
    return [clock.spelled(time) for time in times]


def _all_times(rising: np.ndarray, rows: np.ndarray, step: float) -> np.ndarray:
    """The given times, and evenly spaced ones between them."""
    if len(rising) > rows[-1]:
        return rising
    elapsed = np.interp(np.arange(rows[-1] + 1), rows, clock.since_first(rising))
    if rising.dtype.kind in "iuf":
        times = rising[0] + elapsed
    elif rising.dtype.kind == "O":  # of a model's calendar
        times = rising[0] + np.array([timedelta(seconds=round(seconds)) for seconds in elapsed])
    else:  # a logger's jitter, or a spreadsheet's drift, is no part of a new time
        unit = "s" if step >= 60 else "ms" if step >= 1 else "us"
        times = (
            pd.Index(rising.min() + np.rint(1e6 * elapsed).astype("m8[us]")).round(unit).to_numpy(copy=True)
        )
    if rising.dtype.kind == "M" and (months := clock.in_months(step)):
        given = pd.DatetimeIndex(rising)
        month = pd.offsets.MonthEnd() if given.is_month_end.all() else pd.DateOffset(months=1)
        for row in np.setdiff1d(np.arange(len(times)), rows):
            last = np.searchsorted(rows, row) - 1
            times[row] = given[last] + month * int(months * (row - rows[last]))
    times[rows] = rising
    return times
