"""The model of one group of channels: its parts, their blend, and the calibration of their errors."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from kroncov.series.autoregression import lead_in
from kroncov.series.blend import Blend, Entries, Terms, situation
from kroncov.series.calibration import Calibration
from kroncov.series.part import Part, Proposal, interpolate
from kroncov.series.rehearsal import held_out
from kroncov.series.scale import Scale
from kroncov.series.seasons import Seasons
from kroncov.series.selection import PARTS, Trial, choose_power, propose, tune
from kroncov.typing import Array, State

REHEARSED_ENTRIES = 700_000  # over all rounds; a small table gets several, and a large one lends a stretch
MOST_ROUNDS = 5
MOST_JUDGED = 50_000  # held-out entries that the blend and the calibration are fitted on
LEAST_WEIGHT = 0.04  # a part with less in the first round is dropped
STAGES = 3  # of progress: the choices, the other rounds, and the whole table


class Forecast(NamedTuple):
    """The centre and deviation of each gap, in standard units, in the order of `np.nonzero`."""

    centre: Array
    deviation: Array


@dataclass
class Ensemble:
    scale: Scale
    parts: dict[str, Part]
    blend: Blend
    calibration: Calibration
    weights: dict[str, float]  # each part's mean weight on the held-out entries

    @classmethod
    def fit(
        cls, table: Array, period: int | None, rng: Generator, advance: Callable[[], object]
    ) -> tuple[Self, Forecast]:
        """Rehearse on held-out entries, then learn from the whole table and forecast its gaps."""
        excerpt = _excerpt(table)
        gaps, channels = np.isnan(excerpt), table.shape[1]
        held = taken = held_out(gaps, period, rng, gaps, across_channels=False)
        scale = Scale.of(table, choose_power(excerpt, held, rng))
        parts = {name: kind(period) for name, kind in PARTS.items()}
        if not Seasons.suits(len(excerpt), period):
            parts.pop("seasons", None)

        def learned(shown: Array) -> dict[str, Proposal]:
            return propose(parts, shown, lambda part, start: part.learn(shown, start, rng, part.sweeps))

        trial = Trial(excerpt, held, scale)
        proposals = learned(trial.shown)
        tune(parts, proposals, trial, rng)
        entries, truth, stretch = _judged([(trial, proposals)], rng)
        weights = Blend.fit(entries, truth, stretch, channels).weights(entries).mean(axis=0)
        kept = {name for name, weight in zip(parts, weights, strict=True) if weight >= LEAST_WEIGHT}
        parts = {name: part for name, part in parts.items() if name in kept | {"interpolation", "separable"}}
        rounds = [(trial, {name: proposals[name] for name in parts})]
        advance()
        for number in range(1, min(REHEARSED_ENTRIES // excerpt.size, MOST_ROUNDS)):
            held = held_out(gaps, period, rng, taken, across_channels=number % 2 == 1)
            trial, taken = Trial(excerpt, held, scale), taken | held
            rounds.append((trial, learned(trial.shown)))
        entries, truth, stretch = _judged(rounds, rng)
        blend = Blend.fit(entries, truth, stretch, channels)
        weights = blend.weights(entries)
        calibration = Calibration.fit(entries, weights, truth, channels)
        model = cls(scale, parts, blend, calibration, dict(zip(parts, weights.mean(axis=0), strict=True)))
        advance()
        forecast = model._forecast(np.isnan(table), learned(scale.standard(table)))
        advance()
        return model, forecast

    def forecast(self, table: Array, rng: Generator) -> Forecast:
        shown = self.scale.standard(table)
        return self._forecast(
            np.isnan(table), propose(self.parts, shown, lambda part, start: part.fill(shown, start, rng))
        )

    def scores(self, table: Array, count: int, rng: Generator) -> Array:
        """(count, gaps) standard normal scores, correlated as the autoregression's draws are."""
        gaussian, _ = self._posterior(table, rng)
        white = (rng.standard_normal(np.count_nonzero(gaussian.gaps)) for _ in range(count))
        gaps = lead_in(np.isnan(table), gaussian.lags, False)
        return np.array([gaussian.departure(each)[gaps] for each in white]) / np.sqrt(
            gaussian.variances()[gaps]
        )

    def leave_one_out(self, table: Array) -> tuple[Array, Array]:
        """(P x)_i / P_ii and 1 / sqrt(P_ii), at a constant volatility, so that no spike excuses itself."""
        part = self._autoregression
        gaussian = part.gaussian(np.isnan(lead_in(table, part.lags)), np.ones(table.shape))
        start = interpolate(self.scale.standard(table))
        mean, diagonal = gaussian.mean(lead_in(start, part.lags, start[0])), gaussian.diagonal()
        error, deviation = gaussian.precision(mean) / diagonal, diagonal**-0.5
        return error[part.lags :], deviation[part.lags :]

    def get_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        parts = {name: PARTS[name](**fields) for name, fields in state["parts"].items()}
        blend, calibration = (
            state[name] | {"terms": Terms(**state[name]["terms"])} for name in ("blend", "calibration")
        )
        return cls(
            Scale(**state["scale"]), parts, Blend(**blend), Calibration(**calibration), state["weights"]
        )

    @property
    def _autoregression(self) -> Any:
        return self.parts.get("dynamics", self.parts["separable"])

    def _posterior(self, table: Array, rng: Generator) -> Any:
        shown = self.scale.standard(table)
        return self._autoregression.posterior(shown, interpolate(shown), rng)

    def _forecast(self, gaps: Array, proposals: dict[str, Proposal]) -> Forecast:
        entries = _entries(gaps, gaps, proposals)
        weights = self.blend.weights(entries)
        return Forecast(np.vecdot(weights, entries.fills), self.calibration.deviation(entries, weights))


def _excerpt(table: Array) -> Array:
    """The stretch to rehearse on: of those that are short enough, the one that shows most channels."""
    steps = REHEARSED_ENTRIES // table.shape[1]
    starts = np.linspace(0, max(len(table) - steps, 0), -(-len(table) // steps)).astype(int)
    return max(
        (table[start : start + steps] for start in starts),
        key=lambda rows: np.sqrt(np.sum(~np.isnan(rows), axis=0)).sum(),
    )


def _entries(gaps: Array, chosen: Array, proposals: dict[str, Proposal]) -> Entries:
    fills = np.column_stack([proposal.mean[chosen] for proposal in proposals.values()])
    deviation: Any = proposals.get("dynamics", proposals["separable"]).deviation
    return Entries(fills, deviation[chosen], situation(gaps, chosen), np.nonzero(chosen)[1])


def _judged(rounds: list[tuple[Trial, dict[str, Proposal]]], rng: Generator) -> tuple[Entries, Array, Array]:
    """The held-out entries of all rounds, their true values, and the transform's stretch at each."""
    each = [_entries(np.isnan(trial.shown), trial.held, proposals) for trial, proposals in rounds]
    truth = np.concatenate([trial.truth for trial, _ in rounds])
    rows = rng.permutation(len(truth))[:MOST_JUDGED]
    entries = Entries(*map(np.concatenate, zip(*each, strict=True))).take(rows)
    return entries, truth[rows], rounds[0][0].scale.stretch(np.median(entries.fills, axis=1), entries.channel)
