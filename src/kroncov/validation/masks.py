"""Readings to hold out, in the shape of the real gaps. Every choice made on held-out entries draws them here.

The gaps are moved onto readings. So a block is judged on a block, dead pixels on dead pixels, and a long
outage on a long outage.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from kroncov.gaussian.tensors import sample_axes
from kroncov.typing import Array
from kroncov.validation.gaps import gap_sizes, label_gaps, typical_outages

SHIFTS = 64  # tried for each move; enough to find a free place for a block of a quarter of the sample
PROBED = 2**10  # entries of the gaps, on which a shift is judged
FEWEST_PERIODS = 4  # with fewer, whole periods leave too few shifts to choose from
MOST_OF_A_CHANNEL = 0.4  # of its readings; with more held out, it would be judged on too little
SIZE_CLASS = 4  # gaps whose sizes differ by less than this factor stand in for each other


def hold_out(
    gaps: Array,
    rng: Generator,
    *,
    most: float = 0.2,
    least: int = 1,
    axes: Sequence[int] | None = None,
    period: int = 1,
    observed: Array | None = None,
    avoid: Array | None = None,
) -> Array:
    """A mask of readings, for `gaps` of (samples, d_1, ..., d_K). It is empty only if there is no reading.

    Parameters
    ----------
    most : the greatest share of the readings to hold. Gaps of every size lose the same share to it.
    least : few gaps are copied until so many entries are held, as far as `most` allows.
    axes : along which the gaps move; by default within their sample. (0,) borrows other frames' clouds.
    period : the gaps move along the last axis by whole multiples of it.
    observed : the readings, if some entries are neither those nor gaps to fill, such as land.
    avoid : readings to spare if there is room, such as those of an earlier fold.
    """
    axes = sample_axes(gaps) if axes is None else tuple(axes)
    observed = ~gaps if observed is None else observed
    budget = max(round(most * np.count_nonzero(observed)), 1)
    fresh, moved = observed if avoid is None else observed & ~avoid, np.zeros_like(gaps)
    for _ in range(gaps.size.bit_length() if gaps.any() else 0):  # each round doubles the copies
        room = observed.astype(np.int8) + (fresh & ~moved)
        moved |= _moved(gaps | moved, room, axes, period, rng)
        if np.count_nonzero(moved & observed) >= min(least, budget):
            break
    held = _thinned(moved, gaps, observed, budget, rng)
    if not held.any():  # nothing is missing, or only whole samples are, so the gaps have no shape to copy
        held.flat[rng.permutation(np.flatnonzero(observed))[:budget]] = True
    return held


def hold_out_table(
    gaps: Array,
    rng: Generator,
    *,
    period: int | None = None,
    most: float = 0.2,
    least: int = 1,
    across_channels: bool = False,
    typical: float = 0.0,
    observed: Array | None = None,
    avoid: Array | None = None,
) -> Array:
    """`hold_out` for (time, channel): each channel is a sample, and its gaps move by whole periods.

    They move to other channels too if `across_channels`. The share `typical` is added in gaps of all kinds,
    for what a later table may bring; a table without gaps has the share `most` of those. Every channel keeps
    most of its readings, so the mask is empty if none has two.
    """
    period = period if period and len(gaps) >= FEWEST_PERIODS * period else 1
    observed = ~gaps if observed is None else observed
    gaps, observed, avoid = gaps.T, observed.T, None if avoid is None else avoid.T
    held = typical_outages(gaps.shape, rng, typical if gaps.any() else most) & observed
    if gaps.any() or not held.any():
        axes = (0, 1) if across_channels else (1,)
        held |= hold_out(
            gaps, rng, most=most, least=least, axes=axes, period=period, observed=observed, avoid=avoid
        )
    budgets = np.round(MOST_OF_A_CHANNEL * observed.sum(axis=1)).astype(int)
    for channel in np.flatnonzero(held.sum(axis=1) > budgets):
        one = np.s_[channel : channel + 1]
        held[one] = _thinned(held[one] | gaps[one], gaps[one], observed[one], budgets[channel], rng)
    return np.ascontiguousarray(held.T)


def _moved(gaps: Array, room: Array, axes: tuple[int, ...], period: int, rng: Generator) -> Array:
    """The gaps under the best of many random shifts: it lands on most `room`, and cuts few at an edge."""
    length = gaps.shape[-1]
    gaps, room = (np.pad(mask, [(0, 0)] * (mask.ndim - 1) + [(0, -length % period)]) for mask in (gaps, room))
    places, gap = np.nonzero(gaps), label_gaps(gaps)[0][gaps]
    probed = rng.choice(len(gap), min(len(gap), PROBED), replace=False)
    shifts = rng.integers(gaps.shape, size=(SHIFTS, gaps.ndim)) * np.isin(range(gaps.ndim), axes)
    shifts[:, -1] -= shifts[:, -1] % period
    landing, whole = [], True
    for along, shift, side in zip(places, shifts.T[:, :, None], gaps.shape, strict=True):
        first, extent = (term[probed] for term in _reach(along, gap))
        landing.append((along[probed] + shift) % side)
        whole &= ((first + shift) % side + extent <= side) | (extent == side)
    merit = (room[tuple(landing)] * (1 + whole)).sum(axis=1)
    return np.roll(gaps, shifts[merit.argmax()], axis=tuple(range(gaps.ndim)))[..., :length]


def _reach(positions: Array, gap: Array) -> tuple[Array, Array]:
    """For each entry, the first position of its `gap` along one axis, and the number that it spans."""
    first, last = np.full(gap.max() + 1, positions.max()), np.zeros(gap.max() + 1, dtype=int)
    np.minimum.at(first, gap, positions)
    np.maximum.at(last, gap, positions)
    return first[gap], (last - first + 1)[gap]


def _thinned(moved: Array, gaps: Array, observed: Array, budget: int, rng: Generator) -> Array:
    """The readings under the `moved` gaps, within the `budget`. Each class of sizes keeps the same share.

    A class takes whole gaps in a random order, and cuts its last one short. Else only small gaps would fit,
    and their error would pass for that of a long outage.
    """
    held = moved & observed
    if (share := budget / max(int(held.sum()), 1)) >= 1:
        return held
    # A moved gap stays one across the much smaller real gaps that it covers.
    joined = held | (moved & (2 * gap_sizes(gaps) <= gap_sizes(moved)))
    _, gap, sizes = np.unique(label_gaps(joined)[0][held], return_inverse=True, return_counts=True)
    # Gaps in a place that most samples lack, as when all channels fail at once, are drawn as one lot.
    shared, count = label_gaps(joined.mean(axis=0, keepdims=True) > (1 + joined.mean()) / 2)
    lot = np.zeros(len(sizes), dtype=int)
    np.maximum.at(lot, gap, np.broadcast_to(shared, held.shape)[held])
    lot = rng.permutation(count + len(lot) + 1)[np.where(lot > 0, lot, count + 1 + np.arange(len(lot)))]
    totals = np.bincount(lot, sizes)
    usual_size = np.bincount(lot, sizes**2.0) / np.maximum(totals, 1)
    classes, kept = np.log(np.maximum(usual_size, 1)) // np.log(SIZE_CLASS), np.zeros(len(totals))
    for alike in classes == np.unique(classes)[:, None]:
        before = totals[alike].cumsum() - totals[alike]
        kept[alike] = np.clip((share * totals[alike].sum() - before) / np.maximum(totals[alike], 1), 0, 1)
    held[held] = _ranks_from_a_corner(held, gap) < (sizes * kept[lot]).astype(int)[gap]
    return held


def _ranks_from_a_corner(held: Array, gap: Array) -> Array:
    """Each entry's rank in its `gap`, in an order of which every beginning is a compact block."""
    distance = np.zeros(len(gap))
    for along in np.nonzero(held)[1:]:
        first, extent = _reach(along, gap)
        distance = np.maximum(distance, (along - first) / extent)
    order, ranks = np.lexsort((distance, gap)), np.empty(len(gap), dtype=int)
    ranks[order] = np.arange(len(gap)) - np.searchsorted(gap[order], gap[order])
    return ranks
