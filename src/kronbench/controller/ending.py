"""The last lines of a run, which is where people look."""

import csv
import logging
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


def say_last(study: Study, current: bool | None, specs: Mapping[str, str]) -> None:
    """Print the finding and the report's path, and then whatever went wrong.

    `current` is whether the report is up to date, or None if the run has not found out. `specs` has
    the spec of each file that Snakemake takes to be up to date.
    """
    if outdated := stale.outdated(specs):
        current = False
        errors.append(
            f"the scores are stale. {len(outdated)} of their files were made with other settings, code or "
            "data, which Snakemake does not notice if .snakemake was removed or not copied. Run again with "
            f"--forcerun {shlex.join(outdated) if len(outdated) <= MOST_NAMED else 'normalise'}"
        )
    if current is not None:
        _flag_report(study, current)
    if current:
        finding = Path(study.folder, "finding.txt")
        if finding.exists():
            for line in finding.read_text(encoding="utf-8").splitlines():
                print(textwrap.fill(line, LINE_WIDTH), file=sys.stderr)
        print(f"The report is {study.folder}/report.html", file=sys.stderr)
    warn_of_lost_cells(study)
    if stopping.is_set() and not errors:
        print("The run was stopped. Run it again to go on from here.", file=sys.stderr)
    for message in dict.fromkeys(errors):
        print(f"Error: {message}", file=sys.stderr)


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


def warn_of_lost_cells(study: Study) -> None:
    scores = Path(study.folder, "scores.csv")
    if not scores.exists():
        return
    with scores.open(encoding="utf-8", errors="replace", newline="") as file:
        lost = Counter(
            f"{row['experiment']} / {row['dataset']} / {row['method']}, {row['status']}: {row['reason']}"
            for row in csv.DictReader(file)
            if row.get("status") in ("failed", "timeout")
        )
    if lost:
        print(
            f"WARNING: {lost.total()} of the cells failed or timed out. {scores} lists each:",
            *(f"  {count} x {what}" for what, count in lost.most_common(MOST_REASONS)),
            "To retry only those, add retry=true to --config in the same command.",
            sep="\n",
            file=sys.stderr,
        )
