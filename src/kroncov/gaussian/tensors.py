"""Products and sums along the axes of a sample, which may have any number of them."""

from collections.abc import Sequence
from functools import reduce
from math import prod

import numpy as np

from kroncov.typing import Array

NARROW = 8  # a product whose result has fewer columns than this is mostly the overhead of calling BLAS


def along_axes(matrices: Sequence[Array], X: Array) -> Array:
    """kron(*matrices) applied to each sample of X, whose last axes they act on: A X B' for two."""
    batch = X.shape[: X.ndim - len(matrices)]
    shape = (*batch, *(len(matrix) for matrix in matrices))
    count = prod(batch)
    if len(matrices) > 2 and shape[-1] < NARROW:
        # Each product takes the first axis of a sample and leaves it last, so no product is narrow.
        for matrix in matrices:
            X = X.reshape(count, matrix.shape[1], -1).mT @ matrix.T
        return X.reshape(shape)
    done = 1  # the size of the last axes, which already have their product
    for matrix in reversed(matrices):
        if done == 1:
            X = X.reshape(-1, matrix.shape[1]) @ matrix.T
        else:
            X = np.ascontiguousarray(matrix) @ X.reshape(-1, matrix.shape[1], done)
        done *= len(matrix)
    return X.reshape(shape)


def sandwich(left: Array, X: Array, right: Array) -> Array:
    """left @ X[n] @ right for each n, without copying the batch into another layout."""
    return along_axes([left, right.T], X)


def outer(vectors: Sequence[Array]) -> Array:
    """The array whose entry (i, j, ...) is vectors[0][i] * vectors[1][j] * ..."""
    return reduce(np.multiply.outer, vectors)


def unfold(X: Array, axis: int) -> Array:
    """X as a matrix with one row for each position along `axis`."""
    return np.moveaxis(X, axis, 0).reshape(X.shape[axis], -1)


def gram(X: Array, axis: int) -> Array:
    """The sum of x x' over all the lines x of X that run along `axis`."""
    lines = X.reshape(-1, X.shape[axis]).T if axis in (-1, X.ndim - 1) else unfold(X, axis)
    return lines @ lines.T


def margin(X: Array, *axes: int) -> Array:
    """The sum of X over all axes but these."""
    return X.sum(axis=tuple(axis for axis in range(X.ndim) if axis not in axes))


def sample_axes(X: Array) -> tuple[int, ...]:
    """The axes of (samples, d_1, ..., d_K) that lie within a sample."""
    return tuple(range(1, X.ndim))
