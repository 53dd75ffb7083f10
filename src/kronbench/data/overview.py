"""A first look at a data set: its matrices, or its series, in a picture."""

import math
import warnings
from contextlib import suppress
from pathlib import Path

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from kronbench.store.files import atomic
from kronbench.store.privacy import as_private_as

SHEET_TITLE = "kronbench contact sheet"
MOST_TILES = 48
MOST_CHANNELS = 12
GAP_COLOUR = "#d55e00"


def tick_labels(data: xr.Dataset, dim: str) -> list[str]:
    """The file's own labels along `dim`, or else positions."""
    ticks = data[dim].to_numpy()
    if ticks.dtype.kind == "M":
        return np.datetime_as_string(ticks, unit="auto").tolist()
    return [f"{tick:g}" if ticks.dtype.kind == "f" else str(tick) for tick in ticks]


def drawn_times(data: xr.Dataset) -> np.ndarray:
    """Matplotlib knows one calendar, so the dates of a model's are drawn as years."""
    return (data["time"].dt.decimal_year if data["time"].dtype == object else data["time"]).to_numpy()


def value_range(values: np.ndarray) -> tuple[float, float]:
    """Limits of the colour scale that a few wild entries do not stretch."""
    finite = values[np.isfinite(values)].astype(float)
    low, high = np.percentile(finite, [0.1, 99.9]) if finite.size else (0, 1)
    return float(low), float(high)


def as_planes(stack: np.ndarray) -> np.ndarray:
    """Each sample as a matrix: its mean over all but its two longest axes. A gap in any layer shows."""
    return stack.mean(axis=tuple(1 + np.argsort(stack.shape[1:], kind="stable")[:-2]))


def draw_readings(axes: Axes, times: np.ndarray, readings: np.ndarray, name: str) -> None:
    """A line, with a dot for each reading that has gaps on both sides."""
    seen = np.isfinite(readings)
    alone = seen & (np.convolve(seen, np.ones(3))[1:-1] == 1)
    axes.plot(times, readings, ".-", color="0.2", lw=0.8, ms=2, markevery=alone.tolist(), label="readings")
    axes.set_title(name, loc="left", fontsize=8, parse_math=False)
    axes.tick_params(labelsize=7)
    if times.dtype.kind == "M":
        axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
        axes.xaxis.get_offset_text().set_fontsize(7)


def stacked_axes(count: int) -> tuple[Figure, np.ndarray]:
    figure = Figure((10, 1.4 * count + 1), layout="constrained")
    return figure, figure.subplots(count, squeeze=False)[:, 0]


def draw_matrix(
    axes: Axes, matrix: np.ndarray, data: xr.Dataset, limits: tuple[float, float], colours: str = "gray"
) -> AxesImage:
    """Gaps are orange. Rows and columns carry the file's labels, if it has any."""
    image = axes.imshow(
        matrix,
        cmap=matplotlib.colormaps[colours].with_extremes(bad=GAP_COLOUR),
        clim=limits,
        aspect="equal" if max(matrix.shape) <= 4 * min(matrix.shape) else "auto",
        interpolation="nearest",
    )
    for dim, axis, rotation in [("row", axes.yaxis, 0), ("col", axes.xaxis, 90)]:
        ticks = tick_labels(data, dim) if dim in data.coords else []
        step = max(math.ceil(len(ticks) / 12), 1)
        axis.set_ticks(
            range(0, len(ticks), step), ticks[::step], fontsize=6, rotation=rotation, parse_math=False
        )
    return image


def tiles(rows: int, cols: int, shape: tuple[int, ...], width: float) -> tuple[Figure, np.ndarray]:
    """A grid of axes, each `width` inches wide and about as tall as a matrix of this shape."""
    height = width * min(max(shape[0] / shape[1], 0.4), 2) + 0.35
    figure = Figure((cols * width + 1, rows * height + 0.5), layout="constrained")
    return figure, figure.subplots(rows, cols, squeeze=False)


def save_png(figure: Figure, path: Path, title: str, private_as: Path | None = None) -> None:
    with atomic(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(partial, format="png", dpi=120, metadata={"Title": title})
        if private_as:
            as_private_as(partial, private_as)


def save_contact_sheet(data: xr.Dataset, damaged: np.ndarray, path: Path, private_as: Path) -> None:
    if "units_along" in data.attrs:  # one grey scale would show only the measurement with the largest unit
        masked = np.ma.masked_invalid(damaged)
        damaged = ((masked - masked.mean(axis=(0, 1))) / masked.std(axis=(0, 1))).filled(np.nan)
    figure = (_series_sheet if "series" in data else _matrix_sheet)(data, damaged)
    save_png(figure, path, SHEET_TITLE, private_as)


def _series_sheet(data: xr.Dataset, table: np.ndarray) -> Figure:
    """Evenly spaced channels over the whole time, each on its own scale."""
    count, times, names = table.shape[1], drawn_times(data), tick_labels(data, "channel")
    shown = np.linspace(0, count - 1, min(count, MOST_CHANNELS)).round().astype(int)
    figure, panels = stacked_axes(len(shown))
    for axes, channel in zip(panels, shown, strict=True):
        draw_readings(axes, times, table[:, channel], names[channel])
        gaps = times[np.isnan(table[:, channel])]
        axes.plot(gaps, np.zeros(len(gaps)), "|", color=GAP_COLOUR, transform=axes.get_xaxis_transform())
    key = "; gaps are marked in orange" if np.isnan(table).any() else ""
    figure.suptitle(f"{len(shown)} of {count} channels{key}")
    return figure


def _matrix_sheet(data: xr.Dataset, damaged: np.ndarray) -> Figure:
    """Samples from evenly spaced places in the stack, on one grey scale."""
    count = data.sizes["sample"]
    named = "row" in data.coords or "col" in data.coords
    shown = (
        np.linspace(0, count - 1, min(count, MOST_TILES // 4 if named else MOST_TILES)).round().astype(int)
    )
    matrices, cols = as_planes(damaged[shown]), min(len(shown), 4 if named else 8)
    figure, grid = tiles(math.ceil(len(shown) / cols), cols, matrices.shape[1:], min(11 / cols, 5))
    limits, names = value_range(matrices), tick_labels(data, "sample")
    for axes, sample, matrix in zip(grid.flat, shown, matrices, strict=False):
        image = draw_matrix(axes, matrix, data, limits)
        label = f": {data['label'].to_numpy()[sample]}" if "label" in data else ""
        axes.set_title(f"{names[sample]}{label}"[:24], fontsize=8, parse_math=False)
    for axes in grid.flat[len(shown) :]:
        axes.set_axis_off()
    figure.colorbar(image, ax=grid, shrink=0.6)
    key = "; gaps are orange" if np.isnan(matrices).any() else ""
    figure.suptitle(f"{len(shown)} of {count} samples{key}")
    return figure


def is_contact_sheet(path: Path) -> bool:
    with suppress(OSError), Image.open(path) as image:
        return image.info.get("Title") == SHEET_TITLE
    return False
