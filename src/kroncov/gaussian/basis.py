"""The orthonormal basis U = kron(U_1, ..., U_K), and the matrices U diag(weights) U' on it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from kroncov.gaussian.tensors import along_axes
from kroncov.typing import Array, Shape

# Below this many entries of U, gathering its rows outright beats a Python loop.
SMALL_BLOCK = 100_000
LOOP_COST = 300_000  # one turn of a Python loop takes as long as this many multiplications


class KroneckerBasis:
    """`axes` holds U_1 to U_K. A batch X is (..., d_1, ..., d_K), with entries numbered as by `ravel`."""

    def __init__(self, *axes: Array) -> None:
        self.axes = axes

    @property
    def rows(self) -> Array:
        return self.axes[0]

    @property
    def cols(self) -> Array:
        return self.axes[1]

    @property
    def shape(self) -> Shape:
        return tuple(len(U) for U in self.axes)

    def astype(self, dtype: DTypeLike) -> KroneckerBasis:
        return KroneckerBasis(*(U.astype(dtype, copy=False) for U in self.axes))

    def rotate(self, X: Array) -> Array:
        """U' applied to each sample. For matrices it is U_1' X U_2."""
        return along_axes([U.T for U in self.axes], X)

    def unrotate(self, Z: Array) -> Array:
        """U applied to each sample."""
        return along_axes(self.axes, Z)

    def apply(self, weights: Array, X: Array) -> Array:
        """U diag(weights) U' applied to each sample, in 2 K products over the whole batch."""
        Z = self.rotate(X)
        Z *= weights
        return self.unrotate(Z)

    def diagonal(self, weights: Array) -> Array:
        """The diagonal of U diag(weights) U', in the shape of a sample."""
        return along_axes([U**2 for U in self.axes], weights)

    def block(self, weights: Array, entries: Array) -> Array:
        """The block of U diag(weights) U' at `entries`.

        Split the axes in two groups, so that U = kron(A, B) and an entry is a pair (i, j). Then the block
        between (i, j) and (k, l) is sum_a A[i,a] A[k,a] sum_b B[j,b] B[l,b] weights[a,b]. The sum over b
        comes first, since all entries with the same j share it.
        """
        index = np.unravel_index(entries, self.shape)
        if len(entries) * weights.size < SMALL_BLOCK:
            U = self._gathered(range(len(self.axes)), index)
            return (U * weights.ravel()) @ U.T
        first, second = self._cheapest_split(index)
        A = self._gathered(first, index)
        _, examples, j = np.unique(self._numbers(second, index), return_index=True, return_inverse=True)
        B = self._gathered(second, [positions[examples] for positions in index])
        weights = weights.transpose(*first, *second).reshape(A.shape[1], B.shape[1])
        block = np.empty((len(entries), len(entries)))
        for line, vector in enumerate(B):
            here = np.flatnonzero(j == line)
            summed_over_b = (B * vector) @ weights.T
            block[here] = A[here] @ (A * summed_over_b[j]).T
        return block

    def _gathered(self, axes: Sequence[int], index: Sequence[Array]) -> Array:
        """For each entry, its row of the Kronecker product of the bases of these axes."""
        count = len(index[0])
        rows = np.ones((count, 1))
        for axis in axes:
            width = rows.shape[1] * self.shape[axis]
            rows = (rows[:, :, None] * self.axes[axis][index[axis]][:, None, :]).reshape(count, width)
        return rows

    def _numbers(self, axes: Sequence[int], index: Sequence[Array]) -> Array:
        """For each entry, one number for its position along these axes."""
        numbers = np.zeros(len(index[0]), dtype=int)
        for axis in axes:
            numbers = numbers * self.shape[axis] + index[axis]
        return numbers

    def _cheapest_split(self, index: Sequence[Array]) -> tuple[range, range]:
        """The axes of A and of B for which `block` multiplies least."""
        count, order = len(index[0]), len(self.axes)

        def cost(split: tuple[range, range]) -> int:
            width = prod(self.shape[axis] for axis in split[0])
            lines = len(np.unique(self._numbers(split[1], index)))
            return lines * (lines * prod(self.shape) + LOOP_COST) + count**2 * width

        splits = [(range(cut), range(cut, order)) for cut in range(1, order + 1)]
        return min(splits + [(second, first) for first, second in splits[:-1]], key=cost)
