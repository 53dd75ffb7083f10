"""Which readings of a series to hide. A mask has shape (time, channel) and is true at the gaps."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.random import Generator

from kronbench.data.masks import Shape

BLACKOUT_STEPS = 6  # an hour of ten-minute readings, as in the transdim benchmark
OUTAGE_STEPS = (12, 48)  # half a day to two days of hourly readings
TRIES = 1000  # places for each outage that must keep apart from the others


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


def subsequence(
    shape: Shape, share: float, rng: Generator, window_steps: int, length: float = 0.75
) -> np.ndarray:
    """In some windows of each channel, one run over the share `length` of the window, as in TSI-Bench."""
    (steps, channels), window, run = shape, window_steps, max(round(length * window_steps), 1)
    lines = -(-steps // window) * channels
    if not share <= length <= 1:
        raise ValueError(f"`length` must lie between the share to hide, {share}, and 1")
    lost = rng.permutation(lines) < np.ceil(lines * share * window / run)
    offsets = np.arange(window) - rng.integers(window - run + 1, size=(lines, 1))
    mask = lost[:, None] & (offsets >= 0) & (offsets < run)
    return mask.reshape(channels, -1).T[:steps].copy()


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


# The functions below repeat fixed masks bit for bit, so they draw from NumPy's legacy generator, whose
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


def joint_outages(
    shape: Shape, channels: np.ndarray, runs: Sequence[Sequence[int]], apart: int = 4, seed: int = 0
) -> np.ndarray:
    """Some `channels` fail together, as one instrument's do. `runs` has (length, count), longest first."""
    out, legacy = np.zeros(shape[0], dtype=bool), np.random.RandomState(seed)
    if sum((length + apart) * count for length, count in runs) > len(out) / 2:
        raise ValueError("its `runs` would take more than half of the series")
    for length, count in runs:
        starts = (legacy.randint(apart, len(out) - length) for _ in range(TRIES * count))
        for start in islice((s for s in starts if not out[s - apart : s + length + apart].any()), count):
            out[start : start + length] = True
    return out[:, None] & channels


_PATTERNS = (
    outages,
    lost_periods,
    blackouts,
    subsequence,
    months,
    transdim,
    points_and_outages,
    joint_outages,
)
SERIES_PATTERNS = {each.__name__: each for each in _PATTERNS}
