"""Any imputer of PyPOTS, such as SAITS or BRITS, on a series. It needs the optional pypots package."""

import inspect
from typing import Any, Self

import numpy as np
import pypots.imputation
import torch

from kronbench.data.scaling import entry_scale
from kronbench.errors import UserError, suggest
from kronbench.methods.loading import require_parameters

WINDOWS_OVER_A_STEP = 4  # so that each step is also seen near the middle of a window


class PyPOTS:
    """Standardise each channel, cut the series into overlapping windows, and average the model's fills.

    `model` names a class of `pypots.imputation`. It gets `options`, and `n_steps` and `n_features` from here.
    """

    def __init__(self, model: str = "SAITS", window: int = 36, random_state: int = 0, **options: Any) -> None:
        if model not in pypots.imputation.__all__:
            raise UserError(f"PyPOTS has no imputer '{model}'. {suggest(model, pypots.imputation.__all__)}")
        known = inspect.signature(getattr(pypots.imputation, model)).parameters
        require_parameters(f"PyPOTS's {model}", options, known)
        self.model = model
        self.window = window
        self.random_state = random_state
        self.options = options

    def fit(self, X: np.ndarray) -> Self:
        torch.manual_seed(self.random_state)
        self.means_, self.deviations_ = entry_scale(X)
        steps, cls = self._steps(X), getattr(pypots.imputation, self.model)
        implied = {"n_steps": steps.shape[1], "n_features": X.shape[1], "verbose": False}
        known = inspect.signature(cls).parameters
        self.model_ = cls(**{key: value for key, value in implied.items() if key in known} | self.options)
        self.model_.fit({"X": self._standardised(X)[steps]})
        return self

    def impute(self, X: np.ndarray) -> np.ndarray:
        steps, total = self._steps(X), np.zeros(X.shape)
        fills = np.asarray(self.model_.predict({"X": self._standardised(X)[steps]})["imputation"])
        if fills.ndim > steps.ndim + 1:  # a generative model gives several draws of each window
            fills = np.median(fills, axis=1)
        np.add.at(total, steps, fills)
        average = total / np.bincount(steps.ravel())[:, None]
        return np.where(np.isnan(X), self.means_ + self.deviations_ * average, X)

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.means_) / self.deviations_).astype(np.float32)

    def _steps(self, X: np.ndarray) -> np.ndarray:
        """The steps of each window. The last one ends with the series."""
        width = min(self.window, len(X))
        last, stride = len(X) - width, max(width // WINDOWS_OVER_A_STEP, 1)
        return np.append(np.arange(0, last, stride), last)[:, None] + np.arange(width)
