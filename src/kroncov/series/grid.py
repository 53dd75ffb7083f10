"""The caller's table on a regular grid of time, within the limits, and what to warn of before a fit."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from kroncov.containers import Container
from kroncov.series.clock import place_rows
from kroncov.series.quantities import DEGREES, Quantities
from kroncov.typing import Array

MOST_ENTRIES = 25_000_000  # with these two limits a fit stays within about 4 GB
MOST_STEPS = 2_000_000
MOST_CHANNELS = 5000  # grouping them needs all their correlations
FEWEST_READINGS = 10  # fewer say little of how far a channel can move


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
    table[rows] = container.values
    return table, rows, step


def warn_of_doubts(table: Array, names: Sequence[Any] | None, quantities: Quantities) -> None:
    readings = np.sum(~np.isnan(table), axis=0)
    in_degrees, largest = quantities.turn == DEGREES, np.fmax.reduce(np.abs(table), axis=0)
    doubts = {
        "were never observed, and stay empty": readings == 0,
        f"have fewer than {FEWEST_READINGS} readings, so their fills and intervals cannot be trusted": (
            (readings > 0) & (readings < min(FEWEST_READINGS, len(table)))
        ),
        "are taken as degrees, but look like radians; give their full turn as circular={channel: 2 * pi}": (
            in_degrees & (largest <= 2 * np.pi)
        ),
        "have readings outside their bounds, which are kept as they are": (
            ((table < quantities.low) | (table > quantities.high)).any(axis=0) & (quantities.turn == 0)
        ),
    }
    for doubt, concerned in doubts.items():
        if concerned.any():
            listed = ", ".join(repr(names[n] if names else n) for n in np.flatnonzero(concerned).tolist())
            warnings.warn(f"These channels {doubt}: {listed}.", UserWarning, stacklevel=3)
