"""Fields, their masks, and what a file declares of its values."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image

from kronbench import read_matrices, read_series
from kronbench.errors import UserError
from kronbench.formats import Options, read_mask, read_source

SEA = np.add.outer(np.arange(8), np.arange(9)) > 5
SMOOTH = np.add.outer(np.arange(5.0), np.add.outer(np.arange(8.0), 2 * np.arange(9.0)))
DAYS = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-07", "2020-01-08"])
PLACES = {
    "north": ("north", np.linspace(40, 47, 8), {"units": "degrees_north"}),
    "east": ("east", np.linspace(0, 16, 9), {"standard_name": "longitude"}),
}


def read(path, **options):
    """As the commands do."""
    return read_source(path, Options.checked(**options, colour="keep", series=None))


@pytest.fixture
def sst(rng):
    values = np.where(SEA, rng.normal(size=SMOOTH.shape), np.nan)
    values[0, 5:, 5:] = values[:, -1, -1] = np.nan  # a cloud, and a cell of the sea that is never seen
    return xr.Dataset({"sst": (("day", "north", "east"), values)}, {"day": DAYS} | PLACES)


def saved(data, path):
    data.to_netcdf(path)
    return path


@pytest.mark.parametrize(
    "order", [("day", "north", "east"), ("day", "east", "north"), ("east", "north", "day")]
)
@pytest.mark.parametrize("options", [{}, {"time_axis": "day"}])
def test_a_field_is_time_y_x_however_it_is_stored(sst, tmp_path, order, options):
    sst["mask"] = ("north", "east"), SEA
    path = saved(
        sst.transpose(*order).assign(sst=sst.sst.transpose(*order).expand_dims("depth")), tmp_path / "a.nc"
    )
    source = read(path, **options)
    assert (source.is_field, source.is_series, source.array.dims) == (True, False, ("time", "y", "x"))
    np.testing.assert_array_equal(source.array, sst.sst)
    np.testing.assert_array_equal(source.domain, SEA)
    np.testing.assert_array_equal(source.array["time"], DAYS)
    assert (source.array["y"].values[-1], source.array["y"].units) == (47, "degrees_north")
    source.write(tmp_path / "b.nc", np.isnan(source.array.values) & SEA, SMOOTH)
    filled = xr.load_dataset(tmp_path / "b.nc").sst.squeeze().transpose(*sst.sst.dims)
    np.testing.assert_array_equal(filled, sst.sst.fillna(np.where(SEA, SMOOTH, np.nan)))


def test_a_field_is_still_a_stack_or_a_series_when_asked(sst, tmp_path):
    path = saved(sst, tmp_path / "a.nc")
    assert not (read(path, sample_axis=0).is_field or read(path, shape="8x9").is_field)
    assert read_matrices(path)["matrices"].dims == ("sample", "row", "col")
    assert read_series(path)["series"].shape == (8, 72)


def test_a_mask_of_gaps_is_laid_out_as_the_file(sst, tmp_path):
    np.save(tmp_path / "mask.npy", SEA.T)
    source = read(saved(sst.transpose("day", "east", "north"), tmp_path / "a.nc"))
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.npy", source)[2], SEA)


def test_axes_that_the_file_does_not_describe_are_space_if_neighbours_are_alike(tmp_path, rng):
    np.save(tmp_path / "grid.npy", SMOOTH)
    np.save(tmp_path / "stations.npy", SMOOTH[:, [0, 7, 2, 5, 1, 6, 3, 4]])
    assert read(tmp_path / "grid.npy", time_axis=0).is_field
    assert read(tmp_path / "stations.npy", time_axis=0).is_series
    named = xr.DataArray(SMOOTH, {"time": DAYS, "site": list("abcdefgh")}, ("time", "site", "depth"), "t")
    assert not read(saved(named, tmp_path / "a.nc")).is_field


@pytest.mark.parametrize(("sea", "land"), [(1, 0), (0, 1), (1, 2), (1, np.nan), (np.nan, 1)])
def test_the_readings_settle_what_a_mask_calls_the_sea(sst, tmp_path, sea, land):
    sst["land_mask"] = ("north", "east"), np.where(SEA, sea, land)
    sst["depth"] = ("north", "east"), SMOOTH[0]
    path = saved(sst, tmp_path / "a.nc")
    np.testing.assert_array_equal(read(path).domain, SEA)
    np.testing.assert_array_equal(read(path, domain="land_mask").domain, SEA)


def test_a_mask_that_the_readings_ignore_is_used_only_if_it_is_named(sst, tmp_path):
    path = saved(sst.fillna(1).assign(lsm=(("north", "east"), SEA)), tmp_path / "a.nc")
    assert read(path).domain is None
    np.testing.assert_array_equal(read(path, domain="lsm").domain, SEA)


def test_a_mask_of_clouds_is_not_the_land(sst, tmp_path):
    one = sst.isel(day=[0])
    assert read(saved(one.assign(cloud_mask=one.sst.isnull()), tmp_path / "a.nc")).domain is None


def test_a_domain_in_another_file_is_aligned_or_refused(sst, tmp_path):
    path, mask = saved(sst, tmp_path / "a.nc"), xr.DataArray(SEA, PLACES, ("north", "east"), "basin")
    Image.fromarray(SEA).save(tmp_path / "mask.png")
    alike = {"flipped": mask[::-1].T, "only_y": mask.drop_vars("east"), "only_x": mask.drop_vars("north").T}
    for other in [
        *(saved(each, tmp_path / f"{name}.nc") for name, each in alike.items()),
        tmp_path / "mask.png",
    ]:
        np.testing.assert_array_equal(read(path, domain=str(other)).domain, SEA)
    refusals = {
        saved(mask.assign_coords(east=mask.east + 30), tmp_path / "moved.nc"): "other coordinates",
        saved(mask[1:], tmp_path / "small.nc"): "is 7x9, but a frame is 8x9",
        "ocean": "neither one of its variables nor a file",
    }
    for other, cause in refusals.items():
        with pytest.raises(UserError, match=cause):
            read(path, domain=str(other))
    with pytest.raises(UserError, match="is for a field"):
        read(path, domain="sst", sample_axis=0)


def test_what_a_variable_declares_comes_unpacked(tmp_path):
    said = {"units": "K", "standard_name": "area_type", "long_name": "Cover"}
    packed = {"scale_factor": 0.5, "flag_values": np.int16([2, 4, 8]), "valid_range": np.int16([2, 20])}
    data = xr.DataArray(np.int16([[[2, 4], [4, 2]]]), name="cover", attrs=said | packed)
    attrs = read(saved(data, tmp_path / "a.nc")).array.attrs
    assert (attrs.pop("flag_values").tolist(), attrs.pop("valid_range").tolist()) == ([1, 2, 4], [1, 10])
    assert attrs == said | {"name": "cover"}


def test_the_flags_of_a_measurement_are_not_its_classes(tmp_path):
    ice = xr.DataArray(np.where(SEA, SMOOTH, 254), name="ice", attrs={"flag_values": [253, 254]})
    assert "flag_values" not in read(saved(ice, tmp_path / "a.nc")).array.attrs


@pytest.mark.parametrize(
    "names", [("a.png", "b.png"), ("a.gif", "b.gif"), ("a.tif", "b.tif"), ("a.png", "b.tif")]
)
def test_the_indices_of_a_palette_are_classes_unless_it_is_grey(tmp_path, names):
    old, new = (tmp_path / name for name in names)
    (image := Image.fromarray(np.uint8(2 * SEA))).putpalette([0, 99, 0, 7, 7, 7, 0, 0, 200])
    image.save(old, optimize=False)
    source = read(old)
    np.testing.assert_array_equal(source.array[0], 2 * SEA)
    assert source.array.flag_values.tolist() == [0, 2]
    assert read_matrices(old, colour="keep")["matrices"].shape == (1, 8, 9, 3)
    source.write(new, ~SEA[None], np.full((1, 8, 9), 2.0))
    assert (read_matrices(new, colour="keep")["matrices"] == [0, 0, 200]).all()
    image.putpalette([9, 9, 9, 7, 7, 7, 200, 200, 200])
    image.save(old, optimize=False)
    assert (read(old).array.attrs, np.unique(read(old).array).tolist()) == ({}, [9, 200])
