"""Stretches of a series: the readings, the hidden truth, and the fills with their band."""

from __future__ import annotations

from collections.abc import Mapping
from math import ceil

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import binary_dilation

from kronbench.report.plots.style import WIDTH, Look, brief

INK, SHADE = "#1c2330", "#f1f3f6"
ACROSS, PANEL_HEIGHT, LEGEND_HEIGHT = 2, 1.9, 0.6  # panels, inches, inches


def stretches(panels: Mapping[str, Mapping[str, xr.Dataset]], looks: Mapping[str, Look]) -> Figure:
    """A panel for each title. A fill has `truth`, `damaged`, `restored`, and maybe `low` and `high`."""
    down = ceil(len(panels) / ACROSS)
    figure = Figure((WIDTH, PANEL_HEIGHT * down + LEGEND_HEIGHT), layout="constrained")
    handles: dict[str, Artist] = {}
    for index, (title, fills) in enumerate(panels.items()):
        axes = figure.add_subplot(down, ACROSS, index + 1)
        axes.set_title(brief(title, 62), size=8.5)
        _panel(axes, fills, looks)
        if index >= len(panels) - ACROSS:
            axes.set_xlabel("steps")
        if index % ACROSS == 0:
            axes.set_ylabel("reading")
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=4)
    return figure


def _panel(axes: Axes, fills: Mapping[str, xr.Dataset], looks: Mapping[str, Look]) -> None:
    first = next(iter(fills.values()))
    gaps, steps = np.isnan(first["damaged"].values), np.arange(first.sizes["step"])
    joined = binary_dilation(gaps)  # so that a fill meets the readings on either side
    axes.fill_between(steps, 0, 1, joined, color=SHADE, linewidth=0, transform=axes.get_xaxis_transform())
    axes.plot(first["damaged"], ".-", color=INK, linewidth=1, markersize=1.5, label="Readings", zorder=3)
    axes.plot(
        np.where(gaps, first["truth"], np.nan), ".", color=INK, markersize=3.5, label="Hidden truth", zorder=4
    )
    for method, fill in fills.items():
        look = looks[method]
        line = np.where(joined, fill["restored"], np.nan)
        axes.plot(line, color=look.color, linestyle=look.linestyle, linewidth=1.3, label=f" {look.label}")
        if "low" in fill:
            axes.fill_between(
                steps, fill["low"], fill["high"], joined, color=look.color, alpha=0.2, linewidth=0
            )
    axes.set_xlim(0, steps[-1])
