"""What in a sheet is title, what is header and what is data."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise, takewhile

from kronbench.errors import UserError
from kronbench.formats.options import Options
from kronbench.formats.tables.cells import decimal_mark, is_number, is_word, ungrouped
from kronbench.formats.tables.headers import is_like, is_numeric_header, is_title
from kronbench.formats.tables.sheet import Row, Sheet
from kronbench.formats.tables.stamps import TIME_NAME, is_stamp, unlike_the_others

PREVIEW = 400  # rows that decide where the data starts, and what each column is
THOUSANDS = re.compile(r"\d[., '\u2019\xa0\u202f]\d{3}(?!\d)")  # few rows need a closer look
_MISSING = r"(?:no_?data|missing[ _]?(?:value|data|source data)s?|_?fill[ _]?value)"
DECLARED_GAP = re.compile(
    rf"{_MISSING}(?:[ _]?(?:value|code|flag))?[\s:=]+"
    r"(-\d+(?:\.\d+)?(?:e[-+]?\d+)?|9{3,}(?:\.\d+)?)\s*$"  # any other number may count the gaps
    rf"|{_MISSING}\D*(-9{{2,}}(?:\.\d+)?)(?!\d)",  # in a sentence, only nines
    re.IGNORECASE,
)
ANNOTATIONS = ("#group", "#datatype", "#default")  # the rows that InfluxDB writes above its header


@dataclass(frozen=True)
class Body:
    sheet: Sheet
    options: Options
    header: list[str] | None = None
    units: list[str] | None = None
    start: int = 0  # the number of lines above the data

    def rows(self, blank: bool = False) -> Iterator[Row]:
        """The rows of data. Comments are passed over, and blank rows unless they are asked for."""
        for line, cells in self.sheet.rows():
            if line > self.start and (blank or any(cells)) and not self.sheet.is_comment(line, cells):
                yield line, self.plain(cells)

    def plain(self, cells: list[str]) -> list[str]:
        """With NaN for the user's words for gaps, and without separators of thousands."""
        words, decimal = self.options.gap_words, self.options.decimal
        cells = ["NaN" if cell in words else cell for cell in cells] if words else cells
        return [ungrouped(cell, decimal) for cell in cells] if THOUSANDS.search("|".join(cells)) else cells

    def decimal_mark(self, cells: Collection[str]) -> str:
        return self.options.decimal or decimal_mark(cells, self.sheet.delimiter)

    def name(self, column: int) -> str:
        names = self.header or []
        return names[column] if column < len(names) and names[column] else f"column {column}"

    def with_commented_header(self, width: int) -> "Body":
        """NumPy and some weather services write the header as a comment."""
        first, _ = next(self.rows())
        for line, cells in reversed(list(takewhile(lambda row: row[0] < first, self.sheet.rows()))):
            has_bare_mark = len(cells) == width + 1 and cells[0] == "#"
            names = cells[1:] if has_bare_mark else [cells[0].lstrip("# "), *cells[1:]]
            if self.sheet.is_comment(line, cells) and len(names) == width and all(map(is_word, names)):
                return replace(self, header=names, start=first - 1)
        return self

    def declared_gaps(self) -> list[float]:
        """The numbers that a line above the data declares to be gaps, as in "NODATA_value -9999"."""
        above = takewhile(lambda row: row[0] <= self.start, self.sheet.rows())
        return [
            float(found[1] or found[2])
            for _, cells in above
            if (found := DECLARED_GAP.search(" ".join(cells)))
        ]


def find_body(sheet: Sheet, options: Options) -> Body:
    whole = Body(sheet, options)
    first = islice(Body(sheet, Options()).rows(), PREVIEW)  # in a header, a word for gaps may be a name
    rows = [(line, whole.plain(cells) if any(map(is_number, cells)) else cells) for line, cells in first]
    numbers: Counter[int] = Counter()
    for _, cells in reversed(rows):
        numbers[len(cells)] += sum(map(is_number, cells))
    if not numbers.total():
        raise UserError("it holds no rows of numbers.")
    width = max(numbers, key=numbers.__getitem__)  # that of the rows which hold most of the numbers
    ends_in_delimiter = not any(cells[-1] for _, cells in rows if len(cells) == width)
    if ends_in_delimiter:  # which the header may lack
        rows = [(line, [*cells, ""] if len(cells) == width - 1 else cells) for line, cells in rows]
    return _above_times(whole, rows, width) or _below_words(whole, rows, width, options)


