"""The time of each row of a table, from the columns that tell it, and those columns' text for a new time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kronbench.errors import UserError, either, option
from kronbench.formats.tables.cells import Precision, number_in
from kronbench.formats.tables.stamps import (
    CENTURY_TURN,
    FORMATS,
    MONTH_NAME,
    YEARS,
    Speller,
    Stamps,
    unlike_the_others,
)
from kronbench.formats.tables.year_counts import (
    LETTER,
    WITHIN_YEAR,
    YearCounts,
    a_year_off,
    first_days,
    year_and_count,
)
from kronbench.formats.timeline import as_numbers, duration
from kroncov.screening.clock import SLACK, usual_step

SECONDS = {"hour": 3600, "minute": 60, "second": 1, "millisecond": 0.001}
DAY = 86400
ANY_DAY = np.datetime64("1970-01-01", "us")  # for clocks without a date
RUN_TOGETHER = {"%y%m%d": 6, "%H%M%S": 6, "%H%M": 4}  # dates and clocks that look like numbers: their digits


@dataclass
class Times:
    roles: Mapping[str, int]  # see `find_time_columns`
    cells: Mapping[str, Sequence[str]]  # by role
    lines: Sequence[int]
    decimal: str
    day_first: bool | None
    name: str = ""  # of the first time column
    form: str = ""  # of the dates, once they are read

    @cached_property
    def values(self) -> np.ndarray:
        """Dates, in UTC if they name their zones; or numbers."""
        times = self._read()
        part = self._year_counts.part if self._year_counts else None
        if (part == "week" or "week" in self.roles or "%V" in self.form) and (off := a_year_off(times)).any():
            raise UserError(
                f"line {self.lines[int(off.argmax())]} has the calendar year beside a week that belongs to "
                "another. Give each week its own year: 30 December 2019 is week 1 of 2020."
            )
        return times

    def _read(self) -> np.ndarray:
        if self._year_counts:
            return self._year_counts.dates
        if "number" in self.roles:
            return self._counted()
        seconds = (
            sum(stamps.clocks() - stamps.zones() for stamps in self._stamps.values()) + self._part_seconds()
        )
        if not ({"stamp", "year"} & set(self.roles)):  # a clock that falls far back has passed midnight
            return ANY_DAY + _spans(np.unwrap(seconds, period=DAY))
        return self._stamped(_spans(seconds)) if "stamp" in self.roles else self._calendar() + _spans(seconds)

    def spell(self, time: np.generic, like: int) -> dict[int, str]:
        """The time columns' text for a new row, in the style of row `like`."""
        if self._year_counts:
            return dict.fromkeys(self.roles.values(), self._year_counts.spell(pd.Timestamp(time)))
        if "number" in self.roles and self.form:
            digits = pd.Timestamp(time).strftime(self.form).lstrip("0")
            return {self.roles["number"]: digits.zfill(self._widths["number"])}
        if "number" in self.roles:
            assert self._precision
            return {self.roles["number"]: self._precision.spell(time.item()).replace(".", self.decimal)}
        zone = sum(Stamps([stamps.parts[like]]).zones()[0] for stamps in self._stamps.values())
        local = pd.Timestamp(time) + pd.Timedelta(seconds=zone)
        numbers = {
            part: getattr(local, part) for part in ("year", "month", "day", "hour", "minute", "second")
        }
        numbers["millisecond"] = local.microsecond // 1000
        if self._is_hhmm:
            numbers["hour"] = 100 * local.hour + local.minute
        for part in self.roles.keys() & WITHIN_YEAR:
            numbers["year"], numbers[part] = year_and_count(part, local)
        cells = {
            role: self._spellers[role].spell(local, stamps.parts[like])
            for role, stamps in self._stamps.items()
        }
        for role in self.roles.keys() - cells.keys():
            letter = found[0] if (found := LETTER.match(self.cells[role][like])) else ""
            cells[role] = letter + str(numbers[role]).zfill(self._widths[role] - len(letter))
        if self._widths.get("year") == len("YY"):
            cells["year"] = cells["year"][-len("YY") :]
        if self._has_month_names:
            is_short = max(map(len, self.cells["month"])) == len("Jan")
            cells["month"] = local.strftime("%b" if is_short else "%B")
        return {self.roles[role]: text for role, text in cells.items()}

    @cached_property
    def _year_counts(self) -> YearCounts | None:
        """The one time column as a year and a count, if that is its most regular reading: 210320 is a day."""
        found = YearCounts.of(next(iter(self.cells.values())), self.name) if len(self.roles) == 1 else None
        if found and "number" in self.roles:
            return found if _steps_spanned(found.dates) < _steps_spanned(self._counted()) else None
        return found if found and found.mark == "-" and found.part == "week" else None

    @cached_property
    def _stamps(self) -> dict[str, Stamps]:
        found = {
            role: Stamps.of(self.cells[role], role == "clock")
            for role in ("stamp", "clock")
            if role in self.roles
        }
        for role in (role for role, stamps in found.items() if not stamps):
            self._refuse(role, [not Stamps.of([cell], role == "clock") for cell in self.cells[role]])
        return {role: stamps for role, stamps in found.items() if stamps}

    @cached_property
    def _spellers(self) -> dict[str, Speller]:
        alone = len(self.roles) == 1
        return {
            role: stamps.speller(self.form, alone or role == "clock") for role, stamps in self._stamps.items()
        }

    @cached_property
    def _precision(self) -> Precision | None:
        return Precision.of(set(self.cells["number"]))

    @cached_property
    def _widths(self) -> dict[str, int]:
        return {role: min(map(len, cells)) for role, cells in self.cells.items()}

    @cached_property
    def _is_hhmm(self) -> bool:
        """Some loggers write half past one as 130."""
        return "hour" in self.roles and self._numbers("hour").max() >= 100

    @cached_property
    def _has_month_names(self) -> bool:
        return "month" in self.roles and bool(MONTH_NAME.fullmatch(self.cells["month"][0]))

    def _numbers(self, role: str) -> np.ndarray:
        if role == "month" and self._has_month_names:
            names = [cell[: len("Jan")] for cell in self.cells[role]]
            numbers = pd.to_datetime(names, format="%b", errors="coerce").month.to_numpy(float)
        else:
            cells = (
                [LETTER.sub("", cell) for cell in self.cells[role]]
                if role in WITHIN_YEAR
                else self.cells[role]
            )
            pairs = zip(cells, self.lines, strict=True)
            numbers = np.array(
                [number_in(cell, self.decimal, line, self.roles[role]) for cell, line in pairs]
            )
        self._refuse(role, ~np.isfinite(numbers))
        return numbers

    def _counted(self) -> np.ndarray:
        """Plain numbers, unless they are more regular as dates or clocks: 105950 is followed by 110000."""
        cells, best = pd.Index(self.cells["number"]), self._numbers("number")
        if not cells.str.isdecimal().all() or np.isin(best, YEARS).all():
            return best
        for form, digits in RUN_TOGETHER.items():
            times = pd.to_datetime(cells.str.zfill(digits), format=form, errors="coerce")
            if times.hasnans or (times.strftime(form) != cells.str.zfill(digits)).any():
                continue
            found = times.to_numpy("M8[us]")
            if "%H" in form:
                seconds = (times - times.normalize()).total_seconds()
                found = ANY_DAY + _spans(np.unwrap(seconds, period=DAY))
            if _steps_spanned(found) < _steps_spanned(best):
                best, self.form = found, form
        return best

    def _refuse(self, role: str, is_bad: Sequence[bool] | np.ndarray) -> None:
        if np.any(is_bad):
            row = int(np.argmax(is_bad))
            raise unlike_the_others(self.lines[row], self.cells[role][row])

    def _part_seconds(self) -> np.ndarray:
        if self._is_hhmm:
            hours, minutes = np.divmod(self._numbers("hour"), 100)
            self._refuse("hour", minutes >= SECONDS["hour"] / SECONDS["minute"])
            return 3600 * hours + 60 * minutes
        parts = (unit * self._numbers(part) for part, unit in SECONDS.items() if part in self.roles)
        return sum(parts, np.zeros(len(self.lines)))

    def _calendar(self) -> np.ndarray:
        parts = {part: self._numbers(part) if part in self.roles else 1 for part in ("month", "day")}
        years = self._numbers("year")
        years = np.where(years >= 100, years, years + np.where(years < CENTURY_TURN % 100, 2000, 1900))
        dates = pd.to_datetime(pd.DataFrame({"year": years} | parts), errors="coerce").to_numpy("M8[us]")
        self._refuse("day" if "day" in self.roles else "year", np.isnat(dates))
        if "day of year" in self.roles:  # it may have a fraction
            return dates + _spans(DAY * (self._numbers("day of year") - 1))
        for part in self.roles.keys() & WITHIN_YEAR:
            dates = first_days(part, years, self._numbers(part))
            if part == "week" and np.isnat(dates).any():
                row = int(np.isnat(dates).argmax())
                raise UserError(
                    f"line {self.lines[row]}: {years[row]:.0f} has no week {self.cells[part][row]}, as ISO "
                    f"and the CDC count them. Give the date of each week, or set {option('time_axis')} to 0 "
                    "if each row is a step."
                )
            self._refuse(part, np.isnat(dates))
        return dates

    def _stamped(self, clocks: np.ndarray) -> np.ndarray:
        """In the order of day and month that gives the most regular times."""
        asked = {True: "day", False: "month", None: None}[self.day_first]
        tries = {
            order: self._stamps["stamp"].dates(order) for order in (("plain", asked) if asked else FORMATS)
        }
        fitting = {order: dates + clocks for order, (dates, _) in tries.items() if not np.isnat(dates).any()}
        if not fitting:
            self._refuse("stamp", min((np.isnat(dates) for dates, _ in tries.values()), key=np.sum))
        judged = {order: _irregularity(times) for order, times in fitting.items()}
        best = (
            "plain"
            if "plain" in fitting
            else min(judged, key=lambda order: (judged[order][0], order == "year", judged[order][1]))
        )
        if best != "plain" and {"day", "month"} <= fitting.keys():
            (odd, _, step), (other_odd, _, other_step) = judged["day"], judged["month"]
            if odd == other_odd == judged[best][0] and abs(step / other_step - 1) > SLACK:
                lengths = (duration(length, fitting[best]) for length in (step, other_step))
                raise UserError(
                    "its dates, such as {!r}, give steps of {} if the day comes first, and of {} if the "
                    "month does. "
                    f"Set {either('day_first', 'month_first')}.".format(self.cells["stamp"][-1], *lengths)
                )
        self.form = tries[best][1]
        return fitting[best]


def _spans(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("m8[us]")


def _steps_spanned(times: np.ndarray) -> int:
    _, span, step = _irregularity(times)
    return round(span / step)


def _irregularity(times: np.ndarray) -> tuple[int, float, float]:
    """How many intervals, in the file's order, are not one step; the time that they span; and the step."""
    intervals = np.abs(np.diff(as_numbers(pd.unique(times))))
    step = usual_step(intervals)
    return int(np.sum(np.abs(intervals / step - 1) > SLACK)), float(intervals.sum()), step
