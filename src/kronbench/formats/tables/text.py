"""Delimited text, plain, gzipped or in a zip. Any single-byte encoding passes through a copy unchanged."""

import csv
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError
from kronbench.formats import guards
from kronbench.formats.file import copy_zip
from kronbench.formats.tables.cells import fits, is_word
from kronbench.formats.tables.sheet import ROW, Block, Cells, Edits, Sheet, chosen_table
from kronbench.store.text import guard

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz")
TELLING_LINES = 400  # that decide the delimiter, and how columns are aligned
BLOCK = 2**20  # characters that are split at a time
BOM = "\ufeff"
QUOTED = r'(?:"[^"]*")+'
PADDED_CELL = re.compile(rf"\s*({QUOTED}|\S+)")


@dataclass
class Text(Sheet):
    kind: str = "text"
    size: int = 0  # in bytes when it was read; a logger may go on writing
    is_cut_short: bool = False

    @classmethod
    def read(cls, path: Path, kind: str, key: str | None = None) -> Self:
        name = ""
        if kind == "zipped":
            with zipfile.ZipFile(path) as archive:
                name = chosen_table(tables_in(archive), key, "file")
        with _opened(path, kind, name) as file:
            size = file.seek(guards.MAX_TEXT_BYTES + 1) if kind != "text" else path.stat().st_size
            guards.check_limit(size, guards.MAX_TEXT_BYTES, "bytes of text")
            file.seek(max(size - 1, 0))
            is_cut_short = file.read(1) not in b"\r\n"
        delimiter = _delimiter(next(_texts(path, kind, name), "").split("\n"))
        source, suffixes = partial(_blocks, path, kind, name, delimiter), SUFFIXES + (".zip",) * bool(name)
        return cls(path, source, suffixes, name, delimiter, kind=kind, size=size, is_cut_short=is_cut_short)

    def skim(self) -> Iterator[tuple[np.ndarray, ...]]:
        """Lines that start with a digit and hold no quotes need not be split to be counted."""
        for text in _texts(self.path, self.kind, self.name):
            data = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
            ends = np.flatnonzero(data == ord("\n"))
            is_written = np.isin(data[ends[:-1] + 1], list(b"0123456789"))
            if '"' in text or self.delimiter == " " or not is_written.all():
                yield self.facts(_split(text, self.delimiter))
            else:
                widths = 1 + np.diff(np.searchsorted(np.flatnonzero(data == ord(self.delimiter)), ends))
                yield is_written, widths.astype(np.int32), ~is_written, is_written

    def write(self, out: Path, edits: Edits) -> tuple[Self, list[str]]:
        with _opened(self.path, self.kind, self.name) as file:
            text = file.read(self.size).decode(errors="surrogateescape")
        lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        line_end = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        lines[-1] += line_end * self.is_cut_short
        records = ["".join(lines[start:end]) for start, end in pairwise([0, *self.lines.tolist()])]
        flush_left = _flush_left(records[-TELLING_LINES:]) if self.delimiter == " " else set()
        records = [records[row] for row in edits.order.tolist()]
        for row, cells in edits.cells.items():
            records[row] = self._edited(records[row], cells, flush_left)
        records[-1] = records[-1].removesuffix(line_end * self.is_cut_short)
        content = (BOM * text.startswith(BOM) + "".join(records)).encode(errors="surrogateescape")
        kind = {".gz": "gzip", ".zip": self.kind}.get(out.suffix.lower(), "text")
        if kind == "zipped":
            copy_zip(self.path, out, {self.name: (self.name, content)})
        else:
            out.write_bytes(gzip.compress(content) if kind == "gzip" else content)
        return self.read(out, kind, self.name), []

    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        with _opened(self.path, self.kind, self.name) as file:
            encoding = "utf-8-sig" if file.read(3) == BOM.encode() else "utf-8"
        delimiter = ";" if decimal == "," or self.delimiter == ";" else ","
        safe = listing.map(guard).rename(columns=guard)
        safe.to_csv(out, sep=delimiter, decimal=decimal, index=False, encoding=encoding, lineterminator="\n")

    def _edited(self, record: str, cells: Cells, flush_left: set[int]) -> str:
        """The record with new text in these columns, which takes up their padding."""
        text, mark = record.rstrip("\r\n"), re.escape(self.delimiter)
        if self.delimiter == " ":
            found = list(PADDED_CELL.finditer(text))
            pieces, rest = [cell[0] for cell in found], record[found[-1].end() :]
        else:
            pieces = re.findall(rf"(?:^|(?<={mark}))(?: *{QUOTED} *|[^{mark}]*)(?={mark}|\Z)", text)
            pieces, rest = pieces + [""] * (max(cells) + 1 - len(pieces)), record[len(text) :]
        for column, new in cells.items():
            piece, old = pieces[column], pieces[column].strip()
            new = f'"{new}"' if self.delimiter in new or (old.startswith('"') and is_word(new)) else new
            if self.delimiter != " ":
                is_padded = piece.startswith(" ") or piece.endswith(" ")
                pieces[column] = (new.rjust if piece.startswith(" ") else new.ljust)(len(piece) * is_padded)
                continue
            pieces[column], padded = piece.removesuffix(old) + new, column + (column in flush_left)
            if "  " in text and padded < len(pieces) and not pieces[padded].startswith("\t"):
                width = len(pieces[padded]) + len(old) - len(new)
                pieces[padded] = (" " * bool(padded) + pieces[padded].lstrip(" ")).rjust(width)
        return self.delimiter.strip(" ").join(pieces) + rest


