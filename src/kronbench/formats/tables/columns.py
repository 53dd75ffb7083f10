"""Which columns of a table hold the entries, and which the labels. `preview` has the first cells of each."""

import math
import re

from kronbench.errors import UserError, option
from kronbench.formats.guards import listed, sides
from kronbench.formats.layout import ORDERS, Layout, require_order, shapes_of
from kronbench.formats.options import LABEL_NAMES, Options
from kronbench.formats.tables.cells import NUMBER, is_word


def assign_columns(
    header: list[str] | None, preview: list[tuple[str, ...]], count: int, options: Options
) -> tuple[list[int], int | None, Layout]:
    """The columns of entries, the column of labels, and how the entries fold into matrices."""
    label = _label_column(header, preview, options)
    columns = [
        c for c in range(len(preview)) if c != label and not (_is_text(preview[c]) or _is_named(header, c))
    ]
    if header:  # an unnamed column is blank, or holds the row names that pandas and R write first
        columns = [column for column in columns if header[column] or (column and any(preview[column]))]
    columns = _without_spare(header, preview, columns, count, options)
    if options.shape == (count, len(columns)) and count > 1:
        return columns, None, Layout(None, options.shape)

    size = math.prod(options.shape or [0])
    if options.shape == (count, len(columns) - 1) and count > 1:
        raise UserError(
            f"it has one column more than {option('shape')}. Set {option('labels')} to the one to pass "
            "over: 0 if the first names the rows, as years do, or -1 if each line only ends in a delimiter."
        )
    may_be_labelled = label is None and options.labels is None
    while len(columns) > size > 0 and not any(preview[columns[-1]]):  # a delimiter that ends each line
        if len(columns) == size + 1 and may_be_labelled and not any(map(_is_fraction, preview[columns[0]])):
            break  # or a dead last entry beside a label
        columns.pop()
    if len(columns) == size + 1 > 1 and may_be_labelled:
        label = _end_with_classes(preview, columns)
        columns.remove(label)
    if not options.shape or len(columns) != size:
        said = f"its rows have {len(columns)} values" + (
            f", not the {size} of {option('shape')}" if size else ""
        )
        text = [repr(cells[0]) for c, cells in enumerate(preview) if c != label and _is_text(cells)]
        said += f", beside text such as {listed(text, 3)}" if text else ""
        labelled = (
            f"; or {shapes_of(len(columns) - 1)} beside a label" if label is None and len(columns) > 1 else ""
        )
        raise UserError(
            f"{said}. Set {option('shape')} (such as {shapes_of(len(columns))}{labelled}) and set "
            f"{option('order')} to {ORDERS}. If the table is one matrix, set {option('shape')} to "
            f"{sides([count, len(columns)])}."
        )
    require_order(options.shape, options)
    return columns, label, Layout(0, options.shape, options.order)


def _without_spare(
    header: list[str] | None, preview: list[tuple[str, ...]], columns: list[int], count: int, options: Options
) -> list[int]:
    """Less the row numbers under "#" and the empty columns, if `shape` fits only then."""
    numbered = [column for column in columns if not (header and header[column] == "#")]
    filled = [column for column in numbered if any(preview[column])]
    shape = options.shape or (0,)
    for fewer in (columns, numbered, filled):
        # As a label beside a dead last entry, a row of flattened matrices would fit as well.
        is_doubtful = fewer is filled and not header and columns[-1:] != filled[-1:]
        if shape == (count, len(fewer)) or (math.prod(shape) == len(fewer) and not is_doubtful):
            return fewer
    return numbered


def _is_text(cells: tuple[str, ...]) -> bool:
    return any(map(is_word, cells)) and not any(map(NUMBER.fullmatch, cells))


def _is_named(header: list[str] | None, column: int) -> bool:
    """Whether the header calls this column labels. A `y` beside an `x` is a measurement."""
    name = header[column].lower() if header else ""
    return name in LABEL_NAMES and not (name == "y" and "x" in map(str.lower, header or []))


def _label_column(header: list[str] | None, preview: list[tuple[str, ...]], options: Options) -> int | None:
    wanted, width = options.labels, len(preview)
    if wanted is False:
        return None
    if wanted is None:
        found = [column for column in range(width) if _is_named(header, column)]
        found = found or [c for c in range(width) if _is_text(preview[c]) and (not header or header[c])]
        if len(found) > 1:
            names = listed(header[column] if header else column for column in found)
            raise UserError(
                f"columns {names} could each hold its labels. Set {option('labels')} to one, or to false."
            )
        return found[0] if found else None
    names_in_header = [name.casefold() for name in header or []]
    if str(wanted).casefold() in names_in_header and isinstance(wanted, str):
        return names_in_header.index(wanted.casefold())
    if re.fullmatch(r"-?\d+", str(wanted)) and -width <= int(wanted) < width:
        return int(wanted) % width
    known = f", or one of {listed(header)}" if header else ""
    raise UserError(
        f"it has no column {wanted!r}. Set {option('labels')} to an index from 0 to {width - 1}{known}."
    )


def _end_with_classes(preview: list[tuple[str, ...]], columns: list[int]) -> int:
    """The spare column: the end that holds whole numbers, if the other holds fractions."""
    whole = r"[-+]?\d+(\.0*)?|\d\.\d*e\+\d+"
    for end, other in [(columns[0], columns[-1]), (columns[-1], columns[0])]:
        classes = all(re.fullmatch(whole, cell) and float(cell) % 1 == 0 for cell in preview[end])
        if classes and any(
            re.search(r"[.,]\d*[1-9]", cell) and _is_fraction(cell) for cell in preview[other]
        ):
            return end
    raise UserError(
        f"its rows have one cell more than {option('shape')}. Set {option('labels')} to 0 if the first "
        "column holds the labels, to -1 if the last does, or to false if each line only ends in a "
        "delimiter."
    )


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", cell)) and float(cell.replace(",", ".")) % 1 != 0
