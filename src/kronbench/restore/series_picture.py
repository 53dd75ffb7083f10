"""A series around its longest gaps: the readings, the fills and their bands."""

from pathlib import Path

import numpy as np
import xarray as xr

from kronbench.data.overview import GAP_COLOUR, draw_readings, drawn_times, save_png, stacked_axes
from kronbench.restore.filler import Filling
from kronbench.restore.picture import TITLE
from kroncov.interpolation import run_lengths
from kroncov.validation import LEVEL

MOST_GAPS = 6
LEAST_CONTEXT = 24  # steps on either side of a gap; a longer gap gets its own length


def save_longest_gaps(
    data: xr.Dataset, damaged: np.ndarray, changed: np.ndarray, filling: Filling, path: Path
) -> None:
    """One panel a channel, for those whose longest gap is longest."""
    lengths = run_lengths(changed)
    longest, starts = lengths.max(axis=0), lengths.argmax(axis=0)
    shown = np.argsort(-longest, kind="stable")[: np.clip(np.count_nonzero(longest), 1, MOST_GAPS)]
    figure, panels = stacked_axes(len(shown))
    for axes, channel in zip(panels, shown, strict=True):
        context = max(longest[channel], LEAST_CONTEXT)
        span = slice(max(starts[channel] - context, 0), starts[channel] + longest[channel] + context)
        times, new, readings = drawn_times(data)[span], changed[span, channel], damaged[span, channel]
        draw_readings(axes, times, np.where(new, np.nan, readings), str(data["channel"].to_numpy()[channel]))
        joined = np.convolve(new, np.ones(3))[1:-1] > 0  # a fill's line starts at the reading before it
        values, low, high = (
            np.where(joined, np.where(new, part[span, channel], readings), np.nan)
            for part in (filling.values, filling.low, filling.high)
        )
        axes.fill_between(times, low, high, color=GAP_COLOUR, alpha=0.25, lw=0, label=f"{LEVEL:.0%} interval")
        axes.plot(times, values, color=GAP_COLOUR, lw=1.2, label="fill")
        if filling.repaired.any():
            axes.plot(times[new], readings[new], "x", color="black", ms=4, label="replaced reading")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle("The longest gaps", fontsize=10)
    save_png(figure, path, TITLE)
