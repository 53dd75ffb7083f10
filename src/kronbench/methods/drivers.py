"""Rivals that fill a channel from the channels that drive it, as the weather drives a flux."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from kronbench.data.scaling import entry_means
from kronbench.methods.series import Transductive

NARROWEST_LIGHT = 20  # W/m2: in the dark, the tolerance of the radiation shrinks to this
FEWEST_ALIKE = 2
# What must be alike (all the drivers, the light alone, or the hour of the day), and within how many days.
LOOK_UPS = [
    *[("all", 7), ("all", 14), ("light", 7), ("hour", 0), ("hour", 1), ("hour", 2)],
    *(("all", days) for days in range(21, 71, 7)),
    *(("light", days) for days in range(14, 71, 7)),
    *(("hour", days) for days in range(7, 211, 7)),
]


class MarginalDistributionSampling:
    """Reichstein et al. (2005): fill a gap with the mean of the nearby readings under like weather.

    `drivers` are the positions of the radiation and of the other weather channels, and `tolerances` say how
    far each may differ. The first of `LOOK_UPS`, in REddyProc's order, that finds enough readings gives the
    fill, and their deviation gives its own. `period` is the number of steps in a day.
    """

    def __init__(
        self, drivers: Sequence[int] = (0, 1, 2), tolerances: Sequence[float] = (50, 5, 2.5), period: int = 48
    ) -> None:
        self.drivers = drivers
        self.tolerances = tolerances
        self.period = period

    def fit(self, X: np.ndarray) -> Self:
        return self

    def impute(self, X: np.ndarray, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        weather, gaps, means = X[:, list(self.drivers)], np.isnan(X), entry_means(X)
        filled, std = np.where(gaps, means, X), gaps * np.sqrt(entry_means((X - means) ** 2))
        for step in np.flatnonzero(gaps.any(axis=1)).tolist():
            waiting = np.flatnonzero(gaps[step] & ~gaps.all(axis=0))
            for kind, days in LOOK_UPS:
                alike = X[self._alike(weather, step, kind, days)][:, waiting]
                if (found := np.isfinite(alike).sum(axis=0) >= FEWEST_ALIKE).any():
                    filled[step, waiting[found]] = np.nanmean(alike[:, found], axis=0)
                    std[step, waiting[found]] = np.nanstd(alike[:, found], axis=0, ddof=1)
                if not len(waiting := waiting[~found]):
                    break
        return (filled, std) if return_std else filled

    def _alike(self, weather: np.ndarray, step: int, kind: str, days: int) -> np.ndarray:
        if kind == "hour":
            hour = self.period // 24
            near = (
                step + self.period * np.arange(-days, days + 1)[:, None] + np.arange(-hour, hour + 1)
            ).ravel()
            return near[(near >= 0) & (near < len(weather))]
        first, tolerances = max(step - days * self.period + 1, 0), np.array(self.tolerances, dtype=float)
        tolerances[0] = np.clip(weather[step, 0], min(NARROWEST_LIGHT, tolerances[0]), tolerances[0])
        close = np.abs(weather[first : step + days * self.period] - weather[step]) < tolerances
        return first + np.flatnonzero(close.all(axis=1) if kind == "all" else close[:, 0])


class BoostedTrees(Transductive):
    """Regress each channel on the others, the phase and the step, by scikit-learn's boosted trees.

    A channel that fails together with this one would be the best predictor, and of no use in the gaps. So
    one is left out if, in the gaps, it keeps less of its readings than `present` times what the best keeps.
    """

    def __init__(self, period: int | None = None, present: float = 0.75, random_state: int = 0) -> None:
        self.period = period
        self.present = present
        self.random_state = random_state

    def _filled(self, X: np.ndarray) -> np.ndarray:
        gaps, steps = np.isnan(X), np.arange(len(X))
        filled = np.where(gaps, entry_means(X), X)
        for channel in np.flatnonzero(gaps.any(axis=0) & ((~gaps).sum(axis=0) > 1)):
            lost = gaps[:, channel]
            kept = (~gaps[lost]).mean(axis=0) / np.maximum((~gaps[~lost]).mean(axis=0), 1 / len(X))
            useful = (kept > self.present * min(kept.max(), 1)) & (~gaps[~lost]).any(axis=0)
            features = np.c_[X[:, useful], steps % (self.period or 1), steps]
            trees = HistGradientBoostingRegressor(random_state=self.random_state)
            filled[lost, channel] = trees.fit(features[~lost], X[~lost, channel]).predict(features[lost])
        return filled
