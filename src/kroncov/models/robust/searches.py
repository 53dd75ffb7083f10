"""What differs between a search of matrices and a search of one long table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from math import prod
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from kroncov.chunks import spans
from kroncov.models.adaptive import AdaptiveKronecker
from kroncov.models.base import fitted_samples
from kroncov.models.bfcm import BFCM
from kroncov.models.inputs import some_samples
from kroncov.models.ppca import PPCA
from kroncov.models.rescaled import Rescaled
from kroncov.models.robust.hot import Places, mended
from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.stuck import Runs
from kroncov.models.robust.suspects import Peeled
from kroncov.models.robust.table import Table
from kroncov.models.robust.view import Errors, View
from kroncov.screening.containers import container_of
from kroncov.screening.labels import like
from kroncov.screening.table import TableScreen
from kroncov.typing import Array, State

# The judge learns from about so many samples, or so many entries if that is more.
ENOUGH_SAMPLES, ENOUGH_ENTRIES = 50, 60_000


class Search(ABC):
    """`judge` is the fitted model whose `view` gives the errors. `values` are X as that view takes it."""

    judge: Any
    view: View

    @classmethod
    @abstractmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        """Fit a first judge, and learn the lasting faults."""

    @abstractmethod
    def refit(self, X: Any) -> None:
        """Fit the judge again."""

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

    def acquitted(self, values: Array, peeled: Peeled) -> Any:
        """Where an entry plainly lacks the lasting fault of its place."""
        return False

    def answer_like(self, X: Any, answer: Any) -> Any:
        """The model's `answer` for X, in the form of X."""
        return answer

    def rows(self, X: Any) -> Any:
        """Where the rows of X are among its `values`."""
        return slice(None)

    def spans(self, values: Array) -> list[slice]:
        """Parts that can be judged apart."""
        return [slice(None)]

    @classmethod
    def enough(cls, X: Any) -> Any:
        """X itself, or a part of it that is enough to learn from."""
        return X

    def stand_ins(self, errors: Errors) -> Any:
        """What a fit may take in place of an outlier, in the data's units."""
        return np.nan


@dataclass
class MatrixSearch(Search):
    judge: Any
    view: Matrices
    hot: Places

    @classmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        judge = clone(model).fit(X)
        view = Matrices.of(judge)
        hot = Places.fit(view, fitted_samples(judge, X))
        return cls(judge, mended(view, hot.scores > threshold), hot)

    def refit(self, X: Any) -> None:
        self.view = Matrices.of(self.judge.fit(X))

    def stand_ins(self, errors: Errors) -> Array:
        return self.view.offset + self.view.scale * errors.expected.astype(float)

    def lasting_scores(self, values: Array) -> Array:
        return self.hot.scores * ~np.isnan(values)

    def acquitted(self, values: Array, peeled: Peeled) -> Any:
        return self.hot.sound(values, peeled, self.view)

    def values(self, X: Any) -> Array:
        return fitted_samples(self.judge, X)

    def like(self, X: Any, values: Array) -> Any:
        return like(X, values)

    def spans(self, values: Array) -> list[slice]:
        return spans(values.shape)

    @classmethod
    def enough(cls, X: Any) -> Any:
        shape = getattr(X, "shape", None) or (0,)
        step = min(shape[0] // ENOUGH_SAMPLES, prod(shape) // ENOUGH_ENTRIES)
        return some_samples(X, shape[0] // step) if step > 1 else X

    @classmethod
    def from_state(cls, model: Any, state: State) -> Self:
        return cls(model, Matrices.from_state(state["view"]), Places(**state["hot"]))

    def get_state(self) -> State:
        return {"view": self.view.get_state(), "hot": asdict(self.hot)}


@dataclass
class SeriesSearch(Search):
    judge: Any
    view: Table
    runs: Runs

    @classmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        _, given = TableScreen.fit(X, model.bounds, model.circular)
        container, table, rows = given.container, given.readings, given.rows
        runs = Runs.fit(table)
        table = np.where(runs.scores(table) > threshold, np.nan, table)
        judge = clone(model).fit(container.like(table[rows]))
        return cls(judge, Table.of(judge, table), runs)

    def refit(self, X: Any) -> None:
        self.view = Table.of(self.judge.fit(X), self.values(X))

    def lasting_scores(self, values: Array) -> Array:
        return self.runs.scores(values)

    def values(self, X: Any) -> Array:
        return self.judge.screen_.apply(X).readings

    def rows(self, X: Any) -> Any:
        return self.judge.screen_.apply(X).rows

    def like(self, X: Any, values: Array) -> Any:
        return container_of(X).like(values[self.rows(X)])

    @classmethod
    def from_state(cls, model: Any, state: State) -> Self:
        return cls(model, Table(model, **state["view"]), Runs(**state["runs"]))

    def get_state(self) -> State:
        return {"view": self.view.get_state(), "runs": asdict(self.runs)}


def judge_for(model: Any) -> Any:
    """The model itself, or for AdaptiveKronecker the BFCM that it starts from, which refits far faster."""
    if isinstance(model, Rescaled):
        inner = judge_for(model.model)
        return model if inner is model.model else clone(model).set_params(model=inner)
    if isinstance(model, AdaptiveKronecker):
        return BFCM(
            max_iter=model.max_iter, tol=model.tol, shape=model.shape, random_state=model.random_state
        )
    return BFCM(shape=model.shape) if isinstance(model, PPCA) else model  # PPCA has no Kronecker Gaussian
