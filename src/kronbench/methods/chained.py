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
        return self

    def impute(self, X: np.ndarray) -> np.ndarray:
        means, deviations = entry_scale(X)
        standard = (X - means) / deviations
        low, high = np.nan_to_num(standard).min(axis=0), np.nan_to_num(standard).max(axis=0)
        varying = low < high  # the others keep their mean
        imputer = IterativeImputer(
            max_iter=self.max_iter,
            min_value=low[varying],
            max_value=high[varying],
            random_state=self.random_state,
        )
        filled = np.zeros(X.shape)
        if varying.any():
            filled[:, varying] = imputer.fit_transform(standard[:, varying])
        return np.where(np.isnan(X), means + deviations * filled, X)
