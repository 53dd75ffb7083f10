"""Make Snakemake run a finished fit job again: for its failed cells, or afresh."""

import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from kronbench.config.paths import FAILED, checkpoints_of


def retried_failure(fit: str, retry: bool) -> str:
    """The value of this fit job's parameter `retried`. Snakemake reruns the job when it changes.

    A fit that loses cells leaves a random name for that failure. With `retry`, the parameter takes that
    name. Later runs find it in the job's note, so that leaving `retry` out again is no change.
    """
    notes = [checkpoints_of(fit) / FAILED] if retry else []
    return next((note.read_text() for note in [*notes, _retry_note(fit)] if note.exists()), "")


def note_retries(failures: Mapping[str, str]) -> None:
    for fit, failure in failures.items():
        if failure:
            _retry_note(fit).write_text(failure)


def _retry_note(fit: str) -> Path:
    return Path(fit).with_suffix(".retried")


def forget(fits: Iterable[str], forced: Collection[str]) -> None:
    """Drop the checkpoints of the fits whose files are forced, so that they really run again."""
    files = {Path(name).resolve() for name in forced}
    for fit in fits:
        if Path(fit).resolve() in files:
            shutil.rmtree(checkpoints_of(fit), ignore_errors=True)
