"""Mixed units: lines whose values are so much smaller than the rest that one noise variance drowns them."""

from math import ceil, prod

import numpy as np

from kroncov.trust import Finding, Kind
from kroncov.typing import Array

MIXED_UNITS = Kind(
    "mixed_units",
    "The data seems to mix units: along axis {axis} of a sample, some values vary {ratio:.0f} times less "
    "than the rest, and are taken for noise.",
    "Standardise X along that axis, as Rescaled(model, by={axis}) does.",
)

DROWNED = 50.0  # a line's spread is so many times below the usual one; the priors then begin to outweigh it
FEWEST_VALUES = 20  # in a line; fewer give no spread to rely on
PROBED_ENTRIES = 10_000  # enough for medians


def mixed_units(X: Array) -> list[Finding]:
    """X is (samples, d_1, ..., d_K), and may be a lazy array."""
    count = ceil(max(PROBED_ENTRIES, 2 * FEWEST_VALUES * max(X.shape[1:])) / prod(X.shape[1:]))
    probe = np.asarray(X[:count], dtype=float)
    for axis in range(probe.ndim - 1):
        spreads = _spreads(np.moveaxis(probe, axis + 1, 0).reshape(probe.shape[axis + 1], -1))
        ratio = np.sqrt(np.mean((spreads / spreads.min()) ** 2)) if len(spreads) else 1
        if ratio > DROWNED:
            return [Finding(MIXED_UNITS, {"axis": axis, "ratio": float(ratio)})]
    return []


def _spreads(lines: Array) -> Array:
    """The interquartile ranges, without those of lines that are often blank, as an image's margin is."""
    ordered, counts = np.sort(lines, axis=1), np.count_nonzero(~np.isnan(lines), axis=1)  # NaN goes last
    ranks = (np.outer(counts - 1, [0, 1, 3]) // 4).clip(0)
    least, lower, upper = np.take_along_axis(ordered, ranks, axis=1).T
    return (upper - lower)[(counts >= FEWEST_VALUES) & (lower > least) & (upper > lower)]
