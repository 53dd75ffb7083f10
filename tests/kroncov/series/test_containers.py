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
from kroncov.models.series.cycle import phase_of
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


def test_a_grid_that_lies_otherwise_than_in_the_fit_is_refused():
    coords = {"time": HOURS.sort_values()[:4], "lat": [1, 2], "lon": [1, 2]}
    grid = xr.DataArray(np.ones((4, 2, 2)) * [[1, 2], [3, 4]], coords)
    model = KroneckerSeries().fit(grid)
    xr.testing.assert_equal(model.impute(grid.transpose("lat", "lon", "time")).transpose(*grid.dims), grid)
    for later in (grid.sortby("lat", ascending=False), grid.transpose("time", "lon", "lat")):
        with pytest.raises(ValueError, match="where the fit had 'lat=1, lon=1'"):
            model.impute(later)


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
