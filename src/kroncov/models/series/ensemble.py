"""The model of one group of channels: its parts, their blend, and the calibration of their errors."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from kroncov.interpolation import gap_edges, interpolate, run_lengths
from kroncov.models.series.blend import Folds, blend_weights, correlation_of_sums
from kroncov.models.series.cycle import phase_of, usual_cycle
from kroncov.models.series.dynamics import Dynamics
from kroncov.models.series.regression import Curves, Regression
from kroncov.models.series.scale import Scale
from kroncov.models.series.spectra import Seasons, Spectrum
from kroncov.models.series.trend import Timeline, Trend
from kroncov.typing import Array, State
from kroncov.validation import Calibration, label_gaps

PARTS = {
    "start": Regression,
    "dynamics": Dynamics,
    "anomalies": Dynamics,
    "spectrum": Spectrum,
    "seasons": Seasons,
    "days": Seasons,
    "regression": Curves,
}
LONGEST_PERIOD = 400  # a basis of more slots has too many numbers to learn
SHALLOW = 6  # steps into a gap; deeper entries have weights of their own
CYCLIC = 0.15  # the share of some channel's variance that the usual day must hold

Forecast = tuple[Array, Array]  # the centre and deviation of each gap in standard units, time first
Map = Callable[[Callable[..., Any], list[Any]], Iterator[Any]]


@dataclass
class Draft:
    """A table without its trend, each part's completion of it, and the parts as they have learned."""

    table: Array
    fills: dict[str, Array]
    parts: dict[str, Any]
    phase: int

    def __post_init__(self) -> None:
        gaussian = self.parts["dynamics"].around(self.table, self.fills["dynamics"], self.phase)
        self.band, self.lead_in = gaussian.band, gaussian.lags * self.table.shape[1]
        self.deviation = np.sqrt(self.band.variances())

    @classmethod
    def of(cls, table: Array, parts: dict[str, Any], rng: Generator, each: Map, phase: int = 0) -> Self:
        """Every part starts from the regression, and has a stream of random numbers of its own."""
        parts = {name: replace(part) for name, part in parts.items()}
        start, names = parts["start"].complete(table), [name for name in parts if name != "start"]
        streams = dict(zip(names, rng.spawn(len(names)), strict=True))
        fills = each(lambda name: parts[name].complete(table, start, streams[name], phase), names)
        return cls(table, dict(zip(names, fills, strict=True), line=interpolate(table)), parts, phase)

    def entries(self, weights: dict[str, Array], scale: Scale) -> tuple[Array, Array, Array]:
        """For each gap: the blend, the dynamics' deviation, and the traits by which that is resized."""
        steps, channel = np.nonzero(gaps := np.isnan(self.table))
        depth, fills = _depths(gaps), np.array([self.fills[name][gaps] for name in weights])
        shares = np.array([each[1 * (depth > SHALLOW), channel] for each in weights.values()])
        centre, deviation = np.sum(shares * fills, axis=0), self.deviation[self.lead_in :]
        discord = np.sum(shares * np.abs(fills - centre), axis=0) / deviation + 0.1
        stretch = np.subtract(*(scale.natural(centre + side, channel) for side in (0.5, -0.5)))
        sizes = np.log([depth, run_lengths(gaps)[gaps], deviation, discord, stretch / scale.unit[channel]])
        return centre, deviation, np.column_stack([*sizes, centre, gaps.mean(axis=1)[steps]])

    def scores(self, rng: Generator) -> Iterator[Array]:
        """Standard normal numbers for the gaps, correlated as the draws of the dynamics are."""
        while True:
            yield (self.band.colour(rng.standard_normal(len(self.deviation))) / self.deviation)[
                self.lead_in :
            ]


