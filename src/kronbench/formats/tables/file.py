"""The numbers of a table, and a copy of it in which every untouched cell keeps its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kronbench.formats.file import Change, File, Layers, Written, unfaithful
from kronbench.formats.source import distinct
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import FALLBACK, Precision
from kronbench.formats.tables.sheet import Cells, Edits, Sheet

PRECISION_CELLS = 1_000_000  # that show how the numbers are written


@dataclass
class TableFile(File):
    body: Body
    values: np.ndarray  # (row, column), with the rows that a copy adds
    rows: np.ndarray  # of the sheet; for a new one, that which it is modelled on
    columns: list[int]
    are_channels: bool  # whether each column has a precision of its own, as it has a unit
    row_names: dict[str, np.ndarray] = field(default_factory=dict)  # such as each row's time and station
    copies: Mapping[int, int] = field(default_factory=dict)  # rows that repeat another, and change with it
    can_add_rows = True
    dims = ("row", "column")

    def __post_init__(self) -> None:
        sheet = self.body.sheet
        self.path, self.suffixes = sheet.path, sheet.suffixes
        self.list_suffix = self.layers_suffix = sheet.list_suffix
        self.is_new = np.zeros(len(self.rows), bool)
        self.new_cells: Sequence[Cells] = ()
        self.declared = self.body.declared_gaps()
        self.values[np.isin(self.values, self.declared)] = np.nan
        for at, column in enumerate(self.columns if sheet.formulas else ()):
            self.keep(np.flatnonzero([(row, column) in sheet.formulas for row in self.rows.tolist()]), at)

    def keep(self, rows: np.ndarray, column: int) -> None:
        """No copy changes these cells."""
        self.remarks = np.zeros(self.values.shape, bool) if self.remarks is None else self.remarks
        self.remarks[rows, column] = np.isnan(self.values[rows, column])

    def taking(self, rows: np.ndarray, is_new: np.ndarray | bool = False) -> Self:
        names = {name: cells[rows] for name, cells in self.row_names.items()}
        taken = replace(self, values=self.values[rows], rows=self.rows[rows], row_names=names)
        taken.is_new |= is_new
        taken.values[taken.is_new] = np.nan
        taken.remarks = None if self.remarks is None else self.remarks[rows] & ~taken.is_new[:, None]
        return taken

    def check_writable(self, out: Path) -> None:
        _ = self.body.sheet.rows  # as they are before the fit, to check the copy against
        if self.is_new.any():
            with TemporaryDirectory() as folder:
                self.write(Path(folder, out.name), Change(np.zeros(self.values.shape, bool), self.values))

    def write(self, out: Path, change: Change) -> Written:
        sheet, values, markers = self.body.sheet, self.values.copy(), [*change.markers, *self.declared]
        places, precisions, kept = self._in_copy().tolist(), self._precisions(change), 0
        new_rows = zip(np.flatnonzero(self.is_new), self.new_cells, strict=True)
        cells, mark = {places[row]: dict(new) for row, new in new_rows}, self.body.notation.decimal
        for row, at in np.argwhere(change.where).tolist():
            is_text = self.remarks is not None and self.remarks[row, at]
            if is_text or (self.rows[row], self.columns[at]) in sheet.formulas:
                kept += 1
                continue
            values[row, at] = float(text := precisions[at].spell(change.values[row, at], markers))
            cells.setdefault(places[row], {})[self.columns[at]] = text.replace(".", mark)
        cells |= {again: cells[first] for again, first in self._copies().tolist() if first in cells}
        where, count = self._follows()[self.is_new], len(sheet.lines)
        is_new = np.insert(np.zeros(count, bool), where, True)
        edits = Edits(np.insert(np.arange(count), where, self.rows[self.is_new]), is_new, cells)
        again, losses = sheet.write(out, edits)
        self._check(again, edits)
        if kept:
            losses.append(f"{kept:,} cell(s) hold a formula or text, and stay as they are.")
        return Written(losses, values)

    def locate(self, where: np.ndarray) -> dict[str, Any]:
        rows, columns = np.nonzero(where)
        names = np.array([self.body.name(column) for column in self.columns], object)
        lines = np.r_[0, self.body.sheet.lines][self._follows()] + self.is_new.cumsum()
        of_rows = (cells[rows] for cells in (lines, *self.row_names.values()))
        headings = distinct(["line", *self.row_names, "column"])  # a station's column may have such a name
        return dict(zip(headings, [*of_rows, names[columns]], strict=True))

    def listing(self, where: np.ndarray, layers: Layers) -> pd.DataFrame:
        """A line that repeats another changes with it, and so is listed too."""
        listing, rows = super().listing(where, layers), np.array([*self.copies.items()], int).reshape(-1, 2)
        lines = pd.DataFrame(self.body.sheet.lines[rows] + self._copies() - rows, columns=["_repeat", "line"])
        again = listing.merge(lines, on="line")
        again["line"] = again.pop("_repeat")
        return pd.concat([listing, again]).sort_values("line", kind="stable", ignore_index=True)

    def write_list(self, out: Path, listing: pd.DataFrame) -> None:
        self.body.sheet.write_list(out, listing, self.body.notation.decimal)

    def _check(self, copy: Sheet, edits: Edits) -> None:
        """Each cell is as it was, but for the edited ones, which are empty only where they should be."""
        if len(copy.lines) != len(edits.order):
            raise unfaithful("its rows")
        columns, count = range(self.body.width), len(self.body.sheet.lines)
        old = self.body.sheet.cells(np.arange(count), columns)
        new = copy.cells(np.arange(len(edits.order)), columns)
        order = np.arange(len(old), dtype=np.int32).reshape(count, -1)[edits.order]
        is_same = np.array(pc.equal(old.take(order.ravel()), new)).reshape(order.shape)
        is_empty = np.array(pc.equal(new, "")).reshape(order.shape)
        for row, cells in edits.cells.items():
            for column, text in cells.items():
                is_same[row, column] = is_empty[row, column] == (not text)
        if not is_same.all():
            raise unfaithful(f"line {copy.lines[~is_same.all(axis=1)][0]}")

    def _follows(self) -> np.ndarray:
        """How many of the sheet's rows come up to each of ours."""
        return np.maximum.accumulate(np.where(self.is_new, self.body.rows[0], self.rows + 1))

    def _in_copy(self) -> np.ndarray:
        return self._follows() + self.is_new.cumsum() - 1

    def _copies(self) -> np.ndarray:
        """Pairs of a row and the one that it repeats, as they lie in the copy."""
        rows = np.array([*self.copies.items()], int).reshape(-1, 2)
        return rows + np.searchsorted(self._follows()[self.is_new], rows, "right")

    def _precisions(self, change: Change) -> list[Precision]:
        kept = ~change.where & np.isfinite(self.values) & ~np.isin(self.values, change.markers)
        most = PRECISION_CELLS // len(self.columns) + 1
        rows = np.union1d(np.arange(0, len(kept), len(kept) // most + 1), kept.argmax(axis=0))
        rows = rows[~self.is_new[rows]]
        cells = np.array(self.body.sheet.cells(self.rows[rows], self.columns)).reshape(-1, len(self.columns))
        seen = [set(texts[is_kept]) for texts, is_kept in zip(cells.T, kept[rows].T, strict=True)]
        shared = Precision.of(set().union(*seen)) or FALLBACK
        return [(self.are_channels and Precision.of(cells)) or shared for cells in seen]
