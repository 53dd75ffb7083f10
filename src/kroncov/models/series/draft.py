"""The parts, and what they make of one table in standard units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from kroncov.interpolation import gap_edges, interpolate, run_lengths
from kroncov.models.series.cycle import usual_cycle
from kroncov.models.series.dynamics import Dynamics
from kroncov.models.series.regression import Curves, Regression
from kroncov.models.series.scale import Scale
from kroncov.models.series.spectra import Seasons, Spectrum
from kroncov.typing import Array

PARTS = {"start": Regression, "regression": Curves, "dynamics": Dynamics, "anomalies": Dynamics}
PARTS |= {"spectrum": Spectrum, "seasons": Seasons, "days": Seasons}
LONGEST_PERIOD = 400  # a basis of more slots has too many numbers to learn
SHALLOW = 6  # steps into a gap; deeper entries have weights of their own
CONTENDER = 1.25  # times the least error in the first fold, for a part to run in the others
CYCLIC = 0.15  # the share of some channel's variance that the usual day must hold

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
        depth, fills = depths(gaps), np.array([self.fills[name][gaps] for name in weights])
        shares = np.array([each[1 * (depth > SHALLOW), channel] for each in weights.values()])
        centre, deviation = np.sum(shares * fills, axis=0), self.deviation[self.lead_in :]
        discord = np.sum(shares * np.abs(fills - centre), axis=0) / deviation + 0.1
        stretch = np.subtract(*(scale.natural(centre + side, channel) for side in (0.5, -0.5)))
        sizes = np.log([depth, run_lengths(gaps)[gaps], deviation, discord, stretch / scale.unit[channel]])
        return centre, deviation, np.column_stack([*sizes, centre, gaps.mean(axis=1)[steps]])

    def scores(self, rng: Generator) -> Iterator[Array]:
        """Standard normal numbers for the gaps, correlated as the draws of the dynamics are."""
        while True:
            drawn = self.band.colour(rng.standard_normal(len(self.deviation)))
            yield (drawn / self.deviation)[self.lead_in :]

    def contenders(self, parts: dict[str, Any], truth: Array) -> dict[str, Any]:
        """The `parts` that come near the best in a quarter of the channels, and the curves that do."""
        errors = {name: np.nansum((fill - truth) ** 2, axis=0) for name, fill in self.fills.items()}
        near = {
            name: own <= CONTENDER**2 * np.min(list(errors.values()), axis=0) for name, own in errors.items()
        }
        curves = self.parts["regression"]
        curved = near["regression"] & [units is not None for units in curves.networks]
        kept = {
            name: part
            for name, part in parts.items()
            if name in ("start", "dynamics") or near[name].mean() >= 1 / 4
        }
        return kept | {"regression": Curves(curves.period, 3, curves.drivers & curved[:, None])}


def depths(gaps: Array) -> Array:
    """For each gap, the steps to its channel's nearest reading; beyond the last, the length of the gap."""
    steps, (before, after) = np.nonzero(gaps)[0], (edges[gaps] for edges in gap_edges(gaps))
    back, ahead = np.where(before < 0, after, steps - before), after - steps
    return np.minimum(back, np.where(after == len(gaps), after - before - 1, ahead))


def candidates(table: Array, period: int | None) -> dict[str, Any]:
    line = interpolate(table)
    cyclic = bool(period and (usual_cycle(line, period).var(axis=0) > CYCLIC * line.var(axis=0)).any())
    parts = {"start": Regression(), "dynamics": Dynamics(period, False), "spectrum": Spectrum()}
    if cyclic:
        parts["anomalies"] = Dynamics(period, True)
    if period and cyclic and period <= LONGEST_PERIOD:
        parts |= {"seasons": Seasons(period, False), "days": Seasons(period, True)}
    return parts | {"regression": Curves(period if cyclic else None)}
