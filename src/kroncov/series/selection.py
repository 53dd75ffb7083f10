"""Choosing the transform, the parts and their settings by how well they fill held-out entries."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from kroncov.series.dynamics import Dynamics, Separable
from kroncov.series.part import Interpolation, Part, Proposal, interpolate
from kroncov.series.scale import POWERS, Scale
from kroncov.series.seasons import Seasons
from kroncov.series.spectrum import Spectrum
from kroncov.typing import Array

# In the order in which they run: each starts from the completion of an autoregression before it.
PARTS: dict[str, type[Part]] = {
    "interpolation": Interpolation,
    "separable": Separable,
    "dynamics": Dynamics,
    "spectrum": Spectrum,
    "seasons": Seasons,
}
CLEAR_GAIN = 0.99  # a setting leaves its default only for an error below this share, since trials are noisy
FAR_BEHIND = 1.5  # a part with this many times the best error is not worth tuning


@dataclass
class Trial:
    """A table in its own units, and the observed entries that are held out of it."""

    table: Array
    held: Array
    scale: Scale

    def __post_init__(self) -> None:
        standard = self.scale.standard(self.table)
        self.truth, self.shown = standard[self.held], np.where(self.held, np.nan, standard)
        self.channel = np.nonzero(self.held)[1]
        self.units = np.nanstd(self.table, axis=0)[self.channel]

    def error(self, proposal: Proposal) -> float:
        """The geometric mean of the MAE and the RMSE, with each channel in units of its spread."""
        misses = (
            self.scale.natural(proposal.mean[self.held], self.channel) - self.table[self.held]
        ) / self.units
        return float(np.sqrt(np.mean(np.abs(misses)) * np.sqrt(np.mean(misses**2))))


def choose_power(table: Array, held: Array, rng: Generator) -> float:
    """By the error of the cheapest Gaussian part."""
    if not (np.nanmin(table, axis=0) >= 0).any():
        return 1.0
    errors = []
    for power in POWERS:
        trial = Trial(table, held, Scale.of(table, power))
        errors.append(trial.error(Separable().learn(trial.shown, interpolate(trial.shown), rng, sweeps=3)))
    errors[0] *= CLEAR_GAIN**2
    return POWERS[np.argmin(errors)]


def propose(
    parts: dict[str, Part], table: Array, run: Callable[[Part, Array], Proposal]
) -> dict[str, Proposal]:
    """Each part's proposal, where `run(part, start)` learns or fills."""
    proposals, start = {}, interpolate(table)
    for name, part in parts.items():
        proposals[name] = run(part, start)
        if proposals[name].deviation is not None:
            start = proposals[name].mean
    return proposals


def tune(parts: dict[str, Part], proposals: dict[str, Proposal], trial: Trial, rng: Generator) -> None:
    """Replace each promising part, and its proposal, by the best that a walk along its ladders finds."""
    errors = {name: trial.error(proposal) for name, proposal in proposals.items()}
    for name in parts:
        if errors[name] > FAR_BEHIND * min(errors.values()):
            continue
        for setting, ladder in parts[name].ladders.items():
            first = ladder.index(getattr(parts[name], setting))
            for values in (ladder[first + 1 :], ladder[:first][::-1]):
                for value in values:
                    rival = replace(parts[name], **{setting: value})
                    proposal = rival.learn(trial.shown, proposals[name].mean, rng, rival.trial_sweeps)
                    if not (error := trial.error(proposal)) < CLEAR_GAIN * errors[name]:
                        break
                    parts[name], proposals[name], errors[name] = rival, proposal, error
                if getattr(parts[name], setting) != ladder[first]:
                    break
