"""Where a batch of samples has missing entries."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kroncov.typing import Array


class Holes:
    """The masks of a batch, laid out for work on the missing entries alone.

    Row n of `index` lists the missing entries of sample n, then observed ones as padding, where `real` is
    false. Samples with the same mask have the same `label`. A solver sets `crawls` for a sample on which
    conjugate gradients cost more than factoring, so that later solves do not try them again.
    """

    def __init__(self, mask: Array) -> None:
        self.mask = mask.reshape(len(mask), -1)
        self.size = self.mask.shape[1]
        self.counts = np.count_nonzero(self.mask, axis=1)
        self.crawls = np.zeros(len(mask), dtype=bool)
        labels: dict[bytes, int] = {}
        packed = np.packbits(self.mask, axis=1)
        self.label = np.array([labels.setdefault(row.tobytes(), len(labels)) for row in packed])

    @cached_property
    def index(self) -> Array:
        return np.argsort(~self.mask, axis=1, kind="stable")[:, : self.counts.max()].copy()

    @cached_property
    def real(self) -> Array:
        return np.arange(self.counts.max()) < self.counts[:, None]

    def groups(self, chosen: Array) -> Iterator[tuple[Array, Array]]:
        """Each distinct mask among the samples where `chosen` is true, with those that share it."""
        samples = np.flatnonzero(chosen)
        samples = samples[np.argsort(self.label[samples], kind="stable")]
        if len(samples):
            for members in np.split(samples, np.flatnonzero(np.diff(self.label[samples])) + 1):
                yield self.mask[members[0]], members


def places(index: Array, size: int) -> Array:
    """Per-sample entry numbers as positions in the ravelled batch."""
    return index + size * np.arange(len(index))[:, None]
