"""Excel's .xlsx, read through openpyxl. Its cells are handed over as text, as a CSV would spell them."""

import datetime as dt
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats import guards
from kronbench.formats.options import Options
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.excel_xml import WORKBOOK, write_edited
from kronbench.formats.tables.sheet import Edits, Row, Sheet

__all__ = ["SUFFIXES", "WORKBOOK", "Worksheet"]

SUFFIXES = (".xlsx", ".xlsm")
MOST_ROWS = 2**20 - 1  # in one sheet, under its header
DOMINANT = 4  # a sheet with this many times the numbers of any other is the data; the others are notes


@dataclass
class Worksheet(Sheet):
    path: Path
    name: str
    cells: list[list[str]]
    epoch: dt.datetime  # from which the workbook counts days
    delimiter = ""
    list_suffix = ".xlsx"

    def __post_init__(self) -> None:
        self.place = f"sheet {self.name!r}, "
        self.suffixes = (self.path.suffix.lower(),) if self.path.suffix.lower() in SUFFIXES else SUFFIXES

    @classmethod
    def read(cls, path: Path, options: Options) -> Self:
        from openpyxl import load_workbook

        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        guards.check_limit(size, guards.MAX_TEXT_BYTES, "bytes of text")
        # openpyxl warns of what it would drop if it saved the workbook, which it is never asked to.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
            book = load_workbook(file, read_only=True, data_only=True)
            names = [sheet.title for sheet in book.worksheets]
            if options.key not in (None, *names):
                raise UserError(
                    f"it has no sheet {options.key!r}. Set {option('key')} to one of {guards.listed(names)}."
                )
            sheets = {name: _cells(book[name]) for name in names if options.key in (None, name)}
        counts = {name: sum(is_number(cell) for row in rows for cell in row) for name, rows in sheets.items()}
        rivals = [name for name in counts if DOMINANT * counts[name] > max(counts.values())] or list(sheets)[
            :1
        ]
        if len(rivals) > 1:
            raise UserError(
                f"several sheets hold numbers. Set {option('key')} to one of {guards.listed(rivals)}."
            )
        return cls(path, rivals[0], sheets[rivals[0]], book.epoch)

    def rows(self) -> Iterator[Row]:
        return enumerate(self.cells, 1)

    def write(self, out: Path, edits: Edits) -> tuple[Self, list[str]]:
        losses = write_edited(self.path, out, self.name, edits, self.epoch)
        return self.read(out, Options(key=self.name)), losses

    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell

        def typed(value: Any) -> Any:
            if not isinstance(value, str):
                return None if pd.isna(value) else value
            cell = WriteOnlyCell(sheet, value)
            cell.data_type = "s"  # or a name that starts with = would be run as a formula
            return cell

        book = Workbook(write_only=True)
        for start in range(0, max(len(listing), 1), MOST_ROWS):
            sheet = book.create_sheet()
            for row in [listing.columns, *listing[start : start + MOST_ROWS].itertuples(index=False)]:
                sheet.append([typed(value) for value in row])
        book.save(out)


def _cells(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs declare the wrong size
    rows = [[_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    width = max((column + 1 for row in rows for column, cell in enumerate(row) if cell), default=1)
    guards.check_size((len(rows), width), guards.FLOAT_BYTES)
    return [(row + [""] * width)[:width] for row in rows]


def _as_text(value: Any) -> str:
    if isinstance(value, dt.timedelta):  # a clock past 24:00
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value).strip()
