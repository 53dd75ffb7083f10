"""Each entry of a sample, as a Kronecker Gaussian predicts it from the others."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from kroncov.gaussian import KroneckerGaussian, Solver
from kroncov.gaussian.holes import Holes
from kroncov.gaussian.tensors import along_axes, outer
from kroncov.models.adaptive.neighbours import Neighbours, squared_partial_correlations
from kroncov.models.rescaled import Rescaled
from kroncov.models.robust.view import FURTHEST, Errors, View
from kroncov.typing import Array, State

SOLVE_TOLERANCE = 0.1  # in conditional deviations; no verdict hangs on less
# Of the median error variance, added to each, since a margin that is nearly always blank may yet have ink.
FLOOR = 0.2
ABSURD = 1e3  # deviations; a prediction from a value so far out would drown in its rounding errors


class Matrices(View):
    """`gaussian` is of y = (X - offset) / scale.

    With r = P (y - mean), the error of entry i is r_i / P_ii, and its variance 1 / P_ii.
    """

    has_one_scale = True

    def __init__(self, gaussian: KroneckerGaussian, offset: Any, scale: Any) -> None:
        self.gaussian, self.offset, self.scale = gaussian, offset, scale
        self.solver = Solver(gaussian)
        self.dtype = dtype = self.solver.dtype(SOLVE_TOLERANCE)
        self._diagonal = gaussian.basis.diagonal(1 / gaussian.spectrum).astype(dtype)
        self._floor = FLOOR * np.median(1 / self._diagonal)
        self._ties = [ties.astype(dtype) for ties in squared_partial_correlations(gaussian)]
        near = [axis.astype(dtype) for axis in Neighbours(gaussian).axes]
        self._near = {1: near, 2: [axis @ axis for axis in near]}

    @classmethod
    def of(cls, model: Any) -> Matrices:
        if isinstance(model, Rescaled):
            inner = cls.of(model.model_)
            return cls(
                inner.gaussian, model.offset_ + model.scale_ * inner.offset, model.scale_ * inner.scale
            )
        gaussian = model.gaussian_
        offset, variance = gaussian.mean.mean(), gaussian.spectrum.mean()
        mean = (gaussian.mean - offset) / np.sqrt(variance)
        return cls(
            KroneckerGaussian(mean, gaussian.basis, gaussian.spectrum / variance), offset, np.sqrt(variance)
        )

    @classmethod
    def from_state(cls, state: State) -> Matrices:
        return cls(KroneckerGaussian.from_state(state["gaussian"]), state["offset"], state["scale"])

    def get_state(self) -> State:
        return {"gaussian": self.gaussian.get_state(), "offset": self.offset, "scale": self.scale}

    def about(self, mean: Array) -> Matrices:
        """The same covariance about another mean, given in the data's units."""
        return Matrices(
            replace(self.gaussian, mean=(mean - self.offset) / self.scale), self.offset, self.scale
        )

    def errors(self, X: Array, ignore: Array, earlier: Errors | None = None) -> Errors:
        mean = self.gaussian.mean.astype(self.dtype)
        if earlier is None:
            values = np.clip((X - self.offset) / self.scale, -FURTHEST, FURTHEST).astype(self.dtype)
        else:
            values = earlier.values
        gaps = np.isnan(values)
        hidden = gaps | ignore | (np.abs(values - mean) > ABSURD)
        filled = np.where(hidden, mean if earlier is None else earlier.expected, values) - mean
        if hidden.any():
            self.solver.complete(Holes(hidden), filled[None], SOLVE_TOLERANCE)
        precision = self._diagonal
        if gaps.any():  # each gap takes with it what it knew of an entry; this is exact to first order
            precision = precision / (1 + along_axes(self._ties, gaps.astype(self.dtype)))
        expected = mean + filled - self.solver.apply(-1, filled) * ~hidden / precision
        return Errors(
            np.where(gaps, 0, values - expected), np.sqrt(1 / precision + self._floor), values, expected
        )

    def around(self, values: Array, reach: int = 1) -> Array:
        own = outer([axis.diagonal() for axis in self._near[reach]])
        others = along_axes(self._near[reach], values) - own * values
        return others / np.maximum(1 - own, np.finfo(self.dtype).eps)
