"""An array as a series: some of its axes are time, and the others are flattened into channels."""

import math
import re
from collections.abc import Mapping
from itertools import product

import numpy as np

from kronbench.errors import UserError
from kronbench.formats.file import File
from kronbench.formats.guards import listed, sides
from kronbench.formats.layout import SeriesLayout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, distinct, series_of
from kronbench.formats.timeline import lay_out, spelled, steps_only

Ticks = Mapping[str, np.ndarray]  # the labels along the axes that have any


def time_axes(file: File, ticks: Ticks, options: Options) -> list[int]:
    """The axes that the user named, or the one of dates. None, if the array is to be read as matrices."""
    dims = file.dims
    known = listed(f"{dim} ({side})" for dim, side in zip(dims, file.values.shape, strict=True))
    if options.time_axis:
        axes = []
        for name in (name.strip() for given in options.time_axis for name in given.split(",")):
            if name in dims:
                axes.append(dims.index(name))
            elif re.fullmatch(r"-?\d+", name) and -len(dims) <= int(name) < len(dims):
                axes.append(int(name) % len(dims))
            else:
                raise UserError(f"it has no axis {name!r}. Set `time_axis` to a name or index among {known}.")
        return list(dict.fromkeys(axes))
    dated = [axis for axis, dim in enumerate(dims) if dim in ticks and ticks[dim].dtype.kind == "M"]
    dated = dated or [axis for axis, dim in enumerate(dims) if dim.lower() == "time"]
    if len(dated) == 1 and (options.series or (options.series is None and len(dims) <= 2)):
        return dated
    if options.series:
        raise UserError(f"its time axis is not known. Set `time_axis` to a name or index among {known}.")
    return []


def series_along(axes: list[int], file: File, ticks: Ticks, said: str) -> Source:
    shape = file.values.shape
    times = ticks.get(file.dims[axes[0]]) if len(axes) == 1 else None
    if times is not None and times.dtype.kind in "Miuf":
        timeline = lay_out(times)
    else:
        timeline = steps_only(math.prod(shape[axis] for axis in axes))
    layout = SeriesLayout.along(axes, shape, timeline)
    others = {
        dim: side for axis, (dim, side) in enumerate(zip(file.dims, shape, strict=True)) if axis not in axes
    }
    labels = [
        [
            f"{dim}={label}" if len(others) > 1 else label
            for label in _as_text(ticks.get(dim, np.arange(side)))
        ]
        for dim, side in others.items()
    ]
    channels = distinct([" ".join(parts) or "0" for parts in product(*labels)])
    along = " and ".join(file.dims[axis] for axis in axes)
    read_as = f"{said}, a series of {sides(layout.grid)} channel(s) along {along}"
    data = series_of(layout.arrange(file.values), timeline.times, channels, read_as)
    return Source(file, layout, data, timeline.notes)


def _as_text(labels: np.ndarray) -> list[str]:
    if labels.dtype.kind == "f":
        return [f"{label:.7g}" for label in labels]
    return spelled(labels) if labels.dtype.kind == "M" else labels.astype(str).tolist()