def tables_in(archive: zipfile.ZipFile) -> dict[str, int]:
    """The size of each file that is named as plain tables are."""
    shown = (entry for entry in archive.infolist() if not Path(entry.filename).name.startswith("."))
    return {each.filename: each.file_size for each in shown if each.filename.lower().endswith(SUFFIXES[:-1])}


def _opened(path: Path, kind: str, name: str) -> Any:
    if kind != "zipped":
        return gzip.open(path) if kind == "gzip" else path.open("rb")
    with zipfile.ZipFile(path) as archive:
        return archive.open(name)


def _delimiter(lines: list[str]) -> str:
    """The first mark whose lines hold most of the digits, so that titles and legends have no say."""
    written = islice((line for line in lines if not line.startswith("#")), TELLING_LINES)
    some = [re.sub(r'"[^"]*("|$)', "0", line) for line in written]
    digits = np.array([len(re.findall(r"\d+", line)) for line in some])
    marks = (mark for mark in "\t;|," if 2 * digits @ [mark in line for line in some] > digits.sum())
    return next(marks, " ")


def _texts(path: Path, kind: str, name: str) -> Iterator[str]:
    """Whole lines, many at a time. A quoted cell may span several."""
    with io.TextIOWrapper(_opened(path, kind, name), "utf-8-sig", "backslashreplace") as file:
        while text := file.read(BLOCK) + file.readline():
            text += "".join(_until_quote(file)) if '"' in text and text.count('"') % 2 else ""
            if "\0" in text:
                raise UserError(
                    "it is no plain text, since it holds NUL bytes. If it is a table in UTF-16 (Unicode "
                    "text), save it with the encoding UTF-8. If a logger left them, delete them."
                )
            yield text.removesuffix("\n")


def _until_quote(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        yield line
        if line.count('"') % 2:
            return


def _blocks(path: Path, kind: str, name: str, delimiter: str) -> Iterator[Block]:
    return (_split(text, delimiter) for text in _texts(path, kind, name))


def _split(text: str, delimiter: str) -> Block:
    lines = pc.split_pattern(pa.array([text]), "\n").values
    if delimiter == " ":
        lines = pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines)), " ")
    rows, taken = pc.split_pattern(lines, delimiter), np.ones(len(lines), np.int32)
    trim = pc.ascii_trim_whitespace if text.isascii() else pc.utf8_trim_whitespace
    cells = trim(rows.values)
    if '"' in text and fits(cells.filter(pc.match_substring(cells, '"')), '"[^"]*"').all():
        cells = trim(pc.ascii_trim(cells, '"'))
    elif '"' in text:  # quotes hold delimiters, line ends or other quotes
        rows, taken = _by_csv(lines.to_pylist(), delimiter)
        cells = trim(rows.values)
    return pa.ListArray.from_arrays(rows.offsets, cells), taken


def _by_csv(lines: list[str], delimiter: str) -> Block:
    reader = csv.reader([*lines, "\0"], delimiter=delimiter, skipinitialspace=True)
    *found, (last, _) = [(cells or [""], reader.line_num) for cells in reader]
    if last != ["\0"]:
        raise UserError(f"the quotation mark before {last[-1][:20]!r} is never closed. Mend that line.")
    return pa.array([cells for cells, _ in found], ROW), np.diff([0, *(end for _, end in found)])


def _flush_left(records: list[str]) -> set[int]:
    """The columns whose cells start at one place more often than they end at one."""
    spans = [(at, *cell.span(1)) for text in records for at, cell in enumerate(PADDED_CELL.finditer(text))]
    places = pd.DataFrame(spans, columns=["column", "start", "end"]).groupby("column").nunique()
    return set(places.index[places["start"] < places["end"]])
