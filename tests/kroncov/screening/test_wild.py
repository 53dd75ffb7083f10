"""Codes and wild values: one verdict, whether the numbers are a table or a stack."""

import dask.array as da
import numpy as np
import pytest
from sensor_tables import sensors

from kroncov import BFCM, PCA, AdaptiveKronecker, KroneckerSeries, Rescaled
from kroncov.screening.table import TableScreen
from kroncov.trust import TrustWarning

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(20, 1, 600)


def wild_in(values, **settings):
    _, table = TableScreen.fit(values, **settings)
    return np.isnan(table.trusted) & ~np.isnan(table.readings)


@pytest.mark.parametrize(
    ("tame", "value", "count"),
    [
        (NORMAL, 45, 1),
        (NORMAL, -1234.5, 5),
        (NORMAL, -9999, 30),
        (NORMAL, -9999, 400),
        (NORMAL, 999.9, 90),
        (NORMAL + 1000, 0, 2),
        (RNG.uniform(0, 1000, 600), -99, 60),
        (RNG.gamma(2, 30, 600), -200, 100),
        *((NORMAL, code, 40) for code in (8888, 6553.5, 1e6, 5000)),
        (NORMAL + 1000, 0, 40),
        (np.linspace(0, 850, 600), 999, 40),
        (np.linspace(500, 5600, 600), -999, 40),
        (np.arange(600.0) % 9, -9, 40),
        (np.arange(600.0) % 90 + 7, -1, 40),
        *((np.arange(600.0) % 9, code, 1) for code in (-9999, 999.9, 99, -32768, 9.96921e36)),
    ],
)
def test_a_table_and_a_stack_find_the_same_wild_entries(tame, value, count):
    values, places = tame.copy(), np.sort(np.random.default_rng(1).choice(600, count, replace=False))
    values[places] = value
    (finding,) = PCA(1).screen(values.reshape(6, 10, 10))
    assert np.ravel_multi_index(finding.places.T, (6, 10, 10)).tolist() == places.tolist()
    assert np.flatnonzero(wild_in(values)).tolist() == places.tolist()


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        (np.r_[np.linspace(0, 1, 900), np.linspace(2000, 2100, 9)], {}),
        (np.r_[np.zeros(500), 0.2, 0.2, 0.4, 40], {}),
        (np.r_[np.linspace(0, 1, 100), 100], {"bounds": (0, 100)}),
        (np.r_[np.linspace(0, 9, 100), 359], {"circular": 0}),
        (np.r_[NORMAL, np.zeros(40)], {}),
        (np.r_[NORMAL, 90, 140, 110, NORMAL], {}),
        (np.r_[np.full(50, 1002.0), 1001, 999], {}),
        (np.tile([0.0, 255], 50), {}),
        (np.where(np.arange(600) % 7, NORMAL + 1000, 0), {}),
        (np.minimum(np.geomspace(1, 2000, 600), 999), {}),
    ],
    ids=[
        "kettle",
        "cloudburst",
        "given bounds",
        "angle",
        "pump off",
        "flood",
        "low pressure",
        "black and white",
        "shut on Sundays",
        "saturated",
    ],
)
def test_a_rare_true_reading_is_not_wild(values, settings):
    assert not wild_in(values, **settings).any()


def test_markers_do_not_confirm_each_other():
    marked = np.random.default_rng(0).random((600, 2)) < 0.2
    np.testing.assert_array_equal(wild_in(np.where(marked, [-1234.5, -4321.5], NORMAL[:, None] - 20)), marked)


def test_a_short_later_table_is_judged_with_the_fits_readings():
    screen, _ = TableScreen.fit(np.linspace(15, 25, 50))
    np.testing.assert_array_equal(screen.apply(np.array([20.0, -7777, 31])).trusted[:, 0], [20, np.nan, 31])
    assert not screen.apply(20 + 2.0 ** np.arange(9)).findings  # growth makes no leap


@pytest.mark.parametrize("burst", [[20], [20, 30], [20, 30, 15, 9, 5]])
def test_an_extreme_is_believed_if_other_channels_confirm_it(burst):
    table = 1 + 0.05 * np.random.default_rng(0).normal(size=(400, 3))
    table[200 : 200 + len(burst)] *= np.c_[burst]
    table[201:, 0] = np.nan
    assert not wild_in(table).any()
    table[100, 1], table[150] = 25, 40  # one gauge alone; and a logger that writes one number to all
    assert np.argwhere(wild_in(table[:199])).tolist() == [[100, 1], [150, 0], [150, 1], [150, 2]]


def test_the_gap_in_a_burst_that_all_gauges_see_gets_the_burst():
    rng = np.random.default_rng(0)
    truth = 1 + 0.05 * rng.normal(size=(300, 1))
    truth[200:203, 0] += [20, 30, 15]
    truth = truth * (1 + 0.02 * rng.normal(size=(300, 3)))
    table = truth.copy()
    table[201, 0] = np.nan
    assert KroneckerSeries(period=1).fit_transform(table)[201, 0] == pytest.approx(truth[201, 0], rel=0.05)


def test_no_fill_of_a_series_rests_on_a_common_code():
    truth = sensors(150, 2) + 20
    coded = np.where(np.random.default_rng(1).random(truth.shape) < 0.2, -9999, truth)
    coded[70:74, 0] = np.nan
    with pytest.warns(TrustWarning, match="-9999"):
        assert np.abs(KroneckerSeries(12).fit_transform(coded) - truth)[70:74, 0].max() < 1.5


@pytest.mark.filterwarnings("ignore::kroncov.trust.TrustWarning")
@pytest.mark.parametrize("where", ["scattered", "land", "a whole sample"])
@pytest.mark.parametrize("how", ["adaptive", "rescaled", "dask", "memmap"])
def test_no_fill_of_a_stack_rests_on_a_common_code(where, how, tmp_path):
    rng = np.random.default_rng(0)
    truth = 20 + rng.normal(size=(12, 10, 10)).cumsum(1).cumsum(2) / 3
    coded = {"scattered": rng.random(truth.shape) < 0.3, "land": np.s_[:, 2:5, :6], "a whole sample": 5}[
        where
    ]
    X = truth.copy()
    X[rng.random(X.shape) < 0.05] = np.nan
    X[coded] = -9999
    np.save(tmp_path / "x.npy", X)
    given = {"dask": da.from_array(X, 5), "memmap": np.load(tmp_path / "x.npy", "r")}.get(how, X)
    model = {"adaptive": AdaptiveKronecker(), "rescaled": Rescaled(BFCM())}.get(how, BFCM()).fit(given)
    assert np.abs(model.impute(X) - truth)[np.isnan(X)].max() < 4
