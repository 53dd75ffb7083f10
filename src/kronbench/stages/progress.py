"""How far a fit job is. Its log gets a line for each task, and the run's progress line gets the count."""

import logging
import time
from typing import TextIO

from tqdm import tqdm

news = logging.getLogger(__name__)  # our logger plugin listens to this


class Progress:
    def __init__(self, title: str, total: int, resumed: int, log: TextIO) -> None:
        self._title, self._total, self._resumed, self._log = title, total, resumed, log
        self._done, self._start = resumed, time.monotonic()
        self.say(f"{total} tasks, {resumed} of them already done")

    def say(self, message: str, detail: str = "") -> None:
        print(f"{message}{detail}", file=self._log, flush=True)
        news.info("%s: %s", self._title, message)

    def advance(self, task: str) -> None:
        self._done += 1
        seconds_a_task = (time.monotonic() - self._start) / (self._done - self._resumed)
        left = tqdm.format_interval(seconds_a_task * (self._total - self._done))
        self.say(f"{self._done}/{self._total} done, about {left} left", detail=f": {task}")
