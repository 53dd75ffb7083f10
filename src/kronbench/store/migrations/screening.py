"""What format 2 kept of wild values, bounds and labels, as the state of today's screening."""

from dataclasses import replace

import numpy as np

from kroncov.screening.quantity import Quantity
from kroncov.screening.stack import StackScreen
from kroncov.screening.wild import SKETCH
from kroncov.typing import State


def from_version_2(name: str, params: State, state: State) -> None:
    if name == "KroneckerSeries":
        _series(state)
    elif "shape_" in state:
        state["dims_"], state["labels_"] = state.get("dims_", ()), []
        if name != "KroneckerClassifier":
            _stack(name, params, state)


def _quantity(low: float, high: float, turn: float = 0.0, *, inferred: bool) -> Quantity:
    if turn:
        return Quantity("circular", low, low + turn, inferred)
    return Quantity("non-negative" if low >= 0 else "plain", low, high, inferred)


def _stack(name: str, params: State, state: State) -> None:
    screen = StackScreen.open(state["shape_"])
    screen.limits = state.pop("tame_range_", screen.limits)
    if name == "Rescaled":  # the inner model found the wild entries, in standard units
        inner = state["model_"].screen_
        screen.limits, inner.limits = inner.limits * state["scale_"] + state["offset_"], screen.limits
    if (bounds := state.pop("bounds_", None)) is not None:
        asked = params["model"].bounds if name == "Rescaled" else params.get("bounds", "auto")
        screen.quantities = [_quantity(float(bounds[0]), float(bounds[1]), inferred=isinstance(asked, str))]
    state["screen_"] = screen.get_state()
    state.setdefault("wild_entries_", np.empty((0, 1 + len(state["shape_"])), dtype=int))
    state.setdefault("wild_values_", np.empty(0))
    if state.pop("doubt_", None):
        state["caveat_"] = {
            "model": name,
            "cause": "the fit had too few samples",
            "remedy": "AdaptiveKronecker",
        }


def _series(state: State) -> None:
    """It kept each channel's median and reach, where today's keeps a sketch of the readings."""
    old, quantities = state.pop("quantities_"), []
    for channel, (low, high, turn, centre, reach) in enumerate(
        zip(*(old[name].tolist() for name in ("low", "high", "turn", "centre", "reach")), strict=True)
    ):
        largest, is_modelled = (
            state["constants_"][channel],
            any(channel in group for group in state["groups_"]),
        )
        if np.isfinite(reach):
            usual = np.linspace(centre - reach, centre + reach, SKETCH)
        else:
            usual = np.array(
                [largest - 1, largest] if is_modelled else [] if np.isnan(largest) else [largest]
            )
        quantity = _quantity(low, high, turn, inferred=bool(old["inferred"][channel]))
        quantities.append(replace(quantity, usual=usual).get_state())
    kept = {name: state.pop(f"{name}_") for name in ("labels", "step", "origin")}
    state["screen_"] = kept | {"quantities": quantities}
