"""The caller's table on a regular grid of time, within the limits."""

import numpy as np

from kroncov.containers import Container
from kroncov.series.clock import place_rows
from kroncov.typing import Array

MOST_ENTRIES = 25_000_000  # with these two limits a fit stays within about 4 GB
MOST_STEPS = 2_000_000
MOST_CHANNELS = 5000  # grouping them needs all their correlations


def on_grid(container: Container, step: float | None) -> tuple[Array, Array, float | None]:
    """The table with NaN at absent times, the places of the caller's rows in it, and its step."""
    rows, channels = np.arange(len(container.values)), container.values.shape[1]
    if clocks := container.clocks():
        rows, step = place_rows(clocks, container.index, step)
    steps = int(rows.max()) + 1
    if steps * channels > MOST_ENTRIES or steps > MOST_STEPS or channels > MOST_CHANNELS:
        span = f", from {container.index.min()} to {container.index.max()}" if clocks else ""
        raise ValueError(
            f"The table has {steps:,} steps{span}, and {channels:,} channels. KroneckerSeries takes at most"
            f" {MOST_STEPS:,} steps, {MOST_CHANNELS:,} channels and {MOST_ENTRIES:,} entries."
            " Fill it in pieces."
        )
    table = np.full((steps, channels), np.nan)
    table[rows] = np.where(
        np.isnan(container.values), np.nan, container.values
    )  # R's NA would raise warnings
    return table, rows, step
