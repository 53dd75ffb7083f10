"""The model of one group of channels: its parts, their blend, and the calibration of their errors."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from kroncov.models.series.blend import Folds, blend_weights, correlation_of_sums
from kroncov.models.series.cycle import phase_of
from kroncov.models.series.draft import PARTS, SHALLOW, Draft, Map, candidates, depths
from kroncov.models.series.scale import Scale
from kroncov.models.series.trend import Timeline, Trend
from kroncov.typing import Array, State
from kroncov.validation import Calibration, label_gaps

Forecast = tuple[Array, Array]  # the centre and deviation of each gap in standard units, time first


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
        parts, shown = candidates(whole, period), np.where(held, np.nan, whole[rows])
        drafts = [Draft.of(shown[0], parts, rng, each)]
        parts = drafts[0].contenders(parts, np.where(held[0], whole[rows], np.nan))
        drafts += [Draft.of(fold, parts, rng, each) for fold in shown[1:]]

        # From here on, an array has a number for each held-out entry.
        among, channel, truth = held[np.isnan(shown)], np.nonzero(held)[2], (held * whole[rows])[held]
        gap = label_gaps(np.isnan(shown).mT.reshape(-1, held.shape[1]))[0].reshape(held.mT.shape).mT[held]
        deep = np.concatenate(list(map(depths, np.isnan(shown))))[among] > SHALLOW
        names = [name for name in drafts[0].fills if name in (*parts, "line")]
        errors = {name: np.array([d.fills[name] for d in drafts])[held] - truth for name in names}
        stepped = _stepped(np.where(table[line.kept] == scale.floor, np.nan, whole))
        weights = blend_weights(errors, channel, gap, deep, stepped, parts["regression"].drivers.any(axis=1))
        entries = [draft.entries(weights, scale) for draft in drafts]
        centre, deviation, traits = (np.concatenate(term)[among] for term in zip(*entries, strict=True))
        calibration = Calibration.fit(centre - truth, deviation, traits, channel, channels)
        deviation = calibration.deviations(deviation, traits, channel)
        scores = np.hstack([list(islice(draft.scores(rng), 16)) for draft in drafts])[:, among]
        coherence = correlation_of_sums(calibration, (truth - centre) / deviation, scores, channel, gap)
        # A channel that is read at a slower pace is tested further from its readings than its gaps lie.
        least, pairs = np.zeros(channels), np.isfinite(np.diff(whole, axis=0)).sum(axis=0)
        for c in np.intersect1d(np.flatnonzero(20 * pairs < np.isfinite(whole).sum(axis=0)), channel):
            least[c] = np.median(deviation[channel == c])
        largest = np.quantile(np.r_[0, np.abs(centre - truth)], np.where(np.isnan(scale.floor), 1, 0.99))
        largest = np.where(scale.power < 1, largest * trend.size, np.inf)

        parts = {name: part for name, part in parts.items() if name in (*weights, "start")}
        final = Draft.of(whole, parts, rng, each)
        model = cls(period, scale, trend, final.parts, weights, calibration, least, largest, None, coherence)
        readings, part = table[line.kept][rows], Timeline(line.cut[rows], *[np.arange(held.shape[1])] * 2)
        tested = zip(entries, np.where(held, np.nan, readings), strict=True)
        forecasts = [model._forecast(*fold, part, trend) for fold in tested]
        centre, deviation = np.hstack(forecasts)[:, among]
        draws = model._uncensored(rng.standard_normal(scores.shape), centre, deviation, channel)
        model.censoring = scale.censoring((held * readings)[held], draws, channel)
        # More readings can make the dynamics surer of themselves than the calibration has seen them.
        sure = np.log([np.diag(np.linalg.inv(d.parts["dynamics"].covariance)) for d in (final, *drafts)]) / 2
        calibration.offsets[:] += np.mean(sure[0] - sure[1:], axis=0).clip(0)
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
        roots = np.sqrt(np.vstack([1 - self.coherence.sum(axis=0), self.coherence])[:, channel])
        number = gap.T[gaps] - 1
        for own in draft.scores(rng):
            shared = rng.standard_normal((count,))[number], rng.standard_normal((gaps.shape[1],))[channel]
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
        built: State = {name: kind(**state[name]) for name, kind in kinds.items()} | {"parts": parts}
        return cls(**state | built)

    def _prepared(self, table: Array, line: Timeline, offset: int | None) -> tuple[Trend, Array, int]:
        standard, times = self.scale.standard(table[line.kept]), line.cut
        trend = self.trend.beside(standard, times)
        shown = trend.remove(standard, times)
        usual: Any = max((getattr(part, "usual", ()) for part in self.parts.values()), key=len)
        return trend, shown, phase_of(shown, usual, offset)

    def _forecast(self, entries: tuple[Array, ...], table: Array, line: Timeline, trend: Trend) -> Forecast:
        gaps, (centre, deviation, traits) = np.isnan(table), entries
        deviation = self.calibration.deviations(deviation, traits, np.nonzero(gaps[line.kept])[1])
        channel, source = np.nonzero(gaps)[1], _sources(gaps, line)
        deviation = np.maximum(deviation[source], self.least[channel])
        centre, deviation = trend.restore(centre[source], deviation, self.scale.standard(table), line.steps)
        resting = self.scale.resting(table[line.kept], self.period)[line.places][gaps]
        centre[resting], deviation[resting] = (
            self.scale.standard(self.scale.floor)[channel[resting]] - 1e-9,
            0,
        )
        return centre, deviation


def _stepped(table: Array) -> Array:
    """The channels most of whose changes are small beside a few jumps, which no other channel shares."""
    changes = np.ma.masked_invalid(np.diff(table, axis=0))
    calm = np.ma.filled((changes**2 < (changes**2).mean(axis=0) / 16).mean(axis=0) > 0.8, False)
    seen, filled = ~np.ma.getmaskarray(changes), changes.filled(0)
    squares = (filled**2).T @ seen
    return calm & (np.sum((filled.T @ filled) ** 2 > squares * squares.T / 2, axis=0) <= 1)


def _sources(gaps: Array, line: Timeline) -> Array:
    """For each gap, the number of the one that stands in for it, among those that the parts see."""
    return (gaps[line.kept].cumsum().reshape(-1, gaps.shape[1]) - 1)[line.places][gaps]
