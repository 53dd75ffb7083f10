"""The last lines of a run, which is where people look, and its exit code, which is where scripts do."""

import csv
import re
import shlex
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from kronbench.cluster.sandbox import stopping
from kronbench.controller import stale
from kronbench.errors import UserError

STALE, NO_SCORE = 3, 4  # exit codes; 1 and 2 are Snakemake's own
LINE_WIDTH = 100
MOST_REASONS = 10  # for lost cells; scores.csv has them all
MOST_NAMED = 3  # files in a command. Forcing the first stage also does: fits that still hold are reused

_ERROR = re.compile(r"^Error: ", re.MULTILINE)

errors: list[str] = []  # gathered during the run, and printed last


def note_errors(logs: Iterable[str]) -> None:
    """Keep the reason that ends each of these failed jobs' logs."""
    texts = [Path(log).read_text(encoding="utf-8", errors="replace") for log in logs if Path(log).exists()]
    errors.extend(parts[-1].strip() for text in texts if len(parts := _ERROR.split(text)) > 1)


def say_last(results: Path, current: bool | None, specs: Mapping[str, str], first_rule: str) -> int:
    """Print the finding, the report's path and the cells that were lost. Return our own exit code, or 0.

    `current` is whether the report is up to date, or None if the run has not found out. `specs` has
    the spec of each file that Snakemake takes to be up to date, and is empty unless the scores are.
    """
    code, rows = 0, _rows_of_scores(results)
    if outdated := stale.outdated(specs):
        code, current = STALE, False
        errors.append(
            f"the scores are stale. {len(outdated)} of their files were made with other settings, code or "
            "data, which Snakemake does not notice if .snakemake was removed or not copied. Run again with "
            f"--forcerun {shlex.join(outdated) if len(outdated) <= MOST_NAMED else first_rule}"
        )
    elif specs and not any(row.get("status") == "ok" for row in rows):
        code = NO_SCORE
        errors.append(f"no cell has a score. {results}/scores.csv gives the reason for each.")
    if current is not None:
        _flag_report(results, current)
    if current:
        finding = results / "finding.txt"
        if finding.exists():
            for line in finding.read_text(encoding="utf-8").splitlines():
                print(textwrap.fill(line, LINE_WIDTH), file=sys.stderr)
        print(f"The report is {results}/report.html", file=sys.stderr)
    _warn_of_lost_cells(results, rows)
    return code


def say_errors() -> None:
    if stopping.is_set() and not errors:
        print("The run was stopped. Run it again to go on from here.", file=sys.stderr)
    for message in dict.fromkeys(errors):
        print(f"Error: {message}", file=sys.stderr)


@contextmanager
def stale_if_refused(results: Path, dry_run: bool) -> Iterator[None]:
    """For a mistake that ends the run before Snakemake has planned it."""
    try:
        yield
    except UserError:
        if not dry_run:
            _flag_report(results, current=False)
        raise


def _flag_report(results: Path, current: bool) -> None:
    report = results / "report.html"
    with suppress(UserError):  # a full disk must not hide the run's own errors
        stale.mark(report, not current)
    if report.exists() and not current:
        print(f"{report} is stale: it is from an earlier run.", file=sys.stderr)


def _rows_of_scores(results: Path) -> list[dict[str, str]]:
    scores = results / "scores.csv"
    if not scores.exists():
        return []
    with scores.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.DictReader(file))


def _warn_of_lost_cells(results: Path, rows: list[dict[str, str]]) -> None:
    lost = Counter(
        f"{row['experiment']} / {row['dataset']} / {row['method']}, {row['status']}: {row['reason']}"
        for row in rows
        if row.get("status") in ("failed", "timeout")
    )
    if lost:
        scores = f"{results}/scores.csv"
        print(
            f"WARNING: {lost.total()} of the cells failed or timed out. {scores} lists each:",
            *(f"  {count} x {what}" for what, count in lost.most_common(MOST_REASONS)),
            "To retry only those, add retry=true to --config in the same command.",
            sep="\n",
            file=sys.stderr,
        )
