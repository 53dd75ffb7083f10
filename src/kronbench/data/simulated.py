"""A small made-up network of sensors, so that the quickstart has a series with no download."""

import numpy as np
from scipy.signal import lfilter

HOURS, DAYS, STATIONS = 24, 30, 8
PLUMES = 3  # sources of pollution, each felt most by the stations near it
LASTING = 0.95  # the share of a plume that is still there an hour later
NOISE = 0.04  # of a reading, as a share of it


def sensors() -> np.ndarray:
    """Hourly readings (time, station): a daily cycle times drifting plumes that reach stations in turn."""
    rng, steps, places = np.random.default_rng(0), HOURS * DAYS, np.linspace(0, 1, STATIONS)
    shocks = rng.standard_t(5, (steps + STATIONS, PLUMES))
    plumes = lfilter([np.sqrt(1 - LASTING**2)], [1, -LASTING], shocks, axis=0)
    reach = np.exp(-np.square(3 * (places[:, None] - np.linspace(0, 1, PLUMES))))
    drift = np.column_stack([plumes[delay : delay + steps] @ reach[delay] for delay in range(STATIONS)])
    cycle = np.sin(2 * np.pi * (np.arange(steps)[:, None] / HOURS + rng.uniform(0, 0.25, STATIONS)))
    level = rng.uniform(20, 60, STATIONS)
    return level * np.exp((drift + cycle) / 3 + NOISE * rng.standard_normal(drift.shape))
