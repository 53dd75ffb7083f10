"""The rows that a table's copy gets for its absent times."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd

from kronbench.errors import UserError
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.channels import CALENDAR
from kronbench.formats.tables.clocks import HOUR, Times
from kronbench.formats.tables.readings import Readings
from kronbench.formats.tables.sheet import Cells
from kronbench.formats.tables.stamps import is_stamp, part_of, stamp_in
from kronbench.formats.tables.time_parts import TimeCells
from kronbench.formats.tables.times import read_times
from kronbench.formats.timeline import Timeline


def with_absent_rows(timeline: Timeline, slots: np.ndarray, stations: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's slot and station once none is absent, the old row that it is modelled on, and if it is new.

    A new row follows the old one that comes before it in the order which the file mostly keeps.
    """
    if not timeline.is_whole:
        raise UserError("its times jump too far to add a row for each. Restore each stretch on its own.")
    old = np.full((slots.max() + 1, stations.max() + 1), -1)
    old[slots, stations] = np.arange(len(slots))
    all_slots, all_stations = np.indices(old.shape).reshape(2, -1)
    rising = all_slots * (1 if np.sum(np.sign(np.diff(slots))) >= 0 else -1)
    by_station = np.count_nonzero(np.diff(stations)) < np.count_nonzero(np.diff(slots))
    order = np.lexsort((rising, all_stations) if by_station else (all_stations, rising))
    first, last = pd.Series(slots).groupby(stations).agg(["min", "max"]).to_numpy().T
    if (last - first + 1).sum() <= len(old):  # stations that follow one another keep to their own time
        order = order[((first[all_stations] <= all_slots) & (all_slots <= last[all_stations]))[order]]
    known = pd.Series(np.where(old >= 0, old, np.nan).ravel())
    order = order[np.argsort(known[order].ffill().fillna(-1).to_numpy(), kind="stable")]
    nearest = known[order].groupby(all_stations[order])
    like = nearest.ffill().fillna(nearest.bfill()).to_numpy(int)
    return all_slots[order], all_stations[order], like, old.ravel()[order] < 0


def new_cells(
    table: Readings, times: Times, new: np.ndarray, like: np.ndarray, blank: list[int]
) -> tuple[np.ndarray, list[Cells]]:
    """The wall time and the cells of each new row. It repeats its model, but for the time and the `blank`."""
    wall, told = times.spelled(new, like)
    empty = dict.fromkeys(blank, "NaN" if table.body.sheet.delimiter == " " else "")
    echoes = {column: echo for column in blank if (echo := _echo(table, column, times))}
    return wall, [
        empty | {column: echo(time, row) for column, echo in echoes.items()} | dict(cells)
        for time, row, cells in zip(pd.Index(wall), like.tolist(), told, strict=True)
    ]


def _echo(table: Readings, column: int, times: Times) -> Callable[[pd.Timestamp, int], str] | None:
    """For a column that tells the time once more: the month, a local time, the end of an interval."""
    cells, part = table.body.preview[column], table.body.called(column)
    if times.wall.dtype.kind != "M":
        return None
    if CALENDAR.fullmatch(part) or part == "quarter":
        part, width = part.replace("doy", "day_of_year"), min(map(len, cells))
        if np.array_equal(getattr(pd.DatetimeIndex(times.wall), part), table.numbers.get(column, [])):
            return lambda time, _: str(getattr(time, part)).zfill(width)
    elif all(map(is_stamp, cells)):
        role = "stamp" if is_number(cells[0]) or part_of(stamp_in(cells[0], True), "date") else "clock"
        with suppress(UserError):
            own = read_times(
                TimeCells(table.body, {role: column}, {role: table.body.cells(column)}, table.body.lines)
            )
            offsets = own.wall - times.wall
            if (
                len(np.unique(offsets % (24 * HOUR) if role == "clock" else offsets)) <= 2
            ):  # the second for summer time
                return lambda time, like: own.spell(time + offsets[like], like)[column]
    return None
