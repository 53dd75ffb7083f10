"""One size, one type and a fixed range. Nothing that is learned from the values changes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from kronbench.data import SERIES_KEYS, fields, readers
from kronbench.data.scaling import Scale, entry_scale
from kronbench.data.simulation import Simulation
from kronbench.errors import UserError, suggest

DIMS = ("sample", "row", "col")
SERIES_DIMS = ("time", "channel")
_OF_A_STACK = {"shape", "order", "sample_axis", "labels", "colour"}


def _builtin(name: str) -> xr.Dataset:
    if name == "digits":
        from sklearn.datasets import load_digits

        digits = load_digits()
        return xr.Dataset({"matrices": (DIMS, digits.images), "label": ("sample", digits.target)})
    if name == "simulated_sensors":
        from kronbench.data.simulated import sensors

        return xr.Dataset({"matrices": (SERIES_DIMS, sensors())})
    from skimage.data import lfw_subset

    return xr.Dataset({"matrices": (DIMS, lfw_subset()[:100])})  # the other 100 are not faces


def _read(path: str, series: bool, **options: Any) -> xr.Dataset:
    if not series:
        return readers.read_matrices(path, **options)
    if misplaced := options.keys() & _OF_A_STACK:
        raise UserError(
            f"`{min(misplaced)}` is for a stack of samples, and `time`, `time_axis` or `period` for a series."
        )
    return readers.read_series(path, **options).rename(series="matrices")


def read_beside(data: xr.DataArray, path: str, **options: Any) -> np.ndarray:
    """The entries of a second file that is laid out like `data`, such as its truth or a mask."""
    other = _read(path, data.dims == SERIES_DIMS, **options)["matrices"]
    if other.dims != SERIES_DIMS or other.shape != data.shape:
        return other.values.astype(float)
    if (
        data["time"].dtype.kind == other["time"].dtype.kind == "M"
        and (data["time"].values != other["time"].values).any()
    ):
        raise UserError(f"{path} has other times than the data.")
    names, theirs = (each["channel"].values.tolist() for each in (data, other))
    if names != theirs and sorted(names) == sorted(theirs):
        other = other.sel(channel=names)
    return other.values


def resize(matrices: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """Each new entry is the mean of the observed entries that it covers, by area."""
    from skimage.transform import resize_local_mean

    observed, sides = np.isfinite(matrices), (*size, *matrices.shape[3:])
    total, weight = (
        resize_local_mean(part, sides, preserve_range=True, channel_axis=0)
        for part in (np.where(observed, matrices, 0.0), observed.astype(float))
    )
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 1e-9)


def normalise(
    path: str = "",
    builtin: str | None = None,
    simulation: Mapping[str, Any] | None = None,
    missing_value: float | None = None,
    size: Sequence[int] | None = None,
    range: Sequence[float] = (0, 1),
    period: int | None = None,
    standardise: bool = False,
    truth: str | None = None,
    scored_channels: Sequence[str] = (),
    field: bool = False,
    frames: Sequence[str] = (),
    clouded: Sequence[str] = (),
    last: int | None = None,
    **reading: Any,
) -> xr.Dataset:
    """A data set as float64 with NaN at its gaps, at `size`, and with `range` mapped to [0, 1].

    `matrices` holds its entries, and `truth` those of the file with the readings that were withheld from it.
    `standardise` only records the units of the scores: each experiment scales what it gives by that alone.
    """
    if simulation:
        return Simulation(simulation).pool()
    series = bool(period or reading.keys() & SERIES_KEYS) and "subject" not in reading
    field = bool(field or frames or last)
    if field and series:
        raise UserError("`field` is for frames in time, and `time`, `time_axis` or `period` for a series.")
    if frames:
        data = fields.read_frames(path, frames, **reading)
    else:
        data = _builtin(builtin) if builtin else _read(path, series, **reading)
    times = fields.frame_times(data) if field else None
    dims, stored = data["matrices"].dims, data["matrices"].values
    arrays = {"matrices": _with_gaps(stored, missing_value, path)}
    if truth:
        complete = read_beside(data["matrices"], truth, **reading)
        if complete.shape != stored.shape:
            raise UserError(f"its truth, {truth}, has shape {complete.shape}, and {path} has {stored.shape}.")
        arrays["truth"] = _with_gaps(complete, missing_value, truth)
    data = data.drop_vars("matrices")
    if size is not None and tuple(size) != stored.shape[1:3]:
        if dims[:3] != DIMS:
            raise UserError(f"`size` resizes rows and columns, and the axes of {path} are {dims}.")
        arrays = {name: resize(values, size) for name, values in arrays.items()}
        data = data.drop_vars(["row", "col"], errors="ignore")
    low, high = range
    ticks = {dim: _plain(data[dim]) for dim in dims if dim in data.coords and dim != "time"}
    data = data.assign_coords(ticks).assign(
        {name: (dims, (x - low) / (high - low)) for name, x in arrays.items()}
    )
    data = data.assign_attrs(range=[low, high], period=period or 0)
    if scored_channels:
        data["scored"] = "channel", channels_among(data["matrices"], scored_channels)
    if times is not None:
        data = fields.as_field(data, times, last)
    if clouded:
        under = fields.read_frames(path, clouded, **reading)
        gaps = np.isnan(_with_gaps(under["matrices"].values, missing_value, path))
        data["clouds"] = ("cloud", *DIMS), fields.clouds_of(gaps, under["sample"].values, data)
    return standardised_by(data, data["matrices"].values) if standardise else data


def channels_among(series: xr.DataArray, names: Sequence[str]) -> np.ndarray:
    """Whether each channel has one of these names."""
    if series.dims != SERIES_DIMS:
        raise UserError("only a series has channels. Give the data set its `time` or `period`.")
    known = series["channel"].values.astype(str)
    if unknown := set(map(str, names)) - set(known):
        raise UserError(f"there is no channel '{min(unknown)}'. {suggest(min(unknown), known.tolist())}")
    return np.isin(known, list(map(str, names)))


def standardised_by(data: xr.Dataset, samples: np.ndarray) -> xr.Dataset:
    """The same data, to be scored in units in which each entry of `samples` has mean 0 and deviation 1."""
    dims, (mean, deviation) = data["matrices"].dims[1:], entry_scale(samples)
    return data.assign(entry_mean=(dims, mean), entry_deviation=(dims, deviation))


def is_standardised(data: xr.Dataset) -> bool:
    return "entry_deviation" in data


def own_units(data: xr.Dataset) -> Scale:
    """The map from `matrices` to the units of the scores. It undoes `range`; a zero comes back exactly."""
    if is_standardised(data):
        return Scale(data["entry_mean"].values, data["entry_deviation"].values)
    low, high = data.attrs.get("range", (0, 1))
    return Scale(-low / (high - low), 1 / (high - low))


def _with_gaps(stored: np.ndarray, missing_value: float | None, path: str) -> np.ndarray:
    values = stored.astype(float)
    if missing_value is not None:
        values[stored == missing_value] = np.nan
    if np.isinf(values).any():
        where = f"{'step' if values.ndim == 2 else 'sample'} {np.argwhere(np.isinf(values))[0, 0]}"
        raise UserError(f"{path}: {where} holds an infinity. If it marks a gap, set `missing_value`.")
    return values


def _plain(ticks: xr.DataArray) -> xr.Variable:
    """Numbers as they are; dates and anything else as text."""
    values = ticks.values if ticks.dtype.kind in "iuf" else np.array(ticks.to_index().astype(str), dtype=str)
    return xr.Variable(ticks.dims, values, ticks.attrs)
