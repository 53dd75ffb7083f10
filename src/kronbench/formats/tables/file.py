"""The numbers of a table, and a copy of it in which every untouched cell keeps its text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from kronbench.formats.file import Change, File, Layers, Written, unfaithful
from kronbench.formats.source import distinct
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import Precision, is_number
from kronbench.formats.tables.sheet import Edits, NewRow, Sheet

PRECISION_ROWS = 20_000  # that show how a column's numbers are written
FALLBACK = Precision(decimals=6, width=0, has_exponent=True)  # for a table without one plain number


@dataclass
class TableFile(File):
    body: Body
    values: np.ndarray  # (row, column), with the rows that a copy adds
    lines: np.ndarray  # of each row; for a new one, the line that it follows
    columns: list[int]
    decimal: str
    are_channels: bool  # whether each column has a precision of its own, as it has a unit
    new_rows: dict[int, NewRow] = field(default_factory=dict)  # by row
    row_names: dict[str, np.ndarray] = field(default_factory=dict)  # such as each row's time and station
    copies: Mapping[int, int] = field(default_factory=dict)  # lines that repeat another, and change with it
    can_add_rows = True
    dims = ("row", "column")

    def __post_init__(self) -> None:
        sheet = self.body.sheet
        self.path, self.suffixes = sheet.path, sheet.suffixes
        self.list_suffix = self.layers_suffix = sheet.list_suffix
        self.declared = self.body.declared_gaps()
        self.values[np.isin(self.values, self.declared)] = np.nan

    def check_writable(self, out: Path) -> None:
        if self.new_rows:
            with TemporaryDirectory() as folder:
                self.write(Path(folder, out.name), Change(np.zeros(self.values.shape, bool), self.values))

    def write(self, out: Path, change: Change) -> Written:
        values = self.values.copy()
        edits = self._edits(change, values)
        again, losses = self.body.sheet.write(out, edits)
        written = (cells for _, cells in again.rows() if any(cells))
        for expected, found in zip_longest(
            filter(any, _edited_rows(self.body.sheet, edits)), written, fillvalue=[""]
        ):
            if expected != found and not all(
                map(_same, *zip(*zip_longest(expected, found, fillvalue=""), strict=True))
            ):
                raise unfaithful(f"the row {', '.join(expected[:3])}")
        return Written(losses, values)

    def locate(self, where: np.ndarray) -> dict[str, Any]:
        rows, columns = np.nonzero(where)
        is_new = np.isin(np.arange(len(self.lines)), list(self.new_rows))
        names = np.array([self.body.name(column) for column in self.columns], object)
        of_rows = (cells[rows] for cells in (self.lines + is_new.cumsum(), *self.row_names.values()))
        headings = distinct(["line", *self.row_names, "column"])  # a station's column may have such a name
        return dict(zip(headings, [*of_rows, names[columns]], strict=True))

    def listing(self, where: np.ndarray, layers: Layers) -> pd.DataFrame:
        """A line that repeats another changes with it, and so is listed too."""
        listing = super().listing(where, layers)
        if not self.copies:
            return listing
        lines = np.array([*self.copies.items()])
        lines += np.searchsorted(np.sort(self.lines[list(self.new_rows)]), lines)  # as they lie in the copy
        again = listing.merge(pd.DataFrame(lines, columns=["_repeat", "line"]), on="line")
        again["line"] = again.pop("_repeat")
        return pd.concat([listing, again]).sort_values("line", kind="stable", ignore_index=True)

    def write_list(self, out: Path, listing: pd.DataFrame) -> None:
        self.body.sheet.write_list(out, listing, self.decimal)

    def _edits(self, change: Change, values: np.ndarray) -> Edits:
        """The numbers that the new cells spell are put into `values`."""
        precisions, markers = self._precisions(change), [*change.markers, *self.declared]
        cells, rows = {}, defaultdict(list)
        for row in sorted({*np.flatnonzero(change.where.any(axis=1)).tolist(), *self.new_rows}):
            texts = {}
            for at in np.flatnonzero(change.where[row]).tolist():
                text = precisions[at].spell(change.values[row, at], markers)
                texts[self.columns[at]], values[row, at] = text.replace(".", self.decimal), float(text)
            if new := self.new_rows.get(row):
                rows[int(self.lines[row])].append(NewRow(new.like, {**new.cells, **texts}))
            else:
                cells[int(self.lines[row])] = texts
        cells |= {line: cells[original] for line, original in self.copies.items() if original in cells}
        return Edits(cells, rows)

    def _precisions(self, change: Change) -> list[Precision]:
        kept = ~change.where & np.isfinite(self.values) & ~np.isin(self.values, change.markers)
        rows = {int(line): row for row, line in enumerate(self.lines) if row not in self.new_rows}
        seen: list[set[str]] = [set() for _ in self.columns]
        for line, cells in islice((row for row in self.body.rows() if row[0] in rows), PRECISION_ROWS):
            for at in np.flatnonzero(kept[rows[line]]).tolist():
                seen[at].add(cells[self.columns[at]])
        shared = Precision.of(set().union(*seen)) or FALLBACK
        return [(self.are_channels and Precision.of(cells)) or shared for cells in seen]


def _edited_rows(sheet: Sheet, edits: Edits) -> Iterator[list[str]]:
    """The cells that a copy should have."""

    def edited(cells: list[str], new: Any) -> list[str]:
        padded = cells + [""] * (max(new, default=0) + 1 - len(cells))
        return [new.get(column, cell) for column, cell in enumerate(padded)] if new else cells

    copied = {row.like for rows in edits.rows.values() for row in rows}
    models = {line: cells for line, cells in sheet.rows() if line in copied} if copied else {}
    yield from (edited(models[row.like], row.cells) for row in edits.rows.get(0, ()))
    for line, cells in sheet.rows():
        yield edited(cells, edits.cells.get(line, {}))
        yield from (edited(models[row.like], row.cells) for row in edits.rows.get(line, ()))


def _same(expected: str, found: str) -> bool:
    """A workbook gives back the number or the time, not its spelling."""
    if found in (expected, expected.removesuffix(".000000")):
        return True
    plain = is_number(expected) and is_number(found) and "," not in expected + found
    return plain and float(expected) == float(found)
