"""Maximum likelihood for a Kronecker covariance: when the maximum exists, and the steps that reach it."""

from collections.abc import Sequence
from itertools import combinations
from math import gcd, prod

import numpy as np

from kroncov.gaussian.tensors import along_axes, gram
from kroncov.typing import Array, Shape

SINGULAR = 1e-13  # an eigenvalue below this share of the largest is little more than rounding error


class NoMaximumError(ValueError):
    """The likelihood has no maximum on this data, or has many."""


def has_one_maximum(shape: Shape, count: int) -> bool:
    """Whether `count` complete samples, which also give the mean, almost surely have exactly one maximum.

    This is Theorem 1.1 of Derksen, Makam and Walter (2022), "Maximum likelihood estimation for tensor normal
    models via castling transforms". Their m is count - 1.
    """
    m, size = count - 1, prod(shape)
    groups = (group for n in range(1, len(shape) + 1) for group in combinations(shape, n))
    R = m * size + sum((-1) ** len(group) * gcd(*group) ** 2 for group in groups)
    common = max((gcd(*pair) for pair in combinations(shape, 2)), default=1)
    if m < 1 or R < 0:
        return False
    if m == 1 and R > 0:
        return size - sum(side**2 - 1 for side in shape) >= 0
    return common == 1 or common**2 < R


def require_one_maximum(shape: Shape, count: int) -> None:
    if not has_one_maximum(shape, count):
        enough = next(n for n in range(count, max(shape) + count + 4) if has_one_maximum(shape, n))
        raise NoMaximumError(
            f"With {count} sample{'s' * (count != 1)} of shape {shape}, the maximum likelihood estimate"
            f" does not exist, or is not unique. It needs {enough} samples. Use BFCM, which fits any number."
        )


def whitener(covariance: Array, axis: int) -> Array:
    """W with W covariance W' = I."""
    values, vectors = np.linalg.eigh(covariance)
    if not values[0] > SINGULAR * values[-1]:
        raise NoMaximumError(
            f"The maximum likelihood estimate does not exist: the covariance of axis {axis} becomes singular."
            " A position on that axis is constant, repeats others, is in far smaller units, or is observed in"
            " too few samples. Use BFCM, whose prior keeps a covariance regular."
        )
    return (vectors / np.sqrt(values)).T


def scatter(whiteners: Sequence[Array], axis: int, Y: Array) -> Array:
    """The mean of y y' over a sample's lines y along `axis`, with the other axes whitened, summed over Y.

    Given the other covariances, this is the one of `axis` that makes the centred samples Y most likely.
    """
    others = [np.eye(len(W)) if k == axis else W for k, W in enumerate(whiteners)]
    return gram(along_axes(others, Y), 1 + axis) * len(whiteners[axis]) / prod(Y.shape[1:])


def step_size(old_whitener: Array, covariance: Array) -> float:
    """The gain in log likelihood per entry, to second order, from the old covariance to this one."""
    change = old_whitener @ covariance @ old_whitener.T - np.eye(len(covariance))
    return float(np.sum(change**2) / len(change) / 4)
