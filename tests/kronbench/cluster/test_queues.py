"""Starting workers, with shell scripts that stand in for a batch system's commands."""

import os
import shutil
import stat
import subprocess
from pathlib import Path
from queue import SimpleQueue

import dask
import pytest
from distributed import Security
from studies import wait_for
from tls_checks import answers

from kronbench.cluster import queues, remote, tls
from kronbench.errors import UserError

LOOPBACK = {"interface": "lo", "jobs": 1}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Defines a command, in a study whose folder has a space in its name."""
    for name in ("bin", "my study"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "my study")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    def define(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    for name in ("scancel", "qdel", "bkill"):
        define(name, "")
    return define


def test_a_batch_system_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"(?s)Could not submit a dask worker to pbs.*qsub"):
        queues.start("pbs", LOOPBACK, str(tmp_path))


@pytest.mark.parametrize(
    ("scheduler", "submit"), [("slurm", "sbatch"), ("pbs", "qsub"), ("sge", "qsub"), ("lsf", "bsub")]
)
def test_a_refusal_is_shown_in_the_systems_own_words(command, scheduler, submit):
    command(submit, 'cat "$@" > script; echo "No such queue." >&2; exit 255')
    with pytest.raises(UserError, match="No such queue"):
        queues.start(scheduler, LOOPBACK, "logs")
    assert "dask_worker" in Path("script").read_text()


@pytest.mark.parametrize(
    ("scheduler", "submit", "status", "waiting", "ended"),
    [
        ("slurm", "sbatch", "squeue", "PENDING", "FAILED"),
        ("slurm", "sbatch", "squeue", "REQUEUED", "PREEMPTED"),
        ("pbs", "qsub", "qstat", "job_state = Q", "qstat: Unknown Job Id 1.server"),
        ("sge", "qsub", "qstat", "job_number: 1", "Following jobs do not exist: 1"),
        ("lsf", "bsub", "bjobs", "1 me PEND normal", "1 me EXIT normal"),
    ],
)
def test_a_queued_worker_is_awaited_and_dying_ones_end_in_their_log(
    command, monkeypatch, scheduler, submit, status, waiting, ended
):
    monkeypatch.setattr(queues, "SECONDS_BETWEEN_CHECKS", 0.02)
    command(submit, 'echo >> jobs; n=$(wc -l < jobs); echo "no python in $n" > logs/worker-$n.err; echo $n')
    command(status, f'echo >> asked; if [ -e dead ]; then echo "{ended}"; else echo "{waiting}"; fi')
    messages = SimpleQueue()
    with queues.start(scheduler, LOOPBACK, "logs", messages.put):
        wait_for(lambda: Path("asked").exists() and len(Path("asked").read_text()) > queues.FAILED_STARTS)
        assert Path("jobs").read_text() == "\n"
        Path("dead").touch()
        message = messages.get(timeout=60)
    assert message.startswith("3 dask workers in a row")
    assert message.endswith("logs/worker-3.err ends:\nno python in 3")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_pbs_worker_starts_with_relative_certificates_and_the_sites_interface(command):
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout dask.key -out dask.crt"
    subprocess.run(["openssl", *certificate.split()], check=True, capture_output=True)
    files = {"ca_file": "dask.crt", "cert": "dask.crt", "key": "dask.key"}
    command("qsub", 'cp "$1" job; here=$PWD; cd /; bash "$here/job" > "$here/log" 2>&1 & echo $!')
    with (
        dask.config.set({"jobqueue.pbs.interface": "lo"}),
        queues.start("pbs", {"tls": files, "jobs": 1}, "logs") as queue,
        remote.connect(queue.scheduler_address, files) as client,
    ):
        assert queue.scheduler_address.startswith("tls://127.0.0.1:")
        assert client.submit(os.getcwd).result(timeout=120) == str(Path.cwd())


@pytest.mark.parametrize(
    ("scheduler", "submit"), [("slurm", "sbatch"), ("pbs", "qsub"), ("sge", "qsub"), ("lsf", "bsub")]
)
def test_by_default_only_a_private_certificate_opens_the_cluster(command, scheduler, submit):
    command(submit, 'cat "$@" > script; echo 1')
    with queues.start(scheduler, LOOPBACK | {"options": {"protocol": "tcp://"}}, "logs") as queue:
        address, (file,) = queue.scheduler_address, Path.cwd().glob("*.pem")
        assert address.startswith("tls://127.0.0.1:") and stat.S_IMODE(file.stat().st_mode) == 0o600
        script = Path("script").read_text()
        assert f"--tls-key '{file}'" in script and "--protocol tls" in script and "PRIVATE" not in script
        assert answers(address, tls.security(tls.in_one_file(file)), seconds=30)
        assert not answers(address)
        assert not answers(address, Security.temporary())
