"""Choosing the transform, the parts and their settings by how well they fill held-out entries."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from kroncov.series.dynamics import Backward, Dynamics, Separable
from kroncov.series.part import Interpolation, Part, interpolate
from kroncov.series.scale import POWERS, Scale
from kroncov.series.seasons import Seasons
from kroncov.series.spectrum import Spectrum
from kroncov.typing import Array

# In the order in which they run. Each starts from the completion of the one before it.
PARTS: dict[str, type[Part]] = {
    "interpolation": Interpolation,
    "separable": Separable,
    "seasons": Seasons,
    "dynamics": Dynamics,
    "backward": Backward,
    "spectrum": Spectrum,
}
CLEAR_GAIN = 0.98  # a setting leaves its default only for an error below this share, since trials are noisy
CLEAR_POWER_GAIN = 0.95  # the power is judged by one part for all, so it needs more
CHEAP_ENTRIES = 100_000  # up to this size, every setting of every part is tuned
CROWDED = (
    20  # gaps in a step, squared, for each channel; beyond it the dynamics start from one lag, for speed
)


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


def choose_power(table: Array, held: Array, rng: Generator) -> float:
    """By the error of the cheapest Gaussian part."""
    if not (np.nanmin(table, axis=0) >= 0).any():
        return 1.0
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


def choose_parts(trials: Sequence[Trial], period: int | None, rng: Generator) -> tuple[dict[str, Part], str]:
    """The parts that are worth running, each with its best settings, and the name of the best.

    The trials keep the parts' completions. The seasons stay, and the dynamics are also run backwards, only if
    they beat the parts before them.
    """
    chosen: dict[str, Part] = {}
    errors: dict[str, float] = {}
    starts, cheap = [trial.shown for trial in trials], trials[0].shown.size <= CHEAP_ENTRIES
    for name, kind in PARTS.items():
        if (part := _first_guess(kind, period, trials[0].shown, chosen, errors)) is None:
            continue
        attempt = partial(Attempt.of, trials=trials, starts=starts, rng=rng)
        best, least = attempt(part), min(errors.values(), default=np.inf)
        if cheap:
            part, best = _walk_ladders(part, part.ladders, best, attempt)
        elif kind is not Dynamics or best.error < least:  # the dynamics are dear, so only if they lead
            part, best = _walk_ladders(part, part.worth_tuning, best, attempt)
        if kind is Seasons and not best.error < least:
            continue
        chosen[name], errors[name], starts = part, best.error, best.fills
        for trial, learned, fill in zip(trials, best.parts, best.fills, strict=True):
            trial.parts[name], trial.fills[name] = learned, fill
    return chosen, min(errors, key=errors.__getitem__)


def _first_guess(
    kind: type[Part], period: int | None, table: Array, chosen: dict[str, Part], errors: dict[str, float]
) -> Part | None:
    """The part with the settings to start from, or None if it does not suit."""
    if kind is Seasons and not Seasons.suits(len(table), period):
        return None
    if kind is Backward:
        leads = "dynamics" in errors and errors["dynamics"] == min(errors.values())
        return Backward(**vars(chosen["dynamics"])) if leads else None
    if kind is Dynamics and np.mean(np.isnan(table).sum(axis=1) ** 2) > CROWDED * table.shape[1]:
        return Dynamics(period, lags=1)
    return kind(period)


def complete(parts: dict[str, Part], table: Array, rng: Generator, learning: bool) -> dict[str, Array]:
    """Each part's completion of the table."""
    fills, start = {}, table
    for name, part in parts.items():
        start = (
            part.learn(table, start, rng, part.sweeps(table)) if learning else part.fill(table, start, rng)
        )
        fills[name] = start
    return fills


def _walk_ladders(
    part: Part, settings: Iterable[str], best: Attempt, attempt: Callable[[Part], Attempt]
) -> tuple[Part, Attempt]:
    """One setting after another, climb or else descend its ladder for as long as that is a clear gain."""
    for setting in settings:
        ladder = part.ladders[setting]
        first = ladder.index(getattr(part, setting))
        for values in (ladder[first + 1 :], ladder[:first][::-1]):
            for value in values:
                rival = replace(part, **{setting: value})
                if not (outcome := attempt(rival)).error < CLEAR_GAIN * best.error:
                    break
                part, best = rival, outcome
            if getattr(part, setting) != ladder[first]:
                break
    return part, best
