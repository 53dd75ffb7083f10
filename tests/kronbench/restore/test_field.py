"""`kronbench restore` on a field in time."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

from kronbench.cli import app
from kronbench.errors import UserError
from kronbench.restore.maps import maps

TIME, LAT, LON = np.ogrid[:12, :8, :9]
TRUTH = (
    15
    + 5 * np.sin(TIME / 3)
    + np.cos(LAT / 2 + TIME / 5)
    + LON / 4
    + np.random.default_rng(0).normal(0, 0.05, (12, 8, 9))
)
LAND = ((LAT < 3) & (LON < 3))[0]
CLOUD = (LAT + 3 * TIME) % 8 + (LON + 2 * TIME) % 9 < 5


def restore(arguments):
    return CliRunner().invoke(app, f"restore {arguments}", catch_exceptions=False).output


def read(path):
    return xr.load_dataset(path)["sst"].to_numpy()


@pytest.fixture
def sst(tmp_path, monkeypatch):
    """With land, clouds and a lost day, and saved as in.nc."""
    monkeypatch.chdir(tmp_path)
    coords = {"time": pd.date_range("2020", periods=12), "lat": np.arange(8.0), "lon": np.arange(9.0)}
    field = xr.DataArray(np.where(LAND | CLOUD | (TIME == 5), np.nan, TRUTH), coords, name="sst")
    field.to_netcdf("in.nc")
    return field


def test_land_stays_empty_a_lost_day_is_filled_and_there_is_one_way_and_one_line_of_error(sst):
    said, filled = restore("in.nc out.nc --save-model model.h5").splitlines(), read("out.nc")
    assert (np.isnan(filled) == LAND).all() and np.abs(filled - TRUTH)[5][~LAND].max() < 0.5
    assert sum("RMSE" in line for line in said) == sum("9 of the 72 cells" in line for line in said) == 1
    assert len(said) <= 10 and (np.load("out.nc.uncertainty.npy")[sst.isnull() & ~LAND] > 0).all()
    restore("in.nc timed.nc --time-axis time")
    np.testing.assert_array_equal(read("timed.nc"), filled)

    sst[-1:].assign_coords(time=[pd.Timestamp("2020-01-13")]).to_netcdf("later.nc")
    restore("later.nc later-out.nc --model model.h5 --draws 1")
    assert (np.isnan([read("later-out.nc"), read("later-out.nc.draw-1.nc")]) == LAND).all()


def test_land_that_is_stored_as_zero_stays_and_does_not_pull_on_the_coast(sst):
    sst.where(~LAND | CLOUD, 0).to_netcdf("zero.nc")
    assert "9 cells hold 0 in every frame" in restore("zero.nc zero-out.nc")
    restore("in.nc out.nc")
    np.testing.assert_array_equal(read("zero-out.nc"), np.where(LAND & ~CLOUD, 0, read("out.nc")))


def test_a_saved_model_detects_as_the_run_that_saved_it_did(sst):
    sst[8, 7, 8] += 8
    sst.to_netcdf("spiked.nc")
    restore("spiked.nc first.nc --detect --save-model model.h5")
    restore("spiked.nc again.nc --detect --model model.h5")
    np.testing.assert_array_equal(read("again.nc"), read("first.nc"))


def test_a_mask_beside_the_field_says_which_cells_exist(sst):
    sst[:, 6, 6] = np.nan  # sea that is never seen
    xr.Dataset({"sst": sst, "mask": (("lat", "lon"), (~LAND).astype("i1"))}).to_netcdf("masked.nc")
    restore("masked.nc out.nc --bounds 0 21")
    filled = read("out.nc")
    assert np.abs(filled - TRUTH.clip(0, 21))[:, 6, 6].max() < 1
    assert (np.isnan(filled) == LAND).all() and filled[sst.isnull() & ~LAND].max() == 21


def test_a_saved_model_keeps_to_the_mask_of_the_file(sst):
    restore("in.nc out.nc --save-model model.h5")
    bay = (LON < 6) & (LAT >= 0)
    xr.Dataset({"sst": sst, "bay": (("lat", "lon"), bay[0].astype("i1"))}).to_netcdf("bay.nc")
    assert "9 cells of the domain" in restore("bay.nc bay-out.nc --model model.h5 --domain bay")
    assert (np.isnan(read("bay-out.nc")) == (LAND | sst.isnull().to_numpy() & ~bay)).all()


def test_a_code_for_land_is_not_drawn(sst, monkeypatch):
    drawn = []
    monkeypatch.setattr("kronbench.restore.maps.maps", lambda *given: drawn.append(given[0]) or maps(*given))
    sst.where(~LAND, -9999).to_netcdf("coded.nc")
    restore("coded.nc out.nc")
    assert (drawn[0].isnull() == LAND).all() and (read("out.nc")[:, LAND] == -9999).all()


def test_a_spike_is_replaced_and_land_still_stays_empty(sst):
    sst[2, 5, 4] = TRUTH[2, 5, 4] + 6
    sst.to_netcdf("spiked.nc")
    restore("spiked.nc out.nc --detect")
    assert abs(read("out.nc") - TRUTH)[2, 5, 4] < 0.5 and (np.isnan(read("out.nc")) == LAND).all()


@pytest.mark.parametrize("option", ["--max-gap 3", "--model series"])
def test_an_option_for_a_series_is_refused(sst, option):
    with pytest.raises(UserError, match="a field"):
        restore(f"in.nc out.nc {option}")
    assert not Path("out.nc").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_maps_have_north_up_however_the_rows_are_stored(order):
    north = np.arange(8.0)[::order]
    field = xr.DataArray(np.broadcast_to(north[:, None], (2, 8, 9)), {"y": north}, ("time", "y", "x"))
    axes = maps(field, CLOUD[:2], np.ones(field.shape)).axes[1]
    mesh = axes.collections[-1]
    edges = mesh.get_coordinates()[:, 0, 1]
    assert not axes.yaxis_inverted()
    np.testing.assert_array_equal(mesh.get_array()[:, 0], (edges[1:] + edges[:-1]) / 2)
