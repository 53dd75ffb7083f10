"""A table as a series: its times, its channels, and the text that is left alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from kronbench.errors import UserError, option
from kronbench.formats.guards import FLOAT_BYTES, check_size
from kronbench.formats.layout import SeriesLayout
from kronbench.formats.source import Source, distinct, series_of
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import firsts, is_number, mostly
from kronbench.formats.tables.channels import counts_rows, describes_station, find_channels
from kronbench.formats.tables.clocks import Times
from kronbench.formats.tables.new_rows import new_cells, with_absent_rows
from kronbench.formats.tables.readings import Readings, untimed_rows
from kronbench.formats.tables.stamps import is_stamp, is_year
from kronbench.formats.tables.stations import FEW, between_steps, find_keys, lay_out_rows, repeats
from kronbench.formats.tables.time_columns import find_time_columns
from kronbench.formats.tables.time_parts import TimeCells
from kronbench.formats.tables.times import read_times
from kronbench.formats.timeline import Timeline, lay_out, steps_only


def read_table_series(body: Body) -> Source | None:
    """None if the table has no times."""
    options = body.options
    if options.time_axis not in [(), ("0",), ("1",), ("-1",)]:
        raise UserError(
            f"{option('time_axis')} is 0 for a table whose rows are steps, or 1. To name a column, set "
            f"{option('time')}."
        )
    if options.time_axis not in [(), ("0",)]:
        return _across(body)
    if not ((roles := find_time_columns(body)) or options.time_axis):
        names = [name for name in body.header if name]
        return _across(body) if names[2:] and mostly(lambda n: is_stamp(n) or is_year(n), names) else None
    keys = body.named(options.channel, "channel")
    if options.time_axis and not options.time:
        table = Readings.of(untimed_rows(body), roles)
        slots = pd.Series(stations := table.codes(keys)).groupby(stations).cumcount().to_numpy()
        return _source(table, keys, steps_only(slots.max() + 1), slots, None)
    table, times = _without_copies_and_events(Readings.of(body, roles).timed())
    keys = keys or find_keys(table, times.values)
    times = times.across_changes(stations := table.codes(keys))
    if not options.add_rows:  # give back what the text took, before the grid needs as much
        table.told.clear()
        pa.default_memory_pool().release_unused()
    return _source(table, keys, *lay_out_rows(table, times.values, stations), times)


def _source(
    table: Readings, keys: list[int], timeline: Timeline, slots: np.ndarray, times: Times | None
) -> Source:
    body, stations = table.body, table.codes(keys)
    channels = find_channels(table, keys, stations)
    check_size(shape := (len(timeline.times), stations.max() + 1, len(channels)), FLOAT_BYTES)
    file, others = table.file(channels, keys), table.left_alone(channels + keys)
    names = table.names(keys, stations)
    if len(channels) > 1 or not keys:
        names = [f"{place} {body.name(column)}".strip() for place in names or [""] for column in channels]
    shown = slots if not times else times.values if times.is_utc else times.wall
    file.row_names = {"time": shown} | file.row_names
    if body.options.add_rows and times:
        blank = channels + [column for column in others if not describes_station(table, column, stations)]
        slots, stations, like, is_new = with_absent_rows(timeline, slots, stations)
        file, new = file.taking(like, is_new), timeline.times[slots[is_new]]
        wall, file.new_cells = new_cells(table, times, new, like[is_new], blank)
        file.row_names["time"][is_new] = new if times.is_utc else wall
    places = np.full(shape, -1, np.int32)
    places[slots, stations] = np.arange(file.values.size, dtype=np.int32).reshape(file.values.shape)
    layout = SeriesLayout(places.reshape(len(places), -1), (len(names),), timeline)
    said = f"{body.place}, a series of {len(names)} channel(s){table.described(keys, others, bool(times))}"
    data = series_of(layout.arrange(file.values), timeline.times, distinct(names), said)
    if body.units:
        data.coords["unit"] = "channel", ["".join(body.units[c : c + 1]) for c in channels] * shape[1]
    return Source(file, layout, data, [*table.all_notes(), *(times.notes if times else ()), *timeline.notes])


def _without_copies_and_events(table: Readings) -> tuple[Readings, Times]:
    """A copy repeats an earlier row, as where two downloads overlap. An event is a logger's message."""
    body, times, one = table.body, table.times(), table.codes([])
    measured = find_channels(table, body.named(body.options.channel, "channel"), one)
    is_read = np.any([~np.isnan(table.numbers[column]) for column in measured], axis=0)
    of_messages = table.is_odd[~is_read].any(axis=0)
    of_messages[of_messages] = table.is_empty[:, of_messages][is_read].all(axis=0)
    table.messages.update(np.compress(of_messages, table.columns).tolist())
    # In a long table, a station's remark on its gap stands beside the others' readings.
    has_message = table.is_odd[:, of_messages].sum(axis=1) > 0
    if has_message.any() and repeats(times.values[is_read], one[is_read]).sum() > FEW * len(one):
        has_message[:] = False
    is_copy, is_event = np.zeros(len(one), bool), between_steps(times.values, is_read, has_message)
    if repeats(times.values, one).any() and table.roles.keys() != {"clock"}:  # a clock alone repeats each day
        codes = table.codes([column for column in range(body.width) if not counts_rows(table, column)])
        originals = body.rows[firsts(codes)[codes]]
        is_copy = is_read & (originals != body.rows)
        table.copies.update(zip(body.rows[is_copy].tolist(), originals[is_copy].tolist(), strict=True))
    kept = table.without(is_copy, "repeat earlier lines, and get the same fills")
    kept = kept.without(is_event[~is_copy], "hold no reading and are no steps. They are left alone")
    return kept, times if kept is table else kept.times()


def _across(body: Body) -> Source:
    """The times are the dates or numbers in the header. Without any, each column of numbers is a step."""
    if body.options.add_rows or body.options.time:
        raise UserError(
            f"{option('time')} and {option('add_rows')} are for a table whose times run down its rows."
        )
    timeline = None
    for role, is_time in [("stamp", is_stamp), ("number", is_number)]:
        if not timeline and len(timed := [c for c, name in enumerate(body.header) if is_time(name)]) > 1:
            cells, lines = pa.array([body.header[c] for c in timed]), np.full(len(timed), body.lines[0] - 1)
            timeline = lay_out(read_times(TimeCells(body, {role: 0}, {role: cells}, lines)).values)
            body = replace(body, options=replace(body.options, columns=tuple(body.header[c] for c in timed)))
    table = Readings.of(body, {})
    columns = find_channels(table, [], table.codes([]))
    texts = [column for column in table.odd if column not in table.numbers]
    file, rows = table.file(columns, []), np.arange(len(body.rows))
    names = distinct(table.names(texts, rows) or list(map(str, rows)))
    file.row_names, file.can_add_rows, file.are_channels = {"channel": np.array(names, object)}, False, False
    layout = SeriesLayout.along([1], file.values.shape, timeline := timeline or steps_only(len(columns)))
    said = f"{body.place}, a series of {len(names)} channel(s), one a row"
    said += table.described([], table.left_alone(columns + texts), False)
    data = series_of(layout.arrange(file.values), timeline.times, names, said)
    return Source(file, layout, data, timeline.notes)
