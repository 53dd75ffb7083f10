"""Where a study runs changes no score."""

import os
import re
import signal
import stat
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from distributed import LocalCluster, Security
from studies import (
    ROOT,
    SCORES,
    SPLITS,
    assert_same_scores,
    calls,
    command,
    running,
    wait_for,
)
from tls_checks import answers

from kronbench.cluster import tls
from kronbench.store.results import read_scores

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def test_two_cores_give_the_same_scores_and_open_no_port(folder, clean):
    with running(folder, *command(SCORES, "--cores", 2)) as controller:
        ports = set()

        def ended():
            parent = psutil.Process(controller.pid)
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    ports.update(each.laddr for each in process.net_connections())
            return controller.poll() is not None

        wait_for(ended)
    scores = read_scores(folder / SCORES)
    assert_same_scores(scores, clean)
    assert set(scores.query("metric == 'threads'")["value"]) == {1}
    assert not ports


def test_a_dask_cluster_gives_the_same_scores_although_a_worker_is_killed(folder, clean):
    (folder / "trouble").write_text("hang once")
    hanging = folder / "hanging"
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=1, worker_dashboard_address="127.0.0.1:0", **LOOPBACK
        ) as cluster,
        running(folder, *command(SCORES, "--config", f"scheduler={cluster.scheduler_address}")) as controller,
    ):
        wait_for(lambda: hanging.exists() and hanging.read_text())
        wait_for(lambda: len(list(folder.rglob("probe.checkpoints/[!.]*"))) == 2)  # have left the worker
        (nanny,) = cluster.workers.values()
        assert int(hanging.read_text().split()[1]) == nanny.pid
        os.kill(nanny.pid, signal.SIGKILL)
        assert controller.wait(300) == 0, (folder / "background.log").read_text()
    assert_same_scores(read_scores(folder / SCORES), clean)
    assert len(calls(folder)) == SPLITS + 1


def submitted_from(folder):
    """The name and comment of each job that SLURM has had from this folder."""
    listing = subprocess.check_output(["squeue", "-h", "--states=all", "--format=%Z|%j %k"], text=True)
    return [line.split("|")[1] for line in listing.splitlines() if line.startswith(f"{folder}|")]


@pytest.mark.slurm
def test_snakemake_on_slurm_gives_the_same_scores(folder, clean, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # noqa: PTH120
    controller = ROOT / "workflow/profiles/slurm/controller.sbatch"
    done = subprocess.run(["sbatch", "--wait", controller, SCORES], cwd=folder, timeout=600)
    assert done.returncode == 0, next(folder.glob("kronbench-*.log")).read_text()
    assert_same_scores(read_scores(folder / SCORES), clean)
    jobs = submitted_from(folder)
    assert sum("rule_fit" in job for job in jobs) == 2
    assert not any("summarise" in job or "worker" in job for job in jobs)


@pytest.mark.slurm
def test_dask_on_slurm_gives_the_same_scores_and_refuses_a_client_without_the_certificate(folder, clean):
    (folder / "trouble").write_text("hang once")  # which keeps the cluster up
    hanging, config = folder / "hanging", ["scheduler=slurm", "cluster={jobs: 1}"]
    with running(folder, *command(SCORES, "--cores", 2, "--config", *config)) as controller:
        wait_for(lambda: hanging.exists() and hanging.read_text())
        (file,) = folder.glob(".snakemake/*.pem")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        logs = "".join(log.read_text() for log in folder.glob(".snakemake/dask_logs/*"))
        address = re.search(r"Registered to: +(tls://\S+)", logs)[1]
        assert "tcp://" not in logs
        assert answers(address, tls.security(tls.in_one_file(file)), seconds=30)
        assert not answers(address, seconds=2) and not answers(address, Security.temporary(), seconds=2)
        os.kill(int(hanging.read_text().split()[0]), signal.SIGKILL)  # its task is tried again
        assert controller.wait(300) == 0, (folder / "background.log").read_text()
    assert not file.exists()
    assert_same_scores(read_scores(folder / SCORES), clean)
    assert [job.split()[0] for job in submitted_from(folder)] == ["kronbench-worker"]
    queue = ["squeue", "-h", "--name=kronbench-worker"]
    wait_for(lambda: not subprocess.check_output(queue))
