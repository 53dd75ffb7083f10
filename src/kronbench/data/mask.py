"""One entry under `masks:`: a built-in pattern with parameters, a user's function, or a file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kronbench.data.clouds import CLOUDS
from kronbench.data.masks import PATTERNS
from kronbench.data.series_masks import SERIES_PATTERNS
from kronbench.errors import UserError, suggest
from kronbench.methods.function import Function

if TYPE_CHECKING:
    import xarray as xr

BUILT_IN: dict[str, Any] = PATTERNS | SERIES_PATTERNS | CLOUDS
WITHHELD = "withheld"  # the condition of a data set that brings its own truth
OFFERED = ("share", "rng", "period", "window_steps", "time", "values")


def picture_axes(dims: tuple[Any, ...]) -> tuple[int, int]:
    """The two axes of a stack that make a picture: its rows and columns, or else its last two."""
    return (dims.index("row"), dims.index("col")) if "row" in dims else (len(dims) - 2, len(dims) - 1)


@dataclass(frozen=True)
class Mask:
    name: str
    entry: Mapping[str, Any]

    @classmethod
    def named(cls, name: str, entries: Mapping[str, Any]) -> Mask:
        """A built-in pattern needs no entry, and an entry under its name needs no `function`."""
        entry = entries.get(name, {})
        return cls(name, entry if "path" in entry else {"function": name, **entry})

    @property
    def built_in(self) -> bool:
        return self.entry.get("function") in BUILT_IN

    @cached_property
    def function(self) -> Function:
        if self.built_in:
            return Function(BUILT_IN[self.entry["function"]], self.entry.get("params", {}))
        return Function.from_config(self.entry)

    @property
    def fixed(self) -> bool:
        """Whether it is one mask, and not a new draw in each split."""
        return "path" in self.entry or not self.function.takes("rng")

    def check(self) -> None:
        try:
            name = self.entry.get("function", "")
            if name.isidentifier() and not self.built_in:
                raise UserError(f"there is no built-in pattern '{name}'. {suggest(name, BUILT_IN)}")
            if "path" not in self.entry:
                self.function.check(["shape"], OFFERED)
            if self.built_in and not 0 < self.function.params.get("share", 0.5) < 1:
                raise UserError("`share` is a fraction between 0 and 1, such as 0.1.")
        except (UserError, TypeError) as error:
            raise UserError(f"masks.{self.name}: {error}") from error

    def unsuited(self, data: xr.DataArray, period: int | None, window: int | None = None) -> str | None:
        """Why it does not apply to this kind of data, if it does not."""
        pattern, series = self.entry.get("function"), data.ndim == 2
        if pattern in SERIES_PATTERNS and not series:
            return "this mask is for a series, and the data is a stack of samples"
        if pattern in PATTERNS and pattern != "random" and series:
            return "this mask is for a stack of samples, and the data is a series"
        if pattern in CLOUDS and data.ndim != 3:
            return "this mask is for a field, or a stack of matrices"
        if self.built_in and self.function.takes("window_steps") and not (window or period):
            return "this mask needs `windows`, or the data set's `period`"
        if self.built_in and self.function.takes("period") and not period:
            return "this mask needs the data set's `period`"
        return None

    def draw(self, data: xr.DataArray, **offered: Any) -> np.ndarray:
        """Which entries of `data`, given in its own units, to hide. Its function is `offered` more."""
        try:
            mask = self._read(data) if "path" in self.entry else self._call(data, offered)
        except Exception as error:
            raise UserError(f"masks.{self.name}: {error}") from error
        if mask.shape not in (data.shape, data.shape[1:], (1, *data.shape[1:])):
            raise UserError(
                f"masks.{self.name} has shape {mask.shape}, and the data {data.shape}. If it is meant for "
                "another data set, list it under that one's `conditions`."
            )
        return np.broadcast_to(mask, data.shape).copy()

    def _call(self, data: xr.DataArray, offered: dict[str, Any]) -> np.ndarray:
        # A picture's hole goes through all its bands.
        if self.entry["function"] in PATTERNS and self.entry["function"] != "random":
            kept = (0, *picture_axes(data.dims))
            plane = self.function(tuple(data.shape[axis] for axis in kept), **offered)
            sides = [side if axis in kept else 1 for axis, side in enumerate(data.shape)]
            return np.broadcast_to(plane.reshape(sides), data.shape)
        function, time = self.function, data.coords.get("time", data[data.dims[0]]).values
        if self.built_in and "channels" in function.params:
            from kronbench.data.normalise import channels_among

            chosen = channels_among(data, function.params["channels"])
            function = replace(function, params={**function.params, "channels": chosen})
        mask = np.asarray(function(data.shape, **offered, time=time, values=data.values.copy()))
        if not np.isin(mask, (0, 1)).all():
            raise ValueError("its function must return true where an entry is hidden, and false elsewhere")
        return mask.astype(bool)

    def _read(self, data: xr.DataArray) -> np.ndarray:
        from kronbench.data.normalise import read_beside

        options = {key: value for key, value in self.entry.items() if key not in ("label", "signature")}
        return np.nan_to_num(read_beside(data, **options)) != 0
