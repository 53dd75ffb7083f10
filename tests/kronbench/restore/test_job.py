"""`kronbench restore`, as a user runs it."""

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from scipy.ndimage import gaussian_filter
from typer.testing import CliRunner

from kronbench import load_model, read_matrices, save_model
from kronbench.cli import app
from kronbench.errors import UserError
from kronbench.restore import results
from kronbench.restore.matrices import new_model
from kroncov import BFCM

WEATHER = Path(os.environ.get("KRONBENCH_MIRROR", "absent"), "other/sonnblick_weather.npy").resolve()


def restore(arguments):
    return CliRunner().invoke(app, f"restore {arguments}", catch_exceptions=False).output


@pytest.fixture(autouse=True)
def in_a_folder_with_damaged_data(tmp_path, monkeypatch, smooth, gaps):
    monkeypatch.chdir(tmp_path)
    np.save("in.npy", np.where(gaps, np.nan, smooth).astype(np.float32))


def test_the_default_model_fills_and_says_how_well_and_can_be_applied_later(smooth, gaps):
    said = restore("in.npy 'é 1/out.npy' --save-model model.h5")
    filled, std = np.load("é 1/out.npy"), np.load("é 1/out.npy.uncertainty.npy")
    assert filled[~gaps].tobytes() == np.load("in.npy")[~gaps].tobytes()
    assert (filled - smooth)[gaps].std() < 0.5 * smooth.std()
    np.testing.assert_array_equal(std > 0, gaps)
    assert "AdaptiveKronecker" in said
    assert "held-out entries: RMSE" in said
    with Image.open("é 1/out.npy.before-after.png") as picture:
        assert np.all(np.asarray(picture)[..., :3] == (0xD5, 0x5E, 0), axis=-1).any()

    np.save("later.npy", np.load("in.npy")[:2])
    restore("later.npy later-out.npy --model model.h5")
    np.testing.assert_allclose(np.load("later-out.npy"), filled[:2], rtol=1e-3)


def test_a_mask_or_a_marker_gives_the_fill_of_nan_whatever_lies_under_it(smooth, gaps):
    np.save("marked.npy", np.where(gaps, -999.9, smooth).astype(np.float32))
    np.save("mask.npy", gaps)
    restore("in.npy nan.npy --model bfcm")
    restore("marked.npy a.npy --model bfcm --missing-value -999.9")
    restore("marked.npy b.npy --model bfcm --mask mask.npy")
    assert Path("nan.npy").read_bytes() == Path("a.npy").read_bytes() == Path("b.npy").read_bytes()


def test_a_colour_image_is_restored_in_colour(smooth, gaps):
    truth = np.moveaxis(smooth[:3], 0, -1).astype(np.uint8)
    truth[0, 0, 0] = 0  # no gap: the pixel's other channels are lit
    Image.fromarray(truth * ~gaps[0, ..., None]).save("in.png")
    restore("in.png out.png --model bfcm --missing-value 0")
    with Image.open("out.png") as image:
        np.testing.assert_array_equal(np.asarray(image)[~gaps[0]], truth[~gaps[0]])
        errors = np.abs(np.asarray(image, float) - truth)[gaps[0]]
    assert errors.mean() < np.abs(truth - truth.mean(axis=(0, 1)))[gaps[0]].mean()


def test_a_model_is_learned_from_clean_data_and_keeps_its_scaling(smooth, gaps):
    np.savetxt("clean.csv", smooth.reshape(12, -1), delimiter=",")
    restore("clean.csv copy.csv --shape 7x6 --order C --model bfcm --scale rows --save-model model.h5")
    assert Path("copy.csv").read_bytes() == Path("clean.csv").read_bytes()
    assert "  row 1: RMSE" in restore("in.npy out.npy --model model.h5")
    np.testing.assert_allclose(
        np.load("out.npy"), load_model("model.h5").impute(np.load("in.npy")), rtol=1e-5
    )
    np.save("other.npy", smooth[:, :5])
    with pytest.raises(UserError, match="matrices of 5x6, but the saved model was fitted to 7x6"):
        restore("other.npy other-out.npy --model model.h5")


@pytest.mark.parametrize(
    "name", ["out.npy", "out.npy.uncertainty.npy", "out.npy.before-after.png", "model.h5"]
)
def test_nothing_is_overwritten_unasked(name):
    Path(name).write_text("mine")
    with pytest.raises(UserError, match=f"{name} exists"):
        restore("in.npy out.npy --model bfcm --save-model model.h5")
    assert {path.name for path in Path().iterdir()} == {"in.npy", name}
    assert Path(name).read_text() == "mine"


