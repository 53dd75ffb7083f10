"""A long table of subjects and their visits, as a stack of (subject, visit, measurement)."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kronbench.formats.guards import FLOAT_BYTES, check_size
from kronbench.formats.layout import Layout
from kronbench.formats.source import Source, distinct, stack_of
from kronbench.formats.tables.body import Body
from kronbench.formats.tables.channels import find_channels
from kronbench.formats.tables.readings import Readings
from kronbench.formats.tables.stations import repeats
from kronbench.formats.tables.time_columns import find_time_columns

SCHEDULED = 1.5  # with at most this many times for each visit of the longest record, all keep one schedule


@dataclass(frozen=True)
class PanelLayout(Layout):
    indices: np.ndarray = field(kw_only=True)  # into the stored numbers; -1 where there was no visit

    def arrange(self, stored: np.ndarray) -> np.ndarray:
        return np.where(self.indices < 0, np.nan, stored.ravel()[self.indices])

    def places(self, stored: tuple[int, ...]) -> np.ndarray:
        return self.indices


def read_panel(body: Body) -> Source:
    """Visits line up by their time if the subjects keep one schedule, and else by their number."""
    keys, roles = body.named(body.options.subject, "subject"), find_time_columns(body)
    table = Readings.of(body, roles).timed() if roles else Readings.of(body, roles)
    body, subjects = table.body, table.codes(keys)
    times = table.times().values if roles else np.arange(len(subjects))
    visits = pd.Series(times).groupby(subjects).rank(method="first").to_numpy(int) - 1
    labels, slots = np.unique(times, return_inverse=True)
    if roles and len(labels) <= SCHEDULED * (visits.max() + 1) and not repeats(times, subjects).any():
        visits = slots
    else:
        labels = 1 + np.arange(visits.max() + 1)

    columns = find_channels(table, keys, subjects)
    check_size(shape := (subjects.max() + 1, len(labels), len(columns)), FLOAT_BYTES)
    file, indices = table.file(columns, keys), np.full(shape, -1)
    indices[subjects, visits] = np.arange(file.values.size).reshape(file.values.shape)
    file.row_names |= {"time": times} if roles else {}
    file.can_add_rows = False
    said = f"{body.place}, {shape[0]:,} subjects with up to {shape[1]} visits of {shape[2]} measurement(s)"
    said += table.described(keys, table.left_alone(columns + keys), bool(roles))
    layout = PanelLayout(0, shape[1:], indices=indices)
    names = distinct([body.name(column) for column in columns])
    coords = {"sample": table.names(keys, subjects), "row": labels, "col": names}
    data = stack_of(layout.arrange(file.values), None, said, coords).assign_attrs(units_along="col")
    return Source(file, layout, data, table.all_notes())
