"""Each metric once: its function, label, unit and direction.

A metric with a `function` scores a fill, from the true readings and the filled ones in the data's own units.
The others are computed by their experiment, and are listed here for the report to word them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import floor, isfinite, log10
from typing import Any

import numpy as np

DASH = "\N{EN DASH}"
OWN_UNITS = "data units"
LOWER, NEITHER, HIGHER = -1, 0, 1


@dataclass(frozen=True)
class Metric:
    """`sign` says which way is better. A `percent` metric is stored as a fraction, and shown in percent."""

    label: str
    unit: str = ""
    sign: int = LOWER
    percent: bool = False
    function: Callable[..., float] | None = None

    @classmethod
    def from_config(cls, name: str, entry: Mapping[str, Any]) -> Metric:
        """A user's metric as the report words it. Only the stage that scores loads its function."""
        sign = HIGHER if entry.get("better") == "higher" else LOWER
        return cls(entry.get("label", name), entry.get("unit", ""), sign)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1

    def format(self, value: float, like: float | None = None, signed: bool = False) -> str:
        """Three significant digits, or as many decimals as the number `like` would get.

        A percentage has a decimal and two digits at least. Only zero prints as zero.
        """
        if not isfinite(value):
            return DASH
        value, size = value * self.scale, abs(value if like is None else like) * self.scale
        digits, fewest = (2, 1) if self.percent else (3, 0)
        decimals = max(fewest, digits - 1 - floor(log10(size))) if size else fewest or digits
        spec = ".3g" if size >= 1e5 or decimals > 6 else f".{decimals}f"
        if value and not float(format(value, spec)):
            spec = ".1g"
        return format(value, "+" * signed + "z" + spec).replace("-", "\N{MINUS SIGN}")


def mae(truth: np.ndarray, fill: np.ndarray) -> float:
    return float(np.mean(np.abs(fill - truth)))


def rmse(truth: np.ndarray, fill: np.ndarray) -> float:
    return float(np.sqrt(np.mean((fill - truth) ** 2)))


def mape(truth: np.ndarray, fill: np.ndarray) -> float:
    """The mean of |fill - truth| / |truth|, as a fraction, over the readings that are not zero."""
    usable = truth != 0
    return float(np.mean(np.abs(fill[usable] / truth[usable] - 1))) if usable.any() else np.nan


def favours_higher(function: Callable[..., float]) -> bool:
    """Whether a perfect fill of made-up readings outscores both one that runs high and one that runs low."""
    truth = np.arange(50.0, 100.0)
    errors = np.random.default_rng(0).uniform(0, 40, len(truth))
    try:
        perfect, high, low = (float(function(truth.copy(), truth + sign * errors)) for sign in (0, 1, -1))
    except Exception:  # it needs more, such as `where` or readings of its own kind
        return False
    return perfect > max(high, low)


def _percent(label: str, sign: int = LOWER, unit: str = "%") -> Metric:
    return Metric(label, unit, sign, percent=True)


METRICS = {
    # Imputation
    "mse": Metric("mean squared error", "scaled units"),
    "mae": Metric("MAE", OWN_UNITS, function=mae),
    "rmse": Metric("RMSE", OWN_UNITS, function=rmse),
    "mape": Metric("MAPE", "%", percent=True, function=mape),
    "rmse_at_gap": Metric("RMSE", OWN_UNITS),
    "crps": Metric("CRPS", "scaled units"),
    "coverage": _percent("coverage of 90% intervals", NEITHER),
    "calibration": _percent("covered less nominal", NEITHER, "points"),
    # Detection
    "average_precision": Metric("average precision", sign=HIGHER),
    "repair_mse": Metric("squared error after repair", "share of that before"),
    "events_erased": _percent("real events erased"),
    "false_alarms": _percent("clean entries changed"),
    # Classification
    "error": _percent("error"),
    "error_best_rank": _percent("error at the best rank on the test set"),
    "error_at_rank": _percent("test error"),
    "accuracy": _percent("accuracy", HIGHER),
    "accuracy_at_rank": _percent("test accuracy", HIGHER),
    # Structure
    "log_likelihood": Metric("held-out log-likelihood", "nats an entry", HIGHER),
    "factor_error": Metric("relative error", "Frobenius norm"),
    "kl_divergence": Metric("KL divergence", "nats an entry"),
    "frobenius_error": Metric("relative error of the covariance", "Frobenius norm"),
    "edge_f1": Metric("edge F1", sign=HIGHER),
    # Cost
    "cpu_seconds": Metric("CPU time", "s"),
}
FILL_METRICS = ["mse", "crps", *(name for name, metric in METRICS.items() if metric.function)]

# Rows of scores.csv that describe a cell and rank nothing.
BOOKKEEPING = [
    "fit_seconds",
    "tune_seconds",
    "converged",
    "threads",
    "n_train",
    "n_test",
    "overlap",
    "blocks",
]
