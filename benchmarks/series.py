"""KroneckerSeries on eleven sensor tables, and its time and memory on long and wide ones."""

import time
from argparse import Namespace
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.io import loadmat
from scipy.signal import lfilter
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from benchmarks import problems
from benchmarks.measure import MB, in_fresh_process, peak_resident, seconds
from benchmarks.table import Table, Target, Unavailable
from kronbench.data.series_masks import months, points_and_outages, transdim
from kroncov import KroneckerSeries
from kroncov.models.series import blend, ensemble

# The RMSE to hold. No case may have a tenth more.
REFERENCE = {
    "aqi36": 17.80,
    "hangzhou random 0.3": 24.36,
    "hangzhou random 0.7": 26.25,
    "hangzhou random 0.9": 32.36,
    "hangzhou days 0.3": 47.53,
    "hangzhou days 0.7": 40.54,
    "hangzhou blackout 0.3": 26.64,
    "electricity": 0.353,
    "chlorine": 0.0883,
    "climate": 0.246,
    "eeg-alcohol": 0.238,
}
PARTS = ("dynamics", "anomalies", "spectrum", "seasons", "days", "regression", "line")
HEAVY_SMOG = 150  # micrograms of PM2.5 in a cubic metre
SMALL = np.s_[:1600, :4]  # reaches the first scored month of AQI-36


class Case(NamedTuple):
    truth: np.ndarray
    observed: np.ndarray
    scored: np.ndarray
    period: int | None


def load(name: str, small: bool = False) -> Case:
    def find(file: str) -> str:
        return str(problems.find(f"sensors/{file}", study="sensors"))

    if name == "aqi36":
        whole, shown = (
            pd.read_csv(find(f"pm25_{part}.txt"), index_col=0, parse_dates=True)
            for part in ("ground", "missing")
        )
        truth, hidden, period = whole.to_numpy(), shown.isna().to_numpy(), 24
        scored = hidden & months(truth.shape, whole.index.to_numpy(), [3, 6, 9, 12])
    elif name.startswith("hangzhou"):
        counts, (_, kind, share) = loadmat(find("hangzhou.mat"))["tensor"], name.split()
        truth, period = np.where(counts == 0, np.nan, counts).reshape(len(counts), -1).T, counts.shape[2]
        scored = hidden = transdim(truth.shape, period, kind, float(share))
    else:
        table, period = np.loadtxt(find(f"{name}.txt")), 12 if name == "climate" else None
        truth = (table - table.mean(axis=0)) / table.std(axis=0)
        scored = hidden = points_and_outages(truth.shape)
    tables = truth, np.where(hidden, np.nan, truth), scored & ~np.isnan(truth)
    return Case(*(table[SMALL] if small else table for table in tables), period)


def chosen_cases(options: Namespace) -> Iterator[tuple[str, Case]]:
    if not (names := [name for name in REFERENCE if options.cases in name]):
        raise Unavailable(f"--cases {options.cases!r} is in none of: {', '.join(REFERENCE)}")
    warm_up()
    return ((name, load(name, options.small)) for name in names)


def errors(filled: np.ndarray, case: Case) -> dict[str, float]:
    truth, misses = case.truth[case.scored], np.abs(filled - case.truth)[case.scored]
    relative = misses[truth != 0] / np.abs(truth[truth != 0])
    return {"MAE": misses.mean(), "RMSE": np.sqrt(np.mean(misses**2)), "MAPE": relative.mean()}


def series(options: Namespace) -> Iterator[Target]:
    table = Table({"case": "", "MAE": ".4g", "RMSE": ".4g", "MAPE": ".4f", "covers": ".1%", "seconds": ".1f"})
    targets, coverages, ratios = [], [], []
    for name, case in chosen_cases(options):
        start = time.process_time()
        model = KroneckerSeries(case.period, random_state=options.seed).fit(case.observed)
        filled, (low, high) = model.impute(case.observed), model.impute_interval(case.observed)
        scores, covered = errors(filled, case), (low <= case.truth) & (case.truth <= high)
        coverages.append(covered[case.scored].mean())
        ratios.append(scores["RMSE"] / REFERENCE[name])
        table.row(name, *scores.values(), coverages[-1], time.process_time() - start)
        if name == "aqi36":
            in_smog = covered[case.scored & (filled > HEAVY_SMOG)].mean()
            targets.append(Target("aqi36, MAE", scores["MAE"], at_most=9.25))
            targets.append(Target(f"aqi36, coverage of fills above {HEAVY_SMOG}", in_smog, at_least=0.8))
    yield from targets
    yield Target("RMSE over the reference, geometric mean", np.exp(np.log(ratios).mean()), at_most=1.01)
    yield Target("RMSE over the reference, highest", max(ratios), at_most=1.1)
    yield Target("Lowest coverage", min(coverages), at_least=0.86)
    yield Target("Highest coverage", max(coverages), at_most=0.94)


