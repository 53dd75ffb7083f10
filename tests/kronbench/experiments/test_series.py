"""The imputation experiment on a series, on a fixed mask, and with the user's own metrics and masks."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn import metrics

from kronbench import bootstrap
from kronbench.data.normalise import normalise
from kronbench.errors import UserError
from kronbench.experiments.base import Cell, Unsuited
from kroncov.interpolation import run_lengths
from kroncov.validation import hold_out_table

OWN = """
import numpy as np
def every_fifth(shape, step=5):
    return np.broadcast_to((np.arange(shape[0]) % step == 2)[:, None], shape)
def first_sample(shape, rng):
    mask = np.zeros(shape, bool)
    mask[0, :2] = True
    return mask
def peaks(shape, values):
    return values > np.nanquantile(values, 0.9)
def wrong(shape):
    return np.ones((3, 3))
def worst(truth, fill, where, channel=0):
    return np.abs(truth - fill)[where[:, 1] == channel].max()
def width(truth, fill, std):
    return std.mean()
"""
BOUNDED = """
class Mine:
    def __init__(self, std=1.0):
        self.std = std
    def fit(self, X): ...
    def impute(self, X, return_std=False):
        filled = np.nan_to_num(X)
        return (filled, np.full(X.shape, self.std)) if return_std else filled
    def impute_interval(self, X, level=0.9):
        return np.zeros(X.shape), np.full(X.shape, 100 * level)
