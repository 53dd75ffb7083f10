"""A grid of more channels than one model takes, cut into tiles that are each a series of their own."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from kroncov.screening.table import MOST_CHANNELS, MOST_ENTRIES

Tile = tuple[np.ndarray, np.ndarray]  # the channels that it fills, and those that its model sees

TILE_CHANNELS = 100  # in a tile, without its margin; the model would cut a wider one into groups anyway
MARGIN = 1  # cells around a tile, so that those at its edge have all their neighbours
MOST_GROWTH = 3  # a margin can treble a small tile


def tiles(grid: tuple[int, ...], size: int) -> Iterator[Tile]:
    """The longest side is cut once more, until a tile has at most `size` channels."""
    channels, cuts = np.arange(math.prod(grid)).reshape(grid), [1] * len(grid)
    while channels.size / math.prod(cuts) > size:
        cuts[int(np.argmax(np.divide(grid, cuts)))] += 1
    for spans in product(
        *(np.array_split(range(side), count) for side, count in zip(grid, cuts, strict=True))
    ):
        own = tuple(slice(span[0], span[-1] + 1) for span in spans)
        seen = tuple(slice(max(part.start - MARGIN, 0), part.stop + MARGIN) for part in own)
        yield channels[own].ravel(), channels[seen].ravel()


def tiles_of(grid: tuple[int, ...], live: np.ndarray, steps: int) -> list[Tile]:
    """Tiles of the `live` channels: one, if that will do."""
    everything, widest = np.flatnonzero(live), min(MOST_CHANNELS, MOST_ENTRIES // steps)
    if len(everything) <= widest:
        return [(everything, everything)]
    size = max(min(TILE_CHANNELS, widest // MOST_GROWTH), 1)
    return [(own[live[own]], seen[live[seen]]) for own, seen in tiles(grid, size) if live[own].any()]
