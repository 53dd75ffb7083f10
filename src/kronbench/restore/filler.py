"""What it takes to fill a file's array with any of our models, new or saved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from sklearn.base import clone

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import listed
from kronbench.restore.gaps import Gaps
from kronbench.restore.request import Request
from kronbench.store.models import load_model
from kroncov.trust import Finding, collecting
from kroncov.validation import LEVEL, HoldOut, hold_out

MODELS = {
    "adaptive": "AdaptiveKronecker",
    "bfcm": "BFCM",
    "series": "KroneckerSeries",
    "field": "KroneckerField",
}
FIT_OPTIONS = ("scale", "period", "circular", "no_circular", "false_alarm")
# For a model that holds out nothing itself: enough entries for an RMSE within about a tenth, and a share of
# the readings beyond which the check would be a harder task than the real one.
LEAST_HELD, MOST_HELD = 300, 0.1


@dataclass
class Filling:
    """Each array has the data's shape."""

    values: np.ndarray
    std: np.ndarray
    low: np.ndarray  # of the interval at `LEVEL`
    high: np.ndarray
    scores: np.ndarray  # of the observed entries that were replaced; NaN elsewhere
    possible_events: np.ndarray  # the readings that are as strange, but are left because they may be real

    @property
    def repaired(self) -> np.ndarray:
        return ~np.isnan(self.scores)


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
    if request.detect and not isinstance(model, kroncov.Robust | kroncov.KroneckerField):
        raise UserError(f"{name} cannot find bad entries. Save a model with --detect, or leave --model out.")
    return model


def innermost(model: Any) -> Any:
    """The model inside `Rescaled` and `Robust`."""
    return innermost(model.model) if hasattr(model, "model") else model


def without_robust(fitted: Any) -> Any:
    """The fitted model that fills, and knows the shape and channels of its data."""
    return fitted.model_ if isinstance(fitted, kroncov.Robust) else fitted


class Filler(ABC):
    """A subclass sets `model`, which is fitted unless it was saved, and says how its data is shown."""

    model: Any
    along: Sequence[int]  # the axes along which a baseline may run
    channel_axis: int | None = None  # along which the entries have names, and perhaps units, of their own
    has_one_unit = True

    def __init__(self, source: Source, request: Request, gaps: Gaps, saved: Any) -> None:
        self.source, self.request, self.gaps, self.is_new = source, request, gaps, saved is None
        self.notes: list[str] = []
        self.limits: tuple[Any, Any] = source.file.limits
        self.trusted: Any = np.False_  # the channels whose readings --detect leaves alone
        self.shown = gaps.damaged  # what the fills rest on

    @property
    def name(self) -> str:
        return type(innermost(self.model)).__name__

    @property
    def title(self) -> str:
        return self.name

    @abstractmethod
    def draw(self, filling: Filling, changed: np.ndarray, path: Path) -> None:
        """Save the picture."""

    def labelled(self, values: np.ndarray) -> xr.DataArray:
        """Values of the data's shape as the model takes them, with all that the file says of them."""
        return self.source.array.copy(data=values).assign_attrs(
            {"modulo": 0} if self.request.no_circular else {}
        )

    def arranged(self, answer: Any, elsewhere: Any = np.nan) -> np.ndarray:
        """The reverse of `labelled`. Entries that the model does not see are `elsewhere`."""
        return np.asarray(answer)

    def placed(self, places: np.ndarray) -> np.ndarray:
        """(entries, axes) places in the model's array, as places in the data."""
        shape = self.shown.shape
        flat = self.labelled(np.arange(self.shown.size).reshape(shape)).to_numpy()[tuple(places.T)]
        return np.transpose(np.unravel_index(flat, shape))

    def screen(self) -> list[Finding]:
        """What a new model will find before it is fitted."""
        return list(self.model.screen(self.labelled(self.shown)))

    def fill(self, advance: Callable[[float], Any]) -> Filling:
        """Fit `model`, if it is new. `advance` is told the share that is done, by a model that knows it."""
        X, scores, events = (
            self.labelled(self.shown),
            np.full(self.shown.shape, np.nan),
            np.zeros_like(self.gaps.wanted),
        )
        if self.is_new and self.request.detect:
            rate = {"false_alarm": self.request.false_alarm} if self.request.false_alarm else {}
            self.model = kroncov.Robust(self.model, **rate).fit(X)
        elif self.is_new and "progress" in self.model.get_params():
            self.model.set_params(progress=advance).fit(X).set_params(progress=False)
        elif self.is_new:
            self.model.fit(X)
        if self.request.detect:  # the outliers become gaps, so that they get a deviation and an interval too
            scores = self.arranged(self.model.outlier_scores(X))
            scores = np.where((scores > self.model.threshold_) & ~self.trusted, scores, np.nan)
            events = self.arranged(self.model.possible_events(X), False) & ~self.trusted
            self.shown = np.where(np.isnan(scores), self.shown, np.nan)
            X = self.labelled(self.shown)
        model = without_robust(self.model) if self.request.detect else self.model
        values, std = map(self.arranged, model.impute(X, return_std=True))
        low, high = values, values
        if self.source.is_series or self.source.file.layers_suffix:
            low, high = map(self.arranged, model.impute_interval(X, LEVEL))
        values, low, high = (self._limited(each) for each in (values, low, high))
        return Filling(values, std, low, high, scores, events)

    def draws(self) -> Iterator[np.ndarray]:
        X, count = self.labelled(self.shown), self.request.draws
        for draw in (
            without_robust(self.model).sample_imputations(X, count, self.request.seed) if count else ()
        ):
            yield self._limited(self.arranged(draw))

    def holdout(self, readings: np.ndarray) -> HoldOut | None:
        """The fit's own held-out entries, with places in the data; or else some of the `readings` now."""
        model, wanted = without_robust(self.model), self.gaps.wanted
        if not wanted.any():
            return None
        own = getattr(model, "holdout_", None) if self.is_new else None
        if own and not getattr(model.screen_, "is_layered", False):
            return HoldOut(**vars(own) | {"places": self.placed(own.places)})
        held = self._held(readings, np.random.default_rng(self.request.seed))
        if not held.any():
            return None
        X = self.labelled(np.where(held, np.nan, self.shown))
        with collecting():  # of data that the user does not have
            model = clone(model).fit(X) if self.is_new else model
            answers = model.impute(X), *model.impute_interval(X, LEVEL)
        fill, low, high = (self._limited(self.arranged(each))[held] for each in answers)
        return HoldOut(np.argwhere(held), self.shown[held], fill, low, high, np.zeros(len(fill), dtype=int))

    @property
    def turns(self) -> np.ndarray:
        """The full turn of each entry that the model takes as an angle, and 0 elsewhere."""
        turns = [each.turn for each in without_robust(self.model).screen_.quantities]
        shape = [len(turns) if axis == self.channel_axis else 1 for axis in range(self.shown.ndim)]
        return np.reshape(turns, shape)

    def _held(self, readings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return hold_out(self.gaps.wanted, rng, most=MOST_HELD, least=LEAST_HELD, observed=readings)

    def _limited(self, values: np.ndarray) -> np.ndarray:
        """A saved model, or one without bounds of its own, knows nothing of --bounds."""
        return np.clip(values, *self.limits)
