"""From a file that holds a table to a series, a panel or matrices."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kronbench.errors import UserError, option
from kronbench.formats.options import Options
from kronbench.formats.source import Source
from kronbench.formats.tables import excel, parquet, text
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.header import find_body
from kronbench.formats.tables.matrices import read_table_matrices
from kronbench.formats.tables.panels import read_panel
from kronbench.formats.tables.series import read_table_series
from kronbench.formats.tables.sheet import Sheet

SHEETS: dict[str, Callable[..., Sheet]] = {"excel": excel.Worksheet.read, "parquet": parquet.Parquet.read}
SHEETS |= dict.fromkeys(("text", "gzip", "zipped"), text.Text.read)
TABLE_SUFFIXES = (*text.SUFFIXES, *excel.SUFFIXES, *parquet.SUFFIXES)


def read_table(path: Path, kind: str, options: Options) -> Source:
    if kind not in ("excel", "zipped"):
        options.refuse_key()
    if kind == "parquet":
        options = replace(options, header_line=1)
    body = find_body(SHEETS[kind](path, kind, options.key), options)
    if options.subject:
        return read_panel(body)
    if options.series is False:
        return _as_matrices(body)
    if series := read_table_series(body):
        return series
    advice = (
        f"no time column is found. Set {option('time')} to it, {option('time_axis')} to 0 if each row is a "
        f"step, or {option('subject')} if the rows are visits of subjects."
    )
    if options.series:
        raise UserError(advice)
    try:
        return read_table_matrices(body)
    except UserError as error:
        raise UserError(f"{advice} If it holds matrices: {error}") from None


def _as_matrices(body: Body) -> Source:
    """Of a table that may be a series too."""

    def as_series() -> Source | None:
        with suppress(UserError):
            return read_table_series(body)
        return None

    try:
        source = read_table_matrices(body)
    except UserError as error:
        if body.options.shape or not as_series():
            raise
        raise UserError(
            "it has a column of times. To read it as a series, set `time: true` in a config, or call "
            f"read_series. If it holds matrices: {error}"
        ) from None
    if len(source.array) == 1 and (series := as_series()) and (series.places < 0).any():
        source.notes.append(
            "The times jump, but as one matrix the rows count as evenly spaced. Leave "
            f"{option('shape')} out to restore the table as a series."
        )
    return source
