"""Observed entries that are probably no readings. They are named, and stay as they are."""

import re

import numpy as np

from kroncov.models.wild import tame_range

NINES = re.compile(r"-9{2,}(\.9+)?|9{4,}(\.9+)?|999\.9+")  # what loggers write for no reading
# These may be readings as well. They are suspect only where they stand far apart from a channel's others.
ROUND = re.compile(r"-[1-9]\d*|[67]?99+(\.9+)?|255|32767|65535")
FEWEST_VALUES = 10  # different ones, that show how far a channel's readings reach
FEWEST_REPEATS = 2


def likely_markers(damaged: np.ndarray, dtype: np.dtype, is_series: bool) -> list[str]:
    """The extreme values that look like a logger's mark for a gap, as the user would type them."""
    observed = damaged[~np.isnan(damaged)]
    ends = [_typed(end, dtype) for end in (observed.min(), observed.max())] if observed.size else []
    found = list(filter(NINES.fullmatch, ends))
    if is_series:
        found += [_typed(end, dtype) for channel in damaged.T for end in _markers_in(channel)]
    return list(dict.fromkeys(found))


def wild_readings(table: np.ndarray) -> np.ndarray:
    """(time, channel): a few readings far beyond all others of their channel, and its likely markers."""
    wild = np.zeros(table.shape, bool)
    for at, channel in enumerate(table.T):
        wild[:, at] = np.isin(channel, _markers_in(channel))
        _, entries = tame_range(np.where(wild[:, at], np.nan, channel)[None, :, None])
        wild[[place[1] for place, _ in entries], at] = True
    return wild


def _markers_in(channel: np.ndarray) -> list[float]:
    """Its round extremes that recur, and lie further from the other readings than those spread."""
    values, counts = np.unique(channel[np.isfinite(channel)], return_counts=True)
    if len(values) <= FEWEST_VALUES:
        return []
    spread = values[-2] - values[1]
    return [
        float(values[end])
        for end, inner in [(0, 1), (-1, -2)]
        if counts[end] >= FEWEST_REPEATS
        and abs(values[end] - values[inner]) > spread
        and any(form.fullmatch(f"{values[end]:.7g}") for form in (NINES, ROUND))
    ]


def _typed(value: float, dtype: np.dtype) -> str:
    return str(dtype.type(value)).removesuffix(".0")
