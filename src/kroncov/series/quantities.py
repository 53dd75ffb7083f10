"""What the channels measure: their bounds, and which are angles. The parts see an angle as two columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from kroncov.series.extremes import beyond, extent, far_out, usual_range
from kroncov.typing import Array

DEGREES = 360.0
WILD_SHARE = 0.02  # of a channel's readings; more, however far out, may be a true state and are believed


@dataclass
class Quantities:
    """For each channel, its bounds and its full turn, which is 0 unless it is an angle."""

    low: Array
    high: Array
    turn: Array
    inferred: Array  # whether the bounds were read from the data
    centre: Array  # with `reach`, where the fit's tame readings lay, by which a later table's are judged
    reach: Array

    @classmethod
    def of(cls, table: Array, names: Sequence[Any] | None, bounds: Any, circular: Any) -> Self:
        count = table.shape[1]
        low, high = np.full(count, -np.inf), np.full(count, np.inf)
        inferred, turn = np.ones(count, dtype=bool), np.zeros(count)
        for channel, pair in _given_bounds(bounds, names, count).items():
            (low[channel], high[channel]), inferred[channel] = _checked_pair(pair), False
        for channel, full in _given_turns(circular, names, count).items():
            turn[channel], inferred[channel], high[channel] = full, False, np.inf
        quantities = cls(low, high, turn, inferred, np.zeros(count), np.full(count, np.inf))
        for channel, values in enumerate(quantities.tame(table).T):
            quantities.centre[channel], quantities.reach[channel] = extent(values)
            if inferred[channel]:
                low[channel], high[channel] = usual_range(values)
            elif turn[channel]:
                low[channel] = -turn[channel] / 2 if (values < 0).any() else 0
        return quantities

    def suspects(self, table: Array) -> Array:
        """The readings far beyond their channel's others or the fit's, unless bounds or a turn allow them."""
        bounded = (
            ~self.inferred & np.isfinite(self.high - self.low) & (self.low <= table) & (table <= self.high)
        )
        angle = (self.turn > 0) & (np.abs(table) <= self.turn)
        channels = zip(table.T, self.centre, self.reach, strict=True)
        far = [far_out(values) | beyond(values, centre, reach) for values, centre, reach in channels]
        return np.column_stack(far) & ~bounded & ~angle

    def tame(self, table: Array) -> Array:
        """The table with NaN for its wild readings, of which one would outweigh all the others."""
        suspects = self.suspects(table)
        few = suspects.sum(axis=0) <= np.maximum(WILD_SHARE * np.sum(~np.isnan(table), axis=0), 1)
        return np.where(suspects & few, np.nan, table)

    @property
    def channels(self) -> Array:
        """The channel that each column stands for."""
        return np.r_[np.arange(len(self.turn)), np.flatnonzero(self.turn)]

    def largest_column(self, sizes: Array) -> Array:
        """For each step and channel, the column of that channel at which `sizes` is largest."""
        count, cosines = len(self.turn), np.flatnonzero(self.turn)
        sines, largest = count + np.arange(len(cosines)), np.tile(np.arange(count), (len(sizes), 1))
        largest[:, cosines] = np.where(sizes[:, sines] > sizes[:, cosines], sines, cosines)
        return largest

    def columns(self, table: Array) -> Array:
        """The table with each angle's cosine in its place, and the sines after the last channel."""
        angles = table[:, self.turn > 0] * (2 * np.pi / self.turn[self.turn > 0])
        columns = np.hstack([table, np.sin(angles)])
        columns[:, np.flatnonzero(self.turn)] = np.cos(angles)
        return columns

    def values(self, columns: Array, table: Array) -> Array:
        """The inverse of `columns`, within the bounds. `table` stays as it is wherever it is observed."""
        count, circular = len(self.turn), self.turn > 0
        values = np.clip(columns[:, :count], *self._bounds_for(table))
        turn, start = self.turn[circular], self.low[circular]
        angles = np.arctan2(columns[:, count:], columns[:, :count][:, circular]) * turn / (2 * np.pi)
        values[:, circular] = start + (angles - start) % turn
        return np.where(np.isnan(table), values, table)

    def _bounds_for(self, table: Array) -> tuple[Array, Array]:
        """An inferred bound that this table breaks was no bound."""
        floor = np.where((self.low < 0) | (table < 0).any(axis=0), -np.inf, 0)
        low = np.where(self.inferred & (table < self.low).any(axis=0), floor, self.low)
        return low, np.where(self.inferred & (table > self.high).any(axis=0), np.inf, self.high)

    def interval(self, centre: Array, low: Array, high: Array, table: Array) -> tuple[Array, Array]:
        """The channels' intervals from the columns'. An angle's is not wrapped, so that low <= high."""
        count, circular = len(self.turn), self.turn > 0
        fill, ends = self.values(centre, table), (self.values(low, table), self.values(high, table))
        # An end that would be read as the bound is the bound, so that a dry hour's interval holds 0.
        for end, bound, sign in zip(ends, self._bounds_for(table), (1, -1), strict=True):
            inwards = sign * (table - bound)
            nearest = np.min(inwards, axis=0, where=inwards > 0, initial=np.inf)
            reached = (inwards == 0).any(axis=0) & np.isfinite(nearest)
            np.copyto(end, bound, where=np.isnan(table) & reached & (sign * (end - bound) < nearest / 2))
        reach = (high - low) / 2
        cosine, sine = centre[:, :count][:, circular], centre[:, count:]
        # Both columns err along the circle, so together their reaches are a chord of it. A fill near the
        # origin has no direction, and its chord grows to the diameter.
        along = np.hypot(reach[:, :count][:, circular], reach[:, count:])
        chord = np.minimum(along / np.maximum(np.hypot(cosine, sine), 1e-12), 2)
        arc = np.arcsin(chord / 2) * self.turn[circular] / np.pi
        for end, sign in zip(ends, (-1, 1), strict=True):
            end[:, circular] = fill[:, circular] + sign * arc
        return ends


