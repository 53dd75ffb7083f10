"""The screening of one long (time, channel) table, each of whose channels is a quantity of its own."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kroncov.screening import evidence, wild
from kroncov.screening.clock import TimeGrid, lay_out
from kroncov.screening.containers import Container, container_of
from kroncov.screening.declarations import DEGREES, Declared, with_settings
from kroncov.screening.quantity import ANGLES, OUTSIDE_BOUNDS, UNKNOWN, Quantity
from kroncov.trust import Finding, Kind
from kroncov.typing import Array, State

EMPTY = Kind("empty_channels", "These channels were never observed, and stay empty: {channels}.")
FEW_READINGS = Kind(
    "few_readings",
    "These channels have fewer than {fewest} readings, so their fills and intervals are rough: {channels}.",
)
RADIANS = Kind(
    "radians",
    "These channels are taken as degrees, but look like radians: {channels}.",
    "Give their full turn as circular={{channel: 2 * pi}}.",
)
CONSTANT = Kind(
    "constant_in_fit",
    "These channels were constant in the fit, and get that value although they now vary: {channels}.",
)

MOST_ENTRIES = 25_000_000  # with these two limits a fit stays within about 4 GB
MOST_STEPS = 2_000_000
MOST_CHANNELS = 5000  # grouping them needs all their correlations
LARGEST = 1e140  # sums of squares of larger numbers overflow


@dataclass
class Table:
    """The caller's table on the grid of times, with NaN at absent times. `trusted` lacks wild readings."""

    container: Container
    rows: Array  # the step of each of the caller's rows
    readings: Array
    trusted: Array
    findings: list[Finding]

    def answer(self, values: Array, at_readings: float | None = None) -> Any:
        """(steps, channels) values at the caller's gaps, in its container, with its readings elsewhere."""
        own = self.container.values
        return self.container.like(
            np.where(np.isnan(own), values[self.rows], own if at_readings is None else at_readings)
        )