@dataclass
class Ensemble:
    period: int | None
    scale: Scale
    trend: Trend
    parts: dict[str, Any]
    weights: dict[str, Array]  # of each part, in each channel
    calibration: Calibration
    least: Array  # each channel's least deviation
    largest: Array  # and its greatest error
    censoring: Any  # (threshold, gain) for each channel
    coherence: Array  # the shares of an error's variance that its whole gap, and its whole channel, have too

    @classmethod
    def fit(
        cls,
        table: Array,
        lows: Array,
        line: Timeline,
        folds: Folds,
        period: int | None,
        rng: Generator,
        each: Map,
    ) -> tuple[Self, list[Forecast]]:
        """Fill each fold's held-out readings, and then the table. Their forecasts come in that order."""
        scale, channels = Scale.fit(table[line.kept], lows, period), table.shape[1]
        standard, (rows, held) = scale.standard(table[line.kept]), folds
        trend = Trend.fit(standard, line.cut, period)
        whole = trend.remove(standard, line.cut)
        parts, shown = _candidates(whole, period), np.where(held, np.nan, whole[rows])
        drafts = [Draft.of(fold, parts, rng, each) for fold in shown]

        # From here on, an array has a number for each held-out entry.
        among, channel, truth = held[np.isnan(shown)], np.nonzero(held)[2], (held * whole[rows])[held]
        gap = label_gaps(np.isnan(shown).mT.reshape(-1, held.shape[1]))[0].reshape(held.mT.shape).mT[held]
        deep = np.concatenate(list(map(_depths, np.isnan(shown))))[among] > SHALLOW
        errors = {name: np.array([d.fills[name] for d in drafts])[held] - truth for name in drafts[0].fills}
        changes = np.abs(np.diff(np.where(table[line.kept] == scale.floor, np.nan, whole), axis=0))
        pairs, usual = np.sum(changes >= 0, axis=0), np.sqrt(np.nansum(changes**2, axis=0))
        stepped = np.sum(changes < usual / (pairs + 1) ** 0.5 / 4, axis=0) > 0.8 * pairs
        curved = np.array([units is not None for units in drafts[0].parts["regression"].networks])
        weights = blend_weights(errors, channel, gap, deep, stepped, curved)
        entries = [draft.entries(weights, scale) for draft in drafts]
        centre, deviation, traits = (np.concatenate(term)[among] for term in zip(*entries, strict=True))
        calibration = Calibration.fit(centre - truth, deviation, traits, channel, channels)
        deviation = calibration.deviations(deviation, traits, channel)
        scores = np.hstack([list(islice(draft.scores(rng), 16)) for draft in drafts])[:, among]
        coherence = correlation_of_sums(calibration, (truth - centre) / deviation, scores, channel, gap)
        # A channel that is read at a slower pace is tested further from its readings than its gaps lie.
        least, slower = (
            np.zeros(channels),
            np.isfinite(np.diff(whole, axis=0)).sum(0) < np.isfinite(whole).sum(0) / 20,
        )
        for c in np.intersect1d(np.flatnonzero(slower), channel):
            least[c] = np.median(deviation[channel == c])
        largest = np.where(
            scale.power < 1,
            np.quantile(np.r_[0, np.abs(centre - truth)], np.where(np.isnan(scale.floor), 1, 0.99))
            * trend.size,
            np.inf,
        )

        final = Draft.of(
            whole, {name: parts[name] for name in parts if name in (*weights, "start")}, rng, each
        )
        model = cls(period, scale, trend, final.parts, weights, calibration, least, largest, None, coherence)
        readings, part = table[line.kept][rows], Timeline(line.cut[rows], *[np.arange(held.shape[1])] * 2)
        tested = zip(entries, np.where(held, np.nan, readings), strict=True)
        forecasts = [model._forecast(*fold, part, trend) for fold in tested]
        draws = model._uncensored(rng.standard_normal(scores.shape), *np.hstack(forecasts)[:, among], channel)
        model.censoring = scale.censoring((held * readings)[held], draws, channel)
        # More readings can make the dynamics surer of themselves than the calibration has seen them.
        sure = np.log([np.diag(np.linalg.inv(d.parts["dynamics"].covariance)) for d in (final, *drafts)]) / 2
        model.calibration = replace(
            calibration, offsets=calibration.offsets + np.mean(sure[0] - sure[1:], axis=0).clip(0)
        )
        return model, [*forecasts, model._forecast(final.entries(weights, scale), table, line, trend)]

    def forecast(
        self, table: Array, line: Timeline, offset: int | None, rng: Generator, each: Map
    ) -> Forecast:
        """For a later table, which starts `offset` steps after the fit's, if that is known."""
        trend, shown, phase = self._prepared(table, line, offset)
        draft = Draft.of(shown, self.parts, rng, each, phase)
        return self._forecast(draft.entries(self.weights, self.scale), table, line, trend)

    def values(self, score: Array | float, forecast: Forecast, channel: Array) -> Array:
        """The gaps' values at a normal score, in their own units."""
        values, (threshold, gain) = self._uncensored(score, *forecast, channel), self.censoring[:, channel]
        floor = np.nan_to_num(self.scale.floor)[channel]
        return floor + gain * (values - floor) * (values - floor >= threshold)

    def _uncensored(self, score: Array | float, centre: Array, deviation: Array, channel: Array) -> Array:
        """Squared, a long tail would give rain that no gauge has seen. So it ends at the largest error."""
        limit = np.maximum(self.largest[channel], 2 * deviation)
        error = np.clip(self.calibration.error_at(score) * deviation, -limit, limit)
        return self.scale.natural(centre + error, channel)

    def scores(self, table: Array, line: Timeline, centre: Array, rng: Generator) -> Iterator[Array]:
        """Standard normal numbers for the gaps, which move together as the errors did when held out."""
        gaps, mean = np.isnan(table), self.scale.standard(table)
        mean[gaps] = centre
        trend, shown, phase = self._prepared(table, line, None)
        draft = Draft(shown, {"dynamics": trend.remove(mean, line.steps)[line.kept]}, self.parts, phase)
        (gap, count), channel, source = label_gaps(gaps.T), np.nonzero(gaps)[1], _sources(gaps, line)
        roots, gap = np.sqrt([1 - self.coherence.sum(axis=0), *self.coherence])[:, channel], gap.T[gaps] - 1
        for own in draft.scores(rng):
            shared = rng.standard_normal(count)[gap], rng.standard_normal(gaps.shape[1])[channel]
            yield np.sum(roots * [own[source], *shared], axis=0)

    def leave_one_out(self, table: Array, line: Timeline, ignore: Array) -> tuple[Array, Array]:
        """The error is in the channel's deviations, without the power."""
        trend, shown, phase = self._prepared(np.where(ignore, np.nan, table), line, None)
        mean, deviation = (term[line.places] for term in self.parts["dynamics"].leave_one_out(shown, phase))
        expected = self.scale.natural(trend.level + trend.slope * line.steps[:, None] + trend.size * mean)
        return (table - expected) / self.scale.unit, deviation * trend.size

    def get_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        kinds = {"scale": Scale, "trend": Trend, "calibration": Calibration}
        parts = {name: PARTS[name.split()[0]](**fields) for name, fields in state["parts"].items()}
        return cls(**state | {name: kind(**state[name]) for name, kind in kinds.items()} | {"parts": parts})

    def _prepared(self, table: Array, line: Timeline, offset: int | None) -> tuple[Trend, Array, int]:
        standard, times = self.scale.standard(table[line.kept]), line.cut
        trend = self.trend.beside(standard, times)
        shown = trend.remove(standard, times)
        usual = max((getattr(part, "usual", ()) for part in self.parts.values()), key=len)
        return trend, shown, phase_of(shown, usual, offset)

    def _forecast(self, entries: tuple[Array, ...], table: Array, line: Timeline, trend: Trend) -> Forecast:
        gaps, (centre, deviation, traits) = np.isnan(table), entries
        deviation = self.calibration.deviations(deviation, traits, np.nonzero(gaps[line.kept])[1])
        channel, source = np.nonzero(gaps)[1], _sources(gaps, line)
        centre, deviation = trend.restore(
            centre[source],
            np.maximum(deviation[source], self.least[channel]),
            self.scale.standard(table),
            line.steps,
        )
        resting = self.scale.resting(table[line.kept], self.period)[line.places][gaps]
        return np.where(
            resting, self.scale.standard(self.scale.floor)[channel] - 1e-9, centre
        ), ~resting * deviation


