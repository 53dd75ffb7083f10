"""What it takes to fill matrices or a series with any of our models, new or saved."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import clone

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import listed
from kronbench.restore.request import Request
from kronbench.restore.suspects import named
from kronbench.store.models import load_model

LEVEL = 0.9
MODELS = {"adaptive": "AdaptiveKronecker", "bfcm": "BFCM", "series": "KroneckerSeries"}
FIT_OPTIONS = ("scale", "period", "circular", "false_alarm")


@dataclass
class Filling:
    """Each array has the data's shape."""

    values: np.ndarray
    std: np.ndarray
    low: np.ndarray  # of the interval at `LEVEL`
    high: np.ndarray
    scores: np.ndarray  # of the observed entries that were replaced; NaN elsewhere

    @classmethod
    def untouched(cls, damaged: np.ndarray) -> Self:
        std = np.where(np.isnan(damaged), np.nan, 0.0)
        return cls(damaged.copy(), std, damaged.copy(), damaged.copy(), np.full(damaged.shape, np.nan))

    @property
    def repaired(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Filling":
        return Filling(*map(function, vars(self).values()))

    def clip(self, low: Any, high: Any) -> None:
        self.values, self.low, self.high = (
            np.clip(part, low, high) for part in (self.values, self.low, self.high)
        )


def saved_model(request: Request) -> Any:
    """The model in the file that --model names. None if it names a kind of model."""
    name = request.model
    if name is None or name.lower() in MODELS:
        return None
    if not Path(name).exists():
        raise UserError(f"--model must be {listed(MODELS)}, or the file of a saved model. {name} is neither.")
    for option in FIT_OPTIONS:
        if getattr(request, option):
            raise UserError(
                f"A saved model keeps the settings that it was fitted with. "
                f"Leave --{option.replace('_', '-')} out."
            )
    model = load_model(name)
    if not hasattr(innermost(model), "sample_imputations"):
        raise UserError(
            f"{name} holds a {type(innermost(model)).__name__}, which gives no uncertainty. Use its impute."
        )
    if request.detect and not isinstance(model, kroncov.Robust):
        raise UserError(f"{name} cannot find bad entries. Save a model with --detect, or leave --model out.")
    return model


def innermost(model: Any) -> Any:
    """The model inside `Rescaled` and `Robust`."""
    return innermost(model.model) if hasattr(model, "model") else model


def without_robust(fitted: Any) -> Any:
    """The fitted model that fills, and knows the shape and channels of its data."""
    return fitted.model_ if isinstance(fitted, kroncov.Robust) else fitted


class Filler(ABC):
    """Fills one file's data."""

    model: Any
    fitted: Any  # after `fill`
    is_scaled = False
    channel_axis: int | None  # along which the entries have names, and perhaps units, of their own
    moves: tuple[int, ...] | None = None  # the axes along which gaps are moved to hold entries out

    def __init__(self, source: Source, request: Request, saved: Any) -> None:
        self.source, self.request, self.is_new = source, request, saved is None
        self.notes: list[str] = []
        self.limits: tuple[Any, Any] = source.file.limits
        self.ignored: Any = False  # the observed entries that no fill relies on
        self.trusted: Any = np.False_  # the channels whose readings are never doubted
        self.angles: Any = False  # which entries are directions in degrees

    @property
    def name(self) -> str:
        return type(innermost(self.model)).__name__

    @property
    def title(self) -> str:
        return self.name

    def check_savable(self) -> None:  # noqa: B027
        """Refuse before the fit, if it will give no single model."""

    def parts(self, wanted: np.ndarray, trial: bool) -> int:
        """The number of fits that it takes to fill these entries."""
        return 1

    def trial_area(self, wanted: np.ndarray) -> np.ndarray:
        """The gaps whose shape a trial should copy."""
        return wanted

    def _ignore_wild(self, damaged: np.ndarray, axis: int | None) -> None:
        """One entry far beyond all others, of its channel along `axis`, would outweigh them in the fit."""
        if np.any(self.ignored):
            self.notes.append(
                f"Wild entries, far beyond all the others: {named(self.source, self.ignored)}. "
                "No fill relies on them. They stay as they are; --detect replaces them."
            )

    @abstractmethod
    def fill(self, damaged: np.ndarray, wanted: np.ndarray, trial: bool, done: Callable[[], Any]) -> Filling:
        """`done` is called after each fit. A trial keeps no model, repairs nothing and gives no `std`."""

    def _apply(
        self, model: Any, X: Any, trial: bool, interval: bool = True, trusted: Any = np.False_
    ) -> tuple[Filling, Any]:
        """The filling of an array or a data frame, and the fitted model."""
        filling = Filling.untouched(np.array(X, float))
        detects = self.request.detect and not trial
        if self.is_new:
            rate = {"false_alarm": self.request.false_alarm} if self.request.false_alarm else {}
            model = (kroncov.Robust(clone(model), **rate) if detects else clone(model)).fit(X)
        plain = model
        if detects:  # the outliers become gaps, so that they get a deviation and an interval too
            scores = np.asarray(model.outlier_scores(X))
            flagged = (scores > model.threshold_) & ~trusted
            filling.scores[flagged] = scores[flagged]
            plain, X = model.model_, X + np.where(flagged, np.nan, 0)
        if trial:
            filling.values = np.array(plain.impute(X))
        else:
            filling.values, filling.std = map(np.array, plain.impute(X, return_std=True))
        if trial or interval:
            filling.low, filling.high = map(np.array, plain.impute_interval(X, LEVEL))
        return filling, model
