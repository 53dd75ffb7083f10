"""Which columns of a table tell the time, and which part of it each tells."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from kronbench.errors import UserError, option
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import is_number, mostly
from kronbench.formats.tables.stamps import (
    MONTH_NAME,
    TIME_NAME,
    YEARS,
    by_format,
    is_year,
    part_of,
    stamp_in,
)
from kronbench.formats.tables.year_counts import LAST_COUNT, LETTER

Roles = dict[str, int]
# The parts that some tables keep as numbers in columns of their own, and what their headers call them.
PARTS = {
    "year": "year|yr|yyyy|yy|jahr|jaar|ann[e\xe9]e|a[n\xf1]o|anno",
    "month": "month|mon|mo|mm|monat|maand|mois|m[e\xea]se?",
    "day": "day|dy|dd|da|tag|dag|jour|d[i\xed]a|giorno",
    "day of year": "doy|[jy]day|day[ _]?of[ _]?year|julian[ _]?day",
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
COUNTED_TIME = re.compile(
    r"(ts?|seconds?|minutes?|hours?|days?|weeks?|months?|quarter|step|visit|wave)( ?[\[(].*)?", re.IGNORECASE
)
CLOCK_NAME = re.compile(r"(time|hour)(_|$)")
EVENT_NAME = re.compile(r"max|minimum|(t|of_)min|peak|gust|sunrise|sunset")  # its time is a reading
BEFORE_DATES = re.compile(r"(1899-12-3[01]|190[04]-01-01)[T ].*")  # a spreadsheet's clock, as R saves it


def find_time_columns(body: Body) -> Roles:
    """The column for each of "stamp", "clock", "number" and the `PARTS` that the table has."""
    options, preview = body.options, body.preview
    columns = body.named(options.time, "time") or list(range(body.width))
    if options.time_format:
        return _formatted(body, columns, options.time_format)

    dated, clocks = _dates_and_clocks(body, columns)
    numeric = [column for column in _mostly(body, columns, is_number) if column not in dated]
    months = _mostly(body, columns, re.compile(MONTH_NAME, re.IGNORECASE).fullmatch)

    roles = {"stamp": dated[0]} if dated else _parts(body, numeric + months, ["year", "month", "day"])
    if not roles.keys() & {"stamp", "day"}:
        counted = _count_in_year(body, numeric + _mostly(body, columns, LETTER.match), roles)
        roles = (counted or roles) if "month" in roles else (_day_of_year(body, numeric) or counted)
    if not _has_clock(body, roles):
        hours = [c for c in numeric if _may_be_hours(preview[c]) and _is_finer(body, roles, c)]
        if clocks := [c for c in clocks if c not in roles.values() and _is_finer(body, roles, c)]:
            roles["clock"] = clocks[0]
            _refuse_parted_clock(body, clocks[0])
        elif roles and (hour := _parts(body, hours, ["hour"])):
            roles |= hour | _parts(body, numeric, ["minute", "second"], hour["hour"])
    if roles.keys() & {"stamp", "clock", "second"}:
        finest = _parts(body, numeric, ["millisecond"], max(roles.values()))
        roles |= {part: column for part, column in finest.items() if _is_finer(body, roles, column)}
    if options.time and len(columns) > max(len(roles), 1):
        return _in_given_order(body, roles, columns)
    if roles or (not (options.time or body.header) and (roles := _unnamed_parts(preview))):
        return roles
    named = columns if options.time else [column for column in columns if _names_time(body, column)]
    if numbers := [column for column in named if column in numeric]:
        return {"number": numbers[0]} if options.time or _runs_one_way(preview[numbers[0]]) else {}
    if named and (options.time or not (options.time_axis or options.subject)):
        raise UserError(
            f"{preview[named[0]][0]!r}, under {body.name(named[0])}, is not a time that is read. Give its "
            f"form as {option('time_format')}, or set {option('time_axis')} to 0 if each row is a step."
        )
    return {}


def _mostly(body: Body, columns: list[int], test: Callable[[str], object]) -> list[int]:
    return [c for c in columns if mostly(test, body.preview[c][:: len(body.preview[c]) // 20 + 1])]


def _distinct(body: Body, *columns: int) -> int:
    return len(set(zip(*(body.preview[column] for column in columns), strict=True)))


def _dates_and_clocks(body: Body, columns: list[int]) -> tuple[list[int], list[int]]:
    """The columns of each, the likeliest first."""
    preview, undated = body.preview, _mostly(body, columns, BEFORE_DATES.fullmatch)
    dated = _mostly(body, columns, lambda cell: part_of(stamp_in(cell), "date"))
    clocks = _mostly(body, columns, lambda cell: stamp_in(cell) and not part_of(stamp_in(cell, True), "date"))
    dated = [column for column in dated if column not in undated] or dated
    dated = dated[:1] + [c for c in dated[1:] if c not in clocks]  # after a date, 10.00.00 is a clock
    if body.header and not body.options.time:
        # Unless it is named as a time, 200101 may be a station, and a lone date beside years is an edition's.
        has_years = any(
            _names_time(body, c) and _distinct(body, c) > 1 for c in _mostly(body, columns, is_year)
        )
        doubtful = (
            c
            for c in dated
            if re.fullmatch(r"\d{6}", preview[c][0]) or (has_years and _distinct(body, c) == 1)
        )
        dated = sorted({*dated} - {c for c in doubtful if not TIME_NAME.search(body.name(c))})
        _refuse_tables_side_by_side(body, dated)
    return sorted(dated, key=lambda c: (is_number(preview[c][0]), _distinct(body, c) == 1)), clocks + undated


def _refuse_tables_side_by_side(body: Body, dated: list[int]) -> None:
    for one, other in combinations(dated, 2):
        is_twin = (
            re.sub(r"_\d+$", "", body.called(one)) == re.sub(r"_\d+$", "", body.called(other)) != "column"
        )
        pairs = zip(body.preview[one], body.preview[other], strict=True)
        if is_twin and other > one + 1 and any(left != right for left, right in pairs if right):
            raise UserError(
                f"columns {one} and {other} hold different times, as tables side by side do. Set "
                f"{option('time')} to one of them, and {option('columns')} to its readings."
            )


def _refuse_parted_clock(body: Body, clock: int) -> None:
    if clock + 1 < body.width and {cell.upper() for cell in body.preview[clock + 1]} == {"AM", "PM"}:
        raise UserError(
            f"AM and PM stand apart from its clock. Give the form of its times as {option('time_format')}, "
            "such as '%m/%d/%Y %I:%M %p'."
        )


def _is_finer(body: Body, coarse: Roles, column: int) -> bool:
    """Whether it is part of each row's time. A humidity called HR, or the time of sunrise, is a reading."""
    if body.options.time or not (coarse and body.header) or _distinct(body, column) == 1:
        return True
    tells_apart = _distinct(body, *coarse.values(), column) > _distinct(body, *coarse.values())
    return bool(tells_apart or CLOCK_NAME.match(body.called(column))) and not EVENT_NAME.search(
        body.called(column)
    )


