"""A dask cluster whose workers are jobs of SLURM, PBS, SGE or LSF. One serves all the fits of a run."""

import asyncio
import re
import subprocess
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import dask
from dask_jobqueue import JobQueueCluster
from distributed import Scheduler, SchedulerPlugin, Status

from kronbench.cluster import tls
from kronbench.cluster.batch import DEFAULTS, SYSTEMS, System, job_options, scheduler_options
from kronbench.errors import UserError

SECONDS_BETWEEN_CHECKS = 15  # sites ask that their scheduler not be polled much faster
SECONDS_TO_ANSWER = 60  # a status command that takes longer has hung
FAILED_STARTS = 3  # in a row, before the run gives up
LOG_LINES = 20
TASK_SECONDS = "100ms"  # dask adds workers until the waiting tasks would take this long: so, until none waits
IDLE_SECONDS = 120  # before a worker is given back


def start(
    scheduler: str, cluster: Mapping[str, Any], logs: str, give_up: Callable[[str], None] = print
) -> JobQueueCluster:
    """Submit one worker now, and up to `cluster.jobs` as tasks wait. Lost ones are replaced.

    Only those who have the certificate can connect. Without `cluster.tls`, one is made beside `logs`.
    If workers keep ending before they connect, `give_up` gets a message with the last one's log.
    """
    cluster = {**cluster, "tls": cluster.get("tls") or tls.temporary(Path(logs).parent)}
    system, options = SYSTEMS[scheduler], job_options(scheduler, cluster, logs)
    options |= {
        "job_cls": _noting_its_close(system.job),
        "scheduler_options": scheduler_options(scheduler, options),
    }

    async def submit() -> None:
        queue.worker_spec.update(queue.new_worker_spec())  # `scale` would only log a refusal
        await queue

    try:
        with dask.config.set({"distributed.scheduler.http.routes": []}):  # its pages ask for no certificate
            queue: Any = JobQueueCluster(**options)
        with ExitStack() as if_refused:
            if_refused.callback(queue.close)
            queue.sync(submit)
            if_refused.pop_all()
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"Could not submit a dask worker to {scheduler}: {error}\n"
            f"Check that {scheduler}'s commands work here, and the `cluster` section of the config."
        ) from error
    jobs = cluster.get("jobs", DEFAULTS["jobs"])
    queue.adapt(minimum_jobs=1, maximum_jobs=jobs, target_duration=TASK_SECONDS, wait_count=IDLE_SECONDS)
    queue.loop.add_callback(_Watch(queue, system, Path(options["log_directory"] or ".")).run, give_up)
    return queue


def _noting_its_close(job: Any) -> type:
    """dask asserts that the jobs of a closed cluster are marked closed. dask-jobqueue does not mark them."""

    class Job(job):
        async def close(self) -> None:
            await super().close()
            self.status = Status.closed

    return Job


class _Watch(SchedulerPlugin):
    """Replaces the jobs that have ended. dask alone would wait for ever for one that never connected."""

    def __init__(self, queue: Any, system: System, logs: Path) -> None:
        self._queue, self._system, self._logs = queue, system, logs
        self._connected: set[str] = set()
        self._failed_starts: list[str | None] = []  # their ids

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        self._connected.add(str(scheduler.workers[worker].name))
        self._failed_starts.clear()

    async def run(self, give_up: Callable[[str], None]) -> None:
        self._queue.scheduler.add_plugin(self)
        while len(self._failed_starts) < FAILED_STARTS or self._queue.observed:
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
            if self._queue.status != Status.running:
                return
            await self._replace_ended()
        give_up(
            f"{len(self._failed_starts)} dask workers in a row ended before they connected. Check that the "
            f"compute nodes have this Python environment, and can reach {self._queue.scheduler_address} "
            f"(`cluster.interface`).\n{_log_of(self._failed_starts[-1], self._logs)}"
        )

    async def _replace_ended(self) -> None:
        queue = self._queue
        # dask keeps the workers that it wants in `worker_spec`, and those that are connected in `observed`.
        job_ids = {name: job.job_id for name, job in queue.workers.items()}
        for name, job in job_ids.items():
            if name in queue.observed or not await asyncio.to_thread(_has_ended, self._system, job):
                continue
            if name in queue.worker_spec:
                queue.worker_spec.update(queue.new_worker_spec())
                del queue.worker_spec[name]
                if name not in self._connected:
                    self._failed_starts.append(job)
        if len(self._failed_starts) >= FAILED_STARTS and queue.observed:
            return  # some nodes work, so carry on with those rather than submit more that fail
        queue.scale(len(queue.worker_spec))  # which submits whatever is missing


def _has_ended(system: System, job: str | None) -> bool:
    """A batch system that gives no clear answer is taken to have the job still."""
    if job is None:  # it was refused
        return True
    try:
        answer = subprocess.run(
            [*system.status.split(), job], capture_output=True, text=True, timeout=SECONDS_TO_ANSWER
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return bool(re.search(system.ended, answer.stdout + answer.stderr))


def _log_of(job: str | None, folder: Path) -> str:
    """The end of what a job printed. Every system puts the job's id in the names of its logs."""
    if job is None:
        return "The batch system refused the last one."
    logs = [
        path
        for path in sorted(folder.iterdir())
        if job in re.findall(r"\d+", path.name) and path.is_file() and path.stat().st_size
    ]
    endings = (
        "\n".join([f"{path} ends:", *path.read_text(errors="replace").splitlines()[-LOG_LINES:]])
        for path in logs
    )
    return "\n".join(endings) or f"The last one, job {job}, left no log in {folder}."
