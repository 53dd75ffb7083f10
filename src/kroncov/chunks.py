"""A fit's samples, a chunk at a time, so that its memory is bounded by a chunk wherever they are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from kroncov.typing import Array

CHUNK_ENTRIES = 2**18  # a few of these fit in the processor's cache

Sums = tuple[Any, ...]
MapChunks = Callable[[Callable[[Any], Sums], Sequence[Any]], Iterable[Sums]]


def spans(shape: Sequence[int], copies: int = 1) -> list[slice]:
    """Slices that cut a (samples, ...) array into nearly equal chunks of whole samples."""
    count = min(shape[0], -(-int(np.prod(shape)) * copies // CHUNK_ENTRIES))
    return [slice(shape[0] * n // count, shape[0] * (n + 1) // count) for n in range(count)]


def is_lazy(X: Any) -> bool:
    """Whether X is a dask array. Duck typing, since the library does not import dask."""
    return hasattr(X, "map_blocks") and hasattr(X, "blocks")


def changed(X: Any, change: Callable[[Array], Array]) -> Any:
    """A dask array or a memory map whose samples pass through `change` as they are read."""
    if is_lazy(X):
        return X.rechunk(dict.fromkeys(range(1, X.ndim), -1)).map_blocks(change, dtype=float)
    return _Changed(X, change)


class _Changed:
    def __init__(self, X: Array, change: Callable[[Array], Array]) -> None:
        self.X, self.change, self.shape, self.ndim = X, change, X.shape, X.ndim

    def __getitem__(self, samples: slice) -> _Changed:
        return _Changed(self.X[samples], self.change)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.change(np.asarray(self.X))


class Chunks:
    """Sums a function over the chunks of X, which is an array, a memory map or a dask array.

    `wrap(matrices, first)` makes the object that the function receives. For an array in memory these objects
    live as long as the fit and may keep warm starts; otherwise they are made anew in each pass.
    `map_chunks(function, pieces)`, like `map`, says where the work runs. Without it, a dask array's blocks
    are reduced by its own scheduler, on the workers that hold them.
    """

    def __init__(
        self, X: Any, wrap: Callable[[Array, int], Any], map_chunks: MapChunks | None = None
    ) -> None:
        self.shape, self._wrap, self._map = X.shape, wrap, map_chunks
        self._X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1)) if is_lazy(X) else X
        self._kept = None
        if type(X) is np.ndarray and map_chunks is None:
            self._kept = [wrap(X[span], span.start) for span in spans(X.shape)]

    def sum(self, function: Callable[[Any], Sums]) -> Sums:
        """The sum, term by term, of the tuples that `function` returns."""
        if self._kept is not None:
            return reduce(_add, map(function, self._kept))
        work = partial(_sum_piece, function, self._wrap)
        if not is_lazy(self._X):
            pieces = [(self._X[span], span.start) for span in spans(self.shape)]
            return reduce(_add, (self._map or map)(work, pieces))
        if self._map is not None:
            firsts = np.cumsum([0, *self._X.chunks[0]]).tolist()
            return reduce(_add, self._map(work, list(zip(self._X.blocks, firsts, strict=False))))
        boxes = np.empty((0,) * len(self.shape), dtype=object)
        blocks = self._X.map_blocks(partial(_sum_block, work), chunks=(1,) * boxes.ndim, meta=boxes)
        return reduce(_add, blocks.compute().flat)


def _add(left: Sums, right: Sums) -> Sums:
    return tuple(a + b for a, b in zip(left, right, strict=True))


def _sum_piece(function: Callable[[Any], Sums], wrap: Callable[[Array, int], Any], piece: Any) -> Sums:
    X, first = piece
    X = X.compute(scheduler="synchronous") if is_lazy(X) else X
    chunks = (wrap(np.asarray(X[span]), first + span.start) for span in spans(X.shape))
    return reduce(_add, map(function, chunks))


def _sum_block(work: Callable[[Any], Sums], block: Array, block_info: Any = None) -> Array:
    boxed = np.empty((1,) * block.ndim, dtype=object)
    boxed[(0,) * block.ndim] = work((block, block_info[0]["array-location"][0][0]))
    return boxed
