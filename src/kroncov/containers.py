"""A (time, channel) table taken out of the caller's array, pandas or xarray container, and put back.

This is the only module of kroncov that knows pandas and xarray.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from kroncov.typing import Array


class Container:
    """An array whose rows are the steps. One of a single dimension is one channel.

    `values` is (rows, channels) with NaN at the gaps, and `names` has a label for each channel.
    """

    def __init__(self, source: Any) -> None:
        self.source = source
        self.index: Any = None
        self.names: list[Any] | None = None
        values = check_array(
            self._unwrap(), dtype=float, ensure_2d=False, ensure_all_finite="allow-nan", input_name="X"
        )
        self.shape, self.values = values.shape, values.reshape(len(values), -1)

    def _unwrap(self) -> Any:
        return (
            np.ma.filled(self.source.astype(float), np.nan) if np.ma.is_masked(self.source) else self.source
        )

    def like(self, values: Array) -> Any:
        """Other (rows, channels) numbers under the same labels."""
        return values.reshape(self.shape)

    def stack(self, tables: Sequence[Array]) -> Any:
        return np.stack([self.like(table) for table in tables])

    def mask(self, given: Any, name: str) -> Array:
        """A boolean array in the source's shape, laid out as `values` is."""
        given = np.asarray(given)
        if given.dtype != bool or given.shape != np.shape(self.source):
            raise ValueError(
                f"{name} must be boolean and of X's shape {np.shape(self.source)},"
                f" not {given.dtype} and of shape {given.shape}."
            )
        return self._time_first(given).reshape(self.values.shape)

    def _time_first(self, array: Array) -> Array:
        return array

    def clocks(self) -> list[Array]:
        """The rows' times, if any: as instants, and with a time zone, also as its clocks show them."""
        index = self.index.to_timestamp() if isinstance(self.index, pd.PeriodIndex) else self.index
        if isinstance(index, pd.DatetimeIndex) and index.tz is not None:
            return [index.tz_convert(None).to_numpy(), index.tz_localize(None).to_numpy()]
        return [index.to_numpy()] if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else []


class Frame(Container):
    """A DataFrame, or a Series as its one column."""

    def _unwrap(self) -> Any:
        frame = pd.DataFrame(self.source)
        self.index, self.names = frame.index, list(frame.columns)
        for name, column in frame.infer_objects().items():
            if not (pd.api.types.is_numeric_dtype(column) or column.isna().all()) or column.dtype.kind == "c":
                raise ValueError(
                    f"The column {name!r} holds {column.dtype} values, not real numbers. Drop it or"
                    " convert it, or if it is the time, make it the index with set_index."
                )
        if frame.index.inferred_type in ("date", "datetime"):  # objects, as from times with several offsets
            self.index = pd.to_datetime(frame.index, utc=getattr(frame.index[0], "tzinfo", None) is not None)
        return frame.to_numpy(dtype=float, na_value=np.nan)

    def like(self, values: Array) -> Any:
        if isinstance(self.source, pd.Series):
            result = pd.Series(values[:, 0], index=self.source.index, name=self.source.name)
        else:
            result = pd.DataFrame(values, index=self.source.index, columns=self.source.columns)
        result.attrs = self.source.attrs
        return result

    def stack(self, tables: Sequence[Array]) -> Any:
        return [self.like(table) for table in tables]


class Labelled(Container):
    """A DataArray. Time is the dimension that has times, or is called time, or comes first."""

    def _unwrap(self) -> Any:
        array = self.source
        timed = [dim for dim in array.dims if array[dim].dtype.kind in "Mm"]
        time = [*timed, *(dim for dim in array.dims if dim == "time"), *array.dims][0]
        self.ordered = array.transpose(time, ...)
        self.index = array.indexes.get(time)
        if array.ndim == 2 and self.ordered.dims[1] in array.indexes:
            self.names = list(array.indexes[self.ordered.dims[1]])
        return self.ordered.to_numpy().reshape(array.sizes[time], -1)

    def _time_first(self, array: Array) -> Array:
        return array.transpose(self.source.get_axis_num(self.ordered.dims))

    def like(self, values: Array) -> Any:
        result = self.ordered.copy(data=values.reshape(self.ordered.shape)).transpose(*self.source.dims)
        result.encoding = {}  # the source's packing into integers would round the fills
        return result

    def stack(self, tables: Sequence[Array]) -> Any:
        import xarray as xr

        return xr.concat([self.like(table) for table in tables], dim="draw")


def container_of(source: Any) -> Container:
    xr = sys.modules.get("xarray")  # slow to import, and already loaded if the source is one of its own
    if xr and isinstance(source, xr.Dataset):
        raise TypeError("Pass one variable of the Dataset, or all of them as dataset.to_dataarray().")
    if isinstance(source, pd.DataFrame | pd.Series):
        return Frame(source)
    return Labelled(source) if xr and isinstance(source, xr.DataArray) else Container(source)
