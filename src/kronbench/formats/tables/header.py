"""Where the data of a sheet starts, and which of the lines above it names the columns."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats.guards import listed
from kronbench.formats.options import LABEL_NAMES, Options
from kronbench.formats.tables.body import MOST_CELLS, PREVIEW, Body
from kronbench.formats.tables.cells import is_number, is_word, mostly
from kronbench.formats.tables.sheet import Sheet
from kronbench.formats.tables.stamps import TIME_NAME, is_stamp, is_year

Row = list[str]
SMALL_TABLE = 10  # rows, at most, of one that stands above the header and describes the station
ENOUGH_ROWS = 5  # to know what a column's numbers look like
NEARBY = 60  # lines above the data, among which its header is
ANNOTATIONS = ("#group", "#datatype", "#default")  # the rows that InfluxDB writes above its header
UNIT = re.compile(r"-+|%|(\xb0|\\xb0|deg).*|[\[(].*[\])]|\w{1,4}/\w{1,3}|[mck]?m|[hk]?Pa|[CK]|yyyy\W.*|UTC")
SENTENCE = re.compile(r".*(=|: ).*|(\S+ ){5}.*")


def find_body(sheet: Sheet, options: Options) -> Body:
    top, told = Top(sheet, options), options.header_line
    skip = 0 if told is not None else _below_last_header(top.rows, top.width)
    column, first = _first_stamped(top.rows, skip, top.places)
    named = int(np.searchsorted(sheet.lines, told)) if told else None
    if column is None:
        first = top.first_of_numbers(skip)
        line, (cells, *below) = sheet.lines[top.places[first]], top.rows[first:]
        is_open = told is None and not skip and len(cells) == top.width
        if is_open and below and _is_numeric_header(line, cells, below, options):
            named, first = top.places[first], first + 1
    able = top.able_to_name(first, column)
    if named is None and told is None and able:
        named = max(able, key=lambda row: top.merit(row, max(able), column or 0))
    rows = top.places[top.with_empty_rows(first, named, column) :]
    if named is None:
        return Body(sheet, options, rows, top.width)
    header = top.uncommented(named, is_sure=True)
    is_in_place = column == 0 and TIME_NAME.match(header[0]) and sheet.delimiter != " "
    header = header if is_in_place else top.fitted(header)
    units = next((top.fitted(top.uncommented(row)) for row in able if named < row < rows[0]), [])
    return Body(sheet, options, rows, len(header), header, units)


class Top:
    """The first `rows` of a sheet that are neither blank nor comments, and the `places` of all such."""

    def __init__(self, sheet: Sheet, options: Options) -> None:
        self.sheet, self.options = sheet, options
        self.places = sheet.written[np.sum(sheet.lines[sheet.written] <= (options.header_line or 0)) :]
        count = min(PREVIEW, max(NEARBY, MOST_CELLS // sheet.widths.max(initial=1)))
        self.rows = [
            ["NaN" if cell in options.gap_words else cell for cell in cells] if _numbers(cells) else cells
            for cells in sheet.listed(self.places[:count])
        ]
        numbers: Counter[int] = Counter()
        for cells in reversed(self.rows):
            numbers[len(cells)] += _numbers(cells)
        if not numbers.total():
            raise UserError(f"it holds no rows of numbers near its top. See {option('header_line')}.")
        self.width = max(numbers, key=numbers.__getitem__)  # that of the rows which hold most of the numbers
        full = [cells for cells in self.rows if len(cells) == self.width and _numbers(cells)]
        lower = full[len(full) // 2 :]  # well below any table of the station's facts
        self.is_wordy = [mostly(is_word, cells) for cells in zip(*lower, strict=True)]
        self.ends_in_delimiter = not any(cells[-1] for cells in lower)

    def is_like_data(self, cells: Row) -> bool:
        """Whether it has words only where the data has them, and is no rule under the header."""
        is_rule = set("".join(cells)) == {"-"}
        words = (column for column, cell in enumerate(cells) if is_word(cell))
        return not is_rule and all(any(self.is_wordy[column : column + 1]) for column in words)

    def first_of_numbers(self, skip: int) -> int:
        """A title, such as a station's coordinates, is far shorter than the rows, or has words of its own."""
        for at, cells in enumerate(self.rows[skip:], skip):
            count, is_full = _numbers(cells), len(cells) == self.width
            is_alike = self.is_like_data(cells) and (is_full or 2 * sum(map(bool, cells)) > self.width)
            if count and (is_alike or (is_full and count >= sum(map(is_word, cells)))):
                return at
        return skip

    def with_empty_rows(self, first: int, named: int | None, column: int | None) -> int:
        """Rows that lack their time or their numbers are data all the same, if they lie below the header."""
        while first and self.places[first - 1] > (-1 if named is None else named):
            cells = self.rows[first - 1]
            is_labelled = column is not None and not re.match(r"\d|$", "".join(cells[column : column + 1]))
            is_full = len(cells) == self.width
            is_placed = is_full and column is None if named is None else is_full or cells[0][:1].isdigit()
            if is_labelled or not (is_placed and self.is_like_data(cells)):
                break
            first -= 1
        return first

    def fitted(self, cells: Row) -> Row:
        """A header may lack the delimiter that ends each row, or R's column of row names."""
        lacking = [""] * (self.width - len(cells))
        return cells + lacking if self.ends_in_delimiter else lacking + cells

    def uncommented(self, row: int, is_sure: bool = False) -> Row:
        """NumPy and some weather services write the header as a comment. Any other comment is a bare mark."""
        (cells,) = self.sheet.listed([row])
        if not self.sheet.is_comment[row]:
            return cells
        names = cells[1:] if cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]]
        is_names = len(names) == self.width and all(map(is_word, filter(None, names)))
        return names if is_sure or (is_names and self.options.series is not False) else ["#"]

    def able_to_name(self, first: int, column: int | None) -> list[int]:
        """The rows above the data that could be its header. Above dates, numbers may be names."""

        def is_able(cells: Row) -> bool:
            is_wide = len(cells) >= self.width - 1 and 2 * sum(map(bool, cells)) >= self.width
            is_wordy = mostly(is_word, cells) and not self.is_like_data(cells) and cells != ["#"]
            has_names = is_wordy if column is None else any(cells[1:])
            return is_wide and has_names and cells[0] not in ANNOTATIONS

        end = self.places[first]
        return [row for row in range(max(end - NEARBY, 0), end) if is_able(self.uncommented(row))]

    def merit(self, row: int, lowest: int, column: int) -> tuple[int, ...]:
        """The header is the lowest row of names. Only units, and facts such as heights, may lie below it."""
        cells, between = self.fitted(self.uncommented(row)), [*map(self.uncommented, range(row + 1, lowest))]
        names, names_time = set(cells) - {""}, bool(TIME_NAME.match(cells[column]))
        return (
            2 * len(names) > self.width and not any(map(is_stamp, cells[:2])),
            not mostly(UNIT.fullmatch, [cell for cell in cells if cell]),
            all(map(any, between)),
            len(cells) == self.width and not mostly(SENTENCE.fullmatch, cells),
            names_time or mostly(is_word, cells),
            not any(_numbers(other) or any(map(is_stamp, other)) for other in between),
            names_time,
            len(names),
        )


