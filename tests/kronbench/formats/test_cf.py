"""Calendars, stations and ranges as the CF conventions give them, in netCDF files and Zarr stores."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

from kronbench import read_matrices, read_series
from kronbench.errors import UserError
from kronbench.formats import Options, read_source

HOURS = {"units": "hours since 2024-01-01"}
X = np.arange(60.0).reshape(3, 4, 5)
pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")


def read(path):
    return read_source(path, Options.checked(series=None))


@pytest.mark.parametrize(("calendar", "third"), [("noleap", "2000-03-01"), ("360_day", "2000-02-29")])
def test_a_models_calendar_gives_dates_whatever_the_axis_is_called(tmp_path, calendar, third):
    days = "t", [0, 1, 2, 4], {"units": "days since 2000-02-27", "calendar": calendar}
    xr.Dataset({"tas": (("t", "site"), X[0])}, {"t": days}).to_netcdf(tmp_path / "a.nc")
    source = read(tmp_path / "a.nc")
    assert source.array["time"].dt.strftime("%F").values[2] == third
    assert np.isnan(source.array[3]).all()
    assert source.timeline.in_steps("3d", "--max-gap") == 3


def stations(form):
    """North has hours 0 to 3, and reads its hour. South has hours 2 to 7, and reads 100 more."""
    time, which = np.r_[0:4, 2:8].astype(float), np.repeat([0, 1], [4, 6])
    names = {"name": ("station", ["north", "south"], {"cf_role": "timeseries_id"})}
    dims, tas = "obs", time + 100 * which
    if form == "contiguous":
        names["count"] = "station", [4, 6], {"sample_dimension": "obs"}
    elif form == "named rows":
        names["name"] = "obs", np.array(["north", "south"])[which], {"cf_role": "timeseries_id"}
    elif form == "indexed":
        order = np.argsort(time, kind="stable")
        time, tas = time[order] + 0.1 * which[order], tas[order]  # and south reports six minutes later
        names["index"] = "obs", which[order], {"instance_dimension": "station"}
    else:
        dims = "station", "obs"
        time, tas = (np.insert(each, [4, 4], np.nan).reshape(2, 6) for each in (time, tas))
    data = xr.Dataset({"tas": (dims, np.where(tas == 102, np.nan, tas))} | names, {"t": (dims, time, HOURS)})
    return data.transpose("obs", "station") if form == "turned" else data


@pytest.mark.parametrize("form", ["contiguous", "indexed", "named rows", "padded", "turned"])
def test_each_station_is_its_own_series_and_padding_is_no_gap(tmp_path, form):
    (data := stations(form)).to_netcdf(tmp_path / "a.nc")
    series, nan = read_series(tmp_path / "a.nc")["series"], np.nan
    np.testing.assert_array_equal(series.sel(channel="north"), [0, 1, 2, 3, nan, nan, nan, nan])
    np.testing.assert_array_equal(series.sel(channel="south"), [nan, nan, nan, 103, 104, 105, 106, 107])
    source = read(tmp_path / "a.nc")
    source.write(tmp_path / "b.nc", np.isnan(series.values), np.full(series.shape, 102.0))
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "b.nc").tas, data.tas.fillna(data.t * 0 + 102))
    source.file.write_layers(tmp_path / "c.nc", None, {"std": source.as_stored(series.values)})
    np.testing.assert_array_equal(read_series(tmp_path / "c.nc")["series"], series)


def test_two_readings_of_a_station_at_one_time_are_refused(tmp_path):
    data = stations("contiguous")
    data.t[1] = 0
    data.to_netcdf(tmp_path / "a.nc")
    with pytest.raises(UserError, match="two readings at one time"):
        read_series(tmp_path / "a.nc")


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
@pytest.mark.parametrize(("declared", "true"), [([1.0, 29.5], [0.5, 99]), (np.int16([2, 59]), [1, 198])])
def test_actual_range_is_true_of_the_copy(tmp_path, name, declared, true):
    attrs = {"actual_range": declared, "scale_factor": 0.5, "_FillValue": np.int16(0)}
    data, path = xr.Dataset({"x": (("n", "a", "b"), np.int16(X), attrs)}), tmp_path / name
    data.to_netcdf(path) if name == "a.nc" else data.to_zarr(path, zarr_format=2)
    read(path).write(out := tmp_path / f"new-{name}", X == 0, np.full(X.shape, 99.0))
    assert list(xr.load_dataset(out).x.actual_range) == true


@pytest.mark.parametrize("mapping", ["crs", "crs: x y"])
def test_the_uncertainty_keeps_the_grid_mapping(tmp_path, mapping):
    crs = (), 0, {"grid_mapping_name": "transverse_mercator"}
    data = xr.Dataset({"h": (("n", "y", "x"), X, {"grid_mapping": mapping}), "crs": crs}, {"x": X[0, 0]})
    data.to_netcdf(tmp_path / "a.nc")
    read(tmp_path / "a.nc").file.write_layers(tmp_path / "b.nc", None, {"std": X})
    new = xr.load_dataset(tmp_path / "b.nc")
    assert (new.h_std.grid_mapping, new.crs.attrs, new.x.values[-1]) == (mapping, crs[2], 4)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("packing", [{}, {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -9}])
def test_zarr_is_read_and_written_as_xarray_does(tmp_path, version, packing):
    days = "day", [0, 24, 48], HOURS
    ice = xr.Dataset(
        {"ice": (("day", "y", "x"), np.where(X % 7 == 1, np.nan, X))}, {"day": days}, {"by": "me"}
    )
    encoding = {"ice": packing | {"chunks": (2, 2, 5)}}
    ice.to_zarr(path := tmp_path / "a.zarr", group="north", zarr_format=version, encoding=encoding)
    old, source = xr.load_dataset(path, group="north"), read(path)
    np.testing.assert_array_equal(source.array, old.ice)
    np.testing.assert_array_equal(source.array["time"], old.day)
    source.write(tmp_path / "b.zarr", np.isnan(source.array.values), X)
    new = xr.load_dataset(tmp_path / "b.zarr", group="north")
    xr.testing.assert_identical(new, old.fillna(X))
    assert new.ice.encoding["chunks"] == (2, 2, 5)
    xr.testing.assert_identical(xr.load_dataset(path, group="north"), old)


def test_a_zarr_array_needs_no_named_axes_and_is_never_unpickled(tmp_path):
    zarr.save_array(path := tmp_path / "a.zarr", X, zarr_format=2)
    read(path).write(tmp_path / "b.zarr", X == 7, -X)
    np.testing.assert_array_equal(read_matrices(tmp_path / "b.zarr")["matrices"], np.where(X == 7, -7, X))
    described = json.loads((path / ".zarray").read_text())
    (path / ".zarray").write_text(json.dumps(described | {"compressor": {"id": "pickle"}}))
    with pytest.raises(UserError, match="pickle"):
        read(path)


def test_the_parts_of_a_sparse_matlab_array_are_not_offered_as_arrays(save_arrays):
    with h5py.File(path := save_arrays("mat73", gnd=[1, 2, 2]), "r+") as file:
        file.update({"fea/data": [1.0, 2], "fea/ir": [0, 2], "fea/jc": [0, 1, 1, 1, 2]})
        file["fea"].attrs["MATLAB_sparse"] = 3
    for options in [{}, {"key": "fea"}]:
        with pytest.raises(UserError, match="fea is a MATLAB sparse matrix, which is not read"):
            read_matrices(path, **options)


def test_the_valid_times_of_forecasts_do_not_make_them_stations(tmp_path):
    issued, lead = np.arange(4.0) * 24, np.arange(5.0)
    times = {
        "issued": ("issued", issued, HOURS),
        "valid": (("issued", "lead"), issued[:, None] + lead, HOURS),
    }
    xr.Dataset({"tas": (("issued", "lead"), X[0])}, times).to_netcdf(tmp_path / "a.nc")
    np.testing.assert_array_equal(read_series(tmp_path / "a.nc")["series"], X[0])


def test_the_uncertainty_of_a_zarr_store_takes_any_attributes(tmp_path):
    crs = (), 0, {"projjson": {"name": "UTM"}, "north": True}
    xr.Dataset({"h": (("n", "y", "x"), X, {"grid_mapping": "crs"}), "crs": crs}).to_zarr(tmp_path / "a.zarr")
    read(tmp_path / "a.zarr").file.write_layers(tmp_path / "b.nc", None, {"std": X})
    assert "UTM" in xr.load_dataset(tmp_path / "b.nc").crs.projjson


@pytest.mark.parametrize(
    ("units", "form", "kind", "step"),
    [("YYYYMM", "%Y%m", int, "MS"), ("day as %Y%m%d.%f", "%Y%m%d", float, "D"), ("", "%FT%T", object, "h")],
)
def test_times_that_are_written_as_digits_or_text_are_dates(tmp_path, units, form, kind, step):
    times = pd.date_range("2020-01-01", periods=70, freq=step)
    ticks = "time", times.delete([5, 6]).strftime(form).to_numpy().astype(kind), {"units": units}
    xr.Dataset({"rain": ("time", np.ones(68))}, {"time": ticks}).to_netcdf(tmp_path / "a.nc")
    np.testing.assert_array_equal(read_series(tmp_path / "a.nc")["time"], times)
