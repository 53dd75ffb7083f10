"""Times that are a year and a count within it: weeks, quarters and days of the year."""

import numpy as np
import pandas as pd
import pytest

from kronbench import read_series
from kronbench.errors import UserError
from kronbench.formats import Options, read_source


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.csv"


WEEKS = pd.date_range("2019-09-02", periods=120, freq="7D")  # 2020 has 53, and its last ends in 2021
QUARTERS = pd.date_range("2001-01-01", periods=120, freq="QS")
MONTHS = pd.date_range("1871-01-01", periods=120, freq="MS")


@pytest.mark.parametrize(
    ("header", "form", "times"),
    [
        ("year,week", "%G,%-V", WEEKS),
        ("ISO_YEAR,ISO_WEEK", "%G,W%V", WEEKS),
        ("year,week_of_year", "%G,%V", WEEKS),
        ("week", "%G%V", WEEKS),
        ("week", "%G-%V", WEEKS),
        ("year,quarter", "%Y,{quarter}", QUARTERS),
        ("Year,Qtr", "%Y,Q{quarter}", QUARTERS),
        ("quarter", "%Y{quarter}", QUARTERS),
        ("date", "%Y.{quarter}", QUARTERS),
        ("year,quarter,month", "%Y,{quarter},%-m", MONTHS),
        ("date", "%Y.%m", MONTHS),
        ("date", "%Y%j", pd.date_range("2020-11-01", periods=120)),
    ],
)
def test_a_count_within_the_year_runs_on_into_the_next_year(path, tmp_path, header, form, times):
    lines = [f"{header},a\n", *(f"{time:{form.format(quarter=time.quarter)}},1\n" for time in times)]
    path.write_text("".join(lines[:70] + lines[72:]))
    source = read_source(path, Options(series=True, add_rows=True))
    np.testing.assert_array_equal(source.timeline.times, times)
    source.write(tmp_path / "out.csv", np.isnan(source.array.values), np.ones((120, 1)))
    assert (tmp_path / "out.csv").read_text() == "".join(lines)


@pytest.mark.parametrize("mark", [",", ""])
def test_the_weeks_of_the_cdc_start_on_sunday(path, mark):
    weeks = [
        (year, week) for year, last in ((2014, 53), (2015, 52), (2016, 20)) for week in range(1, last + 1)
    ]
    header = "MMWR Year,MMWR Week,cases\n" if mark else "week,cases\n"
    path.write_text(header + "".join(f"{year}{mark}{week:02},4\n" for year, week in weeks))
    expected = pd.date_range("2013-12-29", periods=len(weeks), freq="7D")
    np.testing.assert_array_equal(read_series(path)["time"], expected)


def test_a_clock_whose_digits_could_be_weeks_stays_a_clock(path):
    times = pd.date_range("2021-03-20 20:20:01", periods=40, freq="10s")
    path.write_text("time,a\n" + "".join(f"{time:%H%M%S},1\n" for time in times))
    assert read_source(path, Options(series=True)).timeline.interval == pd.Timedelta(seconds=10)


def test_a_week_beside_a_month_is_the_time_and_never_a_station(path):
    path.write_text("year,month,week,a\n" + "".join(f"{time:%G,%-m,%-V},1\n" for time in WEEKS))
    assert read_series(path)["series"].shape == (120, 1)
    of_the_month = (f"{time:%Y,%-m},{time.day // 7 + 1},1\n" for time in WEEKS)
    path.write_text("year,month,week,a\n" + "".join(of_the_month))
    with pytest.raises(UserError, match="most of its times come more than once"):
        read_series(path)


DAYS = pd.date_range("2020-11-01", periods=120)
LEADS = [(day, lead) for day in DAYS[:40] for lead in (1, 2, 3)]


