"""Reading a long table, and writing its copy, beside pandas."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import MB, in_fresh_process, peak_resident
from benchmarks.table import Table, Target
from kronbench.data.readers import Options, read_series, read_source

CHANNELS = 5
GAPS = 0.05


def save_log(path: Path, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    values = np.where(
        rng.random((rows, CHANNELS)) < GAPS, np.nan, rng.normal(20, 5, (rows, CHANNELS)).round(3)
    )
    times = pd.date_range("2020-01-01", periods=rows, freq="min", name="time")
    pd.DataFrame(values, times).add_prefix("sensor_").to_csv(path)


def read_by_pandas(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["time"])


def cost(read: Callable[[Path], object], path: Path, small: Path) -> tuple[float, float]:
    """Processor seconds, and the bytes that the process grows by, after a small file has warmed it up."""
    read(small)
    before, start = peak_resident(), time.process_time()
    read(path)
    return time.process_time() - start, peak_resident() - before


def writing_seconds(path: Path) -> float:
    source = read_source(path, Options(series=True))
    gaps, start = np.isnan(source.array.to_numpy()), time.process_time()
    source.write(path.with_name("copy.csv"), gaps, np.full(gaps.shape, 20.125))
    return time.process_time() - start


def files(options: Namespace) -> Iterator[Target]:
    rows = 5_000 if options.small else 1_000_000
    with TemporaryDirectory() as folder:
        paths = whole, tenth, small = [Path(folder, f"{name}.csv") for name in ("whole", "tenth", "small")]
        for path, count in zip(paths, (rows, rows // 10, 100), strict=True):
            save_log(path, count, options.seed)
        readers = {"pandas.read_csv": read_by_pandas, "read_series": read_series}
        runs = [
            [in_fresh_process(cost, read, whole, small) for read in readers.values()]
            for _ in range(options.repeats)
        ]
        table, costs = Table({f"{rows:,} rows": "", "seconds": ".2f", "MB": ".0f"}), np.min(runs, axis=0)
        for name, (seconds, size) in zip(readers, costs, strict=True):
            table.row(name, seconds, size / MB)
        growth = writing_seconds(whole) / writing_seconds(tenth)
    slower, larger = costs[1] / np.maximum(costs[0], 1e-9)
    yield Target("Time over pandas", slower, at_most=5)
    yield Target("Memory over pandas", larger, at_most=3)
    yield Target("Writing the copy, for ten times the rows", growth, at_most=12)
