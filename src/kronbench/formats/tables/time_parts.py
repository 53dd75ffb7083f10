"""Times that are put together from a date, a clock and numbers such as the year or the minute."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError, either, option
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import fits
from kronbench.formats.tables.clocks import ANY_DAY, Times, in_one_year, irregularity, past_midnight, spans
from kronbench.formats.tables.stamps import CENTURY_TURN, MONTH_NAME, Stamps, by_format, part_of
from kronbench.formats.tables.year_counts import LAST_COUNT, check_weeks, first_days, year_and_count
from kroncov.screening.clock import DAY, SLACK, duration

SECONDS = {"hour": 3600, "minute": 60, "second": 1, "millisecond": 0.001}
LONGEST_DAY = 26 * 3600  # a clock past this counts the time elapsed


def unlike_the_others(line: int, cell: str) -> UserError:
    cause = f"line {line}: {cell!r} is not a time like the others" if cell else f"line {line} has no time"
    return UserError(f"{cause}. Mend the line, or give the form of the times as {option('time_format')}.")


@dataclass
class TimeCells:
    body: Body
    roles: Mapping[str, int]  # see `find_time_columns`
    cells: Mapping[str, pa.Array]  # by role
    lines: np.ndarray

    def joined(self) -> Times:
        if not self.roles.keys() & {"stamp", "year"}:
            wall = ANY_DAY + spans(self.seconds) if self.is_elapsed else past_midnight(self.seconds)
            return Times(wall, self.spell)
        dates, form = self.dates
        if "week" in self.roles or "%V" in form:
            check_weeks(dates, self.lines)
        times = Times(dates + spans(self.seconds), self.spell)
        if (typical := in_one_year(dates)) is not dates:
            note = "Each month is from a year of its own, so the rows are read as one typical year."
            return replace(times, ahead=dates - typical, notes=(note,))
        return times.in_zones(*[*self.stamps.values()][-1].part("zone")) if self.stamps else times

    def spell(self, time: pd.Timestamp, like: int) -> dict[int, str]:
        parts = {part: getattr(time, part, time.microsecond // 1000) for part in self.roles}
        if "minute" not in self.roles:
            is_hhmm = "minute" in self.numbers
            parts["hour"] = 100 * time.hour + time.minute if is_hhmm else time.hour + time.minute / 60
            parts["hour"] /= 24 if self.is_share_of_day else 1
        for part in self.roles.keys() & LAST_COUNT:
            parts["year"], parts[part] = year_and_count(part, time)
        texts, mark, days = {}, self.body.notation.decimal, (time - ANY_DAY).days if self.is_elapsed else 0
        for role, column in self.roles.items():
            old, (shortest, longest) = self.cells[role][like].as_py(), self.widths[role]
            if role in self.stamps:
                form = self.dates[1] if role == "stamp" else ""
                with_clock = role == "clock" or len(self.roles) == 1
                texts[column] = self.stamps[role].spell(time, like, form, with_clock, days)
            elif old.isalpha():
                texts[column] = time.strftime("%b" if longest == len("Jan") else "%B")
            else:
                letter = old[0] * old[0].isalpha()
                number = parts[role] % 100 if role == "year" and longest <= len("YY") else parts[role]
                texts[column] = letter + f"{number:0{shortest - len(letter)}g}".replace(".", mark)
        return texts

    @cached_property
    def stamps(self) -> dict[str, Stamps]:
        roles = (role for role in ("stamp", "clock") if role in self.roles)
        return {role: Stamps(self.cells[role], role == "clock") for role in roles}

    @cached_property
    def widths(self) -> dict[str, tuple[int, ...]]:
        lengths = {role: np.array(pc.utf8_length(cells)) for role, cells in self.cells.items()}
        return {role: (each.min(), each.max()) for role, each in lengths.items()}

    @cached_property
    def numbers(self) -> dict[str, np.ndarray]:
        numbers = {}
        for role, cells in self.cells.items():
            if role == "month" and fits(cells[:1], MONTH_NAME)[0]:
                numbers[role] = by_format(pc.utf8_slice_codeunits(cells, 0, 3), "%b").month.to_numpy(float)
            elif role not in self.stamps:
                numbers[role] = self.body.notation.read(pc.utf8_ltrim(cells, "QWqw"))[0]
        for role, values in numbers.items():
            self._refuse(role, ~np.isfinite(values))
        if self.is_share_of_day:
            numbers["hour"] = np.round(numbers["hour"] * DAY) / SECONDS["hour"]
        if "hour" in numbers and numbers["hour"].max() >= 100:  # some loggers write half past one as 130
            numbers["hour"], numbers["minute"] = np.divmod(numbers["hour"], 100)
            self._refuse("hour", numbers["minute"] >= 60)
        return numbers

    @cached_property
    def is_share_of_day(self) -> bool:
        """A spreadsheet's clock, without its format, runs from 0 to 1 on each date."""
        if self.roles.keys() != {"stamp", "hour"} or len(self.cells["stamp"].unique()) == 1:
            return False
        hours = self.body.notation.read(self.cells["hour"])[0]
        return bool(hours.max() <= 1 and (hours % 1).any())

    @cached_property
    def seconds(self) -> np.ndarray:
        seconds = np.zeros(len(self.lines))
        seconds += sum(SECONDS.get(part, 0) * numbers for part, numbers in self.numbers.items())
        for role, stamps in self.stamps.items():
            seconds += stamps.seconds()
            self._refuse(role, ~stamps.is_known | np.isnan(seconds))
        return seconds

    @cached_property
    def is_elapsed(self) -> bool:
        if self.roles.keys() & {"stamp", "year"}:
            return False
        return bool(part_of(self.stamps["clock"].examples[0], "days") or self.seconds.max() > LONGEST_DAY)

    @cached_property
    def dates(self) -> tuple[np.ndarray, str]:
        """With their format, if they are stamps."""
        if "stamp" in self.roles:
            return self._stamped(self.stamps["stamp"])
        numbers, years = self.numbers, self.numbers["year"]
        years = np.where(years >= 100, years, years + np.where(years < CENTURY_TURN % 100, 2000, 1900))
        parts = {"year": years, "month": numbers.get("month", 1), "day": numbers.get("day", 1)}
        dates = pd.to_datetime(pd.DataFrame(parts), errors="coerce").to_numpy("M8[us]")
        self._refuse("day" if "day" in numbers else "year", np.isnat(dates))
        if "day of year" in numbers:  # it may have a fraction
            return dates + spans(DAY * (numbers["day of year"] - 1)), ""
        for part in numbers.keys() & LAST_COUNT:
            for at in np.flatnonzero(np.isnat(dates := first_days(part, years, numbers[part])))[:1]:
                raise UserError(
                    f"line {self.lines[at]}: {years[at]:.0f} has no {part} {self.cells[part][at]}. Set "
                    f"{option('time_format')}, such as '%Y %U' for weeks from 0."
                )
        return dates, ""

    def _stamped(self, stamps: Stamps) -> tuple[np.ndarray, str]:
        """In the order of day and month that gives the most regular times."""
        if not np.isnat((plain := stamps.dates("plain"))[0]).any():
            return plain
        asked = {True: ["day"], False: ["month"], None: ["day", "month", "year"]}[self.body.options.day_first]
        tries = {order: stamps.dates(order) for order in asked}
        self._refuse("stamp", min((np.isnat(dates) for dates, _ in [plain, *tries.values()]), key=np.sum))
        fitting = {
            order: in_one_year(dates) for order, (dates, _) in tries.items() if not np.isnat(dates).any()
        }
        judged = {order: irregularity(dates + spans(self.seconds)) for order, dates in fitting.items()}
        best = min(judged, key=lambda order: (judged[order].odd, order == "year", judged[order].span))
        day, month = judged.get("day"), judged.get("month")
        are_both_best = day and month and day.odd == month.odd == judged[best].odd
        if day and month and are_both_best and abs(day.step / month.step - 1) > SLACK:
            raise UserError(
                f"its dates, such as '{stamps.cells[-1]}', give steps of {duration(day.step)} if the day "
                f"comes first, and of {duration(month.step)} if the month does. Set "
                f"{either('day_first', 'month_first')}."
            )
        return tries[best]

    def _refuse(self, role: str, is_bad: np.ndarray) -> None:
        for at in np.flatnonzero(is_bad)[:1]:
            raise unlike_the_others(self.lines[at], self.cells[role][at].as_py())