def test_it_overwrites_when_asked():
    Path("out.dat").write_text("mine")
    restore("in.npy out.dat --model bfcm --overwrite")
    assert np.isfinite(np.load("out.dat")).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.npy in.npy --overwrite", "would change .*in.npy"),
        ("in.npy out.npy --save-model out.npy", "would change .*out.npy"),
        ("in.npy out.csv", "ends in .npy"),
        ("absent.npy out.npy", "absent.npy: No such file"),
        ("ones.npy out.npy", "set --shape"),
        ("ones.npy out.npy --shape 7x6", "has no gaps"),
        ("ones.npy out.npy --shape 7x6 --missing-value 1", "no observed entry"),
        ("infinite.npy out.npy", "--missing-value inf"),
        ("infinite.npy out.npy --mask ones.npy", "mask is 7x6, but the data needs 2x2"),
        ("in.npy out.npy --max-gap 3", "--max-gap is for a series"),
        ("in.npy out.npy --bounds 9 1", "the lowest value and then the highest"),
        ("in.npy out.npy --time-axis 0 --shape 7x6", "--shape and --time-axis do not go together"),
        ("in.npy out.npy --false-alarm 0.01", "goes with --detect"),
        ("in.npy out.npy --model bfmc", "adaptive, bfcm"),
        ("in.npy out.npy --model ones.npy", "ones.npy is damaged, or is not a kronbench file"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(arguments, message):
    np.save("ones.npy", np.ones((7, 6)))
    np.save("infinite.npy", np.full((2, 2, 2), np.inf))
    with pytest.raises(UserError, match=message):
        restore(arguments)
    assert not list(Path().glob("out*"))


@pytest.mark.skipif(not WEATHER.exists(), reason="KRONBENCH_MIRROR holds no weather data")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ["adaptive", "bfcm"])
def test_with_scaling_no_weather_variable_does_worse_than_its_monthly_mean(name, seed):
    truth = read_matrices(WEATHER)["matrices"].to_numpy()
    hidden = (np.random.default_rng(seed).random(truth.shape) < 0.1) & ~np.isnan(truth)
    given = np.where(hidden, np.nan, truth)
    model = new_model(name, "rows", seed=0)
    fills = model.fit(given).impute(given), np.nanmean(given, axis=0)
    ours, monthly = (np.sum((fill - truth) ** 2, axis=(0, 2), where=hidden) for fill in fills)
    assert (ours < monthly).all()


def test_a_mask_that_looks_inverted_and_a_marker_that_is_absent_are_pointed_out(smooth, gaps):
    np.save("clean.npy", smooth)
    np.save("mask.npy", ~gaps)
    said = restore("clean.npy out.npy --model bfcm --mask mask.npy --missing-value -999")
    assert "No entry equals the --missing-value -999." in said
    assert f"mask.npy marks {1 - gaps.mean():.0%} of the entries. A mask is 0 (black) where" in said


def test_a_dead_line_in_a_colour_image_is_filled_from_its_neighbours():
    shade = gaussian_filter(np.random.default_rng(0).normal(size=(24, 20)), 2.5)
    truth = ((shade - shade.min())[..., None] / np.ptp(shade) * [200, 180, 150] + 20).astype(np.uint8)
    dead = np.zeros((24, 20), bool)
    dead[9] = True
    Image.fromarray(truth * ~dead[..., None]).save("in.png")
    restore("in.png out.png --missing-value 0")
    with Image.open("out.png") as image:
        assert np.abs(np.asarray(image, float) - truth)[dead].mean() < 0.2 * truth.std()
    assert (np.load("out.png.uncertainty.npy") > 0).tolist() == [[dead.tolist()] * 3]


def test_a_colour_model_of_the_first_release_gets_its_channels_side_by_side(smooth, gaps):
    colour = np.moveaxis(smooth[:3], 0, -1).astype(np.uint8) * ~gaps[0, ..., None]
    Image.fromarray(colour).save("in.png")
    model = BFCM().fit(np.tile(smooth, 3))
    save_model(model, "model.h5")
    restore("in.png out.png --missing-value 0 --model model.h5")
    expected = model.impute(np.hstack(np.moveaxis(np.where(colour, colour, np.nan), -1, 0))[None])[0]
    with Image.open("out.png") as image:
        np.testing.assert_array_equal(np.hstack(np.moveaxis(np.asarray(image), -1, 0)), expected.round())


