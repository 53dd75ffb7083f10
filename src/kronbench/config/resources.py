"""What a job asks of a scheduler. Memory and time grow with its input, and again on each retry."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Estimate = Callable[[Any, Any, int, int], int]
Size = Callable[[Any], float]  # megabytes from wildcards, where the input files do not tell

# A fit job starts up on one core whatever its threads, so on little data many narrow jobs waste the least.
MEGABYTES_A_THREAD = 2
MOST_THREADS = 8

JOB_MEGABYTES = 500  # Snakemake and the libraries
THREAD_MEGABYTES = 1000  # a worker with its own copy of the libraries

FIT_MINUTES = 30
FIT_MINUTES_A_MEGABYTE = 2
LONGEST_TASK_MINUTES = 24 * 60  # a higher `time_limit` means "none", and few queues would take it
MINUTES_TO_START_AND_SAVE = 2
_ATTEMPTS = "KRONBENCH_ATTEMPTS"


def _megabytes(files: Iterable[str]) -> float:
    """Their total size. If one is not there yet this raises, and Snakemake asks again later."""
    return sum(Path(file).stat().st_size for file in files) / 1e6


def memory(per_megabyte: float, size: Size | None = None) -> Estimate:
    """Megabytes: an interpreter for the job and one for each thread, and some copies of the input."""

    def estimate(wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        megabytes = size(wildcards) if size else _megabytes(input)
        return round(attempt * (JOB_MEGABYTES + THREAD_MEGABYTES * threads + per_megabyte * megabytes))

    return estimate


def minutes(base: float, per_megabyte: float, size: Size | None = None) -> Estimate:
    """A fixed time, and one that grows with the input and is shared among the threads."""

    def estimate(wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        megabytes = size(wildcards) if size else _megabytes(input)
        return round(attempt * (base + per_megabyte * megabytes / threads))

    return estimate


def fit_minutes(time_limit: float) -> Estimate:
    """Long enough for the work, and for a task that hangs to reach its `time_limit`, which is in seconds."""
    return minutes(FIT_MINUTES + min(time_limit / 60, LONGEST_TASK_MINUTES), FIT_MINUTES_A_MEGABYTE)


def note_attempts(count: int) -> None:
    """In the controlling process: leave how often a job is tried, which Snakemake does not tell its jobs."""
    os.environ[_ATTEMPTS] = str(count)


def time_to_give_up(runtime: float, attempt: int) -> float | None:
    """The seconds after which a fit job of `runtime` minutes reports its unfinished tasks as timed out.

    Before its last attempt it never does: the batch system ends it, and the next attempt goes on from there.
    """
    if attempt < int(os.environ.get(_ATTEMPTS, 1)):
        return None
    return 60 * max(runtime - MINUTES_TO_START_AND_SAVE, runtime / 2)


def fit_threads(data: str) -> int:
    """For a fit job that a scheduler runs. `data` is the normalised file."""
    megabytes = Path(data).stat().st_size / 1e6 if Path(data).exists() else 0
    return min(MOST_THREADS, 1 + int(megabytes / MEGABYTES_A_THREAD))