def is_header(cells: Row, width: int) -> bool:
    names = [cell for cell in cells if cell]
    is_full = len(cells) >= width - 1 and 2 * len(set(names)) > width and len(set(names)) > 1
    return is_full and all(is_word(name) and not is_stamp(name) for name in names)


def _numbers(cells: Row) -> int:
    return sum(map(is_number, cells))


def _below_last_header(rows: list[Row], width: int) -> int:
    """What stands above a row of names is no data, if it is little."""
    is_data = [len(cells) == width and _numbers(cells) and mostly(bool, cells) for cells in rows]
    counts, skip = np.cumsum(np.array(is_data, bool)), 0
    for at, cells in enumerate(rows[:-1]):
        is_early = counts[at] <= min(SMALL_TABLE, counts[-1] / 3)
        if is_early and is_header(cells, width) and cells not in rows[:at]:
            is_amid = [*map(is_word, rows[at - 1])] == [*map(is_word, rows[at + 1])]
            names_time = any(map(TIME_NAME.match, cells))
            is_remark = counts[at] and (len(cells) < width or is_amid) and not names_time
            skip = skip if is_remark else at + 1
    return skip


def _first_stamped(rows: list[Row], skip: int, places: np.ndarray) -> tuple[int | None, int]:
    """Where a column holds dates, the data starts with them, whatever the lines above look like."""
    stamped = [{at for at, cell in enumerate(cells) if is_stamp(cell)} for cells in rows]
    counts = Counter(column for columns in stamped[skip:] for column in columns)
    column = max(sorted(counts), key=counts.__getitem__, default=-1)
    firsts = [at for at, pair in enumerate(pairwise(stamped)) if at >= skip and column in pair[0] & pair[1]]
    firsts = [skip, *firsts] if skip and column in stamped[skip] else firsts
    # "From" and "to" above the header are dates too, but no numbers stand beside them.
    first = next((at for at in firsts if _numbers(rows[at])), None)
    if first is None or 2 * counts[column] <= len(rows) - first:
        return None, 0
    while first - 1 in firsts and places[first] - places[first - 1] == 1:
        first -= 1
    return column, first


