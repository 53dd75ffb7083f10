"""The time of each row of a table, from the columns that tell it, and those columns' text for a new time."""

from contextlib import suppress
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError, option
from kronbench.formats.tables.cells import FALLBACK, Precision, fits
from kronbench.formats.tables.clocks import Times, irregularity, past_midnight
from kronbench.formats.tables.stamps import YEARS, by_format
from kronbench.formats.tables.time_parts import TimeCells
from kronbench.formats.tables.year_counts import check_weeks, in_one_cell

RUN_TOGETHER = {"%y%m%d": 6, "%H%M%S": 6, "%H%M": 4}  # dates and clocks that look like numbers: their digits


def read_times(told: TimeCells) -> Times:
    if form := told.body.options.time_format:
        times = by_format(pc.binary_join_element_wise(*told.cells.values(), " "), form)
        return Times(times.to_numpy(), partial(_formatted, [*told.roles.values()], form))
    if len(told.roles) > 1 or "clock" in told.roles:
        return told.joined()
    ((role, column),), (cells,) = told.roles.items(), told.cells.values()
    if role == "stamp":
        with suppress(pa.ArrowInvalid):  # rising ISO 8601 without a zone needs no closer look
            if ((wall := cells.cast(pa.timestamp("us")).to_numpy())[1:] >= wall[:-1]).all():
                return Times(wall, told.spell)
    numbers = _from_numbers(told, cells, column) if role == "number" else None
    if counted := in_one_cell(cells, told.body.name(column)):
        part, dates, spell = counted
        is_better = numbers and part and irregularity(dates).steps < irregularity(numbers.wall).steps
        if is_better or (not numbers and part == "week" and "-" in cells[0].as_py()):
            if part == "week":
                check_weeks(dates, told.lines)
            return Times(dates, lambda time, _: {column: spell(time)})
        if numbers and not part and not _is_date_or_clock(numbers.wall):
            raise UserError(
                f"its times, such as {cells[-1]}, look like a year and a count that starts anew, but not of "
                f"months, weeks or days. Set {option('time_format')}, or {option('time_axis')} to 0 if each "
                "row is a step."
            )
    return numbers or told.joined()


def _from_numbers(told: TimeCells, cells: pa.Array, column: int) -> Times:
    """Plain numbers, unless they are more regular as dates or clocks: 105950 is followed by 110000."""
    numbers, mark = told.numbers["number"], told.body.notation.decimal
    precision = cache(lambda: Precision.of(cells.unique().to_pylist()) or FALLBACK)
    best = Times(numbers, lambda time, _: {column: precision().spell(time).replace(".", mark)})
    if not irregularity(numbers).odd or not fits(cells, r"\d{1,6}").all() or np.isin(numbers, YEARS).all():
        return best
    for form, digits in RUN_TOGETHER.items():
        times = by_format(padded := pc.utf8_lpad(cells, digits, "0"), form)
        if not times.hasnans and times.strftime(form).tolist() == padded.to_pylist():
            seconds = (times - times.normalize()).total_seconds().to_numpy()
            wall = past_midnight(seconds) if "%H" in form else times.to_numpy()
            if irregularity(wall).steps < irregularity(best.wall).steps:
                best = Times(wall, partial(_run_together, column, form, told.widths["number"][0]))
    return best


def _is_date_or_clock(times: np.ndarray) -> bool:
    """Seconds that stop well short of each minute's end are no clock's."""
    if times.dtype.kind != "M":
        return False
    odd, _, step = irregularity(times)
    return not (odd and step == 1 and pd.DatetimeIndex(times).second.max() < 55)


def _formatted(columns: list[int], form: str, time: pd.Timestamp, _: int) -> dict[int, str]:
    texts = time.tz_localize("UTC").strftime(form).rsplit(" ", len(columns) - 1)
    return dict(zip(columns, texts, strict=True))


def _run_together(column: int, form: str, width: int, time: pd.Timestamp, _: int) -> dict[int, str]:
    return {column: time.strftime(form).lstrip("0").zfill(width)}
