"""Titles and headers that are made of numbers, and so could pass for data."""

from itertools import pairwise

from kronbench.errors import UserError
from kronbench.formats.guards import listed
from kronbench.formats.options import LABEL_NAMES, Options
from kronbench.formats.tables.cells import is_number, is_word
from kronbench.formats.tables.stamps import TIME_NAME, YEARS

ENOUGH_ROWS = 5  # to know what a column's numbers look like


def is_like(cells: list[str], other: list[str]) -> bool:
    """Whether a row has words only where the other has them too."""
    return all(is_word(theirs) for ours, theirs in zip(cells, other, strict=False) if is_word(ours))


def is_title(cells: list[str], below: list[list[str]], width: int) -> bool:
    """Such as a station's coordinates: far shorter than the rows, or with words where they have none."""

    def is_sparse(row: list[str]) -> bool:
        return 2 * sum(map(bool, row)) <= width

    if len(cells) != width:
        return (
            is_sparse(cells) or not is_like(cells, below[-1]) or (len(cells) > width and is_word(cells[-1]))
        )
    # A spreadsheet pads its titles. Only a header further down tells them from rows with many gaps.
    following = next((row for row in below if not is_sparse(row)), [])
    return is_sparse(cells) and 2 * sum(map(is_word, following)) > width and not is_like(following, below[-1])


def is_numeric_header(line: int, cells: list[str], below: list[list[str]], options: Options) -> bool:
    """Columns may be named by stations' numbers, by years or wavelengths, or by pandas's 0, 1, 2."""
    names = {cell.lower() for cell in (cells[0], cells[-1])} & LABEL_NAMES - {"y"}
    if names and names.isdisjoint(cell.lower() for row in below for cell in (row[0], row[-1])):
        return True
    years = [cell for cell in cells if cell.isdecimal() and int(cell) in YEARS]
    has_years = options.series is not False and not options.time_axis and 2 * len(years) > len(cells) > 2
    if (has_years or options.time_axis in [("1",), ("-1",)]) and _rise(cells) and not _rise(below[0]):
        return True
    names_time = TIME_NAME.match(cells[0]) or cells[0] in options.time
    if (names_time and is_word(cells[0]) and is_number(below[0][0])) or _are_codes(cells, below):
        return True
    if not _counts(cells) or _counts(below[0]):
        return False
    unnamed = cells[:4] == ["0", "1", "2", "3"] and any("." in cell for cell in below[0])
    if unnamed or not cells[0] or not is_like(cells, below[0]):
        return True
    raise UserError(
        f"line {line} counts {listed(cells, 4)}, so it may be a header or a sample. "
        "If it is a header, delete it. If it is a sample, put a line of column names above it."
    )


def _are_codes(cells: list[str], below: list[list[str]]) -> bool:
    """Whether they are distinct whole numbers, with leading zeros or far beyond those under them."""
    codes = {column: cell for column, cell in enumerate(cells) if is_number(cell)}
    if len(set(codes.values())) < max(len(codes), 2) or not all(map(str.isdecimal, codes.values())):
        return False
    under = [row[column] for row in below for column in codes if column < len(row) and is_number(row[column])]
    wholes = [cell.lstrip("+-").replace(",", ".").partition(".")[0] for cell in under]

    def has_leading_zero(cell: str) -> bool:
        return len(cell) > 1 and cell.startswith("0")

    if len(below) < ENOUGH_ROWS or not under or any(map(has_leading_zero, wholes)):
        return False
    shortest, has_fractions = min(map(len, codes.values())), 2 * sum(map(str.isdecimal, under)) < len(under)
    margin = 0 if has_fractions else 1  # among whole numbers, one digit more is no sign of a code
    return all(map(has_leading_zero, codes.values())) or shortest > max(map(len, wholes)) + margin


def _rise(cells: list[str]) -> bool:
    """Whether a row ends in times, such as years."""
    times = [float(cell) for cell in cells if cell.isdecimal()]
    return 2 * len(times) > len(cells) and all(before < after for before, after in pairwise(times))


def _counts(cells: list[str]) -> bool:
    """Whether a row's numbers rise in equal, whole steps."""
    numbers = [cell for cell in cells if cell and not is_word(cell)]
    if len(numbers) < 4 or not all(map(str.isdecimal, numbers)):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return len(steps) == 1 and steps.pop() > 0
