"""Georeferenced TIFFs are written by GDAL, changed by us, and read by GDAL again."""

import shutil

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from kronbench import read_matrices
from kronbench.errors import UserError
from kronbench.formats import Options, read_source

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
RAMP = np.add.outer(np.arange(40), np.arange(48))[None] + 1
HOLE = np.zeros((40, 48), bool)
HOLE[8:24, 8:24] = True
WORLD = "30\n0\n0\n-30\n500015\n3999985\n"


def create(path, bands, dtype="u1", **options):
    profile = {"driver": "GTiff", "count": len(bands), "height": 40, "width": 48, "dtype": np.dtype(dtype)}
    raster = rasterio.open(path, "w", **profile | PLACE | options)
    raster.write(bands.astype(dtype))
    return raster


def described(path):
    with rasterio.open(path) as raster:
        facts = ["profile", "scales", "offsets", "units", "descriptions", "colorinterp", "mask_flag_enums"]
        structure = raster.tags(ns="IMAGE_STRUCTURE")
        return [getattr(raster, fact) for fact in facts], raster.tags(), structure, raster.overviews(1)


def shown(path, **options):
    with rasterio.open(path, **options) as raster:
        return raster.read(masked=True)


def fill(path, out, value=99.0):
    source = read_source(path, Options.checked(colour="keep", series=None))
    source.check_writable(out)
    gaps = np.isnan(source.array.values)
    return source, source.write(out, gaps, np.full(gaps.shape, value)).losses


@pytest.mark.parametrize("seed", range(24))
def test_gdal_reads_the_copy_as_the_input_with_its_gaps_filled(tmp_path, rng):
    dtype, count = rng.choice(["u1", "i1", "i2", "u2", "i4", "f4", "f8"]), rng.choice([1, 1, 2, 3])
    marking, is_cog, is_outside = rng.choice(["nodata", "mask"]), *(rng.random(2) < 0.35)
    options = {
        "compress": rng.choice(["none", "lzw", "deflate", "zstd"]),
        "nodata": {"nodata": 0}.get(marking),
    }
    options |= {"driver": "COG", "blocksize": 16} if is_cog else {"interleave": rng.choice(["band", "pixel"])}
    old, new, bands = tmp_path / "a.tif", tmp_path / "b.tif", np.where(HOLE, 0, RAMP.repeat(count, 0))
    outside = bool(is_outside and not is_cog)
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=not outside, TIFF_USE_OVR=outside),
        create(old, bands, dtype, **options) as raster,
    ):
        raster.update_tags(by="me")
        raster.units, raster.descriptions = ["K"] * count, ["heat"] * count
        if marking == "mask":
            raster.write_mask(~HOLE)
        if not is_cog:
            raster.build_overviews([2, 4])
    source, losses = fill(old, new)
    np.testing.assert_array_equal(
        source.array.values.reshape(40, 48, -1)[..., 0], np.where(HOLE, np.nan, RAMP[0])
    )
    assert source.array.attrs == {"units": "K", "long_name": "heat"}
    assert (source.array["row"][0], source.array["col"][1]) == (4e6 - 15, 5e5 + 45)
    assert (described(new), losses) == (described(old), [])
    np.testing.assert_array_equal(shown(new).filled(0), np.where(HOLE, 99, bands))
    assert shown(old, overview_level=0).mask.any()
    assert (shown(new, overview_level=0).filled(0)[:, 5:11, 5:11] == 99).all()
    names = sorted(path.name for path in tmp_path.iterdir())
    assert [name[1:] for name in names if name[0] == "a"] == [name[1:] for name in names if name[0] == "b"]


def test_each_band_is_unpacked_by_its_own_scale(tmp_path):
    with create(tmp_path / "a.tif", np.where(HOLE, -1, RAMP.repeat(2, 0)), "i2", nodata=-1) as raster:
        raster.scales, raster.offsets = (0.01, 2), (0, 10)
    source, _ = fill(tmp_path / "a.tif", tmp_path / "b.tif", 30)
    np.testing.assert_allclose(source.array[0, 0, 0], [0.01, 12])
    assert shown(tmp_path / "b.tif")[:, 9, 9].tolist() == [3000, 10]
    assert described(tmp_path / "b.tif") == described(tmp_path / "a.tif")


def test_what_alpha_hides_is_a_gap_and_shows_once_filled(tmp_path):
    bands = np.concatenate([RAMP, RAMP + 1, RAMP + 2, 255 * ~HOLE[None]])
    create(tmp_path / "a.tif", bands, photometric="rgb", alpha="yes").close()
    fill(tmp_path / "a.tif", tmp_path / "b.tif")
    np.testing.assert_array_equal(shown(tmp_path / "b.tif")[:3].filled(0), np.where(HOLE, 99, bands[:3]))


