"""Cutting a wide table into groups of channels that are alike, so that cost is linear in their number."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from kroncov.typing import Array

MOST_CHANNELS = 128  # the dynamics cost a group's width squared at each step
MOST_GROUP_ENTRIES = 4_000_000  # a group's work needs about 500 bytes for each
MOST_BAND = 50_000_000  # the sum over steps of the gaps squared; the band holds a few times as many numbers


def group_channels(table: Array) -> list[Array]:
    """The columns of each group. A column that does not vary is in none."""
    varying = np.flatnonzero(np.fmax.reduce(table, axis=0) > np.fmin.reduce(table, axis=0))
    if not len(varying):
        return []
    table = table[:, varying]
    crowding = np.sum(np.isnan(table).mean(axis=1) ** 2) + 1
    width = max(int(min(MOST_CHANNELS, MOST_GROUP_ENTRIES / len(table), np.sqrt(MOST_BAND / crowding))), 1)
    if len(varying) <= width:
        return [varying]
    standard = np.nan_to_num((table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0))
    distances = squareform(1 - np.abs(np.corrcoef(standard.T)), checks=False)
    alike = varying[leaves_list(linkage(distances, "average"))]
    return [np.sort(group) for group in np.array_split(alike, -(-len(varying) // width))]
