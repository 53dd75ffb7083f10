"""What differs between a search of matrices and a search of one long table."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from kroncov.chunks import spans
from kroncov.containers import container_of
from kroncov.models.adaptive import AdaptiveKronecker
from kroncov.models.base import fitted_samples, like
from kroncov.models.bfcm import BFCM
from kroncov.models.rescaled import Rescaled
from kroncov.models.robust.hot import hot_scores
from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.stuck import Runs
from kroncov.models.robust.table import Table
from kroncov.models.robust.view import Errors, View
from kroncov.series.grid import on_grid
from kroncov.trust import warn
from kroncov.typing import Array, State

# The last yardstick is learned from so many samples, or so many entries if that is more.
ENOUGH_SAMPLES, ENOUGH_ENTRIES = 30, 100_000


class Search(ABC):
    """`judge` is the fitted model whose `view` gives the errors. `values` are X as that view takes it."""

    judge: Any
    view: View

    @classmethod
    @abstractmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        """Fit a first judge, and learn the lasting faults."""

    @abstractmethod
    def refit(self, X: Any, values: Array, flagged: Array, errors: Errors) -> None:
        """Fit the judge again, without the flagged entries."""

    @abstractmethod
    def lasting_scores(self, values: Array) -> Array:
        """The scores of faults that last, and so do not stand out from their own past. 0 at gaps."""

    @abstractmethod
    def values(self, X: Any) -> Array: ...

    @abstractmethod
    def like(self, X: Any, values: Array) -> Any:
        """Other `values` in the form of X."""

    @classmethod
    @abstractmethod
    def from_state(cls, model: Any, state: State) -> Self: ...

    @abstractmethod
    def get_state(self) -> State: ...

    def rows(self, X: Any) -> Any:
        """Where the rows of X are among its `values`."""
        return slice(None)

    def spans(self, values: Array) -> list[slice]:
        """Parts that can be judged apart."""
        return [slice(None)]

    def enough(self, values: Array) -> slice:
        """A part that is enough to learn a yardstick from."""
        return slice(None)

    def finish(
        self, model: Any, X: Any, values: Array, flagged: Array, caught: list[warnings.WarningMessage]
    ) -> Any:
        """`model`, fitted without the flagged entries. `caught` has the warnings of the judge's last fit."""
        if _judge_for(model) is not model:
            return clone(model).fit(self.like(X, np.where(flagged, np.nan, values)))
        for warning in caught:
            warn(str(warning.message), warning.category)
        return self.judge


@dataclass
class MatrixSearch(Search):
    judge: Any
    view: Matrices
    hot: Array

    @classmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        judge = clone(_judge_for(model)).fit(X)
        view = Matrices.of(judge)
        return cls(judge, view, hot_scores(view, fitted_samples(judge, X)))

    def refit(self, X: Any, values: Array, flagged: Array, errors: Errors) -> None:
        # Gaps make a fit several times slower, so complete data stays complete.
        stand_ins = np.nan if np.isnan(values).any() else self.view.offset + self.view.scale * errors.expected
        self.judge.fit(self.like(X, np.where(flagged, stand_ins, values)))
        self.view = Matrices.of(self.judge)

    def lasting_scores(self, values: Array) -> Array:
        return self.hot * ~np.isnan(values)

    def values(self, X: Any) -> Array:
        return fitted_samples(self.judge, X)

    def like(self, X: Any, values: Array) -> Any:
        return container_of(X).like(like(X, values)) if hasattr(X, "columns") else like(X, values)

    def spans(self, values: Array) -> list[slice]:
        return spans(values.shape)

    def enough(self, values: Array) -> slice:
        return slice(None, None, max(min(len(values) // ENOUGH_SAMPLES, values.size // ENOUGH_ENTRIES), 1))

    @classmethod
    def from_state(cls, model: Any, state: State) -> Self:
        return cls(model, Matrices.from_state(state["view"]), state["hot"])

    def get_state(self) -> State:
        return {"view": self.view.get_state(), "hot": self.hot}


@dataclass
class SeriesSearch(Search):
    judge: Any
    view: Table
    runs: Runs

    @classmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        container = container_of(X)
        table, rows, _ = on_grid(container, None)
        runs = Runs.fit(table)
        table = np.where(runs.scores(table) > threshold, np.nan, table)
        judge = clone(model).fit(container.like(table[rows]))
        return cls(judge, Table.of(judge, table), runs)

    def refit(self, X: Any, values: Array, flagged: Array, errors: Errors) -> None:
        table = np.where(flagged, np.nan, values)
        self.view = Table.of(self.judge.fit(self.like(X, table)), table)

    def lasting_scores(self, values: Array) -> Array:
        return self.runs.scores(values)

    def values(self, X: Any) -> Array:
        return self.judge._checked(X)[2]

    def rows(self, X: Any) -> Any:
        return self.judge._checked(X)[1]

    def like(self, X: Any, values: Array) -> Any:
        return container_of(X).like(values[self.rows(X)])

    @classmethod
    def from_state(cls, model: Any, state: State) -> Self:
        return cls(model, Table(model, **state["view"]), Runs(**state["runs"]))

    def get_state(self) -> State:
        return {"view": self.view.get_state(), "runs": asdict(self.runs)}


def _judge_for(model: Any) -> Any:
    """The model itself, or for AdaptiveKronecker the BFCM that it starts from, which is far quicker to refit."""
    if isinstance(model, Rescaled):
        inner = _judge_for(model.model)
        return model if inner is model.model else clone(model).set_params(model=inner)
    if isinstance(model, AdaptiveKronecker):
        return BFCM(
            max_iter=model.max_iter, tol=model.tol, shape=model.shape, random_state=model.random_state
        )
    return model
