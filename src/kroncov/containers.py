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

# Times as text, which is how read_csv leaves them unless it is told to parse them and they share one offset.
ISO_OFFSET = r":.*[Z+-]"
ISO_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:.]+ ?(?:Z|[+-]\d\d:?\d\d)?)?"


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
        self.index = _as_times(frame.index)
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
        self.index = _as_times(array.indexes[time]) if time in array.indexes else None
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


def _as_times(index: Any) -> Any:
    """The index as pandas' own times, if it holds times in another form."""
    if isinstance(index, pd.MultiIndex):
        if any(isinstance(level, pd.DatetimeIndex | pd.PeriodIndex) for level in index.levels):
            raise ValueError(
                "The index has several levels, so the rows are not the steps of one clock."
                " Move all but the time to the columns with unstack, or drop them with droplevel."
            )
        return index
    if hasattr(index, "calendar"):  # of a climate model, such as one without leap days
        return pd.to_timedelta(index.asi8, unit="us")
    if index.inferred_type in ("date", "datetime"):  # objects, as from times with several offsets
        return pd.to_datetime(index, utc=getattr(index[0], "tzinfo", None) is not None)
    if index.inferred_type == "string" and index.str.fullmatch(ISO_TIME).all():
        return pd.to_datetime(index, format="ISO8601", utc=bool(index.str.contains(ISO_OFFSET).any()))
    return index


def container_of(source: Any) -> Container:
    xr = sys.modules.get("xarray")  # slow to import, and already loaded if the source is one of its own
    if xr and isinstance(source, xr.Dataset):
        raise TypeError("Pass one variable of the Dataset, or all of them as dataset.to_dataarray().")
    if isinstance(source, pd.DataFrame | pd.Series):
        return Frame(source)
    return Labelled(source) if xr and isinstance(source, xr.DataArray) else Container(source)
