"""Wild entries: a few values far beyond all the others, such as 65535 among readings near 1000.

One such entry outweighs all the rest in a sum of squares. Subtler faults are for `Robust` to find.
"""

import re
from functools import partial
from typing import Any

import numpy as np

from kroncov.chunks import Chunks, MapChunks, Sums
from kroncov.gaussian import Completion
from kroncov.gaussian.tensors import sample_axes
from kroncov.trust import warn
from kroncov.typing import Array

FEWEST_ENTRIES = 50  # fewer do not show how far tame entries reach
FEW = 3  # so many entries can always be wild; beyond that, at most these shares:
SHARE_OF_DATA = 0.001
SHARE_OF_SAMPLE = 0.02  # a sample with more entries out of range is unusual as a whole, and is believed
LEAST_LEAP = 4.0  # a wild entry is at least so many times as far out as the furthest tame one
LEAP_PER_TAIL = 1.5  # a long tail leaps by itself, so the leap must also be this many times the tail's length
PROBED_SAMPLES = 5  # enough for a median that no single sample decides
NAMED = 5  # entries in a message

# The leading bits of a positive float are its logarithm. Dropping the rest leaves four bins a doubling.
DROPPED_BITS = 50
BINS = 2 ** (63 - DROPPED_BITS)
BIN_EDGES = (np.arange(BINS) << DROPPED_BITS).view(float)


def tame_range(X: Any, map_chunks: MapChunks | None = None) -> tuple[Array, list[tuple[Array, float]]]:
    """The range (2, d_1, ..., d_K) beyond which an entry is wild, and the place and value of each that is."""
    limits = np.stack([np.full(X.shape[1:], -np.inf), np.full(X.shape[1:], np.inf)])
    probe = np.asarray(X[:: max(X.shape[0] // PROBED_SAMPLES, 1)], dtype=float)
    if not np.isfinite(probe).any():
        return limits, []
    centre = float(np.median(probe[np.isfinite(probe)]))
    (histogram,) = Chunks(X, _plain, map_chunks).sum(partial(_distances, centre))
    reach, exceeded = _reach(histogram)
    limits[0], limits[1] = centre - reach, centre + reach
    if not exceeded:
        return limits, []
    chunks = Chunks(X, Completion, map_chunks)
    outside, observed = chunks.sum(partial(_counts, limits))
    usual = (outside > 1) & (2 * outside > observed)  # such a place has units of its own
    limits[0, usual], limits[1, usual] = -np.inf, np.inf
    return limits, chunks.sum(partial(_listed, limits))[0]


def wild_entries(limits: Array, X: Array) -> Array:
    """Where X is outside the `limits`, in samples that are inside them almost everywhere."""
    outside = (limits[0] > X) | (limits[1] < X)
    if not outside.any():
        return outside
    count, observed = (
        np.count_nonzero(m, axis=sample_axes(X), keepdims=True) for m in (outside, ~np.isnan(X))
    )
    return outside & (count <= np.maximum(SHARE_OF_SAMPLE * observed, FEW)) & (2 * count < observed)


def without_wild(limits: Array, X: Array) -> Array:
    """X with NaN for its wild entries. It is X itself if it has none."""
    wild = wild_entries(limits, X)
    return np.where(wild, np.nan, X) if wild.any() else X


def tamed(X: Array) -> Array:
    """X with NaN for its wild entries, which a warning names."""
    limits, entries = tame_range(X)
    if entries:
        warn(f"{describe(entries)} Such entries are taken as missing.")
    return without_wild(limits, X)


def describe(entries: list[tuple[Array, float]]) -> str:
    named = ", ".join(f"X{place.tolist()} = {value:g}" for place, value in entries[:NAMED])
    more = f" and {len(entries) - NAMED} more" if len(entries) > NAMED else ""
    return f"Wild {'entry' if len(entries) == 1 else 'entries'}, far beyond all the others: {named}{more}."


def with_values_of(X: Array, message: str) -> str:
    """A `message` that may hold `describe`'s sentence, with the values that X has at those places."""
    return re.sub(
        r"(X\[([\d, ]+)\] = )[-+.e\d]*\d",
        lambda found: f"{found[1]}{X[tuple(map(int, found[2].split(',')))]:g}",
        message,
    )


def _reach(histogram: Array) -> tuple[float, bool]:
    """How far from the centre a tame entry can be, and whether any entry is further."""
    bins = np.flatnonzero(histogram[:-1] * np.isfinite(BIN_EDGES[1:]))
    bins = bins[bins > 0]  # entries at the centre itself, such as dry days, say nothing of the spread
    counts, starts, ends = histogram[bins], BIN_EDGES[bins], BIN_EDGES[bins + 1]
    if counts.sum() < FEWEST_ENTRIES:
        return np.inf, False
    further = counts.sum() - counts.cumsum()
    upper_quartile = ends[np.argmax(further <= counts.sum() / 4)]
    with np.errstate(over="ignore"):
        reaches = ends * np.maximum(LEAST_LEAP, LEAP_PER_TAIL * ends / upper_quartile)
    few_further = further <= max(SHARE_OF_DATA * counts.sum(), FEW)
    last_tame = np.argmax(few_further & (np.append(starts[1:], np.inf) >= reaches))
    return float(reaches[last_tame]), bool(further[last_tame])


def _plain(X: Array, first: int) -> Array:
    return X


def _distances(centre: float, X: Array) -> Sums:
    distances = np.subtract(X, centre, dtype=float).ravel()
    bits = np.abs(distances, out=distances).view(np.int64)
    return (np.bincount(np.right_shift(bits, DROPPED_BITS, out=bits), minlength=BINS),)


def _counts(limits: Array, chunk: Completion) -> Sums:
    return ((limits[0] > chunk.X) | (limits[1] < chunk.X)).sum(axis=0), (~np.isnan(chunk.X)).sum(axis=0)


def _listed(limits: Array, chunk: Completion) -> Sums:
    wild = wild_entries(limits, chunk.X)
    places = np.argwhere(wild)
    places[:, 0] += chunk.samples.start
    return (list(zip(places, chunk.X[wild].tolist(), strict=True)),)
