"""A table as matrices: one flattened matrix a row, perhaps beside its label, or one matrix in all."""

import math
import re
from dataclasses import replace

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats.guards import FLOAT_BYTES, check_size, listed, sides
from kronbench.formats.layout import ORDERS, Layout, require_order, shapes_of
from kronbench.formats.options import LABEL_NAMES
from kronbench.formats.source import Source, dims_of, stack_of
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import is_number, is_word, not_a_number
from kronbench.formats.tables.file import TableFile

SUMMARY = re.compile(r"(totals?|grand total|sum|mean|average):?", re.IGNORECASE)
FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*(e-\d+|e\+0+)?", re.IGNORECASE)


def read_table_matrices(body: Body) -> Source:
    body.check_widths(exactly=True)
    check_size((len(body.rows), body.width), FLOAT_BYTES)
    columns, label, layout = _assign_columns(body)
    cells = body.with_gaps(body.sheet.cells(body.rows, columns))
    values, odd = body.notation.read(cells)
    for at in odd[:1]:
        raise not_a_number(cells[at].as_py(), body.lines[at // len(columns)], columns[at % len(columns)])
    values, names = values.reshape(-1, len(columns)), [body.name(column) for column in columns]
    said = f"{body.place}, {layout}"
    said += f", entries from columns {names[0]!r} to {names[-1]!r}" if body.header else ""
    said += "" if label is None else f", labels from column {label}"
    if others := [c for c in range(body.width) if c not in {*columns, label} and any(body.preview[c])]:
        said += f", leaving {listed(map(body.name, others))} alone"
    # The header labels the side of the matrices that runs along the table's columns, if one does.
    dims = zip(dims_of(len(layout.shape))[1:], layout.shape, strict=True)
    coords = dict.fromkeys([dim for dim, side in dims if side == len(names) and body.header][-1:], names)
    data = stack_of(
        layout.arrange(values), None if label is None else _labels(body, label, values), said, coords
    )
    return Source(TableFile(body, values, body.rows, columns, layout.sample_axis is None), layout, data)


def _assign_columns(body: Body) -> tuple[list[int], int | None, Layout]:
    """The columns of entries, the column of labels, and how the entries fold into matrices."""
    options, preview, count, shape = body.options, body.preview, len(body.rows), body.options.shape or (0,)
    texts = [
        c for c, cells in enumerate(preview) if not any(map(is_number, cells)) and any(map(is_word, cells))
    ]
    names = [name.lower() for name in body.header]
    named = [c for c, name in enumerate(names) if name in LABEL_NAMES and not (name == "y" and "x" in names)]
    found = named or [column for column in texts if not names or names[column]]
    if options.labels is not None:
        found = [] if options.labels is False else body.named([str(options.labels)], "labels")
    if len(found) > 1:
        raise UserError(
            f"columns {listed(map(body.name, found))} could each hold its labels. Set {option('labels')} to "
            "one, or to false."
        )
    label, size = found[0] if found else None, math.prod(shape)
    may_be_labelled = label is None and options.labels is None
    taken = {label, *texts, *named}
    columns = body.named(options.columns, "columns") or _entries(body, taken, may_be_labelled)
    if shape == (count, len(columns)) and count > 1:
        return columns, None, Layout(None, shape)
    if shape == (count, len(columns) - 1) and count > 1:
        raise UserError(
            f"it has one column more than {option('shape')}. Set {option('labels')} to the one to pass "
            "over: 0 if the first names the rows, as years do, or -1 if each line only ends in a delimiter."
        )
    if len(columns) == size + 1 > 1 and may_be_labelled:
        columns.remove(label := _end_with_classes(body, columns[0], columns[-1]))
    if len(columns) != size or not size:
        said = f"its rows have {len(columns)} values" + bool(size) * f", not the {size} of {option('shape')}"
        if text := [repr(preview[column][0]) for column in texts if column != label]:
            said += f", beside text such as {listed(text, 3)}"
        labelled = (
            f"; or {shapes_of(len(columns) - 1)} beside a label" if label is None and columns[1:] else ""
        )
        raise UserError(
            f"{said}. Set {option('shape')} (such as {shapes_of(len(columns))}{labelled}) and set "
            f"{option('order')} to {ORDERS}. If the table is one matrix, set {option('shape')} to "
            f"{sides([count, len(columns)])}."
        )
    require_order(shape, options)
    return columns, label, Layout(0, shape, options.order)


def _entries(body: Body, taken: set[int | None], may_be_labelled: bool) -> list[int]:
    """The other columns, less those of row numbers and the empty ones, if the shape fits only then."""
    header, preview, shape = body.header, body.preview, body.options.shape or (0,)
    # An unnamed column is blank, or holds the row names that pandas and R write first.
    named = (c for c in range(body.width) if not header or header[c] or (c and any(preview[c])))
    columns = [column for column in named if column not in taken]
    numbered = [column for column in columns if body.name(column) != "#"]
    filled, size = [column for column in numbered if any(preview[column])], math.prod(shape)
    for fewer in (columns, numbered, filled):
        # As a label beside a dead last entry, a row of flattened matrices would fit as well.
        is_doubtful = fewer is filled and not header and columns[-1:] != filled[-1:]
        if shape == (len(body.rows), len(fewer)) or (size == len(fewer) and not is_doubtful):
            return fewer
    while len(numbered) > size > 0 and not any(preview[numbered[-1]]):  # a delimiter that ends each line
        may_be_classes = may_be_labelled and not any(map(FRACTION.fullmatch, preview[numbered[0]]))
        if may_be_classes and len(numbered) == size + 1:
            break
        numbered.pop()
    return numbered


def _end_with_classes(body: Body, first: int, last: int) -> int:
    """The spare column: the end that holds whole numbers, if the other holds fractions."""
    first_rows = replace(body, rows=body.rows[: len(body.preview[0])])
    fractions = {
        end: np.abs(np.modf(body.notation.read(first_rows.cells(end))[0])[0]) for end in (first, last)
    }
    for end, other in [(first, last), (last, first)]:
        if not fractions[end].any() and (fractions[other] > 0).any():
            return end
    raise UserError(
        f"its rows have one cell more than {option('shape')}. Set {option('labels')} to 0 if the first "
        "column holds the labels, to -1 if the last does, or to false if each line only ends in a "
        "delimiter."
    )


def _labels(body: Body, column: int, values: np.ndarray) -> np.ndarray:
    """Numbers, unless that would merge labels that are spelled apart, such as 1.1 and 1.10."""
    labels, lines = np.array((cells := body.cells(column)).to_pylist()), body.lines
    for line in lines[labels == ""][:1]:
        raise UserError(f"line {line} has no label. Give it one, or delete the line.")
    for end in (-1,) if body.header else (0, -1):  # a spreadsheet pads its titles and footers
        if is_word(labels[end]) and np.isnan(values[end]).all():
            raise UserError(
                f"line {lines[end]} holds only '{labels[end]}', as a title or a note does. Delete it."
            )
    if SUMMARY.fullmatch(labels[-1]):
        raise UserError(
            f"line {lines[-1]} is labelled '{labels[-1]}', as a summary of the others is. Delete it."
        )
    numbers, odd = body.notation.read(cells)
    return labels if odd.size or len(np.unique(numbers)) != len(set(labels)) else numbers