def _above_times(body: Body, rows: list[Row], width: int) -> Body | None:
    """Where a column holds dates, the data starts with them, whatever the lines above look like."""
    stamped = [{column for column, cell in enumerate(cells[:width]) if is_stamp(cell)} for _, cells in rows]
    counts = Counter(column for columns in stamped for column in columns)
    column = max(sorted(counts), key=counts.__getitem__, default=-1)
    firsts = [index for index, pair in enumerate(pairwise(stamped)) if column in pair[0] & pair[1]]
    # "From" and "to" above the header are dates too, but no numbers stand beside them.
    first = next((i for i in firsts if any(map(is_number, rows[i][1] + rows[i + 1][1]))), None)
    if first is None or 2 * counts[column] <= len(rows) - first:
        return None
    while first - 1 in firsts:
        first -= 1
    above = [(line, cells) for line, cells in rows[:first] if len(cells) >= width - 1]
    above = [(line, cells) for line, cells in above if 2 * sum(map(bool, cells)) >= width and any(cells[1:])]
    above = [(line, cells) for line, cells in above if cells[0] not in ANNOTATIONS]
    header = units = None
    if above:
        best = max(above, key=lambda row: _merit(row[1], column, width))
        header, below = _widened(best[1], width), [row for row in above if row[0] > best[0]]
        for line, cells in (row for row in rows[:first] if row[0] > best[0] and len(row[1]) == width):
            # A word in place of the time labels a row of facts, such as the stations' heights.
            is_label = is_word(cells[column]) and not cells[column][0].isdigit()
            if sum(map(is_number, cells)) > sum(map(is_word, cells[column + 1 :])) and not is_label:
                if cells[column]:
                    raise unlike_the_others(line, cells[column])
                raise UserError(
                    f"line {line} has no time in column {column + 1}. Mend it, or delete the line."
                )
        units = _widened(below[0][1], width) if below else None
    return replace(body, header=header, units=units, start=rows[first - 1][0] if first else 0)


def _merit(cells: list[str], column: int, width: int) -> tuple[bool, bool, int]:
    """Names outrank a long title above them, and a row of units below."""
    names = len(set(cells) - {""})
    is_full = 2 * names > width and not any(map(is_stamp, cells[:2]))
    return is_full, bool(TIME_NAME.match(_widened(cells, width)[column])), names


def _widened(cells: list[str], width: int) -> list[str]:
    """R's write.table leaves the column of row names out of the header."""
    return [""] * (width - len(cells)) + cells


def _is_timed_header(cells: list[str], width: int) -> bool:
    return len(cells) == width and all(map(is_word, cells)) and any(map(TIME_NAME.fullmatch, cells))


def _below_words(body: Body, rows: list[Row], width: int, options: Options) -> Body:
    """Titles and headers are the leading rows with more words than numbers."""
    last = next(cells for _, cells in reversed(rows) if len(cells) == width)
    if options.series is not False:  # what stands above a header that names the time describes the station
        headers = (at for at, (_, cells) in enumerate(rows[:-1]) if _is_timed_header(cells, width))
        rows = rows[next(headers, 0) :]
    for index, (line, cells) in enumerate(rows):
        words, numbers = sum(map(is_word, cells)), sum(map(is_number, cells))
        below = [row for _, row in rows[index + 1 :]]
        if numbers > words and below and not body.header:
            if is_title(cells, below, width):
                body = replace(body, start=line)
                continue
            if len(cells) == width and is_numeric_header(line, cells, below, options):
                return replace(body, header=cells, start=line)
        if set("".join(cells)) == {"-"}:  # a rule under the header, or units that there are none of
            body = replace(body, start=line)
            continue
        perhaps_sample = len(cells) == width and is_like(cells, last)
        if not words or numbers > words or (perhaps_sample and body.header):
            break
        if perhaps_sample:
            continue
        is_wordy = 2 * words >= len(cells) if TIME_NAME.match(cells[0]) else 2 * words > len(cells)
        if len(cells) in (width, width - 1) and is_wordy:
            if len(set(cells) - {""}) > len(set(body.header or []) - {""}):
                body = replace(body, header=_widened(cells, width), units=None)
            elif not body.units:
                body = replace(body, units=_widened(cells, width))
        body = replace(body, start=line)
    return body
