"""What the workflow asks of an experiment: arrays in, scores out.

    cells -> prepare -> (given, hidden);   fit(given) -> result;   evaluate(hidden, results) -> scores

`fit` is never handed `hidden`, so no method can see a hidden entry or a test label.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from kronbench.seeds import seed_for

if TYPE_CHECKING:
    from kronbench.methods import Method

MATRICES = ("sample", "row", "col")
NOT_A_STACK = "it is a series, and this experiment needs a stack of samples"


class Unsuited(Exception):
    """Raised by `fit` when a method does not apply to a cell. The cell is skipped, with this reason."""


@dataclass(frozen=True)
class Cell:
    """One problem that every method faces: a condition, a split, and what else tells it apart."""

    condition: str
    split: int
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return json.dumps([self.condition, self.split, dict(self.params)], sort_keys=True)


@dataclass(frozen=True)
class Score:
    """One row of `scores.csv`. Its `params` are added to the cell's.

    `resampled` holds its values on the draws of a bootstrap, where a cell has no splits to give it a spread.
    """

    metric: str
    value: float
    params: Mapping[str, Any] = field(default_factory=dict)
    resampled: np.ndarray | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Experiment(ABC):
    """An experiment on one data set.

    `settings` is its section of the config, less the lists of data sets and methods. `seed` derives from
    the study's seed and the data set's name. `data` has `matrices` and, if known, `label`. Their axes are
    (sample, row, col), or more than two for a sample, or (time, channel) for a series. A field is a
    stack with a `time` for each sample, and a `domain`.
    """

    settings: Mapping[str, Any]
    seed: int

    def seed_of(self, *names: object) -> int:
        """A seed for these names, within this experiment and data set."""
        return seed_for(self.seed, type(self).__name__, *names)

    def rng(self, *names: object) -> np.random.Generator:
        return np.random.default_rng(self.seed_of(*names))

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        """Why this data set is skipped, if it is."""
        return None

    def unsuited_method(self, method: Method) -> str | None:
        """Why this method is skipped, if it is."""
        return None

    @abstractmethod
    def cells(self, data: xr.Dataset) -> list[Cell]: ...

    @abstractmethod
    def headline(self, cell: Cell) -> str:
        """The cell's main metric, under which a failure or a skip is listed."""

    def common(self, data: xr.Dataset) -> xr.Dataset:
        """What every cell may see. It is stored once, and sent to each worker once."""
        return xr.Dataset()

    @abstractmethod
    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        """Mask or split: what `fit` is given, and what is kept hidden for `evaluate`."""

    def parts(self, common: xr.Dataset, cell: Cell, method: Method) -> list[str]:
        """The independent tasks of a cell, such as the warm-started chains of a rank grid.

        There are none, and no scores, if the cell asks a question that does not concern this method.
        """
        return ["all"]

    @abstractmethod
    def fit(self, common: xr.Dataset, given: xr.Dataset, cell: Cell, method: Method, part: str) -> xr.Dataset:
        """Run one task. It raises if the method fails or answers with NaN."""

    @abstractmethod
    def evaluate(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> list[Score]:
        """Score one cell from the results of all its parts."""

    def exhibit(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> xr.Dataset | None:
        """The few arrays of this cell that the report draws, if any."""
        return None


def require_feasible(method: Method, shape: tuple[int, ...]) -> None:
    """Skip a method on a kind or size of sample that its entry rules out."""
    if reason := method.refuses(shape):
        raise Unsuited(reason)


def is_series(data: xr.Dataset) -> bool:
    return data["matrices"].ndim == 2


def is_field(data: xr.Dataset) -> bool:
    return "domain" in data


def scalar_scores(source: xr.Dataset, *metrics: str) -> list[Score]:
    """Those of the named scalars that `source` holds, as scores."""
    return [Score(metric, float(source[metric])) for metric in metrics if metric in source]


def line_labels(data: xr.Dataset) -> dict[str, np.ndarray]:
    """The names of the rows and of the columns, where the data has them, for exhibits to carry."""
    return {axis: data[axis].values for axis in ("row", "col") if axis in data.coords}
