"""What a format of tables offers: rows of text, and a copy in which some cells differ."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
Block = tuple[pa.Array, np.ndarray]  # each row's list of cells, and the number of lines that it takes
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
        self.head = next((rows for rows, _ in self.source()), ())
        if not len(self.head):
            raise UserError("it is empty.")
        lines, self.widths, self.is_comment, is_written = map(np.concatenate, zip(*self.skim(), strict=True))
        self.lines = lines.cumsum(dtype=np.int32)  # on which each row ends, from 1
        self.written = np.flatnonzero(is_written).astype(np.int32)  # neither blank nor comments

    def skim(self) -> Iterator[tuple[np.ndarray, ...]]:
        return map(self.facts, self.source())

    def facts(self, block: Block) -> tuple[np.ndarray, ...]:
        """Of each row: its lines, its cells, whether it is a comment, and whether it has other text."""
        rows, lines = block
        first, widths = cells_of(rows, [0]), np.array(pc.list_value_length(rows))
        # A bare "#" beside other cells names a column of row numbers.
        is_bare = np.array(pc.equal(first, "#")) & ((widths == 1) | (self.delimiter == " "))
        is_comment = is_bare | pc.starts_with(first, "# ")
        return lines, widths, is_comment, ~is_comment & pc.not_equal(pc.binary_join(rows, ""), "")

    @cached_property
    def rows(self) -> pa.ChunkedArray:
        return pa.chunked_array([rows for rows, _ in self.source()], ROW)[: len(self.lines)]

    def blocks(self, chosen: np.ndarray) -> Iterator[pa.Array]:
        """The chosen rows, which rise, some at a time."""
        start = 0
        for rows in self.rows.chunks if "rows" in vars(self) else (rows for rows, _ in self.source()):
            first, end = np.searchsorted(chosen, np.array([start, start + len(rows)], chosen.dtype))
            own = chosen[first:end] - start
            yield rows if len(own) == len(rows) else rows.take(own)
            start += len(rows)

    def cells(self, rows: np.ndarray, columns: Sequence[int]) -> pa.Array:
        """Row by row, for rows that rise. The text is kept from then on."""
        _ = self.rows
        return pa.concat_arrays([cells_of(block, columns) for block in self.blocks(rows)])

    def listed(self, rows: Iterable[int]) -> list[list[str]]:
        return [(self.head if row < len(self.head) else self.rows)[row].as_py() for row in rows]

    @abstractmethod
    def write(self, out: Path, edits: Edits) -> tuple["Sheet", list[str]]:
        """Write a copy. Returns it as it reads back, and a sentence for each thing that it lacks."""

    @abstractmethod
    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        """A new table, which opens wherever this one does."""


def cells_of(rows: pa.Array, columns: Sequence[int]) -> pa.Array:
    """Those of these columns, row by row. A row that ends before a column has an empty cell."""
    bounds = rows.offsets.to_numpy()
    places = bounds[:-1, None] + np.array(columns, bounds.dtype)
    if (np.diff(bounds) > max(columns, default=0)).all():
        return pc.take(rows.values, places.ravel(), boundscheck=False)
    return rows.values.take(pa.array(places.ravel(), mask=(places >= bounds[1:, None]).ravel())).fill_null("")


def chosen_table(sizes: Mapping[str, int], key: str | None, kind: str) -> str:
    """Among the sheets of a workbook, or the files of a zip."""
    if key not in (None, *sizes):
        raise UserError(f"it has no {kind} {key!r}. Set {option('key')} to one of {listed(sizes)}.")
    rivals = [key] if key else [name for name, size in sizes.items() if DOMINANT * size > max(sizes.values())]
    if len(rivals) > 1:
        raise UserError(f"several {kind}s hold numbers. Set {option('key')} to one of {listed(rivals)}.")
    return next(iter(rivals or sizes))
