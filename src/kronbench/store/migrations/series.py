"""A KroneckerSeries of format 2, whose seven parts become today's with the numbers that they had learned.

Its forecasts and their scale stay as they are, so the table of its fit gets the same fills.
"""

import numpy as np

from kroncov.typing import State

LEARNED = ("period", "windows", "taps", "near_taps", "covariance", "sizes")


def from_version_2(name: str, params: State, state: State) -> None:
    if name == "KroneckerSeries":
        state["ensembles_"] = [_ensemble(old, state["period_"]) for old in state["ensembles_"]]
        state["holdout_"] = None


def _ensemble(old: State, period: int | None) -> State:
    zeros, parts = np.zeros(len(old["scale"]["power"])), {}
    weights: State = {}
    # The blend's mean weights, moved by each channel's own offsets.
    shares = np.array([old["weights"][name] for name in old["parts"]]) * np.exp(old["blend"]["offsets"])
    for (name, part), share in zip(old["parts"].items(), shares.T / shares.sum(axis=1), strict=True):
        today = {"separable": "dynamics 2", "drift": "dynamics"}.get(name, name)
        weights[today] = weights.get(today, 0) + np.array([share, share])
        if name == "regression":
            parts["start"] = {"slopes": part["slopes"], "memory": part["memory"]}
            parts[name] = {"period": None, "networks": [None] * len(zeros)}
        elif name == "spectrum":
            parts[name] = {key: part[key] for key in ("patterns", "power", "edges", "coherence")}
        elif name == "seasons":
            parts[name] = {
                "period": period,
                "independent": False,
                "bases": part["bases"],
                "usual": part["usual_day"],
            }
        elif name != "drift":
            kin, usual = 0.75 * part["kin"] + 0.25 * np.eye(len(zeros)), part.get("usual", zeros[None])
            parts[today] = {key: part[key] for key in LEARNED} | {
                "cyclic": "usual" in part,
                "kin": kin,
                "usual": usual,
            }
    steady = {"level": zeros, "slope": zeros, "size": zeros + 1, "diffusion": zeros, "shared": np.diag(zeros)}
    return {
        "period": period,
        "scale": old["scale"] | {"floor": zeros + np.nan},
        "trend": steady | {"scatter": zeros, "block": 1, "span": 1},
        "parts": parts,
        "weights": weights,
        "calibration": _calibration(**old["calibration"]),
        "least": zeros,
        "largest": zeros + np.inf,
        "censoring": np.array([zeros - np.inf, zeros + 1]),
        "coherence": np.array([zeros, zeros]),
    }


def _calibration(terms: State, slopes: np.ndarray, factors: np.ndarray, quantiles: np.ndarray) -> State:
    """Its slopes were on standardised traits."""
    raw = slopes[1:] / terms["scale"]
    offsets = np.log(factors) + slopes[0] - terms["centre"] @ raw
    return {
        "low": terms["low"],
        "high": terms["high"],
        "slopes": raw,
        "offsets": offsets,
        "quantiles": quantiles,
    }
