"""Choosing a method's settings from its training data."""

import json
import logging
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any

import numpy as np
import xarray as xr

from kronbench.methods.method import Method, Setting
from kroncov.holdout import validation_mask

log = logging.getLogger(__name__)

FEWEST_PERIODS = 10  # with fewer, whole periods leave too few shifts to choose from


class Stopwatch:
    """The time since it was made, on the wall clock and on this process's processors."""

    def __init__(self) -> None:
        self._wall, self._cpu = perf_counter(), process_time()

    def read(self) -> dict[str, float]:
        return {"fit_seconds": perf_counter() - self._wall, "cpu_seconds": process_time() - self._cpu}


def held_out(gaps: np.ndarray, period: int | None, rng: np.random.Generator) -> np.ndarray:
    """Observed entries to tune on. The gaps of a series move along time, by whole periods if it has many."""
    if gaps.ndim > 2:
        return validation_mask(gaps, rng)
    step = period if period and len(gaps) >= FEWEST_PERIODS * period else 1
    whole_periods = gaps[: len(gaps) - len(gaps) % step].reshape(1, -1, step, gaps.shape[1])
    held = validation_mask(whole_periods, rng, axes=[1]).reshape(-1, gaps.shape[1])
    return np.pad(held, [(0, len(gaps) - len(held)), (0, 0)])


def tune(method: Method, loss: Callable[[Setting], float]) -> tuple[Setting, float]:
    """The point of the grid with the lowest loss, and the seconds that the search took.

    A point that the model refuses, such as a rank too large for the data, is passed over, unless all are.
    """
    settings = method.settings()
    if len(settings) == 1:
        return settings[0], 0.0
    start, losses = perf_counter(), {}
    for index, setting in enumerate(settings):
        try:
            losses[index] = loss(setting)
        except ValueError as error:
            log.warning("%s: passing over %s: %s", method.name, setting, error)
            if not losses and index == len(settings) - 1:
                raise
    return settings[min(losses, key=losses.__getitem__)], perf_counter() - start


def record(model: Any, setting: Setting, times: dict[str, float], tune_seconds: float) -> xr.Dataset:
    """What every fit reports about itself."""
    result = xr.Dataset({"chosen": json.dumps(setting), **times, "tune_seconds": tune_seconds})
    return result.assign(converged=int(model.converged_)) if hasattr(model, "converged_") else result


def chosen(result: xr.Dataset) -> dict[str, Setting]:
    """The recorded setting, as a score's parameters."""
    return {"chosen": json.loads(result["chosen"].item())}
