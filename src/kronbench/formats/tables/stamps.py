"""One column of dates, clocks or both: read through pandas, and spelled again in the column's own style."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

TIME_NAME = re.compile(
    r"(?<![a-z])(date[ _]?time|time[ _]?stamp|time|date|yyyy\w*|year|when|epoch|unix|elapsed|datum|zeit"
    r"|fecha)(?![a-z])",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"\d{1,4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{1,4}|\d{4}[-/]\d\d?|\d\d?/\d{4}"
    rf"|(?:\d{{1,4}}[-/. ]+)?{_MONTH}[-/., ]+\d{{1,4}}(?:[-/., ]+\d{{2,4}})?"
    r"|(?:18|19|20)\d\d(?:0[1-9]|1[012])(?:[0-3]\d(?:T?\d\d){0,3})?"
)
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:h]|\.(?=\d\d\.))(?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[ap]\.?m\.?)?\s*(?:[a-z]{1,4})?\s*(?:(?P<sign>[-+])(?P<zone>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
)
CLOCK = re.compile(rf"(?P<weekday>)(?P<date>){_CLOCK}", re.IGNORECASE)
_WEEKDAY = r"(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?"
STAMP = re.compile(rf"{_WEEKDAY}(?P<date>{_DATE})?(?:(?(date)[T\s,_]+){_CLOCK})?", re.IGNORECASE)
PART = re.compile(r"\d+T\d+|[^\W_]+")

# Formats of a date whose parts are joined by hyphens, by the order that each assumes.
_NAMED = ("%d-{}-%Y", "%d-{}-%y", "{}-%d-%Y", "{}-%d-%y", "%Y-{}-%d", "{}-%Y", "{}-%y")
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 15: "%Y%m%dT%H%M%S"}
FORMATS = {
    "plain": ("%Y-%m-%d", "%Y-%m", "%m-%Y", *(form.format(name) for form in _NAMED for name in ("%b", "%B"))),
    "day": ("%d-%m-%Y", "%d-%m-%y"),
    "month": ("%m-%d-%Y", "%m-%d-%y"),
    "year": ("%y-%m-%d",),
}
CENTURY_TURN = 2040  # a two-digit year past this, among years of the 1900s, is one of them


def is_stamp(cell: str) -> bool:
    return bool(cell and STAMP.fullmatch(cell))


@dataclass(frozen=True)
class Stamps:
    parts: list[re.Match[str]]  # of each cell

    @classmethod
    def of(cls, cells: Sequence[str], clocks_only: bool = False) -> Self | None:
        """None unless every cell is a date, a clock or both."""
        found = {cell: cell and (CLOCK if clocks_only else STAMP).fullmatch(cell) for cell in set(cells)}
        return cls([part for cell in cells if (part := found[cell])]) if all(found.values()) else None

    @property
    def has_dates(self) -> bool:
        return bool(self.parts[0]["date"])

    def dates(self, order: str) -> tuple[np.ndarray, str]:
        """The dates by the format of this order that fits the most cells, with NaT in the others."""
        codes, texts = pd.factorize(np.array([part["date"] or "" for part in self.parts], object))
        joined = pd.Index(["-".join(PART.findall(text)) for text in texts], object)
        is_compact = order == "plain" and "-" not in joined[0]
        formats = [_COMPACT.get(len(joined[0]), "%Y")] if is_compact else FORMATS[order]
        tries = [(pd.to_datetime(joined, format=form, errors="coerce"), form) for form in formats]
        dates, form = min(tries, key=lambda each: each[0].isna().sum())
        if "%y" in form and dates.min().year < 2000:
            dates = dates.where(dates.year < CENTURY_TURN, dates - pd.DateOffset(years=100))
        return dates.to_numpy("M8[us]")[codes], form

    def clocks(self) -> np.ndarray:
        """Seconds since midnight, on the local clock."""

        def seconds(part: re.Match[str]) -> float:
            hour, half = int(part["hour"] or 0), (part["half"] or "").lower()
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
        dates = (PART.findall(date or "") for date in {part["date"] for part in self.parts})
        unpadded = {at for parts in dates for at, text in enumerate(parts) if len(text) == 1}
        unpadded_hour = any(len(part["hour"] or "") == 1 for part in self.parts)
        fullest = max(self.parts, key=lambda part: len(part["second"] or "") + bool(part["hour"]))
        return Speller(form, unpadded, unpadded_hour, with_clock, fullest)


@dataclass(frozen=True)
class Speller:
    form: str
    unpadded: set[int]  # the parts of a date that have no leading zero
    unpadded_hour: bool
    with_clock: bool  # False where another column holds it
    fullest: re.Match[str]  # a cell that leaves out no part of the clock

    def spell(self, time: pd.Timestamp, like: re.Match[str]) -> str:
        """The cell `like`, with its punctuation and zone, at another local time."""
        needed = len(f"{time:%S.%f}".rstrip("0").rstrip(".")) if time.second or time.microsecond else 0
        like = like if like["hour"] and len(like["second"] or "") >= needed else self.fullest
        new = (
            {"weekday": time.day_name()[: 3 if len(like["weekday"]) == 3 else None]}
            if like["weekday"]
            else {}
        )
        if like["date"]:
            texts = enumerate(time.strftime(self.form).split("-"))
            parts = (text.removeprefix("0") if at in self.unpadded else text for at, text in texts)
            new["date"] = PART.sub(lambda _: next(parts), like["date"])
        if like["hour"] and self.with_clock:
            hour = (time.hour % 12 or 12) if like["half"] else time.hour
            new |= {"hour": f"{hour:0{2 - self.unpadded_hour}}", "minute": f"{time.minute:02}"}
            if second := like["second"]:
                digits = f"{time.second:02}{second[2:3]}{time.microsecond:06}"
                new["second"] = digits.ljust(len(second), "0")[: len(second)]
            if half := like["half"]:
                letter = "ap"[time.hour >= 12]
                new["half"] = (letter.upper() if half.isupper() else letter) + half[1:]
        text = like.string
        for name in sorted(new, key=like.start, reverse=True):
            text = text[: like.start(name)] + new[name] + text[like.end(name) :]
        return text
