"""Progress, warnings and errors, in place of Snakemake's account of each job in .snakemake/log."""

import logging
import sys
import time
from typing import Any

from snakemake.logging import ColorizingTextHandler
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

SECONDS_BETWEEN_LINES = 60  # in a file or a pipe, where a line cannot be redrawn
LAYOUT = "{n_fmt}/{total_fmt} jobs |{bar:20}| {elapsed} {desc}"

news = logging.getLogger("kronbench")  # how far a fit is. A job that gives up adds its `failed_log`


class Console(LogHandlerBase):
    """A dry run, `--verbose`, and a command that runs no jobs are shown as Snakemake shows them."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._plain = ColorizingTextHandler(settings.nocolor, sys.stdout if settings.stdout else sys.stderr)
        self._is_brief = not (settings.dryrun or settings.verbose)
        self._preamble: list[logging.LogRecord] | None = []  # held back until it is known whether jobs run
        self._is_idle = False
        self._failed_logs: set[str] = set()
        self._bar: Any = None
        self._done = self._total = 0
        self._last_line = time.monotonic()
        news.setLevel(logging.INFO)
        news.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        facts, event = vars(record), getattr(record, "event", None)
        self._is_idle &= event != LogEvent.RUN_INFO and record.levelno < logging.ERROR
        if record.name.startswith(news.name):
            self._tell(record)
        elif not self._is_brief or (record.levelno >= logging.WARNING and not self._is_explained(facts)):
            self._show(record)
        elif event == LogEvent.WORKFLOW_STARTED:
            self._preamble, self._is_idle = None, True
        elif self._preamble is not None:
            self._preamble.append(record)
        elif event == LogEvent.RUN_INFO:
            self._total = facts["stats"]["total"]
            self._advance()
        elif event == LogEvent.PROGRESS:
            self._done, self._total = facts["done"], facts["total"]
            self._advance()

    def _is_explained(self, facts: dict[str, Any]) -> bool:
        """Whether this error follows from a job that has left its reason for the run's last lines."""
        if facts.get("event") == LogEvent.JOB_ERROR:
            return not self._failed_logs.isdisjoint(facts["log"])
        follows = facts["levelno"] >= logging.ERROR and facts.get("exception") in (None, "RuleException")
        return follows and bool(self._failed_logs)

    def _show(self, record: logging.LogRecord) -> None:
        self._plain.setFormatter(self.formatter)
        with tqdm.external_write_mode(sys.stderr):
            self._plain.handle(record)

    def _tell(self, record: logging.LogRecord) -> None:
        if log := vars(record).get("failed_log"):
            self._failed_logs.add(log)
        if record.levelno >= logging.WARNING:  # the run may go on for hours before its last lines
            tqdm.write(record.getMessage(), file=sys.stderr)
        else:
            self._advance(record.getMessage())

    def _advance(self, detail: str = "") -> None:
        if self.common_settings.quiet or not self._is_brief:
            return
        if sys.stderr.isatty():
            self._bar = self._bar or tqdm(total=1, bar_format=LAYOUT, dynamic_ncols=True)
            self._bar.n, self._bar.total = self._done, self._total or 1
            self._bar.set_description_str(detail)
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(f"{self._done}/{self._total} jobs {detail}".strip(), file=sys.stderr, flush=True)

    def close(self) -> None:
        news.removeHandler(self)
        for record in self._preamble or []:
            self._show(record)
        if self._is_idle:
            print("Nothing to be done.", file=sys.stderr)
        if self._bar is not None:
            self._bar.close()
        self._preamble, self._is_idle = None, False
        super().close()
