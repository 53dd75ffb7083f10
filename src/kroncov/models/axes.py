"""For models that take samples with any number of axes, and have a covariance for each."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from kroncov.gaussian.distribution import falling_eigh
from kroncov.typing import Array, Shape

T = TypeVar("T")
SINGULAR = 1e-14  # an eigenvalue below this share of the largest is rounding error


def essential_shape(shape: Shape) -> Shape:
    """The shape that a fit works in: without axes of length 1, but at least a one-column matrix."""
    sides = tuple(side for side in shape if side > 1)
    return sides + (1,) * (2 - len(sides))


def for_each_axis(items: Sequence[T], shape: Shape, unit: T) -> list[T]:
    """`items`, one for each axis of `essential_shape(shape)`, with `unit` at each axis of length 1."""
    remaining = iter(items)
    return [next(remaining) if side > 1 else unit for side in shape]


def of_axis(name: str, axis: int) -> Any:
    """A property for one item of the attribute `name`, as `row_covariance_` is of `covariances_`."""

    def item(model: Any) -> Array:
        if axis >= len(items := getattr(model, name)):
            raise AttributeError(f"The samples have one axis. Use {name}.")
        return items[axis]

    return property(item, doc=f"`{name}[{axis}]`")


def inverses(covariances: Sequence[Array]) -> list[Array]:
    return [
        U / np.maximum(values, SINGULAR * values[0]) @ U.T for values, U in map(falling_eigh, covariances)
    ]
