"""An array in time: a field if its other axes are two of space, and else a series of channels."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
import xarray as xr

from kronbench.errors import UserError, option
from kronbench.formats.file import File
from kronbench.formats.guards import FLOAT_BYTES, check_size, listed, sides
from kronbench.formats.layout import Layout, SeriesLayout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, dims_of, distinct, series_of, stack_of
from kronbench.formats.timeline import lay_out, spelled, steps_only
from kroncov.screening.clock import MANY_REPEATS

# The role of an axis whose file declares none.
NAMED_ROLES = {"time": "T"} | dict.fromkeys(("y", "lat", "latitude"), "Y")
NAMED_ROLES |= dict.fromkeys(("x", "lon", "longitude"), "X")
ALIKE = 0.75  # along an axis of space, neighbours differ by less than this share of what distant cells do


class Stations(NamedTuple):
    """Observations that each have a time and a station of their own."""

    dims: tuple[str, ...]  # that they lie along
    instance: str  # the axis of the stations
    placed: np.ndarray  # their flat indices on `dims`; the rest is padding
    times: np.ndarray
    station: np.ndarray  # indices into `names`
    names: list[str]


@dataclass(frozen=True)
class Axes:
    sizes: Mapping[str, int]  # by name, in the stored order
    ticks: Mapping[str, xr.Variable] = field(default_factory=dict)  # the labels along those that have any
    roles: Mapping[str, str] = field(default_factory=dict)  # T, Y or X, where the file declares it

    @property
    def dims(self) -> list[str]:
        return list(self.sizes)

    def role(self, dim: str) -> str:
        return self.roles.get(dim) or NAMED_ROLES.get(dim.lower(), "")

    @property
    def dated(self) -> list[str]:
        """The axes of time. Declared ones go before one that is only named so, and long ones first."""
        dated = [dim for dim in self.dims if self.roles.get(dim) == "T"]
        dated = dated or [dim for dim in self.dims if self.role(dim) == "T"]
        return [dim for dim in dated if self.sizes[dim] > 1] or dated

    def in_time(self, file: File, options: Options, said: str, name: str = "0") -> Source | None:
        """None, if it is to be read as matrices. `name` is for a channel that is the only one."""
        names = (name.strip() for given in options.time_axis for name in given.split(","))
        along = list(dict.fromkeys(map(self._named, names))) or (self.dated if len(self.dated) == 1 else [])
        if options.series and not along:
            raise UserError(f"its time axis is not known. {self._advice()}")
        if options.series is False or not along:
            return None
        others = [dim for dim in self.dims if dim not in along and self.sizes[dim] > 1]
        if options.any_form and len(along) == 1 and len(others) == 2 and not options.labels:
            values = file.values.reshape(*self.sizes.values())
            if all(self._is_space(dim, values) for dim in others):
                return self._field(file, along[0], others, said)
        if not options.series and len(others) > 1:
            return None
        times = self.ticks[along[0]].values if len(along) == 1 and along[0] in self.ticks else np.array("")
        if times.dtype.kind in "US":
            timeline = steps_only(math.prod(self.sizes[dim] for dim in along))
        elif len(np.unique(times)) < (1 - MANY_REPEATS) * len(times):
            raise UserError(
                f"many times along {along[0]} come more than once, as when its stations follow each other. "
                "Give the stations an axis of their own, or save it as a table of time, station and value."
            )
        else:
            timeline = lay_out(times)
        layout = SeriesLayout.along(list(map(self.dims.index, along)), tuple(self.sizes.values()), timeline)
        return self._series(file, layout, along, {}, said, name)

    def of_stations(self, file: File, stations: Stations, said: str) -> Source:
        """One grid of times for all. Where a station has no such time, the file has no entry to fill."""
        times, slots = np.unique(stations.times, return_inverse=True)
        timeline = lay_out(times)
        entries = np.arange(file.values.size).reshape(file.values.shape)
        entries = np.moveaxis(entries, list(map(self.dims.index, stations.dims)), range(len(stations.dims)))
        grid = len(stations.names), *entries.shape[len(stations.dims) :]
        check_size((len(timeline.times), *grid), FLOAT_BYTES)
        indices = np.full((len(timeline.times), *grid), -1)
        observations = entries.reshape(-1, *grid[1:])[stations.placed]
        indices[timeline.slots[slots], stations.station] = observations
        if (indices >= 0).sum() < observations.size:
            raise UserError("a station has two readings at one time. Keep one of them.")
        layout = SeriesLayout(indices.reshape(len(indices), -1), grid, timeline)
        return self._series(file, layout, list(stations.dims), {stations.instance: stations.names}, said, "")

    def coordinates(self, layout: Layout) -> dict[str, xr.Variable]:
        """The file's labels along each axis of a stack."""
        first = "" if layout.sample_axis is None else self.dims[layout.sample_axis]
        sizes = {dim: side for dim, side in self.sizes.items() if dim != first}
        rest = [dim for dim, side in sizes.items() if side > 1 or len(sizes) == len(layout.shape)]
        rest = rest[:: -1 if layout.order == "F" else 1] if len(rest) == len(layout.shape) else []
        return {
            ours: xr.Variable(ours, self.ticks[name].data, self.ticks[name].attrs)
            for ours, name in zip(dims_of(len(layout.shape)), [first, *rest], strict=False)
            if name in self.ticks
        }

    def remarks(self, sample_axis: int | None) -> list[str]:
        """What a user who reads it as matrices should know."""
        if sample_axis is None or (dim := self.dims[sample_axis]) not in self.dated or self.sizes[dim] == 1:
            return []
        return [
            f"The samples run along {dim}, but count as independent, however their times are spaced. "
            f"With {option('time_axis')} {dim} a fill uses its neighbours in time."
        ]

    def _is_space(self, dim: str, values: np.ndarray) -> bool:
        """By what the file says, or else by the readings: stations and variables come in no order."""
        if self.role(dim) or (dim in self.ticks and self.ticks[dim].dtype.kind not in "iuf"):
            return self.role(dim) in ("Y", "X")
        lines = np.moveaxis(values, self.dims.index(dim), 0)
        steps = (np.subtract(lines[lag:], lines[:-lag], dtype="f4") for lag in (1, len(lines) // 2))
        near, far = (np.ma.masked_invalid(np.abs(step)).mean() for step in steps)
        return bool(near < ALIKE * far)

    def _field(self, file: File, time: str, space: list[str], said: str) -> Source:
        is_turned = self.role(space[0]) == "X" or self.role(space[1]) == "Y"
        space = space[::-1] if is_turned else space
        layout = Layout(self.dims.index(time), tuple(map(self.sizes.get, space)), "F" if is_turned else None)  # type: ignore[arg-type]
        read_as = f"{said}, a field on {' and '.join(space)} along {time}"
        data = stack_of(layout.arrange(file.values), None, read_as, self.coordinates(layout))
        return Source(file, layout, data, is_field=True)

    def _series(
        self,
        file: File,
        layout: SeriesLayout,
        along: list[str],
        own: dict[str, list[str]],
        said: str,
        name: str,
    ) -> Source:
        """`own` has the labels of an axis that the file does not store as one."""
        ticks = own | {dim: self._labels(dim) for dim in self.dims if dim not in along}
        labels = [[f"{dim}={label}" if len(ticks) > 1 else label for label in ticks[dim]] for dim in ticks]
        channels = distinct([" ".join(parts) or name for parts in product(*labels)])
        read_as = f"{said}, a series of {sides(layout.grid)} channel(s) along {' and '.join(along)}"
        data = series_of(layout.arrange(file.values), layout.timeline.times, channels, read_as)
        return Source(file, layout, data, list(layout.timeline.notes))

    def _named(self, name: str) -> str:
        if name in self.sizes:
            return name
        if name == "time" and len(self.dated) == 1:
            return self.dated[0]
        if re.fullmatch(r"-?\d+", name) and -len(self.dims) <= int(name) < len(self.dims):
            return self.dims[int(name)]
        raise UserError(f"it has no axis {name!r}. {self._advice()}")

    def _advice(self) -> str:
        known = listed(f"{dim} ({side})" for dim, side in self.sizes.items())
        return f"Set {option('time_axis')} to a name or index among {known}."

    def _labels(self, dim: str) -> list[str]:
        labels = self.ticks[dim].values if dim in self.ticks else np.arange(self.sizes[dim])
        if labels.dtype.kind == "f":
            return [f"{label:.7g}" for label in labels]
        return spelled(labels) if labels.dtype.kind == "M" else labels.astype(str).tolist()
