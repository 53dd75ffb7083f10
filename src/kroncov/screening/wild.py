"""Wild entries: codes for a gap, such as -9999, and a few values far beyond all the others.

One such entry outweighs all the rest in a sum of squares. Subtler faults are for `Robust` to find.
The rules look at distinct values, so that neither a common code nor a pile of dry days moves them.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from kroncov.trust import Kind
from kroncov.typing import Array

WILD = Kind(
    "wild",
    "Wild values, far beyond all the others: {entries}. They are kept, but no fill rests on them.",
    "To replace them, set them to NaN.",
)

# What loggers and file formats write for a gap, without its sign: nines, the end of a type, or 1e20 and up.
CODE = re.compile(r"[67]?99+(\.9+)?|255|3276[678]|6553[45]|2\.147484e\+09|4\.294967e\+09|.*e\+([2-9]|\d\d)\d")
FEWEST_TAME = 10  # distinct values; fewer do not show how far a quantity reaches
FEW = 3  # so many distinct values can always be wild, and so many that touch are an event
WILD_SHARE, MOST_WILD = 0.001, 200  # of the readings, and in all; more distinct ones are a state, as "on" is
COMMON = 0.02  # of the readings; a far value that so many have is a state too, unless it looks like a code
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


def codes(ordered: Array) -> Array:
    """The codes for a gap at the ends of these distinct values: they look like one, and stand apart."""
    ends = np.unique(np.r_[ordered[:FEW], ordered[-FEW:]])
    likely = ends[looks_like_code(ends)]
    if len(ordered) > FEWEST_TAME and ordered[0] <= -1 and ordered[0].is_integer() and ordered[1] >= 0:
        likely = np.union1d(likely, ordered[0])  # such as -1 or -200, of a quantity that is never negative
    others = np.setdiff1d(ordered, likely, assume_unique=True) if len(likely) else ordered
    if not (len(likely) and len(others)):
        return likely[:0]
    beyond = np.maximum(others[0] - likely, likely - others[-1])
    # The size of the readings counts too, or 999 hPa would stand apart from a steady 1,002.
    apart = beyond > max(np.ptp(others), abs(np.median(others)))
    below_zero = (likely < 0) & (others[0] >= 0) & (beyond > LEAP * np.ptp(others[:FEWEST_TAME]))
    return likely[below_zero | (apart & (len(others) > 1))]  # 255 is no code in a picture of black and white


def extent(ordered: Array, count: int, body: Array | None = None) -> Extent:
    """From the distinct values among `count` readings. With `body`, a sketch, they may be just the ends."""
    coded = codes(ordered)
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


def with_states(tame: Extent, far: Array, count: int) -> Extent:
    """Widened to those of the `far` readings that are a common state, as 0 is of a pump that is often off."""
    values, counts = np.unique(far, return_counts=True)
    states = values[(counts > max(COMMON * count, FEW)) & (values >= 0) & ~looks_like_code(values)]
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
        count = int(np.count_nonzero(~np.isnan(values)))
        tame = extent(np.union1d(distinct(values), earlier), count)
        far = with_states(tame, values[tame.excludes(values)], count).excludes(values)
        wild[:, channel] = not_events(values[None], far[None])[0]
        with np.errstate(over="ignore"):
            excess[:, channel] = np.abs(values - tame.centre) / tame.spread
    for step in np.flatnonzero(wild.any(axis=1)):
        row, sizes = table[step], np.where(looks_like_code(table[step]), np.nan, excess[step])
        chosen = np.flatnonzero(wild[step])
        confirms = (sizes > np.maximum(LEAP, np.sqrt(sizes[chosen, None]))) & (row != row[chosen, None])
        wild[step, chosen] = ~confirms.any(axis=1)
    return wild
