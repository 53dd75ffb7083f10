"""A (time, channel) table taken out of the caller's array, pandas or xarray container, and put back."""

import sys
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from kroncov.screening.declarations import Declared
from kroncov.screening.labels import attributes_of
from kroncov.typing import Array

# Times as text, which is how read_csv leaves them unless it is told to parse them and they share one offset.
ISO_OFFSET = r"[ T]\d.*[Z+-]"
ISO_CLOCK = r"[ T]\d[\d:.]* ?(?:Z|[+-]\d\d(?::?\d\d)?)?"
# A month alone, or a date without dashes, must be a likely one, since a station's code can look the same.
YEAR, MONTH = r"(?:1[89]|2[01])\d\d", r"(?:0[1-9]|1[0-2])"
ISO_TIME = rf"{YEAR}-{MONTH}|(?:\d{{4}}[-/]\d\d[-/]\d\d|{YEAR}{MONTH}[0-3]\d)(?:{ISO_CLOCK})?"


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

    def declarations(self) -> list[Declared]:
        return [Declared.by({}, name) for name in self.names or [None] * self.values.shape[1]]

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

    def start(self) -> str | None:
        """The earliest row's date and time as ISO text, if the rows have dates."""
        index = self.index.to_timestamp() if isinstance(self.index, pd.PeriodIndex) else self.index
        return index.min().isoformat() if isinstance(index, pd.DatetimeIndex) else None

    def seconds_after(self, origin: str | None) -> float | None:
        """From another table's `start` to this one's, if both have dates, and both or neither a time zone."""
        if origin is None or (start := self.start()) is None:
            return None
        then, now = pd.Timestamp(origin), pd.Timestamp(start)
        return now.timestamp() - then.timestamp() if (then.tz is None) == (now.tz is None) else None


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


class Labelled(Container):
    """A DataArray. Time is the dimension that has dates, is called time, has durations, or comes first."""

    def _unwrap(self) -> Any:
        array = self.source
        time, self.index = time_of(array)
        self.ordered = array.transpose(time, ...)
        others = self.ordered.dims[1:]
        if len(others) > 1:
            sides = ([f"{dim}={label!s}" for label in array[dim].to_numpy()] for dim in others)
            self.names = [", ".join(cell) for cell in product(*sides)]
        elif others and others[0] in array.indexes:
            self.names = list(array.indexes[others[0]])
        elif others:  # CF keeps the stations' names beside their dimension
            beside = (
                each.to_index()
                for name, each in array.coords.items()
                if each.dims == others and name != "unit"
            )
            self.names = next(
                (list(each) for each in beside if each.is_unique and each.dtype.kind == "O"), None
            )
        return self.ordered.to_numpy().reshape(array.sizes[time], -1)

    def _time_first(self, array: Array) -> Array:
        return array.transpose(self.source.get_axis_num(self.ordered.dims))

    def like(self, values: Array) -> Any:
        result = self.ordered.copy(data=values.reshape(self.ordered.shape)).transpose(*self.source.dims)
        result.encoding = {}  # the source's packing into integers would round the fills
        return result

    def declarations(self) -> list[Declared]:
        """The array's attributes hold for all channels, but for a unit in the channels' coordinate `unit`."""
        array, count = self.ordered, self.values.shape[1]
        shared = attributes_of(array)
        has_units = "unit" in array.coords and array["unit"].dims == array.dims[1:]
        units = (
            [{"units": unit} if unit else {} for unit in array["unit"].to_numpy().flat]
            if has_units
            else [{}] * count
        )
        return [
            Declared.by(shared | unit, name)
            for unit, name in zip(units, self.names or [None] * count, strict=True)
        ]


def time_of(array: Any) -> tuple[Any, Any]:
    """A DataArray's dimension of time, and its times or None."""
    dates: dict[Any, Any] = {}
    beside: dict[Any, Any] = {}  # dates that are not their dimension's index
    durations: dict[Any, Any] = {}
    for name, coordinate in sorted(array.coords.items(), key=lambda item: item[0] != "time"):
        if coordinate.ndim != 1:
            continue
        dim, index = coordinate.dims[0], coordinate.to_index()
        # Other dates along a labelled dimension describe its labels, as the day that a station opened does.
        if name != dim and "time" not in (name, dim) and dim in array.indexes:
            continue
        times = _as_times(index)
        if isinstance(times, pd.DatetimeIndex | pd.PeriodIndex) or hasattr(index, "calendar"):
            (dates if name == dim else beside).setdefault(dim, times)
        elif isinstance(times, pd.TimedeltaIndex) and name in (dim, "time"):
            (dates if name == "time" else durations).setdefault(dim, times)
    time = [*dates, *(dim for dim in array.dims if dim == "time"), *beside, *durations, *array.dims][0]
    return time, (beside | durations | dates).get(time)


def _as_times(index: Any) -> Any:
    """The index as pandas' own times, if it holds times in another form."""
    if isinstance(index, pd.MultiIndex):
        if any(isinstance(_as_times(level), pd.DatetimeIndex | pd.PeriodIndex) for level in index.levels):
            raise ValueError(
                "The index has several levels, so the rows are not the steps of one clock."
                " Move all but the time to the columns with unstack, or drop them with droplevel."
            )
        return index
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        return index
    if hasattr(index, "calendar"):  # of a climate model, such as one without leap days
        return pd.to_timedelta(index.asi8, unit="us")
    if isinstance(index, pd.CategoricalIndex) or index.dtype.kind in "Mm":  # the latter are Arrow's
        return _as_times(pd.Index(index.tolist()))
    if index.inferred_type in ("date", "datetime"):  # objects, as from times with several offsets
        return pd.to_datetime(index, utc=getattr(index[0], "tzinfo", None) is not None)
    return index if pd.api.types.is_numeric_dtype(index) else _parsed(index)


def _parsed(index: Any) -> Any:
    """The times that the labels spell, or the labels themselves unless most of them are ISO times."""
    text = pd.Index([str(label).strip() for label in index], dtype=object)
    text = text.str.replace(r" ?(?:UTC|GMT)$", "Z", regex=True)
    timelike = text.str.fullmatch(ISO_TIME)
    if 2 * timelike.sum() <= index.notna().sum():
        return index
    zoned = bool(text[timelike].str.contains(ISO_OFFSET).any())
    times = pd.to_datetime(text.where(timelike), format="ISO8601", utc=zoned, errors="coerce")
    if (bad := times.isna()).any():
        raise ValueError(
            f"Most labels are times, but that of row {bad.argmax()}, {index[bad.argmax()]!r}, is not."
            " Drop that row or give it a time. If the labels are not times, drop them."
        )
    return times


def container_of(source: Any) -> Container:
    xr = sys.modules.get("xarray")  # slow to import, and already loaded if the source is one of its own
    if xr and isinstance(source, xr.Dataset):
        raise TypeError("Pass one variable of the Dataset, or all of them as dataset.to_dataarray().")
    if isinstance(source, pd.DataFrame | pd.Series):
        return Frame(source)
    return Labelled(source) if xr and isinstance(source, xr.DataArray) else Container(source)
