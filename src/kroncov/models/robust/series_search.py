"""The search of one long table."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from kroncov.models.robust.habits import Habits, seen_by_others
from kroncov.models.robust.residuals import Residuals, signed_errors
from kroncov.models.robust.searches import Given, Search
from kroncov.models.robust.stuck import Runs
from kroncov.models.robust.table import Table
from kroncov.models.robust.view import View
from kroncov.screening.table import TableScreen
from kroncov.screening.wild import codes_among
from kroncov.typing import Array, State


@dataclass
class SeriesSearch(Search):
    """`habits` are the fit's. A later table also shows its own, and either may explain a reading."""

    pilot: Any
    view: Table
    runs: Runs
    habits: list[Habits]

    @classmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        _, table = TableScreen.fit(X, model.bounds, model.circular)
        search = cls(clone(model), Table.of(table.trusted), Runs.fit(table.readings), [])
        scores, real = search.lasting(table.readings)
        stuck = ((scores > threshold) & ~real)[table.rows]
        search.refit(table.container.like(np.where(stuck, np.nan, table.container.values)))
        return search

    def refit(self, X: Any) -> None:
        self.view = Table.of(self.pilot.fit(X).screen_.apply(X).trusted)

    def read(self, X: Any) -> Given:
        table = self.pilot.screen_.apply(X)
        return Given(table.readings, table.container.values, table.rows, table.container.like)

    def view_of(self, given: Given) -> Table:
        def left_out(ignore: Array) -> Array:
            """The series is asked in the caller's own form, whose dates tell it the time of day."""
            on_grid = np.full((2, *given.values.shape), np.nan)
            answers = self.pilot.leave_one_out(given.like(given.own), given.like(ignore[given.rows]))
            on_grid[:, given.rows] = [given.numbers(each) for each in answers]
            for channel, quantity in enumerate(self.pilot.screen_.quantities):
                if quantity.turn:
                    angles = given.values[:, channel] * (2 * np.pi / quantity.turn)
                    on_grid[..., channel] = self.view.angle_errors(angles, ignore[:, channel])
            return on_grid

        return replace(self.view, left_out=left_out)

    def lasting(self, values: Array) -> tuple[Array, Array]:
        scores = self.runs.scores(values)
        rests = np.zeros(values.shape, dtype=bool)
        for channel, habits in self._habits(values, scores > 0, None):
            rests[:, channel] |= habits.rests(values[:, channel])
        return scores, rests

    def coded(self, given: Given) -> Array:
        table = self.pilot.screen_.apply(given.like(given.own))
        coded = np.column_stack([np.isin(each, codes_among(each)) for each in table.readings.T])
        return coded & np.isnan(table.trusted)

    def learn_events(self, values: Array, residuals: Residuals) -> None:
        self.habits = [Habits.fit(each, self.pilot.period_) for each in values.T]

    def events(self, view: View, values: Array, residuals: Residuals, chosen: Array) -> Array:
        found = seen_by_others(residuals.errors.values, chosen)
        errors = signed_errors(view, values, residuals, chosen, (3, 1))
        for channel, habits in self._habits(values, chosen, self.pilot.period_):
            found[:, channel] |= habits.explain(values[:, channel], errors[:, channel], chosen[:, channel])
            found[:, channel] |= np.isin(values[:, channel], self.pilot.screen_.quantities[channel].classes)
        return found & chosen

    def _habits(self, values: Array, chosen: Array, period: int | None) -> list[tuple[int, Habits]]:
        """Those of the channels with a chosen reading."""
        channels = np.flatnonzero(chosen.any(axis=0)).tolist()
        own = [(channel, Habits.fit(values[:, channel], period)) for channel in channels]
        return own + [(channel, self.habits[channel]) for channel in channels if self.habits]

    @classmethod
    def from_state(cls, model: Any, state: State) -> Self:
        habits = [Habits(**each) for each in state["habits"]]
        return cls(model, Table(**state["view"]), Runs(**state["runs"]), habits)

    def get_state(self) -> State:
        habits = [asdict(each) for each in self.habits]
        return {"view": self.view.get_state(), "runs": asdict(self.runs), "habits": habits}
