"""A clock for a fit, with a bar if the model tells how far it is. It appears once a run has proved long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from tqdm import tqdm

PATIENCE = 3  # seconds
LOG_INTERVAL = 15  # seconds between the lines of a log file; a terminal gets one a second


@contextmanager
def progress() -> Iterator[Callable[[float], None]]:
    """Gives the function to tell the share that is done."""
    interval, finished = 1 if sys.stderr.isatty() else LOG_INTERVAL, Event()

    def tick() -> None:
        while not finished.wait(interval):
            bar.update(0)

    def advance(share: float) -> None:
        bar.bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
        bar.update(share - bar.n)

    with tqdm(
        total=1,
        desc="Fitting",
        bar_format="{desc}: {elapsed}",
        delay=PATIENCE,
        mininterval=interval / 2,
        miniters=0,
        smoothing=0,
    ) as bar:
        (clock := Thread(target=tick, daemon=True)).start()
        try:
            yield advance
        finally:
            finished.set()
            clock.join()
