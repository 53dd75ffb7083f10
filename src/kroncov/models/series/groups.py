"""Groups of like channels, which make the cost linear in their number, and the threads that share them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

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


def run(tasks: list[Any], seed: Any, n_jobs: int | None, progress: Any = False, passes: int = 1) -> list:
    """Call each group's task with random numbers of its own, and a map for its `passes` over the parts.

    Threads share out the groups, or the parts of a single one.
    """
    (outer, inner), shares = (n_jobs, 1) if len(tasks) > 1 else (1, n_jobs), []
    look = {"desc": "KroneckerSeries", "bar_format": "{l_bar}{bar}| {elapsed}<{remaining}"}
    with tqdm(total=1, disable=callable(progress) or not progress, **look) as bar:
        tell = progress if callable(progress) else lambda share: bar.update(share - bar.n)

        def each(function: Callable, items: list) -> Iterator:
            for result in Parallel(inner, "threading", return_as="generator")(map(delayed(function), items)):
                shares.append(1 / (len(items) * len(tasks) * passes))
                tell(round(sum(shares), 9))
                yield result

        streams = zip(tasks, np.random.default_rng(seed).spawn(len(tasks)), strict=True)
        return Parallel(outer, "threading")(delayed(task)(rng, each) for task, rng in streams)