def _formatted(body: Body, columns: list[int], form: str) -> Roles:
    """The columns that the user gave, or else the first few in a row that fit the format."""
    sizes = range(1, form.count(" ") + 2)
    runs = [columns] if body.options.time else [columns[at : at + size] for at in columns for size in sizes]
    for run in runs:
        cells = [" ".join(row) for row in zip(*(body.preview[column] for column in run), strict=True)]
        if by_format(pa.array(cells), form).notna().mean() > 0.5:
            return {f"part {at}": column for at, column in enumerate(run)}
    example = " ".join(body.preview[column][0] for column in runs[0])
    raise UserError(
        f"no column fits the {option('time_format')} {form}. Line {body.lines[0]} has {example!r}."
    )


def _day_of_year(body: Body, numeric: list[int]) -> Roles:
    roles, days = _parts(body, numeric, ["year", "day of year"]), _parts(body, numeric, ["day"])
    has_weeks = _parts(body, numeric, ["week"])  # then it is the day of the week
    if len(roles) == 1 and days.get("day") == roles["year"] + 1 and not has_weeks:  # no month lies between
        roles["day of year"] = days["day"]
    return roles if len(roles) == 2 else {}


def _count_in_year(body: Body, columns: list[int], coarse: Roles) -> Roles:
    """A year with its day, week or quarter, if that tells apart rows which the `coarse` parts do not."""
    for part, last in LAST_COUNT.items():
        own_year = _parts(body, columns, ["year of weeks"]) if part == "week" else {}
        year, count = (
            own_year.get("year of weeks", coarse.get("year")),
            _parts(body, columns, [part]).get(part),
        )
        if year is None or count is None:
            continue
        counts = _numbers([LETTER.sub("", cell) for cell in body.preview[count]])
        known = [*coarse.values()] or [year]
        is_count = counts.size and np.isin(counts, range(last + 1)).all()
        is_finer = _distinct(body, *known, count) > _distinct(body, *known) or _distinct(body, *known) == 1
        of_a_month = "month" in coarse and part != "day of year" and _distinct(body, count) <= WEEKS_IN_MONTH
        others = (column for column in columns if column not in (*known, year, count))
        is_timed = any(_names_time(body, column) and _runs_one_way(body.preview[column]) for column in others)
        if is_count and is_finer and not (of_a_month or is_timed):
            return {"year": year, part: count}
    return {}