def _is_numeric_header(line: int, cells: Row, below: list[Row], options: Options) -> bool:
    """Columns may be named by stations' numbers, by years or wavelengths, or by pandas's 0, 1, 2."""
    names = {cell.lower() for cell in (cells[0], cells[-1])} & LABEL_NAMES - {"y"}
    if names and names.isdisjoint(cell.lower() for row in below for cell in (row[0], row[-1])):
        return True
    has_years = options.series is not False and not options.time_axis and mostly(is_year, cells) and cells[2:]
    if (has_years or options.time_axis in [("1",), ("-1",)]) and _steps(cells) and not _steps(below[0]):
        return True
    names_time = TIME_NAME.match(cells[0]) or cells[0] in options.time
    if (names_time and is_word(cells[0]) and is_number(below[0][0])) or _are_codes(cells, below):
        return True
    if len(_steps(cells)) != 1 or len(_steps(below[0])) == 1 or _numbers(cells) < len("0123"):
        return False
    is_named = sum(map(is_word, cells)) > sum(map(is_word, below[0]))
    if is_named or not cells[0] or (cells[:4] == list("0123") and "." in "".join(below[0])):
        return True
    raise UserError(
        f"line {line} counts {listed(cells, 4)}, so it may be a header or a sample. Set "
        f"{option('header_line')} to {line} if it is a header, or else to 0."
    )


def _are_codes(cells: Row, below: list[Row]) -> bool:
    """Whether they are distinct whole numbers, with leading zeros or far beyond those under them."""
    codes = {column: cell for column, cell in enumerate(cells) if is_number(cell)}
    if len(set(codes.values())) < max(len(codes), 2) or not all(map(str.isdecimal, codes.values())):
        return False
    under = [row[column] for row in below for column in codes if column < len(row) and is_number(row[column])]
    wholes = [re.split("[.,]", cell.lstrip("+-"))[0] for cell in under]
    if len(below) < ENOUGH_ROWS or not under or any(re.match(r"0\d", cell) for cell in wholes):
        return False
    margin = mostly(str.isdecimal, under)  # among whole numbers, one digit more is no sign of a code
    is_longer = min(map(len, codes.values())) > max(map(len, wholes)) + margin
    return is_longer or all(re.match(r"0\d", code) for code in codes.values())


def _steps(cells: Row) -> set[int]:
    """Those by which a row of whole numbers rises. None if it does not."""
    steps = set(np.diff([int(cell) for cell in cells if cell.isdecimal()]).tolist())
    is_whole = mostly(str.isdecimal, cells) and _numbers(cells) - sum(map(str.isdecimal, cells)) == 0
    return steps if is_whole and min(steps, default=0) > 0 else set()
