"""Real events, which look like bad entries to a careless method. They become part of the clean data."""

import numpy as np
from numpy.random import Generator

HEIGHTS = (3.0, 6.0)  # in deviations of the data, so an event is at least as striking as a spike
SOURCE_WIDTHS = (0.8, 1.2)  # the deviation of a point source's Gaussian profile, in entries
ENTRIES_A_SOURCE = 600
FLOOD_RISE = 2  # steps from a flood's start to its crest
USUAL_PERIOD = 24  # for a series that names none
WET_SHARE = 0.03  # of the steps


def with_events(clean: np.ndarray, period: int | None, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The data with its events, and the events alone. A series gains a last channel, of showers."""
    if clean.ndim > 2:
        events = np.nanstd(clean) * _point_sources(clean.shape, rng)
        return clean + events, events
    steps, channels = clean.shape
    events, deviations = np.zeros((steps, channels + 1)), np.nanstd(clean, axis=0)
    chosen = np.resize(rng.permutation(channels), 2)
    for channel, shape in zip(chosen, [_flood(steps, rng), _peaks(steps, period, rng)], strict=True):
        events[:, channel] += rng.uniform(*HEIGHTS) * deviations[channel] * shape
    events[:, -1] = (rng.random(steps) < WET_SHARE) * rng.exponential(np.nanmedian(deviations), steps)
    return np.pad(clean, [(0, 0), (0, 1)]) + events, events


def _point_sources(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Some keep their place in every sample, as stars do, and as many are elsewhere in each."""
    places = np.moveaxis(np.indices(shape[1:]), 0, -1)
    count = max(1, round(np.prod(shape[1:]) / ENTRIES_A_SOURCE))

    def source() -> np.ndarray:
        squared = np.sum((places - rng.uniform(0, np.subtract(shape[1:], 1))) ** 2, axis=-1)
        return rng.uniform(*HEIGHTS) * np.exp(-squared / (2 * rng.uniform(*SOURCE_WIDTHS) ** 2))

    fixed, *moving = (sum(source() for _ in range(count)) for _ in range(shape[0] + 1))
    return fixed + np.array(moving)


def _flood(steps: int, rng: Generator) -> np.ndarray:
    """One wave of height 1, which rises quickly and ebbs slowly."""
    age = np.maximum(np.arange(steps) - rng.integers(steps // 2 + 1), 0) / FLOOD_RISE
    return age * np.exp(1 - age)


def _peaks(steps: int, period: int | None, rng: Generator) -> np.ndarray:
    """One step of height 1 in each period, at most a step from its usual time."""
    period = period or USUAL_PERIOD
    usual = np.arange(rng.integers(period), steps, period)
    return np.isin(np.arange(steps), usual + rng.integers(-1, 2, len(usual))).astype(float)
