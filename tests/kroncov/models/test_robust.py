import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.ndimage import gaussian_filter
from sklearn.metrics import average_precision_score
from sklearn.utils.estimator_checks import (
    check_estimator,
    check_global_output_transform_pandas,
    check_set_output_transform_pandas,
)

from kronbench.store.models import load_model, save_model
from kroncov import BFCM, PCA, AdaptiveKronecker, KroneckerSeries, Rescaled, Robust
from kroncov.gaussian import KroneckerGaussian
from kroncov.models.robust import searches, tail
from kroncov.models.robust.matrices import Matrices
from kroncov.models.robust.stuck import Runs

pytestmark = pytest.mark.filterwarnings("error")


def fields(shape=(30, 16, 14), seed=0):
    rng = np.random.default_rng(seed)
    smooth = gaussian_filter(rng.normal(size=shape), (0, *[1.5] * (len(shape) - 1)), mode="wrap")
    return smooth / smooth.std() + 0.1 * rng.normal(size=shape)


def spiked(clean, size=2.0, seed=1):
    rng = np.random.default_rng(seed)
    bad = rng.random(clean.shape) < 0.01
    return clean + size * bad * rng.choice([-1, 1], clean.shape) * rng.uniform(1, 2, clean.shape), bad


def stations(steps=600, channels=5):
    rng = np.random.default_rng(0)
    weather = gaussian_filter(rng.normal(size=steps), 4) * 10 + 3 * np.sin(np.arange(steps) * np.pi / 12)
    readings = 30 + weather[:, None] * rng.uniform(1, 2, channels) + 0.4 * rng.normal(size=(steps, channels))
    index = pd.date_range("2024-01-01", periods=steps, freq="h")
    return pd.DataFrame(readings.round(1), index, list("abcdefgh")[:channels])


@pytest.mark.parametrize("shape", [(5,), (4, 3), (3, 2, 2)])
def test_errors_are_those_of_the_dense_gaussian(shape):
    rng = np.random.default_rng(0)
    factors = [np.cov(rng.normal(size=(d, 3 * d))) for d in shape]
    gaussian = KroneckerGaussian.from_covariances(rng.normal(size=shape), factors, 0.1)
    X, K = gaussian.sample(1), gaussian.covariance_block(np.arange(gaussian.mean.size))
    y, ignore = (X - gaussian.mean).ravel(), (np.arange(len(K)) == 1)
    errors = Matrices(gaussian, 0, 1).errors(X, ignore.reshape(X.shape)).error.ravel()
    assert errors[1] == pytest.approx(
        y[1] - K[1, ~ignore] @ np.linalg.solve(K[~ignore][:, ~ignore], y[~ignore]), abs=0.05
    )
    errors = Matrices(gaussian, 0, 1).errors(X, np.zeros(X.shape, bool)).error.ravel()
    for i, others in enumerate(~np.eye(len(K), dtype=bool)):
        assert errors[i] == pytest.approx(
            y[i] - K[i, others] @ np.linalg.solve(K[others][:, others], y[others]), abs=1e-4
        )


