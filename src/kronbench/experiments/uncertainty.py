"""How well a method's error bars describe the errors that were made."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtr, ndtri

from kronbench.experiments.base import Score
from kronbench.methods import adapters

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
USUAL_LEVEL = 0.9
DRAWS = 8  # their CRPS has no bias at any number, and its noise averages out over the entries


def gaussian_interval(fill: np.ndarray, std: np.ndarray, level: float) -> np.ndarray:
    """The ends of the central interval of this probability, as two rows."""
    return fill + np.outer([-1, 1], ndtri(0.5 + level / 2) * std)


def own_intervals(
    model: Any, pieces: list[adapters.Piece], fill: np.ndarray, std: np.ndarray | None
) -> xr.Dataset:
    """The model's `impute_interval` at every level, unless it only restates the deviations."""
    if not hasattr(model, "impute_interval"):
        return xr.Dataset()

    def interval(level: float) -> np.ndarray:
        return np.hstack([adapters.interval(model, *piece, level) for piece in pieces])

    # Each call may cost a whole fill. A bound or a skew would show in the widest interval.
    widest = interval(LEVELS[-1])
    if std is not None and np.allclose(widest - fill, gaussian_interval(0 * fill, std, LEVELS[-1]), atol=0):
        return xr.Dataset()
    ends = [*map(interval, LEVELS[:-1]), widest]
    return xr.Dataset({"interval": (("level", "end", "gap"), np.stack(ends))}, {"level": list(LEVELS)})


def own_draws(
    model: Any, pieces: list[adapters.Piece], answers: xr.Dataset, std: np.ndarray | None, seed: int
) -> xr.Dataset:
    """The model's `sample_imputations`, unless its intervals have shown that its deviations say it all."""
    is_gaussian = std is not None and hasattr(model, "impute_interval") and "interval" not in answers
    if is_gaussian or not hasattr(model, "sample_imputations"):
        return xr.Dataset()
    draws = [adapters.draws(model, *piece, DRAWS, seed + index) for index, piece in enumerate(pieces)]
    return xr.Dataset({"draws": (("draw", "gap"), np.hstack(draws))})


def interval_of(result: xr.Dataset, level: float = USUAL_LEVEL) -> np.ndarray | None:
    """A fit's interval at each gap: the method's own, or else a Gaussian one from its deviations."""
    if "interval" in result:
        return result["interval"].sel(level=level).values
    return gaussian_interval(result["fill"].values, result["std"].values, level) if "std" in result else None


def gaussian_crps(errors: np.ndarray, std: np.ndarray) -> np.ndarray:
    """Continuous ranked probability score: e (2 Phi(e/s) - 1) + s (2 phi(e/s) - 1/sqrt(pi))."""
    z = errors / np.maximum(std, 1e-100)  # at s = 0 the score is the absolute error
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return errors * (2 * ndtr(z) - 1) + std * (2 * density - 1 / np.sqrt(np.pi))


def sample_crps(errors: np.ndarray) -> np.ndarray:
    """The same from the errors of m independent draws: mean |e_i| less half the mean |e_i - e_j|, i != j."""
    m = len(errors)
    return np.abs(errors).mean(axis=0) - (2 * np.arange(m) - m + 1) @ np.sort(errors, axis=0) / (m * (m - 1))


def crps_of(result: xr.Dataset, answers: np.ndarray) -> np.ndarray | None:
    """At each gap, from a fit's draws, or else from its deviations."""
    if "draws" in result:
        return sample_crps(result["draws"].values - answers)
    return gaussian_crps(result["fill"].values - answers, result["std"].values) if "std" in result else None


def interval_scores(result: xr.Dataset, answers: np.ndarray) -> list[Score]:
    """The scores of a fit whose every gap has an answer."""
    covered = {
        level: float(np.mean((ends[0] <= answers) & (answers <= ends[1])))
        for level in LEVELS
        if (ends := interval_of(result, level)) is not None
    }
    scores = [Score("coverage", covered[USUAL_LEVEL])] if covered else []
    return scores + [Score("calibration", share, {"level": level}) for level, share in covered.items()]
