"""The last lines of a run, which is where people look, and its exit code, which is where scripts do."""

import csv
import logging
import os
import re
import shlex
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from kronbench.cluster.sandbox import stopping
from kronbench.config.study import Study
from kronbench.controller import stale
from kronbench.errors import UserError

STALE, NO_SCORE = 3, 4  # exit codes; 1 and 2 are Snakemake's own
LINE_WIDTH = 100
MOST_REASONS = 10  # for lost cells; scores.csv has them all
MOST_NAMED = 3  # files in a command. Forcing the first stage also does: fits that still hold are reused

_ERROR = re.compile(r"^Error: ", re.MULTILINE)

errors: list[str] = []  # gathered during the run, and printed last


class Refusal(logging.Handler):
    """Listens to Snakemake while it plans. If it gives up then, no job is pending, though none has run."""

    happened = False

    def emit(self, record: logging.LogRecord) -> None:
        self.happened |= record.levelno >= logging.ERROR


def note_errors(logs: Iterable[str]) -> None:
    """Keep the reason that ends each of these failed jobs' logs."""
    texts = [Path(log).read_text(encoding="utf-8", errors="replace") for log in logs if Path(log).exists()]
    errors.extend(parts[-1].strip() for text in texts if len(parts := _ERROR.split(text)) > 1)


def say_last(study: Study, current: bool | None, specs: Mapping[str, str]) -> int:
    """Print the finding, the report's path and whatever went wrong. Return our own exit code, or 0.

    `current` is whether the report is up to date, or None if the run has not found out. `specs` has
    the spec of each file that Snakemake takes to be up to date, and is empty unless the scores are.
    """
    code, rows = 0, _rows_of_scores(study)
    if outdated := stale.outdated(specs):
        code, current = STALE, False
        errors.append(
            f"the scores are stale. {len(outdated)} of their files were made with other settings, code or "
            "data, which Snakemake does not notice if .snakemake was removed or not copied. Run again with "
            f"--forcerun {shlex.join(outdated) if len(outdated) <= MOST_NAMED else 'normalise'}"
        )
    elif specs and not any(row.get("status") == "ok" for row in rows):
        code = NO_SCORE
        errors.append(f"no cell has a score. {study.folder}/scores.csv gives the reason for each.")
    if current is not None:
        _flag_report(study, current)
    if current:
        finding = Path(study.folder, "finding.txt")
        if finding.exists():
            for line in finding.read_text(encoding="utf-8").splitlines():
                print(textwrap.fill(line, LINE_WIDTH), file=sys.stderr)
        print(f"The report is {study.folder}/report.html", file=sys.stderr)
    _warn_of_lost_cells(study, rows)
    if stopping.is_set() and not errors:
        print("The run was stopped. Run it again to go on from here.", file=sys.stderr)
    for message in dict.fromkeys(errors):
        print(f"Error: {message}", file=sys.stderr)
    return code


def exit_with(code: int) -> None:
    """For `atexit`, where `sys.exit` is ignored. Snakemake has no hook for a run without jobs."""
    logging.shutdown()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


@contextmanager
def stale_if_refused(study: Study, dry_run: bool) -> Iterator[None]:
    """For a mistake that ends the run before Snakemake has planned it."""
    try:
        yield
    except UserError:
        if not dry_run:
            _flag_report(study, current=False)
        raise


def _flag_report(study: Study, current: bool) -> None:
    report = Path(study.folder, "report.html")
    with suppress(UserError):  # a full disk must not hide the run's own errors
        stale.mark(report, not current)
    if report.exists() and not current:
        print(f"{report} is stale: it is from an earlier run.", file=sys.stderr)


def _rows_of_scores(study: Study) -> list[dict[str, str]]:
    scores = Path(study.folder, "scores.csv")
    if not scores.exists():
        return []
    with scores.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.DictReader(file))


def _warn_of_lost_cells(study: Study, rows: list[dict[str, str]]) -> None:
    lost = Counter(
        f"{row['experiment']} / {row['dataset']} / {row['method']}, {row['status']}: {row['reason']}"
        for row in rows
        if row.get("status") in ("failed", "timeout")
    )
    if lost:
        scores = f"{study.folder}/scores.csv"
        print(
            f"WARNING: {lost.total()} of the cells failed or timed out. {scores} lists each:",
            *(f"  {count} x {what}" for what, count in lost.most_common(MOST_REASONS)),
            "To retry only those, add retry=true to --config in the same command.",
            sep="\n",
            file=sys.stderr,
        )
