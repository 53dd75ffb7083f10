"""Job scripts, against what each batch system's manual asks for."""

import dask
import pytest

from kronbench.cluster import batch
from kronbench.errors import UserError

CLUSTER = {"queue": "long", "account": "lab7", "cores": 3, "memory": "6GiB", "walltime": "01:00:00"}


@pytest.fixture(autouse=True)
def in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def script_for(scheduler, **cluster):
    options = batch.job_options(scheduler, CLUSTER | cluster, "logs")
    return batch.SYSTEMS[scheduler].job("tcp://127.0.0.1:1", name="worker", **options).job_script()


@pytest.mark.parametrize(
    ("scheduler", "prefix", "directives"),
    [
        ("slurm", "#SBATCH", ["-p long", "-A lab7", "--cpus-per-task=3", "--mem=6G", "-t 01:00:00"]),
        ("pbs", "#PBS", ["-q long", "-A lab7", "-l select=1:ncpus=3:mem=6144MB", "-l walltime=01:00:00"]),
        ("sge", "#$", ["-q long", "-P lab7", "-pe smp 3", "-l mem_free=2048M", "-l h_rt=01:00:00"]),
        ("sge", "#$", ["-S /bin/bash", "-cwd"]),
        ("lsf", "#BSUB", ["-q long", '-P "lab7"', "-n 3", '-R "span[hosts=1]"', "-W 01:00"]),
    ],
)
def test_the_config_reaches_the_job_script(scheduler, prefix, directives):
    script = script_for(scheduler)
    assert {f"{prefix} {line}" for line in directives} <= set(script.splitlines())
    for expected in ["--nthreads 3", "--dashboard-address 127.0.0.1:0", "--host"]:
        assert expected in script


@pytest.mark.parametrize(
    ("scheduler", "given", "written"),
    [
        ("lsf", "04:00:00", "04:00"),
        ("lsf", "00:59:01", "01:00"),
        ("lsf", "2-01:30:00", "49:30"),
        ("lsf", "4:30", "4:30"),
        ("lsf", "90", "90"),
        ("pbs", "1-12", "36:00:00"),
        ("sge", "1-00:30", "24:30:00"),
        ("slurm", "1-00:30:00", "1-00:30:00"),
    ],
)
def test_a_wall_time_is_spelled_as_the_system_reads_it(scheduler, given, written):
    assert batch.walltime(scheduler, given) == written


def test_a_sites_own_requests_replace_ours_on_grid_engine():
    script = script_for("sge", options={"job_extra_directives": ["-pe omp 3"], "resource_spec": "h_vmem=2G"})
    assert "-pe omp 3" in script and "h_vmem=2G" in script
    assert "smp" not in script and "mem_free" not in script


@pytest.mark.parametrize("scheduler", batch.SYSTEMS)
def test_a_sites_jobqueue_file_is_kept(scheduler):
    site = {
        "interface": "ib0",
        "worker-extra-args": ["--lifetime", "1h"],
        "job-script-prologue": ["module load python"],
        "job-extra-directives": ["--site"],
        "scheduler-options": {"port": 8786},
    }
    with dask.config.set({f"jobqueue.{scheduler}.{key}": value for key, value in site.items()}):
        script = script_for(scheduler)
        listen = batch.scheduler_options(scheduler, batch.job_options(scheduler, {}, "logs"))
    assert all(
        text in script for text in ["--interface ib0", "--lifetime 1h", "module load python", "--site"]
    )
    assert "--host" not in script and "host" not in listen and listen["port"] == 8786


def test_a_missing_certificate_is_named():
    with pytest.raises(UserError, match=r"cluster.tls.ca_file: there is no file .*dask.crt"):
        script_for("pbs", tls={"ca_file": "dask.crt", "cert": "dask.crt", "key": "dask.key"})


@pytest.mark.parametrize(
    ("walltime", "is_short"), [("00:20:00", True), ("01:00:00", True), ("1:00:01", False), ("1-0", False)]
)
def test_a_walltime_within_the_time_limit_is_noticed(walltime, is_short):
    assert batch.is_too_short({"walltime": walltime}, 3600) == is_short
