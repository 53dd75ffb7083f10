"""One progress line in place of Snakemake's account of each job, which stays in .snakemake/log."""

import logging
import sys
import time
from collections.abc import Callable
from typing import TextIO

from tqdm import tqdm

from kronbench.stages.progress import news

SECONDS_BETWEEN_LINES = 60  # in a file or a pipe, where a line cannot be redrawn
LAYOUT = "{n_fmt}/{total_fmt} jobs |{bar:20}| {elapsed} {desc}"
# How Snakemake begins to tell of our errors. The last one sends the reader up, and our reasons come below.
_OF_A_FAILURE = ("RuleException:\nUserError ", "RuleException:\nStopped ", "Exiting because a job execution")


class ProgressLine(logging.Handler):
    """Shows the count of jobs from Snakemake's log, and the latest news of a fit."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream, self._bar = stream, None
        self._done = self._total = 0
        self._news = ""
        self._last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == "run_info":
            self._total = vars(record).get("stats", {}).get("total", 0)
        elif event == "progress":
            self._done, self._total, self._news = vars(record)["done"], vars(record)["total"], ""
        elif record.name == news.name:
            self._news = record.getMessage()
        else:
            return
        if record.levelno >= logging.WARNING:  # the run may go on for hours before its last lines
            tqdm.write(self._news, file=self._stream)
        elif self._stream.isatty():
            self._redraw()
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(f"{self._done}/{self._total} jobs {self._news}".strip(), file=self._stream, flush=True)

    def _redraw(self) -> None:
        bar = self._bar = self._bar or tqdm(total=1, file=self._stream, bar_format=LAYOUT, dynamic_ncols=True)
        bar.n, bar.total = self._done, self._total or 1
        bar.set_description_str(self._news)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()


def _is_about_our_failure(record: logging.LogRecord) -> bool:
    """A job that fails by itself leaves its reason for the run's last lines. A batch system's adds `aux`."""
    if getattr(record, "event", None) == "job_error":
        return not vars(record).get("aux")
    return str(record.msg).startswith(_OF_A_FAILURE)


def quieten(snakemake: logging.Logger, running_jobs: Callable[[], bool], show_progress: bool) -> None:
    """While Snakemake runs jobs, let only its warnings and errors through to the terminal."""

    def is_shown(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Assuming unrestricted"):  # said before it is known that jobs will run
            return False
        if not running_jobs():
            return True
        if _is_about_our_failure(record):
            return False
        return record.levelno >= logging.WARNING or str(record.msg).startswith("Nothing to be done")

    for handler in snakemake.handlers:
        if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
            handler.addFilter(is_shown)
    if show_progress:
        line = ProgressLine(sys.stderr)
        line.addFilter(lambda record: running_jobs())
        news.setLevel(logging.INFO)
        for logger in (snakemake, news):
            logger.addHandler(line)
