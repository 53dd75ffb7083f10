"""The CF conventions, which netCDF files and Zarr stores follow: what a variable's attributes mean."""

import posixpath
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from kronbench.formats.arrays.variable import Variable, Variables
from kronbench.formats.axes import Axes
from kronbench.formats.coding import Coding
from kronbench.formats.file import Layers

POINTERS = ("coordinates", "bounds", "climatology", "grid_mapping")  # attributes that name other variables
INDEXES = ("cf_role", "sample_dimension", "instance_dimension")  # those of variables that tell stations apart
# How the units or the standard name of a coordinate say which axis it runs along.
ROLES = {
    "T": r".+ since .+|time",
    "Y": r"degrees?[_ ]?n(orth)?|(grid_)?latitude|projection_y_coordinate",
    "X": r"degrees?[_ ]?e(ast)?|(grid_)?longitude|projection_x_coordinate",
}
# Units of times that are written as digits, and their formats. CDO's have the share of the day as a fraction.
DIGITS = {"yyyymm": "%Y%m", "yyyymmdd": "%Y%m%d", "yyyymmddhh": "%Y%m%d%H", "day as %y%m%d.%f": "%Y%m%d"}


def variable(item: Any, dtype: np.dtype, dims: tuple[str, ...], attrs: Mapping[str, Any]) -> Variable:
    """`item` gives its stored values when it is indexed."""
    if dtype == "S1" and len(dims) > 1:  # classic text has an axis of letters
        words = partial(netCDF4.chartostring, encoding="bytes")
        return Variable(item.shape[:-1], dtype, lambda: words(item[...]), dims=dims[:-1], attrs=attrs)
    if dtype.kind not in "iuf":
        return Variable(item.shape, dtype, lambda: item[...], dims=dims, attrs=attrs)
    unsigned = dtype.kind == "i" and str(attrs.get("_Unsigned")).lower() == "true"
    dtype = np.dtype(f"u{dtype.itemsize}") if unsigned else dtype.newbyteorder("=")
    coding = Coding.from_attributes(attrs, dtype)
    return Variable(item.shape, dtype, lambda: np.asarray(item[...]).astype(dtype), coding, dims, attrs)


def with_minors(variables: Variables) -> Variables:
    """Mark those that only describe others: positions, bounds, flags and the indexes of stations."""
    pointed_at = {name for v in variables.values() for name in _named_by(v, *POINTERS, "ancillary_variables")}
    minor = {
        name
        for name, v in variables.items()
        if posixpath.basename(name) in pointed_at
        or name.endswith(("_bnds", "_bounds"))
        or role(v)
        or any(map(v.text, INDEXES))
    }
    return {name: replace(v, is_minor=name in minor) for name, v in variables.items()}


def role(variable: Variable) -> str:
    """T, Y or X for a coordinate of time or of space, and else nothing."""
    said = variable.text("units"), variable.text("standard_name")
    fitting = (axis for axis, form in ROLES.items() if any(re.fullmatch(form, text, re.I) for text in said))
    axis = "T" if variable.dtype.kind == "M" else variable.text("axis")
    return next(fitting, axis if axis in ROLES else "")


def beside(variables: Variables, key: str) -> Variables:
    """The other variables of its group and of the groups around it, by their own names. The nearest win."""
    seen = (name for name in variables if key.startswith(posixpath.join(posixpath.dirname(name), "")))
    return {posixpath.basename(name): variables[name] for name in sorted(seen, key=len) if name != key}


def coordinates(variables: Variables, key: str) -> Variables:
    """Those that say where or when its entries are. If an axis is time, other times are passed over."""
    own, others = variables[key], beside(variables, key)
    named = {name for v in (own, *others.values()) for name in _named_by(v, "coordinates")}
    along = {name: v for name, v in others.items() if v.dims and set(v.dims) <= set(own.dims)}
    has_time = any(role(along[dim]) == "T" for dim in own.dims if dim in along and along[dim].dims == (dim,))

    def is_coordinate(name: str, v: Variable) -> bool:
        if role(v) == "T" and name not in v.dims:
            is_declared = name in named or "time" in (name, v.text("standard_name"))
            return not has_time and (is_declared or len(v.dims) == 1)
        return bool(name in (*named, *v.dims, "time") or v.text("cf_role") or role(v))

    return {name: v for name, v in along.items() if is_coordinate(name, v)}


