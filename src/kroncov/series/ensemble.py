"""The model of one group of channels: its parts, their blend, and the calibration of their errors."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.random import Generator

from kroncov.series.autoregression import lead_in
from kroncov.series.blend import Blend
from kroncov.series.calibration import Calibration
from kroncov.series.dynamics import Dynamics
from kroncov.series.entries import Entries, Terms
from kroncov.series.part import Part, interpolate
from kroncov.series.regression import Regression
from kroncov.series.rehearsal import excerpt, rounds_of
from kroncov.series.scale import Scale
from kroncov.series.selection import PARTS, Trial, best_fill, choose_parts, choose_power, complete
from kroncov.typing import Array, State

TUNED_ENTRIES = 120_000  # the settings are chosen on one round, or on as many as fit into this
STEPS_PER_CHANNEL = 5  # a shorter table costs no less, since inverting its matrices takes the time
MOST_JUDGED = 50_000  # held-out entries that the blend and the calibration are fitted on
STAGES = 3  # of progress: the choices, the other rounds, and the whole table


class Forecast(NamedTuple):
    """The centre and deviation of each gap, in standard units, in the order of `np.nonzero`."""

    centre: Array
    deviation: Array


@dataclass
class Ensemble:
    scale: Scale
    parts: dict[str, Part]
    errors: dict[str, float]  # each part's own, on the entries that it was tuned on
    blend: Blend
    calibration: Calibration
    weights: dict[str, float]  # each part's mean weight on the held-out entries

    @classmethod
    def fit(
        cls, table: Array, period: int | None, rng: Generator, advance: Callable[[], object]
    ) -> tuple[Self, Forecast]:
        """Rehearse on held-out entries, then learn from the whole table and forecast its gaps."""
        rows, channels = excerpt(table), table.shape[1]
        rounds = rounds_of(np.isnan(rows), period, rng)
        scale = _centred(Scale.of(table, choose_power(rows, rng)), table, rng)
        trials = [Trial(rows, held, scale) for held in rounds]
        work = max(len(rows), STEPS_PER_CHANNEL * channels) * channels
        parts, errors = choose_parts(trials[: max(TUNED_ENTRIES // work, 1)], period, rng)
        advance()
        entries, truth = _rehearse(parts, errors, trials, rng)
        blend = Blend.fit(entries, truth, channels)
        calibration = Calibration.fit(entries, blend(entries) - truth, channels)
        weights = dict(zip(parts, blend.weights(entries).mean(axis=0), strict=True))
        model = cls(scale, parts, errors, blend, calibration, weights)
        advance()
        forecast = model.forecast(table, rng, learning=True)
        advance()
        return model, forecast

    def forecast(
        self, table: Array, rng: Generator, learning: bool = False, offset: int | None = None
    ) -> Forecast:
        """`offset` is the number of steps from the fit's first row to this table's, if that is known."""
        shown = self.scale.standard(table)
        fills = complete(self.parts, self.errors, shown, rng, learning, offset)
        entries = _entries(self.parts, self.errors, self.scale, shown, np.isnan(table), fills)
        return Forecast(self.blend(entries), self.calibration.deviation(entries))

    def scores(self, table: Array, centre: Array, count: int, rng: Generator) -> Array:
        """(count, gaps) standard normal scores, correlated as the draws of the dynamics are."""
        shown = self.scale.standard(table)
        mean = shown.copy()
        mean[np.isnan(shown)] = centre
        gaussian = _dynamics(self.parts).around(shown, mean)
        white = (rng.standard_normal(np.count_nonzero(gaussian.gaps)) for _ in range(count))
        gaps = lead_in(np.isnan(table), gaussian.lags, False)
        departures = np.array([gaussian.departure(each)[gaps] for each in white])
        return departures / np.sqrt(gaussian.variances()[gaps])

    def leave_one_out(self, table: Array, ignore: Array) -> tuple[Array, Array]:
        """The error of m_i - (P m)_i / P_ii, and 1 / sqrt(P_ii). m is x with its gaps and `ignore` filled.

        The error is in the channel's deviations, without the power, and the volatility is constant, so that
        no spike excuses itself.
        """
        standard = self.scale.standard(table)
        shown = np.where(ignore, np.nan, standard)
        gaussian = _dynamics(self.parts).gaussian(shown, np.ones(table.shape))
        start, lags, diagonal = interpolate(shown), gaussian.lags, gaussian.diagonal()
        mean = gaussian.mean(lead_in(start, lags, start[0]))
        expected = mean[lags:] - gaussian.precision(mean)[lags:] / diagonal
        error = table - self.scale.natural(expected, np.arange(table.shape[1]))
        return error / np.where(self.scale.unit > 0, self.scale.unit, 1), diagonal**-0.5

    def get_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        parts = {name: PARTS[name](**fields) for name, fields in state["parts"].items()}
        blend, calibration = (
            state[name] | {"terms": Terms(**state[name]["terms"])} for name in ("blend", "calibration")
        )
        scale = Scale(**state["scale"])
        return cls(
            scale, parts, state["errors"], Blend(**blend), Calibration(**calibration), state["weights"]
        )


def _centred(scale: Scale, table: Array, rng: Generator) -> Scale:
    """Around the means of all steps. Those of the readings mislead if a channel was seen in winter alone."""
    part, shown = Regression(), scale.standard(table)
    means = part.learn(shown, shown, rng, part.sweeps(shown)).mean(axis=0)
    return replace(scale, centre=scale.centre + scale.spread * means)


def _dynamics(parts: dict[str, Part]) -> Dynamics:
    return cast(Dynamics, parts["dynamics"])


def _entries(
    parts: dict[str, Part],
    errors: dict[str, float],
    scale: Scale,
    shown: Array,
    chosen: Array,
    fills: dict[str, Array],
) -> Entries:
    gaussian = _dynamics(parts).around(shown, fills["dynamics"])
    deviation = np.sqrt(gaussian.variances()[gaussian.lags :][chosen])
    columns = np.column_stack([fill[chosen] for fill in fills.values()])
    level = best_fill(fills, errors)[chosen]
    return Entries.of(np.isnan(shown), chosen, columns, deviation, level, scale)


def _rehearse(
    parts: dict[str, Part], errors: dict[str, float], trials: Sequence[Trial], rng: Generator
) -> tuple[Entries, Array]:
    """The held-out entries of all rounds, and their true values. No part has learned from those it fills."""
    rounds = []
    for trial in trials:
        if not trial.fills:
            trial.parts = {name: replace(part) for name, part in parts.items()}
            trial.fills = complete(trial.parts, errors, trial.shown, rng, learning=True)
        rounds.append(_entries(trial.parts, errors, trial.scale, trial.shown, trial.held, trial.fills))
    truth = np.concatenate([trial.truth for trial in trials])
    rows = rng.permutation(len(truth))[:MOST_JUDGED]
    return Entries(*(np.concatenate(field)[rows] for field in zip(*rounds, strict=True))), truth[rows]
