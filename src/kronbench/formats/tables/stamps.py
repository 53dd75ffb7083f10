"""One column of dates, clocks or both: cut into its parts, and spelled again in the column's own style."""

import re
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError, option
from kronbench.formats.tables.cells import factorised, firsts

TIME_NAME = re.compile(
    r"(?<![a-z])(date[ _]?time|time[ _]?stamp|time|date|yyyy\w*|year|when|epoch|unix|elapsed|datum|zeit"
    r"|fecha|\w+ed_at)(?![a-z])",
    re.IGNORECASE,
)
MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?P<date>\d{1,4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{1,4}|\d{4}[-/]\d\d?|\d\d?/\d{4}"
    rf"|\d{{1,4}}[-/. ]+{MONTH_NAME}[-/., ]+\d{{1,4}}|\d\d{MONTH_NAME}\d{{2,4}}"
    rf"|{MONTH_NAME}[-/., ]+\d{{1,4}}(?:[-/., ]+\d{{2,4}}(?!:))?"
    r"|(?:18|19|20)\d\d(?:0[1-9]|1[012])(?:[0-3]\d(?:T?\d\d){0,3})?"
    r"|(?:18|19|20)\d\d[- ]?(?:Q[1-4]|[MW]\d\d)|Q[1-4][- ]\d{4}"
    r"|\d{4}\u5e74\d\d?\u6708(?:\d\d?\u65e5)?)"  # as in Chinese and Japanese
)
_WEEKDAY = r"(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?"
_SECOND = r"(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?(?:\s*(?P<half>[ap](?:\.?m\.?)?(?![a-z])))?"
_CLOCK = rf"(?P<hour>\d{{1,4}}(?=:)|\d\d?)(?:[:h]|\.(?=\d\d\.))(?P<minute>\d\d){_SECOND}"
# After a date, 13, 1300 and 13.00 are clocks too. Alone they are numbers.
_LOOSE_CLOCK = rf"(?P<hour>\d\d|\d(?!\d))(?:[:h.]?(?P<minute>\d\d))?{_SECOND}"
_BETWEEN = r"(?:[T\s_]+|,\s*(?=\d\d?:)|(?<!\d{10}):|\s(?:at|-)\s|(?<=\d{8})(?=\d\d:))"
_ZONE = r"(?P<zone>\s*(?:[a-z]{1,4})?\s*(?:[-+]\d\d(?::?\d\d)?(?: [a-z]{3,4}| \([a-z ]+\))?)?)"
_UNTIL = (
    r"(?P<until>(?:\s+(?:-|to)\s+|/)\d+[-./]\d+[-./]\d.*|\s*-\s*\d\d?:\d\d(?::\d\d)?)?"  # an interval's end
)
FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_CLOCK}{_ZONE}{_UNTIL}",
        rf"{_WEEKDAY}{_DATE}(?:{_BETWEEN}{_LOOSE_CLOCK}{_ZONE})?{_UNTIL}",
        rf"{_WEEKDAY}(?P<date>{MONTH_NAME} +\d\d?) {_CLOCK}{_ZONE} (?P<year>\d{{4}})",  # C's ctime
        rf"{_CLOCK}[\s,]+{_DATE}",
        r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<zone> (?:UTC|GMT))",
        rf"(?P<days>\d+) days?(?:,? {_CLOCK})?",  # time elapsed
    )
]
PART = re.compile(r"\d+T\d+|\d+|[a-zA-Z]+")
ZEROS = bytes.maketrans(b"123456789", b"0" * 9)

# Formats of a date whose parts are joined by hyphens, by the order that each assumes.
_NAMED = ("%d-{}-%Y", "%d-{}-%y", "{}-%d-%Y", "{}-%d-%y", "%Y-{}-%d", "{}-%Y", "{}-%y")
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 15: "%Y%m%dT%H%M%S"}
_PLAIN = ("%Y-%m-%d", "%Y-%m", "%m-%Y", "%Y-M-%m", "%G-W-%V", "%Y-Q-%q", "Q-%q-%Y")
FORMATS = {
    "plain": (*_PLAIN, *(form.format(name) for form in _NAMED for name in ("%b", "%B"))),
    "day": ("%d-%m-%Y", "%d-%m-%y"),
    "month": ("%m-%d-%Y", "%m-%d-%y"),
    "year": ("%y-%m-%d",),
}
MOST_ZONES = 6  # in one column. With more, the "-01:00" of "00:00-01:00" is the end of an interval
YEARS = range(1700, 2200)  # the whole numbers that pass for years
CENTURY_TURN = 2040  # a two-digit year past this, among years of the 1900s, is one of them


