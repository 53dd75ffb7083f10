"""Every kind of gap is filled well, with intervals that mean what they say."""

import numpy as np
import pytest
from sensor_tables import PERIOD, rmse, scattered, sensors, wander

from kroncov import KroneckerSeries
from kroncov.interpolation import interpolate
from kroncov.models.series import find_period, groups

# Each with the share of linear interpolation's error that its fill may have.
GAPS = {
    "one channel out for days": (np.s_[200:260, 1], 0.3),
    "all channels out at once": (np.s_[300:310], 0.9),
    "at the start": (np.s_[:8, 0], 0.5),
    "at the end": (np.s_[-8:, 2], 0.5),
    "a channel that starts late": (np.s_[:150, 3], 0.3),
}


@pytest.fixture(scope="module")
def case():
    truth = sensors(600)
    table = scattered(truth, 0.08)
    for where, _ in GAPS.values():
        table[where] = np.nan
    return truth, table, KroneckerSeries().fit(table)


@pytest.mark.parametrize("kind", GAPS)
def test_a_gap_is_filled_better_than_by_a_line(case, kind):
    (truth, table, model), (where, share) = case, GAPS[kind]
    assert rmse(model.impute(table), truth, where) < share * rmse(interpolate(table), truth, where)


def test_readings_stay_as_they_are_and_have_no_deviation(case):
    _, table, model = case
    seen, (filled, deviation) = ~np.isnan(table), model.impute(table, return_std=True)
    for result in (filled, *model.impute_interval(table), *model.sample_imputations(table, 2)):
        np.testing.assert_array_equal(result[seen], table[seen])
        assert np.isfinite(result).all()
    np.testing.assert_array_equal(deviation > 0, ~seen)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_as_often_as_they_say(case, level):
    truth, table, model = case
    low, high = model.impute_interval(table, level)
    assert np.mean(((low <= truth) & (truth <= high))[np.isnan(table)]) == pytest.approx(level, abs=0.08)


def test_intervals_widen_deep_in_a_gap(case):
    _, table, model = case
    deviation = model.impute(table, return_std=True)[1][300:310].mean(axis=1)
    assert deviation[4] > 1.2 * deviation[[0, -1]].mean()


def test_draws_follow_the_intervals_and_move_together(case):
    _, table, model = case
    draws, (low, high) = model.sample_imputations(table, 200), model.impute_interval(table)
    assert np.mean(((low <= draws) & (draws <= high))[:, np.isnan(table)]) == pytest.approx(0.9, abs=0.02)
    assert np.corrcoef(draws[:, 304, 0], draws[:, 305, 1])[0, 1] > 0.5
    assert not np.array_equal(draws[0], model.sample_imputations(table, 1, random_state=5)[0])


def test_a_fit_serves_later_data_that_starts_at_any_time_of_day():
    truth = sensors(700)
    model = KroneckerSeries(PERIOD).fit(truth[:480])
    later = scattered(truth[485:], 0.2)
    later[50:80, 1] = np.nan
    gaps, (low, high) = np.isnan(later), model.impute_interval(later)
    assert rmse(model.impute(later), truth[485:], gaps) < 0.25
    assert np.mean(((low <= truth[485:]) & (truth[485:] <= high))[gaps]) > 0.8
    assert np.isfinite(model.impute(later[60:61])).all()


def test_a_spike_stands_out_when_it_is_left_out(case):
    _, table, model = case
    spiked, ignore = table.copy(), np.zeros(table.shape, dtype=bool)
    spiked[400, 2], ignore[400, 2] = 9.0, True
    error, deviation = model.leave_one_out(spiked, ignore)
    scores = np.abs(error / deviation)
    np.testing.assert_array_equal(np.isnan(scores), np.isnan(spiked))
    assert scores[400, 2] > 20 and np.nanmax(scores[~ignore]) < 6


