"""Excel's .xlsx, read through openpyxl. Its cells are handed over as text, as a CSV would spell them."""

import datetime as dt
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from kronbench.formats import guards
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.excel_xml import formulas_in, write_edited
from kronbench.formats.tables.sheet import ROW, Edits, Sheet, chosen_table

SUFFIXES = (".xlsx", ".xlsm")
MOST_ROWS = 2**20 - 1  # in one sheet, under its header
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula whose result the workbook does not hold


@dataclass
class Worksheet(Sheet):
    epoch: dt.datetime | None = None  # from which the workbook counts days
    list_suffix = ".xlsx"

    @classmethod
    def read(cls, path: Path, kind: str = "excel", key: str | None = None) -> Self:
        from openpyxl import load_workbook

        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
            guards.check_limit(size, guards.MAX_TEXT_BYTES, "bytes of text")
        # openpyxl warns of what it would drop if it saved the workbook, which it is never asked to.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = {
                each.title: _cells(each) if key in (None, each.title) else [] for each in book.worksheets
            }
        counts = {name: sum(is_number(cell) for row in rows for cell in row) for name, rows in sheets.items()}
        name = chosen_table(counts, key, "sheet")
        rows, formulas = sheets[name], formulas_in(path, name)
        for row, column in (place for place, has_result in formulas.items() if not has_result):
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNCALCULATED
        width = max((column + 1 for row in rows for column, cell in enumerate(row) if cell), default=1)
        guards.check_size((len(rows), width), guards.FLOAT_BYTES)
        block = pa.array([(row + [""] * width)[:width] for row in rows], ROW), np.ones(len(rows), int)
        suffixes = (path.suffix.lower(),) if path.suffix.lower() in SUFFIXES else SUFFIXES
        return cls(path, lambda: [block], suffixes, name, formulas={*formulas}, epoch=book.epoch)

    def write(self, out: Path, edits: Edits) -> tuple[Self, list[str]]:
        losses = write_edited(self.path, out, self.name, edits, self.epoch)
        return self.read(out, key=self.name), losses

    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        with pd.ExcelWriter(out, "openpyxl") as writer:
            for page, start in enumerate(range(0, max(len(listing), 1), MOST_ROWS), 1):
                listing[start : start + MOST_ROWS].to_excel(writer, sheet_name=f"Sheet{page}", index=False)
            for cell in (cell for sheet in writer.book for row in sheet for cell in row):
                if cell.data_type == "f":  # a name that starts with = would be run as a formula
                    cell.data_type = "s"


def _cells(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs declare the wrong size
    return [[_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]


def _as_text(value: Any) -> str:
    if isinstance(value, dt.timedelta):  # a clock past 24:00
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value).strip()
