"""The E-step of the bilinear models: quadratic statistics of the samples, given their observed entries."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kroncov.chunks import Chunks, MapChunks, Sums
from kroncov.gaussian import Completion, KroneckerGaussian, Solver, conditional_mean
from kroncov.gaussian.direct import MissingBlock
from kroncov.models.inputs import summarise
from kroncov.models.scatter import scatter
from kroncov.typing import Array

Statistic = Callable[[Array], Sums]

SOLVE_TOLERANCE = 1e-3  # in conditional deviations


def draws_for(shape: tuple[int, ...]) -> int:
    """Conditional draws a sample. One is enough where there are many entries to average over."""
    return int(np.clip(20_000 // np.prod(shape), 1, 32))


class _Chunk(Completion):
    centred: Array | None = None  # kept while nothing is missing, since the mean then stays as it is


class Expectation:
    """Averages a statistic over the samples, centred on `mean`, which it re-estimates as it fills gaps.

    What the gaps add is sampled. With `exact` it is summed, at the cost of one more sample for each gap.
    """

    def __init__(self, X: Any, seed: int, map_chunks: MapChunks | None = None, exact: bool = False) -> None:
        self.exact = exact
        self.chunks, self.count, self.seed = Chunks(X, _Chunk, map_chunks), X.shape[0], seed
        self.summary = summarise(self.chunks)
        self.mean, self.complete = self.summary.means, self.summary.counts.min() == self.count

    def average(self, statistic: Statistic, gaussian: KroneckerGaussian | None = None) -> Sums:
        """E[statistic] a sample, for a statistic that is a sum of quadratics of the centred matrices.

        Missing entries follow `gaussian`; without one, they are put at the mean.
        """
        if self.complete or gaussian is None:
            sums = self.chunks.sum(partial(_at_mean, statistic, self.mean))
        else:
            solver, draws = Solver(replace(gaussian, mean=self.mean)), draws_for(self.chunks.shape)
            sampled = partial(_expected, statistic, solver, draws, self.seed)
            sums = self.chunks.sum(
                partial(_exactly_expected, statistic, solver.gaussian) if self.exact else sampled
            )
            self.mean, sums = self.mean + sums[0] / self.count, sums[1:]
        return tuple(term / self.count for term in sums)

    def scatter(
        self, side: int, across: Array | None = None, gaussian: KroneckerGaussian | None = None
    ) -> Array:
        """The average of `kroncov.models.scatter.scatter`."""
        return self.average(partial(_scatter, side, across), gaussian)[0]

    def with_mean(self, gaussian: KroneckerGaussian) -> KroneckerGaussian:
        """`gaussian` about the fitted mean.

        The likelihood says nothing of the mean of an entry that is never observed. It is predicted from the
        other means, as if they were one more sample about the overall level.
        """
        about_level = replace(gaussian, mean=np.full(gaussian.shape, self.summary.centre))
        known = np.where(self.summary.counts > 0, self.mean, np.nan)
        return replace(gaussian, mean=conditional_mean(about_level, known[None])[0])


def _scatter(side: int, across: Array | None, Y: Array) -> Sums:
    return (scatter(Y, side, across),)


def _at_mean(statistic: Statistic, mean: Array, chunk: _Chunk) -> Sums:
    if chunk.centred is None:
        chunk.centred = chunk.X - mean
        chunk.centred.put(chunk.where, 0)
    return statistic(chunk.centred)


def _expected(statistic: Statistic, solver: Solver, draws: int, seed: int, chunk: _Chunk) -> Sums:
    chunk.centred = None
    Y, D, _ = chunk.complete(solver, SOLVE_TOLERANCE, draws, seed)
    return Y.sum(axis=0), *statistic(np.concatenate([Y, *(D / np.sqrt(draws))]))


def _exactly_expected(statistic: Statistic, gaussian: KroneckerGaussian, chunk: _Chunk) -> Sums:
    """Each row of a root of the gaps' conditional covariance stands as one more sample."""
    Y = np.nan_to_num(chunk.X - gaussian.mean)
    slope, flat = Solver(gaussian).apply(-1, Y).reshape(len(Y), -1), Y.reshape(len(Y), -1)
    roots = []
    for mask, members in chunk.holes.groups(chunk.holes.counts > 0):
        block = MissingBlock(gaussian, mask)
        flat[members[:, None], block.entries] = -block.solve(slope[members[:, None], block.entries])
        root = np.zeros((len(block.entries), mask.size))
        root[:, block.entries] = np.sqrt(len(members)) * block.root()
        roots.append(root.reshape(-1, *gaussian.shape))
    return Y.sum(axis=0), *statistic(np.concatenate([Y, *roots]))