def test_extra_axes_go_to_the_model_and_netcdf_gets_its_uncertainty_as_netcdf(smooth, gaps):
    holes = gaps.reshape(6, 2, 7, 6)
    wind = xr.DataArray(
        np.where(holes, np.nan, smooth.reshape(holes.shape)), dims=("time", "level", "lat", "lon")
    )
    wind.assign_coords(level=[850, 500]).assign_attrs(units="m/s").to_dataset(name="wind").to_netcdf("in.nc")
    restore("in.nc out.nc --model bfcm --save-model model.h5 --bounds 100 120")
    assert load_model("model.h5").shape_ == (2, 7, 6)
    filled, facts = xr.load_dataarray("out.nc").values, xr.load_dataset("out.nc.uncertainty.nc")
    assert 100 <= filled[holes].min() < filled[holes].max() <= 120
    np.testing.assert_array_equal(facts["wind_filled"], holes)
    np.testing.assert_allclose(facts["wind_std"], np.load("out.nc.uncertainty.npy"), rtol=0.005)
    assert (facts["wind_low_90"].values <= filled)[holes].all()
    assert (facts["level"].values.tolist(), facts["wind_std"].units) == ([850, 500], "m/s")


def test_land_and_lost_samples_are_pointed_out_and_can_be_left(gaps):
    sea = np.load("in.npy")
    sea[:, :2, :2] = sea[4] = np.nan
    np.save("sea.npy", sea)
    said = restore("sea.npy filled.npy --model bfcm")
    assert "4 cell(s) are empty in every sample" in said
    assert re.search(r"Sample\(s\) 4 are wholly missing.*--time-axis.*--keep-empty", said)
    assert np.isfinite(np.load("filled.npy")).all()
    restore("sea.npy kept.npy --model bfcm --keep-empty")
    left = np.zeros_like(gaps)
    left[:, :2, :2] = left[4] = True
    np.testing.assert_array_equal(np.isnan(np.load("kept.npy")), left)


def test_a_wild_entry_and_a_likely_marker_are_named_and_left_as_they_are():
    data = np.load("in.npy")
    data[3, 2, 1] = -9999
    np.save("wild.npy", data)
    said = restore("wild.npy out.npy --model bfcm")
    assert "pass --missing-value -9999" in said
    assert "(axis0 3, axis1 2, axis2 1) = -9999" in said
    assert np.load("out.npy")[3, 2, 1] == -9999
    assert np.load("out.npy")[np.isnan(data)].min() > -100


@pytest.mark.parametrize("name", ["in.nc", "frames"])
def test_detect_replaces_a_spike_and_a_hot_pixel_in_whole_numbers_and_lists_them(name):
    rng = np.random.default_rng(0)
    truth = (1000 + 4 * rng.normal(size=(12, 16, 14)).cumsum(1).cumsum(2)).astype(np.uint16)
    bad = truth.copy()
    bad[3, 4, 5], bad[:, 9, 9] = 60000, bad[:, 9, 9] + 300
    xr.DataArray(bad, dims=("sample", "row", "col"), name="x").to_netcdf("in.nc")
    Path("frames").mkdir()
    for number, frame in enumerate(bad):
        Image.fromarray(frame).save(f"frames/{number}.png")
    with pytest.raises(UserError, match=r"no gaps.*--detect"):
        restore(f"{name} out")
    restore(f"{name} out --detect --false-alarm 0.0001")
    repaired, changes = read_matrices("out")["matrices"].to_numpy(), pd.read_csv("out.changes.csv")
    assert np.abs(repaired - truth.astype(float)).max() < 30
    np.testing.assert_array_equal(changes[["sample", "row", "col"]], np.argwhere(repaired != bad))
    np.testing.assert_array_equal(
        changes[["old", "new"]].T, [bad[repaired != bad], repaired[repaired != bad]]
    )
    assert 13 <= len(changes) <= 15
    if name == "frames":
        assert changes["file"].tolist() == [f"{sample}.png" for sample in changes["sample"]]
    else:
        np.testing.assert_array_equal(xr.load_dataset("out.uncertainty.nc")["x_repaired"], repaired != bad)


@pytest.mark.parametrize("options", ["", "--scale rows"])
def test_a_model_saved_with_detect_is_applied_with_it_or_without(options):
    data = np.load("in.npy")
    data[3, 2, 1] = 9999
    np.save("bad.npy", data)
    restore(f"bad.npy first.npy --detect --model bfcm --save-model model.h5 {options}")
    restore("bad.npy again.npy --detect --model model.h5")
    restore("bad.npy gaps.npy --model model.h5")
    np.testing.assert_allclose(np.load("again.npy"), np.load("first.npy"))
    assert np.load("again.npy")[3, 2, 1] <= np.nanmax(np.load("in.npy"))
    assert np.load("gaps.npy")[3, 2, 1] == 9999


