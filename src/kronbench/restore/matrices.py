"""Filling a stack of matrices. Colours, bands and other axes go to the model as axes."""

from collections.abc import Callable
from typing import Any

import numpy as np

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import sides
from kronbench.restore.filling import MODELS, Filler, Filling, innermost, without_robust
from kronbench.restore.request import Request

MAX_SIDE = 8192  # a model holds, and factors, a covariance of side x side
UNEVEN = 20  # a ratio of deviations that suggests different units
SCALED_AXES = {"rows": 0, "cols": 1, "channels": -1}  # of a sample


def new_model(name: str, scale: str | None, seed: int) -> Any:
    model = getattr(kroncov, MODELS[name.lower()])(random_state=seed)
    return kroncov.Rescaled(model, by=-1 if scale == "channels" else scale) if scale else model


class MatrixFiller(Filler):
    def __init__(self, source: Source, request: Request, saved: Any, damaged: np.ndarray) -> None:
        super().__init__(source, request, saved)
        self.model = saved or new_model(request.model or "adaptive", request.scale, request.seed)
        if self.name == MODELS["series"]:
            raise UserError(
                f"{request.model} is a model of a series, but {source.path} is read as matrices. "
                "Leave --shape out for a table with times, or pass --time-axis."
            )
        shape = source.array.shape[1:]
        if max(shape) > MAX_SIDE:
            raise UserError(
                f"{source.path}: {sides(shape)} is past the limit of {MAX_SIDE} a side. Restore it in parts."
            )
        fitted_shape = without_robust(saved).shape_ if saved else shape
        # The first release fitted a colour image as one matrix, with its channels side by side.
        self.side_by_side = source.is_colour and fitted_shape == (shape[0], shape[1] * shape[2])
        if fitted_shape != shape and not self.side_by_side:
            raise UserError(
                f"{source.path} holds matrices of {sides(shape)}, but the saved model was fitted to "
                f"{sides(fitted_shape)}. Leave --model out to fit a new one."
            )
        if request.bounds:
            self.limits = max(self.limits[0], request.bounds[0]), min(self.limits[1], request.bounds[1])
            if not saved and "bounds" in innermost(self.model).get_params():
                innermost(self.model).set_params(bounds=self.limits)

        settings = self.model.get_params()  # of `Rescaled`, which may lie inside `Robust`
        self.scaled_by: Any = settings.get("by", settings.get("model__by"))
        self.channel_axis = None
        self.is_scaled = self.scaled_by is not None
        if self.scaled_by is not None:
            self.channel_axis = 1 + SCALED_AXES.get(self.scaled_by, self.scaled_by) % len(shape)
        elif "channel" in source.array.dims or (source.array.shape[0] == 1 and "col" in source.data.coords):
            self.channel_axis = len(shape)
        self._ignore_wild(damaged, self.channel_axis if self.is_scaled else None)
        if self.is_new and not self.is_scaled:
            self._suggest_scaling(np.where(self.ignored, np.nan, damaged))

    @property
    def title(self) -> str:
        by = "channels" if self.scaled_by == -1 else self.scaled_by
        return f"{self.name}, scaled by {by}" if self.is_scaled else self.name

    def _suggest_scaling(self, damaged: np.ndarray) -> None:
        names = (
            ["channels"] if damaged.ndim > 3 else [] if self.source.file.has_one_unit else ["rows", "cols"]
        )
        for name in names:
            others = tuple(np.delete(range(damaged.ndim), 1 + SCALED_AXES[name] % (damaged.ndim - 1)))
            spread = np.ma.masked_invalid(damaged).std(axis=others).compressed()
            if spread.max(initial=0) > UNEVEN * spread.min(where=spread > 0, initial=np.inf):
                self.notes.append(
                    f"The {name} differ widely in spread. If they are in different units, pass --scale "
                    f"{name}."
                )

    def fill(self, damaged: np.ndarray, wanted: np.ndarray, trial: bool, done: Callable[[], Any]) -> Filling:
        damaged = np.where(self.ignored, np.nan, damaged)
        given = np.concatenate(np.moveaxis(damaged, -1, 0), axis=2) if self.side_by_side else damaged
        filling, model = self._apply(self.model, given, trial, interval=bool(self.source.file.layers_suffix))
        if not trial:
            self.fitted = model
        if self.side_by_side:
            filling = filling.map(lambda part: np.stack(np.split(part, damaged.shape[-1], axis=2), axis=-1))
        done()
        return filling
