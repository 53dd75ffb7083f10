"""The channels of a series that an option names."""

from collections.abc import Sequence

import numpy as np

from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import listed


def names_of(source: Source) -> list[str]:
    return [str(name) for name in source.data["channel"].to_numpy()]


def chosen_channels(source: Source, names: Sequence[str], option: str) -> np.ndarray:
    """In a long table, a column's name stands for that column at every station."""
    known = [own.casefold() for own in names_of(source)]
    chosen = np.zeros(len(known), bool)
    for name in names:
        found = [own == name for own in names_of(source)]  # T and t may be two channels
        if not any(found):
            found = [own == name.casefold() for own in known]
        if not any(found):
            found = [own.endswith(f" {name.casefold()}") for own in known]
        if not any(found):
            raise UserError(f"{option}: there is no channel {name!r}, only {listed(names_of(source))}.")
        chosen |= found
    return chosen
