"""Filling a stack of matrices. Colours, bands and other axes go to the model as axes."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.formats.guards import sides
from kronbench.restore.filler import MODELS, Filler, Filling, innermost, without_robust
from kronbench.restore.gaps import Gaps
from kronbench.restore.picture import save_comparison
from kronbench.restore.request import Request

MAX_SIDE = 8192  # a model holds, and factors, a covariance of side x side
SCALED_AXES = {"rows": 0, "cols": 1, "channels": -1}  # of a sample


def new_model(name: str, scale: str | None, seed: int) -> Any:
    model = getattr(kroncov, MODELS[name.lower()])(random_state=seed)
    return kroncov.Rescaled(model, by=-1 if scale == "channels" else scale) if scale else model


class MatrixFiller(Filler):
    def __init__(self, source: Source, request: Request, gaps: Gaps, saved: Any) -> None:
        super().__init__(source, request, gaps, saved)
        scale = request.scale or ("cols" if source.data.attrs.get("units_along") == "col" else None)
        self.model = saved or new_model(request.model or "adaptive", scale, request.seed)
        if self.name in (MODELS["series"], MODELS["field"]):
            raise UserError(
                f"{request.model} is a model of data in time, but {source.path} is read as matrices. "
                "Leave --shape out for a table with times, or pass --time-axis."
            )
        shape = source.array.shape[1:]
        if max(shape) > MAX_SIDE:
            raise UserError(
                f"{source.path}: {sides(shape)} is past the limit of {MAX_SIDE} a side. Restore it in parts."
            )
        fitted_shape = without_robust(saved).shape_ if saved else shape
        # Format 1 has a colour image as one matrix, with its channels side by side.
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
        self.along, self.has_one_unit = range(1, 1 + len(shape)), self.scaled_by is None
        if not self.has_one_unit:
            self.channel_axis = 1 + SCALED_AXES.get(self.scaled_by, self.scaled_by) % len(shape)
            self.along = [axis for axis in self.along if axis != self.channel_axis]  # no line joins two units
        elif "channel" in source.array.dims or (source.array.shape[0] == 1 and "col" in source.data.coords):
            self.channel_axis = len(shape)

    @property
    def title(self) -> str:
        by = "channels" if self.scaled_by == -1 else self.scaled_by
        return self.name if self.has_one_unit else f"{self.name}, scaled by {by}"

    def labelled(self, values: np.ndarray) -> xr.DataArray:
        if self.side_by_side:
            return xr.DataArray(np.concatenate(np.moveaxis(values, -1, 0), axis=2))
        return super().labelled(values)

    def arranged(self, answer: Any, elsewhere: Any = np.nan) -> np.ndarray:
        values = np.asarray(answer)
        return (
            np.stack(np.split(values, self.shown.shape[-1], axis=2), axis=-1) if self.side_by_side else values
        )

    def draw(self, filling: Filling, changed: np.ndarray, path: Path) -> None:
        before, after = (np.where(changed, new, self.gaps.damaged) for new in (np.nan, filling.values))
        scaled = None if self.has_one_unit else self.channel_axis
        save_comparison(self.source.data, before, after, filling.std, path, scaled)
