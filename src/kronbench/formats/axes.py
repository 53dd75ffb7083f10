"""An array as a series: some of its axes are time, and the others are flattened into channels."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats.file import File
from kronbench.formats.guards import listed, sides
from kronbench.formats.layout import SeriesLayout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, distinct, series_of
from kronbench.formats.timeline import MANY_REPEATS, Timeline, lay_out, spelled, steps_only


@dataclass(frozen=True)
class Axes:
    sizes: Mapping[str, int]  # by name, in the stored order
    ticks: Mapping[str, np.ndarray] = field(default_factory=dict)  # the labels along those that have any

    @property
    def dims(self) -> list[str]:
        return list(self.sizes)

    @property
    def dated(self) -> list[int]:
        """The axes that have dates, or else the one that is called time."""
        kinds = [self.ticks[dim].dtype.kind if dim in self.ticks else "" for dim in self.dims]
        named = [axis for axis, dim in enumerate(self.dims) if dim.lower() == "time"]
        return [axis for axis, kind in enumerate(kinds) if kind == "M"] or named

    def of_time(self, options: Options) -> list[int]:
        """The axes that the user named, or the one of dates. None, if it is to be read as matrices."""
        if options.time_axis:
            names = (name.strip() for given in options.time_axis for name in given.split(","))
            return list(dict.fromkeys(map(self._named, names)))
        if len(self.dated) == 1 and (options.series or (options.series is None and len(self.dims) <= 2)):
            return self.dated
        if options.series:
            raise UserError(f"its time axis is not known. {self._advice()}")
        return []

    def remarks(self, sample_axis: int | None) -> list[str]:
        """What a user who reads it as matrices should know."""
        if sample_axis not in self.dated or sample_axis is None:
            return []
        if self.sizes[dim := self.dims[sample_axis]] == 1:
            return []
        return [
            f"The samples run along {dim}, but count as independent, however their times are spaced. "
            f"With --time-axis {dim} a fill uses its neighbours in time."
        ]

    def series_along(self, axes: list[int], file: File, said: str, name: str = "0", unit: str = "") -> Source:
        """`name` is for a channel that is the only one."""
        along = [self.dims[axis] for axis in axes]
        timeline = self._timeline(along)
        layout = SeriesLayout.along(axes, tuple(self.sizes.values()), timeline)
        others = [dim for dim in self.dims if dim not in along]
        labels = [
            [f"{dim}={label}" if len(others) > 1 else label for label in self._labels(dim)] for dim in others
        ]
        channels = distinct([" ".join(parts) or name for parts in product(*labels)])
        read_as = f"{said}, a series of {sides(layout.grid)} channel(s) along {' and '.join(along)}"
        data = series_of(layout.arrange(file.values), timeline.times, channels, read_as)
        if unit:
            data.coords["unit"] = "channel", [unit] * len(channels)
        return Source(file, layout, data, timeline.notes)

    def _timeline(self, along: list[str]) -> Timeline:
        times = self.ticks.get(along[0]) if len(along) == 1 else None
        if times is None or times.dtype.kind not in "Miuf":
            return steps_only(math.prod(self.sizes[dim] for dim in along))
        if len(np.unique(times)) < (1 - MANY_REPEATS) * len(times):
            raise UserError(
                f"many times along {along[0]} come more than once, as when its stations follow each other. "
                "Give the stations an axis of their own, or save it as a table of time, station and value."
            )
        return lay_out(times)

    def _named(self, name: str) -> int:
        if name in self.sizes:
            return self.dims.index(name)
        if name == "time" and len(self.dated) == 1:
            return self.dated[0]
        if re.fullmatch(r"-?\d+", name) and -len(self.dims) <= int(name) < len(self.dims):
            return int(name) % len(self.dims)
        raise UserError(f"it has no axis {name!r}. {self._advice()}")

    def _advice(self) -> str:
        known = listed(f"{dim} ({side})" for dim, side in self.sizes.items())
        return f"Set {option('time_axis')} to a name or index among {known}."

    def _labels(self, dim: str) -> list[str]:
        labels = self.ticks.get(dim, np.arange(self.sizes[dim]))
        if labels.dtype.kind == "f":
            return [f"{label:.7g}" for label in labels]
        return spelled(labels) if labels.dtype.kind == "M" else labels.astype(str).tolist()