def axes_of(variables: Variables, key: str) -> Axes:
    """An axis is labelled by the variable of its own name, or else by its stations, times or names."""
    own, found = variables[key], coordinates(variables, key)
    if len(set(own.dims)) != len(own.shape):
        return Axes({f"axis{axis}": side for axis, side in enumerate(own.shape)})
    ticks, roles = {}, dict[str, str]()
    for v in found.values():
        if len(v.dims) >= 2 and role(v) in ("Y", "X"):  # a curved grid, or a satellite's swath
            roles |= dict(zip(v.dims[-2:], "YX", strict=True))
    for dim in own.dims:
        along = {name: v for name, v in found.items() if v.dims == (dim,)}
        ranked = [
            *(v for name, v in along.items() if name == dim),
            *(v for v in along.values() if v.text("cf_role") == "timeseries_id"),
            *(v for v in along.values() if role(v) == "T"),
            *(v for v in along.values() if v.dtype.kind in "SOU"),
        ]
        times = [v for v in ranked if role(v) == "T"] if not any(v.text("cf_role") for v in ranked) else []
        for v in (times or ranked)[:1]:
            said = {name: v.text(name) for name in ("units", "standard_name") if role(v) != "T"}
            attrs = {"long_name": dim} | {name: text for name, text in said.items() if text}
            ticks[dim] = xr.Variable(dim, as_dates(v.load(), v), attrs)
            roles |= {dim: role(v)} if role(v) else {}
    return Axes(dict(zip(own.dims, own.shape, strict=True)), ticks, roles)


def as_dates(numbers: np.ndarray, variable: Variable) -> np.ndarray:
    """NumPy's dates where they can hold the calendar, and else cftime's. Other numbers stay as they are."""
    attrs = {name: variable.text(name) for name in ("units", "calendar") if variable.text(name)}
    if numbers.dtype.kind == "U":
        with suppress(ValueError):
            if all(re.match(r"\d{4}-\d\d-\d\d", text) for text in numbers):
                return pd.to_datetime(numbers, format="ISO8601", utc=True).tz_localize(None).to_numpy()
    elif form := DIGITS.get(variable.text("units").lower()):
        with suppress(ValueError):  # 30 February, in a model's calendar
            days = pd.to_datetime(numbers.astype(int).astype(str), format=form)
            return (days + pd.to_timedelta(numbers % 1, "D")).round("s").to_numpy()
    elif numbers.dtype.kind in "iuf":
        # "months since" has no length in most calendars
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            dates = xr.coders.CFDatetimeCoder().decode(xr.Variable("tick", numbers, attrs)).to_numpy()
            return dates if dates.dtype.kind == "M" or np.isfinite(numbers).all() else numbers
    return numbers


def declared(variable: Variable, name: str, values: np.ndarray) -> dict[str, Any]:
    """What it says of its `values`, in their unit."""
    said: dict[str, Any] = {key: variable.text(key) for key in ("units", "standard_name", "long_name")}
    said = {"name": posixpath.basename(name)} | {key: text for key, text in said.items() if text}
    if np.isfinite(variable.coding.limits).any():
        said["valid_range"] = np.array(variable.coding.limits)
    if flags := re.findall(r"-?\d+\.?\d*", variable.text("flag_values")):  # some files give them as text
        stored = np.array(flags, float).astype(np.int64 if variable.dtype.kind in "iu" else float)
        classes = variable.coding.decode(stored.astype(variable.dtype))
        # A measurement may have a few flags too, such as one for land. Those are not its classes.
        if len(np.setdiff1d(values[np.isfinite(values)], classes)) < len(classes):
            said["flag_values"] = classes[np.isfinite(classes)]
    return said


def write_layers(variables: Variables, key: str, out: Path, layers: Layers) -> None:
    """A netCDF file with a variable for each layer, on the axes and coordinates of `key`."""
    own, others, name = variables[key], beside(variables, key), posixpath.basename(key)
    wanted = {*own.dims, *_named_by(own, *POINTERS)}
    new = {other: _copied(v) for other, v in others.items() if other in wanted or any(map(v.text, INDEXES))}
    for kind, layer in layers.items():
        attrs: dict[str, Any] = {attr: own.text(attr) for attr in (*POINTERS, "units") if own.text(attr)}
        attrs["long_name"] = f"{kind} of {name}"
        if layer.dtype == bool:
            attrs.pop("units", None)
            attrs |= {"flag_values": np.array([0, 1], np.int8), "flag_meanings": f"not_{kind} {kind}"}
        stored = layer.astype(np.int8 if layer.dtype == bool else np.result_type(layer, np.float32))
        new[f"{name}_{kind}"] = xr.Variable(own.dims, stored, attrs, {"zlib": True})
    xr.Dataset(new).to_netcdf(out.absolute(), engine="netcdf4")


def _copied(variable: Variable) -> xr.Variable:
    """As it is stored, with attributes that netCDF can hold, and none that point at what is left behind."""
    is_number = variable.dtype.kind in "iuf"
    dropped = (*POINTERS, "_Unsigned", "_Encoding", "" if is_number else "_FillValue")
    attrs = {
        name: value if np.asarray(value).dtype.kind in "iuf" else variable.text(name)
        for name, value in variable.attrs.items()
        if name not in dropped
    }
    stored = variable.read() if is_number else variable.load()
    return xr.Variable(variable.dims, stored, attrs, {} if "_FillValue" in attrs else {"_FillValue": None})


def _named_by(variable: Variable, *attrs: str) -> list[str]:
    """A grid mapping may be followed by a colon and its coordinates."""
    return " ".join(map(variable.text, attrs)).replace(":", " ").split()
