"""A data set that is drawn from a known covariance, by a function that its entry names.

The function is called as `function(samples, rng, **params)`, and returns the matrices and their truth: either
the covariance of a flattened matrix, or the pair (row covariance, column covariance).
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from kronbench.errors import UserError
from kronbench.methods.function import Function

DIMS = ("sample", "row", "col")
POOL = 100  # samples, for the experiments that take a fixed stack
TAKEN = ("samples", "class", "chosen")  # the names that a score's other parameters have


@dataclass(frozen=True)
class Simulation:
    """`entry` has the `function`, its `folder`, its fixed `params` and the `grid` of those that are swept."""

    entry: Mapping[str, Any]

    @classmethod
    def of(cls, data: xr.Dataset) -> Simulation | None:
        return cls(json.loads(data.attrs["simulation"])) if "simulation" in data.attrs else None

    @property
    def points(self) -> list[dict[str, Any]]:
        grid = self.entry.get("grid", {})
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]

    def pool(self) -> xr.Dataset:
        """Samples at the grid's first point. Every point is tried, so that a mistake shows before any fit."""
        if taken := sorted(set(TAKEN) & set(self.points[0])):
            raise UserError(f"its grid cannot sweep '{taken[0]}': kronbench uses that name itself.")
        first, *_ = (self.draw(POOL, np.random.default_rng(0), point) for point in self.points)
        return first[["matrices"]].assign_attrs(simulation=json.dumps(self.entry), range=[0, 1], period=0)

    def draw(self, samples: int, rng: np.random.Generator, point: Mapping[str, Any]) -> xr.Dataset:
        """`matrices`, with either `true_covariance` or `true_row_covariance` and `true_col_covariance`."""
        function = Function.from_config({**self.entry, "params": {**self.entry.get("params", {}), **point}})
        function.check(["samples", "rng"], [])
        answer = function(samples, rng)
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise UserError("its function must return two things: the matrices, and their true covariance.")
        matrices, truth = np.asarray(answer[0], dtype=float), answer[1]
        if matrices.ndim != 3 or len(matrices) != samples or np.isinf(matrices).any():
            raise UserError(
                f"its function was asked for finite matrices of shape ({samples}, rows, cols), and gave "
                f"the shape {matrices.shape}."
            )
        return xr.Dataset({"matrices": (DIMS, matrices), **_checked(truth, *matrices.shape[1:])})


def _checked(truth: Any, rows: int, cols: int) -> dict[str, Any]:
    is_pair = isinstance(truth, tuple | list) or np.ndim(truth) == 3
    found = [np.asarray(each, dtype=float) for each in (truth if is_pair else [truth])]
    sides = {"row": rows, "col": cols} if is_pair else {"entry": rows * cols}
    if [each.shape for each in found] != [(side, side) for side in sides.values()]:
        raise UserError(
            f"its truth has the shape {' and '.join(str(each.shape) for each in found[:3])}. For matrices of "
            f"{rows} x {cols} it must be {(rows * cols,) * 2}, or {(rows, rows)} and {(cols, cols)}."
        )
    for each in found:
        symmetric = np.isfinite(each).all() and np.abs(each - each.T).max() <= 1e-6 * np.abs(each).max()
        if not (symmetric and np.linalg.eigvalsh(each)[0] > 0):
            raise UserError("its truth is no covariance: it must be symmetric and positive definite.")
    names = [f"true_{axis}_covariance" for axis in sides] if is_pair else ["true_covariance"]
    return {name: ((axis, f"{axis}2"), each) for name, axis, each in zip(names, sides, found, strict=True)}
