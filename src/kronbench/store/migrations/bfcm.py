"""Format 3 keeps a BFCM's rho for each axis, and the lines that its tests of edges rest on."""

import numpy as np

from kroncov.typing import State


def from_version_2(name: str, params: State, state: State) -> None:
    if name == "BFCM":
        axes = len(state["shape_"])
        state["rho_"] = np.full(axes, float(params["rho"]))
        state["lines_"] = np.full(axes, np.nan)  # they were not saved, so its edges have no z
