"""A gap is the missing entries of one sample that touch. Masks are (samples, d_1, ..., d_K)."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from kroncov.gaussian.tensors import outer
from kroncov.typing import Array, Shape

TYPICAL_SHARE = 0.1  # missing in the published benchmarks
LONGEST_TYPICAL = 48  # steps of an outage


def label_gaps(gaps: Array) -> tuple[Array, int]:
    """A number from 1 for each gap, and their count."""
    touching = ndimage.generate_binary_structure(gaps.ndim, 1)
    touching[0] = touching[2] = False
    return ndimage.label(gaps, touching)


def gap_sizes(gaps: Array) -> Array:
    """For each entry, the number of entries in its gap, or 0 outside the gaps."""
    labels, _ = label_gaps(gaps)
    return np.bincount(labels[gaps], minlength=1)[labels]


def typical_gaps(shape: Shape, rng: Generator) -> Array:
    """Gaps to prepare for where a stack has none: a tenth, scattered or as a box in turn."""
    gaps = rng.random(shape) < TYPICAL_SHARE
    reach = TYPICAL_SHARE ** (1 / max(sum(side > 1 for side in shape[1:]), 1))  # of each side
    box = outer([np.arange(side) < reach * side for side in shape[1:]])
    for sample in gaps[1::2]:
        sample[:] = np.roll(box, rng.integers(box.shape), axis=tuple(range(box.ndim)))
    return gaps


def typical_outages(shape: Shape, rng: Generator, share: float) -> Array:
    """For (channel, time), a `share` in equal parts of single entries, outages of one channel, and of all."""
    steps, gaps = shape[1], rng.random(shape) < share / 3
    longest = int(np.clip(steps // 10, 1, LONGEST_TYPICAL))
    for lines, most in ((gaps, longest), (gaps[None], -(-longest // 4))):
        for _ in range(rng.poisson(share / 3 * steps * len(lines) * 2 / (1 + most))):
            start = rng.integers(steps)
            lines[rng.integers(len(lines)), ..., start : start + rng.integers(most) + 1] = True
    return gaps
