"""BFCM's unknowns, in units where an entry has variance 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kroncov.gaussian import KroneckerBasis, KroneckerGaussian, Solver
from kroncov.gaussian.distribution import falling_eigh
from kroncov.gaussian.tensors import along_axes, outer
from kroncov.typing import Array, Shape

FIRST_NOISE = 0.01  # of the variance; small, so that the factors get the first try at every direction
SMALLEST_VALUE = 1e-14  # as a share of the largest eigenvalue; anything less is rounding error


@dataclass(frozen=True)
class Factor:
    """An axis's covariance, U diag(values) U'. `sparse_inverse` is the lasso's answer, with exact zeros."""

    values: Array
    vectors: Array
    sparse_inverse: Array | None = None

    @classmethod
    def of(cls, covariance: Array) -> Factor:
        values, vectors = falling_eigh(covariance)
        return cls(np.maximum(values, SMALLEST_VALUE * values[0]), vectors)

    @classmethod
    def of_precision(cls, precision: Array) -> Factor:
        values, vectors = falling_eigh(precision)
        return cls(1 / values[::-1], vectors[:, ::-1].copy(), precision)

    def with_values(self, values: Array) -> Array:
        """The matrix with the same eigenvectors and these eigenvalues."""
        root = self.vectors * np.sqrt(values)
        return root @ root.T

    @property
    def covariance(self) -> Array:
        return self.with_values(self.values)

    @property
    def precision(self) -> Array:
        return self.with_values(1 / self.values) if self.sparse_inverse is None else self.sparse_inverse

    def scaled(self, scale: float) -> Factor:
        inverse = None if self.sparse_inverse is None else self.sparse_inverse / scale
        return Factor(self.values * scale, self.vectors, inverse)

    def extended(self, seen: Array) -> Factor:
        """With the lines that are not `seen`: each the average line, plus a deviation of its own.

        A sparse precision joins them to no other line.
        """
        if seen.all():
            return self
        covariance, unseen = self.covariance, np.diag(~seen)
        if self.sparse_inverse is not None:
            precision = unseen / self.values.mean()
            precision[np.ix_(seen, seen)] = self.sparse_inverse
            return Factor.of_precision(precision)
        spread = _or_average(seen)
        own = max(self.values.mean() - covariance.mean(), self.values.min())
        return Factor.of(spread @ covariance @ spread.T + own * unseen)


@dataclass(frozen=True)
class Factors:
    """Y = mean + F + noise, where F.ravel() has covariance kron(*sides). For matrices these are R and C."""

    mean: Array
    sides: tuple[Factor, ...]
    noise: float

    @classmethod
    def white(cls, shape: Shape, variance: float) -> Factors:
        """Where a fit starts: no mean, no correlation and little noise."""
        sides = tuple(Factor(np.full(side, variance ** (1 / len(shape))), np.eye(side)) for side in shape)
        return cls(np.zeros(shape), sides, FIRST_NOISE * variance)

    def with_side(self, axis: int, side: Factor) -> Factors:
        return replace(self, sides=(*self.sides[:axis], side, *self.sides[axis + 1 :]))

    def extended(self, seen: Sequence[Array]) -> Factors:
        """For samples of which these are only the positions that are `seen`, along each axis."""
        sides = tuple(side.extended(lines) for side, lines in zip(self.sides, seen, strict=True))
        return Factors(along_axes([_or_average(lines) for lines in seen], self.mean), sides, self.noise)

    @cached_property
    def signal(self) -> Array:
        return outer([side.values for side in self.sides])

    @cached_property
    def psi(self) -> Array:
        """The paper's Psi: the share of each direction's variance that belongs to F."""
        return self.signal / (self.signal + self.noise)

    @cached_property
    def gaussian(self) -> KroneckerGaussian:
        basis = KroneckerBasis(*(side.vectors for side in self.sides))
        factors = (*(side.covariance for side in self.sides), self.noise)
        return KroneckerGaussian(self.mean, basis, self.signal + self.noise, factors)

    @cached_property
    def solver(self) -> Solver:
        """One for all of a sweep's solves, which then share a factor of the gaps."""
        return Solver(self.gaussian)


def _or_average(seen: Array) -> Array:
    """The matrix that maps the seen lines to all lines: each to itself, and their average to the others."""
    return np.where(seen[:, None], np.eye(len(seen))[:, seen], 1 / seen.sum())
