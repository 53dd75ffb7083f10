"""A cube cut into overlapping blocks of bounded size, and their answers joined without seams.

The same code serves NumPy and dask, so the two give the same numbers.
"""

from collections.abc import Callable
from itertools import product
from math import isqrt, prod
from typing import Any

import numpy as np

from kroncov.chunks import is_lazy
from kroncov.typing import Array, Shape

BLOCK_ENTRIES = 2**22
FRAMES = (48, 512)  # in a block of fine frames, and of coarse ones, whose patterns take many frames to learn
COARSE_ENTRIES = 2**18  # between those ends, a block has the frames that make so many entries
OVERLAP = 8  # neighbours share this part of a block's greatest side

Block = tuple[slice, slice, slice]  # along an x that wraps, the last may run past the end


def most_frames(cells: int) -> int:
    return int(np.clip(COARSE_ENTRIES // cells, *FRAMES))


def corner(block: tuple[slice, ...]) -> Shape:
    return tuple(span.start for span in block)


class Blocks:
    def __init__(self, shape: Shape, wraps: bool) -> None:
        frames = most_frames(prod(shape[1:]))
        cells = BLOCK_ENTRIES // min(shape[0], frames)
        rows = max(isqrt(cells), cells // shape[2])
        self.shape, self._sides = shape, (frames, rows, cells // min(rows, shape[1]))
        self._rings = (False, False, wraps and shape[2] > self._sides[2])
        self.spans = [_spans(*each) for each in zip(shape, self._sides, self._rings, strict=True)]
        self.wrap = wraps and not self._rings[2]  # whether each block goes round by itself
        self.all: list[Any] = list(product(*self.spans))

    def cut(self, array: Any, block: Block) -> Any:
        """The part of a cube that is in the block."""
        return self.cut_map(array[block[0]], block[1:])

    def cut_map(self, array: Any, tile: tuple[slice, ...]) -> Any:
        """The part of any array that ends with a frame's axes, in a block's `tile` of y and x."""
        rows, beyond = array[..., tile[0], :], tile[1].stop - self.shape[2]
        return (
            np.concatenate([rows[..., tile[1]], rows[..., :beyond]], -1) if beyond > 0 else rows[..., tile[1]]
        )

    def join(self, answer: Callable[[Block], Any], are_draws: Array, *spans: slice) -> Any:
        """Each block's `answer`, which is (rows, time, y, x), faded into its neighbours'.

        The rows that `are_draws` are independent between blocks, so they are scaled to keep their variance.
        """
        if (axis := len(spans)) == 3:
            return answer(spans)
        parts = [self.join(answer, are_draws, *spans, span) for span in self.spans[axis]]
        if len(parts) == 1:
            return parts[0]
        width, before = self._sides[axis] // OVERLAP, (slice(None),) * (axis + 1)
        ramp = (np.sin(np.pi / 2 * (np.arange(width) + 0.5) / width) ** 2).reshape(-1, *[1] * (2 - axis))
        norm, pieces = np.hypot(ramp, 1 - ramp) ** are_draws.reshape(-1, 1, 1, 1), []
        for number, part in enumerate(parts):
            head = part[*before, :width]
            if number or self._rings[axis]:
                tail = parts[number - 1][*before, -width:]
                head = (tail + (head - tail) * ramp) / norm
            is_last = number == len(parts) - 1 and not self._rings[axis]
            pieces += [head, part[*before, width : None if is_last else -width]]
        return np.concatenate(pieces, axis + 1)


def applied(function: Callable[[Array], Array], array: Any, rows: int) -> Any:
    """The `function`, which gives (rows, time, y, x), of an array; or of each chunk of a dask array."""
    if not is_lazy(array):
        return function(array)
    chunks, new_axis = ((rows,), *array.chunks[-3:]), [0] if array.ndim == 3 else None
    return array.map_blocks(function, chunks=chunks, new_axis=new_axis, meta=np.empty((0,) * 4))


def _spans(length: int, side: int, is_ring: bool) -> list[slice]:
    """As few as cover the `length` with at most `side` each. They are nearly equal, and overlap equally."""
    if length <= side:
        return [slice(0, length)]
    width = side // OVERLAP
    reach = length if is_ring else length - width
    count = -(-reach // (side - width))
    return [slice(reach * n // count, reach * (n + 1) // count + width) for n in range(count)]
