"""A fill's error on held-out entries, beside the errors of what anyone could do without a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kroncov.interpolation import interpolate
from kroncov.typing import Array
from kroncov.validation.record import HoldOut

MODEL, MEAN, LINE = "model", "mean fill", "linear interpolation"


@dataclass(frozen=True)
class Estimate:
    """A row for each held-out entry: its place, the error of each way to fill it, and if it was covered."""

    places: Array
    errors: dict[str, Array]
    covered: Array

    @classmethod
    def of(cls, record: HoldOut, X: Array, along: Sequence[int], turns: Any = 0.0) -> Self:
        """X is what the fit saw, and each baseline gets the best of the axes that fills may run `along`.

        `turns` broadcasts to X. It is the full turn of each entry that is an angle, and 0 elsewhere.
        """
        turns = np.broadcast_to(turns, X.shape)
        turn = turns[record.index]

        def wrapped(errors: Array) -> Array:
            return errors - turn * np.rint(errors / np.where(turn > 0, turn, np.inf))

        def errors_of(fill: Callable[[Array, int], Array], axis: int) -> Array:
            fills = np.empty(len(turn))
            for fold in np.unique(record.fold):  # each lacks what the model's refit lacked, and no more
                held, given = tuple(record.places[record.fold == fold].T), X.copy()
                given[held] = np.nan
                own = fill(given, axis)[held]
                if turn.any():  # directions are averaged as arrows
                    angles = 2 * np.pi * given / np.where(turns > 0, turns, np.inf)
                    arrow = np.arctan2(fill(np.sin(angles), axis)[held], fill(np.cos(angles), axis)[held])
                    own = np.where(turns[held] > 0, arrow * turns[held] / (2 * np.pi), own)
                fills[record.fold == fold] = own
            return wrapped(fills - record.truth)

        errors = {MODEL: wrapped(record.fill - record.truth)}
        for name, fill, axes in (MEAN, line_means, {0, *along}), (LINE, _lines, along):
            errors[name] = min((errors_of(fill, axis) for axis in axes), key=_rmse)
        above_low = record.truth - record.low
        above_low = np.where(turn > 0, above_low % np.where(turn > 0, turn, 1), above_low)
        return cls(record.places, errors, (above_low >= 0) & (above_low <= record.high - record.low))

    def __getitem__(self, rows: Any) -> "Estimate":
        errors = {name: each[rows] for name, each in self.errors.items()}
        return Estimate(self.places[rows], errors, self.covered[rows])

    @property
    def rmse(self) -> dict[str, float]:
        return {name: _rmse(errors) for name, errors in self.errors.items()}


def line_means(X: Array, axis: int | tuple[int, ...]) -> Array:
    """Each entry's mean along `axis`, in the shape of X. A line without a reading has the mean of all."""
    means = np.ma.masked_invalid(X).mean(axis=axis, keepdims=True)
    return np.broadcast_to(means.filled(np.nanmean(X)), X.shape)


def _lines(X: Array, axis: int) -> Array:
    return interpolate(X, axis, empty=float(np.nanmean(X)))


def _rmse(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))