@dataclass
class TableScreen:
    """What a fit keeps of its table, to judge later ones by. `step` is in seconds, and `origin` ISO text."""

    labels: list[str] | None
    step: float | None
    origin: str | None
    quantities: list[Quantity]

    @classmethod
    def fit(cls, X: Any, bounds: Any = "auto", circular: Any = None) -> tuple[Self, Table]:
        container = container_of(X)
        readings, grid = _on_grid(container, None)
        if np.isnan(readings).all():
            raise ValueError("X has no observed entry: all of it is NaN.")
        declared = with_settings(container.declarations(), container.names, bounds, circular)
        found = _wild(readings, [np.empty(0)] * len(declared), declared)
        quantities = judge_channels(np.where(found, np.nan, readings), declared)
        labels = None if container.names is None else [str(name) for name in container.names]
        screen = cls(labels, grid.step, container.start(), quantities)
        table = screen._table(container, grid, readings, found)

        counts, turns = np.sum(~np.isnan(table.trusted), axis=0), np.array([each.turn for each in quantities])
        few = (counts > 0) & (counts < min(evidence.FEWEST, len(readings) / 2))
        unknown = few & [len(each.usual) == 1 for each in quantities]  # one value is no sign of a constant
        table.trusted[:, unknown] = np.nan
        for channel in np.flatnonzero(unknown):
            quantities[channel] = Quantity()
        is_small = np.fmax.reduce(np.abs(readings), axis=0) <= 2 * np.pi
        table.findings += _about(
            container,
            (EMPTY, counts == 0),
            (UNKNOWN, unknown),
            (FEW_READINGS, few & ~unknown),
            (ANGLES, (turns > 0) & [each.turn is None for each in declared]),
            (RADIANS, is_small & [each.turn == DEGREES for each in declared]),
        )
        return screen, table

    def apply(self, X: Any) -> Table:
        """A later table, or the fit's own again."""
        container = container_of(X)
        if (count := container.values.shape[1]) != len(self.quantities):
            raise ValueError(
                f"X has {count} features, but KroneckerSeries is expecting {len(self.quantities)} features"
                " as input. Reshape your data to (time, channel)."
            )
        for fitted, name in zip(self.labels or (), container.names or (), strict=False):
            if fitted != str(name):
                raise ValueError(
                    f"X has the channel {name!r} where the fit had {fitted!r}. Keep their names and order."
                )
        readings, grid = _on_grid(container, self.step)
        declared = [
            Declared(classes=tuple(each.classes), bounds=None if each.inferred else (each.low, each.high))
            for each in self.quantities
        ]
        found = _wild(readings, [each.usual for each in self.quantities], declared)
        table = self._table(container, grid, readings, found)
        shown, needed = (
            np.array([len(each.usual) for each in self.quantities]),
            np.isnan(readings).any(axis=0),
        )
        moved = [(np.abs(own - each.usual[:1].sum()) > 0).any() for each, own in self._with(table.trusted)]
        table.trusted[:, shown == 0] = np.nan
        table.findings += _about(
            container, (UNKNOWN, needed & (shown == 0)), (CONSTANT, needed & (shown == 1) & moved)
        )
        return table

    @property
    def channels(self) -> Array:
        """The channel that each column stands for. First layers keep their places, and the rest follow."""
        further = np.repeat(np.arange(len(self.quantities)), [each.depth - 1 for each in self.quantities])
        return np.r_[np.arange(len(self.quantities)), further]

    def columns(self, table: Array) -> Array:
        """The table as a Gaussian model sees it."""
        columns = np.empty((len(table), len(self.channels)))
        for own, (quantity, values) in zip(self._columns(), self._with(table), strict=True):
            columns[:, own] = quantity.layers(values).T
        return columns

    def values(self, columns: Array, table: Array) -> Array:
        """The inverse of `columns`, within the bounds. `table` stays as it is wherever it is observed."""
        parts = zip(self._columns(), self._with(table), strict=True)
        values = np.column_stack(
            [each.values(columns[:, own].T, readings) for own, (each, readings) in parts]
        )
        return np.where(np.isnan(table), values, table)

    def interval(self, centre: Array, low: Array, high: Array, table: Array) -> tuple[Array, Array]:
        """The channels' intervals from the columns'."""
        ends = [
            quantity.interval(centre[:, own].T, low[:, own].T, high[:, own].T, readings)
            for own, (quantity, readings) in zip(self._columns(), self._with(table), strict=True)
        ]
        low, high = np.where(np.isnan(table), np.transpose(ends, (1, 2, 0)), table)
        return low, high

    def get_state(self) -> State:
        return vars(self) | {"quantities": [each.get_state() for each in self.quantities]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        state = state | {"quantities": list(map(Quantity.from_state, state["quantities"]))}
        return cls(**state)

    def _columns(self) -> list[Array]:
        channels = self.channels
        return np.split(np.argsort(channels, kind="stable"), np.bincount(channels).cumsum()[:-1])

    def _with(self, table: Array) -> list[tuple[Quantity, Array]]:
        return list(zip(self.quantities, table.T, strict=True))

    def _table(self, container: Container, grid: TimeGrid, readings: Array, found: Array) -> Table:
        trusted, findings = np.where(found, np.nan, readings), list(grid.findings)
        largest = np.fmax.reduce(np.abs(trusted), axis=0)
        if (beyond := (largest > LARGEST) | ((largest > 0) & (largest < 1 / LARGEST))).any():
            raise ValueError(
                f"A channel's readings reach {largest[beyond][0]:g}, and their squares cannot be computed."
                " Change its unit."
            )
        if (own := found[grid.slots] & ~np.isnan(container.values)).any():
            names = _names(container, own.any(axis=0))
            findings.append(Finding(wild.WILD, {}, names, np.argwhere(own), container.values[own]))
        for channel, (quantity, values) in enumerate(self._with(trusted)):
            if quantity.contradicted_by(values):
                (name,) = _names(container, np.arange(len(self.quantities)) == channel)
                facts = {"bounds": (quantity.low, quantity.high), "within": f" in the channel {name!r}"}
                findings.append(Finding(OUTSIDE_BOUNDS, facts, (name,)))
        return Table(container, grid.slots, readings, trusted, findings)


def judge_channels(table: Array, declared: list[Declared]) -> list[Quantity]:
    """Each channel by its own tame readings. Others may show that an inferred bound is none."""
    quantities = [Quantity.of(values, said) for values, said in zip(table.T, declared, strict=True)]
    is_plain = np.array([each.kind == "plain" for each in quantities])
    lowest_steps = np.where(np.isnan(table), np.inf, table).argmin(axis=0)
    for channel, (quantity, said) in enumerate(zip(quantities, declared, strict=True)):
        if quantity.inferred and quantity.kind in ("plain", "non-negative") and not said.is_amount:
            low, high = quantity.bounds_beside(
                evidence.twins_in_gaps(table, channel, quantity.low, quantity.high)
            )
            own = table[:, channel]
            if low == 0 and np.count_nonzero(own == 0) <= wild.FEW:
                others = np.flatnonzero(np.isnan(own[lowest_steps]) & is_plain)
                low = -np.inf if evidence.falls_below_zero(table, channel, others) else low
            quantity.low, quantity.high = max(low, said.valid_range[0]), min(high, said.valid_range[1])
            quantity.kind = "non-negative" if quantity.low >= 0 else "plain"
    return quantities


def _wild(table: Array, usual: list[Array], declared: list[Declared]) -> Array:
    """A reading is believed if it is a declared class, lies within two given bounds, or may be an angle."""
    found = wild.in_channels(table, usual)
    for channel in np.flatnonzero([said.is_direction for said in declared]):
        beyond = np.abs(table[:, channel]) > 2 * DEGREES  # such as 990, for a wind that keeps turning
        found[:, channel] |= beyond & (len(np.unique(table[beyond, channel])) <= wild.FEW)
    for channel in np.flatnonzero(found.any(axis=0)):
        values, said = table[:, channel], declared[channel]
        low, high = (-said.turn, said.turn) if said.turn else said.bounds or (-np.inf, np.inf)
        if said.turn is None and evidence.turn_of(values[(values >= 0) & (values <= DEGREES)], said):
            low, high = 0, DEGREES
        allowed = np.isfinite(high - low) & (low <= values) & (values <= high)
        found[:, channel] &= ~allowed & ~np.isin(values, said.classes)
    return found


def _on_grid(container: Container, step: float | None) -> tuple[Array, TimeGrid]:
    """Rows that share a step give it their median. Of a time zone's two clocks, the more regular counts."""
    count, channels = container.values.shape
    grid = TimeGrid(np.arange(count), np.arange(count), step, True, [])
    if clocks := container.clocks():
        grid = min((lay_out(times, step) for times in clocks), key=lambda grid: len(grid.findings))
    steps = int(grid.slots.max()) + 1
    if steps * channels > MOST_ENTRIES or steps > MOST_STEPS or channels > MOST_CHANNELS:
        span = f", from {container.index.min()} to {container.index.max()}" if clocks else ""
        raise ValueError(
            f"The table has {steps:,} steps{span}, and {channels:,} channels. KroneckerSeries takes at most"
            f" {MOST_STEPS:,} steps, {MOST_CHANNELS:,} channels and {MOST_ENTRIES:,} entries."
            " Fill it in pieces."
        )
    table, seen = np.full((steps, channels), np.nan), ~np.isnan(container.values)
    table[grid.slots] = np.where(seen, container.values, np.nan)  # R's NA would raise warnings
    for slot in np.flatnonzero(np.bincount(grid.slots) > 1):
        sharing = np.ma.masked_invalid(container.values[grid.slots == slot])
        table[slot] = np.ma.median(sharing, axis=0).filled(np.nan)
    return table, grid


def _names(container: Container, chosen: Array) -> tuple[Any, ...]:
    return tuple(container.names[at] if container.names else at for at in np.flatnonzero(chosen).tolist())


def _about(container: Container, *concerned: tuple[Kind, Array]) -> list[Finding]:
    facts = {"fewest": evidence.FEWEST}
    return [Finding(kind, facts, _names(container, chosen)) for kind, chosen in concerned if chosen.any()]
