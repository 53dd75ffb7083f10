"""Run tasks on a dask cluster. Its workers get bytes, and need not share a file system with the run."""

import os
import pickle
from collections.abc import Callable, Mapping
from queue import Empty, SimpleQueue
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, Security

from kronbench.cluster.sandbox import POLL_SECONDS, Lost, Setup, Stopped, stopping
from kronbench.cluster.tasks import QUEUE_CERTIFICATE, Tasks, bookkeeping, run_task
from kronbench.cluster.tls import in_one_file, security
from kronbench.errors import UserError

# Enough tasks to keep the workers fed and to make a cluster grow, yet few enough to fit in memory.
FEWEST_TASKS_SENT = 64
TASKS_SENT_A_THREAD = 2


def connect(address: str, tls: Mapping[str, str] | None = None) -> Client:
    """Without `tls`, it takes the certificate of the run's own cluster, or else dask's configuration."""
    if not tls and QUEUE_CERTIFICATE in os.environ:
        tls = in_one_file(os.environ[QUEUE_CERTIFICATE])
    try:
        return Client(address, security=security(tls) if tls else Security(), set_as_default=False)
    except (OSError, TypeError, RuntimeError) as error:
        raise UserError(
            f"No dask scheduler answers at {address}: {error}\nStart one there, or set `scheduler` to local."
        ) from error


def run_on(client: Client, tasks: Tasks, say: Callable[[str], None]) -> None:
    """Run the tasks, and hand over each answer as it arrives."""
    if not (threads := sum(client.nthreads().values())):
        say("waiting for a dask worker")
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    # A task, where scattered data would be lost with the workers that hold it. Each worker fetches it once.
    setup = client.submit(Setup, pickle.dumps(tasks.setup), pure=False)
    tenant, waiting = tasks.tenant(), list(reversed(tasks.keys))
    running: dict[Future, str] = {}
    finished: SimpleQueue[Future] = SimpleQueue()
    while waiting or running:
        if stopping.is_set():
            raise Stopped
        while waiting and len(running) < max(FEWEST_TASKS_SENT, TASKS_SENT_A_THREAD * threads):
            key = waiting.pop()
            with bookkeeping:
                task = pickle.dumps(tasks.load(key))
            future = client.submit(
                run_task, tenant, tasks.isolated, setup, task, tasks.time_limit, pure=False
            )
            running[future] = key
            future.add_done_callback(finished.put)
        try:
            future = finished.get(timeout=POLL_SECONDS)
        except Empty:
            continue
        answer = _answer(future)
        with bookkeeping:
            tasks.hand_over(running.pop(future), answer)
        future.release()  # or dask would run it again if its worker were lost


def _answer(future: Future) -> Any:
    try:
        return future.result()
    except KilledWorker:
        return Lost("failed", "every dask worker that took it died, or ran out of `cluster.walltime`")
    except Exception as error:
        raise UserError(
            f"The dask cluster stopped working: {error!r}. Check that it is up "
            "and that its workers have kronbench, then run again: finished splits are kept."
        ) from error