@pytest.mark.parametrize("driver", ["GTiff", "COG"])
def test_a_lossy_raster_becomes_lossless_and_says_so(tmp_path, driver):
    with create(
        tmp_path / "a.tif", np.concatenate([RAMP, 2 * RAMP, RAMP]), driver=driver, compress="jpeg"
    ) as raster:
        raster.write_mask(~HOLE)
        raster.build_overviews([2])
    _, losses = fill(tmp_path / "a.tif", tmp_path / "b.tif")
    np.testing.assert_array_equal(shown(tmp_path / "b.tif").filled(0), shown(tmp_path / "a.tif").filled(99))
    assert "JPEG compression became Deflate" in losses[0]
    (*_, before, overviews), (*_, after, again) = (described(tmp_path / name) for name in ("a.tif", "b.tif"))
    assert (after.get("LAYOUT"), again) == (before.get("LAYOUT"), overviews)


@pytest.mark.parametrize("is_beside", [False, True])
def test_statistics_describe_the_copy(tmp_path, is_beside):
    with create(old := tmp_path / "a.tif", np.where(HOLE, 0, RAMP), nodata=0) as raster:
        if not is_beside:
            raster.update_tags(1, STATISTICS_MAXIMUM=87)
    if is_beside:
        with rasterio.open(old) as raster:
            raster.stats()
    fill(old, tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as raster:
        assert [raster.tags(1)[f"STATISTICS_{name}"] for name in ("MAXIMUM", "VALID_PERCENT")] == [
            "99",
            "100",
        ]


@pytest.mark.parametrize("world", ["tfw", "TFW", "wld"])
def test_side_files_place_a_plain_tiff_and_travel_with_it(tmp_path, world):
    tifffile.imwrite(tmp_path / "a.tif", np.where(HOLE, -9, RAMP[0]).astype("i2"), metadata=None)
    (tmp_path / f"a.{world}").write_text(WORLD)
    band = '<PAMRasterBand band="1"><NoDataValue>-9</NoDataValue></PAMRasterBand>'
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset><SRS>EPSG:32633</SRS>{band}</PAMDataset>")
    fill(tmp_path / "a.tif", tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as raster:
        assert (raster.crs, raster.transform, raster.nodata) == (*PLACE.values(), -9)
        np.testing.assert_array_equal(raster.read(), np.where(HOLE, 99, RAMP))


def test_a_world_file_follows_a_picture_into_another_format(tmp_path):
    Image.fromarray(np.uint8(RAMP[0])).save(tmp_path / "a.jpg")
    (tmp_path / "a.jgw").write_text(WORLD)
    fill(tmp_path / "a.jpg", tmp_path / "b.png")
    with rasterio.open(tmp_path / "b.png") as raster:
        assert raster.transform == PLACE["transform"]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_the_masks_in_a_folder_of_scenes_are_no_samples(tmp_path, is_zipped):
    (scenes := tmp_path / "scenes").mkdir()
    for number in range(2):
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), create(scenes / f"{number}.tif", RAMP) as raster:
            raster.write_mask(~HOLE)
    path = tmp_path / shutil.make_archive(scenes, "zip", scenes) if is_zipped else scenes
    source, _ = fill(path, out := tmp_path / f"out{path.suffix}")
    np.testing.assert_array_equal(np.isnan(source.array), [HOLE] * 2)
    np.testing.assert_array_equal(read_matrices(out)["matrices"], np.where(HOLE, 99, RAMP.repeat(2, 0)))
    assert read_source(path, Options.checked(time_axis=0, series=None)).array["y"][0] == 4e6 - 15


@pytest.mark.parametrize(("colour", "classes"), [((0, 99, 0), [10, 20]), ((99, 99, 99), [])])
def test_a_colour_table_declares_classes_unless_it_is_grey(tmp_path, colour, classes):
    with create(path := tmp_path / "a.tif", 10 + 10 * HOLE[None]) as raster:
        raster.write_colormap(1, {10: colour, 20: (5, 5, 5)})
    assert list(read_matrices(path)["matrices"].attrs.get("flag_values", [])) == classes
    band = '<PAMRasterBand band="1"><CategoryNames><Category>wood</Category></CategoryNames></PAMRasterBand>'
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert list(read_matrices(path)["matrices"].flag_values) == [10, 20]


def test_each_georeferenced_page_is_a_sample(tmp_path):
    pages = np.where(HOLE, 0, RAMP.repeat(2, 0)).astype("u1")
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in pages:
            file.write(page, extratags=[(42113, "s", 0, "0")], metadata=None, compression="lzw")
    fill(tmp_path / "a.tif", tmp_path / "b.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "b.tif", key=[0, 1]), np.where(HOLE, 99, pages))


def test_a_side_file_cannot_lead_to_other_files(tmp_path):
    create(tmp_path / "a.tif", RAMP).close()
    (tmp_path / "a.tif.msk").write_text('<VRTDataset rasterXSize="48" rasterYSize="40"/>')
    with pytest.raises(UserError, match=r"\.msk file is damaged"):
        read_matrices(tmp_path / "a.tif")


def test_a_truncated_raster_is_refused(tmp_path):
    create(path := tmp_path / "a.tif", RAMP, "f8").close()
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(UserError, match="truncated"):
        read_matrices(path)
