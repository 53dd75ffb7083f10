"""The size of a fill's errors by the Gaussian's draws, and the traits by which a hold-out corrects it."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from kroncov.models.field.lost import Bridged
from kroncov.typing import Array

DRAWS = (5, 24)  # the fewest and the most
POOLED = 2**15  # a small cube has few entries to pool, so it takes the draws that make so many
TRAITS = 4
REACHES = (3, 9, 27, 81)  # sides of the squares over which a mean is taken; the wider ones speak in wide gaps
WIDER = 0.2  # the weight of each of those against the one before
FLOOR = 0.02  # of a local mean square, as a share of the usual one


def deviations(bridged: Bridged, filled: Array, gaps: Array, rng: Generator) -> tuple[Array, Array]:
    """At each of the `gaps`, the deviation, and a row of traits.

    A few draws of the error are enough, since their squares are pooled: over all gaps as far from a
    reading, in their own frame, in the two beside it and in any; and then, as shares of that, over the gaps
    nearby. The Gaussian is as rough everywhere, and the field is not. So two traits say how surprising the
    readings nearby are, in this frame and in all.
    """
    clouds, gaussian = bridged.posterior.clouds, bridged.posterior.gaussian
    draws = np.clip(POOLED // gaps.size, *DRAWS)
    squares = gaps * sum(bridged.error(rng) ** 2 for _ in range(draws))
    depth = np.log(clouds.depth[gaps])
    beside = np.pad(clouds.depth, [(1, 1), (0, 0), (0, 0)], mode="reflect")
    expected = np.ones(len(depth), np.float32)
    for reach in (
        clouds.depth,
        np.minimum(beside[2:], beside[:-2]),
        np.broadcast_to(clouds.depth.min(axis=0), gaps.shape),
    ):
        expected *= _along(np.log1p(reach[gaps]), squares[gaps] / expected) + 1e-12
    squares[gaps] /= expected
    local = _nearby(squares, gaps)[gaps]
    seen, energy = ~clouds.gaps, gaussian.precision(filled) ** 2 * ~clouds.gaps
    usual = energy.sum(axis=(1, 2), keepdims=True) / np.maximum(seen.sum(axis=(1, 2), keepdims=True), 1)
    energy /= (usual + 1e-12).astype(np.float32)
    lasting = _nearby(energy.sum(axis=0, keepdims=True), seen.sum(axis=0, keepdims=True))
    rough = (np.broadcast_to(each, gaps.shape)[gaps] for each in (_nearby(energy, seen), lasting))
    traits = np.column_stack([depth, np.log(local), *(np.log(each + FLOOR) for each in rough)])
    return np.sqrt(expected * local / draws), traits


def _along(places: Array, values: Array) -> Array:
    """At each place, a line through the means of the values in short stretches."""
    stretch = (3 * places).astype(int)
    counts, *sums = (np.bincount(stretch, weights) for weights in (None, places, values))
    middles, means = np.array(sums)[:, counts > 0] / counts[counts > 0]
    return np.interp(places, middles, means)


def _nearby(sums: Array, counts: Array) -> Array:
    """The local mean, within each frame, of values that are usually 1. Far from them all it is 1."""
    both = np.stack([sums, counts], dtype=np.float32)
    total = np.full_like(both, WIDER ** len(REACHES) / 3)
    for level, reach in enumerate(REACHES):
        both = ndimage.uniform_filter(both, reach, axes=(2, 3))
        total += WIDER**level * both
    return total[0] / total[1]
