"""Saved models of format 1, rewritten as format 2. A node is a piece of the JSON tree of `store.models`.

Version 1 mirrored each model's attributes, with the private dataclasses that they held.
"""

from typing import Any

Node = Any

# The lists that replace pairs of attributes, such as `row_covariance_` and `col_covariance_`.
ONE_FOR_EACH_AXIS = {
    "kroncov.BFCM": {"covariances_": "covariance_", "precisions_": "precision_"},
    "kroncov.MatrixGP": {"covariances_": "covariance_", "coordinates_": "coordinates_"},
}
# What version 1 had fixed in its code, and version 2 keeps in the state.
LOCAL_SCALES_OF_VERSION_1 = {"rounds": 2, "steps": 3}
FILL_ERROR_OF_VERSION_1 = 1e-5


def model_from_version_1(node: Node) -> Node:
    match node:
        case {"estimator": name, "params": params, "state": state}:
            params, state = _each(params), _each(state)
            if name == "kroncov.AdaptiveKronecker" and state:
                state = _adaptive(state)
            for together, stem in ONE_FOR_EACH_AXIS.get(name, {}).items() if state else ():
                state[together] = [state.pop(f"row_{stem}"), state.pop(f"col_{stem}")]
            return {"estimator": name, "params": params, "state": state}
        case {"dataclass": "kroncov.gaussian.distribution.KroneckerGaussian", "fields": fields}:
            basis = fields["basis"]["fields"]
            kept = {name: fields[name] for name in ("mean", "spectrum", "factors")}
            return {"dict": kept | {"bases": {"tuple": [basis["rows"], basis["cols"]]}}}
    return node


def _each(named: dict[str, Node]) -> dict[str, Node]:
    return {name: model_from_version_1(node) for name, node in named.items()}


def _adaptive(state: dict[str, Node]) -> dict[str, Node]:
    """`departures_` held the Gaussians, the names of the parts in use, and the low-rank part's loadings."""
    departures = state.pop("departures_")["fields"]
    gaussians = _each({name: departures[name] for name in ("base", "learned", "cosine") if departures[name]})
    settings = {"low_rank": departures["low_rank"] and departures["low_rank"]["fields"]}
    settings |= dict.fromkeys(["scales", "cosine_scales"], LOCAL_SCALES_OF_VERSION_1)
    used = departures["used"]["tuple"]
    if "cosine_scales" in used:  # it brought `cosine` with it
        used = sorted({*used, "cosine"})
    corrections = {name: {"dict": settings.get(name, {})} for name in used}
    state["fill_error_"] = FILL_ERROR_OF_VERSION_1
    return state | {"gaussians_": {"dict": gaussians}, "corrections_": {"dict": corrections}}
