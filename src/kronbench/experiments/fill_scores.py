"""Score a fill: every metric, its interval on a fixed mask, and its error by the length of the gap."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.random import Generator

from kronbench import bootstrap
from kronbench.experiments.base import Score
from kronbench.experiments.uncertainty import crps_of
from kronbench.methods.function import Function
from kronbench.metrics import METRICS, rmse
from kroncov.interpolation import run_lengths

Scorer = Callable[[Any], float]  # from the positions of some scored entries


def fill_scores(
    hidden: xr.Dataset, result: xr.Dataset, own_metrics: Mapping[str, Any], rng: Generator
) -> list[Score]:
    """`mse` comes first. `result` holds the scored gaps alone; `rng` is the same for every method."""
    gaps, known = hidden["gaps"].values, np.isfinite(hidden["answers"].values)
    scored = hidden.isel(gap=known)
    to_own, truth, where = scored["to_own_units"].values, scored["readings"].values, np.argwhere(gaps)[known]
    errors = (result["fill"].values - scored["answers"].values) * to_own
    fill, squares = truth + errors, (errors / float(hidden["scaled_unit"])) ** 2
    std = result["std"].values * abs(to_own) if "std" in result else None

    def apply(name: str, function: Function, at: Any) -> float:
        offered = {key: x[at] for key, x in {"std": std, "where": where}.items() if function.takes(key)}
        try:
            return float(function(truth[at], fill[at], **offered))
        except Exception as error:
            raise ValueError(f"metrics.{name} raised {type(error).__name__}: {error}") from error

    functions = {name: Function(metric.function) for name, metric in METRICS.items() if metric.function}
    if not truth.any():
        del functions["mape"]
    functions |= {name: Function.from_config(entry) for name, entry in own_metrics.items()}
    scorers: dict[str, Scorer] = {"mse": lambda at: float(squares[at].mean())}
    if (crps := crps_of(result, scored["answers"].values)) is not None:
        scaled = crps * abs(to_own) / float(hidden["scaled_unit"])
        scorers["crps"] = lambda at: float(scaled[at].mean())
    for name, function in functions.items():
        if std is not None or not function.takes("std"):
            scorers[name] = partial(apply, name, function)
    scores = [Score(name, scorer(np.arange(len(truth)))) for name, scorer in scorers.items()]

    lengths = run_lengths(gaps)[gaps][known] if gaps.ndim == 2 else np.ones(len(truth))
    if hidden["fixed"]:
        blocks = bootstrap.blocks_of(where[:, 0], np.median(lengths), int(hidden["period"]) or 1)
        scores = _with_intervals(scores, scorers, blocks, rng)
    return scores + (_by_gap_length(truth, fill, lengths) if gaps.ndim == 2 else [])


def _with_intervals(
    scores: list[Score], scorers: Mapping[str, Scorer], blocks: list[np.ndarray], rng: Generator
) -> list[Score]:
    if len(blocks) < bootstrap.FEWEST_BLOCKS:
        return scores
    draws = [[scorer(at) for scorer in scorers.values()] for at in bootstrap.draws(blocks, rng)]
    found = []
    for score, resampled in zip(scores, np.transpose(draws), strict=True):
        if not np.isfinite(resampled).all():
            found.append(score)
            continue
        reach = bootstrap.reach(resampled, len(blocks))
        found += [
            Score(score.metric, score.value, resampled=resampled),
            Score(f"{score.metric}_low", score.value - reach),
            Score(f"{score.metric}_high", score.value + reach),
        ]
    return [*found, Score("blocks", len(blocks))]


def _by_gap_length(truth: np.ndarray, fill: np.ndarray, lengths: np.ndarray) -> list[Score]:
    """In bins of 1, 2 to 3, 4 to 7 steps and so on, each named by its shortest gap."""
    bins = 2 ** np.log2(lengths).astype(int)
    members = {int(shortest): bins == shortest for shortest in np.unique(bins)}
    return [
        Score("rmse_at_gap", rmse(truth[inside], fill[inside]), {"gap": gap, "entries": int(inside.sum())})
        for gap, inside in members.items()
    ]
