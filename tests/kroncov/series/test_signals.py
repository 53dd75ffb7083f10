"""What people measure: trends, meters, sunshine, rain, steps and fluxes, and their totals."""

import numpy as np
import pandas as pd
import pytest
from sensor_tables import rmse, scattered, sensors, wander
from sklearn.ensemble import HistGradientBoostingRegressor

from kroncov import KroneckerSeries
from kroncov.interpolation import interpolate
from kroncov.models.series.trend import Timeline

STEPS = np.arange(400)


def fill(truth, gaps, **settings):
    """The fills, the share of the gaps that is covered, and the intervals' widths."""
    table = np.where(gaps, np.nan, truth)
    model = KroneckerSeries(**settings).fit(table)
    low, high = model.impute_interval(table)
    return model.impute(table), np.mean(((low <= truth) & (truth <= high))[gaps]), high - low


def outages(rng, steps, count, longest):
    gaps = np.zeros(steps, dtype=bool)
    for start in rng.integers(1, steps - longest - 1, size=count):
        gaps[start : start + rng.integers(longest // 2, longest)] = True
    return gaps


@pytest.mark.parametrize("gaps", [STEPS >= 360, STEPS < 40], ids=["end", "start"])
def test_a_trend_goes_on_through_a_gap_at_either_end(gaps):
    truth = 0.1 * STEPS + np.random.default_rng(0).normal(0, 0.3, 400)
    filled, covered, _ = fill(truth, gaps)
    assert rmse(filled, truth, gaps) < 0.4 and covered >= 0.8


def test_appended_rows_are_a_forecast_whose_interval_widens():
    truth = np.cumsum(np.random.default_rng(0).gamma(2, 1, 400))
    filled, covered, width = fill(truth, STEPS >= 360)
    assert filled[-1] - truth[359] == pytest.approx(80, rel=0.15) and covered >= 0.8
    assert width[-1] > 1.5 * width[370] > 3 * width[360]


def test_a_later_table_goes_on_from_its_own_level():
    truth = 0.1 * np.arange(1000) + np.random.default_rng(0).normal(0, 0.3, 1000)
    later = np.where(np.arange(100) < 70, truth[900:], np.nan)
    assert rmse(KroneckerSeries().fit(truth[:300]).impute(later), truth[900:], np.isnan(later)) < 0.5


def test_a_meter_never_falls_and_meets_its_next_reading():
    rng = np.random.default_rng(0)
    table = 18000 + np.cumsum(rng.gamma(0.8, 0.6, 400) * (STEPS % 24 > 7))
    table[outages(rng, 400, 6, 24)] = np.nan
    model = KroneckerSeries(period=1).fit(table)
    for result in (model.impute(table), *model.impute_interval(table), *model.sample_imputations(table, 5)):
        assert (np.diff(result) >= 0).all()


def test_the_sun_does_not_shine_at_night():
    rng, sun = np.random.default_rng(0), np.sin(np.arange(24 * 8) * np.pi / 12).clip(0).round(6)
    table = sun * np.repeat(rng.uniform(600, 1000, 8), 24) * rng.uniform(0.9, 1, len(sun))
    table[80:110] = np.nan
    model = KroneckerSeries().fit(table)
    for result in (model.impute(table), *model.impute_interval(table), *model.sample_imputations(table, 5)):
        assert (result[sun == 0] == 0).all()
    assert model.impute(table)[102] > 500


@pytest.mark.parametrize("noise", [0, 0.03])
def test_set_points_are_filled_as_well_as_by_a_line(noise):
    rng = np.random.default_rng(0)
    truth = rng.normal(20, 3, 50)[np.cumsum(rng.random(1000) < 0.02)] + noise * rng.normal(size=1000)
    gaps = outages(rng, 1000, 25, 14)
    line = interpolate(np.where(gaps, np.nan, truth))
    assert rmse(fill(truth, gaps)[0], truth, gaps) < 1.02 * rmse(line, truth, gaps)


def test_drawn_rain_has_dry_days_the_right_total_and_no_deluge():
    rng = np.random.default_rng(0)
    truth = (4 * (wander(rng, (1200, 1), 0.4) + 0.35 * rng.normal(size=(1200, 4)) - 0.5).clip(0)) ** 2
    gaps = np.column_stack([outages(rng, 1200, 10, 40) for _ in range(4)])
    table = np.where(gaps, np.nan, truth := truth.round(1))
    draws = KroneckerSeries(period=1).fit(table).sample_imputations(table, 100)[:, gaps]
    assert np.mean(draws == 0) == pytest.approx(np.mean(truth[gaps] == 0), abs=0.04)
    assert draws.mean() == pytest.approx(truth[gaps].mean(), rel=0.1) and draws.max() < 3 * truth.max()


def test_a_flux_is_filled_as_well_as_by_boosted_trees():
    """Over two tables, since both methods come near the noise, and either may lead by chance."""
    rng, ratios = np.random.default_rng(0), []
    for _ in range(2):
        light, warmth, other = wander(rng, (2000, 3)).T
        flux = (
            np.exp(warmth / 2) - 4 * np.tanh(light.clip(0)) * np.exp(-(warmth**2)) + rng.normal(0, 0.2, 2000)
        )
        truth, out = np.c_[flux, light, warmth, other], outages(rng, 2000, 8, 80)
        trees = HistGradientBoostingRegressor().fit(truth[~out, 1:], flux[~out]).predict(truth[:, 1:])
        filled, covered, _ = fill(truth, out[:, None] & (np.arange(4) == 0), period=1)
        ratios.append(rmse(filled[:, 0], flux, out) / rmse(trees, flux, out))
        assert covered > 0.82
    assert np.mean(ratios) < 1


def test_sums_over_long_gaps_are_covered_although_errors_are_slow():
    rng = np.random.default_rng(0)
    truth = wander(rng, (3000, 1)) + 0.4 * wander(rng, (3000, 4), 0.99) + rng.normal(size=(3000, 4))
    table = np.where(np.repeat(rng.random((60, 4)) < 0.25, 50, axis=0), np.nan, truth)
    totals = KroneckerSeries(period=1).fit(table).totals(table, 50)
    sums = truth.reshape(60, 50, 4).sum(axis=1).ravel()
    assert 0.82 <= np.mean(((totals.low <= sums) & (sums <= totals.high))[totals.filled == 1]) <= 0.98


def test_totals_count_absent_times_and_are_exact_where_nothing_is_filled():
    truth = pd.DataFrame(
        10 + sensors(91, 2), pd.date_range("2024", periods=91, tz="Europe/Berlin"), ["a", "b"]
    )
    table = truth.drop(truth.index[58:62])
    model = KroneckerSeries(period=1).fit(table)
    totals, sums = model.totals(table, "MS"), truth.resample("MS").sum().stack()
    assert totals.index.tolist() == sums.index.tolist()
    np.testing.assert_allclose(totals.filled, np.repeat([0, 2 / 29, 2 / 31], 2))
    np.testing.assert_allclose(totals.iloc[:2, :3], np.tile(sums[:2], (3, 1)).T)
    np.testing.assert_allclose(totals.total, sums, rtol=0.02)
    assert (totals.low < totals.high).tolist() == [False] * 2 + [True] * 4
    with pytest.raises(ValueError, match="no times to cut by 'MS'"):
        model.totals(table.to_numpy(), "MS")


def test_a_channel_that_is_read_at_a_slower_pace_is_covered():
    rng = np.random.default_rng(0)
    truth = wander(rng, (900, 1), 0.95) + 0.7 * wander(rng, (900, 2), 0.5)
    assert fill(truth, np.c_[np.arange(900) % 6 > 0, np.zeros(900, bool)], period=1)[1] >= 0.84


def test_an_angle_is_covered():
    rng = np.random.default_rng(0)
    truth = np.cumsum(rng.normal(0, 25, 1500)) % 360
    table = np.where(gaps := outages(rng, 1500, 80, 8), np.nan, truth)
    low, high = KroneckerSeries(period=1, circular=[0]).fit(table).impute_interval(table)
    assert np.mean(((truth - low) % 360 <= high - low)[gaps]) >= 0.84


@pytest.mark.filterwarnings("ignore::kroncov.trust.TrustWarning")
def test_a_long_absence_gives_the_parts_no_more_to_do_than_a_short_one():
    table, widths = pd.DataFrame(scattered(sensors(40, 2)), pd.date_range("2024", periods=40)), []
    for last in ("2024-04-01", "2204-02-09"):
        moved = table.rename({table.index[-1]: pd.Timestamp(last)})
        model = KroneckerSeries(period=1).fit(moved)
        assert len(model.forecasts_[0][0]) < 2 * table.size
        widths.append(model.impute(moved, return_std=True)[1].to_numpy().mean())
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


def test_a_step_that_is_cut_from_an_absence_is_filled_from_the_same_time_of_day():
    table = np.where((np.arange(5000) < 100) | (np.arange(5000) > 4900), 1.0, np.nan)[:, None]
    line = Timeline.of(table, 12)
    assert len(line.kept) < 600 and (line.cut[line.places] % 12 == line.steps % 12).all()
    assert (np.diff(line.cut) % 12 == 1).all()


def test_threads_change_nothing_and_progress_is_told():
    table, shares = scattered(sensors(100, 3)), []
    alone, shared = (KroneckerSeries(1, n_jobs=n, progress=shares.append).fit(table) for n in (1, 2))
    np.testing.assert_array_equal(alone.impute_interval(table), shared.impute_interval(table))
    half = shares[: len(shares) // 2]
    assert len(half) > 5 and half == sorted(half) and half[-1] == 1
    np.testing.assert_array_equal(table[alone.holdout_.index], alone.holdout_.truth)
    assert (
        np.mean((alone.holdout_.low <= alone.holdout_.truth) & (alone.holdout_.truth <= alone.holdout_.high))
        > 0.85
    )
