"""Bounds and kinds need evidence, and fills keep to those that have it."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.ndimage import gaussian_filter
from sensor_tables import wander

from kronbench import load_model, save_model
from kroncov import BFCM, PCA, AdaptiveKronecker, KroneckerSeries, Rescaled
from kroncov.screening.table import TableScreen
from kroncov.trust import TrustWarning

pytestmark = pytest.mark.filterwarnings("ignore::kroncov.trust.TrustWarning")

STEPS, INF = np.arange(480), np.inf
DAY, SLOW = np.sin(STEPS * np.pi / 12), wander(np.random.default_rng(0), 480)
NOISE = np.random.default_rng(1).normal(size=480)


def quantities(table, **settings):
    return TableScreen.fit(table, **settings)[0].quantities


@pytest.mark.parametrize(
    ("name", "values", "kind", "low", "high"),
    [
        ("a", 6 + 2 * DAY + NOISE / 10, "plain", -INF, INF),
        ("a", np.rint(6 + 2 * DAY), "plain", -INF, INF),
        ("a", np.exp(SLOW), "non-negative", 0, INF),
        ("air_temp", np.exp(SLOW), "plain", -INF, INF),
        ("a", np.maximum(SLOW - 1, 0), "non-negative", 0, INF),
        ("PM2.5", 60 + 5 * SLOW, "non-negative", 0, INF),
        ("a (mm)", 60 + 5 * SLOW, "non-negative", 0, INF),
        ("a", np.minimum(90 + 8 * SLOW, 100), "plain", -INF, 100),
        ("a", np.minimum(STEPS, 400), "cumulative", 0, INF),
        ("a", 8 * NOISE % 360, "circular", 0, 360),
        ("a", (180 + 60 * SLOW + 180) % 360 - 180, "circular", -180, 180),
        ("WindDir", 200 + 9 * SLOW, "circular", 0, 360),
        ("heading", (3 * SLOW) % (2 * np.pi), "circular", 0, 2 * np.pi),
        ("wind_dir_std", 20 + SLOW, "plain", -INF, INF),
        ("a", np.random.default_rng(2).uniform(0, 360, 480), "non-negative", 0, INF),
        ("a", np.where(SLOW > 0, 350 + NOISE, 0), "non-negative", 0, INF),
        ("a", 5.0 * (SLOW > 0), "classes", 0, 5),
        ("pump state", np.digitize(SLOW, [-1, 1]), "classes", 0, 2),
        ("a", NOISE / 5 % (2 * np.pi), "circular", 0, 2 * np.pi),
        ("a", np.rint(NOISE / 2) % 16 * 22.5, "circular", 0, 360),
        ("wd (10 m)", 8 * NOISE % 360, "circular", 0, 360),
        ("wd", np.where(STEPS % 50, np.rint(8 * NOISE) % 360, -1), "circular", 0, 360),
        ("wd", np.where(STEPS % 20, 8 * NOISE % 360, 990), "circular", 0, 360),
        ("wd", STEPS // 24 % 7, "classes", 0, 6),
        ("direction", 1.0 * (SLOW > 0), "classes", 0, 1),
        ("a", np.sign(SLOW), "classes", -1, 1),
        ("rain_flag", 1.0 * (SLOW > 1), "classes", 0, 1),
    ],
)
def test_the_kind_and_the_bounds_follow_from_the_name_and_the_readings(name, values, kind, low, high):
    (found,) = quantities(pd.Series(values, name=name))
    assert (found.kind, found.low, found.high) == (kind, low, high)


def test_a_thermometer_that_is_out_follows_its_neighbour_into_a_frost():
    a = (1 + np.exp(SLOW[:200] / 2) + DAY[:200] / 2).round(2)
    a[100:124] -= 12 * np.sin(np.linspace(0, np.pi, 24))
    table = np.c_[a, a + NOISE[:200] / 10]
    table[100:124, 1] = np.nan
    assert KroneckerSeries(24).fit_transform(table)[:, 1].min() < -3


@pytest.mark.parametrize(("scale", "offset"), [(1, -3), (1, 3), (0.5, 0), (1, 273)])
def test_a_neighbour_at_another_level_or_in_another_unit_shows_a_frost(scale, offset):
    a = 2 * DAY + SLOW
    a += 0.1 - a.min()
    a[100:124] -= 14 * np.sin(np.linspace(0, np.pi, 24))
    table = np.c_[a, scale * a + offset + NOISE / 5]
    table[100:124, 0] = np.nan
    assert quantities(table[:, :1])[0].low == 0
    assert quantities(table)[0].low == -INF


def test_attributes_declare_bounds_and_classes_in_their_other_spellings():
    (found,) = quantities(xr.DataArray(50 + SLOW, attrs={"valid_min": 10, "valid_max": 60}))
    assert (found.low, found.high) == (10, 60)
    (found,) = quantities(xr.DataArray(10 * np.digitize(SLOW, [-1, 1]), attrs={"flag_values": "0, 10, 20"}))
    assert found.classes.tolist() == [0, 10, 20]


def test_a_slope_is_no_angle_for_starting_again_in_each_row():
    assert not BFCM().screen(np.linspace(2, 357, 24) + NOISE.reshape(2, 10, 24) / 2)


def test_a_twin_that_passes_a_pile_leaves_the_bound_at_zero():
    dust = np.exp(SLOW)
    table = np.c_[np.where(STEPS % 7, np.maximum(dust, 0.4), np.nan), dust]
    assert [each.low for each in quantities(table[:, :1])] == [0.4]
    assert [each.low for each in quantities(table)] == [0, 0]


def test_an_angle_can_be_declared_or_denied():
    north = xr.DataArray(8 * NOISE % 360, dims="time")
    assert quantities(north, circular=False)[0].turn == quantities(north, circular={0: False})[0].turn == 0
    assert (
        quantities(north.assign_attrs(modulo=0))[0].turn
        == quantities(north.assign_attrs(units="W"))[0].turn
        == 0
    )
    assert (
        quantities((north * 0 + 90 + NOISE).assign_attrs(standard_name="wind_from_direction"))[0].turn == 360
    )


def test_a_series_fills_an_angle_and_classes_with_what_they_can_be():
    truth = pd.DataFrame(
        {"a": 8 * NOISE % 360, "on": 1.0 * (DAY > 0), "mode": 10 ** np.digitize(DAY, [-0.5, 0.5])}
    )[:200]
    table = truth.mask(np.random.default_rng(0).random(truth.shape) < 0.15)
    filled = KroneckerSeries(24).fit_transform(table)
    assert (np.minimum(filled["a"], 360 - filled["a"]) < 45).all()
    assert (filled[["on", "mode"]] == truth[["on", "mode"]]).mean().min() > 0.97
    assert filled["on"].isin([0, 1]).all() and filled["mode"].isin([1, 10, 100]).all()


@pytest.fixture
def maps():
    rng = np.random.default_rng(0)
    field = gaussian_filter(rng.normal(size=(6, 14, 12)), (0, 2, 2))
    return field / field.std(), rng.random(field.shape) < 0.15


@pytest.mark.parametrize("model", [BFCM(), AdaptiveKronecker(), Rescaled(BFCM())], ids=repr)
def test_a_stack_of_directions_near_north_is_filled_with_north(model, maps, tmp_path):
    field, gaps = maps
    truth = 25 * field % 360
    X = xr.DataArray(np.where(gaps, np.nan, truth), attrs={"units": "degree"})
    save_model(model.fit(X), tmp_path / "model.h5")
    filled, std = load_model(tmp_path / "model.h5").impute(X, return_std=True)
    low, high = model.impute_interval(X)
    assert np.abs((filled - truth + 180) % 360 - 180).max() < 20 and 0 < std.max() < 20
    assert ((truth - low) % 360 <= high - low).to_numpy()[gaps].mean() > 0.8


def test_a_map_of_classes_is_filled_with_classes_and_gives_no_features(maps):
    field, gaps = maps
    truth = np.array([10, 80, 50])[np.digitize(field, [-0.5, 0.5])]
    X = xr.DataArray(np.where(gaps, np.nan, truth), attrs={"flag_values": [10, 50, 80]})
    model = AdaptiveKronecker().fit(X)
    assert np.isin(model.sample_imputations(X, 2), [10, 50, 80]).all()
    assert np.mean((model.impute(X).to_numpy() == truth)[gaps]) > 0.75
    with pytest.raises(ValueError, match="angles or classes"):
        model.transform(X)


def test_a_channel_that_was_read_once_stays_empty():
    table = np.c_[SLOW[:96], np.where(STEPS[:96] == 10, 9.3, np.nan)]
    with pytest.warns(TrustWarning, match="too little to tell how they vary, and stay empty: 1"):
        low, high = KroneckerSeries(period=1).fit(table).impute_interval(table)
    assert np.isnan(high - low)[:, 1].sum() == 95 and low[10, 1] == 9.3


def test_a_line_in_its_own_unit_that_was_read_once_stays_empty(maps):
    X = maps[0].copy()
    X[:, 4] = np.nan
    X[0, 4, 0] = 2000
    model = Rescaled(BFCM())
    with pytest.warns(TrustWarning, match="stay empty: 4"):
        model.fit(X)
    for answer in (*model.impute(X, return_std=True), *model.impute_interval(X)):
        np.testing.assert_array_equal(np.isnan(answer), np.isnan(X))
    assert np.isfinite(model.transform(X)).all()


def test_coordinates_beside_a_dimension_tell_its_order_too(maps):
    lat, lon = np.mgrid[:14, :12] / 3
    X = xr.DataArray(maps[0], {"lat": (("y", "x"), lat), "lon": (("y", "x"), lon)}, ("day", "y", "x"))
    model = PCA(2).fit(X)
    for dim in "yx":
        with pytest.raises(ValueError, match=f"X has {dim} .* where the fit had"):
            model.impute(X.isel({dim: slice(None, None, -1)}))
    table = xr.DataArray(np.c_[DAY, SLOW], {"name": ("station", ["a", "b"])}, ("time", "station"))
    with pytest.raises(ValueError, match="'b' where the fit had 'a'"):
        TableScreen.fit(table)[0].apply(table[:, ::-1])


def test_labelled_bounds_go_to_their_channels():
    low, high = pd.Series({"b": 0, "a": -40}), pd.Series({"a": 50, "b": 100})
    for bounds in [(low, high), (low.to_xarray(), high.to_xarray())]:
        found = quantities(pd.DataFrame(1.0, range(3), ["a", "b"]), bounds=bounds)
        assert [(each.low, each.high) for each in found] == [(-40, 50), (0, 100)]


def test_bounds_that_can_be_read_in_two_ways_are_refused():
    with pytest.raises(ValueError, match="Give a dict"):
        quantities(np.ones((3, 2)), bounds=[(-40, 50), (0, 100)])


@pytest.mark.parametrize("model", [BFCM(), PCA(2), Rescaled(BFCM())], ids=repr)
def test_a_stack_comes_back_with_its_labels_and_is_refused_with_others(model, maps, tmp_path):
    field, gaps = maps
    coords = {"lat": 40.1 + np.arange(14) / 3, "lon": list("abcdefghijkl")}
    X = xr.DataArray(np.where(gaps, np.nan, field), coords, ("day", "lat", "lon"), "sst", {"units": "K"})
    save_model(model.fit(X), tmp_path / "model.h5")
    for each in model, load_model(tmp_path / "model.h5"):
        xr.testing.assert_identical(each.impute(X).where(X.notnull()), X)
        assert each.impute(X.assign_coords(lat=X["lat"].astype("f4"))).notnull().all()
        for dim in coords:
            with pytest.raises(ValueError, match=f"X has {dim} .* where the fit had"):
                each.impute(X.sortby(dim, ascending=False))


def test_flat_samples_come_back_as_a_data_frame(maps):
    frame = pd.DataFrame(np.where(maps[1], np.nan, maps[0]).reshape(6, -1), list("abcdef"))
    model = BFCM(shape=(14, 12)).fit(frame)
    for answer in (model.impute(frame), *model.impute_interval(frame), *model.sample_imputations(frame, 2)):
        pd.testing.assert_frame_equal(answer.where(frame.notna()), frame)
    with pytest.raises(ValueError, match="where the fit had"):
        model.impute(frame.iloc[:, ::-1])
