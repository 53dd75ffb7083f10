"""Run one job of the workflow. Snakemake calls this from a thread, and the work happens in a sandbox."""

import atexit
import json
import os
import signal
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from kronbench.cluster.sandbox import ENDINGS, Lost, Stopped, stopping
from kronbench.cluster.tasks import QUEUE_ADDRESS, QUEUE_CERTIFICATE, Tasks, run_here
from kronbench.controller import ending
from kronbench.errors import UserError
from kronbench.stages import Job
from kronbench.stages.progress import news

BATCH_SYSTEMS = ("slurm", "pbs", "sge", "lsf")


def run_job(
    stage: str,
    spec: str,
    inputs: Iterable[str],
    outputs: Iterable[str],
    log: str,
    options: Mapping[str, Any],
    cores: int,
) -> None:
    """Run `kronbench.stages.<stage>`. If it fails, the reason ends its log and is raised."""
    files = {"input": list(map(Path, inputs)), "output": list(map(Path, outputs)), "log": Path(log)}
    fields = {"spec": json.loads(spec), "options": options, "cores": cores, **files}
    Path(log).write_bytes(b"")
    # A fit only hands out tasks, and would idle a core if it were one itself.
    attempt = _attempt if stage == "fit" else _attempt_as_a_task
    try:
        failure = attempt(stage, fields)
    except Stopped:
        news.info("stopped", extra={"failed_log": log})
        raise
    if isinstance(failure, Lost):
        failure = f"Could not make {fields['output'][0]}: {failure.reason}. The details are in {log}."
    if failure:
        with Path(log).open("a", encoding="utf-8") as file:
            print(f"Error: {failure}", file=file)
        news.warning("A job failed. Its log is %s", log, extra={"failed_log": log})
        raise UserError(failure)


def _attempt_as_a_task(stage: str, fields: dict[str, Any]) -> str | Lost | None:
    answers: dict[str, Any] = {}
    task = Tasks(
        setup=partial(_runner, stage), keys=[stage], load=lambda _: fields, arrived=answers.setdefault
    )
    run_here(task, fields["cores"], fields["log"])
    return answers[stage]


def _runner(stage: str) -> Callable[[dict[str, Any]], str | None]:
    return partial(_attempt, stage)


def _attempt(stage: str, fields: dict[str, Any]) -> str | None:
    """Run the stage on the `Job` with these fields. If it fails, return the reason."""
    with fields["log"].open("a", encoding="utf-8") as log:
        try:
            import_module(f"kronbench.stages.{stage}").run(Job(**fields, console=log))
        except Stopped:
            raise
        except UserError as error:
            return str(error)
        except Exception as error:
            traceback.print_exc(file=log)
            return f"{type(error).__name__}: {error}. The details are in {fields['log']}."
    return None


def stop_on_signals() -> None:
    """Snakemake waits for its running jobs when it is interrupted, so tell them to stop."""

    def stop(previous: Any, *details: Any) -> None:
        stopping.set()
        previous(*details)

    for number in ENDINGS:
        if callable(previous := signal.getsignal(number)):
            signal.signal(number, partial(stop, previous))


def open_cluster(options: Mapping[str, Any]) -> None:
    """Start a dask cluster, if a batch system was chosen. The fit jobs find it through the environment."""
    if options["scheduler"] not in BATCH_SYSTEMS:
        return
    from kronbench.cluster import batch, queues

    if batch.is_too_short(options["cluster"], options["time_limit"]):
        news.warning("`cluster.walltime` is within `time_limit`, so a task that hangs will end its workers.")

    def give_up(message: str) -> None:
        ending.errors.append(message)
        stopping.set()

    queue = queues.start(options["scheduler"], options["cluster"], ".snakemake/dask_logs", give_up)
    atexit.register(queue.close)
    os.environ[QUEUE_ADDRESS] = queue.scheduler_address
    os.environ[QUEUE_CERTIFICATE] = queue.security.tls_client_cert
