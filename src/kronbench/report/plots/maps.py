"""One frame of a field as maps: the truth, what the methods were given, and each fill with its error."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from kronbench.report.plots.style import WIDTH, brief

LAND = "#8a8d91"  # darker than an error of zero
ACROSS, MARGIN = 3, 0.35  # maps in a row; inches for a title


def north_up(frame: xr.Dataset) -> xr.Dataset:
    """Coordinates rise upwards and to the right. Without any, the first row is on top, as in a picture."""
    for axis, rising in (("row", False), ("col", True)):
        if axis in frame.coords and frame[axis].dtype.kind in "iuf" and frame.sizes[axis] > 1:
            is_rising = np.median(np.diff(frame[axis])) > 0  # a longitude may jump at the date line
            frame = frame.isel({axis: slice(None, None, 1 if is_rising == rising else -1)})
    return frame


def maps(fills: Mapping[str, xr.Dataset]) -> Figure:
    """By label, a frame with `truth`, `damaged`, `restored` and `domain`. All maps share their scales."""
    fills = {label: north_up(frame) for label, frame in fills.items()}
    first = next(iter(fills.values()))
    errors = [(each["restored"] - each["truth"]).where(each["damaged"].isnull()) for each in fills.values()]
    low, high = np.nanpercentile(first["truth"], [0.5, 99.5])
    reach = np.median([np.nanpercentile(abs(each), 99) for each in errors]) or 1
    panels = {"Truth": first["truth"], "Given": first["damaged"]}
    panels |= {label: each["restored"] for label, each in fills.items()}

    aspect = np.clip(first.sizes["row"] / first.sizes["col"], 0.3, 2)
    across = ACROSS + (aspect > 0.8) + (aspect > 1.2)
    rows = [-(-len(each) // across) for each in (panels, errors)]
    height = (0.85 * WIDTH / across * aspect + MARGIN) * sum(rows)
    figure = Figure((WIDTH, height), layout="constrained")
    groups = [
        ("value", panels, {"cmap": "viridis", "vmin": low, "vmax": high}),
        (
            "fill less truth",
            dict(zip(fills, errors, strict=True)),
            {"cmap": "coolwarm", "vmin": -reach, "vmax": reach},
        ),
    ]
    grid = figure.add_gridspec(sum(rows), across)
    for start, (name, frames, colours) in zip((0, rows[0] * across), groups, strict=True):
        axes = [figure.add_subplot(grid[start + index]) for index in range(len(frames))]
        for each, (title, values) in zip(axes, frames.items(), strict=True):
            image = _draw(each, brief(title, 26), values, first["domain"], aspect, colours)
        figure.colorbar(image, ax=axes, label=name, extend="both", fraction=0.03)
    return figure


def _draw(
    axes: Axes, title: str, values: xr.DataArray, domain: xr.DataArray, aspect: float, colours: dict[str, Any]
) -> AxesImage:
    axes.imshow(domain, cmap=ListedColormap([LAND, "white"]), vmin=0, vmax=1, interpolation="nearest")
    axes.set(xticks=[], yticks=[], box_aspect=aspect)
    axes.spines[:].set_visible(True)
    axes.set_title(title, size=8)
    return axes.imshow(values, aspect="auto", interpolation="nearest", **colours)