def _given_bounds(bounds: Any, names: Sequence[Any] | None, count: int) -> dict[int, Any]:
    if isinstance(bounds, Mapping):
        return {_position(key, names, count, "bounds"): pair for key, pair in bounds.items()}
    if isinstance(bounds, str) and bounds == "auto":
        return {}
    if bounds is None:
        bounds = (None, None)
    if (
        not isinstance(bounds, Collection)
        or len(bounds) != 2
        or any(np.shape(side) not in ((), (count,)) for side in bounds)
    ):
        raise ValueError(
            f"bounds must be 'auto', None, (low, high) with a number or {count} numbers on each side,"
            f" or a dict of such pairs by channel, not {bounds!r}."
        )
    if all(not _is_labelled(side) and _is_pair(side) for side in bounds):
        raise ValueError(
            f"With two channels, bounds={bounds!r} could be (lows, highs) or a pair for each channel."
            " Give a dict of (low, high) by channel."
        )
    return dict(enumerate(zip(*(_by_channel(side, names, count) for side in bounds), strict=True)))


def _is_labelled(side: Any) -> bool:
    """Whether it is a Series or a DataArray with a value for each channel."""
    return np.ndim(side) == 1 and (hasattr(side, "items") or bool(getattr(side, "indexes", None)))


def _by_channel(side: Any, names: Sequence[Any] | None, count: int) -> Any:
    """One side of the bounds in the channels' order, by its labels if it has any."""
    if not _is_labelled(side):
        return np.broadcast_to(side, count)
    labelled = side if hasattr(side, "items") else side.to_series()
    placed = {_position(key, names, count, "bounds"): value for key, value in labelled.items()}
    if len(placed) < count:
        raise ValueError("bounds names a channel twice. Give each side one number for each channel.")
    return [placed[channel] for channel in range(count)]


def _is_pair(pair: Any) -> bool:
    if np.shape(pair) != (2,) or not all(side is None or isinstance(side, Real) for side in pair):
        return False
    low, high = _ends(pair)
    return low < high


def _ends(pair: Any) -> tuple[float, float]:
    low, high = pair
    return -np.inf if low is None else low, np.inf if high is None else high


def _checked_pair(pair: Any) -> tuple[float, float]:
    if _is_pair(pair):
        return _ends(pair)
    raise ValueError(f"A channel's bounds must be (low, high) with low below high, not {pair!r}.")


def _given_turns(circular: Any, names: Sequence[Any] | None, count: int) -> dict[int, float]:
    if circular is None:
        return {}
    if not isinstance(circular, Mapping):
        circular = dict.fromkeys([circular] if isinstance(circular, str | Integral) else circular, DEGREES)
    for key, turn in circular.items():
        if not (isinstance(turn, Real) and 0 < float(turn) < np.inf):
            raise ValueError(f"The full turn of the circular channel {key!r} must be positive, not {turn!r}.")
    return {_position(key, names, count, "circular"): turn for key, turn in circular.items()}


def _position(key: Any, names: Sequence[Any] | None, count: int, argument: str) -> int:
    """A channel by its label, or failing that, by its position."""
    if names is not None and key in names:
        return list(names).index(key)
    if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < count:
        return int(key)
    known = f"positions 0 to {count - 1}" if names is None else ", ".join(map(repr, names[:20]))
    raise ValueError(f"{argument} names the channel {key!r}, which the table lacks. It has {known}.")
