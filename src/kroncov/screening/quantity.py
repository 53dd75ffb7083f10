"""The verdict on one quantity: its kind and its bounds, and the layers in which a Gaussian model sees it."""

from dataclasses import asdict, dataclass, field
from typing import Literal, Self

import numpy as np

from kroncov.screening import evidence, wild
from kroncov.screening.declarations import UNBOUNDED, Declared
from kroncov.trust import Kind
from kroncov.typing import Array, State

SCORE = 1.645  # of the normal law, for a 90% interval
ANGLES = Kind(
    "angles",
    "These are taken as directions, whose two ends meet: {channels}.",
    "To deny that, pass circular=False to a series, or give a DataArray the attribute modulo=0.",
)
UNKNOWN = Kind(
    "unknown_channels", "These channels show too little to tell how they vary, and stay empty: {channels}."
)
OUTSIDE_BOUNDS = Kind(
    "outside_bounds",
    "There are readings outside bounds={bounds}{within}. They are kept, and the fills stay inside.",
    "Give bounds in the units of X.",
)


@dataclass
class Quantity:
    """Fills lie between `low` and `high`. If those were `inferred`, readings that pass one lift it.

    Both are NaN if nothing tells how the quantity varies, and so are its fills.

    An angle runs from `low` to `high`, and is seen as its cosine and sine from the direction `origin`. More
    than two `classes` are seen as an indicator for each. `usual` sketches the fit's tame readings.
    """

    kind: Literal["plain", "non-negative", "circular", "classes", "cumulative"] = "plain"
    low: float = -np.inf
    high: float = np.inf
    inferred: bool = True
    origin: float = 0.0
    classes: Array = field(default_factory=lambda: np.empty(0))
    usual: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, values: Array, declared: Declared) -> Self:
        """From tame `values`, with NaN at the gaps. If they have one dimension, it is time."""
        readings = values[~np.isnan(values)].astype(float)
        usual, guess = wild.sketch(np.unique(readings)), declared.bounds != UNBOUNDED
        if turn := evidence.turn_of(values, declared):
            low = evidence.start_of(readings, turn)
            # With the mean direction between them, the cosine and the sine have one mean and one variance.
            mean = np.angle(np.exp(2j * np.pi * readings / turn).sum()) * turn / (2 * np.pi)
            return cls("circular", low, low + turn, False, float(mean - turn / 8), usual=usual)
        if len(classes := evidence.classes_of(readings, declared, guess)) > 1:
            return cls("classes", float(classes[0]), float(classes[-1]), classes=classes, usual=usual)
        low, high = declared.bounds or evidence.bounds_of(readings, declared)
        if guess and values.ndim == 1 and evidence.is_cumulative(readings):
            return cls(
                "cumulative",
                low,
                np.inf if declared.bounds is None else high,
                not declared.bounds,
                usual=usual,
            )
        return cls("non-negative" if low >= 0 else "plain", low, high, not declared.bounds, usual=usual)

    @property
    def turn(self) -> float:
        return self.high - self.low if self.kind == "circular" else 0.0

    @property
    def depth(self) -> int:
        """The number of layers."""
        return 2 if self.turn else len(self.classes) if len(self.classes) > 2 else 1

    def layers(self, values: Array) -> Array:
        """(depth, ...) for values of any shape, with NaN where they have it."""
        if self.turn:
            angles = (values - self.origin) * (2 * np.pi / self.turn)
            return np.stack([np.cos(angles), np.sin(angles)])
        if self.depth > 1:
            return np.where(np.isnan(values), np.nan, np.equal.outer(self.classes, values))
        return values[None]

    def values(self, layers: Array, readings: Array) -> Array:
        """The inverse of `layers`, as values that the quantity can take beside these `readings`."""
        if self.turn:
            angles = self.origin + np.arctan2(layers[1], layers[0]) * self.turn / (2 * np.pi)
            return self.low + (angles - self.low) % self.turn
        if self.depth > 1:
            return np.where(np.isnan(layers[0]), np.nan, self.classes[layers.argmax(axis=0)])
        values = layers[0].clip(*self.bounds_beside(readings))
        if self.kind == "classes" and (np.isnan(readings) | np.isin(readings, self.classes)).all():
            return self.low + np.rint((values - self.low) / (self.high - self.low)) * (self.high - self.low)
        return _never_falling(values, readings) if self.kind == "cumulative" else values

    def interval(self, centre: Array, low: Array, high: Array, readings: Array) -> tuple[Array, Array]:
        """The interval from those of the layers. An angle's is not wrapped, so that low <= high."""
        if self.turn:
            # Both layers err along the circle, so together their reaches are a chord of it. A fill near the
            # origin has no direction, and its chord grows to the diameter.
            chord = np.minimum(np.hypot(*(high - low)) / 2 / np.maximum(np.hypot(*centre), 1e-12), 2)
            fill, arc = self.values(centre, readings), np.arcsin(chord / 2) * self.turn / np.pi
            return fill - arc, fill + arc
        if self.depth > 1:  # from the least to the greatest class that could be the likeliest
            likely = np.where(
                high >= low.max(axis=0), np.expand_dims(self.classes, tuple(range(1, low.ndim))), np.nan
            )
            return np.fmin.reduce(likely), np.fmax.reduce(likely)
        ends = self.values(low, readings), self.values(high, readings)
        # An end that would be read as the bound is the bound, so that a dry hour's interval holds 0.
        for end, bound, sign in zip(ends, (self.low, self.high), (1, -1), strict=True):
            if not (readings == bound).any():
                continue
            inwards = sign * (readings - bound)
            if (
                np.isfinite(nearest := np.min(inwards, where=np.abs(inwards) > 0, initial=np.inf))
                and nearest > 0
            ):
                end[sign * (end - bound) < nearest / 2] = bound
        return ends

    def deviation(self, centre: Array, deviation: Array, readings: Array) -> Array:
        """That of the normal law whose 90% interval is as wide as this quantity's."""
        if self.depth == 1:
            return np.where(np.isnan(readings), np.nan, 0.0) if np.isnan(self.low) else deviation[0]
        low, high = self.interval(centre, centre - SCORE * deviation, centre + SCORE * deviation, readings)
        return (high - low) / (2 * SCORE)

    def bounds_beside(self, readings: Array) -> tuple[float, float]:
        """An inferred bound that these readings pass was no bound. Zero may still be one."""
        if not self.inferred:
            return self.low, self.high
        floor = 0.0 if self.low >= 0 and not (readings < 0).any() else -np.inf
        return floor if (readings < self.low).any() else self.low, (
            np.inf if (readings > self.high).any() else self.high
        )

    def contradicted_by(self, readings: Array) -> float:
        """The share of the readings that lie outside bounds that the user gave."""
        outside = np.count_nonzero((readings < self.low) | (readings > self.high))
        return 0.0 if self.inferred or self.turn or not outside else outside / np.sum(~np.isnan(readings))

    def get_state(self) -> State:
        return asdict(self) | {"classes": self.classes.tolist(), "usual": self.usual.tolist()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        state = state | {name: np.array(state[name], dtype=float) for name in ("classes", "usual")}
        return cls(**state)


def _never_falling(values: Array, readings: Array) -> Array:
    """In each gap of a meter, rising values between the readings around it, unless it was reset there."""
    values = values.copy()
    edges = np.flatnonzero(np.diff(np.r_[False, np.isnan(readings), False]))
    for start, stop in edges.reshape(-1, 2):
        before, after = (
            readings[start - 1] if start else -np.inf,
            readings[stop] if stop < len(values) else np.inf,
        )
        if before <= after:
            gap = values[start:stop].clip(before, after)
            values[start:stop] = (np.maximum.accumulate(gap) + np.minimum.accumulate(gap[::-1])[::-1]) / 2
    return values
