"""Wild entries: codes for a gap, such as -9999, and a few values far beyond all the others.

One such entry outweighs all the rest in a sum of squares. Subtler faults are for `Robust` to find.
The rules look at distinct values, so that neither a common code nor a pile of dry days moves them.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from kroncov.trust import Kind
from kroncov.typing import Array

WILD = Kind(
    "wild",
    "Wild values, far beyond all the others: {entries}. They are kept, but no fill rests on them.",
    "To replace them, set them to NaN.",
)

# What loggers and file formats write for a gap, without its sign.
CODE = re.compile(
    r"[67]?99+(\.9+)?|([678])\2{3,}"  # one digit over and over
    r"|255|327\.?6\.?[678]|655\.?3\.?[45]|2\.147484e\+09|4\.294967e\+09"  # the end of a type, perhaps scaled
    r"|1000000|1e\+\d+|.*e\+([2-9]|\d\d)\d"  # a huge number
)
FEWEST_TAME = 10  # distinct values; fewer do not show how far a quantity reaches
FEW = 3  # so many distinct values can always be wild, and so many that touch are an event
WILD_SHARE, MOST_WILD = 0.001, 200  # of the readings, and in all; more distinct ones are a state, as "on" is
COMMON = 0.02  # of the readings; a far value that so many have may be a state too
RECURRING, PATTERN_ENTRIES = 0.4, 2**18  # a state has so many of its entries again at one lag, within so many
LEAP = 4.0  # a wild value is at least so many times as far out as the furthest tame one
LEAP_PER_TAIL = 1.5  # a long tail leaps by itself, so the leap must also be this many times the tail's length
SKETCH = 100  # distinct values that stand for all; fewer show less, and the leap must be longer


class Extent(NamedTuple):
    """Where the tame values lie. Three quarters of the distinct ones are within `spread` of `centre`."""

    centre: float
    spread: float
    low: float
    high: float

    def excludes(self, values: Array) -> Array:
        return (values < self.low) | (values > self.high)


def distinct(values: Array) -> Array:
    return np.unique(values[np.isfinite(values)]).astype(float)


def sketch(ordered: Array) -> Array:
    """At most SKETCH of these distinct values, at even ranks from the first to the last."""
    return ordered[np.linspace(0, len(ordered) - 1, min(SKETCH, len(ordered))).astype(int)]


def looks_like_code(values: Array) -> Array:
    kinds, kind = np.unique(values, return_inverse=True)
    return np.array([bool(CODE.fullmatch(f"{abs(value):.7g}")) for value in kinds], dtype=bool)[kind]


def piles(values: Array, ordered: Array) -> Array:
    """Those at the ends of the distinct values that more than a few of the readings have."""
    return np.array([end for end in _ends(ordered) if np.count_nonzero(values == end) > FEW])


def codes(ordered: Array, piled: Array) -> Array:
    """The codes for a gap at the ends of these distinct values: they look like one, and stand apart."""
    ends, negative = _ends(ordered), ordered[: np.searchsorted(ordered, 0)]
    likely = ends[looks_like_code(ends)]
    if len(negative) <= FEW <= len(ordered) - len(negative):  # of a quantity that is never negative
        is_lone = len(negative) == 1 and len(ordered) > FEWEST_TAME and negative[0].is_integer()
        likely = np.union1d(likely, negative[is_lone | np.isin(negative, piled)])
    others = np.setdiff1d(ordered, likely, assume_unique=True) if len(likely) else ordered
    if not (len(likely) and len(others)):
        return likely[:0]
    beyond, is_pile = np.maximum(others[0] - likely, likely - others[-1]), np.isin(likely, piled)
    tail = np.where(likely < others[0], np.ptp(others[:FEWEST_TAME]), np.ptp(others[-FEWEST_TAME:]))
    # The size of the readings counts too, or 999 hPa would stand apart from a steady 1,002.
    apart = beyond > max(np.ptp(others), abs(np.median(others)))
    # A sensor that saturates also leaves a pile, but its readings run up to it.
    apart |= is_pile & (len(others) > FEWEST_TAME) & (likely != 255) & (beyond > LEAP * tail)
    below_zero = (likely < 0) & (others[0] >= 0) & (beyond > np.where(is_pile, 0.5, LEAP) * tail)
    return likely[below_zero | (apart & (len(others) > 1))]  # 255 is no code in a picture of black and white


def codes_among(values: Array, usual: Array | tuple[()] = ()) -> Array:
    """Of readings that are all at hand, beside the `usual` ones of a fit."""
    ordered = np.union1d(distinct(values), usual)
    return codes(ordered, piles(values, ordered))


def _ends(ordered: Array) -> Array:
    return np.unique(np.r_[ordered[:FEW], ordered[-FEW:]])


def extent(ordered: Array, piled: Array, count: int, body: Array | None = None) -> Extent:
    """From the distinct values among `count` readings. With `body`, a sketch, they may be just the ends."""
    coded = codes(ordered, piled)
    values = np.setdiff1d(ordered, coded, assume_unique=True)
    if not len(values):
        return Extent(0.0, np.inf, -np.inf, np.inf)
    body = sketch(values) if body is None else body[~np.isin(body, coded)]
    centre = float(np.median(body))
    spread, reach = float(np.quantile(np.abs(body - centre), 0.75)) or np.inf, np.inf
    if len(values) > FEWEST_TAME:
        most = min(int(np.clip(WILD_SHARE * count, FEW, MOST_WILD)), len(values) - FEWEST_TAME)
        furthest = np.sort(np.abs(values - centre))[-most - 1 :]
        least_leap = LEAP * max(np.sqrt(SKETCH / len(values)), 1)
        with np.errstate(over="ignore"):
            reaches = furthest * np.maximum(least_leap, LEAP_PER_TAIL * (furthest / spread))
        reach = reaches[np.argmax(np.append(furthest[1:], np.inf) >= reaches)]
    return without_codes(Extent(centre, spread, centre - reach, centre + reach), coded)


def without_codes(tame: Extent, coded: Array) -> Extent:
    inside = np.nextafter(coded, tame.centre)
    low, high = (
        inside[coded < tame.centre].max(initial=tame.low),
        inside[coded > tame.centre].min(initial=tame.high),
    )
    return tame._replace(low=float(low), high=float(high))


def states(far: Array, count: int, X: Array) -> Array:
    """Those of the `far` readings, among `count`, that are a common state, as 0 is of a pump that is off.

    In X a state lasts, keeps a rhythm or keeps its place. A value that is strewn at random marks gaps.
    """
    values, counts = np.unique(far, return_counts=True)
    common = values[(counts > max(COMMON * count, FEW)) & (values >= 0) & ~looks_like_code(values)]
    return np.array([value for value in common if _has_pattern(X.ravel(), value)])


def _has_pattern(entries: Array, value: float) -> bool:
    entries = entries[np.argmax(entries == value) :][:PATTERN_ENTRIES]
    pairs = fft.irfft(np.abs(fft.rfft(entries == value, 2 * len(entries))) ** 2)  # at each lag
    return bool(pairs[1:].max() > RECURRING * np.mean(~np.isnan(entries)) * pairs[0])


def with_states(tame: Extent, states: Array) -> Extent:
    return tame._replace(low=float(states.min(initial=tame.low)), high=float(states.max(initial=tame.high)))


def not_events(X: Array, far: Array) -> Array:
    """The `far` entries of (samples, ...), less those of an event: several values that nearly touch."""
    if not far.any():
        return far
    touching = np.zeros((3,) * X.ndim, dtype=bool)
    touching[1] = True  # within a sample
    readings = np.zeros_like(far)
    readings[far] = ~looks_like_code(X[far])
    patches, count = ndimage.label(ndimage.binary_dilation(readings, touching), touching)
    pairs = np.unique(np.c_[patches[readings], X[readings]], axis=0)
    is_event = np.bincount(pairs[:, 0].astype(int), minlength=count + 1) >= FEW
    return far & ~(readings & is_event[patches])


def in_channels(table: Array, usual: list[Array]) -> Array:
    """The wild readings of a (time, channel) table. `usual` sketches each channel's readings in a fit.

    An extreme is believed if another channel, at the same time, has an extreme of its own.
    """
    wild, excess = np.zeros(table.shape, dtype=bool), np.zeros(table.shape, dtype=np.float32)
    for channel, (values, earlier) in enumerate(zip(table.T, usual, strict=True)):
        count, ordered = int(np.count_nonzero(~np.isnan(values))), np.union1d(distinct(values), earlier)
        tame = extent(ordered, piled := piles(values, ordered), count)
        far = with_states(tame, states(values[tame.excludes(values)], count, table)).excludes(values)
        wild[:, channel] = not_events(values[None], far[None])[0]
        with np.errstate(over="ignore"):
            excess[:, channel] = np.abs(values - tame.centre) / tame.spread
        excess[far & np.isin(values, piled), channel] = np.nan  # a marker is no witness, and has none
    for step in np.flatnonzero(wild.any(axis=1)):
        row, sizes = table[step], np.where(looks_like_code(table[step]), np.nan, excess[step])
        chosen = np.flatnonzero(wild[step])
        confirms = (sizes > np.maximum(LEAP, np.sqrt(sizes[chosen, None]))) & (row != row[chosen, None])
        wild[step, chosen] = ~confirms.any(axis=1)
    return wild
