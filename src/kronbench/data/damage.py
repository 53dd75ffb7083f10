"""Bad entries that arrive as numbers. Each function returns the damaged values, and which of them are bad."""

import numpy as np
from numpy.random import Generator

from kronbench.data.series_masks import outages

SPIKE_SIZES = (1.0, 3.0)  # in deviations of the data: plain to see, but often inside its range
STUCK_STEPS = (6, 48)  # a quarter of a day to two days of hourly readings
Damage = tuple[np.ndarray, np.ndarray]


def spikes(clean: np.ndarray, share: float, rng: Generator) -> Damage:
    """Scattered entries are moved up or down. In a series, each channel's own deviation is the unit."""
    deviation = np.nanstd(clean, axis=0 if clean.ndim == 2 else None)
    jumps = rng.choice([-1, 1], clean.shape) * rng.uniform(*SPIKE_SIZES, clean.shape) * deviation
    return _apply(clean, rng.random(clean.shape) < share, clean + jumps)


def hot(clean: np.ndarray, share: float, rng: Generator) -> Damage:
    """The same entries of every sample show the largest value of the data."""
    entries = clean[0].size
    bad = (rng.permutation(entries) < max(1, round(share * entries))).reshape(clean.shape[1:])
    return _apply(clean, bad, np.nanmax(clean))


def stuck(clean: np.ndarray, share: float, rng: Generator) -> Damage:
    """For a run of steps, a channel of a series repeats its last reading."""
    bad = outages(clean.shape, share, rng, STUCK_STEPS)
    steps = np.arange(len(clean))[:, None]
    last_good = np.maximum.accumulate(np.where(bad | np.isnan(clean), 0, steps), axis=0)
    return _apply(clean, bad, np.take_along_axis(clean, last_good, axis=0))


def _apply(clean: np.ndarray, where: np.ndarray, values: np.ndarray) -> Damage:
    """A gap stays a gap, and an entry that keeps its value is not bad."""
    bad = where & np.isfinite(clean) & np.isfinite(values) & (values != clean)
    return np.where(bad, values, clean), bad


DAMAGE = {"spikes": spikes, "hot": hot, "stuck": stuck}
