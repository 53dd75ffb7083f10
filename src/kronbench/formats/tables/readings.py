"""The rows of a table that are steps or visits, with its cells sorted into times, numbers and text."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError
from kronbench.formats.guards import FLOAT_BYTES, check_size, listed
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import NO_READING, NUMBER, factorised, firsts, fits, is_number
from kronbench.formats.tables.clocks import Times
from kronbench.formats.tables.file import TableFile
from kronbench.formats.tables.header import is_header
from kronbench.formats.tables.sheet import cells_of
from kronbench.formats.tables.stamps import Stamps, by_format, is_stamp
from kronbench.formats.tables.time_columns import Roles
from kronbench.formats.tables.time_parts import TimeCells, unlike_the_others
from kronbench.formats.tables.times import read_times

SIGNED = rf"\(({NUMBER})\)|({NUMBER})[-+]"  # as in accounts
QUANTITY = "[$\u20ac\xa3<>]?\\s?-?\\d[\\d.,]*\\s?\\S{0,6}"  # a number with its unit
FEW_WORDS, MANY_NUMBERS = 3, 12  # distinct ones, in a channel that was mostly out of order


def untimed_rows(body: Body) -> Body:
    """Each row is a step, so one of empty cells is a step of gaps. An empty line is none."""
    sheet = body.sheet
    is_step = (sheet.widths == body.width) & ~sheet.is_comment
    is_step[body.rows] = True
    # Where the two look alike, those at the ends are no steps.
    end = body.rows[-1] + 1 if body.width == 1 or not sheet.delimiter else None
    start = body.rows[0]
    while end is None and start and is_step[start - 1] and not any(*sheet.listed([start - 1])):
        start -= 1
    return replace(body, rows=start + np.flatnonzero(is_step[start:end]))


@dataclass(frozen=True)
class Readings:
    body: Body
    roles: Roles
    told: dict[str, pa.Array]  # the cells that tell the time, by role
    columns: list[int]  # the others
    values: np.ndarray  # (row, column), with NaN for all but numbers
    is_odd: np.ndarray  # where there is text that is no gap
    is_empty: np.ndarray
    notes: tuple[str, ...] = ()
    messages: set[int] = field(default_factory=set)  # the columns that only a logger's events use
    copies: dict[int, int] = field(default_factory=dict)  # the row that each of those repeats

    @classmethod
    def of(cls, body: Body, roles: Roles) -> Self:
        check_size((len(body.rows), body.width), FLOAT_BYTES)
        chosen = body.named(body.options.columns, "columns")
        columns = [column for column in range(body.width) if column in chosen or column not in roles.values()]
        values, start, told = np.empty((len(body.rows), len(columns))), 0, []
        is_odd, is_empty = np.zeros((2, *values.shape), bool)
        for rows in body.sheet.blocks(body.rows):
            told.append([body.with_gaps(cells_of(rows, [column])) for column in roles.values()])
            own, start = slice(start, start + len(rows)), start + len(rows)
            cells = body.with_gaps(cells_of(rows, columns))
            numbers, odd = body.notation.read(cells)
            values[own].ravel()[:], is_empty[own].ravel()[:] = numbers, np.array(pc.binary_length(cells)) == 0
            is_odd[own].flat[odd] = True
        times = dict(zip(roles, map(pa.concat_arrays, zip(*told, strict=True)), strict=True))
        return cls(body, roles, times, columns, values, is_odd, is_empty)

    def without(self, dropped: np.ndarray, reason: str) -> Self:
        if not dropped.any():
            return self
        parts = {name: vars(self)[name][~dropped] for name in ("values", "is_odd", "is_empty")}
        told = {role: cells.filter(~dropped) for role, cells in self.told.items()}
        notes = (*self.notes, f"Line(s) {listed(self.body.lines[dropped], 5)} {reason}.")
        body = replace(self.body, rows=self.body.rows[~dropped])
        return replace(self, body=body, told=told, notes=notes, **parts)

    def timed(self) -> Self:
        """The rows that have a time, and a note of the others: footers, remarks, and the header once more."""
        body, (role, cells) = self.body, next(iter(self.told.items()))
        if form := body.options.time_format:
            is_timed = by_format(pc.binary_join_element_wise(*self.told.values(), " "), form).notna()
        else:
            is_timed = Stamps(cells).is_known if role in ("stamp", "clock") else fits(cells, NUMBER)
        last = body.lines[is_timed].max(initial=0)
        for at, row in zip(np.flatnonzero(~is_timed), body.sheet.listed(body.rows[~is_timed]), strict=True):
            line, time = body.lines[at], cells[at].as_py()
            if row in body.above:
                continue
            if any(map(is_number, row)) and (line < last or re.match(r"\d+\W", time)):
                raise unlike_the_others(line, time)
            may_name = len(row) >= body.width or time == body.name(self.roles[role])
            if line < last and may_name and is_header(row, min(len(row), body.width)):
                raise UserError(f"line {line} names other columns than the header. Save each table apart.")
        if is_timed.sum() < 2:
            raise UserError("it has only one time, and a series needs more.")
        return self.without(~is_timed, "have no time, and are left alone")

    def times(self) -> Times:
        return read_times(TimeCells(self.body, self.roles, self.told, self.body.lines))

    @cached_property
    def chosen(self) -> list[int]:
        return self.body.named(self.body.options.columns, "columns")

    @cached_property
    def odd(self) -> dict[int, np.ndarray]:
        """The rows that hold text, in each column but those of notes beside the table, such as a mean."""
        self.body.check_widths()
        body, odd = self.body, {}
        for at, column in enumerate(self.columns):
            is_sparse = self.is_empty[:, at].mean() > 0.5 if body.header else self.is_empty[:, at].all()
            is_named = any(body.header[column : column + 1]) and column not in self.messages
            if column in self.chosen or is_named or not is_sparse:
                odd[column] = rows = np.flatnonzero(self.is_odd[:, at])
                if rows.size and not np.isnan(self.values[:, at]).all():
                    odd[column] = rows[~fits(body.cells(column).take(rows), NO_READING)]
        return odd

    @cached_property
    def numbers(self) -> dict[int, np.ndarray]:
        """The columns that are mostly numbers, however oddly written. One that is empty is a dead channel."""

        def is_numeric(column: int, values: np.ndarray) -> bool:
            if not self.odd[column].size or column in self.chosen:
                return True
            words, seen = self.body.cells(column).take(self.odd[column]), values[~np.isnan(values)]
            alike = fits(words, f"{NUMBER}|{SIGNED}" + f"|{QUANTITY}" * bool(np.modf(seen)[0].any())).sum()
            is_varied = len(words.unique()) <= FEW_WORDS and len(pd.unique(seen)) > MANY_NUMBERS
            return bool(len(words) - alike <= seen.size + alike or is_varied)

        pairs = zip(self.columns, self.values.T, strict=True)
        return {c: values for c, values in pairs if c in self.odd and is_numeric(c, values)}

    def codes(self, columns: list[int]) -> np.ndarray:
        """A number for each distinct row of these columns, however its accents and spaces are encoded."""
        codes = np.zeros(len(self.body.rows), np.int8)
        for column in columns:
            own, names = factorised(self.body.cells(column))
            alike = factorised(pc.utf8_normalize(names, "NFKD"))[0]
            codes = pd.factorize(codes * np.int64(len(names)) + alike[own])[0]
        return codes

    def all_notes(self) -> list[str]:
        """With one for each column of numbers with their unit, which are text."""
        notes = list(self.notes)
        for column in sorted(self.odd.keys() - self.numbers):
            if self.is_empty[:, self.columns.index(column)].any():
                word = self.body.cells(column)[self.odd[column][0]].as_py()
                if re.fullmatch(QUANTITY, word) and not is_stamp(word):
                    notes.append(
                        f"{self.body.name(column)} holds text such as {word!r}, so its gaps are not filled."
                    )
        return notes

    def names(self, keys: list[int], stations: np.ndarray) -> list[str]:
        parts = (self.body.cells(key).take(firsts(stations)).to_pylist() for key in keys)
        return [" ".join(filter(None, name)) for name in zip(*parts, strict=True)]

    def left_alone(self, used: list[int]) -> list[int]:
        written = (c for c, is_empty in zip(self.columns, self.is_empty.T, strict=True) if not is_empty.all())
        return sorted({*written, *self.odd, *self.messages} - {*used})

    def described(self, keys: list[int], others: list[int], is_timed: bool) -> str:
        said = {" by {}": keys, ", timed by {}": [*self.roles.values()] * is_timed}
        said[", leaving {} alone"] = others
        return "".join(form.format(", ".join(map(self.body.name, c))) for form, c in said.items() if c)

    def file(self, channels: list[int], keys: list[int]) -> TableFile:
        body, at = self.body, np.searchsorted(self.columns, channels)
        values = self.values if channels == self.columns else self.values.take(at, axis=1)
        names = {body.name(key): np.array(body.cells(key)) for key in keys}
        file = TableFile(body, values, body.rows, channels, True, names, self.copies)
        for place, column in enumerate(channels if body.options.keep_text else ()):
            file.keep(self.odd[column], place)
        return file
