"""What a format of tables offers: rows of text, and a copy in which some cells differ."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError, option
from kronbench.formats.guards import listed

Cells = Mapping[int, str]  # new text, by column
Block = tuple[
    pa.Array, np.ndarray
]  # a list of cells for each row, blank ones too, and the lines that it takes
ROW = pa.list_(pa.string())
DOMINANT = 4  # a table with this many times the size of any other is the data; the others are notes


@dataclass(frozen=True)
class Edits:
    order: np.ndarray  # for each row of the copy, the row that it is, or that it is modelled on
    is_new: np.ndarray
    cells: Mapping[int, Cells]  # by row of the copy


@dataclass
class Sheet(ABC):
    path: Path
    source: Callable[[], Iterable[Block]]  # reads the rows anew, so that a long table is never held as text
    suffixes: tuple[str, ...]
    name: str = ""  # of the table, in a file that could hold several
    delimiter: str = ""  # of text
    formulas: set[tuple[int, int]] = field(default_factory=set)  # (row, column)
    is_cut_short = False  # whether the last line lacks its end
    list_suffix = ".csv"

    def __post_init__(self) -> None:
        self.head, facts = pa.array([], ROW), [np.zeros((4, 0), np.int32)]
        for rows, lines in self.source():
            self.head = self.head or rows
            first, widths = column_of(rows, 0), np.array(pc.list_value_length(rows))
            # A bare "#" beside other cells names a column of row numbers.
            is_bare = np.array(pc.equal(first, "#")) & ((widths == 1) | (self.delimiter == " "))
            is_comment, sizes = (
                is_bare | pc.starts_with(first, "# "),
                pc.binary_length(pc.binary_join(rows, "")),
            )
            facts.append(np.array([lines, widths, is_comment, sizes], np.int32))
        lines, widths, is_comment, sizes = np.hstack(facts)
        self.lines = lines.cumsum(dtype=np.int32)  # on which each row ends, from 1
        self.widths, self.is_comment = widths.copy(), is_comment > 0
        self.written = np.flatnonzero((sizes > 0) & ~self.is_comment).astype(np.int32)

    @cached_property
    def rows(self) -> pa.ChunkedArray:
        return pa.chunked_array([rows for rows, _ in self.source()], ROW)[: len(self.lines)]

    def blocks(self, chosen: np.ndarray) -> Iterator[pa.Array]:
        """The chosen rows, which rise, some at a time."""
        start = 0
        for rows in self.rows.chunks if "rows" in vars(self) else (rows for rows, _ in self.source()):
            own = (
                chosen[slice(*np.searchsorted(chosen, np.array([start, start + len(rows)], chosen.dtype)))]
                - start
            )
            yield rows if len(own) == len(rows) else rows.take(own)
            start += len(rows)

    def listed(self, rows: Iterable[int]) -> list[list[str]]:
        return [(self.head if row < len(self.head) else self.rows)[row].as_py() for row in rows]

    @abstractmethod
    def write(self, out: Path, edits: Edits) -> tuple["Sheet", list[str]]:
        """Write a copy. Returns it as it reads back, and a sentence for each thing that it lacks."""

    @abstractmethod
    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        """A new table, which opens wherever this one does."""


def column_of(rows: pa.Array | pa.ChunkedArray, column: int) -> pa.Array | pa.ChunkedArray:
    """A row that ends before it has an empty cell."""
    if len(rows) and pc.min(pc.list_value_length(rows)).as_py() > column:
        return pc.list_element(rows, column)
    return pc.list_flatten(pc.list_slice(rows, column, column + 1, return_fixed_size_list=True)).fill_null("")


def chosen_table(sizes: Mapping[str, int], key: str | None, kind: str) -> str:
    """Among the sheets of a workbook, or the files of a zip."""
    if key not in (None, *sizes):
        raise UserError(f"it has no {kind} {key!r}. Set {option('key')} to one of {listed(sizes)}.")
    rivals = [key] if key else [name for name, size in sizes.items() if DOMINANT * size > max(sizes.values())]
    if len(rivals) > 1:
        raise UserError(f"several {kind}s hold numbers. Set {option('key')} to one of {listed(rivals)}.")
    return next(iter(rivals or sizes))
