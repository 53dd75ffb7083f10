"""Choosing a method's settings from its training data."""

import json
import logging
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any

import xarray as xr

from kronbench.methods.method import Method, Setting

log = logging.getLogger(__name__)


class Stopwatch:
    """The time since it was made, on the wall clock and on this process's processors."""

    def __init__(self) -> None:
        self._wall, self._cpu = perf_counter(), process_time()

    def read(self) -> dict[str, float]:
        return {"fit_seconds": perf_counter() - self._wall, "cpu_seconds": process_time() - self._cpu}


def tune(method: Method, loss: Callable[[Setting], float]) -> tuple[Setting, float]:
    """The point of the grid with the lowest loss, and the CPU seconds that the search took.

    A point that the model refuses, such as a rank too large for the data, is passed over, unless all are.
    """
    settings = method.settings()
    if len(settings) == 1:
        return settings[0], 0.0
    start, losses = process_time(), {}
    for index, setting in enumerate(settings):
        try:
            losses[index] = loss(setting)
        except (ValueError, ArithmeticError) as error:
            log.warning("%s: passing over %s: %s", method.name, setting, error)
            if not losses and index == len(settings) - 1:
                raise
    return settings[min(losses, key=losses.__getitem__)], process_time() - start


def record(model: Any, setting: Setting, times: dict[str, float], tune_seconds: float) -> xr.Dataset:
    """What every fit reports about itself."""
    result = xr.Dataset({"chosen": json.dumps(setting), **times, "tune_seconds": tune_seconds})
    return result.assign(converged=int(model.converged_)) if hasattr(model, "converged_") else result


def chosen(result: xr.Dataset) -> dict[str, Setting]:
    """The recorded setting, as a score's parameters."""
    return {"chosen": json.loads(result["chosen"].item())}
