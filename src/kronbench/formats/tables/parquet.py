"""Parquet, through pyarrow. Its cells are handed over as text, and a copy keeps the schema."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kronbench.formats import guards
from kronbench.formats.tables.sheet import ROW, Block, Edits, Sheet

SUFFIXES = (".parquet", ".pq")
SEPARATOR = "\x1f"


@dataclass
class Parquet(Sheet):
    list_suffix = ".parquet"

    @classmethod
    def read(cls, path: Path, kind: str = "parquet", key: str | None = None) -> Self:
        return cls(path, partial(_blocks, path), SUFFIXES)

    def write(self, out: Path, edits: Edits) -> tuple[Self, list[str]]:
        table, rows = pq.read_table(self.path).take(edits.order[1:] - 1), sorted(edits.cells)
        for column in {column for cells in edits.cells.values() for column in cells}:
            old, edited = table[column].combine_chunks(), [row for row in rows if column in edits.cells[row]]
            order = np.arange(len(old))
            order[np.array(edited) - 1] = len(old) + np.arange(len(edited))
            new = _typed([edits.cells[row][column] or None for row in edited], old.type)
            table = table.set_column(column, table.field(column), pa.concat_arrays([old, new]).take(order))
        pq.write_table(table, out)
        return self.read(out), []

    def write_list(self, out: Path, listing: pd.DataFrame, decimal: str) -> None:
        listing.to_parquet(out, index=False)


def _blocks(path: Path) -> Iterator[Block]:
    with pq.ParquetFile(path) as file:
        guards.check_size((file.metadata.num_rows, file.metadata.num_columns), guards.FLOAT_BYTES)
        names = ["" if name.startswith("__index_level_") else name for name in file.schema_arrow.names]
        for at, batch in enumerate(file.iter_batches()):
            lines = pc.binary_join_element_wise(*map(_text, batch.columns), SEPARATOR)
            rows = pa.concat_arrays([pa.array([names] * (not at), ROW), pc.split_pattern(lines, SEPARATOR)])
            yield rows, np.ones(len(rows), int)


def _text(values: pa.Array) -> pa.Array:
    if pa.types.is_duration(values.type):
        values = pa.array(pd.Series(values.to_pandas()).map(str, na_action="ignore"), from_pandas=True)
    elif pa.types.is_nested(values.type) or "binary" in str(values.type):
        values = pc.if_else(values.is_valid(), "object", "")
    return pc.replace_substring(values.cast(pa.string()).fill_null(""), SEPARATOR, " ")


def _typed(texts: list[str | None], kind: pa.DataType) -> pa.Array:
    if not any(texts):
        return pa.nulls(len(texts), kind)
    if pa.types.is_duration(kind):
        return pa.array(pd.to_timedelta(texts)).cast(kind)
    if pa.types.is_time(kind):
        return pa.array(pd.to_datetime(texts, format="mixed").time).cast(kind)
    return pa.array(texts).cast(kind)
