"""Maps of a few frames of a field, with north up: the input, the fill and its deviation."""

from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from kronbench.data.overview import save_png, tick_labels, tiles, value_range
from kronbench.restore.picture import MOST_SAMPLES, TITLE

MOST_DRAWN = 600  # cells along a side; a picture has no more pixels
LAND = "0.75"


def save_maps(after: xr.DataArray, changed: np.ndarray, std: np.ndarray, path: Path) -> None:
    save_png(maps(after, changed, std), path, TITLE)


def maps(after: xr.DataArray, changed: np.ndarray, std: np.ndarray) -> Figure:
    """The frame with the most fills, and others at even ranks below it. Each has its own colour scale."""
    counts = changed.sum(axis=(1, 2))
    ranked = np.argsort(-counts, kind="stable")[: max(np.count_nonzero(counts), 1)]
    shown = np.unique(ranked[len(ranked) * np.arange(MOST_SAMPLES) // MOST_SAMPLES])
    figure, grid = tiles(len(shown), 3, after.shape[1:], 3.3)
    dates = tick_labels(after.to_dataset(name="field"), "time")
    for row, at in zip(grid, shown, strict=True):
        frame, fills = after[at], changed[at]
        values = value_range(frame.to_numpy())
        deviations = 0.0, value_range(std[at][fills])[1]
        panels = [
            (frame.where(~fills), values, "viridis"),
            (frame, values, "viridis"),
            (frame.copy(data=std[at]).where(fills), deviations, "magma_r"),
        ]
        meshes = [_draw(axes, *panel, frame.isnull()) for axes, panel in zip(row, panels, strict=True)]
        for mesh, axes in (meshes[1], row[:2]), (meshes[2], row[2]):
            figure.colorbar(mesh, ax=axes, pad=0.02).ax.tick_params(labelsize=7)
        row[0].set_ylabel(
            dates[at] if "time" in after.coords else f"frame {at}", fontsize=9, parse_math=False
        )
    for axes, title in zip(grid[0], ("input", "filled", "standard deviation"), strict=True):
        axes.set_title(title, fontsize=9)
    name = after.attrs.get("long_name") or after.attrs.get("name", "The field")
    unit = after.attrs.get("units")
    figure.suptitle(
        f"{name}{f' ({unit})' if unit else ''}. Grey cells are not filled.", fontsize=10, parse_math=False
    )
    return figure


def _draw(
    axes: Axes, frame: xr.DataArray, limits: tuple[float, float], colours: str, empty: xr.DataArray
) -> QuadMesh:
    """Coordinates rise upwards and to the right. Without any, the first row is on top, as in an image."""
    step = -(-max(frame.shape) // MOST_DRAWN)
    y, x = (
        np.arange(frame.sizes[dim]) if frame[dim].dtype.kind not in "iuf" else frame[dim].to_numpy()
        for dim in "yx"
    )
    if (np.diff(x) > 0).any() and (np.diff(x) < 0).any():  # longitudes that cross the date line
        x = np.unwrap(x, period=360)
    y, x, some = y[::step], x[::step], np.s_[::step, ::step]
    axes.pcolormesh(x, y, empty.where(empty)[some], cmap=ListedColormap([LAND]), shading="nearest")
    mesh = axes.pcolormesh(x, y, frame[some], cmap=colours, clim=limits, shading="nearest")
    axes.yaxis.set_inverted("y" not in frame.coords)
    axes.tick_params(labelsize=6)
    return mesh
