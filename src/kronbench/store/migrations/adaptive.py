"""AdaptiveKronecker: the one fit of version 2 becomes the only tier."""

import numpy as np

from kroncov.typing import State
from kroncov.validation import Calibration


def from_version_2(name: str, params: State, state: State) -> None:
    if name != "AdaptiveKronecker":
        return
    for part in {"scales", "cosine_scales"} & set(state["corrections_"]):  # version 2 had these in its code
        state["corrections_"][part] |= {"floor": 0.15, "power": 1.2}
    # These were for the variance. The deviation now starts from the root of its sample's energy.
    constant, *slopes = state.pop("calibration_") / 2 - [0, 0, 0.5, 0]
    tier = {key: state.pop(f"{key}_") for key in ("centre", "scale", "fill_error")} | {
        "proposer": {key: state.pop(f"{key}_") for key in ("gaussians", "corrections")},
        "weights": np.pad(state.pop("weights_"), [(0, 0), (0, 1)]),  # it had no "warp"
        "gaussian": state["gaussian_"],
        "calibration": vars(Calibration.neutral(3))
        | {"low": np.full(3, -np.inf), "high": np.full(3, np.inf)}
        | {"slopes": np.array(slopes), "offsets": np.array([constant])},
        "level_variance": np.zeros(state["shape_"]),
    }
    state.update(tiers_=[tier], tier_limits_=np.array([np.inf]), holdout_=None)
