"""A field under clouds: how it is read, hidden, filled by its rivals, and drawn."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from kronbench.data.clouds import borrowed_clouds, made_clouds
from kronbench.data.normalise import normalise
from kronbench.errors import UserError
from kronbench.experiments.base import Cell
from kronbench.methods.fields import DINEOF, time_filter
from kronbench.report.plots.maps import maps

DAYS = np.r_[0:10, 13:23]
DATES = pd.Timestamp("2020-03-01") + pd.to_timedelta(DAYS, "D")
WITNESS = """
class Mine:
    seen = []
    def __init__(self, domain=None):
        self.domain = domain
    def fit(self, X):
        self.seen.append((X, self.domain))
    def impute(self, X):
        return np.nan_to_num(X).reshape(len(X), -1) / self.domain.ravel()
"""


def cube(courses=([1] * 20, DAYS / 10)):
    """A sum of patterns, each with its course in time, and a corner of land."""
    values = 280 + np.tensordot(
        np.transpose(courses), np.random.default_rng(0).normal(size=(len(courses), 12, 9)), 1
    )
    values[:, :3, :3] = np.nan
    return xr.DataArray(values, {"time": DATES, "lat": np.arange(12.0), "lon": np.arange(9.0)})


@pytest.fixture
def field(tmp_path):
    cube()[::-1].to_netcdf(tmp_path / "sea.nc", engine="h5netcdf")
    return normalise(str(tmp_path / "sea.nc"), field=True)


@pytest.fixture
def folder(tmp_path):
    for date, frame in zip(DATES, cube().fillna(-100).values, strict=True):
        np.save(tmp_path / f"day_{date:%Y-%m-%d}.npy", frame)
    for rows in (5, 8):
        frame = np.where(np.arange(12)[:, None] < rows, -100.0, np.zeros(9))
        np.save(tmp_path / f"cloud_{rows}_20200303T000000.npy", frame)
    return {"path": str(tmp_path), "frames": ["day_*"], "shape": [12, 9], "missing_value": -100}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_method_for_fields_gets_dates_and_units_and_any_other_a_stack(experiment, field, method, run):
    for takes in ("field", "matrices"):
        witness = method(WITNESS, takes=[takes])
        outcome = run(experiment("imputation"), field, witness, Cell("made_clouds", 0))
        X, domain = witness.estimator_class.seen[-1]
        assert domain.sum() == 99 and outcome.results["all"].sizes["gap"] == outcome["n_test"]
        if takes == "field":
            assert_array_equal(X["time"], DATES)
            assert_array_equal(X.fillna(cube().values), cube())
        else:
            assert X.shape == (20, 108) and abs(np.nanmean(X)) < 1e-9 and outcome["mae"] < 3


def test_lines_in_time_follow_the_dates(experiment, field, method, run):
    mask = {
        "function": "made_clouds",
        "params": {"share": 1e-9, "lost_every": 18},
    }  # hides the day before the jump
    outcome = run(experiment("imputation", masks={"m": mask}), field, method("linear_in_time"), Cell("m", 0))
    assert (
        outcome["n_test"] >= 99
        and np.median(abs(outcome.results["all"]["fill"] - outcome.hidden["answers"])) < 1e-9
    )


def test_each_clouded_file_is_a_split(experiment, folder):
    data = normalise(**folder, clouded=["cloud_8*", "cloud_*"])
    assert_array_equal(data["matrices"], cube())
    study = experiment("imputation", conditions=["withheld"], missing_shares=[])
    pairs = [study.prepare(data, cell) for cell in study.cells(data)]
    assert [int(hidden["n_test"]) for _, hidden in pairs] == [8 * 9 - 9, 5 * 9 - 9]
    assert set(np.nonzero(pairs[0][1]["gaps"].values)[0]) == {2}


@pytest.mark.parametrize(
    ("name", "message"), [("day_last.npy", "holds no date"), ("day_20200301.npy", "the same time")]
)
def test_a_frame_without_a_time_of_its_own_is_refused(name, message, folder, tmp_path):
    np.save(tmp_path / name, np.ones((12, 9)))
    with pytest.raises(UserError, match=message):
        normalise(**folder)


def test_the_clearest_frames_borrow_middling_clouds():
    values = np.where(np.arange(10)[:, None, None] > np.arange(12)[:, None], np.nan, np.ones(4))
    assert borrowed_clouds(values.shape, values).all(axis=2).sum(axis=1).tolist() == [4, 5, 6] + [0] * 7


def test_made_clouds_are_smooth_and_some_frames_are_lost():
    mask = made_clouds((60, 32, 32), 0.4, np.random.default_rng(0))
    assert mask.mean() == pytest.approx(0.41, abs=0.01) and mask[25].all()
    assert (mask[:, 1:] != mask[:, :-1]).mean() < 0.1


def test_the_filter_keeps_a_level_and_does_not_cross_a_long_break():
    F = time_filter(np.array([0.0, 1, 2, 365, 366]), 30)
    assert_allclose(F.sum(axis=1), 1)
    assert F[1, 0] > 0.1 and 0 <= F[:3, 3:].max() < 1e-4


def test_dineof_finds_the_rank_and_ends_at_the_fixed_point_of_an_svd():
    rng = np.random.default_rng(1)
    truth = cube(rng.normal(size=(3, 20))) + 0.1 * rng.normal(size=(20, 12, 9))
    damaged = truth.where(rng.random(truth.shape) > 0.2)
    model = DINEOF(passes=[0], tol=1e-5, max_iter=500).fit(damaged)
    filled, gaps = model.impute(damaged), (damaged.isnull() & truth.notnull()).values
    assert model.rank_ in (3, 4) and np.std((filled - truth.values)[gaps]) < 0.15
    anomalies = (filled - float(damaged.mean())).reshape(20, -1)
    left, values, right = np.linalg.svd(anomalies, full_matrices=False)
    again = (left * values)[:, : model.rank_] @ right[: model.rank_]
    assert_allclose(again[gaps.reshape(20, -1)], anomalies[gaps.reshape(20, -1)], atol=1e-3)


def test_dineofs_filter_fills_a_frame_that_is_lost_whole():
    truth = cube()
    damaged = truth.where(truth["time"] != DATES[5])
    errors = [np.nanstd(DINEOF(passes=[p]).fit(damaged).impute(damaged)[5] - truth[5]) for p in (0, 30)]
    assert errors[1] < 0.2 * errors[0]


def test_maps_have_north_up_and_show_the_errors(experiment, field, method, run):
    frame = run(experiment("imputation"), field, method("mean"), Cell("made_clouds", 0)).exhibit.isel(
        sample=0
    )
    truth, _, fill, error = (
        axes.images[-1].get_array().filled(np.nan) for axes in maps({"Mean": frame}).axes if axes.images
    )
    assert np.isnan(truth[-3:, :3]).all() and np.isfinite(fill).sum() == 99
    assert_allclose(error, np.where(frame["damaged"].isnull()[::-1], fill - truth, np.nan))
