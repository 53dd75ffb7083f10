"""Before, after and uncertainty, side by side."""

from pathlib import Path

import numpy as np
import xarray as xr

from kronbench.data.overview import as_planes, draw_matrix, save_png, tick_labels, tiles, value_range
from kroncov.validation.estimate import line_means

MOST_SAMPLES = 4
TITLE = "kronbench restore"


def save_comparison(
    data: xr.Dataset, damaged: np.ndarray, filled: np.ndarray, std: np.ndarray, path: Path, scaled: int | None
) -> None:
    """The samples with the most gaps, leaving for last those of which nothing is left.

    Along the axis `scaled` the units differ, and the largest numbers would black out the others.
    """
    units = "the data's units"
    if scaled is not None:
        others = tuple(axis for axis in range(damaged.ndim) if axis != scaled)
        centre = line_means(damaged, others)
        spread = np.sqrt(line_means((damaged - centre) ** 2, others))
        spread = np.where(spread > 0, spread, 1)
        damaged, filled, std = (damaged - centre) / spread, (filled - centre) / spread, std / spread
        units = "standard deviations from the mean"
    share = np.isnan(damaged).reshape(len(damaged), -1).mean(axis=1)
    order = np.argsort(-np.where(share == 1, 1e-12, share), kind="stable")
    shown = np.sort(order[: np.clip(np.count_nonzero(share), 1, MOST_SAMPLES)])
    damaged, filled, std = (as_planes(stack[shown]) for stack in (damaged, filled, std))
    figure, grid = tiles(len(shown), 3, damaged.shape[1:], 3.5 if len(shown) == 1 else 2.5)
    values, deviations = value_range(filled), (0.0, float(np.nan_to_num(std).max()) or 1.0)
    names = tick_labels(data, "sample")
    panels = [
        ("before (gaps in orange)", damaged, values, "gray"),
        ("after", filled, values, "gray"),
        ("standard deviation", std, deviations, "viridis"),
    ]
    for column, (title, stack, limits, colours) in zip(grid.T, panels, strict=True):
        for axes, matrix in zip(column, stack, strict=True):
            image = draw_matrix(axes, matrix, data, limits, colours)
        column[0].set_title(title, fontsize=9)
        figure.colorbar(image, ax=column, location="bottom", shrink=0.8, pad=0.02)
    for axes, sample in zip(grid[:, 0], shown, strict=True):
        axes.set_ylabel(f"sample {names[sample]}", fontsize=9, parse_math=False)
    figure.suptitle(f"Restored entries, in {units}", fontsize=10)
    save_png(figure, path, TITLE)
