"""scikit-learn's IterativeImputer at full strength."""

from typing import Self

import numpy as np
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from kronbench.data.scaling import entry_scale


class ChainedRegressions:
    """Regress each standardised channel on all the others in turn, with fills inside its range.

    Without that bound, channels that are seldom seen together drive one another far out.
    """

    def __init__(self, max_iter: int = 10, random_state: int = 0) -> None:
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: np.ndarray) -> Self:
        self.scale_ = entry_scale(X)
        standard = self.scale_(X)
        low, high = np.nan_to_num(standard).min(axis=0), np.nan_to_num(standard).max(axis=0)
        self.varying_ = varying = low < high  # the others keep their mean
        self.imputer_ = IterativeImputer(
            max_iter=self.max_iter,
            min_value=low[varying],
            max_value=high[varying],
            random_state=self.random_state,
        )
        if varying.any():
            self.imputer_.fit(standard[:, varying])
        return self

    def impute(self, X: np.ndarray) -> np.ndarray:
        filled = np.zeros(X.shape)
        if self.varying_.any():
            filled[:, self.varying_] = self.imputer_.transform(self.scale_(X)[:, self.varying_])
        return np.where(np.isnan(X), self.scale_.undo(filled), X)
