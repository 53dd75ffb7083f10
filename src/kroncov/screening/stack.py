"""The screening of a stack of samples, (samples, d_1, ..., d_K)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from kroncov.chunks import Chunks, MapChunks, Sums, spans
from kroncov.screening import evidence, wild
from kroncov.screening.declarations import UNBOUNDED, Declared
from kroncov.screening.quantity import ANGLES, OUTSIDE_BOUNDS, UNKNOWN, Quantity
from kroncov.trust import Finding
from kroncov.typing import Array, State

CONTRADICTED = 0.1  # of the entries; noise takes fewer than that past a true bound


@dataclass
class StackScreen:
    """`limits` is (2, d_1, ..., d_K): at each place, the range beyond which an entry is wild.

    All entries are one quantity, whose further layers go to a model as further samples. With an `axis` of
    the stack, each line along it is a quantity of its own, and further layers are further lines.
    """

    limits: Array
    quantities: list[Quantity]
    axis: int = 0

    @classmethod
    def fit(
        cls, X: Any, declared: Declared, axis: int = 0, map_chunks: MapChunks | None = None, names: Any = None
    ) -> tuple[Self, list[Finding]]:
        """Without an `axis`, X may be a memory map or a dask array, which is read a chunk at a time.

        With one, the lines may have `names`.
        """
        parts = np.split(X, X.shape[axis], axis) if axis else [X]
        limits, is_far = zip(*(_limits(part, map_chunks) for part in parts), strict=True)
        screen, findings = cls(np.concatenate(limits, axis), [Quantity()] * len(parts), axis), []
        if any(is_far):
            listed = Chunks(X, _numbered, map_chunks).sum(partial(_listed, screen))
            findings = _findings(*map(np.concatenate, listed))
        some = screen.trusted(
            np.asarray(X[:: len(spans(X.shape))])
        )  # a chunk's worth shows the kind and bounds
        named = zip(screen._parts(some), names or [None] * len(parts), strict=True)
        screen.quantities = [Quantity.of(part, declared.named(name)) for (_, part), name in named]
        if any(each.contradicted_by(part) > CONTRADICTED for each, part in screen._parts(some)):
            findings.append(Finding(OUTSIDE_BOUNDS, {"bounds": declared.bounds, "within": ""}))
        if declared.turn is None and (
            angles := [at for at, each in enumerate(screen.quantities) if each.turn]
        ):
            findings.append(
                Finding(ANGLES, channels=tuple(names[at] if names else at if axis else "X" for at in angles))
            )
        if axis and (unknown := [at for at, part in enumerate(parts) if _shows_no_spread(part)]):
            for at in unknown:
                screen.quantities[at] = Quantity(low=np.nan, high=np.nan, inferred=False)
            findings.append(Finding(UNKNOWN, channels=tuple(names[at] if names else at for at in unknown)))
        return screen, findings

    @classmethod
    def open(cls, shape: tuple[int, ...]) -> Self:
        """One that believes every entry, for samples that have been screened already."""
        return cls(np.stack([np.full(shape, end) for end in UNBOUNDED]), [Quantity(inferred=False)])

    @property
    def is_layered(self) -> bool:
        return any(each.depth > 1 for each in self.quantities)

    def wild(self, X: Array) -> Array:
        """Where these samples are wild: beyond the limits and no event, or a code that is new in them."""
        far = (self.limits[0] > X) | (self.limits[1] < X)
        for (quantity, part), (_, found) in zip(self._parts(X), self._parts(far), strict=True):
            if len(quantity.classes):
                found &= ~np.isin(part, quantity.classes)
            elif len(quantity.usual) and len(coded := wild.codes_among(part, quantity.usual)):
                found |= np.isin(part, coded)
        return wild.not_events(X, far)

    def trusted(self, X: Array) -> Array:
        """X with NaN for its wild entries. It is X itself if it has none."""
        found = self.wild(X)
        return np.where(found, np.nan, X) if found.any() else X

    def layers(self, X: Array) -> Array:
        """Trusted samples as a Gaussian model sees them."""
        if not self.is_layered:
            return X
        return np.concatenate(
            [layer for each, part in self._parts(X) for layer in each.layers(part)], self.axis
        )

    def values(self, layers: Array, X: Array) -> Array:
        """The inverse of `layers`, as values that the entries of X can take."""
        return self._each(Quantity.values, X, layers)

    def deviation(self, centre: Array, deviation: Array, X: Array) -> Array:
        return self._each(Quantity.deviation, X, centre, deviation)

    def interval(self, centre: Array, low: Array, high: Array, X: Array) -> Array:
        """Both ends, from those of the layers."""
        return self._each(Quantity.interval, X, centre, low, high)

    def get_state(self) -> State:
        return vars(self) | {"quantities": [each.get_state() for each in self.quantities]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        state = state | {"quantities": list(map(Quantity.from_state, state["quantities"]))}
        return cls(**state)

    def _parts(self, X: Array) -> Iterator[tuple[Quantity, Array]]:
        return zip(self.quantities, np.split(X, len(self.quantities), self.axis), strict=True)

    def _each(self, function: Callable[..., Any], X: Array, *layered: Array) -> Array:
        """`function` of each quantity, its layers and its readings. A sample lifts only its own bound."""
        ends = np.cumsum([each.depth for each in self.quantities])
        stacks, results = [np.split(array, ends[-1], self.axis) for array in layered], []
        for (quantity, part), end in zip(self._parts(X), ends, strict=True):
            own = [np.stack(layers[end - quantity.depth : end]) for layers in stacks]
            is_lifted = quantity.bounds_beside(part) != (quantity.low, quantity.high)
            spans = [slice(n, n + 1) for n in range(len(X))] if is_lifted else [slice(None)]
            answers = [function(quantity, *(each[:, span] for each in own), part[span]) for span in spans]
            results.append(np.concatenate(answers, -X.ndim))
        return np.concatenate(results, self.axis - X.ndim)


def _shows_no_spread(line: Array) -> bool:
    """Whether it was never read, or a few times and always the same. That is no sign of a constant."""
    readings = line[~np.isnan(line)]
    return len(readings) < min(evidence.FEWEST, line.size / 2) and len(np.unique(readings)) <= 1


def _limits(X: Any, map_chunks: MapChunks | None) -> tuple[Array, bool]:
    """Those of samples that are all one quantity, and whether any entry is far out."""
    chunks = Chunks(X, _numbered, map_chunks)
    ends, bodies, piled, count = chunks.sum(_distinct)
    ordered = np.unique(np.concatenate(ends + bodies))
    tame = wild.extent(ordered, np.concatenate(piled), count, np.concatenate(bodies))
    own_units = np.zeros(X.shape[1:], dtype=bool)
    if is_far := bool(tame.excludes(ordered).any()):
        tame = wild.with_states(tame, np.concatenate(chunks.sum(partial(_states, tame))[0]))
        far, observed = chunks.sum(partial(_counts, tame))
        own_units = (far > 1) & (2 * far > observed)  # a place that is mostly far out, at ever other values
    return np.stack([np.where(own_units, -np.inf, tame.low), np.where(own_units, np.inf, tame.high)]), is_far


def wild_findings(X: Array, found: Array) -> list[Finding]:
    return _findings(np.argwhere(found), X[found])


def _findings(places: Array, values: Array) -> list[Finding]:
    return [Finding(wild.WILD, places=places, values=values)] if len(values) else []


def _numbered(X: Array, first: int) -> tuple[Array, int]:
    return X, first


def _distinct(chunk: tuple[Array, int]) -> Sums:
    ordered, kept = wild.distinct(chunk[0]), wild.MOST_WILD + wild.FEW + 1
    ends, count = [np.union1d(ordered[:kept], ordered[-kept:])], np.count_nonzero(~np.isnan(chunk[0]))
    return ends, [wild.sketch(ordered)], [wild.piles(chunk[0], ordered)], count


def _states(tame: wild.Extent, chunk: tuple[Array, int]) -> Sums:
    X = chunk[0]
    return ([wild.states(X[tame.excludes(X)], int(np.count_nonzero(~np.isnan(X))), X)],)


def _counts(tame: wild.Extent, chunk: tuple[Array, int]) -> Sums:
    X = chunk[0]
    changing = np.concatenate([np.zeros_like(X[:1], dtype=bool), np.abs(np.diff(X, axis=0)) > 0]) | (
        len(X) == 1
    )
    far = tame.excludes(X)
    far[far] = ~wild.looks_like_code(X[far])
    return far.sum(axis=0) * changing.any(axis=0), (~np.isnan(X)).sum(axis=0)


def _listed(screen: StackScreen, chunk: tuple[Array, int]) -> Sums:
    X, first = chunk
    found = screen.wild(X)
    places = np.argwhere(found)
    places[:, 0] += first
    return [places], [X[found].astype(float)]
