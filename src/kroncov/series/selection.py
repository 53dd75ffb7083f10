"""Choosing the transform, the parts and their settings by how well they fill held-out entries."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from kroncov.series.anomalies import Anomalies
from kroncov.series.drift import Drift
from kroncov.series.dynamics import Dynamics, Separable
from kroncov.series.part import Part, interpolate
from kroncov.series.regression import Regression
from kroncov.series.rehearsal import scattered_entries
from kroncov.series.scale import POWERS, Scale
from kroncov.series.seasons import Seasons
from kroncov.series.spectrum import Spectrum
from kroncov.typing import Array

# In the order in which they run. Each starts from the best completion before it.
PARTS: dict[str, type[Part]] = {
    "regression": Regression,
    "separable": Separable,
    "seasons": Seasons,
    "dynamics": Dynamics,
    "drift": Drift,
    "anomalies": Anomalies,
    "spectrum": Spectrum,
}
CLEAR_GAIN = 0.98  # a setting leaves its default only for an error below this share, since trials are noisy
CLEAR_POWER_GAIN = 0.95  # the power is judged by one part for all, so it needs more
CHEAP_ENTRIES = 100_000  # up to this size, every setting of every part is tuned
CONTENDER = 1.03  # on a larger table, a part is tuned only if its error is within this factor of the least
# Gaps in a step, squared, for each channel. Beyond it the dynamics start from one lag, for speed.
CROWDED = 20


@dataclass
class Trial:
    """A table in its own units, the observed entries that are held out of it, and the parts' completions."""

    table: Array
    held: Array
    scale: Scale
    fills: dict[str, Array] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)  # as they learned from this trial alone

    def __post_init__(self) -> None:
        standard = self.scale.standard(self.table)
        self.truth, self.shown = standard[self.held], np.where(self.held, np.nan, standard)

    def error(self, fill: Array) -> float:
        """The mean absolute error, with each channel in units of its spread."""
        channel = np.nonzero(self.held)[1]
        misses = self.scale.natural(fill[self.held], channel) - self.table[self.held]
        return float(np.mean(np.abs(misses) / self.scale.unit[channel]))


def choose_power(table: Array, rng: Generator) -> float:
    """By the error of the cheapest Gaussian part on scattered entries, where its simplicity matters least."""
    if not (np.nanmin(table, axis=0) >= 0).any():
        return 1.0
    held = scattered_entries(np.isnan(table), rng)
    errors = []
    for power in POWERS:
        trial = Trial(table, held, Scale.of(table, power))
        errors.append(trial.error(Separable().learn(trial.shown, interpolate(trial.shown), rng, sweeps=3)))
    errors[0] *= CLEAR_POWER_GAIN
    return POWERS[np.argmin(errors)]


class Attempt(NamedTuple):
    """A part as it has learned from each trial, its completions, and their summed error."""

    parts: list[Part]
    fills: list[Array]
    error: float

    @classmethod
    def of(cls, part: Part, trials: Sequence[Trial], starts: Sequence[Array], rng: Generator) -> "Attempt":
        parts, sweeps = [replace(part) for _ in trials], part.sweeps(trials[0].shown)
        fills = [
            own.learn(trial.shown, start, rng, sweeps)
            for own, trial, start in zip(parts, trials, starts, strict=True)
        ]
        return cls(parts, fills, sum(trial.error(fill) for trial, fill in zip(trials, fills, strict=True)))


def choose_parts(
    trials: Sequence[Trial], period: int | None, rng: Generator
) -> tuple[dict[str, Part], dict[str, float]]:
    """The parts that are worth running, each with its best settings, and their errors.

    The trials keep the parts' completions. The seasons stay only if they beat the parts before them, and
    the dynamics are let drift only if they contend.
    """
    chosen: dict[str, Part] = {}
    errors: dict[str, float] = {}
    shown = trials[0].shown
    for name, kind in PARTS.items():
        part = _first_guess(kind, period, shown, chosen, errors)
        if part is None or not part.suits(len(shown)):
            continue
        starts = [_start(part, trial.fills, errors, trial.shown) for trial in trials]
        attempt = partial(Attempt.of, trials=trials, starts=starts, rng=rng)
        best, least = attempt(part), min(errors.values(), default=np.inf)
        if shown.size <= CHEAP_ENTRIES:
            part, best = _walk_ladders(part, part.ladders, best, attempt, len(shown))
        elif best.error < CONTENDER * least:
            part, best = _walk_ladders(part, part.worth_tuning, best, attempt, len(shown))
        if kind is Seasons and not best.error < least:
            continue
        chosen[name], errors[name] = part, best.error
        for trial, learned, fill in zip(trials, best.parts, best.fills, strict=True):
            trial.parts[name], trial.fills[name] = learned, fill
    return chosen, errors


def _first_guess(
    kind: type[Part], period: int | None, table: Array, chosen: dict[str, Part], errors: dict[str, float]
) -> Part | None:
    """The part with the settings to start from, or None if it is not worth trying."""
    if kind is Drift and errors["dynamics"] > CONTENDER * min(errors.values()):
        return None
    if kind in (Drift, Anomalies):
        return kind(**vars(chosen["dynamics"]))
    if kind is Dynamics and np.mean(np.isnan(table).sum(axis=1) ** 2) > CROWDED * table.shape[1]:
        return Dynamics(period, lags=1)
    return kind(period)


def best_fill(fills: dict[str, Array], errors: dict[str, float]) -> Array:
    return fills[min(fills, key=errors.__getitem__)]


def _start(part: Part, fills: dict[str, Array], errors: dict[str, float], table: Array) -> Array:
    """The best completion so far. The drift starts where the dynamics did, lest it inherit their errors."""
    if isinstance(part, Drift):
        fills = {name: fill for name, fill in fills.items() if name != "dynamics"}
    return best_fill(fills, errors) if fills else table


def complete(
    parts: dict[str, Part],
    errors: dict[str, float],
    table: Array,
    rng: Generator,
    learning: bool,
    offset: int | None = None,
) -> dict[str, Array]:
    """Each part's completion of the table."""
    fills: dict[str, Array] = {}
    for name, part in parts.items():
        start = _start(part, fills, errors, table)
        fills[name] = (
            part.learn(table, start, rng, part.sweeps(table))
            if learning
            else part.fill_at(table, start, rng, offset)
        )
    return fills


def _walk_ladders(
    part: Part, settings: Iterable[str], best: Attempt, attempt: Callable[[Part], Attempt], steps: int
) -> tuple[Part, Attempt]:
    """One setting after another, climb or else descend its ladder for as long as that is a clear gain."""
    for setting in settings:
        ladder = part.ladders[setting]
        first = ladder.index(getattr(part, setting))
        for values in (ladder[first + 1 :], ladder[:first][::-1]):
            for value in values:
                rival = replace(part, **{setting: value})
                if not (rival.suits(steps) and (outcome := attempt(rival)).error < CLEAR_GAIN * best.error):
                    break
                part, best = rival, outcome
            if getattr(part, setting) != ladder[first]:
                break
    return part, best
