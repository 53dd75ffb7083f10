"""What a stationary model cannot hold: a drift, a level that wanders, and an absence of years."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from kroncov.interpolation import gap_edges, interpolate
from kroncov.models.series.cycle import WEEK, fold
from kroncov.models.series.regression import Regression
from kroncov.typing import Array

BLOCKS = 24  # the slow motion is judged on the means of so many blocks, in which noise and cycles cancel
DRIFT_SCORE = 3.0  # standard errors of a drift that is believed
STRAIGHT = 0.7  # the share of the slow motion that a line must hold
LONGEST_ABSENCE = 400  # steps without any reading; the parts forget more than that


class Timeline(NamedTuple):
    """The `steps` that are asked for, those that the parts see, and the one that stands in for each."""

    steps: Array
    kept: Array  # positions in `steps`
    places: Array  # positions in `kept`

    @property
    def cut(self) -> Array:
        """The steps that the parts see."""
        return self.steps[self.kept]

    @classmethod
    def of(cls, table: Array, period: int | None = None, wanted: Array | None = None) -> Self:
        """Whole cycles are cut from the middle of each long absence. A step there repeats an earlier one."""
        read = np.flatnonzero(~np.isnan(table).all(axis=1))
        cycle = (period or 1) * (WEEK if period and WEEK * period <= max(len(read), LONGEST_ABSENCE) else 1)
        margin, ends = min(len(read) + 1, LONGEST_ABSENCE) // 2 + 1, np.r_[-1, read, len(table)]
        source = np.arange(len(table))
        for at in np.flatnonzero(np.diff(ends) > 2 * (margin + cycle)):
            first = ends[at] + margin + cycle
            cut = (ends[at + 1] - margin - first) // cycle * cycle
            source[first : first + cut] = first - cycle + np.arange(cut) % cycle
        kept = np.flatnonzero(source == np.arange(len(table)))
        steps = np.arange(len(table)) if wanted is None else np.union1d(kept, wanted)
        return cls(steps, np.searchsorted(steps, kept), np.searchsorted(kept, source[steps]))


@dataclass
class Trend:
    """x = level + slope t + size y, where the parts see y. A table without a drift has y = x.

    Beside that, each channel's level is a random walk whose variance grows by `diffusion` a step.
    `shared` is the squared correlation of two channels' walks.
    """

    level: Array
    slope: Array
    size: Array
    diffusion: Array
    scatter: Array  # the same by the blocks' moves alone, if there is a drift
    shared: Array
    block: int
    span: int

    @classmethod
    def fit(cls, table: Array, times: Array, period: int | None) -> Self:
        block, zeros = max(len(table) // BLOCKS, 1), np.zeros(table.shape[1])
        block = max(round(block / period), 1) * period if period and 8 * period <= len(table) else block
        trend, moves = (
            cls(zeros, zeros, zeros + 1, zeros, zeros, zeros, block, len(table)),
            _moves(table, block),
        )
        count, variance = moves.count(axis=0), moves.var(axis=0)
        noise = np.maximum(_long_run_variance(moves) * count, variance)
        path, clock = moves.cumsum(axis=0).anom(axis=0), (0 * moves + 1).cumsum(axis=0).anom(axis=0)
        straight = (path * clock).mean(axis=0) ** 2 > STRAIGHT * path.var(axis=0) * clock.var(axis=0)
        # Blocks without readings are joined by lines, which look like a drift. So may one of many channels.
        shown = np.isfinite(fold(table, block)).any(axis=1).sum(axis=0) > max(count.max() / 2, 5)
        clear = moves.sum(axis=0) ** 2 > (DRIFT_SCORE**2 + 2 * np.log(len(zeros))) * noise
        if (shown & straight & clear).filled(False).any():
            trend = trend._through(table, times, 1.0)
            trend.size = np.maximum(np.nanstd(trend.remove(table, times), axis=0), 1e-6)
            moves = _moves(trend.remove(table, times) * trend.size, block)
            trend.scatter = moves.var(axis=0).filled(0) / block
        moves = moves - moves.mean(axis=0)
        squares = (moves**2).filled(0).T @ ~np.ma.getmaskarray(moves)
        shared = (moves.filled(0).T @ moves.filled(0)) ** 2 / (squares * squares.T + 1e-300)
        return replace(trend, diffusion=_long_run_variance(moves) / block, shared=shared.clip(0, 1))

    def beside(self, table: Array, times: Array) -> Self:
        """For a later table, which has its own level, and its own slope too if it is long."""
        trust = 1 / (1 + (self.span / len(table)) ** 2)
        return self._through(table, times, trust) if self.slope.any() else self

    def remove(self, table: Array, times: Array) -> Array:
        return (table - self.level - self.slope * times[:, None]) / self.size

    def restore(self, centre: Array, deviation: Array, table: Array, times: Array) -> tuple[Array, Array]:
        """The gaps' centre and deviation in x, from those in y.

        Where the walk would go further than the deviation, and no other channel shows where, it gives the
        deviation. If all channels are out, the level then stays where it was last seen.
        """
        (steps, channel), bounded = np.nonzero(gaps := np.isnan(table)), np.r_[times, np.inf]
        back, ahead = (np.abs(bounded[edges[gaps]] - times[steps]) for edges in gap_edges(gaps))
        distance = np.where(np.all(gaps, axis=0)[channel], self.span, 1 / (1 / back + 1 / ahead + 1e-12))
        walk = self.diffusion[channel] * np.maximum(distance - self.block / 3, 0) * (1 + distance / self.span)
        variance, size = (self.size[channel] * deviation) ** 2, self.size[channel]
        of_drift = self.scatter[channel] * distance * np.isinf(back + ahead)  # beyond the readings alone
        excess, filled = np.maximum(walk - variance, of_drift), self.remove(table, times)
        for c in np.unique(channel[excess > 0]):
            far = (channel == c) & (excess > 0)
            excess[far] *= 1 - np.max(self.shared[c] * ~gaps[steps[far]], axis=1)
        filled[gaps], pull = (
            centre,
            np.all(gaps, axis=1)[steps] * np.sqrt(1 - variance / np.maximum(walk, variance)),
        )
        slow = uniform_filter1d(filled, self.block, axis=0)
        centre = centre + pull * (interpolate(np.where(gaps, np.nan, slow)) - slow)[gaps]
        return self.level[channel] + self.slope[channel] * times[steps] + size * centre, np.sqrt(
            variance + excess
        )

    def _through(self, table: Array, times: Array, trust: float) -> Self:
        """The line through the first and last block of the completed table, so related channels stay so."""
        clock, ahead = (times - times.mean()) / (times.std() + 1), self.slope * times[:, None]
        known = np.ma.masked_invalid(table - ahead).mean(axis=0).filled(0)
        filled = Regression().complete(np.c_[table - ahead - known, clock])[:, :-1] + known + ahead
        first, last = np.s_[: self.block], np.s_[-self.block :]
        rise = filled[last].mean(axis=0) - filled[first].mean(axis=0)
        slope = trust * rise / max(times[last].mean() - times[first].mean(), 1) + (1 - trust) * self.slope
        level = (filled - slope * times[:, None])[last].mean(axis=0)
        return replace(self, level=level, slope=slope)


def _moves(table: Array, block: int) -> np.ma.MaskedArray:
    """The differences of successive blocks' means, between each channel's first and last reading."""
    means = np.ma.masked_invalid(fold(table, block)[: len(table) // block]).mean(axis=1).filled(np.nan)
    before, after = gap_edges(np.isnan(means))
    return np.ma.diff(np.ma.array(interpolate(means), mask=(before < 0) | (after == len(means))), axis=0)


def _long_run_variance(moves: np.ma.MaskedArray) -> Array:
    """Of one block of a random walk, whose moves correlate by 1/4. Those of noise, at -1/2, give none."""
    moves, variance = moves.anom(axis=0), moves.var(axis=0).filled(0)
    correlation = (moves[1:] * moves[:-1]).filled(0).sum(axis=0) / (moves.count(axis=0) * variance + 1e-300)
    return variance * np.interp(correlation, [-1 / 3, 0, 1], [0, 1.5, 3])
