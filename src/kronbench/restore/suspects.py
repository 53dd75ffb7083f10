"""Observed entries that are probably no readings. They are named, and stay as they are."""

import re

import numpy as np

from kronbench.formats import Source

NINES = re.compile(r"-9{2,}(\.9+)?|9{4,}(\.9+)?|999\.9+")  # what loggers write for no reading
# These may be readings as well. They are suspect only where they stand far apart from a channel's others.
ROUND = re.compile(r"-[1-9]\d*|[67]?99+(\.9+)?|255|32767|65535")
FEWEST_VALUES = 10  # different ones, that show how far a channel's readings reach
FEWEST_REPEATS = 2
MOST_NAMED = 5
TURN = 360  # degrees
PAST_NORTH = 300  # degrees; a direction that moves so far in one step has gone the short way round


def likely_markers(damaged: np.ndarray, dtype: np.dtype, channels: list[str] | None) -> list[str]:
    """The extreme values that look like a logger's mark for a gap, as the user would type them.

    One that is a usual reading elsewhere in a series, as 99 is of a direction, comes as CHANNEL=99.
    """
    observed = damaged[~np.isnan(damaged)]
    ends = [_typed(end, dtype) for end in (observed.min(), observed.max())] if observed.size else []
    found = list(filter(NINES.fullmatch, ends))
    if channels is None:
        return list(dict.fromkeys(found))
    lowest, highest = np.fmin.reduce(damaged), np.fmax.reduce(damaged)
    for name, readings in zip(channels, damaged.T, strict=True):
        for marker in _markers_in(readings):
            is_usual_somewhere = ((lowest < marker) & (marker < highest)).any()
            found.append(f"{name}={_typed(marker, dtype)}" if is_usual_somewhere else _typed(marker, dtype))
    return list(dict.fromkeys(found))


def lost_events(damaged: np.ndarray, replaced: np.ndarray) -> list[int]:
    """The channels of a series that rest at one value, as rain does, and lost another reading."""
    lost = []
    for channel in np.flatnonzero(replaced.any(axis=0)).tolist():
        readings = damaged[:, channel]
        rest = np.nanmedian(readings)
        events = ~np.isnan(readings) & (readings != rest)
        if np.sum(readings == rest) > events.sum() and replaced[events, channel].any():
            lost.append(channel)
    return lost


def likely_directions(damaged: np.ndarray) -> np.ndarray:
    """Which channels of a series lie within one turn, and leap from one end of it to the other."""
    is_within = ~((damaged < 0) | (damaged > TURN)).any(axis=0)
    return is_within & (np.sum(np.abs(np.diff(damaged, axis=0)) > PAST_NORTH, axis=0) >= FEWEST_REPEATS)


def named(source: Source, chosen: np.ndarray) -> str:
    """The first of these entries, with their values and their places in the file."""
    listing = source.file.listing(source.as_stored(chosen), {"value": source.file.values})
    entries = [
        f"{entry.pop('value'):g} at ({', '.join(f'{name} {place}' for name, place in entry.items())})"
        for entry in listing[:MOST_NAMED].to_dict("records")
    ]
    more = f" and {len(listing) - MOST_NAMED:,} more" if len(listing) > MOST_NAMED else ""
    return ", ".join(entries) + more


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