def _depths(gaps: Array) -> Array:
    """For each gap, the steps to its channel's nearest reading; beyond the last, the length of the gap."""
    steps, (before, after) = np.nonzero(gaps)[0], (edges[gaps] for edges in gap_edges(gaps))
    ends = (
        np.where(before < 0, after, steps - before),
        np.where(after == len(gaps), after - before - 1, after - steps),
    )
    return np.minimum(*ends)


def _sources(gaps: Array, line: Timeline) -> Array:
    """For each gap, the number of the one that stands in for it, among those that the parts see."""
    return (gaps[line.kept].cumsum().reshape(-1, gaps.shape[1]) - 1)[line.places][gaps]


def _candidates(table: Array, period: int | None) -> dict[str, Any]:
    line = interpolate(table)
    cyclic = bool(period and (usual_cycle(line, period).var(axis=0) > CYCLIC * line.var(axis=0)).any())
    parts = {"start": Regression(), "dynamics": Dynamics(period, False), "spectrum": Spectrum()}
    if cyclic:
        parts["anomalies"] = Dynamics(period, True)
    if period and cyclic and period <= LONGEST_PERIOD:
        parts |= {"seasons": Seasons(period, False), "days": Seasons(period, True)}
    return parts | {"regression": Curves(period if cyclic else None)}
