"""Entries to hold out of a long table, so that filling them rehearses filling its gaps."""

import numpy as np
from numpy.random import Generator

from kroncov.holdout import validation_mask
from kroncov.series.period import fold
from kroncov.typing import Array

REHEARSED_ENTRIES = 640_000  # over all rounds; a small table gets several, and a large one lends a stretch
MOST_ROUNDS = 5
HELD_SHARE = 0.12  # of the observed entries; more would make the rehearsal harder than the task
TYPICAL_SHARE = 0.015  # in gaps of all kinds, for what a later table may bring and this one does not show
LONGEST_TYPICAL = 48
MOST_OF_A_CHANNEL = 0.4  # of its readings; with more held out, it would be judged on too little


def excerpt(table: Array) -> Array:
    """The stretch to rehearse on: of those that are short enough, the one that shows its channels best."""
    steps = REHEARSED_ENTRIES // table.shape[1]
    starts = np.linspace(0, max(len(table) - steps, 0), -(-len(table) // steps)).astype(int)
    stretches = (table[start : start + steps] for start in starts)
    return max(stretches, key=lambda rows: np.sqrt(np.sum(~np.isnan(rows), axis=0)).sum())


def rounds_of(gaps: Array, period: int | None, rng: Generator) -> list[Array]:
    """A mask for each round. Every other one moves the gaps to other channels too."""
    rounds, taken = [], gaps
    for number in range(min(REHEARSED_ENTRIES // gaps.size, MOST_ROUNDS)):
        rounds.append(held_out(gaps, period, rng, taken, across_channels=number % 2 == 1))
        taken = taken | rounds[-1]
    return rounds


def held_out(gaps: Array, period: int | None, rng: Generator, avoid: Array, across_channels: bool) -> Array:
    """The table's gaps, thinned or repeated to HELD_SHARE, and moved by whole periods onto fresh entries."""
    pattern = _thinned(gaps, rng) if gaps.any() else _typical(gaps.shape, rng)
    for _ in range(pattern.size.bit_length()):
        if pattern.mean() > HELD_SHARE * 2 / 3:
            break
        shift = rng.integers(len(gaps)), rng.integers(gaps.shape[1]) * across_channels
        pattern = pattern | np.roll(pattern, shift, axis=(0, 1))
    slots = period if period and len(gaps) >= 4 * period else 1
    days, taken = (fold(mask, slots, False)[None] for mask in (pattern, gaps | avoid))
    moved = validation_mask(days, rng, most=1.0, avoid=taken, axes=(1, 3) if across_channels else (1,))
    held = (moved.reshape(-1, gaps.shape[1])[: len(gaps)] | _typical(gaps.shape, rng)) & ~gaps
    held &= held.cumsum(axis=0) <= MOST_OF_A_CHANNEL * np.sum(~gaps, axis=0)
    if not held.any():
        held.flat[rng.choice(np.flatnonzero(~gaps))] = True
    return held


def scattered_entries(gaps: Array, rng: Generator) -> Array:
    """HELD_SHARE of the readings, one by one."""
    readings = rng.permutation(np.flatnonzero(~gaps))
    held = np.zeros(gaps.shape, dtype=bool)
    held.flat[readings[: int(np.ceil(HELD_SHARE * len(readings)))]] = True
    return held


def gap_edges(gaps: Array) -> tuple[Array, Array]:
    """For each entry, the steps of its channel's nearest observations; -1 or the length, beyond the ends."""
    steps = np.arange(len(gaps))[:, None]
    before = np.maximum.accumulate(np.where(gaps, -1, steps), axis=0)
    after = np.minimum.accumulate(np.where(gaps, len(gaps), steps)[::-1], axis=0)[::-1]
    return before, after


def _thinned(gaps: Array, rng: Generator) -> Array:
    """Whole gaps, dropped at random. Those of an outage that most channels share go or stay together."""
    first = np.minimum(gap_edges(gaps)[0] + 1, len(gaps) - 1)
    lots = rng.random(gaps.shape)
    shared = gaps.mean(axis=1) > (1 + gaps.mean()) / 2
    lots[shared] = lots[shared, :1]
    lots = np.take_along_axis(lots, first, axis=0)
    return gaps & (lots <= np.quantile(lots[gaps], min(HELD_SHARE / gaps.mean(), 1)))


def _typical(shape: tuple[int, ...], rng: Generator) -> Array:
    """Equal shares of single entries, outages of one channel, and outages of all."""
    share, longest = TYPICAL_SHARE / 3, int(np.clip(shape[0] // 10, 1, LONGEST_TYPICAL))
    gaps = rng.random(shape) < share
    gaps.flat[rng.integers(gaps.size)] = True
    for lines, most in ((shape[1], longest), (1, -(-longest // 4))):
        for _ in range(rng.poisson(share * shape[0] * lines * 2 / (1 + most))):
            start, channel = rng.integers(shape[0]), rng.integers(lines) if lines > 1 else slice(None)
            gaps[start : start + rng.integers(most) + 1, channel] = True
    return gaps
