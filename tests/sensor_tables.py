"""Small simulated sensor tables, and their scores."""

import numpy as np
from scipy.signal import lfilter

PERIOD = 12


def wander(rng, shape, memory=0.9):
    """An autoregression of unit variance down each column."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(shape), axis=0)


def sensors(steps=360, channels=4, seed=0):
    """Channels that share a cycle and a slow signal, with a little noise of their own."""
    rng = np.random.default_rng(seed)
    cycle = np.sin(2 * np.pi * np.arange(steps)[:, None] / PERIOD + np.linspace(0, 1, channels))
    return cycle + wander(rng, (steps, 1)) + 0.15 * wander(rng, (steps, channels), 0.3)


def scattered(table, share=0.1, seed=1):
    return np.where(np.random.default_rng(seed).random(table.shape) < share, np.nan, table)


def rmse(filled, truth, where):
    return np.sqrt(np.mean((np.asarray(filled) - truth)[where] ** 2))
