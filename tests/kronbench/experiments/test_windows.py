"""Train and test windows, and a table of which one channel is scored."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kronbench.config.layers import load_mapping
from kronbench.data.normalise import channels_among, normalise
from kronbench.data.series_masks import joint_outages, subsequence
from kronbench.errors import UserError
from kronbench.experiments.base import Cell, Unsuited

WINDOWS = {"steps": 24, "train": [0, 0.61], "test": ["2021-03-10", "2021-03"]}
WITNESS = """
class Mine:
    fitted, filled = [], []
    def __init__(self, drivers=None, value=0):
        self.drivers = drivers
    def fit(self, X):
        self.fitted.append(X)
    def impute(self, X):
        self.filled.append(X)
        return np.nan_to_num(X, nan=sum(self.drivers or [0]))
"""


@pytest.fixture
def series():
    data = normalise(builtin="simulated_sensors", period=24, standardise=True)
    return data.assign_coords(
        time=pd.date_range("2021-02-15", periods=720, freq="h"), channel=list("abcdefgh")
    )


@pytest.mark.parametrize("condition", ["random", "subsequence", "points_and_outages"])
def test_test_windows_change_nothing_that_is_learnt(condition, experiment, series):
    study, cell = experiment("imputation", windows=WINDOWS), Cell(condition, 0)
    given = study.prepare(series, cell)[0]
    assert dict(given.sizes) == {"earlier": 18 * 24, "time": 7 * 24, "channel": 8}
    assert given["train"].isnull().any()
    values = series["matrices"].values
    values[:432][np.isnan(given["train"])] += 100
    values[432:552] += 100
    values[552:][np.isnan(given["matrices"])] += 100
    assert study.prepare(series, cell)[0].identical(given)
    values[552:] += 100
    assert_array_equal(study.prepare(series, cell)[0]["train"], given["train"])


@pytest.mark.parametrize(("takes", "shape"), [("series", (24, 8)), ("matrices", (1, 192))])
def test_each_window_is_filled_alone_and_scored_in_the_training_parts_units(
    takes, shape, experiment, series, method, run
):
    witness = method(WITNESS, takes=[takes])
    outcome = run(experiment("imputation", windows=WINDOWS), series, witness, Cell("random", 0))
    (learnt,), filled = witness.estimator_class.fitted, witness.estimator_class.filled
    assert learnt.size == 432 * 8 and [each.shape for each in filled] == [shape] * 7
    values, gaps = series["matrices"].values, outcome.given["matrices"].isnull().values
    means = np.mean(values[:432], axis=0, where=outcome.given["train"].notnull().values)
    assert outcome["mae"] == pytest.approx(
        abs((means - values[552:]) / values[:439].std(axis=0))[gaps].mean()
    )


def test_settings_are_judged_on_later_windows_than_are_learnt(experiment, series, method, run):
    witness = method(WITNESS, grid={"value": [0, 1]})
    run(experiment("imputation", windows=WINDOWS), series, witness, Cell("random", 0))
    assert [len(each) // 24 for each in witness.estimator_class.fitted] == [14, 14, 18]


def test_a_matrix_model_learns_from_the_windows(experiment, series, method, run):
    study = experiment("imputation", windows={"steps": 24}, share=0.3)
    ours, linear = (run(study, series, method(name), Cell("subsequence", 0)) for name in ("bfcm", "linear"))
    assert ours["mae"] < 0.6 * linear["mae"] and 0.75 < ours["coverage"] < 0.98


@pytest.mark.parametrize("parts", [{}, {"train": [0.01, 0.5], "test": ["2021-03-05 13:00", "2021-03"]}])
def test_all_windows_begin_at_one_hour(parts, experiment, series):
    series = series.isel(time=slice(700))
    series["matrices"][:] = np.arange(700)[:, None] % 24
    given = experiment("imputation", windows={"steps": 24, **parts}).prepare(series, Cell("random", 0))[0]
    assert_allclose(given["matrices"][:24].max("channel"), given["train"][:24].max("channel"), atol=0.1)


@pytest.mark.parametrize("name", ["seasonal_mean", "softimpute", "iterative_full"])
def test_the_usual_rivals_learn_from_the_training_part(name, method):
    truth = np.sin(np.arange(240) * np.pi / 12)[:, None] * [1, -1, 2, 3]
    window = truth[:24] * [1, np.nan, 1, 1]
    filled = method(name).build({}, (4,), seed=0, period=24).fit(truth).impute(window)
    assert_allclose(filled, truth[:24], atol=0.1)


@pytest.mark.parametrize(
    "config",
    [
        {"datasets": {"own": {"path": "a.npy", "windows": {"steps": 4}}}},
        {"datasets": {"own": "a.npy"}, "experiments": {"imputation": {"windows": {"steps": 4}}}},
    ],
)
def test_windows_on_what_is_no_series_are_refused(config, tmp_path):
    with pytest.raises(UserError, match=r"datasets\.own is none"):
        load_mapping(config, tmp_path)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"train": [0, 0.8]}, "must end before"),
        ({"test": ["10/03/2021", "12/03/2021"]}, "two dates"),
        ({"test": ["soon", "later"]}, "two shares or two dates"),
    ],
)
def test_parts_that_overlap_or_mean_nothing_are_refused(parts, message, experiment, series):
    with pytest.raises(UserError, match=message):
        experiment("imputation", windows={"steps": 24, **parts}).unsuited_data(series)
    assert "shorter than a window" in experiment("imputation", windows={"steps": 300}).unsuited_data(series)


def test_a_subsequence_is_one_run_inside_a_window():
    lines = subsequence((4800, 7), 0.5, np.random.default_rng(0), 48).T.reshape(-1, 48)
    assert set(lines.sum(axis=1)) == {0, 36} and lines.mean() == pytest.approx(0.5, abs=0.002)
    starts = np.diff(lines.astype(int), prepend=0) == 1
    assert starts.sum(axis=1).max() == 1 and set(np.nonzero(starts)[1]) == set(range(13))


def test_joint_outages_have_their_lengths_and_spare_the_other_channels():
    mask = joint_outages((2000, 3), np.array([True, False, True]), [[100, 2], [5, 20]])
    assert_array_equal(mask[:, 0], mask[:, 2])
    edges = np.flatnonzero(np.diff(mask[:, 0], prepend=False, append=False))
    assert sorted(edges[1::2] - edges[::2]) == [5] * 20 + [100] * 2 and not mask[:, 1].any()


def test_only_the_named_channel_is_scored_and_drivers_are_found_by_name(experiment, series, method, run):
    data = series.drop_vars(["entry_mean", "entry_deviation"])
    data["scored"] = "channel", channels_among(data["matrices"], ["b"])
    lost = {"function": "joint_outages", "params": {"channels": ["a", "b"], "runs": [[10, 6]]}}
    study, cell = experiment("imputation", masks={"lost": lost}), Cell("lost", 0)
    outcome = run(study, data, method(WITNESS, drivers=["h", "c"]), cell)
    gaps = outcome.given["matrices"].isnull().values
    assert (gaps.sum(), outcome["n_test"]) == (120, 60)
    assert_allclose(outcome["mae"], abs(data["matrices"].values[gaps[:, 1], 1] - 9).mean())
    for table, drivers in ((data, ["Rg"]), (series, ["c"])):
        with pytest.raises(Unsuited, match="needs the channels"):
            run(study, table, method(WITNESS, drivers=drivers), cell)
    with pytest.raises(UserError, match="no channel 'z'"):
        channels_among(data["matrices"], ["z"])
