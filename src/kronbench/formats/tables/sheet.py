"""What a format of tables offers: rows of text, and a copy in which some cells differ."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

Row = tuple[int, list[str]]  # its line, from 1, and its cells
Cells = Mapping[int, str]  # new text, by column


@dataclass(frozen=True)
class NewRow:
    like: int  # the line that it is a copy of, but for `cells`
    cells: Cells


@dataclass(frozen=True)
class Edits:
    cells: Mapping[int, Cells]  # by line
    rows: Mapping[int, Sequence[NewRow]]  # by the line that they follow


class Sheet(ABC):
    path: Path
    delimiter: str  # "" where the cells are not delimited text
    suffixes: tuple[str, ...]
    list_suffix: str
    place = ""  # where in the file the table is, if it could hold several

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Every row, blank ones too."""

    def is_comment(self, line: int, cells: list[str]) -> bool:
        """A "#" beside other cells names a column of row numbers."""
        return cells[0].startswith("# ") or (cells[0] == "#" and not any(cells[1:]))

    def is_cut_short(self, line: int) -> bool:
        """Whether the file ends in the middle of this line."""
        return False

    @abstractmethod
    def write(self, out: Path, edits: Edits) -> tuple["Sheet", list[str]]:
        """Write a copy. Returns it as it reads back, and a sentence for each thing that it lacks."""

    @abstractmethod
    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        """A new table, which opens wherever this one does."""
