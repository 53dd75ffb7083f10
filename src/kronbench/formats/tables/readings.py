"""Which rows and columns of a series' table hold readings."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Self

import numpy as np
import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats.guards import FLOAT_BYTES, check_size, listed
from kronbench.formats.source import distinct
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import NO_READING, is_number, is_word, number_in
from kronbench.formats.tables.sheet import Row
from kronbench.formats.tables.stamps import TIME_NAME, is_stamp, unlike_the_others
from kronbench.formats.tables.time_columns import Columns
from kronbench.formats.tables.year_counts import LAST_COUNT

COUNTER = re.compile(
    r"#|no\.?|nr\.?|id|index|record|row|scan|line|unnamed: 0|column 0|\.\.\.1", re.IGNORECASE
)
QUANTITY = re.compile(r"[$\u20ac\xa3<>]?\s?-?\d[\d.,]*\s?\S{0,6}")  # a number with its unit
STATION_NAME = re.compile(
    r"(.* )?station|stn|site|sensor|device|channel|variable|parameter|location|(\w+[ _]|sta|sou)?id$",
    re.IGNORECASE,
)
PLACE = re.compile(
    r"(lat|lon|long|latitude|longitude|depth|height|altitude|elevation|level|[xyz])\b", re.IGNORECASE
)
FLAG = re.compile(r"(?<![a-z])(flags?|qc|qn|quality|status)(?![a-z])|^q_", re.IGNORECASE)
MOST_CODES = 12  # that a column of flags uses
FEW_WORDS = 3  # beside many different numbers: a channel that was mostly out of order, and no column of text
CALENDAR = re.compile(r"year|month|day|hour|minute|weekday|doy", re.IGNORECASE)


@dataclass(frozen=True)
class Readings:
    body: Body
    roles: Mapping[str, int]  # the columns that tell the time
    lines: np.ndarray
    columns: Columns
    numeric: list[int]
    texts: list[int]
    decimal: str
    notes: list[str]
    copies: Mapping[int, int] = field(default_factory=dict)  # the line that each of those repeats

    @classmethod
    def of(cls, body: Body, width: int, roles: Mapping[str, int], is_timed: bool) -> Self:
        rows, notes = _timed_rows(body, width, roles) if is_timed else (_untimed_rows(body, width), [])
        if is_timed and len(rows) < 2:
            raise UserError("it has only one time, and a series needs more.")
        columns = list(zip(*(cells for _, cells in rows), strict=True))
        numeric: list[int] = []
        texts: list[int] = []
        for column in sorted(set(range(width)) - set(roles.values())):
            counts = Counter(columns[column])
            is_unnamed = body.header is not None and not body.header[column]
            if is_unnamed and 2 * counts[""] > len(rows):  # notes beside the table, such as a mean
                continue
            if any(counts) or (body.header and body.header[column]):  # empty but named, it is a dead channel
                (texts if _is_text(counts) else numeric).append(column)
        for column in texts:
            word = next(filter(is_word, columns[column]))
            if "" in columns[column] and QUANTITY.fullmatch(word) and not is_stamp(word):
                notes.append(f"{body.name(column)} holds text such as {word!r}, so its gaps are not filled.")
        counted = [roles["number"]] if "number" in roles else []
        cells = dict.fromkeys(cell for column in numeric + counted for cell in columns[column])
        lines = np.array([line for line, _ in rows])
        return cls(body, roles, lines, columns, numeric, texts, body.decimal_mark(cells), notes)

    def numbers(self, column: int) -> np.ndarray:
        codes, texts = pd.factorize(np.array(self.columns[column], object))
        firsts = zip(texts, self.lines[np.unique(codes, return_index=True)[1]], strict=True)
        return np.array([self._number(text, line, column) for text, line in firsts])[codes]

    def _number(self, text: str, line: int, column: int) -> float:
        if NO_READING.fullmatch(text) or (self.body.options.keep_text and _is_remark(text)):
            return np.nan
        advice = f" To leave such cells as they are, use {option('keep_text')}."
        return number_in(text, self.decimal, line, column, advice)

    def remarks(self, columns: list[int]) -> np.ndarray | None:
        """(row, column): the cells that `keep_text` passes over."""
        if not self.body.options.keep_text:
            return None
        return np.array([list(map(_is_remark, self.columns[column])) for column in columns]).T

    def without(self, dropped: np.ndarray, reason: str) -> Self:
        note = f"Line(s) {listed(self.lines[dropped], 5)} {reason}."
        columns = [np.array(cells, object)[~dropped].tolist() for cells in self.columns]
        return replace(self, lines=self.lines[~dropped], columns=columns, notes=[*self.notes, note])

    @cached_property
    def has_reading(self) -> np.ndarray:
        found = np.zeros(len(self.lines), bool)
        for column in (column for column in self.numeric if not self.counts_rows(column)):
            found |= ~np.isnan(self.numbers(column))
        return found

    def without_copies(self) -> Self:
        """Less the rows that repeat an earlier one, as where two downloads overlap."""
        if self.roles.keys().isdisjoint({"stamp", "year", "number"}):  # a clock alone repeats each day
            return self
        compared = (cells for column, cells in enumerate(self.columns) if not self.counts_rows(column))
        first: dict[tuple[str, ...], int] = {}
        rows = zip(self.lines.tolist(), zip(*compared, strict=True), strict=True)
        originals = np.array([first.setdefault(cells, line) for line, cells in rows])
        is_copy = (originals != self.lines) & self.has_reading
        if not is_copy.any():
            return self
        copies = dict(zip(self.lines[is_copy].tolist(), originals[is_copy].tolist(), strict=True))
        return replace(self.without(is_copy, "repeat earlier lines, and get the same fills"), copies=copies)

    def counts_rows(self, column: int) -> bool:
        if column not in self.numeric or not COUNTER.fullmatch(self.body.name(column)):
            return False
        moves = np.abs(np.diff(self.numbers(column)))
        return bool(2 * np.sum(moves == 1) > np.isfinite(moves).sum())

    def describes_station(self, column: int, stations: np.ndarray) -> bool:
        """Whether it is the same in all the rows of each station. With only one, its name must say so too."""
        name = self.body.name(column)
        if not (stations.any() or STATION_NAME.match(name) or PLACE.match(name)):
            return False
        return len(set(zip(self.columns[column], stations.tolist(), strict=True))) == stations.max() + 1

    def channels(self, keys: list[int], stations: np.ndarray) -> dict[int, np.ndarray]:
        """The columns of numbers, less row counts, flags, further times and what describes a station."""

        def is_bookkeeping(column: int) -> bool:
            name, numbers = self.body.name(column), found[column][~np.isnan(found[column])]
            if len(numbers) < 2:
                return False
            is_whole = (numbers == numbers.round()).all()
            return bool(
                self.counts_rows(column)
                or (FLAG.search(name) and is_whole and len(set(numbers)) <= MOST_CODES)
                or (CALENDAR.fullmatch(name) and len(numbers) == len(found[column]))
                or self._counts_within_year(name.lower(), found[column])
                or (TIME_NAME.search(name) and self._rises_with_time(found[column], stations))
                or self.describes_station(column, stations)
            )

        found = {column: self.numbers(column) for column in self.numeric if column not in keys}
        if not found:
            raise UserError("it has no column of numbers beside its times.")
        return {column: found[column] for column in found if not is_bookkeeping(column)} or found

    def _counts_within_year(self, name: str, numbers: np.ndarray) -> bool:
        """A week or a quarter beside a date. Beside a year alone it may be a reading, as of first bloom."""
        is_dated = "number" not in self.roles
        return is_dated and name in LAST_COUNT and bool(np.isin(numbers, range(LAST_COUNT[name] + 1)).all())

    def _rises_with_time(self, numbers: np.ndarray, stations: np.ndarray) -> bool:
        """As the end of each interval does, or a decimal year. With a gap it would be a reading."""
        moves = pd.Series(numbers).groupby(stations).diff().dropna()
        return bool(not np.isnan(numbers).any() and ((moves > 0).all() or (moves < 0).all()))

    def channel_names(self, keys: list[int], stations: np.ndarray, channels: list[int]) -> list[str]:
        """The column's name, the station's, or both."""
        places = [
            [self.columns[key][row] for key in keys] for row in np.unique(stations, return_index=True)[1]
        ]
        with_column = len(channels) > 1 or not keys
        return distinct(
            [
                " ".join([*place, self.body.name(c)] if with_column else place)
                for place in places
                for c in channels
            ]
        )


def _is_remark(cell: str) -> bool:
    return is_word(cell) and not NO_READING.fullmatch(cell)


def _is_text(counts: Counter[str]) -> bool:
    """Whether a column, given as the counts of its cells, holds names or flags and not readings."""
    words, numbers = ([cell for cell in counts if test(cell)] for test in (is_word, is_number))
    if len(words) <= FEW_WORDS and len(numbers) > MOST_CODES:
        return False
    words = list(filter(_is_remark, words)) if numbers else words
    return sum(counts[cell] for cell in words) > sum(counts[cell] for cell in numbers)


def _timed_rows(body: Body, width: int, roles: Mapping[str, int]) -> tuple[list[Row], list[str]]:
    """The rows that have a time, and a note of the others: footers, remarks, and the header once more."""
    role, column = next(iter(roles.items()))
    is_time = is_stamp if role in ("stamp", "clock") else is_number
    above = [cells for _, cells in takewhile(lambda row: row[0] <= body.start, body.sheet.rows())]
    rows, passed = [], []
    for line, cells in body.rows():
        if column < len(cells) and is_time(cells[column]):
            rows.append((line, cells))
        else:
            passed.append((line, cells))
    for line, cells in passed:
        time = cells[column] if column < len(cells) else ""
        is_reading = any(map(is_number, cells)) and cells not in above
        if is_reading and (line < rows[-1][0] or re.match(r"\d+\W", time)):
            raise unlike_the_others(line, time)
    untimed = listed((line for line, _ in passed), 5)
    notes = [f"Line(s) {untimed} have no time, and are left alone."] if passed else []
    return _equally_long(body, rows, width), notes


def _untimed_rows(body: Body, width: int) -> list[Row]:
    """Each row is a step, so one of empty cells is a step of gaps. An empty line is none."""
    rows = [row for row in body.rows(blank=True) if any(row[1]) or len(row[1]) == width]
    if width == 1 or not body.sheet.delimiter:  # there the two look alike, and those at the ends are no steps
        written = [at for at, (_, cells) in enumerate(rows) if any(cells)]
        rows = rows[written[0] : written[-1] + 1]
    return _equally_long(body, rows, width)


def _equally_long(body: Body, rows: list[Row], width: int) -> list[Row]:
    """Spreadsheets and loggers leave out empty cells at the end of a line."""
    check_size((len(rows), width), FLOAT_BYTES)
    for line, cells in rows:
        is_doubtful = body.sheet.delimiter == " " or body.sheet.is_cut_short(line)
        # Between spaces, a remark such as "Provisional" may follow the last number.
        ends_in_remark = body.sheet.delimiter == " " and len(cells) > width and not is_word(cells[width - 1])
        ends_in_remark = ends_in_remark and all(map(is_word, cells[width:]))
        if (any(cells[width:]) and not ends_in_remark) or (len(cells) < width and is_doubtful):
            raise UserError(
                f"line {line} has {len(cells)} cells, but the table has {width}. The file may be truncated; "
                "if not, write NaN for each gap, and quote text that holds the delimiter."
            )
    return [(line, cells if len(cells) == width else (cells + [""] * width)[:width]) for line, cells in rows]
