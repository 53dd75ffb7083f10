"""A series as loggers and spreadsheets save it gives the clean table, or a message with the cause."""

import re

import numpy as np
import pandas as pd
import pytest

from kronbench import read_series
from kronbench.errors import UserError
from kronbench.formats import Options, read_source

TIMES = pd.date_range("2021-03-01 20:00", periods=30, freq="h")
TRUTH = np.c_[np.arange(30) / 4 - 2, np.arange(30) ** 2.0]
TRUTH[3, 0] = TRUTH[0, 1] = TRUTH[7] = np.nan


def saved(time="%Y-%m-%d %H:%M", header="time,air,damp\n", rows=slice(None), gap=""):
    cells = (",".join(gap if np.isnan(value) else f"{value:g}" for value in row) for row in TRUTH[rows])
    return header + "".join(f"{when:{time}},{row}\n" for when, row in zip(TIMES[rows], cells, strict=True))


CLEAN = saved()
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN.strip(),
    "day first, decimal commas": saved("%d/%m/%Y %H:%M")
    .replace(",", ";")
    .replace(".", ",")
    .replace("/", "."),
    "month first, twelve hours": saved("%-m/%-d/%y %-I:%M:%S %p"),
    "month names": saved("%d-%b-%Y %H:%M"),
    "weekdays": saved("%a %d %b %Y %H:%M"),
    "commented header": saved("%Y%m%d%H", "# Source: the shed\n# MESS_DATUM,air,damp\n#\n"),
    "compact": saved("%Y%m%d%H%M"),
    "zone": saved("%Y-%m-%dT%H:%M:%SZ"),
    "date and clock": saved("%d/%m/%Y,%H:%M", "Date,Time,air,damp\n"),
    "clock with points": saved("%d/%m/%Y,%H.%M.%S", "Date,Time,air,damp\n"),
    "date and hour": saved("%Y-%m-%d,%-H", "date,hour,air,damp\n"),
    "calendar columns": saved("%Y,%-m,%-d,%-H", "year,month,day,hour,air,damp\n"),
    "day of year": saved("%Y,%-j,%-H%M", "Year,DOY,HHMM,air,damp\n"),
    "day of year, called day": saved("%Y,%-j,%-H", "Year,Day,Hour,air,damp\n"),
    "short year": saved("%y,%m,%d,%H", "YY,MM,DD,hh,air,damp\n"),
    "ctime": saved("%a %b %d %H:%M:%S %Y"),
    "JavaScript": saved("%a %b %d %Y %H:%M:%S GMT+0000 (UTC)"),
    "clock first": saved("%H:%M %d/%m/%Y"),
    "hour alone": saved("%Y-%m-%dT%H"),
    "clock with a point": saved("%-d.%-m.%Y %-H.%M"),
    "SAS": saved("%d%b%Y:%H:%M:%S").replace("Mar", "MAR"),
    "colon after the date": saved("%Y%m%d:%H%M"),
    "colon after the hour": saved("%Y%m%d%H:%M"),
    "Japanese": saved("%Y\u5e74%-m\u6708%-d\u65e5 %H:%M"),
    "a and p": saved("%-m/%-d/%y,%-I:%M%p", "Date,Time,air,damp\n").replace("AM", "a").replace("PM", "p"),
    "German parts": saved("%Y,%-m,%-d,%-H", "Jahr,Monat,Tag,Stunde,air,damp\n"),
    "month by name": saved("%Y,%B,%-d,%-H", "year,month,day,hour ending,air,damp\n"),
    "the time twice": saved(
        "%F %H:%M,%Y,%m,%H:%M,%Y%m%d%H%M", "time,Year,Month,Clock,TIMESTAMP_END,air,damp\n"
    ),
    "station above": saved(
        "%Y,%-m,%-d,%-H", "a,b,c,d,e,f\nshed,1,-,-,48.1,11.5\nYear,Month,Day,Hour,air,damp\n"
    ),
    "InfluxDB": "#datatype,double,long\n" + CLEAN.replace("time", "_time"),
    "words for gaps": saved(gap="No data"),
    "gaps declared in a sentence": "FORMAT (MISSING VALUE CODE IS -9999):\n" + saved(gap="-9999"),
    "spaces": saved(header="date time air damp\n", gap="NaN").replace(",", "  "),
    "unnamed time": saved(header=",air,damp\n"),
    "titles and units": saved(
        header='"TOA5",shed,CR1000\n2021-04-01\n48.1,11.5\nTIMESTAMP,air,damp\nTS,C,%\n,Avg,Avg\n'
    ),
    "dated titles": "From,2021-03-01\nTo,2021-03-03\n\n" + CLEAN,
    "footer": CLEAN + "\nAverage,1.5,280\nExported by the logger\n",
    "header twice": saved(rows=slice(9)) + saved(rows=slice(9, None)),
    "row numbers and remarks": '"#",time,air,damp,state\n'
    + "".join(f"{n},{row},ok\n" for n, row in enumerate(CLEAN.splitlines()[1:])),
    "station's number": "site_no," + CLEAN.replace("\n2", "\n007,2"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "delimiter after the data only": CLEAN.replace("\n", ",\n").replace("damp,", "damp"),
    "short rows": re.sub(",+\n", "\n", CLEAN),
    "dashes": saved(gap="-"),
    "errors of Excel": saved(gap="#DIV/0!"),
    "declared gaps": "# Missing value: -999\n" + saved(gap="-999"),
    "newest first": saved(rows=slice(None, None, -1)),
    "absent row": saved(rows=np.arange(30) != 7),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.csv"


# A new row of these is not spelled as the lost one was.
READ_ONLY = {
    "intervals": saved("%d.%m.%Y %H:%M - %d.%m.%Y %H:59"),
    "intervals of the clock": saved("%F,%H:%M-%H:59", "date,time,air,damp\n"),
    "overlapping downloads": saved(rows=slice(20)) + saved(rows=slice(10, None)),
    "a logger's events": CLEAN.replace("\n2021-03-02 05", "\n2021-03-02 04:17,,\n2021-03-02 05"),
    "notes beside it": CLEAN.replace("\n", ",,\n").replace(",81,,", ",81,mean,285"),
    "flags and places": saved("%F %H:%M,3,48.1", "time,QC_air,Latitude,air,damp\n"),
    "remarks": saved("%FT%H:%M", gap="NaN").replace(",", " ").replace("841", "841 Provisional"),
}


@pytest.mark.parametrize("name", SAVED | READ_ONLY)
def test_a_series_as_people_save_it_gives_the_clean_result(path, name):
    path.write_bytes((SAVED | READ_ONLY)[name].encode())
    series = read_series(path)["series"]
    np.testing.assert_array_equal(series, TRUTH)
    np.testing.assert_array_equal(series["time"], TIMES)
    assert series["channel"].values.tolist() == ["air", "damp"]


@pytest.mark.parametrize("name", [name for name in SAVED if name not in ("short rows", "absent row")])
@pytest.mark.parametrize("absent", [2, 4, 5, 16])
def test_an_added_row_is_spelled_as_the_file_would_have(path, tmp_path, name, absent):
    lines = SAVED[name].splitlines(True)
    line = next(line for line in lines if re.search(rf"[,; ]{absent**2}(,ok|,,?)?\s*$", line))
    path.write_bytes("".join(other for other in lines if other != line).encode())
    source = read_source(path, Options(series=True, add_rows=True))
    source.write(tmp_path / "out.csv", np.isnan(source.array.values) & ~np.isnan(TRUTH), TRUTH)
    expected = re.sub(r"^\d+(,.*,)ok", r"\1", line)
    written = (tmp_path / "out.csv").read_bytes().decode()
    assert re.sub(" +", " ", written) == re.sub(" +", " ", SAVED[name].replace(line, expected))


@pytest.mark.parametrize("order", [["station", "time"], ["time", "station"]])
@pytest.mark.parametrize("names", [["air", "damp"], [104, 17]])
def test_a_long_table_is_read_and_completed_in_its_own_order(path, tmp_path, order, names):
    wide = pd.DataFrame(TRUTH, pd.Index(TIMES, name="time"), pd.Index(names, name="station"))
    long = wide.stack(future_stack=True).rename("value").reset_index().sort_values(order, ignore_index=True)
    long["height"] = np.where(long["station"] == names[0], 2.5, 10)
    long.drop(long.index[long["value"].isna()][1:]).to_csv(path, index=False)
    source = read_source(path, Options(series=True, add_rows=True))
    np.testing.assert_array_equal(source.array.sel(channel=list(map(str, names))), TRUTH)
    source.write(tmp_path / "out.csv", np.isnan(source.array.values), np.full(TRUTH.shape, 7.0))
    written = pd.read_csv(tmp_path / "out.csv", parse_dates=["time"])
    assert written[[*order, "value"]].values.tolist() == long.fillna(7)[[*order, "value"]].values.tolist()


def test_a_repeated_line_gets_the_fills_of_the_first(path, tmp_path):
    path.write_text("time,a,b\n1,4,5\n2,,6\n2,,6\n3,7,8\n")
    source = read_source(path, Options(series=True))
    source.write(tmp_path / "out.csv", np.isnan(source.array.values), np.full((3, 2), 9.0))
    assert (tmp_path / "out.csv").read_text() == path.read_text().replace(",,", ",9,")


def test_a_repeated_line_is_listed_where_it_lies_in_the_copy(path):
    path.write_text("time,a,b\n1,4,5\n2,,6\n4,7,8\n2,,6\n5,7,9\n6,1,2\n")
    file = read_source(path, Options(series=True, add_rows=True)).file
    listing = file.listing(np.isnan(file.values), {})
    assert listing[["line", "time"]].values.tolist() == [[3, 2], [4, 3], [4, 3], [6, 2]]


def test_a_station_column_called_line_does_not_displace_the_line_numbers(path):
    path.write_text("time,line,value\n1,A,4\n1,B,5\n2,A,6\n2,B,\n")
    file = read_source(path, Options(series=True)).file
    assert file.listing(np.isnan(file.values), {}).values.tolist() == [[5, 2, "B", "value"]]


@pytest.mark.parametrize("readings", [[72, 100, 65, 80], [41, 30, 55, 38]])
def test_humidity_or_a_pulse_called_hr_is_no_hour(path, readings):
    path.write_text("date,T,HR\n" + "".join(f"2021-03-1{day},4,{hr}\n" for day, hr in enumerate(readings)))
    series = read_series(path)["series"]
    assert series.sel(channel="HR").values.tolist() == readings
    assert (series["time"] == pd.date_range("2021-03-10", periods=4)).all()


def test_minutes_of_the_day_are_not_taken_for_a_clock(path):
    path.write_text("date,time,air\n" + "".join(f"2021-03-01,{at},4\n" for at in range(0, 200, 10)))
    with pytest.raises(UserError, match="line 8"):
        read_series(path, time=["date", "time"])


def test_stations_that_log_at_their_own_moments_are_not_mixed(path):
    rows = (f"{time + pd.Timedelta(minutes=7 * k)},s{k},{k}\n" for time in TIMES for k in range(3))
    path.write_text("time,station,value\n" + "".join(rows))
    assert read_series(path)["series"].values.tolist() == [[0, 1, 2]] * 30


def test_dates_that_are_regular_either_way_are_asked_about(path):
    path.write_text("day,rain\n" + "".join(f"{day:02}/03/2021,{day}\n" for day in range(1, 11)))
    with pytest.raises(
        UserError, match=r"steps of 1 day if the day comes first, and of 1 month .* `day_first`"
    ):
        read_series(path)
    assert [str(read_series(path, day_first=first)["time"].values[1])[:10] for first in (True, False)] == [
        "2021-03-02",
        "2021-02-03",
    ]


@pytest.mark.parametrize(
    ("frequency", "form"),
    [
        ("MS", "%d/%m/%Y"),
        ("MS", "%Y-%m"),
        ("ME", "%m/%d/%y"),
        ("QS", "%b %Y"),
        ("YS", "%Y%m"),
        ("MS", "%YM%m"),
        ("W-MON", "%G-W%V"),
    ],
)
def test_months_are_steps_though_they_differ_in_length(path, frequency, form):
    times = pd.date_range("1966-01-01", periods=40, freq=frequency)
    path.write_text("date,rain\n" + "".join(f"{time:{form}},1\n" for time in times.delete([5, 6])))
    np.testing.assert_array_equal(read_series(path)["time"], times)


@pytest.mark.parametrize(
    ("form", "step"), [("%y%m%d", "D"), ("%H%M%S", "10s"), ("%H%M", "5min"), ("%-H%M", "20min")]
)
def test_a_date_or_clock_without_marks_does_not_jump_at_each_month_or_minute(path, tmp_path, form, step):
    times = pd.date_range("2021-03-20 23:55", periods=40, freq=step)
    lines = ["time,a\n", *(f"{time:{form}},1\n" for time in times)]
    path.write_text("".join(lines[:13] + lines[14:]))
    source = read_source(path, Options(series=True, add_rows=True))
    assert source.timeline.interval == times[1] - times[0]
    source.write(tmp_path / "out.csv", np.isnan(source.array.values), np.ones((40, 1)))
    assert (tmp_path / "out.csv").read_text() == "".join(lines)


def test_a_change_of_clock_loses_no_row(path):
    local = pd.date_range("2021-10-31", periods=8, freq="h", tz="Europe/Berlin")
    for times in (local, local.tz_localize(None)):
        pd.Series(range(8), times, name="load").to_csv(path)
        assert read_series(path)["series"].values.ravel().tolist() == list(range(8))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (
            "time,101,205\n0.5,1,2\n1.0,3,4\n1.5,5,6\n2.5,7,8\n",
            {},
            [[1, 2], [3, 4], [5, 6], [np.nan] * 2, [7, 8]],
        ),
        ("# t a\n0 5\n1 6\n", {}, [[5], [6]]),
        ("Date;Time;a\n10/03/2004;18.00.00;1,5\n10/03/2004;19.00.00;2\n", {}, [[1.5], [2]]),
        ("period,a\n2020Q3,1\n2020Q4,2\n2021Q2,3\n", {}, [[1], [2], [np.nan], [3]]),
        ("1999 12 5\n2000 1 6\n2000 2 7\n2000 4 8\n", {}, [[5], [6], [7], [np.nan], [8]]),
        ("d,h,a\n2021-03-01,22,5\n2021-03-01,23,6\n2021-03-02,0,7\n", {"time": ["d", "h"]}, [[5], [6], [7]]),
        ("time,ms,a\n10:00:00,0,5\n10:00:00,500,6\n10:00:01,0,7\n", {}, [[5], [6], [7]]),
        ("time,depth,a\n1,0.5,5\n1,1.5,6\n2,0.5,7\n2,1.5,8\n", {}, [[5, 6], [7, 8]]),
        ("land,code,1990,1991,1992\nA,a,5,,2\n", {}, [[5], [np.nan], [2]]),
        ("time;a\n1;1.234,5\n2;2 000,5\n3;7,5\n", {}, [[1234.5], [2000.5], [7.5]]),
        ("time;a\n1;1.234\n2;2.000\n", {"decimal": "point"}, [[1.234], [2]]),
        ("time;a\n1;1.234\n2;2.000\n", {"decimal": "comma"}, [[1234], [2000]]),
        ('time,a\n1,"1,234"\n2,5\n', {"decimal": "point"}, [[1234], [5]]),
        ("time,a\n1,4\n2,<0.5\n3,5\n", {"keep_text": True}, [[4], [np.nan], [5]]),
        ("a,depth\n5,2\n6,1\n", {"time": "depth"}, [[6], [5]]),
        ("clock,a\n23:58,1\n23:59,2\n00:00,3\n", {}, [[1], [2], [3]]),
        ("clock,a\n" + "00:00,1\n08:00,2\n16:00,3\n" * 2, {}, [[1], [2], [3]] * 2),
        ("1,2\n,\n3,4\n", {"time_axis": 0}, [[1, 2], [np.nan] * 2, [3, 4]]),
        ("land,1990,1991,1992,1994\nA,5,,2,1\n", {"time_axis": 1}, [[5], [np.nan], [2], [np.nan], [1]]),
        (
            "land,lat,1/30/20,1/31/20,2/1/20\nA,9,5,,2\nB,8,4,3,1\n",
            {"time_axis": 1},
            [[5, 4], [np.nan, 3], [2, 1]],
        ),
    ],
)
def test_times_may_be_numbers_or_clocks_or_absent(path, text, options, expected):
    path.write_text(text)
    np.testing.assert_array_equal(read_series(path, **options)["series"], expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("2021-03-02 05:00", "soon"), {}, "line 11: 'soon' is not a time"),
        (CLEAN.replace("2021-03-01 20:00", ""), {}, "line 2 has no time"),
        (CLEAN.replace("2021-03-02 05", "2021-13-02 05"), {}, "line 11: '2021-13-02 05:00' is not a time"),
        (CLEAN.replace(",81", ",Ice"), {}, "line 11, column 3: 'Ice' .*--missing-value.*`keep_text`"),
        (CLEAN.replace(",81", ",8,1"), {}, "line 11 has 4 cells"),
        (CLEAN.replace("2021-03-01 20", "1. Mrz 21 20"), {}, "line 2: '1. Mrz 21 20:00' is not a time"),
        (
            "Year,J,H,air\n" + "".join(f"2021,{j},{h},1.5\n" for j in (1, 2) for h in (1, 2)),
            {},
            "all its rows have one time, 2021",
        ),
        (CLEAN[:-6], {}, "line 31 has 2 cells.*truncated"),
        (saved("%Y-%m-%d"), {}, "most of its times come more than once"),
        (CLEAN, {"time": "when"}, "no column 'when'.*time, air, damp"),
        ("date,a\nEaster,1\nWhitsun,2\n", {}, "'Easter', under date, is not a time"),
        ("time;a\n1;1.234\n2;2.000\n", {}, "decimals or thousands. Set `decimal`"),
        (CLEAN, {"time": ["time", "air"]}, "air is no part of a time"),
        ("time,b\n1,2\n9,4\n3,4\n", {}, "no time column"),
        ("a,b\n1,2\n3,4\n", {}, "no time column"),
    ],
)
def test_a_doubtful_series_gets_a_message_that_names_the_cause(path, text, options, message):
    path.write_text(text)
    with pytest.raises(UserError, match=message):
        read_series(path, **options)


def test_a_column_of_numbers_with_units_is_left_alone_with_a_note(path):
    path.write_text("day,air,damp\n2021-03-01,1,80%\n2021-03-02,2,\n2021-03-03,3,82%\n")
    assert read_source(path, Options(series=True)).notes == [
        "damp holds text such as '80%', so its gaps are not filled."
    ]
