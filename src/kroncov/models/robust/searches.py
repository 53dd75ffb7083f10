"""What a search does for each form of data, and the search of matrices."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from kroncov.chunks import spans
from kroncov.models.base import fitted_samples
from kroncov.models.inputs import some_samples
from kroncov.models.robust import events
from kroncov.models.robust.hot import Places, mended
from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.residuals import Residuals, signed_errors
from kroncov.models.robust.view import Errors, View
from kroncov.screening.labels import like
from kroncov.screening.wild import codes_among
from kroncov.typing import Array, State

# The pilot learns from about so many samples, or so many entries if that is more.
ENOUGH_SAMPLES, ENOUGH_ENTRIES = 50, 60_000


class Given(NamedTuple):
    """The caller's X. A view takes its `values`, among which its `own` numbers lie at `rows`."""

    values: Array
    own: Array
    rows: Any
    like: Callable[[Array], Any]  # puts numbers in the shape of `own` into the container of X

    def numbers(self, answer: Any) -> Array:
        """The inverse of `like`. A DataArray's axes may be in another order than those of `own`."""
        places = np.asarray(self.like(np.arange(self.own.size).reshape(self.own.shape)))
        numbers = np.empty(self.own.size)
        numbers[places.ravel()] = np.asarray(answer).ravel()
        return numbers.reshape(self.own.shape)


class Search(ABC):
    """`pilot` is the fitted model that gives the errors."""

    pilot: Any

    @classmethod
    @abstractmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        """Fit a first pilot, and learn the lasting faults."""

    @abstractmethod
    def refit(self, X: Any) -> None: ...

    @abstractmethod
    def read(self, X: Any) -> Given: ...

    @abstractmethod
    def view_of(self, given: Given) -> View: ...

    @abstractmethod
    def lasting(self, values: Array) -> tuple[Array, Array]:
        """The scores of faults that last, and so match their own past; and where those could be real."""

    @abstractmethod
    def coded(self, given: Given) -> Array:
        """Where the screening finds a code for a gap, which is no event however it spreads or rests."""

    @abstractmethod
    def learn_events(self, values: Array, residuals: Residuals) -> None: ...

    @abstractmethod
    def events(self, view: View, values: Array, residuals: Residuals, chosen: Array) -> Array:
        """Which of the `chosen` entries could be part of a real event."""

    @classmethod
    @abstractmethod
    def from_state(cls, model: Any, state: State) -> Self: ...

    @abstractmethod
    def get_state(self) -> State: ...

    def sound(self, values: Array, residuals: Residuals) -> Any:
        """Where an entry plainly lacks the lasting fault of its place."""
        return np.False_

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
    """`echoes` has the usual echo in each of `_fields`, and `showers` the range of lone events, if any."""

    pilot: Any
    view: Matrices
    hot: Places
    echoes: list[float] = field(default_factory=list)
    showers: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def start(cls, model: Any, X: Any, threshold: float) -> Self:
        pilot = clone(model).fit(X)
        if pilot.screen_.is_layered:
            raise ValueError("Robust cannot search matrices of angles or classes. Fill them without it.")
        view = Matrices.of(pilot)
        hot = Places.fit(view, fitted_samples(pilot, X))
        return cls(pilot, mended(view, (hot.scores > threshold) & ~hot.spreads), hot)

    def refit(self, X: Any) -> None:
        self.view = Matrices.of(self.pilot.fit(X))

    def read(self, X: Any) -> Given:
        values = fitted_samples(self.pilot, X)
        return Given(values, values, slice(None), partial(like, X if hasattr(X, "shape") else np.asarray(X)))

    def view_of(self, given: Given) -> Matrices:
        return self.view

    def lasting(self, values: Array) -> tuple[Array, Array]:
        return self.hot.scores * ~np.isnan(values), np.broadcast_to(self.hot.spreads, values.shape)

    def coded(self, given: Given) -> Array:
        """The greatest number of an integer type is none here, since a bright source saturates at it."""
        found = self.pilot.screen_.wild(given.values)
        coded = codes_among(given.values) if found.any() else np.empty(0)
        return found & np.isin(given.values, coded[np.frexp(coded + 1)[0] != 0.5])

    def learn_events(self, values: Array, residuals: Residuals) -> None:
        fields = self._fields(values, residuals, np.zeros(values.shape, dtype=bool))
        self.echoes, self.showers = list(map(events.usual_echo, fields)), events.showers_in(values)

    def events(self, view: View, values: Array, residuals: Residuals, chosen: Array) -> Array:
        found = chosen & (self.showers[0] <= values) & (values < self.showers[1])
        for each, usual in zip(self._fields(values, residuals, chosen), self.echoes, strict=True):
            found |= events.spreads(each, chosen & ~found, usual)
        return found

    def _fields(self, X: Array, residuals: Residuals, chosen: Array) -> list[Array]:
        """A lasting event shows in the values; one on uneven ground, beside the mean or in the errors."""
        values, mean = residuals.errors.values, self.view.gaussian.mean
        errors = signed_errors(self.view, X, residuals, chosen, (1, *[3] * mean.ndim))
        return [values, values - mean.astype(values.dtype), errors]

    def sound(self, values: Array, residuals: Residuals) -> Any:
        return self.hot.sound(values, residuals, self.view)

    def stand_ins(self, errors: Errors) -> Array:
        return self.view.offset + self.view.scale * errors.expected.astype(float)

    def spans(self, values: Array) -> list[slice]:
        return spans(values.shape)

    @classmethod
    def enough(cls, X: Any) -> Any:
        shape = getattr(X, "shape", None) or (0,)
        step = min(shape[0] // ENOUGH_SAMPLES, prod(shape) // ENOUGH_ENTRIES)
        return some_samples(X, shape[0] // step) if step > 1 else X

    @classmethod
    def from_state(cls, model: Any, state: State) -> Self:
        view, hot = Matrices.from_state(state["view"]), Places(**state["hot"])
        return cls(model, view, hot, state["echoes"], state["showers"])

    def get_state(self) -> State:
        learned = {"echoes": self.echoes, "showers": self.showers}
        return learned | {"view": self.view.get_state(), "hot": asdict(self.hot)}
