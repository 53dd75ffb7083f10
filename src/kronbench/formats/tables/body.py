"""The rows of a sheet that are data, with the names above them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError, option
from kronbench.formats.guards import listed
from kronbench.formats.options import Options
from kronbench.formats.tables.cells import Notation, is_word
from kronbench.formats.tables.sheet import Sheet
from kronbench.formats.tables.stamps import is_stamp, is_year

PREVIEW = 400  # rows that decide where the data starts, and which columns tell the time
MOST_CELLS = 40_000  # that are looked at one by one
_MISSING = r"(?:no_?data|missing[ _]?(?:value|data|source data)s?|_?fill[ _]?value)"
DECLARED_GAP = re.compile(
    rf"{_MISSING}(?:[ _]?(?:value|code|flag))?[\s:=]+"
    r"(-\d+(?:\.\d+)?(?:e[-+]?\d+)?|9{3,}(?:\.\d+)?)\s*$"  # any other number may count the gaps
    rf"|{_MISSING}\D*(-9{{2,}}(?:\.\d+)?)(?!\d)",  # in a sentence, only nines
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Body:
    sheet: Sheet
    options: Options
    rows: np.ndarray  # of the sheet
    width: int
    header: Sequence[str] = ()
    units: Sequence[str] = ()

    @cached_property
    def lines(self) -> np.ndarray:
        return self.sheet.lines[self.rows]

    @property
    def place(self) -> str:
        name = self.sheet.name and f"{'file' if self.sheet.delimiter else 'sheet'} {self.sheet.name!r}, "
        return f"{name}{len(self.rows):,} rows from line {self.lines[0]}"

    def name(self, column: int) -> str:
        return "".join(self.header[column : column + 1]) or f"column {column}"

    def called(self, column: int) -> str:
        """Its name in lower case, with "_" between the words."""
        parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", self.name(column))
        return "_".join(re.findall(r"[^\W_]+", parted.lower()))

    def named(self, names: Sequence[str], option_name: str) -> list[int]:
        """Columns by name, in any case, or else by index. One name may be several, joined by commas."""
        header, columns = [name.casefold() for name in self.header], []
        parted = ([name] if name.casefold() in header else name.split(",") for name in names)
        for name in (part.strip() for parts in parted for part in parts):
            if name in self.header:
                columns.append(self.header.index(name))
            elif name.casefold() in header:
                columns.append(header.index(name.casefold()))
            elif re.fullmatch(r"-?\d+", name) and -self.width <= int(name) < self.width:
                columns.append(int(name) % self.width)
            else:
                known = f", or one of {listed(self.header)}" if header else ""
                raise UserError(
                    f"it has no column {name!r}. Set {option(option_name)} to an index from 0 to "
                    f"{self.width - 1}{known}."
                )
        return list(dict.fromkeys(columns))

    def cells(self, column: int) -> pa.Array:
        return self.with_gaps(self.sheet.cells(self.rows, [column]))

    def with_gaps(self, cells: pa.Array) -> pa.Array:
        """With NaN for the user's words for gaps."""
        words = self.options.gap_words
        return pc.if_else(pc.is_in(cells, pa.array(words)), "NaN", cells) if words else cells

    @cached_property
    def preview(self) -> list[tuple[str, ...]]:
        """The first cells of each column."""
        rows = ((cells + [""] * self.width)[: self.width] for cells in self.sheet.listed(self.rows[:PREVIEW]))
        words = self.options.gap_words
        return [
            tuple("NaN" if cell in words else cell for cell in cells) for cells in zip(*rows, strict=True)
        ]

    @cached_property
    def notation(self) -> Notation:
        if self.options.decimal:
            return Notation(self.options.decimal, is_sure=True)
        first = (cell for cells in self.preview for cell in cells[: MOST_CELLS // self.width + 1])
        cells = [cell for cell in dict.fromkeys(first) if not (is_stamp(cell) or is_year(cell))]
        is_settled = any(re.search(r"^0[.,]|\d[.,](\d\d?|\d{4,})$", cell) for cell in cells)
        if not is_settled and self.sheet.delimiter != ",":
            every = pc.list_flatten(self.sheet.rows[self.rows[0] : self.rows[-1] + 1])
            cells += every.filter(pc.match_substring_regex(every, "[.,]"))[:MOST_CELLS].unique().to_pylist()
        return Notation.of(cells, self.sheet.delimiter)

    @cached_property
    def above(self) -> list[list[str]]:
        return self.sheet.listed(range(self.rows[0]))

    def declared_gaps(self) -> list[float]:
        """The numbers that a line above the data declares to be gaps, as in "NODATA_value -9999"."""
        found = (DECLARED_GAP.search(" ".join(cells)) for cells in self.above)
        return [float(each[1] or each[2]) for each in found if each]

    def check_widths(self, exactly: bool = False) -> None:
        """Spreadsheets and loggers leave out empty cells at the end of a line, unless a sample needs them."""
        sheet, widths = self.sheet, self.sheet.widths[self.rows]
        is_cut = sheet.is_cut_short & (self.rows == len(sheet.lines) - 1)
        is_wrong = (widths < self.width) & (is_cut | (exactly or sheet.delimiter == " "))
        # Between spaces, a remark such as "Provisional" may follow the last number.
        may_remark = sheet.delimiter == " " and not exactly
        wider = np.flatnonzero(widths > self.width)
        for at, cells in zip(wider, sheet.listed(self.rows[wider]), strict=True):
            last, *spare = cells[self.width - 1 :]
            is_wrong[at] = any(spare) and not (may_remark and all(map(is_word, spare)) and not is_word(last))
        if is_wrong.any():
            raise UserError(
                f"line {self.lines[is_wrong][0]} has {widths[is_wrong][0]} cells, but the "
                f"{'header' if self.header else 'table'} has {self.width}. The file may be truncated; if "
                "not, write NaN for each gap, quote text that holds the delimiter, and delete notes. "
                f"If another line is the header, set {option('header_line')}."
            )
