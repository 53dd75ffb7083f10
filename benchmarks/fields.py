"""KroneckerField on large cubes: a year of frames, its growth, and a cube larger than its workers' memory."""

import os
import time
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.ndimage import gaussian_filter

import kroncov
from benchmarks.measure import MB, allocated, in_fresh_process, peak_resident, seconds
from benchmarks.table import Table, Target

WORKER_MEMORY = 8 * 10**8


def cloudy_sea(shape: tuple[int, int, int], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Lasting detail, eddies that drift and noise; and the same with 40% under clouds."""
    rng = np.random.default_rng(seed)

    def smooth(*reach: float) -> np.ndarray:
        noise = gaussian_filter(rng.standard_normal(shape[-len(reach) :], np.float32), reach, truncate=3)
        return noise / noise.std()

    truth = 15.0 + smooth(2, 10, 10) + 0.3 * smooth(1, 2.5, 2.5) + 0.3 * smooth(1, 1) + 0.05 * smooth(0, 0, 0)
    cloud = smooth(0, 10, 10)
    return truth, np.where(cloud > np.quantile(cloud, 0.6), np.nan, truth)


def _fill(X: np.ndarray) -> tuple[np.ndarray, ...]:
    return kroncov.KroneckerField(np.ones(X.shape[1:], bool)).fit(X).imputation(X)


def _year(shape: tuple[int, int, int], seed: int) -> tuple[float, ...]:
    truth, X = cloudy_sea(shape, seed)
    start = time.process_time()
    fill, _, low, high = _fill(X)
    taken, peak, gaps = time.process_time() - start, peak_resident(), np.isnan(X)
    covered = ((low <= truth) & (truth <= high))[gaps].mean()
    return taken / 60, peak / MB, np.sqrt(np.mean((fill - truth)[gaps] ** 2)), covered


def field_year(options: Namespace) -> Iterator[Target]:
    shape = (12, 32, 32) if options.small else (365, 256, 256)
    minutes, peak, *scores = in_fresh_process(_year, shape, options.seed)
    table = Table({"cube": "", "minutes": ".1f", "peak MB": ".0f", "RMSE": ".3f", "coverage": ".1%"})
    table.row(" x ".join(map(str, shape)), minutes, peak, *scores)
    yield Target("Minutes", minutes, at_most=20)
    yield Target("Peak memory, MB", peak, at_most=4000)


def field_growth(options: Namespace) -> Iterator[Target]:
    table = Table(
        {"cube": "", "seconds": ".1f", "MB": ".0f", "times the time": ".1f", "and the memory": ".1f"}
    )
    ratios = []
    for frames, *sides in [(2, 12, 12)] if options.small else [(20, 64, 64), (60, 12, 22)]:
        works = [
            partial(_fill, cloudy_sea((count, *sides), options.seed)[1]) for count in (frames, 10 * frames)
        ]
        few, many = (np.array([seconds(work, 1), allocated(work) / MB]) for work in works)
        table.row(f"{10 * frames} x {sides[0]} x {sides[1]}", *many, *many / few)
        ratios.extend(many / few)
    yield Target("Growth with ten times the frames", max(ratios), at_most=12)


def _coast(frames: int, side: int, sea: int, seed: int) -> np.ndarray:
    X = np.full((frames, side, side), np.nan)
    X[:, :sea, :sea] = cloudy_sea((frames, sea, sea), seed)[1]
    return X


def field_dask(options: Namespace) -> Iterator[Target]:
    """All of the grid but a bay is land, which costs memory as the sea does, but little time."""
    import dask.array as da
    from dask import config, delayed
    from distributed import Client, LocalCluster

    count, frames, side, sea = (2, 4, 32, 8) if options.small else (52, 4, 1024, 64)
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
        workers, made = set(client.run(os.getpid).values()), partial(delayed(_coast), frames, side, sea)
        chunks = [
            da.from_delayed(made(options.seed * count + n), (frames, side, side), float) for n in range(count)
        ]
        da.concatenate(chunks).to_zarr(cloudy := Path(folder, "cloudy.zarr"), chunks=(frames, 256, 256))
        X, domain = da.from_zarr(cloudy), np.indices((side, side)).max(axis=0) < sea
        start = time.perf_counter()
        kroncov.KroneckerField(domain).fit(X).impute(X).rechunk(X.chunks).to_zarr(
            filled := Path(folder, "filled.zarr")
        )
        minutes = (time.perf_counter() - start) / 60
        left = int(da.isnan(da.from_zarr(filled)[:, :sea, :sea]).sum())
        peak = max(client.run(peak_resident).values()) / MB
        restarts = len(workers - set(client.run(os.getpid).values()))
    table = Table({"cube": "", "GB": ".2f", "minutes": ".1f", "peak worker MB": ".0f"})
    table.row(" x ".join(map(str, X.shape)), X.nbytes / 1e9, minutes, peak)
    yield Target("Peak memory of a worker, MB", peak, at_most=WORKER_MEMORY / MB)
    yield Target("Workers restarted, and gaps left at sea", restarts + left, at_most=0)
