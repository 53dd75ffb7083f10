"""A Robust of format 2 had learned nothing of real events."""

import numpy as np

from kroncov.typing import State

NORMAL_ECHO = 1.5  # the usual echo among independent standard errors


def from_version_2(name: str, params: State, state: State) -> None:
    """A series then goes by the habits that each table shows, and matrices by the echo in their errors."""
    if name != "Robust":
        return
    state["error_scale_"], search = state.pop("yardstick_"), state["search_"]
    if "runs" in search:
        search["habits"] = []
        search["view"].pop("least", None)
    else:
        search["echoes"], search["showers"] = [np.inf, np.inf, NORMAL_ECHO], (0.0, 0.0)
        search["hot"]["spreads"] = np.zeros(search["hot"]["scores"].shape, dtype=bool)
