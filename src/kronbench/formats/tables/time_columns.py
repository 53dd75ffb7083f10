"""Which columns of a table tell the time, and which part of it each tells."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats.guards import listed
from kronbench.formats.options import Options
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.stamps import MONTH_NAME, TIME_NAME, YEARS, is_clock, is_stamp, stamp_in
from kronbench.formats.tables.year_counts import LAST_COUNT, LETTER

Columns = Sequence[Sequence[str]]
# The parts that some tables keep as numbers in columns of their own, and what their headers call them.
PARTS = {
    "year": "year|yr|yyyy|yy|jahr|jaar|ann[e\xe9]e|a[n\xf1]o|anno",
    "month": "month|mon|mo|mm|monat|maand|mois|m[e\xea]se?",
    "day": "day|dy|dd|da|tag|dag|jour|d[i\xed]a|giorno",
    "day of year": "doy|jday|day[ _]?of[ _]?year|julian[ _]?day",
    "year of weeks": "(iso|mmwr|epi)[ _]?year",
    "week": "(iso|mmwr|epi)?[ _]?week[ _]?(no|num|number|of[ _]?year)?|wk|woy|(?-i:KW)|woche|semaine|semana",
    "quarter": "quarter|qtr|quartal|trimestre",
    "hour": "hour([ _]?(ending|beginning|of[ _]day))?|he|hr|hh|hhmm|hrmn|time|stunde|uur|heure|h?ora",
    "minute": "minute|min|mn|mm|minuto",
    "second": "second|sec|ss|sekunde",
    "millisecond": "milliseconds?|msec|ms",
}
# The values by which those parts are known where they have no names, in the order that they then come in.
RANGES = {
    "year": YEARS,
    "month": range(1, 13),
    "day": range(1, 32),
    "hour": range(25),
    "minute": range(60),
    "second": range(61),
}
LAST_HOUR = 25  # of the day on which the clocks go back
WEEKS_IN_MONTH = 6  # at most, with the broken ones at its ends
SIX_DIGITS = re.compile(r"\d{6}")
COUNTED_TIME = re.compile(
    r"(ts?|seconds?|minutes?|hours?|days?|weeks?|months?|quarter|step)( ?[\[(].*)?", re.IGNORECASE
)


def named_columns(body: Body, names: Sequence[str], width: int, option: str) -> list[int]:
    """By name, in any case, or else by index. One name may be several, joined by commas."""
    header = [name.casefold() for name in body.header or []]
    columns = []
    for name in (part.strip() for n in names for part in ([n] if n.casefold() in header else n.split(","))):
        if name.casefold() in header:
            columns.append(header.index(name.casefold()))
        elif re.fullmatch(r"-?\d+", name) and -width <= int(name) < width:
            columns.append(int(name) % width)
        else:
            known = f", or one of {listed(body.header)}" if body.header else ""
            raise UserError(
                f"it has no column {name!r}. Set `{option}` to an index from 0 to {width - 1}{known}."
            )
    return columns


def find_time_columns(body: Body, preview: Columns, options: Options) -> dict[str, int]:
    """The column for each of "stamp", "clock", "number" and the `PARTS` that the table has."""
    names, is_needed = options.time, bool(options.time or not options.time_axis)
    columns = named_columns(body, names, len(preview), "time") if names else list(range(len(preview)))
    stamped = [column for column in columns if _mostly(is_stamp, preview[column])]
    dated = [column for column in stamped if _mostly(_has_date, preview[column])]
    # After a date, 10.00.00 is a clock. Unless it is named as a time, 200101 may be a station.
    dated = dated[:1] + [column for column in dated[1:] if not _mostly(is_clock, preview[column])]
    if body.header and not names:
        dated = [
            c for c in dated if not SIX_DIGITS.fullmatch(preview[c][0]) or TIME_NAME.search(body.name(c))
        ]
    dated.sort(key=lambda column: (is_number(preview[column][0]), len(set(preview[column])) == 1))
    numeric = [column for column in columns if _mostly(is_number, preview[column]) and column not in dated]
    months = [column for column in columns if _mostly(MONTH_NAME.fullmatch, preview[column])]

    roles = {"stamp": dated[0]} if dated else _parts(body, numeric + months, ["year", "month", "day"], -1)
    if not roles.keys() & {"stamp", "day"}:
        lettered = [column for column in columns if _mostly(LETTER.match, preview[column])]
        counted_in_year = _count_in_year(body, numeric + lettered, preview, roles)
        if "month" in roles:
            roles = counted_in_year or roles
        else:  # a year alone is a plain number
            roles = _day_of_year(body, numeric) or counted_in_year
    if not _has_clock(preview[roles["stamp"]] if "stamp" in roles else []):
        others = [column for column in stamped if column not in roles.values()]
        if clocks := [column for column in others if _mostly(is_clock, preview[column])]:
            roles["clock"] = clocks[0]
        elif roles:
            able = [column for column in numeric if _may_be_hours(preview[column])]
            roles |= _parts(body, able, ["hour"], -1)
            if "hour" in roles:
                roles |= _parts(body, numeric, ["minute", "second"], roles["hour"])
    if roles.keys() & {"stamp", "clock", "second"}:
        roles |= _parts(body, numeric, ["millisecond"], max(roles.values()))
    if names and len(columns) > max(len(roles), 1):
        roles = _in_given_order(body, roles, columns, preview)
    elif not (roles or names or body.header):
        roles = _unnamed_parts(preview)
    if roles:
        return roles
    named = columns if names else [column for column in columns if _names_time(body.name(column), column)]
    if counted := [column for column in named if column in numeric]:
        return {"number": counted[0]} if names or _runs_one_way(preview[counted[0]]) else {}
    if named and is_needed:
        raise UserError(
            f"{preview[named[0]][0]!r}, under {body.name(named[0])}, is not a time that is read. Write dates "
            f"as 2024-12-31 23:00, or set {option('time_axis')} to 0 if each row is a step."
        )
    return {}


def _day_of_year(body: Body, numeric: list[int]) -> dict[str, int]:
    roles, days = _parts(body, numeric, ["year", "day of year"], -1), _parts(body, numeric, ["day"], -1)
    has_weeks = _parts(body, numeric, ["week"], -1)  # then it is the day of the week
    if len(roles) == 1 and days.get("day") == roles["year"] + 1 and not has_weeks:  # no month lies between
        roles["day of year"] = days["day"]
    return roles if len(roles) == 2 else {}


def _count_in_year(
    body: Body, columns: list[int], preview: Columns, coarse: dict[str, int]
) -> dict[str, int]:
    """A year with its day, week or quarter, if that tells apart rows which the `coarse` parts do not."""

    def distinct(*chosen: int) -> int:
        return len(set(zip(*(preview[column] for column in chosen), strict=True)))

    for part, last in LAST_COUNT.items():
        own_year = (
            _parts(body, columns, ["year of weeks"], -1).get("year of weeks") if part == "week" else None
        )
        year = coarse.get("year") if own_year is None else own_year
        count = _parts(body, columns, [part], -1).get(part)
        if year is None or count is None:
            continue
        counts = _numbers([LETTER.sub("", cell) for cell in preview[count]])
        known = [*coarse.values()] or [year]
        is_finer = distinct(*known, count) > distinct(*known) or distinct(*known) == 1
        of_a_month = "month" in coarse and part != "day of year" and distinct(count) <= WEEKS_IN_MONTH
        is_timed_otherwise = any(
            _names_time(body.name(column), column) and _runs_one_way(preview[column])
            for column in columns
            if column not in (*known, year, count)
        )
        is_count = counts.size and np.isin(counts, range(last + 1)).all()
        if is_count and is_finer and not (of_a_month or is_timed_otherwise):
            return {"year": year, part: count}
    return {}


def _in_given_order(
    body: Body, known: dict[str, int], columns: list[int], preview: Columns
) -> dict[str, int]:
    """Of the columns that the user gave, each one that its name does not explain is the next finer part."""
    roles, told = dict(known), set(known)
    if told & {"stamp", "day of year"}:
        told |= {"year", "month", "day"}
    if told & {"clock", "week", "quarter"} or ("stamp" in roles and _has_clock(preview[roles["stamp"]])):
        told |= set(RANGES)
    finer = [part for part in RANGES if part not in told]
    for column in (column for column in columns if column not in known.values()):
        if not (finer and _mostly(is_number, preview[column])):
            raise UserError(
                f"{body.name(column)} is no part of a time that is read. Set {option('time')} to a date and "
                "a clock, or to the year, month, day, hour and minute, in that order."
            )
        roles[finer.pop(0)] = column
    return roles


def _unnamed_parts(preview: Columns) -> dict[str, int]:
    """A year, a month and so on in the first columns: as few as it takes to make the times rise."""
    parts: list[list[int]] = []
    for cells, values in zip(preview[:-1], RANGES.values(), strict=False):
        if not all(cell.isdecimal() and int(cell) in values for cell in cells):
            break
        parts.append(list(map(int, cells)))
        if len(parts) > 1 and all(before < after for before, after in pairwise(zip(*parts, strict=True))):
            return dict(zip(RANGES, range(len(parts)), strict=False))
    return {}


def _runs_one_way(cells: Sequence[str]) -> bool:
    """A column that is called time, but goes up and down, is a measurement such as a duration."""
    moves = np.sign(np.diff(_numbers(cells)))
    return bool(2 * abs(moves.sum()) >= np.count_nonzero(moves))


def _may_be_hours(cells: Sequence[str]) -> bool:
    """Hours of a day, or 130 for half past one. HR is also a heart rate, and relative humidity in French."""
    numbers = _numbers(cells)
    if (numbers <= LAST_HOUR).all():
        return True
    hours, minutes = np.divmod(numbers, 100)
    is_clock_like = (hours <= LAST_HOUR).all() and (minutes < len(RANGES["minute"])).all()
    return bool(is_clock_like and (hours.any() or _runs_one_way(cells)))


def _numbers(cells: Sequence[str]) -> np.ndarray:
    numbers = pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce")
    return numbers[~np.isnan(numbers)]


def _names_time(name: str, column: int) -> bool:
    return bool(TIME_NAME.match(name) or (column == 0 and COUNTED_TIME.fullmatch(name)))


def _mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def _has_date(cell: str) -> bool:
    return bool((found := stamp_in(cell)) and found["date"])


def _has_clock(cells: Sequence[str]) -> bool:
    """Whether dates come with a time of day. Excel gives midnight to those that have none."""
    found = [part for cell in cells if (part := stamp_in(cell))]
    return any(
        int(part["hour"] or 0) or int(part["minute"] or 0) or re.match(r"\d{9}", part["date"])
        for part in found
    )


def _parts(body: Body, columns: list[int], wanted: list[str], after: int) -> dict[str, int]:
    """Each part follows the one before it at once, since "min" or "mm" elsewhere is a measurement."""
    roles: dict[str, int] = {}
    for part in wanted:
        name = re.compile(rf"#?({PARTS[part]})( ?[\[(].*)?", re.IGNORECASE)
        found = [c for c in columns if name.fullmatch(body.name(c)) and c not in roles.values()]
        if part in ("minute", "second", "millisecond"):
            found = [column for column in found if column == after + 1]
        if not found:
            break
        roles[part] = after = found[0]
    return roles
