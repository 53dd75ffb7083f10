"""How well a method's error bars describe the errors that were made."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtr, ndtri

from kronbench.experiments.base import Score
from kronbench.methods import adapters

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
USUAL_LEVEL = 0.9


def gaussian_interval(fill: np.ndarray, std: np.ndarray, level: float) -> np.ndarray:
    """The ends of the central interval of this probability, as two rows."""
    return fill + np.outer([-1, 1], ndtri(0.5 + level / 2) * std)


def own_intervals(model: Any, matrices: np.ndarray, fill: np.ndarray, std: np.ndarray | None) -> xr.Dataset:
    """The model's `impute_interval` at every level, unless it only restates the deviations."""
    if not hasattr(model, "impute_interval"):
        return xr.Dataset()
    # Each call may cost a whole fill. A bound or a skew would show in the widest interval.
    widest = adapters.interval(model, matrices, LEVELS[-1])
    if std is not None and np.allclose(widest - fill, gaussian_interval(0 * fill, std, LEVELS[-1]), atol=0):
        return xr.Dataset()
    ends = [*(adapters.interval(model, matrices, level) for level in LEVELS[:-1]), widest]
    return xr.Dataset({"interval": (("level", "end", "gap"), np.stack(ends))}, {"level": list(LEVELS)})


def interval_of(result: xr.Dataset, level: float = USUAL_LEVEL) -> np.ndarray | None:
    """A fit's interval at each gap: the method's own, or else a Gaussian one from its deviations."""
    if "interval" in result:
        return result["interval"].sel(level=level).values
    return gaussian_interval(result["fill"].values, result["std"].values, level) if "std" in result else None


def crps(errors: np.ndarray, std: np.ndarray) -> float:
    """Continuous ranked probability score: the mean of e (2 Phi(e/s) - 1) + s (2 phi(e/s) - 1/sqrt(pi))."""
    z = errors / np.maximum(std, 1e-100)  # at s = 0 the score is the absolute error
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return float(np.mean(errors * (2 * ndtr(z) - 1) + std * (2 * density - 1 / np.sqrt(np.pi))))


def interval_scores(result: xr.Dataset, answers: np.ndarray, unit: Any = 1.0) -> list[Score]:
    """The scores of a fit whose every gap has an answer. CRPS is given in multiples of `unit`."""
    covered = {
        level: float(np.mean((ends[0] <= answers) & (answers <= ends[1])))
        for level in LEVELS
        if (ends := interval_of(result, level)) is not None
    }
    scores = [Score("coverage", covered[USUAL_LEVEL])] if covered else []
    if "std" in result:
        errors = result["fill"].values - answers
        scores.append(Score("crps", crps(errors / unit, result["std"].values / unit)))
    return scores + [Score("calibration", share, {"level": level}) for level, share in covered.items()]