"""


@pytest.fixture
def series():
    data = normalise(builtin="simulated_sensors", period=24)
    return data.assign_coords(time=pd.date_range("2021-02-15", periods=720, freq="h"))


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return lambda name, **params: {"function": f"own.py:{name}", "folder": str(tmp_path), "params": params}


def test_a_series_reaches_a_method_whole_and_in_its_own_units(experiment, series):
    given = experiment("imputation").prepare(series, Cell("outages", 0))[0]["matrices"].values
    seen = np.isfinite(given)
    assert 0.88 < seen.mean() <= 0.9
    assert_array_equal(given[seen], series["matrices"].values[seen])


def test_the_metrics_are_scikit_learns_and_skip_real_gaps(experiment, series, method, run):
    truth = series["matrices"].values
    truth[100:200, 0] = np.nan
    outcome = run(experiment("imputation"), series, method("linear"), Cell("outages", 0))
    given = outcome.given["matrices"].values
    fill = pd.DataFrame(given).interpolate(limit_direction="both").to_numpy()
    scored = np.isnan(given) & np.isfinite(truth)
    assert outcome["n_test"] == scored.sum()
    assert outcome["mae"] == pytest.approx(metrics.mean_absolute_error(truth[scored], fill[scored]))
    assert outcome["rmse"] == pytest.approx(metrics.root_mean_squared_error(truth[scored], fill[scored]))
    assert outcome["mape"] == pytest.approx(
        metrics.mean_absolute_percentage_error(truth[scored], fill[scored])
    )
    assert outcome["mse"] == pytest.approx(outcome["rmse"] ** 2 / np.nanvar(given, axis=0, ddof=1).mean())
    bins = outcome.scores["rmse_at_gap"]
    pooled = np.average([each.value**2 for each in bins], weights=[each.params["entries"] for each in bins])
    assert pooled == pytest.approx(outcome["rmse"] ** 2)


def test_a_range_changes_no_score_in_the_datas_own_units(experiment, method, run):
    plain, mapped = (
        run(experiment("imputation"), normalise(builtin="digits", range=ends), method("mean"))
        for ends in ([0, 1], [-0.7, 16.3])
    )
    for metric in ("mse", "mae", "rmse", "mape"):
        assert mapped[metric] == pytest.approx(plain[metric])
    assert plain["mape"] < 2  # the many zeros are left out


def test_a_gap_is_as_long_as_its_run_in_its_own_channel():
    gaps = np.array([[1, 1], [1, 0], [0, 1], [1, 1], [0, 1]], dtype=bool)
    assert run_lengths(gaps)[gaps].tolist() == [2, 1, 2, 3, 1, 3, 3]


def test_own_truth_is_scored_only_where_the_protocol_says(experiment, series, method, run):
    truth = series["matrices"].values.copy()
    truth[::7] = np.nan
    data = series.assign(truth=(("time", "channel"), truth))
    data["matrices"].values[::7] = data["matrices"].values[::3, 2] = np.nan
    march = {"m": {"function": "months", "params": {"months": [3]}}}
    study = experiment(
        "imputation", conditions=["withheld"], scored="m", masks=march, splits=5, missing_shares=[]
    )
    assert study.cells(data) == [Cell("withheld", 0)]
    outcome = run(study, data, method("linear"))
    assert_array_equal(outcome.given["matrices"], data["matrices"])
    assert outcome["n_test"] == sum(step % 3 == 0 and step % 7 > 0 for step in range(14 * 24, 720))


def test_a_fixed_mask_has_one_score_and_an_interval_from_shared_draws(experiment, series, method, run, own):
    study = experiment("imputation", conditions=["m"], masks={"m": own("every_fifth", step=4)}, splits=3)
    assert [cell for cell in study.cells(series) if not cell.params] == [Cell("m", 0)]
    first, second = (run(study, series, method(name)) for name in ("linear", "mean"))
    assert first["n_test"] == 180 * 8 and first["blocks"] == 30
    assert first["mae_low"] < first["mae"] < first["mae_high"] < second["mae_low"]
    assert_array_equal(
        first.scores["mae"][0].resampled, run(study, series, method("linear")).scores["mae"][0].resampled
    )


def test_the_bootstrap_holds_its_level_where_errors_last():
    rng, steps, covered = np.random.default_rng(0), np.arange(1000), []
    for errors in lfilter([1], [1, -0.8], rng.normal(size=(150, 1000))):
        blocks = bootstrap.blocks_of(steps)
        resampled = np.array([errors[at].mean() for at in bootstrap.draws(blocks, rng)])
        covered.append(abs(errors.mean()) < bootstrap.reach(resampled, len(blocks)))
    assert 0.88 < np.mean(covered) < 0.99  # drawing single steps would cover about half


def test_a_block_is_whole_periods_and_no_shorter_than_a_gap():
    assert {len(block) for block in bootstrap.blocks_of(np.arange(960), period=24)} == {48}
    assert {len(block) for block in bootstrap.blocks_of(np.arange(960), gap_length=120)} == {120}


def test_blocks_stay_few_and_long_when_few_steps_are_scored():
    steps = np.flatnonzero(np.random.default_rng(0).random(5000) < 0.05)
    assert 25 <= len(bootstrap.blocks_of(steps)) <= 50


def test_own_metrics_get_what_they_ask_for(experiment, series, method, run, own):
    study = experiment("imputation", own_metrics={"worst": own("worst", channel=3), "width": own("width")})
    outcome = run(study, series, method(BOUNDED, params={"std": 2.0}))
    hidden = np.isnan(outcome.given["matrices"].values[:, 3])
    assert outcome["worst"] == pytest.approx(series["matrices"].values[hidden, 3].max())
    assert outcome["width"] == 2
    assert "width" not in run(study, series, method("linear")).scores


def test_own_masks_see_the_readings_and_the_files_order(experiment, series, dataset, own):
    masks = {name: own(name) for name in ("peaks", "first_sample", "wrong")}
    study = experiment("imputation", masks=masks)
    given = study.prepare(series, Cell("peaks", 0))[0]["matrices"]
    assert given.max() == pytest.approx(np.quantile(series["matrices"], 0.9), rel=0.01)
    gaps = np.isnan(study.prepare(dataset(), Cell("first_sample", 0))[0]["matrices"].values)
    assert gaps[0].sum() == gaps.sum() == 10
    with pytest.raises(UserError, match=r"masks.wrong has shape \(3, 3\), and the data \(720, 8\)"):
        study.prepare(series, Cell("wrong", 0))


def test_coverage_is_that_of_the_methods_own_interval(experiment, series, method, run):
    outcome = run(experiment("imputation"), series, method(BOUNDED))
    truth = series["matrices"].values[np.isnan(outcome.given["matrices"].values)]
    assert outcome["coverage"] == np.mean(truth <= 90)
    assert_allclose(
        [s.value for s in outcome.scores["calibration"]][:3], [np.mean(truth <= x) for x in (10, 30, 50)]
    )
    gaps = np.isnan(outcome.exhibit["damaged"])
    assert gaps.any(axis=1).all()
    assert_array_equal(outcome.exhibit["high"], xr.where(gaps, 90, outcome.exhibit["truth"]))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_our_series_model_is_scored_beside_a_dead_channel(experiment, series, method, run):
    data = series.isel(time=slice(240), channel=slice(4))
    data["matrices"].values[:, 3] = np.nan
    ours, linear = (
        run(experiment("imputation"), data, method(name), Cell("outages", 0))
        for name in ("kroneckerseries", "linear")
    )
    assert ours["rmse"] < linear["rmse"] and ours["coverage"] > 0.6
    assert (ours.exhibit["low"] > 0).all()


def test_negative_deviations_fail(experiment, series, method, run):
    with pytest.raises(ValueError, match="negative deviations"):
        run(experiment("imputation"), series, method(BOUNDED, params={"std": -1.0}))


@pytest.mark.parametrize(
    ("name", "condition", "reason"),
    [
        ("bfcm", "random", "not a series"),
        ("linear", "block", "mask is for a stack"),
        ("linear", "withheld", "no `truth`"),
    ],
)
def test_what_does_not_suit_a_series_is_skipped_with_the_reason(
    name, condition, reason, experiment, series, method, run
):
    with pytest.raises(Unsuited, match=reason):
        run(experiment("imputation"), series, method(name), Cell(condition, 0))


@pytest.mark.parametrize("name", ["structure", "recognition", "single_image"])
def test_the_experiments_on_samples_pass_a_series_over(name, experiment, series):
    assert "it is a series" in experiment(name).unsuited_data(series)


def test_lost_periods_are_tuned_on_lost_periods(experiment, series):
    gaps = np.isnan(experiment("imputation").prepare(series, Cell("lost_periods", 0))[0]["matrices"].values)
    held = hold_out_table(gaps, np.random.default_rng(0), period=24)
    assert held.any() and not (held & gaps).any()
    for mask in (gaps, held):
        assert set(mask.reshape(30, 24, 8).sum(axis=1).ravel()) == {0, 24}
