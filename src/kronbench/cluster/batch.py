"""What each batch system needs in a worker's job script, and how to ask it whether a job has ended."""

import math
import re
import shlex
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import dask
from dask.utils import parse_bytes
from dask_jobqueue.core import Job
from dask_jobqueue.lsf import LSFJob
from dask_jobqueue.pbs import PBSJob
from dask_jobqueue.sge import SGEJob
from dask_jobqueue.slurm import SLURMJob

from kronbench.cluster.tls import security

DEFAULTS: dict[str, Any] = {"jobs": 4, "cores": 1, "memory": "4GB", "walltime": "04:00:00"}
NO_DASHBOARD = "127.0.0.1:0"  # dask opens its web server even when told not to, and on every interface
SGE_PARALLEL_ENVIRONMENT = "smp"  # the usual name for several slots on one host


class TalkativeLSFJob(LSFJob):
    """Pipes the script to `bsub` as dask-jobqueue does, but does not discard the error."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.use_stdin:
            self.use_stdin = False
            self.submit_command = shlex.join(["sh", "-c", f'{self.submit_command} < "$0"'])


class System(NamedTuple):
    job: type[Job]
    account: str  # dask-jobqueue's name for who pays
    status: str  # the command that describes a job, given its id
    ended: str  # a pattern in that command's answer, once the job will not run any more


SYSTEMS = {
    "slurm": System(
        SLURMJob,
        "account",
        "squeue --noheader --states=all --format=%T --jobs",
        r"COMPLETED|FAIL|CANCELLED|TIMEOUT|PREEMPTED|OUT_OF_MEMORY|DEADLINE|Invalid job id",
    ),
    "pbs": System(PBSJob, "account", "qstat -f", r"job_state = [CF]\b|Unknown Job|Job has finished"),
    "sge": System(SGEJob, "project", "qstat -j", r"do not exist|error reason"),
    "lsf": System(TalkativeLSFJob, "project", "bjobs", r"\b(DONE|EXIT)\b|is not found"),
}


def walltime(scheduler: str, text: str) -> str:
    """`[days-]hours:minutes:seconds` as this system spells it. A shorter form is taken to be its own."""
    days, _, clock = text.rpartition("-")
    if scheduler == "slurm" or not re.fullmatch(r"\d+-\d+(:\d+){0,2}|\d+:\d+:\d+", text):
        return text
    hours, minutes, seconds = (int(field) for field in [*clock.split(":"), "0", "0"][:3])
    hours += 24 * int(days or 0)
    if scheduler == "lsf":  # which counts no seconds
        return "{:02}:{:02}".format(*divmod(60 * hours + minutes + math.ceil(seconds / 60), 60))
    return f"{hours:02}:{minutes:02}:{seconds:02}"


def is_too_short(cluster: Mapping[str, Any], seconds: float) -> bool:
    """Whether a worker's `walltime` ends within this time. A system's own short forms are not judged."""
    fields = walltime("pbs", cluster.get("walltime", DEFAULTS["walltime"])).split(":")
    return (
        len(fields) == 3
        and all(map(str.isdecimal, fields))
        and 3600 * int(fields[0]) + 60 * int(fields[1]) + int(fields[2]) <= seconds
    )


def _setting(scheduler: str, options: Mapping[str, Any], name: str) -> Any:
    """The user's value for one of dask-jobqueue's arguments, or else the one in the site's jobqueue.yaml."""
    site = dask.config.get(f"jobqueue.{options.get('config_name', scheduler)}.{name}", None)
    return options.get(name, site)


def _sge_requests(options: Mapping[str, Any], directives: list[str]) -> list[str]:
    """dask-jobqueue asks Grid Engine for neither slots nor memory. Memory is counted for each slot."""
    requested = " ".join([*directives, _setting("sge", options, "resource_spec") or ""])
    megabytes = math.ceil(parse_bytes(options["memory"]) / options["cores"] / 2**20)
    requests = []
    if options["cores"] > 1 and "-pe " not in requested:
        requests.append(f"-pe {SGE_PARALLEL_ENVIRONMENT} {options['cores']}")
    if not re.search(r"mem\w*=", requested):
        requests.append(f"-l mem_free={megabytes}M")
    return requests


def job_options(scheduler: str, cluster: Mapping[str, Any], logs: str) -> dict[str, Any]:
    """dask-jobqueue's arguments for one batch job, from the `cluster` section of the config."""
    cluster = DEFAULTS | dict(cluster)
    names = {"queue": "queue", "account": SYSTEMS[scheduler].account, "interface": "interface"}
    job_name = "kronbench" if scheduler == "pbs" else "kronbench-worker"  # an older PBS allows 15 letters
    options = {
        "job_name": job_name,
        "cores": cluster["cores"],
        "processes": 1,  # its threads only wait on their sandboxes
        "memory": cluster["memory"],
        "walltime": walltime(scheduler, cluster["walltime"]),
        "log_directory": logs,
        **{theirs: str(cluster[ours]) for ours, theirs in names.items() if ours in cluster},
        **cluster.get("options", {}),
        **({"security": security(cluster["tls"]), "protocol": "tls://"} if "tls" in cluster else {}),
    }
    directives, prologue, arguments = (
        list(_setting(scheduler, options, name) or [])
        for name in ("job_extra_directives", "job_script_prologue", "worker_extra_args")
    )
    if scheduler == "sge":
        directives += _sge_requests(options, directives)
    if scheduler in ("pbs", "sge") and not any(line.startswith("-S") for line in directives):
        directives.append("-S /bin/bash")  # these may ignore the script's first line, and choose csh
    if scheduler == "pbs":
        prologue.insert(0, f"cd {shlex.quote(str(Path.cwd()))}")  # the others start where they were submitted
    listens = any(str(word).startswith(("--interface", "--host")) for word in arguments)
    if not listens and not _setting(scheduler, options, "interface"):
        arguments += ["--host", '"$(hostname)"']  # left to itself, a worker listens on every interface
    return options | {
        "python": _setting(scheduler, options, "python") or shlex.quote(sys.executable),
        "job_extra_directives": directives,
        "job_script_prologue": prologue,
        "worker_extra_args": ["--no-dashboard", "--dashboard-address", NO_DASHBOARD, *arguments],
    }


def scheduler_options(scheduler: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Where dask's scheduler listens, given the result of `job_options`."""
    chosen = _setting(scheduler, options, "scheduler_options") or {}
    listen = {"dashboard": False, "dashboard_address": NO_DASHBOARD, **chosen}
    if "interface" not in chosen and not _setting(scheduler, options, "interface"):
        # Without a host, dask would probe a public address to find its own.
        listen.setdefault("host", socket.gethostname())
    return listen
