"""One method on one cell of `imputation`: the form in which it sees the data, its tuning, and its answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.random import Generator

from kronbench.data.scaling import Scale, entry_scale, standardiser
from kronbench.experiments.base import Unsuited, require_feasible
from kronbench.experiments.tuning import Stopwatch, record, tune
from kronbench.experiments.uncertainty import own_draws, own_intervals
from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting
from kroncov.validation import hold_out, hold_out_table

VALIDATION_SHARE = 0.2  # of the training windows: the last ones, on which settings are judged


@dataclass(frozen=True)
class Filler:
    """`given` has `matrices` to fill. A method learns from them too, unless there is a `train` part."""

    method: Method
    given: xr.Dataset
    seed: int

    def run(self, rng: Generator) -> xr.Dataset:
        """The record of the fit, and its answers along `gap`. `rng` is the same for every method."""
        damaged = self.given["matrices"].values
        train = self.given.get("train", self.given["matrices"]).values
        hints = self._hints()
        inner = self._held_out(train, rng) if self.method.grid else (train, train, train)

        def validation_error(setting: Setting) -> float:
            learnt, filled, known = inner
            model, scale = self._fitted(setting, hints, learnt)
            fill = np.concatenate([adapters.fill(model, *piece) for piece in self._pieces(scale(filled))])
            gaps = self._gaps(filled)
            return float(np.nanmean((scale.at(gaps).undo(fill) - known[gaps]) ** 2))

        setting, tune_seconds = tune(self.method, validation_error)
        watch = Stopwatch()
        model, scale = self._fitted(setting, hints, train)
        pieces, scale = self._pieces(scale(damaged)), scale.at(self._gaps(damaged))
        if not self.method.entry.get("error_bars", True):
            fill = scale.undo(np.concatenate([adapters.fill(model, *piece) for piece in pieces]))
            return record(model, setting, watch.read(), tune_seconds).assign(fill=("gap", fill))
        fills, stds = zip(*(adapters.fill_with_deviation(model, *piece) for piece in pieces), strict=True)
        fill, std = np.concatenate(fills), None if stds[0] is None else np.concatenate(stds)
        result = record(model, setting, watch.read(), tune_seconds)
        answers = own_intervals(model, pieces, fill, std).assign(fill=("gap", fill))
        answers = answers.merge(own_draws(model, pieces, answers, std, self.seed)).map(scale.undo)
        return result.merge(answers if std is None else answers.assign(std=("gap", std * scale.unit)))

    @cached_property
    def _is_labelled(self) -> bool:
        """Whether it gets a field as a DataArray. Any other method gets its frames as a stack."""
        return "domain" in self.given and "field" in self.method.entry.get("takes", [])

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        """Of a sample. Windows are the samples of a method that takes no series."""
        shape = self.given["matrices"].shape[1:]
        return (
            (int(self.given["window"]), *shape)
            if "train" in self.given and self.method.refuses(shape)
            else shape
        )

    def _hints(self) -> dict[str, Any]:
        if not self._is_labelled:
            require_feasible(self.method, self._shape)
        hints: dict[str, Any] = {"period": int(self.given["period"]) or None}
        if "train" in self.given:
            hints["window_steps"] = int(self.given["window"])
        if "domain" in self.given:
            hints["domain"] = self.given["domain"].values
        if drivers := self.method.entry.get("drivers"):
            names = self.given["names"].values.tolist() if "names" in self.given else []
            if not set(drivers) <= set(names) or not self.given["in_own_units"]:
                raise Unsuited(
                    f"it needs the channels {', '.join(drivers)}, in their own units; "
                    f"methods.{self.method.name}.drivers names them"
                )
            hints["drivers"] = [names.index(name) for name in drivers]
        return hints

    def _fitted(self, setting: Setting, hints: dict[str, Any], train: np.ndarray) -> tuple[Any, Scale]:
        """A model, and the scale of its input, in which entries held out for tuning have no part."""
        scale = Scale()
        if self.given["standardised"]:
            scale = entry_scale(train)
        elif "domain" in self.given and not self._is_labelled:
            scale = standardiser(train)
        model = self.method.build(setting, self._shape, self.seed, **hints)
        return adapters.fit(model, self._arranged(scale(train))), scale

    def _gaps(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values) & (self.given["domain"].values if "domain" in self.given else True)

    def _arranged(self, values: np.ndarray) -> Any:
        if not self._is_labelled:
            return values.reshape(-1, *self._shape)
        ticks = {
            new: self.given[old].values for old, new in (("row", "y"), ("col", "x")) if old in self.given
        }
        times = self.given["times"].values.astype(self.given["times"].attrs["type"])
        return xr.DataArray(values, {"time": times, **ticks}, ("time", "y", "x"))

    def _pieces(self, values: np.ndarray) -> list[adapters.Piece]:
        """What is filled at one call, and its gaps: everything, or each window on its own."""
        parts = np.split(values, len(values) // int(self.given["window"]) if "train" in self.given else 1)
        pieces = ((self._arranged(part), self._gaps(part)) for part in parts)
        return [(part, gaps.reshape(part.shape)) for part, gaps in pieces if gaps.any()]

    def _held_out(self, train: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For tuning: what to learn from, what to fill, and the readings to score that on."""
        gaps, learnt = self._gaps(train), None
        if "train" in self.given and len(train) > (window := int(self.given["window"])):
            first = window * int((1 - VALIDATION_SHARE) * len(train) / window)
            learnt, train, gaps = train[:first], train[first:], gaps[first:]
        if train.ndim == 2:
            held = hold_out_table(gaps, rng, period=int(self.given["period"]) or None)
        else:
            borrowed = "domain" in self.given and len(train) > 1
            held = hold_out(gaps, rng, axes=(0,) if borrowed else None, observed=np.isfinite(train))
        inner, scored = np.where(held, np.nan, train), self.given.get("scored", xr.DataArray(True)).values
        known = np.where(scored, train, np.nan) if (held & scored).any() else train
        return inner if learnt is None else learnt, inner, known
