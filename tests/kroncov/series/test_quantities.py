"""Channels in their own units: bounded, circular, constant, rounded, mostly zero or never observed."""

import numpy as np
import pandas as pd
import pytest
from sensor_tables import PERIOD, rmse, scattered, sensors, wander

from kroncov import KroneckerSeries
from kroncov.trust import TrustWarning


@pytest.fixture(scope="module")
def weather():
    rng, signals = np.random.default_rng(0), sensors(500, 3)
    truth = pd.DataFrame(
        {
            "pressure": 1e5 + 500 * signals[:, 0],
            "humidity": np.clip(85 + 15 * signals[:, 1], 0, 100),
            "rounded": np.rint(2 * signals[:, 2]),
            "dust": 1e-9 * np.exp(wander(rng, 500)),
            "rain": np.maximum(wander(rng, 500, 0.8) - 1.2, 0),
            "direction": 30 * wander(rng, 500, 0.95) % 360,
            "constant": 7.0,
            "dead": np.nan,
        }
    )
    table = truth.mask(np.isnan(scattered(truth.to_numpy(), 0.2)))
    with pytest.warns(UserWarning, match="never observed, and stay empty: 'dead'"):
        model = KroneckerSeries(PERIOD, bounds={"humidity": (0, 100)}, circular=["direction"]).fit(table)
    return truth, table, model


@pytest.mark.parametrize("name", ["pressure", "humidity", "rounded", "dust", "rain"])
def test_each_channel_is_filled_in_its_own_unit(weather, name):
    truth, table, model = weather
    gaps, (low, high) = table[name].isna(), model.impute_interval(table)
    assert rmse(model.impute(table)[name], truth[name], gaps) < 0.8 * truth[name].std()
    assert truth[name].between(low[name], high[name])[gaps].mean() > 0.78


def test_fills_intervals_and_draws_keep_within_the_bounds(weather):
    _, table, model = weather
    for result in (model.impute(table), *model.impute_interval(table), *model.sample_imputations(table, 3)):
        assert result["humidity"].between(0, 100).all() and (result[["dust", "rain"]] >= 0).all(axis=None)
        assert (result["constant"] == 7).all() and result["dead"].isna().all()


def test_a_dry_spell_stays_dry(weather):
    truth, table, model = weather
    dry = table["rain"].isna() & (truth["rain"].rolling(7, center=True).max() == 0)
    assert model.impute(table)["rain"][dry].mean() < 0.1 * truth["rain"].mean()


def test_a_dry_hours_interval_holds_zero():
    rain = np.zeros(200)
    rain[50], rain[::9] = 3, np.nan
    low, _ = KroneckerSeries().fit(rain).impute_interval(rain)
    assert (low[::9] == 0).all()


def test_fills_keep_within_a_range_at_whose_end_readings_pile_up():
    table = scattered(np.minimum(sensors(150, 2), 0.5), 0.2)
    model = KroneckerSeries(period=1).fit(table)
    assert model.impute_interval(table)[1].max() == 0.5
    assert model.impute(table + 3)[np.isnan(table)].max() > 3


def test_a_wild_reading_is_kept_and_spoils_no_fill():
    table = scattered(sensors(100, 2) + 10)
    table[50:52, 0] = np.nan
    coded = table.copy()
    coded[50, 0] = -9999
    with pytest.warns(TrustWarning, match=r"X\[50, 0\] = -9999. They are kept, but no fill rests on them"):
        filled, deviation = KroneckerSeries(period=1).fit(coded).impute(coded, return_std=True)
    expected = KroneckerSeries(period=1).fit_transform(table)
    np.testing.assert_array_equal(filled, np.where(np.isnan(coded), expected, coded))
    assert deviation[50, 0] == 0


def test_a_channel_that_the_fit_could_not_learn_is_warned_of_later():
    later = scattered(sensors(40, 2))
    model = KroneckerSeries().fit(np.ones((40, 2)))
    with pytest.warns(TrustWarning, match="constant in the fit.*: 0, 1"):
        model.impute(later)


def test_359_degrees_lie_beside_1(weather):
    truth, table, model = weather
    gaps, filled = table["direction"].isna(), model.impute(table)["direction"]
    misses = (filled - truth["direction"] + 180) % 360 - 180
    low, high = (end["direction"] for end in model.impute_interval(table))
    assert filled.between(0, 360).all() and misses[gaps].abs().mean() < 9
    assert 0.8 < (misses.abs() <= (high - low) / 2)[gaps].mean() < 0.98


def test_intervals_widen_at_high_readings(weather):
    _, table, model = weather
    filled, deviation = (each["dust"][table["dust"].isna()] for each in model.impute(table, return_std=True))
    assert deviation[filled > filled.quantile(0.8)].mean() > 2 * deviation[filled < filled.median()].mean()


def test_a_change_of_units_changes_nothing_else():
    table, units = scattered(sensors(120, 3)), np.array([2.0**-30, 1, 2.0**30])
    plain, scaled = (KroneckerSeries(period=1).fit_transform(each) for each in (table, table * units))
    np.testing.assert_allclose(scaled / units, plain, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": (1, 0)}, "low below high"),
        ({"bounds": ([0, 0, 0], 9)}, "2 numbers on each side"),
        ({"bounds": {"c": (0, 1)}}, "names the channel 'c', which the table lacks"),
        ({"circular": ["c"]}, "names the channel 'c', which the table lacks"),
        ({"circular": {"a": 0}}, "must be positive"),
        ({"period": 0}, "period == 0"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        KroneckerSeries(**settings).fit(pd.DataFrame(sensors(30, 2), columns=["a", "b"]))


@pytest.mark.parametrize(
    ("settings", "message"), [({"circular": [0]}, "look like radians"), ({"bounds": (0, 1)}, "outside")]
)
def test_a_doubtful_setting_is_warned_of(settings, message):
    with pytest.warns(UserWarning, match=message):
        KroneckerSeries(**settings).fit(np.full(30, 2.0))


def test_a_later_table_that_breaks_given_bounds_is_warned_of():
    model = KroneckerSeries(bounds=(0, 100)).fit(np.full(30, 2.0))
    with pytest.warns(TrustWarning, match="outside bounds"):
        model.impute(np.full(30, 102.0))
