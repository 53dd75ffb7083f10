"""A table as a series: its times, its channels, and the text that is left alone."""

from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from kronbench.errors import UserError, option
from kronbench.formats.guards import FLOAT_BYTES, check_size, listed
from kronbench.formats.layout import SeriesLayout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, series_of
from kronbench.formats.tables.across import has_times_across, read_across
from kronbench.formats.tables.body import PREVIEW, Body
from kronbench.formats.tables.file import TableFile
from kronbench.formats.tables.new_rows import Rows, new_rows
from kronbench.formats.tables.readings import Readings
from kronbench.formats.tables.stations import (
    between_steps,
    codes_of,
    find_keys,
    joined_stations,
    lay_out_rows,
)
from kronbench.formats.tables.time_columns import find_time_columns, named_columns
from kronbench.formats.tables.times import Times
from kronbench.formats.timeline import Timeline, steps_only


def read_table_series(body: Body, options: Options) -> Source | None:
    """None if the table has no times, and need not be a series."""
    first = [cells for _, cells in islice(body.rows(), PREVIEW)]
    if not first:
        raise UserError("it holds no rows of numbers.")
    width = max(len(body.header or []), Counter(map(len, first)).most_common(1)[0][0])
    body = body if body.header else body.with_commented_header(width)
    if options.time_axis in [("1",), ("-1",)]:
        return read_across(body, width, options)
    if options.time_axis not in [(), ("0",)]:
        raise UserError(
            f"{option('time_axis')} is 0 for a table whose rows are steps, or 1. To name a column, set "
            f"{option('time')}."
        )
    preview = list(zip(*((cells + [""] * width)[:width] for cells in first), strict=True))
    roles = find_time_columns(body, preview, options)
    if not (roles or options.time_axis):
        if has_times_across(body):
            return read_across(body, width, options)
        if options.series:
            raise UserError(
                f"no time column is found. Set {option('time')} to it, or {option('time_axis')} to 0 if "
                "each row is a step."
            )
        return None

    is_timed = bool(roles) and bool(options.time or not options.time_axis)
    table = Readings.of(body, width, roles, is_timed)
    keys, times = named_columns(body, options.channel, width, "channel"), None
    if is_timed:
        table = table.without_copies()
        times = _times(table)
        if (events := between_steps(table, times.values)).any():
            table = table.without(events, "hold no reading and lie between the steps. They are left alone")
            times = _times(table)
        keys = keys or find_keys(table, times.values)
    stations = codes_of(table.columns, keys)
    if times:
        timeline, slots = lay_out_rows(times.values, stations, table.lines)
    else:
        slots = pd.Series(stations).groupby(stations).cumcount().to_numpy()
        timeline = steps_only(slots.max() + 1)
    rows = Rows(slots, stations, np.arange(len(slots)), np.zeros(len(slots), bool))
    return _source(
        table, keys, timeline, rows.completed(timeline) if options.add_rows and times else rows, times
    )


def _times(table: Readings) -> Times:
    cells = {role: table.columns[column] for role, column in table.roles.items()}
    name = table.body.name(min(table.roles.values()))
    return Times(table.roles, cells, table.lines.tolist(), table.decimal, table.body.options.day_first, name)


def _source(table: Readings, keys: list[int], timeline: Timeline, rows: Rows, times: Times | None) -> Source:
    body, stations = table.body, codes_of(table.columns, keys)
    channels = table.channels(keys, stations)
    shape = (len(timeline.times), stations.max() + 1, len(channels))
    check_size(shape, FLOAT_BYTES)
    values = np.column_stack(list(channels.values()))[rows.like]
    values[rows.is_new] = np.nan
    lines = np.maximum.accumulate(np.where(rows.is_new, body.start, table.lines[rows.like]))
    row_names = {"time": timeline.times[rows.slots]}
    row_names |= {body.name(key): np.array(table.columns[key], object)[rows.like] for key in keys}
    file = TableFile(
        body,
        values,
        lines,
        list(channels),
        table.decimal,
        are_channels=True,
        row_names=row_names,
        copies=table.copies,
    )

    used = {*channels, *keys, *table.roles.values()}
    others = [column for column, cells in enumerate(table.columns) if column not in used and any(cells)]
    if times and rows.is_new.any():
        file.new_rows = new_rows(table, times, timeline, rows, list(channels), others)
    if (remarks := table.remarks(list(channels))) is not None:
        file.remarks = remarks[rows.like] & ~rows.is_new[:, None]

    places = np.full(shape, -1)
    places[rows.slots, rows.stations] = np.arange(values.size).reshape(values.shape)
    names = table.channel_names(keys, stations, list(channels))
    layout = SeriesLayout(places.reshape(len(places), -1), (len(names),), timeline)
    said = f"{body.sheet.place}{len(table.lines):,} rows from line {table.lines[0]}"
    said += f", a series of {len(names)} channel(s)"
    if keys:
        said += f" by {listed(map(body.name, keys))}"
    if times:
        said += f", timed by {listed(map(body.name, table.roles.values()))}"
    if others:
        said += f", leaving {listed(map(body.name, others), 6)} alone"
    data = series_of(layout.arrange(values), timeline.times, names, said)
    if body.units:
        units = dict(enumerate(body.units))
        data.coords["unit"] = "channel", [units.get(column, "") for column in channels] * shape[1]
    return Source(file, layout, data, table.notes + timeline.notes + ([] if keys else joined_stations(table)))
