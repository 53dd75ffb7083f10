"""Observed entries to hold out, in the shape of the real gaps. Masks are (samples, d_1, ..., d_K).

Every choice that the product makes from held-out entries draws them here. A long table is one sample.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from kroncov.gaussian.tensors import outer, sample_axes
from kroncov.typing import Array

SHIFTS = 64  # tried for each move; enough to find a free place for a block of a quarter of the sample
PROBED_ENTRIES = 2**14  # a shift is judged on samples with about this many entries in all
MOST_MOVES = 300  # a single lost entry needs one move for each entry held
TYPICAL_SHARE = 0.1  # missing in the published benchmarks


def validation_mask(
    gaps: Array,
    rng: Generator,
    most: float = 0.2,
    avoid: Array | None = None,
    axes: Sequence[int] | None = None,
    least: int = 1,
) -> Array:
    """Observed entries to hold out, at most the share `most` of them, and as far as possible outside `avoid`.

    They are the gaps themselves, moved along `axes` (by default all but the samples'). So a block is judged
    on a block, and dead pixels on dead pixels. Few gaps are moved several times, until `least` entries are
    held. Where they are too many, whole gaps are dropped.
    """
    axes = sample_axes(gaps) if axes is None else tuple(axes)
    observed, held = ~gaps, np.zeros(gaps.shape, dtype=bool)
    budget = max(round(most * np.count_nonzero(observed)), 1)
    for _ in range(MOST_MOVES):
        taken = held if avoid is None else held | avoid
        held |= np.roll(gaps, _best_shift(gaps, taken, axes, rng), axis=axes) & observed
        if not 0 < np.count_nonzero(held) < min(least, budget):
            break
    if not held.any():  # nothing is missing, or only whole samples are, so the gaps have no shape to copy
        held.flat[rng.permutation(np.flatnonzero(observed))[:budget]] = True
    if np.count_nonzero(held) <= budget:
        return held
    if (gaps == gaps[0]).all():  # gaps that all samples share stay shared, if any of them is small enough
        shared = _whole_gaps(held[:1], budget // len(held), rng)
        if shared.any():
            return shared.repeat(len(held), axis=0)
    kept = _whole_gaps(held, budget, rng)
    return kept if kept.any() else _compact_part(held, budget)


def typical_gaps(shape: tuple[int, ...], rng: Generator) -> Array:
    """Gaps to prepare for where the data has none: a tenth, scattered or as a box in turn."""
    gaps = rng.random(shape) < TYPICAL_SHARE
    reach = TYPICAL_SHARE ** (1 / max(sum(side > 1 for side in shape[1:]), 1))  # of each side
    box = outer([np.arange(side) < reach * side for side in shape[1:]])
    for sample in gaps[1::2]:
        sample[:] = np.roll(box, rng.integers(box.shape), axis=tuple(range(box.ndim)))
    return gaps


def label_gaps(gaps: Array) -> tuple[Array, int]:
    """A number from 1 for each gap, and their count. A gap is the entries of one sample that touch."""
    touching = ndimage.generate_binary_structure(gaps.ndim, 1)
    touching[0] = touching[2] = False
    return ndimage.label(gaps, touching)


def _best_shift(gaps: Array, taken: Array, axes: tuple[int, ...], rng: Generator) -> Array:
    """Of many random shifts, the one that lands most on fresh entries and is cut least by an edge."""
    if 0 not in axes:
        with_gaps_first = np.argsort(~gaps.any(axis=sample_axes(gaps)), kind="stable")
        probed = with_gaps_first[: -(-PROBED_ENTRIES // gaps[0].size)]
        gaps, taken = gaps[probed], taken[probed]
    observed = ~gaps
    fresh = observed & ~taken

    def merit(shift: Array) -> float:
        moved = np.roll(gaps, shift, axis=axes)
        ends = [moved.take(0, axis) & moved.take(-1, axis) for axis in axes if moved.shape[axis] > 1]
        landed = np.count_nonzero(moved & observed) + np.count_nonzero(moved & fresh)
        return landed / (1 + sum(np.count_nonzero(cut) / cut.size for cut in ends))

    return max(rng.integers([gaps.shape[axis] for axis in axes], size=(SHIFTS, len(axes))), key=merit)


def _whole_gaps(held: Array, budget: int, rng: Generator) -> Array:
    """Gaps of `held`, taken in a random order for as long as one fits into what is left of the budget."""
    labels, count = label_gaps(held)
    sizes, kept = np.bincount(labels.ravel()), np.zeros(count + 1, dtype=bool)
    waiting = 1 + rng.permutation(count)
    while len(waiting := waiting[(sizes[waiting] <= budget) & ~kept[waiting]]):
        fitting = waiting[sizes[waiting].cumsum() <= budget]
        kept[fitting] = True
        budget -= sizes[fitting].sum()
    return kept[labels]


def _compact_part(held: Array, budget: int) -> Array:
    """For a gap that is over the budget on its own: its entries nearest to its first, which stay a block."""
    places = np.argwhere(held)
    places = places[places[:, 0] == places[0, 0]]
    extent = np.ptp(places, axis=0) + 1
    distance = (np.abs(places - places[0]) / extent).max(axis=1)
    part = np.zeros_like(held)
    part[tuple(places[np.argsort(distance, kind="stable")[:budget]].T)] = True
    return part
