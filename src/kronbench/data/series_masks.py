"""Which readings of a series to hide. A mask has shape (time, channel) and is true at the gaps."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from kronbench.data.masks import Shape

BLACKOUT_STEPS = 6  # an hour of ten-minute readings, as in the transdim benchmark
OUTAGE_STEPS = (12, 48)  # half a day to two days of hourly readings


def outages(shape: Shape, share: float, rng: Generator, length: Sequence[int] = OUTAGE_STEPS) -> np.ndarray:
    """Runs in one channel at a time, of a `length` between these two, until `share` is hidden."""
    steps, channels = shape
    shortest, longest = np.broadcast_to(length, 2).clip(1, max(steps // 2, 1))
    mask, hidden = np.zeros(shape, dtype=bool), 0
    while hidden < share * mask.size:
        start, size = rng.integers(steps), rng.integers(shortest, longest + 1)
        run = mask[start : start + size, rng.integers(channels)]
        hidden += int((~run).sum())
        run[:] = True
    return mask


def lost_periods(shape: Shape, share: float, rng: Generator, period: int) -> np.ndarray:
    """Whole periods of one channel at a time, as when a station sends nothing for a day."""
    return _stretches(shape, period, shape[1], share, rng)


def blackouts(shape: Shape, share: float, rng: Generator, length: int = BLACKOUT_STEPS) -> np.ndarray:
    """Every channel at once, for `length` steps at a time."""
    return _stretches(shape, length, 1, share, rng)


def _stretches(shape: Shape, length: int, columns: int, share: float, rng: Generator) -> np.ndarray:
    """Cut each of `columns` into stretches of `length`, and hide `share` of them, but at least one."""
    count = -(-shape[0] // length) * columns
    lost = (rng.permutation(count) < max(1, round(share * count))).reshape(-1, columns)
    return np.broadcast_to(lost.repeat(length, axis=0)[: shape[0]], shape).copy()


def months(shape: Shape, time: np.ndarray, months: Sequence[int]) -> np.ndarray:
    """Every reading of these months, where January is 1."""
    if time.dtype.kind != "M":
        raise ValueError("the series has no dates")
    month = time.astype("datetime64[M]").astype(int) % 12 + 1
    return np.broadcast_to(np.isin(month, months)[:, None], shape).copy()


# The two functions below repeat fixed masks bit for bit, so they draw from NumPy's legacy generator, whose
# stream never changes, and in the order that the protocol prescribes.


def transdim(shape: Shape, period: int, kind: str, share: float, seed: int = 1000) -> np.ndarray:
    """The masks of Xinyu Chen's transdim benchmark: `random` readings, lost `days`, or a `blackout`."""
    (steps, stations), legacy = shape, np.random.RandomState(seed)
    days = -(-steps // period)
    if kind == "random":
        lots = legacy.rand(stations, period, days).T.reshape(-1, stations)
    elif kind == "days":
        lots = legacy.rand(stations, days).T.repeat(period, axis=0)
    elif kind == "blackout":
        lots = legacy.rand(-(-steps // BLACKOUT_STEPS), 1).repeat(BLACKOUT_STEPS, axis=0)
    else:
        raise ValueError(f"`kind` is random, days or blackout, not {kind!r}")
    return np.broadcast_to(lots[:steps] < share, shape).copy()


def points_and_outages(shape: Shape, points: float = 0.05, runs: float = 0.15, seed: int = 0) -> np.ndarray:
    """The share `points` at random, and outages that would hide the share `runs` if none overlapped."""
    (steps, channels), legacy = shape, np.random.RandomState(seed)
    mask = legacy.rand(steps, channels) < points
    for _ in range(round(runs * mask.size / np.mean(OUTAGE_STEPS))):
        start, channel = legacy.randint(steps), legacy.randint(channels)
        mask[start : start + legacy.randint(OUTAGE_STEPS[0], OUTAGE_STEPS[1] + 1), channel] = True
    return mask


SERIES_PATTERNS = {
    each.__name__: each for each in (outages, lost_periods, blackouts, months, transdim, points_and_outages)
}