@pytest.mark.parametrize(
    ("header", "rows", "shape"),
    [
        (
            "year,month,kW (peak)",
            [f"{time:%Y,%m},{5 + at * 7 % 40}" for at, time in enumerate(MONTHS)],
            (120, 2),
        ),
        ("year,month,week", [f"{time:%Y,%m,%V}" for time in MONTHS], (120, 1)),
        ("year,week", [f"{1950 + at},{14 + at * 3 % 8}" for at in range(50)], (50, 2)),
        ("year,quarter", [f"{1950 + at},{at / 7}" for at in range(50)], (50, 2)),
        ("iso_year,iso_week,year,month,day", [f"{day:%G,%V,%Y,%m,%d}" for day in DAYS], (120, 3)),
        ("year,month,iso_year,iso_week", [f"{week:%Y,%m,%G,%V}" for week in WEEKS], (120, 1)),
        ("time,year,week", [f"{at},{day:%Y,%U}" for at, day in enumerate(DAYS)], (120, 2)),
        ("week,year", [f"{at},{2020 + at // 52}" for at in range(1, 121)], (120, 1)),
        ("date,week", [f"{day:%F},{at / 7}" for at, day in enumerate(DAYS)], (120, 2)),
        ("date,day", [f"{day:%F},{lead}" for day, lead in LEADS], (40, 3)),
        ("year,quarter", [f"{1950 + at // 2},{['Latin', 'Docks'][at % 2]}" for at in range(40)], (20, 2)),
        ("week", [f"2020-{week:02}" for week in range(1, 50)], (49, 1)),
        ("year,week,time_spent", [f"{week:%G,%V},{at * 7 % 11}" for at, week in enumerate(WEEKS)], (120, 2)),
        ("site,year,week", [f"{site},2019,{week}" for site in "AB" for week in range(1, 53)], (52, 2)),
        ("date", [f"{year}.{part}" for year in (2015, 2016) for part in range(150, 300, 2)], (575, 1)),
    ],
)
def test_a_column_that_is_no_week_or_quarter_of_the_time_is_not_taken_for_one(path, header, rows, shape):
    path.write_text(f"{header},a\n" + "".join(f"{row},1.5\n" for row in rows))
    assert read_series(path)["series"].shape == shape


@pytest.mark.parametrize(
    ("header", "rows", "time", "message"),
    [
        ("year,week", [f"{week:%Y,%V}" for week in WEEKS], None, "line 19 has the calendar year"),
        ("year,week", [f"{week:%Y,%V}" for week in WEEKS[:18]], None, "line 19 has the calendar year"),
        (
            "year,week",
            ["2022,52", *(f"2022,{week}" for week in range(1, 30))],
            None,
            "line 2 has the calendar",
        ),
        ("week", [f"{week:%Y%V}" for week in WEEKS], None, "line 19 has the calendar year"),
        ("week", [f"{week:%Y-%V}" for week in WEEKS], None, "line 19 has the calendar year"),
        ("week", [f"{week:%Y-W%V}" for week in WEEKS], None, "line 19 has the calendar year"),
        ("year,week", [f"{week:%Y,%U}" for week in DAYS[62::7]], None, "line 2: 2021 has no week 00"),
        ("week,year,day", [f"{day:%V,%G,%u}" for day in DAYS], None, "come more than once"),
        ("year,week,day_of_week", [f"{day:%G,%V,%u}" for day in DAYS], None, "come more than once"),
        (
            "year,dekad",
            [f"{2001 + at // 36},{at % 36 + 1}" for at in range(120)],
            None,
            "come more than once",
        ),
        ("year,week,dow", [f"{day:%G,%V,%u}" for day in DAYS], None, "come more than once"),
        ("year,week,day", [f"{day:%G,%V,%u}" for day in DAYS], "year,week,day", "day is no part of a time"),
        ("date", [*(f"{time:%Y-%m}" for time in MONTHS), "1880-13"], None, "line 122: '1880-13'"),
        ("date", [f"{year}-{year % 100 + 1}" for year in range(1930, 1952)], None, "line 2: '1930-31'"),
    ],
)
def test_doubtful_weeks_are_refused(path, header, rows, time, message):
    path.write_text(f"{header},a\n" + "".join(f"{row},1.5\n" for row in rows))
    with pytest.raises(UserError, match=message):
        read_series(path, time=time)


@pytest.mark.parametrize(
    ("name", "form", "first", "last", "step"),
    [
        ("time", "%G%V", 18, 41, 7),
        ("date", "%G-%V", 18, 41, 7),
        ("week", "%G%V", 1, 20, 7),
        ("date", "%Y%j", 20, 28, 1),
    ],
)
def test_one_season_of_each_year_is_read_as_its_dates(path, name, form, first, last, step):
    days = pd.date_range("2015-01-05", "2018-12-01", freq=f"{step}D")
    kept = days[days.isocalendar().week.between(first, last).to_numpy(bool)]
    path.write_text(f"{name},a\n" + "".join(f"{day:{form}},1\n" for day in kept))
    np.testing.assert_array_equal(read_series(path)["series"].dropna("time")["time"], kept)


@pytest.mark.parametrize(("header", "form", "step"), [("doy", "%j", "D"), ("doy,hour", "%j,%H", "h")])
def test_a_day_of_the_year_beside_a_month_is_the_time(path, header, form, step):
    times = pd.date_range("2020-01-25", periods=300, freq=step)
    path.write_text(f"year,month,{header},a\n" + "".join(f"{time:%Y,%m,{form}},1\n" for time in times))
    series = read_series(path)["series"]
    assert series.shape == (300, 1)
    np.testing.assert_array_equal(series["time"], times)
