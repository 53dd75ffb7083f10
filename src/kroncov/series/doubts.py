"""Warnings of channels whose fills are not what they may seem."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kroncov.series.quantities import DEGREES, Quantities
from kroncov.trust import warn
from kroncov.typing import Array

FEWEST_READINGS = 10  # fewer say little of how far a channel can move


def warn_of_doubts(table: Array, names: Sequence[Any] | None, quantities: Quantities) -> None:
    """For the table of a fit."""
    seen = ~np.isnan(table)
    readings, pairs = seen.sum(axis=0), np.sum(seen[1:] & seen[:-1], axis=0)
    in_degrees, largest = quantities.turn == DEGREES, np.fmax.reduce(np.abs(table), axis=0)
    doubts = {
        "were never observed, and stay empty": readings == 0,
        f"have fewer than {FEWEST_READINGS} readings, so their fills and intervals cannot be trusted": (
            (readings > 0) & (readings < min(FEWEST_READINGS, len(table)))
        ),
        "were never read in two steps running, so their intervals cannot be checked and may be too narrow": (
            (readings >= FEWEST_READINGS) & (pairs == 0)
        ),
        "are taken as degrees, but look like radians; give their full turn as circular={channel: 2 * pi}": (
            in_degrees & (largest <= 2 * np.pi)
        ),
    }
    _warn_of(doubts | _out_of_bounds(table, quantities) | _far_out(table, quantities), names)


def warn_of_surprises(
    table: Array, names: Sequence[Any] | None, quantities: Quantities, constants: Array, groups: list[Array]
) -> None:
    """For a later table. The fit has no model of the columns outside `groups`, only their `constants`."""
    count, unmodelled = table.shape[1], np.ones(len(constants), dtype=bool)
    for group in groups:
        unmodelled[group] = False
    needed, empty = np.isnan(table).any(axis=0) & unmodelled[:count], np.isnan(constants[:count])
    moved = (np.abs(quantities.columns(table) - constants) > 0).any(axis=0)[:count]
    doubts = {
        "were never observed in the fit, and their gaps stay empty": needed & empty,
        "were constant in the fit, and are filled with that value although they now vary": needed & moved,
    }
    _warn_of(doubts | _out_of_bounds(table, quantities) | _far_out(table, quantities), names)


def warn_of_little_context(table: Array, period: int | None) -> None:
    """For a later table. The intervals were calibrated on gaps with whole cycles of readings around them."""
    read = np.count_nonzero(~np.isnan(table).all(axis=1))
    if period and read < min(period, len(table) / 2):
        warn(
            f"Only {read} of this table's {len(table)} steps have readings, less than the period of {period}."
            " Its fills may miss the cycle, and its intervals be too narrow. Include the readings before it."
        )


def _out_of_bounds(table: Array, quantities: Quantities) -> dict[str, Any]:
    outside = ((table < quantities.low) | (table > quantities.high)).any(axis=0)
    given = ~quantities.inferred & (quantities.turn == 0)
    return {"have readings outside their bounds, which are kept as they are": outside & given}


def _far_out(table: Array, quantities: Quantities) -> dict[str, Any]:
    suspects = quantities.suspects(table)
    wild = suspects & np.isnan(quantities.tame(table))
    outcomes = {
        "They are kept, but no fill rests on them": wild,
        "They are too many to pass over, so if they mark gaps, make them NaN": suspects & ~wild,
    }
    return {
        f"have readings far beyond all their others, such as {table[where][0]:g}. {outcome}": where.any(
            axis=0
        )
        for outcome, where in outcomes.items()
        if where.any()
    }


def _warn_of(doubts: dict[str, Array], names: Sequence[Any] | None) -> None:
    for doubt, concerned in doubts.items():
        if concerned.any():
            listed = ", ".join(repr(names[n] if names else n) for n in np.flatnonzero(concerned).tolist())
            warn(f"These channels {doubt}: {listed}.")