def ablation(case: Case, seed: int) -> list[float]:
    """The RMSE, and for each part, that of a blend of the others over it. The parts run once."""
    drafts, run, weigh = [], ensemble.Draft.of, blend.blend_weights

    def recorded(*arguments: Any) -> ensemble.Draft:
        drafts.append(run(*arguments))
        return drafts[-1]

    def error_without(part: str | None) -> float:
        def blinded(misses: dict[str, np.ndarray], *rest: Any) -> dict[str, np.ndarray]:
            return weigh(misses | ({part: 1e4 + misses[part]} if part in misses else {}), *rest)

        with (
            patch.object(ensemble.Draft, "of", side_effect=drafts),
            patch.object(ensemble, "blend_weights", blinded),
        ):
            return errors(model.fit_transform(case.observed), case)["RMSE"]

    with patch.object(ensemble.Draft, "of", recorded), patch.object(blend, "LEAST_WEIGHT", -1):
        model = KroneckerSeries(case.period, random_state=seed).fit(case.observed)
    whole = error_without(None)
    return [whole, *(error_without(part) / whole if part in drafts[-1].fills else np.nan for part in PARTS)]


def series_ablation(options: Namespace) -> Iterator[Target]:
    table = Table({"case": "", "RMSE": ".4g"} | dict.fromkeys(PARTS, ".3f"))
    for name, case in chosen_cases(options):
        table.row(name, *ablation(case, options.seed))
    yield from ()


def fill(table: np.ndarray) -> None:
    KroneckerSeries(period=24).fit(table).impute(table, return_std=True)


def warm_up() -> None:
    """Load the compiled loops."""
    fill(simulate(200, 3, 0))


def simulate(steps: int, channels: int, seed: int) -> np.ndarray:
    """Stations that share a daily cycle and ten slow signals. A tenth is missing, half of it in outages."""
    rng = np.random.default_rng(seed)
    signals = lfilter([0.2], [1, -0.98], rng.normal(size=(steps, 10)), axis=0)
    cycle = np.sin(2 * np.pi * np.arange(steps)[:, None] / 24 + rng.random(channels))
    table = cycle + signals @ rng.normal(scale=0.3, size=(10, channels)) + rng.normal(0, 0.2, cycle.shape)
    return np.where(points_and_outages(table.shape, 0.05, 0.055, seed), np.nan, table)


def years_of_air(years: int, small: bool) -> np.ndarray:
    """AQI-36's year again and again, each time with 5% of noise so that no year gives another away."""
    table = np.tile(load("aqi36", small).observed, (years, 1))
    return table * np.random.default_rng(0).lognormal(0, 0.05, table.shape)


def cost(table: np.ndarray) -> tuple[float, float, float]:
    """Seconds, and the peak memory before and after. The peak before has the table itself taken off."""
    warm_up()
    idle, start = peak_resident() - table.nbytes, time.process_time()
    fill(table)
    return time.process_time() - start, idle, peak_resident()


def series_speed(options: Namespace) -> Iterator[Target]:
    warm_up()
    observed = load("aqi36", options.small).observed
    ours = seconds(lambda: fill(observed), options.repeats)
    theirs = seconds(lambda: IterativeImputer().fit_transform(observed), options.repeats)
    small = seconds(lambda: fill(observed[:1500, :10]), options.repeats)
    table = Table({"case": "", "KroneckerSeries s": ".2f", "IterativeImputer s": ".2f"})
    table.row("aqi36", ours, theirs)
    yield Target("Time over IterativeImputer's", ours / theirs, at_most=3)
    yield Target("Time of its first 1,500 x 10 over the whole's", small / ours, at_most=0.15)


def series_long(options: Namespace) -> Iterator[Target]:
    table, costs = Table({"years of aqi36": "", "seconds": ".1f", "MB above the idle process": ".0f"}), []
    for years in (1, 10):
        duration, idle, peak = in_fresh_process(cost, years_of_air(years, options.small))
        costs.append((duration, (peak - idle) / MB))
        table.row(years, *costs[-1])
    yield Target("Time of ten years over one's", costs[1][0] / costs[0][0], at_most=12)
    yield Target("Memory of ten years over one's", costs[1][1] / costs[0][1], at_most=12)


def series_wide(options: Namespace) -> Iterator[Target]:
    steps, channels = (200, 20) if options.small else (20_000, 500)
    duration, _, peak = in_fresh_process(cost, simulate(steps, channels, options.seed))
    Table({"input": "", "seconds": ".0f", "peak MB": ".0f"}).row(f"{steps} x {channels}", duration, peak / MB)
    yield Target("Minutes", duration / 60, at_most=5)
    yield Target("Peak GB", peak / MB / 1000, at_most=4)
