"""Cutting a wide table into groups of channels that are alike, so that cost is linear in their number."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from kroncov.typing import Array

MOST_CHANNELS = 128  # the dynamics cost a group's width squared at each step
MOST_ENTRIES = 4_000_000  # of a group, whose work needs about 500 bytes for each


def group_channels(table: Array) -> list[Array]:
    """The columns of each group. A column that does not vary is in none."""
    varying = np.flatnonzero(np.fmax.reduce(table, axis=0) > np.fmin.reduce(table, axis=0))
    if not len(varying):
        return []
    table = table[:, varying]
    # The band of the dynamics holds a few numbers for each pair of gaps in a step.
    crowding, room = np.sum(np.isnan(table).mean(axis=1) ** 2) + 1, MOST_ENTRIES / len(table)
    width = max(int(min(MOST_CHANNELS, room, max(room / 4, 40), np.sqrt(12 * MOST_ENTRIES / crowding))), 1)
    if len(varying) <= width:
        return [varying]
    standard = np.nan_to_num((table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0))
    distances = squareform(1 - np.abs(np.corrcoef(standard.T)), checks=False)
    alike = varying[leaves_list(linkage(distances, "average"))]
    return [np.sort(group) for group in np.array_split(alike, -(-len(varying) // width))]
