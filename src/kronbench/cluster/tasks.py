"""Run tasks on this machine's cores, and hand over each answer as it arrives.

All the jobs of a run queue their tasks for one pool, which has a thread for each core. So every core is busy
while any job has a task left, and the libraries are imported once a core rather than once a job.
"""

from __future__ import annotations

import math
import os
import pickle
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kronbench.cluster.sandbox import Lost, Sandbox, Setup

THIS_RUN = uuid.uuid4().hex  # a dask worker may outlive an edit to the code, so each run is a new tenant
# The variables that tell the fits of the run's own dask cluster.
QUEUE_ADDRESS, QUEUE_CERTIFICATE = "KRONBENCH_QUEUE_ADDRESS", "KRONBENCH_QUEUE_CERTIFICATE"
OUT_OF_TIME = Lost("timeout", "its job ran out of wall time on its last attempt")

# The jobs of a run are threads. They take turns to use files and to import, since libraries that
# import on first use are not safe from two threads.
bookkeeping = threading.Lock()

_pools: dict[int, ThreadPoolExecutor] = {}
_thread = threading.local()


@dataclass(frozen=True)
class Tasks:
    """`setup()` runs once on a worker, and returns the function that is then applied to each `load(key)`."""

    setup: Callable[[], Callable[[Any], Any]]
    keys: Sequence[str]
    load: Callable[[str], Any]
    arrived: Callable[[str, Any], None]  # gets the function's answer, or a `Lost`
    time_limit: float = math.inf  # seconds, for each task
    isolated: bool = False  # whether they run code that must share a process with no other job

    def tenant(self) -> str:
        """A name for the tasks that may share a process."""
        return uuid.uuid4().hex if self.isolated else THIS_RUN

    def hand_over(self, key: str, answer: bytes | Lost) -> None:
        self.arrived(key, answer if isinstance(answer, Lost) else pickle.loads(answer))


def run_task(tenant: str, isolated: bool, setup: Setup, task: bytes, time_limit: float) -> bytes | Lost:
    """Run one task from a thread of the pool or of a dask worker.

    Each thread keeps two sandboxes, so that an isolated job does not cost the others their imports.
    """
    if not hasattr(_thread, "sandboxes"):
        _thread.sandboxes = defaultdict(Sandbox)
    return _thread.sandboxes[isolated].run(tenant, setup, task, time_limit)


def run_here(tasks: Tasks, cores: int, log: Path | None = None, wall_time: float | None = None) -> None:
    """Run the tasks on the pool of this many cores, for at most `wall_time` seconds. They print to `log`."""
    deadline = time.monotonic() + (wall_time or math.inf)
    pool = _pools.setdefault(cores, ThreadPoolExecutor(cores))
    tenant = tasks.tenant()
    setup = Setup(pickle.dumps(tasks.setup), str(Path.cwd()), os.fspath(log) if log else None)

    def run(key: str) -> None:
        with bookkeeping:
            task = pickle.dumps(tasks.load(key))
        answer: bytes | Lost = OUT_OF_TIME
        if (left := deadline - time.monotonic()) > 0:
            answer = run_task(tenant, tasks.isolated, setup, task, min(tasks.time_limit, left))
        if isinstance(answer, Lost) and time.monotonic() > deadline:
            answer = OUT_OF_TIME
        with bookkeeping:
            tasks.hand_over(key, answer)

    futures = [pool.submit(run, key) for key in tasks.keys]
    try:
        for future in as_completed(futures):
            future.result()
    finally:
        wait([future for future in futures if not future.cancel()])
