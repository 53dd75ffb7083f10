"""The rows that a table's copy gets for its absent times."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kronbench.errors import UserError
from kronbench.formats.guards import FLOAT_BYTES, check_size
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.readings import CALENDAR, Readings
from kronbench.formats.tables.sheet import NewRow
from kronbench.formats.tables.stamps import is_clock, is_stamp
from kronbench.formats.tables.times import Times
from kronbench.formats.timeline import Timeline

Echo = Callable[[np.datetime64, int], str]  # a cell's text at a new time, in the style of an old row


@dataclass(frozen=True)
class Rows:
    """Where each row of the copy lies in the series. In a wide table all are of station 0."""

    slots: np.ndarray
    stations: np.ndarray
    like: np.ndarray  # the file's row that it is, or that it is modelled on
    is_new: np.ndarray

    def completed(self, timeline: Timeline) -> "Rows":
        if not timeline.is_whole:
            raise UserError(
                "its times jump by too many steps to add a row for each. Restore each stretch on its own."
            )
        check_size((len(timeline.times), self.stations.max() + 1), FLOAT_BYTES)
        slots, stations, old = _with_absent_rows(self.slots, self.stations)
        nearest = pd.Series(np.where(old >= 0, old, np.nan)).groupby(stations)
        return Rows(slots, stations, nearest.ffill().fillna(nearest.bfill()).to_numpy(int), old < 0)


def new_rows(
    table: Readings, times: Times, timeline: Timeline, rows: Rows, channels: list[int], others: list[int]
) -> dict[int, NewRow]:
    """A new row tells its time and repeats what describes its station, but no flag, remark or count."""
    stations = np.empty(len(table.lines), int)
    stations[rows.like] = rows.stations
    varying = [column for column in others if not table.describes_station(column, stations)]
    blank = dict.fromkeys(channels + varying, "NaN" if table.body.sheet.delimiter == " " else "")
    echoes = {column: echo for column in varying if (echo := _echo(table, column, times))}
    made = {}
    for row in np.flatnonzero(rows.is_new).tolist():
        time, like = timeline.times[rows.slots[row]], rows.like[row]
        cells = times.spell(time, like) | {column: echo(time, like) for column, echo in echoes.items()}
        made[row] = NewRow(int(table.lines[like]), blank | cells)
    return made


def _echo(table: Readings, column: int, times: Times) -> Echo | None:
    """For a column that tells the time once more: the month, a local time, the end of an interval."""
    cells, part = table.columns[column], table.body.name(column).lower()
    if times.values.dtype.kind != "M":
        return None
    if (CALENDAR.fullmatch(part) or part == "quarter") and all(map(str.isdecimal, cells)):
        part, width = part.replace("doy", "day_of_year"), min(map(len, cells))
        if np.array_equal(getattr(pd.DatetimeIndex(times.values), part), list(map(int, cells))):
            return lambda time, _: str(getattr(pd.Timestamp(time), part)).zfill(width)
    elif all(map(is_stamp, cells)):
        role = "clock" if is_clock(cells[0]) and not is_number(cells[0]) else "stamp"
        own = Times({role: column}, {role: cells}, times.lines, times.decimal, times.day_first)
        with suppress(UserError):
            offsets = own.values - times.values
            if role == "clock" or len(np.unique(offsets)) <= 2:  # the second for summer time
                return lambda time, like: own.spell(time + offsets[like], like)[column]
    return None


def _with_absent_rows(slots: np.ndarray, stations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slot and station of each row once none is absent, and the old row that it is, or else -1.

    A new row follows the old one that comes before it in the order which the file mostly keeps.
    """
    old = np.full((slots.max() + 1, stations.max() + 1), -1)
    old[slots, stations] = np.arange(len(slots))
    all_slots, all_stations = np.indices(old.shape).reshape(2, -1)
    rising = 1 if np.sum(np.sign(np.diff(slots))) >= 0 else -1
    by_station = np.count_nonzero(np.diff(stations)) < np.count_nonzero(np.diff(slots))
    order = np.lexsort(
        (rising * all_slots, all_stations) if by_station else (all_stations, rising * all_slots)
    )
    olds = old.ravel()[order]
    follows = pd.Series(olds).where(olds >= 0).ffill().fillna(-1).to_numpy()
    order = order[np.argsort(follows, kind="stable")]
    return all_slots[order], all_stations[order], old.ravel()[order]
