"""Dates that are written as a year and a count within it: week 36 of 2020 as 202036, or in two columns."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from kronbench.errors import UserError
from kronbench.formats.tables.stamps import YEARS
from kroncov.screening.clock import SLACK, usual_step

LAST_COUNT = {"day of year": 366, "week": 53, "quarter": 4}  # what may follow a year in place of a month
MONTHS = {"quarter": 3, "month": 1}
WEEK = 7
# ISO's weeks start on Monday, and the CDC's on Sunday. They differ in which years have 53 weeks.
FIRST_DAYS = ("Mon", "Sun")
MIDWEEK = 3  # days after its start. In both systems a week belongs to the year in which this day falls
ONE_CELL = r"^(?P<year>\d{4})(?P<mark>[-.,]?)(?P<count>\d{1,3})$"
PARTS_BY_DIGITS = {1: ["quarter"], 2: ["month", "week"], 3: ["day of year"]}
# What a count must reach before a new year. A day may be the last of a month's composite.
YEAR_END = {"quarter": 4, "month": 12, "week": 52, "day of year": 335}
# With longer steps the digits are something else: 202001, 202011, 202021 is a clock.
LONGEST_STEP = {"quarter": 1, "month": 1, "week": 1, "day of year": 31}
LETTER = re.compile(r"^[QW](?=\d\d?$)", re.IGNORECASE)  # before a count in a column of its own


def first_days(part: str, years: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """When each quarter, month, week or day of the year begins. NaT where its year has no such one."""
    starts, before = (years.astype(int) - 1970).astype("M8[Y]"), counts.astype(int) - 1

    def if_in_year(days: np.ndarray, deciding: np.ndarray) -> np.ndarray:
        return np.where(deciding.astype("M8[Y]") == starts, days.astype("M8[us]"), np.datetime64("NaT", "us"))

    if part != "week":
        days = starts.astype("M8[M]" if part in MONTHS else "M8[D]") + MONTHS.get(part, 1) * before
        return if_in_year(days, days)
    systems = []
    for first_day in FIRST_DAYS:
        week_one = np.busday_offset(starts.astype("M8[D]") + MIDWEEK, 0, "backward", weekmask=first_day)
        days = week_one + WEEK * before
        systems.append(if_in_year(days, days + MIDWEEK))
    # The system that has all these weeks, then the one in which they run on most evenly, and then ISO's.
    return min(systems, key=lambda days: (np.isnat(days).sum(), _breaks(days)))


def _breaks(days: np.ndarray) -> int:
    steps = np.diff(np.unique(days[~np.isnat(days)]))
    return int(np.count_nonzero(steps > steps.min())) if steps.size else 0


def check_weeks(weeks: np.ndarray, lines: np.ndarray) -> None:
    """Refuse rows that lie a year from their neighbours, as 30 December 2019 does in "2019, week 1"."""
    jumps = np.diff(weeks) / np.timedelta64(WEEK, "D")
    years = np.sign(jumps) * (np.abs(np.abs(jumps) - YEAR_END["week"]) <= 2)  # give or take a step and a 53rd
    changes = np.flatnonzero(jumps)
    there, back = years[changes[:-1]], years[changes[1:]]
    inner = 1 + changes[:-1][there * back == -1]
    # The first and the last week have one neighbour, which is then at the other end of the same year.
    labels = (weeks + np.timedelta64(MIDWEEK, "D")).astype("M8[Y]")
    turns = np.flatnonzero((years != 0) & (labels[:-1] == labels[1:]))
    outer = np.r_[np.intersect1d(turns, changes[:1]), 1 + np.intersect1d(turns, changes[-1:])]
    if (off := np.r_[inner, outer]).size:
        raise UserError(
            f"line {lines[off.min()]} has the calendar year beside a week that belongs to another. Give each "
            "week its own year: 30 December 2019 is week 1 of 2020."
        )


def year_and_count(part: str, day: pd.Timestamp) -> tuple[int, int]:
    """The inverse of `first_days`."""
    if part == "week":
        day += pd.Timedelta(days=MIDWEEK)
        return day.year, (day.day_of_year - 1) // WEEK + 1
    return day.year, getattr(day, part.replace(" ", "_"))


def in_one_cell(cells: pa.Array, name: str) -> tuple[str, np.ndarray, Callable[[pd.Timestamp], str]] | None:
    """The count, the dates and their spelling, of 202036, 2020-36, 2020.3 for a quarter or 2020366 for a day.

    The count is empty if it starts anew each year but is none of those. None if the digits may be a number.
    """
    if not (re.match(ONE_CELL, cells[0].as_py()) and int(cells[0].as_py()[:4]) in YEARS):
        return None
    found = pd.Series(cells.to_pylist()).str.extract(ONE_CELL)
    if found["year"].isna().any() or found["mark"].nunique() > 1:
        return None
    mark, digits = found["mark"][0], int(found["count"].str.len().max())
    if mark in (".", ","):  # a spreadsheet writes October, 2020.10, as 2020.1
        found["count"] = found["count"].str.ljust(digits, "0")
    years, counts = (found[name].to_numpy(int) for name in ("year", "count"))
    pairs = np.unique(np.c_[years, counts], axis=0)
    if not np.isin(years, YEARS).all() or len(pairs) == len(set(years)):  # 2023-24 is a season
        return None
    turns, moves = np.diff(pairs[:, 0]) > 0, np.diff(pairs[:, 1])
    step, past_december = usual_step(moves[~turns].astype(float)), np.sum(pairs[:, 1] > 12) > 1
    is_even = np.mean(np.abs(moves[~turns] / step - 1) > SLACK) < SLACK
    is_seasonal = past_december and counts.min() > 1 and mark in ("", "-") and is_even  # such as each summer
    for part in PARTS_BY_DIGITS[digits]:
        dates = first_days(part, years, counts)
        is_evident = mark == "-" and past_december  # 2020-36 is no month
        if turns.any():
            is_evident = counts.max() >= YEAR_END[part] or is_seasonal or part in name.lower()
        if is_evident and step <= LONGEST_STEP[part] * (1 + SLACK) and not np.isnat(dates).any():
            form = f"{{}}{mark}{{:0{digits}}}"
            return part, dates, lambda day: form.format(*year_and_count(part, day))  # noqa: B023
    restarts = not mark and turns.any() and (moves[turns] + 10**digits > 2 * step).all()
    return ("", dates, str) if restarts else None
