"""More than one process: a fit larger than the workers' memory, and the workflow on two cores."""

import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import kroncov
from benchmarks import problems
from benchmarks.measure import MB, peak_resident
from benchmarks.table import Table, Target, Unavailable

SIDE = 64
WORKER_MEMORY = 10**9
STUDIES = ("quickstart", "covariance", "tsi_bench", "fields", "sensors", "papers")


def correlation_error(covariance: np.ndarray) -> float:
    deviations = np.sqrt(covariance.diagonal())
    return float(
        np.abs(covariance / np.outer(deviations, deviations) - problems.smooth_correlation(SIDE)).max()
    )


def dask(options: Namespace) -> Iterator[Target]:
    import dask.array as da
    from dask import config, delayed
    from distributed import Client, LocalCluster

    n_chunks, count = (4, 64) if options.small else (128, 1024)  # in full, 4 GiB of doubles
    fits = [
        ("TwoDPPCA", kroncov.TwoDPPCA((20, 20)), 0.0),
        ("BFCM", kroncov.BFCM(), 0.0),
        ("BFCM, 10% missing", kroncov.BFCM(), 0.1),
    ]
    table = Table(
        {
            "fit": "",
            "array GB": ".2f",
            "seconds": ".0f",
            "peak worker MB": ".0f",
            "error in row correlation": ".3f",
        }
    )
    peaks, restarts = [], 0
    for name, model, share in fits:
        with (
            config.set({"distributed.worker.multiprocessing-method": "forkserver"}),  # for a true peak
            TemporaryDirectory() as folder,
            LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                memory_limit=WORKER_MEMORY,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                local_directory=folder,
            ) as cluster,
            Client(cluster) as client,
        ):
            workers = set(client.run(os.getpid).values())
            chunks = [
                da.from_delayed(
                    delayed(problems.simulate)(count, SIDE, share, options.seed * n_chunks + index),
                    (count, SIDE, SIDE),
                    float,
                )
                for index in range(n_chunks)
            ]
            da.to_npy_stack(stack := Path(folder, "matrices"), da.concatenate(chunks))
            array = da.from_npy_stack(stack, mmap_mode=None)
            start = time.perf_counter()
            model.fit(array)
            seconds = time.perf_counter() - start
            peaks.append(max(client.run(peak_resident).values()) / MB)
            restarts += len(workers - set(client.run(os.getpid).values()))
        table.row(name, array.nbytes / 1e9, seconds, peaks[-1], correlation_error(model.row_covariance_))
    yield Target("Peak memory of a worker, MB", max(peaks), at_most=WORKER_MEMORY / MB)
    yield Target("Workers restarted", restarts, at_most=0)


class Run(NamedTuple):
    seconds: float
    processor_seconds: float


def run_study(*arguments: str) -> Run:
    """Run a study from nothing, in a folder of its own."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(problems.ROOT / "Snakefile"), *arguments]
    environment = os.environ | {"PYTHONPATH": str(problems.ROOT / "src")}
    environment["KRONBENCH_MIRROR"] = str(problems.mirror())
    with TemporaryDirectory() as folder:
        start = os.times()
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        end = os.times()
    if done.returncode:
        raise Unavailable(f"the workflow failed:\n{done.stderr[-2000:]}")
    processor = end.children_user + end.children_system - start.children_user - start.children_system
    return Run(end.elapsed - start.elapsed, processor)


def studies(options: Namespace) -> Iterator[Target]:
    table = Table({"study": "", "minutes": ".1f", "processor minutes": ".1f"})
    for name in [name for name in STUDIES if options.cases in name][: 1 if options.small else None]:
        part = ["--config", "run=[recognition]"] if options.small else []
        run = run_study("--cores", "2", "--configfile", str(problems.ROOT / f"config/{name}.yaml"), *part)
        table.row(name, run.seconds / 60, run.processor_seconds / 60)
        if name == "tsi_bench":
            yield Target("Minutes of tsi_bench", run.seconds / 60, at_most=10)


def cores(options: Namespace) -> Iterator[Target]:
    study = [] if options.small else ["--configfile", str(problems.ROOT / "config/papers.yaml")]
    study += ["--config", f"run=[{options.part}]"]
    table = Table({"experiments": "", "1 core s": ".0f", "2 cores s": ".0f", "speed-up": ".2f"})
    # Two first, so that any cold cache counts against us.
    two, one = (run_study("--cores", count, *study).seconds for count in ("2", "1"))
    table.row(options.part, one, two, one / two)
    yield Target("Speed-up", one / two, at_least=1.7)
