"""Any imputer of PyPOTS, such as SAITS or BRITS, on a series. It needs the optional pypots package."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pypots.imputation
import torch
from sklearn.utils.metaestimators import available_if

from kronbench.data.scaling import entry_scale
from kronbench.errors import UserError, suggest
from kronbench.methods.loading import require_parameters
from kronbench.methods.series import below

WINDOWS_OVER_A_STEP = 4  # so that each step is also seen near the middle of a window
# TRMF joins its windows end to end and learns factors for those very steps, so it is trained on the very
# series that it fills, in two halves. GPVAE's "draws" are copies of its decoder's mean, and so are none.
OF_ONE_SERIES, GENERATIVE = {"TRMF"}, {"CSDI"}


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """PyPOTS draws from the global generators of PyTorch and NumPy. Both are put back afterwards."""
    state = np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002


class PyPOTS:
    """Standardise each channel, cut the series into overlapping windows, and average the model's fills.

    `model` names a class of `pypots.imputation`. It gets `options`, and `n_steps` and `n_features` from here.
    A generative model fills a window with the median of `draws` draws. `window_steps` is the length of the
    tables that it will fill, if they are short: a network fills only windows as long as those that it learnt.
    """

    def __init__(
        self,
        model: str = "SAITS",
        window: int = 36,
        draws: int = 20,
        random_state: int = 0,
        window_steps: int | None = None,
        **options: Any,
    ) -> None:
        if model not in pypots.imputation.__all__:
            raise UserError(f"PyPOTS has no imputer '{model}'. {suggest(model, pypots.imputation.__all__)}")
        self.model = model
        self.window = min(window, window_steps or window)
        self.draws = draws
        self.random_state = random_state
        self.options = options
        require_parameters(f"PyPOTS's {model}", options, inspect.signature(self._class).parameters)

    @property
    def _class(self) -> Any:
        return getattr(pypots.imputation, self.model)

    def _is_generative(self) -> bool:
        return self.model in GENERATIVE

    def fit(self, X: np.ndarray) -> Self:
        self.scale_, self.learnt_ = entry_scale(X), X
        self.model_ = None if self.model in OF_ONE_SERIES else self._trained(X)
        return self

    def impute(self, X: np.ndarray) -> np.ndarray:
        table = below(self.learnt_, X) if self.model in OF_ONE_SERIES else X
        steps, total = self._steps(table), np.zeros(table.shape)
        np.add.at(total, steps, np.median(self._predict(table, self.draws), axis=1))
        means = total / np.bincount(steps.ravel())[:, None]
        return np.where(np.isnan(X), self.scale_.undo(means[-len(X) :]), X)

    @available_if(_is_generative)
    def sample_imputations(self, X: np.ndarray, n_draws: int) -> np.ndarray:
        """Each step comes from the window whose middle is nearest: an average would narrow the draws."""
        steps, every = self._steps(X), np.arange(len(X))
        middles = steps.mean(axis=1)
        nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, every)
        draws = self._predict(X, n_draws).swapaxes(0, 1)[:, nearest, every - steps[nearest, 0]]
        return np.where(np.isnan(X), self.scale_.undo(draws), X)

    def _trained(self, X: np.ndarray) -> Any:
        implied = {"n_steps": self._steps(X).shape[1], "n_features": X.shape[1], "verbose": False}
        known = inspect.signature(self._class).parameters
        with _seeded(self.random_state):
            model = self._class(**{key: implied[key] for key in implied.keys() & known} | self.options)
            model.fit(self._windows(X))
        return model

    def _predict(self, X: np.ndarray, draws: int) -> np.ndarray:
        """(window, draw, step, channel), with one draw from a model that is not generative."""
        model, windows = self.model_ or self._trained(X), self._windows(X)
        with _seeded(self.random_state):
            answer = model.predict(windows, **({"n_sampling_times": draws} if self._is_generative() else {}))
        return np.reshape(answer["imputation"], (len(windows["X"]), -1, *windows["X"].shape[1:]))

    def _windows(self, X: np.ndarray) -> dict[str, np.ndarray]:
        return {"X": self.scale_(X).astype(np.float32)[self._steps(X)]}

    def _steps(self, X: np.ndarray) -> np.ndarray:
        """The steps of each window. The last one ends with the series."""
        if self.model in OF_ONE_SERIES:
            return np.arange(len(X) + len(X) % 2).clip(max=len(X) - 1).reshape(2, -1)
        width = min(self.window, len(X))
        last, stride = len(X) - width, max(width // WINDOWS_OVER_A_STEP, 1)
        return np.append(np.arange(0, last, stride), last)[:, None] + np.arange(width)
