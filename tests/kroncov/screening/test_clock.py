"""The one grid of times."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from kronbench.formats import timeline
from kroncov.screening.clock import SHARED_STEP, lay_out
from kroncov.screening.table import TableScreen

HOURS = pd.date_range("2024-01-01", periods=6, freq="h")[[5, 0, 1, 2, 3]]
SPELLINGS = ["%F %T+00", "%FT%H", "%Y%m%dT%H%M%SZ", "%F %T UTC", " %F %H:%M ", "%FT%T.000Z", "%Y/%m/%d %H:%M"]


def rows_of(times):
    return TableScreen.fit(pd.Series(1.0, times))[1].rows.tolist()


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
    _, table = TableScreen.fit(xr.DataArray(np.ones((3, 5)), coords, dims))
    assert table.readings.shape == (6, 3) and table.rows.tolist() == [5, 0, 1, 2, 3]


def test_an_hourly_row_that_may_be_a_change_of_clock_is_named():
    times = pd.date_range("2024-10-26 22:00", periods=9, freq="h", tz="Europe/Berlin").tz_localize(None)
    assert rows_of(times) == list(range(9))
    assert "2024-10-27T02:00 occurs twice" in str(*lay_out(times.to_numpy()).findings)


@pytest.mark.parametrize("seed", range(20))
def test_a_long_outage_is_counted_despite_jitter(seed):
    steps = np.r_[0:100, 1540:1640]
    seconds = 60 * steps + np.random.default_rng(seed).uniform(-2, 2, len(steps))
    assert rows_of(pd.to_timedelta(seconds, unit="s")) == steps.tolist()


def test_a_hole_of_years_is_counted_in_months():
    steps = np.r_[0:14, 150:162]
    assert rows_of(pd.date_range("2000", periods=200, freq="MS")[steps]) == steps.tolist()


@pytest.mark.parametrize("extra", ["2024-01-03 05:00", "2024-01-03 05:10", "2024-01-03 04:35"])
def test_a_row_that_is_repeated_or_off_the_steps_shares_one_and_moves_no_other(extra):
    times = pd.date_range("2024-01-01", periods=240, freq="h").append(pd.DatetimeIndex([extra]))
    assert rows_of(times) == [*range(240), 53]
    assert lay_out(times.to_numpy()).findings[0].kind is SHARED_STEP


@pytest.mark.parametrize(
    ("start", "step", "again"),
    [("2024-04-07 01:30", "15min", [3]), ("2024-04-07 01:30", "15min", [3, 4]), ("2024-10-24", "D", [3])],
)
def test_a_duplicate_is_no_change_of_clock(start, step, again):
    steps = np.r_[: again[-1] + 1, again[0] : 12]
    assert rows_of(pd.date_range(start, periods=12, freq=step)[steps]) == steps.tolist()


def test_a_missing_time_and_stations_that_share_their_times_are_refused():
    with pytest.raises(ValueError, match="Row 5 has no time"):
        rows_of(HOURS.append(pd.DatetimeIndex(["NaT"])))
    with pytest.raises(ValueError, match="Many times occur more than once"):
        rows_of(HOURS.append(HOURS))


@pytest.mark.parametrize("seed", range(20))
def test_time_is_never_stretched_when_a_logger_changes_its_pace(seed):
    rng = np.random.default_rng(seed)
    paces = rng.choice([5, 10, 15, 20, 30, 60], size=rng.integers(2, 4))
    minutes = np.repeat(paces, rng.integers(20, 200, len(paces))).cumsum()
    grid = lay_out(np.datetime64("2024-01-01") + minutes.astype("m8[m]"))
    np.testing.assert_array_equal(grid.slots * grid.step, 60 * (minutes - minutes[0]))


def test_a_mistyped_century_is_shortened_by_whole_weeks():
    times = pd.date_range("2024-01-01", periods=40, freq="h").append(pd.DatetimeIndex(["2204-01-03 05:00"]))
    last, true = rows_of(times)[-1], (times[-1] - times[0]) // pd.Timedelta("1h")
    assert last < 11_000 and (true - last) % 168 == 0


def test_a_later_table_with_shorter_steps_is_refused():
    screen, _ = TableScreen.fit(pd.Series(1.0, pd.date_range("2024", periods=30, freq="h")))
    with pytest.raises(ValueError, match="steps of 10 minutes, but those of the fit had 1 hour"):
        screen.apply(pd.Series(1.0, pd.date_range("2025", periods=30, freq="10min")))


def test_a_files_skipped_days_get_dates_of_its_own_calendar():
    days = xr.date_range("2024-02-20", periods=20, calendar="360_day", use_cftime=True).to_numpy()
    line = timeline.lay_out(np.delete(days, [9, 10]))
    assert line.times.tolist() == days.tolist() and line.in_steps("3d", "") == 3


@pytest.mark.parametrize(("jitter", "extra"), [(0.22, 0), (0.3, 0), (0, 20)])
def test_neither_jitter_nor_rows_between_the_steps_move_a_schedule(jitter, extra):
    rng, hours = np.random.default_rng(0), np.arange(600)
    times = np.r_[hours + rng.uniform(-jitter, jitter, 600), rng.uniform(0, 599, extra)]
    for step in None, 3600:
        grid = lay_out(np.rint(3600 * times).astype("m8[s]"), step)
        assert grid.step == 3600 and grid.slots[:600].tolist() == hours.tolist()
