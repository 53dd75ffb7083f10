"""How a stored array maps to (sample, row, col) or to (time, channel), or which option would settle it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats.guards import FLOAT_BYTES, check_size, listed, sides
from kronbench.formats.options import Options
from kronbench.formats.timeline import Timeline

ORDERS = "C (row by row, as NumPy flattens) or F (column by column, as MATLAB and R do)"


@dataclass(frozen=True)
class Layout:
    sample_axis: int | None  # None: the array is a single matrix
    shape: tuple[int, ...]
    order: str | None = None  # None: the matrices are not flattened

    def arrange(self, stored: np.ndarray) -> np.ndarray:
        stack = stored[None] if self.sample_axis is None else np.moveaxis(stored, self.sample_axis, 0)
        if self.order == "F":
            return stack.reshape(len(stack), *self.shape[::-1]).transpose(0, *range(len(self.shape), 0, -1))
        return stack.reshape(-1, *self.shape)

    def places(self, stored: tuple[int, ...]) -> np.ndarray:
        return self.arrange(np.arange(math.prod(stored)).reshape(stored))

    def __str__(self) -> str:
        if self.sample_axis is None:
            return "one matrix"
        return f"samples on axis {self.sample_axis}" + (f", order {self.order}" if self.order else "")


@dataclass(frozen=True)
class SeriesLayout:
    flat_indices: np.ndarray  # (time, channel), into the stored array; -1 where the file has no such entry
    grid: tuple[int, ...]  # the axes that were flattened into channels
    timeline: Timeline

    @classmethod
    def along(cls, axes: Sequence[int], stored: tuple[int, ...], timeline: Timeline) -> "SeriesLayout":
        """Time runs along `axes` of an array, the slowest first."""
        moved = np.moveaxis(np.arange(math.prod(stored)).reshape(stored), axes, range(len(axes)))
        grid = moved.shape[len(axes) :] or (1,)
        check_size((len(timeline.times), *grid), FLOAT_BYTES)
        indices = np.full((len(timeline.times), math.prod(grid)), -1)
        indices[timeline.slots] = moved.reshape(len(timeline.slots), -1)
        return cls(indices, grid, timeline)

    def arrange(self, stored: np.ndarray) -> np.ndarray:
        table, absent = stored.ravel()[self.flat_indices], self.flat_indices < 0
        return np.where(absent, np.nan, table) if absent.any() else table

    def places(self, stored: tuple[int, ...]) -> np.ndarray:
        return self.flat_indices


def find_layout(stored: tuple[int, ...], options: Options, likely_axes: list[int]) -> Layout:
    """`likely_axes` are those that the labels' length, or the format's custom, allows to count samples."""
    if options.sample_axis is not None and not -len(stored) <= options.sample_axis < len(stored):
        raise UserError(
            f"{option('sample_axis')} is {options.sample_axis}, but the array is {sides(stored)}."
        )
    if options.shape == stored and options.sample_axis is None:
        return Layout(None, stored)
    layouts = {axis: _layout(stored, axis, options) for axis in range(len(stored))}
    fitting = {axis: layout for axis, layout in layouts.items() if layout}
    if options.sample_axis is not None:
        fitting = {axis: fitting[axis] for axis in fitting if axis == options.sample_axis % len(stored)}
    if not fitting:
        raise UserError(_why_nothing_fits(stored, options, likely_axes))
    choices = [fitting[axis] for axis in likely_axes if axis in fitting] or list(fitting.values())
    choices = [way for way in choices if len(way.shape) == 2] or choices
    if len(choices) > 1:
        ways = (
            f"{way.sample_axis} ({stored[way.sample_axis or 0]} of {sides(way.shape)})" for way in choices
        )
        raise UserError(
            f"the array is {sides(stored)}. Set {option('sample_axis')} to one of {listed(ways)}. "
            f"If it is a series, set {option('time_axis')}."
        )
    if len(stored) == 2:
        require_order(choices[0].shape, options)
    return choices[0]


def require_order(shape: tuple[int, ...], options: Options) -> None:
    if options.order is None and sum(side > 1 for side in shape) > 1:
        raise UserError(
            f"the pixel order of its flattened matrices is not stored. Set {option('order')} to {ORDERS}."
        )


def shapes_of(size: int) -> str:
    """The squarest few shapes with this many entries."""
    rows = [side for side in range(math.isqrt(size), 0, -1) if size % side == 0][:3]
    pairs = (pair for side in rows for pair in [(size // side, side), (side, size // side)])
    return listed(dict.fromkeys(map(sides, pairs)))


def _layout(stored: tuple[int, ...], axis: int, options: Options) -> Layout | None:
    rest = stored[:axis] + stored[axis + 1 :]
    if len(rest) == 1:
        flattened = options.shape and math.prod(options.shape) == rest[0]
        return Layout(axis, options.shape, options.order) if options.shape and flattened else None
    long = tuple(side for side in rest if side > 1)  # less a channel axis of length one
    if len(long) > 1 and options.shape != rest:
        rest = long
    return Layout(axis, rest) if len(rest) > 1 and options.shape in (None, rest) else None


def _why_nothing_fits(stored: tuple[int, ...], options: Options, likely_axes: list[int]) -> str:
    said = f"the array is {sides(stored)}"
    if options.shape:
        said += f", which does not hold matrices of {option('shape')} {sides(options.shape)}"
        said += "" if options.sample_axis is None else f" along {option('sample_axis')} {options.sample_axis}"
    if len(stored) != 2:
        return f"{said}. Leave {option('shape')} out, or give the sides of one sample."
    axes = [options.sample_axis % 2] if options.sample_axis is not None else likely_axes or [0, 1]
    ways = "; or ".join(f"{shapes_of(stored[1 - axis])} for {stored[axis]} samples" for axis in axes)
    return (
        f"{said}. If it holds flattened matrices, set {option('shape')} (such as {ways}) and set "
        f"{option('order')} to {ORDERS}. If it is one matrix, set {option('shape')} to {sides(stored)}. If "
        f"it is a series, set {option('time_axis')}."
    )