@lru_cache(2**12)
def stamp_in(cell: str, clock_first: bool = False) -> re.Match[str] | None:
    """10.00.00 is a date, unless a clock is expected."""
    forms = FORMS if clock_first else FORMS[1:] + FORMS[:1]
    return next(filter(None, (form.fullmatch(cell) for form in forms)), None)


def part_of(stamp: re.Match[str] | None, name: str) -> str:
    return (stamp and name in stamp.re.groupindex and stamp[name]) or ""


def is_stamp(cell: str) -> bool:
    return bool(stamp_in(cell))


def is_year(cell: str) -> bool:
    return cell.isdecimal() and int(cell) in YEARS


def by_format(cells: pa.Array, form: str) -> pd.DatetimeIndex:
    """NaT where a cell does not fit. A week without a day starts on Monday."""
    is_week = bool(re.search("%[VUW]", form)) and not re.search("%[uwaA]", form)
    texts = pd.Index(cells.to_pylist(), object) + " 1" * is_week
    try:
        times = pd.to_datetime(texts, format=form + " %u" * is_week, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise UserError(f"{option('time_format')} is not a format such as %d.%m.%Y %H:%M: {error}") from None
    return times.tz_localize(None).as_unit("us")


class Stamps:
    """Cells that differ only in their digits have their parts in the same places: one of each is matched."""

    def __init__(self, cells: pa.Array, clock_first: bool = False) -> None:
        valid, offsets, text = cells.buffers()
        buffers = [valid, offsets, pa.py_buffer(text.to_pybytes().translate(ZEROS))]
        self.shapes, _ = factorised(
            pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
        )
        examples = cells.take(firsts(self.shapes)).to_pylist()
        self.examples = [stamp_in(cell, clock_first) for cell in examples]
        self.cells, self.clock_first = cells, clock_first
        self.is_known = np.array(list(map(bool, self.examples)))[self.shapes]

    def part(self, name: str) -> tuple[np.ndarray, list[str]]:
        """A code for each cell, and the distinct texts of this part."""
        spans = pd.Series([each.span(name) if each and part_of(each, name) else () for each in self.examples])
        (kinds, places), codes, texts = spans.factorize(), np.zeros(len(self.cells), np.int32), list[str]()
        if not any(places):
            return codes, [""]
        for kind, span in enumerate(places):
            rows = (kinds == kind)[self.shapes]
            own, found = factorised(pc.utf8_slice_codeunits(self.cells.filter(rows), *span or (0, 0)))
            codes[rows], texts = own + len(texts), texts + found.to_pylist()
        return codes, texts

    @cached_property
    def _dates(self) -> tuple[np.ndarray, list[str]]:
        (dates, texts), (years, ends) = self.part("date"), self.part("year")
        codes, pairs = pd.factorize(dates * np.int64(len(ends)) + years)
        whole = (f"{texts[pair // len(ends)]} {ends[pair % len(ends)]}" for pair in pairs.tolist())
        return codes, ["-".join(PART.findall(text)) for text in whole]

    def dates(self, order: str) -> tuple[np.ndarray, str]:
        """The dates by the format of this order that fits the most cells, with NaT in the others."""
        codes, joined = self._dates
        is_compact = order == "plain" and "-" not in joined[0]
        forms = [_COMPACT.get(len(joined[0]), "%Y")] if is_compact else [*FORMATS[order]]
        some = joined[:: len(joined) // 100 + 1]
        has_letters = any(re.search("[A-Za-z]", date) for date in some)
        forms = [form for form in forms if bool(re.search("%[bBqV]|-M", form)) == has_letters] or forms
        dates = _parsed(joined, form := min(forms, key=lambda form: _parsed(some, form).isna().sum()))
        if "%y" in form and dates.min().year < 2000:
            dates = dates.where(dates.year < CENTURY_TURN, dates - pd.DateOffset(years=100))
        return dates.to_numpy("M8[us]")[codes], form

    def seconds(self) -> np.ndarray:
        """Since midnight on the local clock, or since the start. NaN for a clock that cannot be."""

        def numbers(name: str, most: float = np.inf) -> np.ndarray:
            codes, texts = self.part(name)
            values = np.array([float(text.replace(",", ".") or 0) for text in texts])
            return np.where(values <= most, values, np.nan)[codes]

        hours = numbers("hour", 25 if part_of(self.examples[0], "date") else np.inf)
        codes, halves = self.part("half")
        if any(halves):
            half = np.array([half[:1].lower() for half in halves])[codes]
            hours = np.where(half == "", hours, hours % 12 + 12 * (half == "p"))
        return 86400 * numbers("days") + 3600 * hours + 60 * numbers("minute", 60) + numbers("second", 61)

    @cached_property
    def _style(self) -> tuple[set[int], bool, re.Match[str]]:
        """The parts of the date, and whether the hour, lack a leading zero; and a cell with a whole clock."""
        known = [stamp for stamp in self.examples if stamp]
        dates = (enumerate(PART.findall(part_of(stamp, "date"))) for stamp in known)
        unpadded = {at for parts in dates for at, text in parts if len(text) == 1 and text.isdecimal()}
        fullest = max(known, key=lambda stamp: len(part_of(stamp, "second")) + bool(part_of(stamp, "hour")))
        return unpadded, any(len(part_of(stamp, "hour")) == 1 for stamp in known), fullest

    @cached_property
    def _has_ends(self) -> bool:
        return len(self.part("zone")[1]) > MOST_ZONES

    def spell(self, time: pd.Timestamp, row: int, form: str, with_clock: bool, days: int) -> str:
        """The cell of this row, with its punctuation and zone, at another time, `days` after the start."""
        (unpadded, is_short, fullest), like = self._style, stamp_in(self.cells[row].as_py(), self.clock_first)
        needed = len(f"{time:%S.%f}".rstrip("0").rstrip(".")) if time.second or time.microsecond else 0
        like = like if like and part_of(like, "hour") and len(part_of(like, "second")) >= needed else fullest
        old = {name: part_of(like, name) for name in ("weekday", "date", "year", "second", "half", "days")}
        weekday = time.day_name()[:3] if len(old["weekday"]) == 3 else time.day_name()
        new = {"until": "", "days": str(days), "weekday": weekday}
        if form:
            texts = enumerate(time.strftime(form.replace("%q", str(time.quarter))).split("-"))
            parts = (text.removeprefix("0") if at in unpadded else text for at, text in texts)
            new |= {name: PART.sub(lambda _: next(parts), old[name]) for name in ("date", "year")}
            new["date"] = new["date"].upper() if old["date"].isupper() else new["date"]
        if self._has_ends:
            new["zone"] = ""
        if with_clock:
            hour = (time.hour % 12 or 12) if old["half"] else time.hour + 24 * days * (not old["days"])
            second, letter = old["second"], "ap"[time.hour >= 12]
            new |= {"hour": str(hour).zfill(2 - is_short), "minute": f"{time.minute:02}"}
            new["second"] = time.strftime(f"%S{second[2:3]}%f").ljust(len(second), "0")[: len(second)]
            new["half"] = (letter.upper() if old["half"].isupper() else letter) + old["half"][1:]
        text = like.string
        for name in sorted((name for name in new if part_of(like, name)), key=like.start, reverse=True):
            text = text[: like.start(name)] + new[name] + text[like.end(name) :]
        return text


def _parsed(dates: list[str], form: str) -> pd.DatetimeIndex:
    """A quarter is taken as its first day."""
    if "%q" in form:
        dates = [re.sub(r"(?<=Q-)\d", lambda quarter: str(3 * int(quarter[0]) - 2), date) for date in dates]
    return by_format(pa.array(dates), form.replace("%q", "%m"))
