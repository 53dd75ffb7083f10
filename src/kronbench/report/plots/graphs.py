"""Sparse precision matrices as graphs: lines on a circle, joined where they depend on each other directly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from kronbench.report.plots.pictures import NEGATIVE, POSITIVE
from kronbench.report.plots.style import WIDTH, brief

NO_EDGE = 1e-8  # a partial correlation below this is the rounding of an inverse


def edges(precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (i, j) with P_ij != 0, and their partial correlations -P_ij / sqrt(P_ii P_jj)."""
    partial = -np.triu(precision, 1) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return np.argwhere(np.abs(partial) > NO_EDGE), partial[np.abs(partial) > NO_EDGE]


def graphs(
    paths: Mapping[str, Sequence[np.ndarray]], labels: Mapping[str, Sequence[str]], titles: Sequence[str]
) -> Figure:
    """A row of graphs for each list of precisions, and a column for each title."""
    pitch = 4.2 if any(labels.values()) else 2.9
    wide, tall = pitch * len(titles) + 0.8, pitch * len(paths) + 0.4
    inch = min(WIDTH / wide, 0.75)
    figure = Figure((wide * inch, tall * inch))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-pitch / 2 - 0.8, wide - pitch / 2 - 0.8))
    axes.set_ylim(pitch / 2 + 0.3 - tall, pitch / 2 + 0.3)
    axes.set_axis_off()
    for j, title in enumerate(titles):
        axes.text(j * pitch, pitch / 2, brief(title, 26), ha="center", size=9)
    for i, (title, path) in enumerate(paths.items()):
        axes.text(-pitch / 2 - 0.2, -i * pitch, title, rotation=90, ha="center", va="center", size=9)
        for j, precision in enumerate(path):
            count = _graph(axes, np.array([j, -i]) * pitch, precision, labels[title])
            pairs = len(precision) * (len(precision) - 1) // 2
            axes.text(
                j * pitch, -(i + 0.5) * pitch, f"{count} of {pairs} edges", ha="center", va="bottom", size=7.5
            )
    return figure


def _graph(axes: Axes, centre: np.ndarray, precision: np.ndarray, labels: Sequence[str]) -> int:
    size = len(precision)
    angles = np.pi / 2 - 2 * np.pi * (np.arange(size) + 0.5) / size
    nodes = np.column_stack([np.cos(angles), np.sin(angles)])
    pairs, partial = edges(precision)
    colors = to_rgba_array([NEGATIVE, POSITIVE])[(partial > 0).astype(int)]
    colors[:, 3] = np.clip(0.25 + 2 * np.abs(partial), 0, 1)
    lines = LineCollection(list(centre + nodes[pairs]), colors=colors, linewidths=0.3 + 4 * np.abs(partial))
    axes.add_collection(lines, autolim=False)
    axes.plot(*(centre + nodes).T, "o", color="#1c2330", markersize=min(3.5, 80 / size))
    for line in range(0, size, -(-size // (28 if labels else 8))):
        x, y = centre + (1.08 if labels else 1.16) * nodes[line]
        text = axes.text(x, y, labels[line] if labels else str(line + 1), size=6, ha="center", va="center")
        if labels:  # names point outward, and are never upside down
            left = x < centre[0]
            text.set(rotation=np.degrees(angles[line]) + 180 * left, rotation_mode="anchor")
            text.set_horizontalalignment("right" if left else "left")
    return len(pairs)