def _in_given_order(body: Body, known: Roles, columns: list[int]) -> Roles:
    """Of the columns that the user gave, each one that its name does not explain is the next finer part."""
    told = {*known, *(("year", "month", "day") if known.keys() & {"stamp", "day of year"} else ())}
    is_whole = told & {"clock", "week", "quarter"} or _has_clock(body, known)
    finer = [part for part in RANGES if part not in told and not is_whole]
    rest = [column for column in columns if column not in known.values()]
    if odd := rest[len(finer) :] + [column for column in rest if not mostly(is_number, body.preview[column])]:
        raise UserError(
            f"{body.name(odd[0])} is no part of a time that is read. Set {option('time')} to a date and a "
            "clock, or to the year, month, day, hour and minute, in that order; or set "
            f"{option('time_format')}."
        )
    return known | dict(zip(finer, rest, strict=False))


def _unnamed_parts(preview: Sequence[Sequence[str]]) -> Roles:
    """A year, a month and so on in the first columns: as few as make the times rise."""
    leading = preview[:-1][: len(RANGES) + 1]
    table = pd.DataFrame(dict(enumerate(leading))).apply(pd.to_numeric, errors="coerce")
    if table.shape[1] > 3 and table[0].isin(YEARS).all():
        dates = pd.to_datetime({"year": table[0], "month": table[2], "day": table[3]}, errors="coerce")
        table = table.drop(columns=[1] if (dates.dt.day_of_year == table[1]).all() else [])
    for count, (column, values) in enumerate(zip(table, RANGES.values(), strict=False), 1):
        if not table[column].isin(values).all():
            break
        starts = (0, 1) if count > 2 else (0,)  # the years of a typical year do not rise
        orders = (pd.MultiIndex.from_frame(table.iloc[:, start:count]) for start in starts)
        if count > 1 and any(rows.is_unique and rows.is_monotonic_increasing for rows in orders):
            # A day of the year and an hour, in the first days of January, never reach the end of a "month".
            is_calendar = count < 3 or table.iloc[:, 1].nunique() == 1 or table.iloc[:, 2].max() > LAST_HOUR
            roles = dict(zip(RANGES, table.columns[:count], strict=False))
            return roles if is_calendar or len(table) < 24 else {}
    return {}


def _runs_one_way(cells: Sequence[str]) -> bool:
    """A column that is called time, but goes up and down, is a measurement such as a duration."""
    moves = np.sign(np.diff(_numbers(cells)))
    return bool(2 * abs(moves.sum()) >= np.count_nonzero(moves))


def _may_be_hours(cells: Sequence[str]) -> bool:
    """Hours of a day, or 130 for half past one. HR is also a heart rate, and relative humidity in French."""
    hours, minutes = np.divmod(numbers := _numbers(cells), 100)
    is_hhmm = (hours <= LAST_HOUR).all() and (minutes < 60).all() and (hours.any() or _runs_one_way(cells))
    return bool((numbers <= LAST_HOUR).all() or is_hhmm)


def _numbers(cells: Sequence[str]) -> np.ndarray:
    numbers = pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce")
    return numbers[np.isfinite(numbers)]


def _names_time(body: Body, column: int) -> bool:
    may_count = column == 0 or body.options.subject
    return bool(
        TIME_NAME.match(body.name(column)) or (may_count and COUNTED_TIME.fullmatch(body.name(column)))
    )


def _has_clock(body: Body, roles: Roles) -> bool:
    """Whether the dates come with a time of day. Excel gives midnight to those that have none."""
    stamps = map(stamp_in, body.preview[roles["stamp"]] if "stamp" in roles else ())
    clocks = ((part_of(stamp, "hour") + part_of(stamp, "minute"), part_of(stamp, "date")) for stamp in stamps)
    return any(clock.strip("0") or re.match(r"\d{9}", date) for clock, date in clocks)


def _parts(body: Body, columns: list[int], wanted: list[str], after: int = -1) -> Roles:
    """Each part follows the one before it at once, since "min" or "mm" elsewhere is a measurement."""
    roles: Roles = {}
    for part in wanted:
        name = re.compile(rf"#?({PARTS[part]})( ?[\[(].*)?", re.IGNORECASE)
        found = [c for c in columns if name.fullmatch(body.name(c)) and c not in roles.values()]
        if part in ("minute", "second", "millisecond"):
            found = [column for column in found if column == after + 1]
        if not found:
            break
        roles[part] = after = found[0]
    return roles
