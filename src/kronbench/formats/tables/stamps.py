"""One column of dates, clocks or both: read through pandas, and spelled again in the column's own style."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kronbench.errors import UserError

TIME_NAME = re.compile(
    r"(?<![a-z])(date[ _]?time|time[ _]?stamp|time|date|yyyy\w*|year|when|epoch|unix|elapsed|datum|zeit"
    r"|fecha|\w+ed_at)(?![a-z])",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
MONTH_NAME = re.compile(_MONTH, re.IGNORECASE)
_DATE = (
    r"\d{1,4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{1,4}|\d{4}[-/]\d\d?|\d\d?/\d{4}"
    rf"|\d{{1,4}}[-/. ]+{_MONTH}[-/., ]+\d{{1,4}}|\d\d{_MONTH}\d{{2,4}}"
    rf"|{_MONTH}[-/., ]+\d{{1,4}}(?:[-/., ]+\d{{2,4}}(?!:))?"
    r"|(?:18|19|20)\d\d(?:0[1-9]|1[012])(?:[0-3]\d(?:T?\d\d){0,3})?"
    r"|(?:18|19|20)\d\d[- ]?(?:Q[1-4]|[MW]\d\d)|Q[1-4][- ]\d{4}"
    r"|\d{4}\u5e74\d\d?\u6708(?:\d\d?\u65e5)?"  # as in Chinese and Japanese
)
_WEEKDAY = r"(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?"
_SECOND = r"(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap](?:\.?m\.?)?(?![a-z]))?"
_CLOCK = rf"(?P<hour>\d\d?)(?:[:h]|\.(?=\d\d\.))(?P<minute>\d\d){_SECOND}"
# After a date, 13, 1300 and 13.00 are clocks too. Alone they are numbers.
_LOOSE_CLOCK = rf"(?P<hour>\d\d|\d(?!\d))(?:[:h.]?(?P<minute>\d\d))?{_SECOND}"
_BETWEEN = r"(?:[T\s_]+|,\s*(?=\d\d?:)|(?<!\d{10}):|\s(?:at|-)\s|(?<=\d{8})(?=\d\d:))"
_ZONE = (
    r"\s*(?:[a-z]{1,4})?\s*(?:(?P<sign>[-+])(?P<zone>\d\d)(?::?(?P<zone_minute>\d\d))?"
    r"(?: [a-z]{3,4}| \([a-z ]+\))?)?"
)
_UNTIL = r"(?P<until>(?:\s+-\s+[\d./-]+[T ]|\s*-\s*)\d\d?:\d\d(?::\d\d)?)"  # the end of an interval


def _forms(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_CLOCKS = _forms(_CLOCK + _ZONE, _CLOCK + _UNTIL)
_DATED = _forms(
    rf"{_WEEKDAY}(?P<date>{_DATE})(?:{_BETWEEN}{_LOOSE_CLOCK}{_ZONE})?",
    rf"{_WEEKDAY}(?P<date>{_MONTH} +\d\d?) {_CLOCK}{_ZONE} (?P<year>\d{{4}})",  # C's ctime
    rf"{_CLOCK}[\s,]+(?P<date>{_DATE})",
    rf"(?P<date>{_DATE}){_BETWEEN}{_CLOCK}{_UNTIL}",
)
MOST_ZONES = 6  # in one column. With more, the "-01:00" of "00:00-01:00" is the end of an interval
PART = re.compile(r"\d+T\d+|\d+|[a-zA-Z]+")

# Formats of a date whose parts are joined by hyphens, by the order that each assumes.
_NAMED = ("%d-{}-%Y", "%d-{}-%y", "{}-%d-%Y", "{}-%d-%y", "%Y-{}-%d", "{}-%Y", "{}-%y")
_PERIODS = ("%Y-M-%m", "%G-W-%V", "%Y-Q-%q", "Q-%q-%Y")
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 15: "%Y%m%dT%H%M%S"}
FORMATS = {
    "plain": (
        "%Y-%m-%d",
        "%Y-%m",
        "%m-%Y",
        *_PERIODS,
        *(form.format(name) for form in _NAMED for name in ("%b", "%B")),
    ),
    "day": ("%d-%m-%Y", "%d-%m-%y"),
    "month": ("%m-%d-%Y", "%m-%d-%y"),
    "year": ("%y-%m-%d",),
}
YEARS = range(1700, 2200)  # the whole numbers that pass for years
CENTURY_TURN = 2040  # a two-digit year past this, among years of the 1900s, is one of them


@dataclass(frozen=True)
class Stamp:
    """The parts of one cell, by the names of the groups above. One that it lacks is empty."""

    match: re.Match[str]

    def __getitem__(self, name: str) -> str:
        return (name in self.match.re.groupindex and self.match[name]) or ""


def stamp_in(cell: str, forms: Iterable[re.Pattern[str]] = (*_DATED, *_CLOCKS)) -> Stamp | None:
    return next((Stamp(found) for form in forms if (found := form.fullmatch(cell))), None)


def unlike_the_others(line: int, cell: str) -> UserError:
    return UserError(
        f"line {line}: {cell!r} is not a time like the others. Write all times in one way, such as "
        "2024-12-31 23:00, or delete the line."
    )


def is_stamp(cell: str) -> bool:
    return bool(stamp_in(cell))


def is_clock(cell: str) -> bool:
    return bool(stamp_in(cell, _CLOCKS))


@dataclass(frozen=True)
class Stamps:
    parts: list[Stamp]  # of each cell

    @classmethod
    def of(cls, cells: Sequence[str], clocks_only: bool = False) -> Self | None:
        """None unless every cell is a date, a clock or both."""
        forms = _CLOCKS if clocks_only else _DATED + _CLOCKS
        found = {cell: stamp_in(cell, forms) for cell in set(cells)}
        if len({part["zone"] for part in found.values() if part}) > MOST_ZONES:
            intervals = [form for form in forms if "until" in form.groupindex]
            found = {cell: stamp_in(cell, intervals) or part for cell, part in found.items()}
        return cls([part for cell in cells if (part := found[cell])]) if all(found.values()) else None

    def dates(self, order: str) -> tuple[np.ndarray, str]:
        """The dates by the format of this order that fits the most cells, with NaT in the others."""
        codes, texts = pd.factorize(
            np.array([f"{part['date']} {part['year']}" for part in self.parts], object)
        )
        joined = pd.Index(["-".join(PART.findall(text)) for text in texts], object)
        is_compact = order == "plain" and "-" not in joined[0]
        formats = [_COMPACT.get(len(joined[0]), "%Y")] if is_compact else FORMATS[order]
        tries = [(_parsed(joined, form), form) for form in formats]
        dates, form = min(tries, key=lambda each: each[0].isna().sum())
        if "%y" in form and dates.min().year < 2000:
            dates = dates.where(dates.year < CENTURY_TURN, dates - pd.DateOffset(years=100))
        return dates.to_numpy("M8[us]")[codes], form

    def clocks(self) -> np.ndarray:
        """Seconds since midnight, on the local clock."""

        def seconds(part: Stamp) -> float:
            hour, half = int(part["hour"] or 0), part["half"].lower()
            hour = hour % 12 + 12 * half.startswith("p") if half else hour
            return (
                3600 * hour + 60 * int(part["minute"] or 0) + float((part["second"] or "0").replace(",", "."))
            )

        return np.array([seconds(part) for part in self.parts])

    def zones(self) -> np.ndarray:
        """Seconds that the local clock is ahead of UTC."""
        ahead = [3600 * int(part["zone"] or 0) + 60 * int(part["zone_minute"] or 0) for part in self.parts]
        return np.where([part["sign"] == "-" for part in self.parts], -1, 1) * ahead

    def speller(self, form: str, with_clock: bool) -> "Speller":
        dates = (PART.findall(date) for date in {part["date"] for part in self.parts})
        unpadded = {
            at for parts in dates for at, text in enumerate(parts) if len(text) == 1 and text.isdecimal()
        }
        unpadded_hour = any(len(part["hour"]) == 1 for part in self.parts)
        fullest = max(self.parts, key=lambda part: len(part["second"]) + bool(part["hour"]))
        return Speller(form, unpadded, unpadded_hour, with_clock, fullest)


def _parsed(dates: pd.Index, form: str) -> pd.DatetimeIndex:
    """A quarter or a week is taken as its first day."""
    if "%q" in form:
        dates = dates.str.replace(r"(?<=Q-)\d", lambda quarter: str(3 * int(quarter[0]) - 2), regex=True)
    if "%V" in form:
        dates, form = dates + "-1", form + "-%u"
    return pd.to_datetime(dates, format=form.replace("%q", "%m"), errors="coerce")


@dataclass(frozen=True)
class Speller:
    form: str
    unpadded: set[int]  # the parts of a date that have no leading zero
    unpadded_hour: bool
    with_clock: bool  # False where another column holds it
    fullest: Stamp  # a cell that leaves out no part of the clock

    def spell(self, time: pd.Timestamp, like: Stamp) -> str:
        """The cell `like`, with its punctuation and zone, at another local time."""
        needed = len(f"{time:%S.%f}".rstrip("0").rstrip(".")) if time.second or time.microsecond else 0
        like = like if like["hour"] and len(like["second"]) >= needed else self.fullest
        new = (
            {"weekday": time.day_name()[: 3 if len(like["weekday"]) == 3 else None]}
            if like["weekday"]
            else {}
        )
        if like["date"]:
            texts = enumerate(time.strftime(self.form.replace("%q", str(time.quarter))).split("-"))
            parts = (text.removeprefix("0") if at in self.unpadded else text for at, text in texts)
            new |= {name: PART.sub(lambda _: next(parts), like[name]) for name in ("date", "year")}
            new["date"] = new["date"].upper() if like["date"].isupper() else new["date"]
        if like["hour"] and self.with_clock:
            hour = (time.hour % 12 or 12) if like["half"] else time.hour
            new |= {"hour": str(hour) if self.unpadded_hour else f"{hour:02}", "minute": f"{time.minute:02}"}
            if second := like["second"]:
                digits = f"{time.second:02}{second[2:3]}{time.microsecond:06}"
                new["second"] = digits.ljust(len(second), "0")[: len(second)]
            if half := like["half"]:
                letter = "p" if time.hour >= 12 else "a"
                new["half"] = (letter.upper() if half.isupper() else letter) + half[1:]
        new["until"] = ""
        text, match = like.match.string, like.match
        for name in sorted(filter(like.__getitem__, new), key=match.start, reverse=True):
            text = text[: match.start(name)] + new[name] + text[match.end(name) :]
        return text
