"""A bar of the fits that are done, which appears only once a run has proved long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm

PATIENCE = 3  # seconds
LOG_INTERVAL = 15  # seconds between the lines of a log file; a terminal gets one a second


@contextmanager
def progress(fits: int) -> Iterator[Callable[[], Any]]:
    """Gives the function to call after each fit. The clock runs on during one."""
    interval, finished = 1 if sys.stderr.isatty() else LOG_INTERVAL, Event()

    def tick() -> None:
        while not finished.wait(interval):
            bar.update(0)

    with tqdm(
        total=fits,
        desc="Fitting",
        unit="fit",
        delay=PATIENCE,
        mininterval=interval / 2,
        miniters=0,
        smoothing=0,
    ) as bar:
        (clock := Thread(target=tick, daemon=True)).start()
        try:
            yield bar.update
        finally:
            finished.set()
            clock.join()
