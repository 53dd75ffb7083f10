"""One method's scores in one case."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from kronbench.report.statistics import ROUNDING, Estimate, bootstrapped, estimate


@dataclass(frozen=True)
class Sample:
    """One method's scores by split. `lost` counts the splits without one, by status.

    On a fixed mask there is one score, and `resampled` has its values on a bootstrap over so many `blocks`.
    """

    values: dict[int, float]
    lost: Counter[str]
    overlap: float = 0.0
    resampled: np.ndarray | None = None
    blocks: int = 0

    @property
    def mean(self) -> float:
        return fmean(self.values.values()) if self.values else np.nan

    @property
    def sd(self) -> float:
        sd = float(np.std(list(self.values.values()), ddof=1)) if len(self.values) > 1 else np.nan
        return 0.0 if sd <= ROUNDING * abs(self.mean) else sd

    @property
    def estimate(self) -> Estimate:
        if self.values and self.resampled is not None:
            return bootstrapped(self.mean, self.resampled, self.blocks)
        return estimate(list(self.values.values()), self.overlap)

    def on(self, splits: Collection[int]) -> Sample:
        return replace(self, values={split: value for split, value in self.values.items() if split in splits})

    def minus(self, other: Sample) -> Estimate:
        """The paired difference, over the splits that both finished."""
        shared = sorted(self.values.keys() & other.values.keys())
        differences = _less(*(np.array([each.values[split] for split in shared]) for each in (self, other)))
        if shared and self.resampled is not None and other.resampled is not None:
            return bootstrapped(fmean(differences), _less(self.resampled, other.resampled), self.blocks)
        return estimate(differences, max(self.overlap, other.overlap))


def _less(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """A difference that is only rounding is none: it could be steady enough to pass a test."""
    return np.where(np.isclose(ours, theirs, rtol=ROUNDING, atol=0), 0, ours - theirs)
