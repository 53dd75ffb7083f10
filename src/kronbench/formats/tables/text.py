"""Delimited text, gzipped or not. Any single-byte encoding passes through a copy unchanged."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Self

import pandas as pd

from kronbench.errors import UserError
from kronbench.formats import guards
from kronbench.formats.options import Options
from kronbench.formats.tables.cells import is_word
from kronbench.formats.tables.sheet import Cells, Edits, Row, Sheet
from kronbench.store.text import guard

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz")
TELLING_LINES = 200  # that decide the delimiter
BOM = "\ufeff"


@dataclass
class Text(Sheet):
    path: Path
    lines: list[str]  # as stored, with their line ends
    delimiter: str
    suffixes = SUFFIXES
    list_suffix = ".csv"

    @classmethod
    def read(cls, path: Path, options: Options) -> Self:
        options.refuse_key()
        guards.check_limit(path.stat().st_size, guards.MAX_TEXT_BYTES, "bytes of text")
        return cls._of(path, path.read_bytes())

    @classmethod
    def read_gzipped(cls, path: Path, options: Options) -> Self:
        options.refuse_key()
        with gzip.open(path) as file:
            size = file.seek(guards.MAX_TEXT_BYTES + 1)  # decompresses without keeping
        guards.check_limit(size, guards.MAX_TEXT_BYTES, "bytes of text")
        return cls._of(path, gzip.decompress(path.read_bytes()))

    @classmethod
    def _of(cls, path: Path, content: bytes) -> Self:
        if b"\0" in content:
            raise UserError(
                "it is neither a known format nor plain text, since it holds NUL bytes. If it is a table in "
                "UTF-16 (Unicode text), save it with the encoding UTF-8. If a logger left them, delete them."
            )
        lines = _lines(content)
        written = (line for line in lines if line.strip() and not line.startswith("# "))
        some = [re.sub(r'"[^"]*"', "", line) for line in islice(written, TELLING_LINES)]
        marks = (mark for mark in "\t;|," if 2 * sum(mark in line for line in some) > len(some) - 1)
        return cls(path, lines, next(marks, " "))

    def rows(self) -> Iterator[Row]:
        """A quoted cell may span several lines. Its row then goes by the last."""
        shown = (
            line.encode(errors="surrogateescape").decode(errors="backslashreplace") for line in self.lines
        )
        lines = (line.removeprefix(BOM) for line in shown)
        if self.delimiter == " ":
            lines = (" ".join(line.split()) for line in lines)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        return ((reader.line_num, [cell.strip() for cell in row] or [""]) for row in reader)

    def is_comment(self, line: int, cells: list[str]) -> bool:
        return super().is_comment(line, cells) or self.lines[line - 1].lstrip(f"{BOM} ").startswith("# ")

    def is_cut_short(self, line: int) -> bool:
        return line == len(self.lines) and not self.lines[-1].endswith(("\r", "\n"))

    def write(self, out: Path, edits: Edits) -> tuple[Self, list[str]]:
        records, start = {0: ""}, 0
        for line, _ in self.rows():
            records[line], start = "".join(self.lines[start:line]), line
        line_end = self.lines[0][len(self.lines[0].rstrip("\r\n")) :] or "\n"
        if self.lines[0].startswith(BOM):
            first = list(records)[1]
            records[first] = records[first].removeprefix(BOM)
        parts = [BOM * self.lines[0].startswith(BOM)]
        for line, record in records.items():
            parts.append(self._edited(record, edits.cells[line]) if line in edits.cells else record)
            for row in edits.rows.get(line, ()):
                new = self._edited(records[row.like], row.cells).rstrip("\r\n")
                parts.append(line_end + new if self.is_cut_short(line) else new + line_end)
        content, zipped = "".join(parts).encode(errors="surrogateescape"), out.suffix.lower() == ".gz"
        out.write_bytes(gzip.compress(content) if zipped else content)
        written = gzip.decompress(out.read_bytes()) if zipped else out.read_bytes()
        return replace(self, path=out, lines=_lines(written)), []

    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        delimiter = ";" if decimal == "," or self.delimiter == ";" else ","
        safe = listing.map(guard).rename(columns=guard)
        encoding = "utf-8-sig" if self.lines[0].startswith(BOM) else "utf-8"
        safe.to_csv(out, sep=delimiter, decimal=decimal, index=False, encoding=encoding, lineterminator="\n")

    def _edited(self, record: str, cells: Cells) -> str:
        """The record with new text in these columns. One that ends before them is made longer."""
        text, column = record.rstrip("\r\n"), count()
        mark, quoted = re.escape(self.delimiter), r'(?:"[^"]*")+'
        delimited = rf"(?:^|(?<={mark}))(?: *{quoted} *|[^{mark}]*)(?={mark}|\Z)"

        def swap(old: re.Match[str]) -> str:
            index = next(column)
            return self._spelled(cells[index], old[0], text) if index in cells else old[0]

        edited = re.sub(rf"{quoted}|\S+" if self.delimiter == " " else delimited, swap, text)
        beyond = range(next(column), max(cells, default=0) + 1)
        edited += "".join(self.delimiter + self._spelled(cells.get(index, ""), "", text) for index in beyond)
        return edited + record[len(text) :]

    def _spelled(self, new: str, old: str, record: str) -> str:
        if self.delimiter in new or (old.strip().startswith('"') and is_word(new)):
            return f'"{new}"'
        is_aligned = old.startswith(" ") or (self.delimiter == " " and "  " in record)
        return new.rjust(len(old)) if is_aligned else new


def _lines(content: bytes) -> list[str]:
    return io.StringIO(content.decode(errors="surrogateescape"), newline="").readlines()
