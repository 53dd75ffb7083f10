"""The cells that are no part of a field, such as the land in a field of the sea."""

from typing import Any

import numpy as np

from kroncov.screening.evidence import FEWEST
from kroncov.screening.wild import FEW
from kroncov.trust import Kind
from kroncov.typing import Array

NEVER_SEEN = Kind(
    "never_seen",
    "{count:,} of the {cells:,} cells have no reading in any frame. They are taken for land, and stay empty.",
    "To fill any of them, pass a domain that is True at the cells that exist.",
)
BLANKED = Kind(
    "blanked",
    "{count:,} cells hold {value:g} in every frame, beyond the range of the cells that change. They are taken"
    " for land, and stay as they are.",
    "If those are readings, pass a domain that is True there.",
)
OPPOSITE_DOMAIN = Kind(
    "opposite_domain",
    "Only {inside:.0%} of the domain's cells have a reading, but {outside:.0%} of the other cells have one.",
    "The domain is True where cells are to be filled. If yours marks the land, pass its opposite.",
)


def blanked(cube: Any) -> tuple[Array, float]:
    """The cells that always hold one number which no changing cell reaches, as land may hold 0; and that.

    Deserts and lasting sea ice rest too, but at a value that the cells around them come down to. Nor does
    resting mean anything in a scene that mostly rests, or in a map of classes.
    """
    gaps = np.isnan(cube)
    ends = [np.where(gaps, np.inf, cube).min(axis=0), np.where(gaps, -np.inf, cube).max(axis=0)]
    low, high, readings = np.asarray(np.stack([*ends, (~gaps).sum(axis=0)]))
    rests, changes = low == high, low < high
    if len(np.union1d(low[changes], high[changes])) > FEWEST:
        is_beyond = (low < low[changes].min()) | (low > high[changes].max())
        marks, counts = np.unique(low[rests & is_beyond & (readings > 1)], return_counts=True)
        if counts.max(initial=0) > FEW:
            blank = rests & (low == (mark := float(marks[counts.argmax()])))
            if changes.sum() > (rests & ~blank & (readings > 1)).sum():
                return blank, mark
    return np.zeros_like(rests), np.nan