def test_one_channel_alone_is_filled_from_its_cycle():
    truth = np.sin(2 * np.pi * np.arange(400) / PERIOD) + 0.1 * wander(np.random.default_rng(0), 400, 0.3)
    series = truth.copy()
    series[100:130] = np.nan
    filled = KroneckerSeries().fit_transform(series)
    assert filled.shape == truth.shape and rmse(filled, truth, np.isnan(series)) < 0.2


def test_a_channel_that_is_seen_only_in_a_high_season_is_filled_through_the_rest():
    truth = sensors(400, 3) + np.linspace(-12, -6, 400)[:, None]
    table = truth.copy()
    table[:340, 0] = np.nan
    filled = KroneckerSeries(period=1).fit_transform(table)
    others = np.c_[truth[:, 1:], np.ones(400)]
    regressed = others @ np.linalg.lstsq(others[340:], truth[340:, 0])[0]
    assert rmse(filled, truth, np.isnan(table)) < 1.3 * rmse(regressed, truth[:, 0], np.s_[:340])
    assert rmse(filled, truth, np.isnan(table)) < 0.3 * rmse(interpolate(table), truth, np.isnan(table))


def test_a_weekly_pattern_is_filled_in_an_outage_of_days():
    steps = np.arange(6 * 7 * 6)
    at_work = (steps % 6 > 2) & (steps // 6 % 7 < 5)
    truth = at_work + 0.05 * wander(np.random.default_rng(0), len(steps), 0.3)
    series = truth.copy()
    series[100:130] = np.nan
    assert rmse(KroneckerSeries(period=6).fit_transform(series), truth, np.isnan(series)) < 0.15


def test_a_day_too_long_to_fold_is_filled_from_the_usual_day():
    rng, period = np.random.default_rng(0), 480
    usual = np.tile(wander(rng, period, 0.95), 8)
    truth = usual + 0.1 * wander(rng, len(usual), 0.95)
    gaps = np.arange(len(truth)) % 700 >= 600
    filled = KroneckerSeries(period).fit_transform(np.where(gaps, np.nan, truth))
    assert rmse(filled, truth, gaps) < 0.25 * truth.std()


def test_a_short_wide_table_is_filled_from_its_other_channels():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(30, 2)) @ rng.normal(size=(2, 50)) + 0.05 * rng.normal(size=(30, 50))
    table = scattered(truth)
    assert rmse(KroneckerSeries().fit_transform(table), truth, np.isnan(table)) < 0.15 * truth.std()


def test_a_wide_table_is_cut_into_groups_of_like_channels(monkeypatch):
    monkeypatch.setattr(groups, "MOST_CHANNELS", 3)
    rng = np.random.default_rng(0)
    truth = np.tile(rng.normal(size=(100, 2)), 3) + 0.05 * rng.normal(size=(100, 6))
    table = scattered(truth)
    model = KroneckerSeries(period=1).fit(table)
    assert sorted(group.tolist() for group in model.groups_) == [[0, 2, 4], [1, 3, 5]]
    assert rmse(model.impute(table), truth, np.isnan(table)) < 0.2


@pytest.mark.filterwarnings("ignore:These channels have fewer")
@pytest.mark.parametrize("steps", [2, 5])
def test_a_tiny_table_is_filled(steps):
    table = sensors(steps, 2)
    table[1, 0] = np.nan
    assert np.isfinite(KroneckerSeries().fit(table).impute_interval(table)).all()


@pytest.mark.parametrize("period", [7, 24, 96])
def test_the_period_is_found_among_gaps(period):
    rng, steps = np.random.default_rng(0), np.arange(20 * period)[:, None]
    table = np.sin(2 * np.pi * steps / period) + 0.5 * wander(rng, (len(steps), 3), 0.5)
    assert find_period(scattered(table, 0.3)) == period


@pytest.mark.parametrize("memory", [0, 0.9])
def test_no_period_is_found_where_there_is_none(memory):
    assert find_period(wander(np.random.default_rng(0), (2000, 4), memory)) is None
