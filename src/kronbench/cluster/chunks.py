"""Spread the chunks of one large fit over dask's workers."""

from collections.abc import Callable, Iterable
from typing import Any


def map_chunks(function: Callable[[Any], Any], chunks: Iterable[Any]) -> list[Any]:
    """`map`, on dask's current scheduler, for `BFCM().fit(X, map_chunks=map_chunks)`.

    A dask array inside a chunk is computed on the worker that takes the chunk. Only the results come back.
    """
    import dask

    task = dask.delayed(lambda chunk, work: work(chunk), name="reduce-chunk")
    work = dask.delayed(function, traverse=False)  # sent to each worker once
    return list(dask.compute(*(task(chunk, work) for chunk in chunks)))
