"""Stacks of matrices, and series, from the files that people keep them in."""

import os
from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from kronbench.errors import UserError
from kronbench.formats import Options, Source, read_source

__all__ = ["Options", "Source", "read_matrices", "read_series", "read_source"]

Names = str | int | Sequence[str | int]


def read_matrices(
    path: str | os.PathLike[str],
    *,
    key: str | None = None,
    shape: Sequence[int] | str | None = None,
    order: str | None = None,
    sample_axis: int | None = None,
    labels: str | int | None = None,
    colour: str = "grey",
    decimal: str | None = None,
    header_line: int | None = None,
    columns: Names | None = None,
    subject: Names | None = None,
    time: Names | None = None,
    time_format: str | None = None,
    day_first: bool | None = None,
    keep_text: bool = False,
) -> xr.Dataset:
    """Read `matrices` (sample, row, col), in their stored type, and `label` (sample) if it is known.

    Samples with more than two axes come as (sample, axis1, axis2, ...), or (sample, row, col, channel).

    path: images (a file, a folder, a zip or tar archive), .npy, .npz, HDF5, netCDF, Zarr, MATLAB, or a
        table in text, Excel or Parquet.
    key: the array, or the Excel sheet, to read from a file that holds several.
    shape: (rows, cols) of flattened matrices.
    order: "C" if they were flattened row by row, "F" if column by column.
    sample_axis: the axis of the stored array that counts the samples.
    labels: an array's key, a table column's name or index, or a regular expression for images' file names.
        False reads no labels.
    colour: "grey" turns colour images grey, and "keep" gives them an axis of channels.
    decimal: "point" or "comma", where a table's 1,234 or 1.234 could mean two things.
    header_line: the line of a table that names its columns, from 1. 0 says that there is none.
    columns: those of a table that hold the entries, by name or index.
    subject: the columns that name the subject in a long table. The matrices are then (subject, visit,
        measurement), with NaN for a visit that did not take place.
    time, time_format, day_first, keep_text: with `subject`, as for `read_series`.

    Raises `UserError` if the file is damaged or too large, or is ambiguous without one of these options.
    """
    given = dict(locals())
    if (time is not None or time_format) and subject is None:
        raise UserError("`time` and `time_format` go with `subject`. For a series, call read_series.")
    return read_source(Path(given.pop("path")), Options.checked(**given)).data


def read_series(
    path: str | os.PathLike[str],
    *,
    key: str | None = None,
    time: Names | None = None,
    time_axis: Names | None = None,
    channel: Names | None = None,
    day_first: bool | None = None,
    decimal: str | None = None,
    keep_text: bool = False,
    time_format: str | None = None,
    header_line: int | None = None,
    columns: Names | None = None,
) -> xr.Dataset:
    """Read `series` (time, channel) as floats in rising time. A time that the file skips is a row of NaN.

    key: the array, or the Excel sheet, to read from a file that holds several.
    time: a table's time column, by name or index. Give several where the date and the clock are apart.
    time_axis: an array's time axis, by name or index. Several are joined, the slowest first. The other axes
        become the channels. For a table without a time column, 0 takes each row as one step.
    channel: the columns that name the station in a long table.
    day_first: whether 01/02/2024 is the first of February, where the times themselves do not settle it.
    decimal: "point" or "comma", where a table's 1,234 or 1.234 could mean two things.
    keep_text: read text among the readings, such as "<0.5", as NaN. Otherwise it is refused.
    time_format: how the time columns are written, joined by spaces, such as "%d.%m.%Y %H:%M".
    header_line: the line of a table that names its columns, from 1. 0 says that there is none.
    columns: those of a table that hold the readings, by name or index.

    Raises `UserError` if the file is damaged or too large, or is ambiguous without one of these options.
    """
    given = dict(locals())
    data = read_source(Path(given.pop("path")), Options.checked(**given, series=True)).data
    return data.assign(series=data["series"].astype(float, copy=False))