def test_a_saved_model_that_cannot_detect_says_so(smooth):
    save_model(BFCM().fit(smooth), "model.h5")
    with pytest.raises(UserError, match="Save a model with --detect"):
        restore("in.npy out.npy --model model.h5 --detect")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_run_that_fails_while_writing_leaves_the_earlier_results_and_nothing_else(monkeypatch, failure):
    def fail(*arguments):
        raise failure

    restore("in.npy out.npy --model bfcm")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(results, "save_model", fail)
    with suppress(UserError):
        restore("in.npy out.npy --model bfcm --bounds 0 1 --overwrite --save-model model.h5")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_folder_is_replaced_whole_and_its_other_files_are_not_lost(smooth):
    for name, pixels in zip(["in/1.png", "in/2.png", "out/1.png", "out/old.png"], smooth, strict=False):
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8) * np.tri(7, 6, 4, np.uint8)).save(name)
    for _ in range(2):
        restore("in out --model bfcm --missing-value 0 --overwrite")
    assert sorted(map(str, Path().glob("out*/*"))) == [
        "out.replaced-1/1.png",
        "out.replaced-1/old.png",
        "out/1.png",
        "out/2.png",
    ]


@pytest.mark.parametrize("name", ["out.npy", "out.npy.before-after.png"])
def test_a_file_that_appears_during_the_fit_stays_and_so_do_the_results(monkeypatch, name):
    monkeypatch.setattr(results, "save_model", lambda model, path: Path(name).write_text("mine"))
    with pytest.raises(UserError, match=rf"{name} appeared during the fit.*out\.npy\.kept-1"):
        restore("in.npy out.npy --model bfcm --save-model model.h5")
    assert {path.name for path in Path().iterdir()} == {"in.npy", name, "out.npy.kept-1"}
    assert Path(name).read_text() == "mine" and np.isfinite(np.load("out.npy.kept-1/out.npy")).all()


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_the_results_are_as_private_as_the_input(mode):
    Path("in.npy").chmod(mode)
    restore("in.npy out.npy --model bfcm --save-model out.h5 --draws 1")
    assert {path.stat().st_mode & 0o077 & ~mode for path in Path().glob("out*")} == {0}


def test_a_private_folder_gives_a_private_folder(smooth):
    Path("in").mkdir(mode=0o700)
    for number in range(2):
        Image.fromarray(smooth[number].astype(np.uint8) * np.tri(7, 6, 4, np.uint8)).save(f"in/{number}.png")
    restore("in out --model bfcm --missing-value 0")
    assert not any(path.stat().st_mode & 0o077 for path in [*Path().glob("out*"), *Path("out").iterdir()])


def test_side_files_go_with_an_image_and_an_older_mask_does_not_stay(smooth, gaps):
    Image.fromarray(smooth[0].astype(np.uint8) * ~gaps[0]).save("in.png")
    Path("in.pgw").write_text("30\n0\n0\n-30\n500000\n4000000\n")
    Path("out.png.msk").write_text("old")
    with pytest.raises(UserError, match=r"out\.png\.msk exists"):
        restore("in.png out.png --model bfcm --missing-value 0")
    restore("in.png out.png --model bfcm --missing-value 0 --overwrite")
    assert Path("out.pgw").read_text() == Path("in.pgw").read_text() and not Path("out.png.msk").exists()


def test_draws_are_copies_that_differ_in_the_gaps_alone(gaps):
    restore("in.npy out.npy --model bfcm --draws 2")
    np.testing.assert_array_equal(np.load("out.npy.draw-1.npy") != np.load("out.npy.draw-2.npy"), gaps)


def test_a_saved_model_refuses_a_file_whose_latitudes_are_flipped():
    grid = xr.DataArray(np.load("in.npy"), {"lat": np.arange(7.0)}, ("member", "lat", "lon"), "x")
    grid.to_netcdf("in.nc")
    grid.sortby("lat", ascending=False).to_netcdf("flipped.nc")
    restore("in.nc out.nc --model bfcm --save-model model.h5")
    np.testing.assert_allclose(load_model("model.h5").impute(grid), xr.load_dataarray("out.nc"), rtol=1e-5)
    with pytest.raises(UserError, match=r"6\.0 where the fit had 0\.0"):
        restore("flipped.nc other.nc --model model.h5")
