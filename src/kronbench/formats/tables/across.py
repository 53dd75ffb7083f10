"""A table whose times run across its header, with a row for each channel."""

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats.layout import SeriesLayout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, distinct, series_of
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.file import TableFile
from kronbench.formats.tables.readings import Readings
from kronbench.formats.tables.stamps import YEARS, is_stamp
from kronbench.formats.tables.times import Times
from kronbench.formats.timeline import lay_out, steps_only


def has_times_across(body: Body) -> bool:
    """Whether most names in the header are dates or years."""
    names = list(filter(None, body.header or []))
    times = [name for name in names if is_stamp(name) or (name.isdecimal() and int(name) in YEARS)]
    return 2 * len(times) > len(names) > 2


def read_across(body: Body, width: int, options: Options) -> Source:
    """The times are the dates or numbers in the header. Without any, each column of numbers is a step."""
    if options.add_rows or options.time:
        raise UserError(
            f"{option('time')} and {option('add_rows')} are for a table whose times run down its rows."
        )
    table, header = Readings.of(body, width, {}, is_timed=False), body.header or []
    kept = np.array([any(cells) for cells in zip(*table.columns, strict=True)])
    columns, timeline = table.numeric, steps_only(len(table.numeric))
    for role, is_time in [("stamp", is_stamp), ("number", is_number)]:
        if len(timed := [column for column, name in enumerate(header) if is_time(name)]) > 1:
            cells = [header[column] for column in timed]
            times = Times(
                {role: 0}, {role: cells}, [body.start] * len(cells), table.decimal, options.day_first
            )
            columns, timeline = timed, lay_out(times.values)
            break
    values = np.column_stack([table.numbers(column) for column in columns])[kept]
    file = TableFile(body, values, table.lines[kept], columns, table.decimal, are_channels=False)
    file.can_add_rows = False
    if (remarks := table.remarks(columns)) is not None:
        file.remarks = remarks[kept]
    labels = [np.array(table.columns[column])[kept] for column in table.texts if column not in columns]
    names = distinct(
        [" ".join(filter(None, parts)) for parts in zip(*labels, strict=True)]
        or list(map(str, range(len(values))))
    )
    file.row_names["channel"] = np.array(names, object)
    layout = SeriesLayout.along([1], values.shape, timeline)
    said = f"{body.sheet.place}a series of {len(names)} channel(s), one a row from line {table.lines[0]}"
    return Source(
        file, layout, series_of(layout.arrange(values), timeline.times, names, said), timeline.notes
    )
