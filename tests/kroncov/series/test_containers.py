"""Tables in pandas and xarray, their times, scikit-learn's conventions, and the limits."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sensor_tables import PERIOD, scattered, sensors
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from kronbench import load_model, save_model
from kroncov import KroneckerSeries
from kroncov.containers import container_of
from kroncov.series.grid import on_grid
from kroncov.series.period import phase_of
from kroncov.trust import TrustWarning


@pytest.fixture(scope="module")
def frame():
    times = pd.date_range("2024-01-01", periods=240, freq="h", name="time")
    frame = pd.DataFrame(scattered(sensors(240, 3)), times, ["a", "b", "c"])
    frame.iloc[100:105] = np.nan
    return frame


@pytest.fixture(scope="module")
def model(frame):
    return KroneckerSeries(PERIOD).fit(frame)


def rows_of(times):
    return on_grid(container_of(pd.Series(1.0, times)), None)[1].tolist()


def test_a_frame_comes_back_with_its_labels_and_readings(frame, model):
    before = frame.copy()
    for result in (*model.impute_interval(frame), model.impute(frame), *model.sample_imputations(frame, 2)):
        pd.testing.assert_frame_equal(result.where(frame.notna()), before)
        assert result.notna().all(axis=None)
    pd.testing.assert_frame_equal(frame, before)


def test_absent_times_are_gaps_and_rows_keep_their_order(frame, model):
    shuffled = frame.dropna(how="all").sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(model.impute(shuffled), model.impute(frame).loc[shuffled.index])


def test_a_data_array_comes_back_as_one_whichever_way_it_lies(frame, model):
    array = xr.DataArray(frame, dims=["time", "station"], name="level", attrs={"units": "m"}).T
    filled = model.impute(array)
    xr.testing.assert_identical(filled, array.copy(data=model.impute(frame).to_numpy().T))
    assert model.sample_imputations(array, 2).dims == ("draw", "station", "time")


def test_other_marks_of_a_gap_are_understood(frame, model):
    expected = model.impute(frame).to_numpy()
    masked = np.ma.masked_equal(frame.fillna(-999).to_numpy(), -999)
    np.testing.assert_array_equal(model.impute(masked), expected)
    np.testing.assert_array_equal(model.impute(frame.astype("Float64")), expected)


def test_the_hour_that_a_change_of_clock_repeats_is_accepted():
    times = pd.date_range("2024-10-26", periods=240, freq="15min", tz="Europe/Berlin")
    assert rows_of(times) == rows_of(times.tz_localize(None)) == list(range(240))
    assert rows_of(times.tz_localize(None)[::-1]) == list(range(240))[::-1]


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020-01-01", periods=40, freq="MS"),
        pd.period_range("2020", periods=40, freq="Q"),
        pd.date_range("2024-03-10", periods=40, freq="D", tz="Europe/Berlin"),
        pd.to_timedelta(60 * np.arange(40) + np.random.default_rng(0).uniform(-2, 2, 40), unit="s"),
        pd.date_range("2024-01-01", periods=40, freq="D").astype(str),
        pd.date_range("2024-10-26 12:00", periods=40, freq="h", tz="Europe/Berlin").astype(str),
        xr.date_range("2024-02-01", periods=40, calendar="noleap", use_cftime=True),
    ],
    ids=["months", "quarters", "local days", "jitter", "text", "text with offsets", "no leap day"],
)
def test_an_absent_time_is_found_on_any_kind_of_clock(times):
    assert rows_of(times.delete(7)) == [*range(7), *range(8, 40)]


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("2024-01-03 05:00", "2024-01-03 05:00:00 occurs more than once"),
        ("2024-01-03 05:25", "irregular: 2024-01-03 05:25:00"),
        ("NaT", "Row 240 has no time"),
        ("2260-01-01", "at most 2,000,000 steps"),
    ],
)
def test_a_wrong_time_is_named(frame, extra, message):
    with pytest.raises(ValueError, match=message):
        rows_of(frame.index.append(pd.DatetimeIndex([extra])))


@pytest.mark.parametrize("shape", [(3, 5001), (2_000_001, 1)])
def test_a_table_past_the_limits_is_refused(shape):
    with pytest.raises(ValueError, match="takes at most"):
        KroneckerSeries().fit(np.broadcast_to(1.0, shape))


def test_a_table_that_is_not_numbers_is_refused(frame):
    for table, message in [
        (frame.reset_index(), "column 'time' holds"),
        (frame * np.nan, "no observed entry"),
        (frame.fillna(np.inf), "infinity"),
        (frame * 1e200, "Change its unit"),
        (frame.stack(), "with unstack"),
    ]:
        with pytest.raises(ValueError, match=message):
            KroneckerSeries().fit(table)


def test_other_channels_than_the_fits_are_refused(frame, model):
    with pytest.raises(ValueError, match="'b' where the fit had 'a'"):
        model.impute(frame[["b", "a", "c"]])
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.impute(frame[["a"]])
    with pytest.raises(NotFittedError):
        KroneckerSeries().impute(frame)


def test_it_stands_in_a_pipeline(frame):
    target = sensors(240, 3).sum(axis=1)
    pipeline = make_pipeline(KroneckerSeries(period=1), LinearRegression()).fit(frame[:160], target[:160])
    assert pipeline.score(frame[160:], target[160:]) > 0.98
    assert list(pipeline[0].get_feature_names_out()) == ["a", "b", "c"]


def test_a_saved_model_gives_the_same_answers(frame, model, tmp_path):
    save_model(model, tmp_path / "model.h5")
    for copy in (load_model(tmp_path / "model.h5"), pickle.loads(pickle.dumps(model))):
        for table in (frame, frame[50:]):
            np.testing.assert_array_equal(copy.impute_interval(table), model.impute_interval(table))


def test_progress_is_shown_only_if_asked(frame, capsys):
    KroneckerSeries().fit(frame[:20] * 0)
    assert capsys.readouterr().err == ""
    KroneckerSeries(progress=True).fit(frame[:20])
    assert "100%" in capsys.readouterr().err


HOURS = pd.date_range("2024-01-01", periods=6, freq="h")[[5, 0, 1, 2, 3]]
SPELLINGS = ["%F %T+00", "%FT%H", "%Y%m%dT%H%M%SZ", "%F %T UTC", " %F %H:%M ", "%FT%T.000Z", "%Y/%m/%d %H:%M"]


@pytest.mark.parametrize(
    "times",
    [
        *(HOURS.strftime(spelling) for spelling in SPELLINGS),
        pd.Index(["2024-06", "2024-01", "2024-02", "2024-03", "2024-04"]),
        pd.CategoricalIndex(HOURS),
        pd.CategoricalIndex(HOURS.astype(str)),
    ],
)
def test_times_in_any_iso_spelling_place_the_rows(times):
    assert rows_of(times) == [5, 0, 1, 2, 3]


@pytest.mark.parametrize("label", ["Total", "", None, "2024-02-30 00:00"])
@pytest.mark.parametrize("times", [HOURS, HOURS.astype(str)])
def test_a_label_among_times_that_is_none_is_named(times, label):
    with pytest.raises(ValueError, match=r"[Rr]ow 5"):
        rows_of(pd.Index([*times, label]))


def test_other_labels_are_consecutive_steps():
    assert rows_of(pd.Index(["7001-03", "7001-01", "x"])) == [0, 1, 2]


@pytest.mark.parametrize(
    ("dims", "coords"),
    [
        (["station", "date"], {"date": list(HOURS.astype(str))}),
        (["station", "date"], {"date": HOURS.to_period("h")}),
        (["station", "date"], {"date": xr.date_range("2024", periods=6, calendar="noleap")[[5, 0, 1, 2, 3]]}),
        (["station", "obs"], {"time": ("obs", HOURS)}),
        (["step", "time"], {"step": pd.to_timedelta([1, 2, 3], unit="h"), "time": HOURS}),
        (["station", "date"], {"station": list("abc"), "opened": ("station", HOURS[:3]), "date": HOURS}),
    ],
    ids=["text", "periods", "no leap day", "beside the index", "lead times", "dates of stations"],
)
def test_a_data_arrays_time_is_found(dims, coords):
    table, rows, _ = on_grid(container_of(xr.DataArray(np.ones((3, 5)), coords, dims)), None)
    assert table.shape == (6, 3) and rows.tolist() == [5, 0, 1, 2, 3]


def test_a_grid_that_lies_otherwise_than_in_the_fit_is_refused():
    coords = {"time": HOURS.sort_values()[:4], "lat": [1, 2], "lon": [1, 2]}
    grid = xr.DataArray(np.ones((4, 2, 2)) * [[1, 2], [3, 4]], coords)
    model = KroneckerSeries().fit(grid)
    xr.testing.assert_equal(model.impute(grid.transpose("lat", "lon", "time")).transpose(*grid.dims), grid)
    for later in (grid.sortby("lat", ascending=False), grid.transpose("time", "lon", "lat")):
        with pytest.raises(ValueError, match="where the fit had 'lat=1, lon=1'"):
            model.impute(later)


@pytest.mark.parametrize(
    ("start", "step", "again"),
    [("2024-04-07 01:30", "15min", [3]), ("2024-04-07 01:30", "15min", [3, 4]), ("2024-10-24", "D", [3])],
)
def test_a_duplicate_is_no_change_of_clock(start, step, again):
    times = pd.date_range(start, periods=12, freq=step)
    with pytest.raises(ValueError, match="occurs more than once"):
        rows_of(times[np.r_[: again[-1] + 1, again[0] : 12]])


def test_an_hourly_row_that_may_be_a_change_of_clock_is_warned_of():
    times = pd.date_range("2024-10-26 22:00", periods=9, freq="h", tz="Europe/Berlin").tz_localize(None)
    with pytest.warns(TrustWarning, match="2024-10-27T02:00 occurs twice"):
        assert rows_of(times) == list(range(9))


@pytest.mark.parametrize("seed", range(20))
def test_a_long_outage_is_counted_despite_jitter(seed):
    steps = np.r_[0:100, 1540:1640]
    seconds = 60 * steps + np.random.default_rng(seed).uniform(-2, 2, len(steps))
    assert rows_of(pd.to_timedelta(seconds, unit="s")) == steps.tolist()


def test_a_hole_of_years_is_counted_in_months():
    steps = np.r_[0:14, 150:162]
    assert rows_of(pd.date_range("2000", periods=200, freq="MS")[steps]) == steps.tolist()


def test_the_clock_gives_the_phase_unless_the_readings_disagree():
    day = np.sin(np.arange(24) * np.pi / 12)[:, None]
    assert phase_of(day[[2]], day, 24 + 10) == 10  # the level of slot 2, but on the way down
    assert phase_of(np.roll(day, -2), day, 24 + 10) == 2


def test_a_later_table_with_one_reading_follows_the_clock_and_is_warned_of():
    times = pd.date_range("2024-01-01", periods=240, freq="h")
    truth = pd.Series(5 * np.sin(np.arange(240) * np.pi / 12), times)
    model = KroneckerSeries(24).fit(truth[:200] + np.random.default_rng(0).normal(0, 0.3, 200))
    later = truth[228:].where(times[228:] == times[228])  # at 0, from where it could rise or fall
    with pytest.warns(TrustWarning, match="Only 1 of this table's 12 steps"):
        falling, rising = model.impute(later), model.impute(later.shift(12, freq="h"))
    assert falling.mean() < -1 and rising.mean() > 1
