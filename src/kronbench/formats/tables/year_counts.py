"""Dates that are written as a year and a count within it: week 36 of 2020 as 202036, or in two columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kronbench.formats.tables.stamps import YEARS
from kroncov.screening.clock import usual_step

WITHIN_YEAR = ("day of year", "week", "quarter")  # what may follow a year in place of a month, finest first
LAST_COUNT = {"day of year": 366, "week": 53, "quarter": 4}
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
        days = (
            starts.astype("M8[M]") + MONTHS[part] * before
            if part in MONTHS
            else starts.astype("M8[D]") + before
        )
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


def a_year_off(weeks: np.ndarray) -> np.ndarray:
    """The rows that lie a year from their neighbours, as 30 December 2019 does in "2019, week 1"."""
    jumps = np.diff(weeks) / np.timedelta64(WEEK, "D")
    years = np.sign(jumps) * (np.abs(np.abs(jumps) - YEAR_END["week"]) <= 2)  # give or take a step and a 53rd
    changes = np.flatnonzero(jumps)
    there, back = years[changes[:-1]], years[changes[1:]]
    inner = 1 + changes[:-1][there * back == -1]
    # The first and the last week have one neighbour, which is then at the other end of the same year.
    labels = (weeks + np.timedelta64(MIDWEEK, "D")).astype("M8[Y]")
    turns = np.flatnonzero((years != 0) & (labels[:-1] == labels[1:]))
    outer = np.r_[np.intersect1d(turns, changes[:1]), 1 + np.intersect1d(turns, changes[-1:])]
    return np.isin(np.arange(len(weeks)), np.r_[inner, outer])


def year_and_count(part: str, day: pd.Timestamp) -> tuple[int, int]:
    """The inverse of `first_days`."""
    if part == "week":
        day += pd.Timedelta(days=MIDWEEK)
        return day.year, (day.day_of_year - 1) // WEEK + 1
    return day.year, getattr(day, part.replace(" ", "_"))


@dataclass(frozen=True)
class YearCounts:
    """A column with both in one cell: 202036, 2020-36, 2020.3 for a quarter, or 2020366 for a day."""

    part: str
    mark: str
    digits: int
    dates: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[str], name: str) -> Self | None:
        """None unless the counts or the column's `name` show it: the digits may be a number or a clock."""
        if not re.match(ONE_CELL, cells[0]):
            return None
        found = pd.Series(cells).str.extract(ONE_CELL)
        if found["year"].isna().any() or found["mark"].nunique() > 1:
            return None
        mark, digits = found["mark"][0], int(found["count"].str.len().max())
        if mark in (".", ","):  # a spreadsheet writes October, 2020.10, as 2020.1
            found["count"] = found["count"].str.ljust(digits, "0")
        years, counts = (found[name].to_numpy(int) for name in ("year", "count"))
        pairs = np.unique(np.c_[years, counts], axis=0)
        if not np.isin(years, YEARS).all() or len(pairs) == len(set(years)):  # 2023-24 is a season
            return None
        step = usual_step(np.diff(pairs[:, 1]))
        past_december = np.count_nonzero(pairs[:, 1] > YEAR_END["month"]) > 1  # one alone may be a slip
        is_seasonal = (
            past_december and counts.min() > 1 and mark in ("", "-")
        )  # such as the summer of each year
        for part in PARTS_BY_DIGITS[digits]:
            dates = first_days(part, years, counts)
            if np.ptp(years):
                is_evident = counts.max() >= YEAR_END[part] or is_seasonal or part in name.lower()
            else:
                is_evident = mark == "-" and past_december  # 2020-36 is no month
            if is_evident and step <= LONGEST_STEP[part] and not np.isnat(dates).any():
                return cls(part, mark, digits, dates)
        return None

    def spell(self, day: pd.Timestamp) -> str:
        year, count = year_and_count(self.part, day)
        return f"{year}{self.mark}{count:0{self.digits}}"