def test_the_table_of_the_tail_is_students_distribution():
    sizes = np.array([0, 0.3, 2, 11, 1e3, 1e9])
    assert_allclose(tail.surprise(sizes, 3.5), -np.log10(2 * stats.t.sf(sizes, 3.5)), atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_spikes_are_found_in_any_shape_and_units_among_gaps(seed):
    rng = np.random.default_rng(10 + seed)
    shape = [(30, 16, 14), (1, 60, 50), (200, 1, 30), (12, 10, 8, 6)][seed]
    X, bad = spiked(fields(shape, seed))
    gaps = rng.random(shape) < 0.1 * (seed % 2)
    X = np.where(gaps, np.nan, X + 100) * 10 ** rng.uniform(-20, 20)
    robust = Robust(BFCM()).fit(X)
    assert average_precision_score(bad[~gaps], robust.outlier_scores(X)[~gaps]) > 0.95
    assert robust.outliers(X)[bad & ~gaps].mean() > 0.85
    assert not robust.outlier_scores(X)[gaps].any()


@pytest.mark.parametrize("size", [30, 1e4, 1e30])
def test_gross_spikes_take_no_clean_entry_with_them(size):
    clean = fields()
    X, bad = spiked(clean, size)
    X[0, 3, 3], bad[0, 3, 3] = clean[0, 3, 3] + 3, True  # and they hide no small one
    robust = Robust(BFCM()).fit(X)
    assert robust.outliers(X)[bad].all()
    assert robust.outliers(X)[~bad].mean() < 0.002
    assert np.abs(robust.repair(X) - clean).max() < 1


@pytest.mark.parametrize("fault", ["hot", "cold", "dead"])
def test_a_place_that_is_bad_in_every_sample_is_found_in_later_samples_too(fault):
    clean = fields((40, 16, 14))
    X = clean.copy()
    X[:, 5, 7] = {"hot": X[:, 5, 7] + 1.5, "cold": X[:, 5, 7] - 1.5, "dead": 0}[fault]
    robust = Robust(BFCM()).fit(X[:30])
    assert robust.outliers(X[30:])[:, 5, 7].all()
    assert robust.outliers(X).sum() < 45
    assert np.abs(robust.repair(X) - clean)[:, 5, 7].mean() < 0.25


def test_edges_and_a_blank_frame_are_left_alone():
    rng = np.random.default_rng(0)
    rows, cols = np.indices((20, 20))
    X = fields((30, 20, 20)) + 3 * (
        rows + rng.uniform(-1, 1, (30, 1, 1)) * cols > rng.uniform(5, 15, (30, 1, 1))
    )
    X[:, 0] = X[:, :, -1] = 0
    assert Robust(BFCM()).fit(X).outliers(X).mean() < 0.002


@pytest.mark.parametrize("share", [0.05, 0.01, 0.001])
def test_clean_entries_are_flagged_no_more_than_asked(share):
    X = fields((120, 16, 14))
    flagged = Robust(BFCM(), false_alarm=share).fit(X[:60]).outliers(X[60:]).mean()
    assert flagged < 1.6 * share
    assert flagged > 0.2 * share or share == 0.001


@pytest.mark.parametrize("model", [BFCM(), AdaptiveKronecker(), Rescaled(AdaptiveKronecker())], ids=repr)
def test_impute_changes_no_reading_and_repair_only_the_outliers(model, tmp_path):
    clean = fields()
    gaps = np.random.default_rng(2).random(clean.shape) < 0.1
    X = np.where(gaps, np.nan, spiked(clean)[0])
    robust = Robust(model).fit(X)
    (filled, std), repaired, kept = robust.impute(X, True), robust.repair(X), ~(gaps | robust.outliers(X))
    assert_array_equal(filled[~gaps], X[~gaps])
    assert_array_equal(repaired[kept], X[kept])
    assert_allclose(repaired[gaps], filled[gaps])
    assert_array_equal(std > 0, gaps)
    undamaged = np.where(gaps, np.nan, clean)
    best = np.mean((BFCM().fit(undamaged).impute(undamaged) - clean)[gaps] ** 2)
    assert np.mean((filled - clean)[gaps] ** 2) < 1.15 * best
    low, high = robust.impute_interval(X)
    assert 0.85 < np.mean(((low <= clean) & (clean <= high))[gaps]) < 0.95
    save_model(robust, tmp_path / "robust.h5")
    assert_allclose(load_model(tmp_path / "robust.h5").repair(X), repaired)


def test_large_data_is_judged_from_a_part_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(searches, "ENOUGH_ENTRIES", 1000)
    clean = fields((200, 10, 8))
    X, bad = spiked(clean)
    table = pd.DataFrame(X.reshape(200, -1)).add_prefix("pixel ")
    robust = Robust(BFCM(shape=(10, 8))).fit(table)
    assert list(robust.outliers(table).columns) == list(table.columns)
    assert robust.outliers(table).to_numpy()[bad.reshape(200, -1)].mean() > 0.95
    assert_allclose(robust.model_.mean_, BFCM().fit(clean).mean_, atol=0.03)


def test_a_strange_sample_scores_highest():
    X = fields()
    X[7] = np.random.default_rng(0).permutation(X[7].ravel()).reshape(16, 14)
    scores = Robust(BFCM()).fit(X).sample_scores(X)
    assert scores.argmax() == 7
    assert np.median(scores) == pytest.approx(1, abs=0.2)


def test_constant_data_has_no_outliers():
    X = np.full((8, 5, 4), 7.0)
    assert not Robust(BFCM()).fit(X).outliers(X).any()


def test_a_series_loses_its_spikes_and_stuck_runs_but_keeps_a_shared_peak(tmp_path):
    clean = stations()
    clean.iloc[500] += 12
    table = clean.copy()
    table.iloc[100, 1] += 8
    table.iloc[300:330, 2] = table.iloc[299, 2]
    table.iloc[400:410, 0] = np.nan
    table = table.drop(table.index[40:44]).sample(frac=1, random_state=0)
    robust = Robust(KroneckerSeries(24)).fit(table)
    flags = robust.outliers(table).reindex(clean.index, fill_value=False)
    assert flags.iloc[100, 1]
    assert flags.iloc[300:330, 2].all()
    assert not flags.iloc[500].any()
    assert flags.to_numpy().sum() <= 36
    repaired = robust.repair(table)
    assert repaired.index.equals(table.index)
    assert (repaired - clean).abs().max().max() < 2.5
    assert robust.impute(table).where(table.notna()).equals(table)
    save_model(robust, tmp_path / "robust.h5")
    assert_allclose(load_model(tmp_path / "robust.h5").outlier_scores(table), robust.outlier_scores(table))


def test_a_spike_is_no_shared_event_where_the_channels_move_as_one():
    rng = np.random.default_rng(0)
    level = 4 * np.sin(np.arange(120) * np.pi / 12) + rng.normal(0, 0.2, 120)
    table = level[:, None] + rng.normal(0, 0.1, (120, 8))
    table[9, 7] += 9
    table[100] += 2
    flags = Robust(KroneckerSeries(24)).fit(table).outliers(table)
    assert np.argwhere(flags[:20]).tolist() == [[9, 7]]
    assert not flags[99:102].any()
    assert flags.sum() <= 2  # one false alarm is due in a thousand readings


def test_showers_are_judged_by_each_other():
    rng, table = np.random.default_rng(0), stations(300, 3)
    table["rain"] = rng.exponential(2, 300).round(1) * (rng.random(300) < 0.1)
    table.loc[table.index[150], "rain"] = 200
    flags = Robust(KroneckerSeries(24)).fit(table).outliers(table)["rain"]
    assert flags.iloc[150]
    assert flags.sum() <= 2


def test_dry_spells_nights_and_held_values_are_not_stuck():
    rng, steps = np.random.default_rng(0), np.arange(3000)
    rain = rng.exponential(size=3000).round(1) * (gaussian_filter(rng.normal(size=3000), 6) > 0.25)
    sunshine = np.maximum(np.sin(steps * np.pi / 500), 0) * rng.uniform(0.5, 1, 3000)
    held = rng.normal(size=500).repeat(6)
    rounded = (5 * np.sin(steps * np.pi / 200) + 20 * gaussian_filter(rng.normal(size=3000), 30)).round()
    table = np.column_stack([rain, sunshine, held, rounded, np.ones(3000)])
    assert Runs.fit(table).scores(table).max() < 3


@pytest.mark.parametrize(
    ("robust", "cause"),
    [(Robust(PCA()), "probabilistic model"), (Robust(BFCM(), false_alarm=0.5), "at most 0.05")],
)
def test_bad_parameters_are_named(robust, cause):
    with pytest.raises(ValueError, match=cause):
        robust.fit(fields())


def test_scikit_learns_checks_pass():
    with warnings.catch_warnings(action="ignore"):
        check_estimator(Robust(BFCM()))


@pytest.mark.parametrize("check", [check_set_output_transform_pandas, check_global_output_transform_pandas])
def test_scikit_learns_checks_pass_under_pandas_output(check):
    with warnings.catch_warnings(action="ignore"):
        check("Robust", Robust(BFCM()))


def test_a_series_whose_time_is_not_its_first_axis_is_answered_in_its_own_form():
    table = stations(120, 3)
    table.iloc[60, 1] += 15
    table.iloc[30, 2] = np.nan
    given = xr.DataArray(table.rename_axis(index="time", columns="station")).T
    robust = Robust(KroneckerSeries(24)).fit(given)
    flags, filled = robust.outliers(given), robust.impute(given)
    assert flags.dims == given.dims and np.argwhere(flags.values).tolist() == [[1, 60]]
    xr.testing.assert_equal(filled.where(given.notnull()), given)
    assert abs(filled[2, 30] - stations(120, 3).iloc[30, 2]) < 2
