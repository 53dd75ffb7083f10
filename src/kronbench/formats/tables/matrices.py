"""A table as matrices: one flattened matrix a row, perhaps beside its label, or one matrix in all."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from kronbench.errors import UserError
from kronbench.formats.guards import FLOAT_BYTES, check_size
from kronbench.formats.layout import Layout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, dims_of, stack_of
from kronbench.formats.tables.body import PREVIEW, Body
from kronbench.formats.tables.cells import is_word, number_in
from kronbench.formats.tables.columns import assign_columns
from kronbench.formats.tables.file import TableFile
from kronbench.formats.tables.series import read_table_series


def read_table(body: Body, options: Options) -> Source:
    header = body.header
    count, preview = _measure(body)
    columns, label, layout = assign_columns(header, preview, count, options)
    decimal = body.decimal_mark([cell for column in columns for cell in preview[column]])
    values, lines, labels = np.empty((count, len(columns))), np.empty(count, int), []
    for row, (line, cells) in enumerate(body.rows()):
        values[row], lines[row] = (
            [number_in(cells[column], decimal, line, column) for column in columns],
            line,
        )
        if label is not None:
            labels.append(_label(cells[label], line))
            _refuse_notes(cells[label], line, values[row], first=not (row or header), last=row == count - 1)
    read_as = f"{body.sheet.place}{count} rows from line {body.start + 1}, {layout}"
    if header:
        read_as += f", entries from columns {header[columns[0]]!r} to {header[columns[-1]]!r}"
    read_as += "" if label is None else f", labels from column {label}"
    is_one = layout.sample_axis is None
    file = TableFile(body, values, lines, columns, decimal, are_channels=is_one)
    data = stack_of(
        layout.arrange(values), _typed(labels) if labels else None, read_as, _names(header, columns, layout)
    )
    return Source(file, layout, data, _timing(body, options) if is_one else [])


def _timing(body: Body, options: Options) -> list[str]:
    """A matrix has evenly spaced rows, whatever the times beside them say."""
    with suppress(UserError):
        series = read_table_series(body, replace(options, series=None))
        if series and (series.places < 0).any():
            return [
                "The times jump, but as one matrix the rows count as evenly spaced. "
                "Leave --shape out to restore the table as a series."
            ]
    return []


def _names(header: list[str] | None, columns: list[int], layout: Layout) -> dict[str, list[str]]:
    """The header labels the side of the matrices that runs along the table's columns, if one does."""
    along = [
        dim
        for dim, side in zip(dims_of(len(layout.shape))[1:], layout.shape, strict=True)
        if side == len(columns)
    ]
    return {along[-1]: [header[column] for column in columns]} if header and along else {}


def _measure(body: Body) -> tuple[int, list[tuple[str, ...]]]:
    """The number of rows, which must be equally long, and the first cells of each column."""
    first = list(islice(body.rows(), PREVIEW))
    if not first:
        raise UserError("it holds no rows of numbers.")
    width, count = len(body.header or first[0][1]), 0
    for line, cells in body.rows():
        count += 1
        if len(cells) != width:
            model = "the header" if body.header else f"line {first[0][0]}"
            raise UserError(
                f"line {line} has {len(cells)} cells, but {model} has {width}. The file may be truncated; "
                "if not, write NaN for each gap, and delete titles and notes."
            )
    check_size((count, width), FLOAT_BYTES)
    return count, list(zip(*(cells for _, cells in first), strict=True))


def _label(cell: str, line: int) -> str:
    if not cell:
        raise UserError(f"line {line} has no label. Give it one, or delete the line.")
    return cell


def _refuse_notes(label: str, line: int, values: np.ndarray, first: bool, last: bool) -> None:
    """A spreadsheet pads its titles and footers, so that they pass for labelled samples."""
    if (first or last) and is_word(label) and np.isnan(values).all():
        raise UserError(f"line {line} holds only {label!r}, as a title or a note does. Delete the line.")
    if last and label.lower().strip(":") in ("total", "totals", "grand total", "sum", "mean", "average"):
        raise UserError(f"line {line} is labelled {label!r}, as a summary of the others is. Delete the line.")


def _typed(labels: list[str]) -> np.ndarray:
    """Numbers, unless that would merge labels that are spelled apart, such as 1.1 and 1.10."""
    try:
        numbers = np.array(labels, float)
    except ValueError:
        return np.array(labels)
    return numbers if len(set(numbers)) == len(set(labels)) else np.array(labels)
