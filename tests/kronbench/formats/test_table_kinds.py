"""Tables that are easily misread: each is read rightly, or refused with the option that settles it."""

import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kronbench import read_matrices, read_series
from kronbench.errors import UserError
from kronbench.formats import Options, read_source
from kronbench.formats.tables import text

TIMES = pd.date_range("2021-03-13", periods=48, freq="h", name="time")
LOG = pd.DataFrame({"air": np.arange(48) / 4 + 0.25, "damp": 60.0 + np.arange(48) ** 2 % 31}, TIMES)
ROWS = LOG.to_csv(header=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.csv"


def channels(path, **options):
    return read_series(path, **options)["channel"].values.tolist()


def filled(path, value=7.0, **options):
    """The copy in which every gap has the value."""
    source, out = read_source(path, Options.checked(series=True, **options)), path.with_stem("out")
    source.check_writable(out)
    source.write(out, np.isnan(source.array.values), np.full(source.array.shape, value))
    return out


@pytest.mark.parametrize(
    "above",
    [
        "V = sight (0=fog, 1=mist, 2=haze, 3=fair)\n\n# time,air,damp\n\n",
        "T = air, U = damp, P = none\ntime,air,damp\n",
        "date,site,owner\n2020-01-01,shed,club\n\ntime,air,damp\n",
        "date,site,owner\n2020-01-01,shed,club\ntime,air,damp\n",
        "date,height,depth\n2020-01-01,2,5\n2020-06-01,3,5\n\ntime,air,damp\n",
        "date,site,owner\nspring,shed,club\n\nstamp,air,damp\n",
        "# a\n#\n#10. Sums, in (Wh/m2)\n# time,air,damp\n# UTC,C,%\n",
        "time,air,damp\nheight,2,2\nyyyy-mm-dd,\xb0C,%\n",
        "from,to,height\n1961-01-01,1974-05-31,73\n1974-06-01,2020-05-31,73\n\ntime,air,damp,,\n",
        "A line of a long legend\n" * 90 + "time,air,damp\n",
    ],
)
def test_the_header_is_the_row_of_names_above_the_data(path, above):
    path.write_text(above + ROWS, encoding="utf-8")
    series = read_series(path)["series"]
    assert series["channel"].values.tolist() == ["air", "damp"]
    np.testing.assert_array_equal(series, LOG)


@pytest.mark.parametrize("after", [1, 2, 5])
def test_a_remark_among_the_first_rows_is_no_header(path, after):
    lines = LOG.to_csv().splitlines(True)
    path.write_text("".join([*lines[: 1 + after], "battery changed,by the owner\n", *lines[1 + after :]]))
    np.testing.assert_array_equal(read_series(path)["series"], LOG)


def test_the_header_line_and_the_columns_can_be_given(path):
    path.write_text("time,x,y\ntime,air,damp\n" + ROWS)
    assert channels(path, header_line=2) == ["air", "damp"]
    assert channels(path, header_line=0) == ["column 1", "column 2"]
    np.testing.assert_array_equal(
        read_series(path, header_line=2, columns="damp,1")["series"], LOG.iloc[:, ::-1]
    )
    path.write_text("0,1,2,3\n9,8,7,5\n")
    assert [read_matrices(path, shape=(2, 2), order="C", header_line=n).sizes["sample"] for n in (0, 1)] == [
        2,
        1,
    ]


def test_a_second_table_with_other_columns_is_not_joined_to_the_first(path):
    path.write_text(LOG[:30].to_csv() + LOG[30:].iloc[:, ::-1].to_csv())
    with pytest.raises(UserError, match="line 32 names other columns"):
        read_series(path)


@pytest.mark.parametrize(
    ("form", "header"), [("%j/%Y %Hh", "at"), ("%d_%m_%y,%H", "a,b"), ("%y%j%H", "code")]
)
def test_any_time_format_can_be_given_and_spells_the_new_rows(path, form, header):
    lines = (
        LOG.set_axis(TIMES.strftime(form)).astype(str).to_csv(header=False).replace('"', "").splitlines(True)
    )
    path.write_text(f"{header},air,damp\n" + "".join(lines[:5] + lines[6:]))
    np.testing.assert_array_equal(read_series(path, time_format=form.replace(",", " "))["time"], TIMES)
    copy = filled(path, time_format=form.replace(",", " "), add_rows=True).read_text()
    assert copy.splitlines()[6].startswith(f"{TIMES[5]:{form}},7")
    with pytest.raises(UserError, match="no column fits the `time_format`"):
        read_series(path, time_format="%Y-%m-%d")


@pytest.mark.parametrize("start", ["2021-01-09", "2021-11-30 23:00"])
def test_an_unnamed_day_of_the_year_before_the_month_is_known(path, start):
    times = pd.date_range(start, periods=180, freq="min")
    path.write_text("".join(f"{time:%Y %j %m %d %H %M} 1.5 {time.minute}.5\n" for time in times))
    np.testing.assert_array_equal(read_series(path)["time"], times)


def test_an_unnamed_day_of_the_year_and_hour_are_no_month_and_day(path):
    path.write_text("".join(f"2021 {day} {hour} 1.5\n" for day in range(1, 9) for hour in range(1, 25)))
    with pytest.raises(UserError, match="Set `time`"):
        read_series(path)


@pytest.mark.parametrize(
    "form", ["{year},%m,%d,{hour},60", "%m/%d/{year},{hour:02}:00", "{year}-%m-%d %H:00"]
)
def test_a_typical_year_is_one_year(path, form):
    years, days = [1995, 1999, 1982, 1988] * 3, pd.date_range("2001-01-01", "2001-12-31 23:00", freq="6h")
    rows = (
        f"{t:{form.format(year=years[t.month - 1], hour=t.hour + 6)}},{n}.5\n" for n, t in enumerate(days)
    )
    path.write_text("".join(rows))
    assert read_series(path)["series"].values.tolist() == [[n + 0.5] for n in range(len(days))]


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("time", "{year}{dekad:02}"),
        ("time", "{year}{month:02}{third}"),
        ("year,month,dek", "{year},{month},{third}"),
        ("year,part", "{year},{dekad}"),
        ("date,period", "2021-03-1{day},{hour}"),
    ],
)
def test_a_count_that_may_be_a_finer_time_is_asked_about(path, header, form):
    parts = (
        {"year": 2019 + n // 36, "dekad": n % 36 + 1, "month": n % 36 // 3 + 1, "third": n % 3 + 1}
        | {"day": n // 24, "hour": n % 24}
        for n in range(144)
    )
    path.write_text(f"{header},a\n" + "".join(f"{form.format(**each)},1.5\n" for each in parts))
    with pytest.raises(UserError, match="`time_axis`"):
        read_series(path)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/Denver", "Australia/Sydney"])
@pytest.mark.parametrize("form", ["%F %H:%M", "%F %H:%M %Z", "%FT%H:%M%z"])
@pytest.mark.parametrize("change", [0, 1])
def test_rows_keep_their_order_and_new_ones_their_clock_when_it_changes(path, zone, form, change):
    year = pd.date_range("2024-01-01", "2025-01-01", freq="20min", tz=zone)
    at = np.flatnonzero(np.diff(year.tz_localize(None) - year.tz_convert(None)))[change]
    lines = ["time,a\n", *(f"{time:{form}},7\n" for time in year[at - 150 : at + 150])]
    absent = [140, 160] if "%z" not in form.lower() else [140, 150, 151, 152, 153]
    path.write_text("".join(np.delete(lines, absent)))
    assert filled(path, add_rows=True).read_text() == "".join(lines)


def test_daily_rows_lie_at_local_midnight(path):
    days = pd.date_range("2024-03-01", periods=280, tz="Europe/Berlin")
    lines = ["time,a\n", *(f"{day.isoformat()},7\n" for day in days)]
    path.write_text("".join(np.delete(lines, [30, 31, 32, 33, 240, 241, 242])))
    assert filled(path, add_rows=True).read_text() == "".join(lines)


def test_events_take_no_step(path):
    events = pd.DataFrame({"event": "door"}, TIMES[0] + pd.to_timedelta([1, 20, 60, 95, 600, 1333], "min"))
    pd.concat([LOG, events]).sort_index(kind="stable").to_csv(path)
    np.testing.assert_array_equal(read_series(path)["series"], LOG)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("air_QC", np.linspace(0, 1, 48)),
        ("AirFlag", np.arange(48) % 3),
        ("weather_code", np.arange(48) * 7 % 90),
        ("batch_id", 70100 + np.arange(48) // 12),
        ("serial", 9100 + np.arange(48) * 13),
        ("Qdamp", 1 + 8 * (np.arange(48) % 5 == 0)),
        ("rownames", 1 + np.arange(48)),
        ("SOUID", 35381 + np.arange(48) // 30),
    ],
)
def test_flags_codes_and_identifiers_are_left_alone_and_named(path, name, values):
    LOG.assign(**{name: values}).to_csv(path)
    assert channels(path) == ["air", "damp"]
    assert f"leaving {name} alone" in read_series(path).attrs["read_as"]
    assert channels(path, columns=["air", name]) == ["air", name]


@pytest.mark.parametrize("name", ["sensor1", "channel", "air_quality", "qc", "index"])
def test_readings_with_such_names_are_channels(path, name):
    LOG.assign(**{name: np.arange(48) ** 2 % 7 * (1.5 if "q" in name else 1)}).to_csv(path)
    assert channels(path) == ["air", "damp", name]


@pytest.mark.parametrize(
    ("name", "stations"), [("station", ["north", "south"]), ("well", ["A1", "B7"]), ("id", [70100, 70177])]
)
def test_stations_that_follow_one_another_are_each_their_own(path, name, stations):
    LOG[["air"]].assign(**{name: np.repeat(stations, 24)}).drop(TIMES[5]).to_csv(path)
    assert channels(path) == list(map(str, stations))
    assert channels(path, columns="air") == ["air"]
    assert pd.read_csv(filled(path, add_rows=True))[name].tolist() == np.repeat(stations, 24).tolist()


@pytest.mark.parametrize(("offset", "expected"), [(30, ["Aare", "Reuss"]), (0, ["air"])])
def test_a_column_of_any_name_tells_stations_apart_if_the_readings_leap_where_it_changes(
    path, offset, expected
):
    air = np.sin(np.arange(48) / 3) + np.repeat([0, offset], 24)
    air[20:24] = np.nan
    LOG[["air"]].assign(air=air, Pegel=np.repeat(["Aare", "Reuss"], 24)).to_csv(path)
    assert channels(path) == expected


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("test_phase", ["idle", "load"]),
        ("Season", ["dry", "wet"]),
        ("operator", ["Al", "Bo"]),
        ("x", ["", "moved"]),
    ],
)
def test_the_stages_of_one_place_are_no_stations_though_the_readings_leap(path, name, labels):
    LOG[["air"]].assign(air=LOG["air"] + np.repeat([0, 30], 24), **{name: np.repeat(labels, 24)}).to_csv(path)
    assert channels(path) == ["air"]


def test_settings_that_change_with_a_label_make_no_stations(path):
    settings = {"rpm": [0, 900], "gain": [1, 2], "recipe": ["a", "b"]}
    LOG[["air"]].assign(**{name: np.repeat(pair, 24) for name, pair in settings.items()}).to_csv(path)
    assert channels(path) == ["air", "rpm", "gain"]


def test_a_series_that_is_asked_for_as_matrices_says_how_to_read_it(path):
    LOG.to_csv(path)
    with pytest.raises(UserError, match=r"column of times.*`time: true`"):
        read_matrices(path)


@pytest.mark.parametrize("spell", ["{}-".format, "({})".format, lambda x: f"{x} m" if x > 2 else x])
def test_a_column_of_odd_numbers_is_refused_or_left_on_request(path, spell):
    LOG.assign(air=LOG["air"].map(spell)).to_csv(path)
    with pytest.raises(UserError, match=r"column 2: .* is not a plain number.*`columns`"):
        read_series(path)
    assert channels(path, columns="damp") == ["damp"]


@pytest.mark.parametrize("row", ["{:>4} {:>6} {:>7}", "{:<4} {:<7} {:<7}", "{:>4},{:>6},{:>7}"])
def test_a_fill_takes_the_padding_of_its_cell(path, row):
    def table(gap):
        rows = [
            ("time", "wave", "wind"),
            *((n, gap if n == 4 else 10 ** (n % 3) + 0.5, 5.25) for n in range(12)),
        ]
        return "".join(row.format(*cells) + "\n" for cells in rows)

    path.write_text(table("MM"))
    assert filled(path, 12.5).read_text() == table(12.5)


@pytest.mark.parametrize(
    "spell",
    [
        lambda time: time - TIMES[0],
        lambda time: f"{(time - TIMES[0]) // pd.Timedelta('1h')}:00:00",
        lambda time: f"{time.isoformat()}.0/{(time + pd.Timedelta('1h')).isoformat()}.0",
    ],
)
def test_elapsed_times_and_intervals_are_read(path, spell):
    LOG.set_axis([str(spell(time)) for time in TIMES]).rename_axis("time").iloc[np.r_[:20, 35:48]].to_csv(
        path
    )
    assert read_series(path)["series"].shape == (48, 2)
    assert not read_series(filled(path, add_rows=True))["series"].isnull().any()


def test_a_zip_of_one_table_comes_back_with_its_other_files(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "log.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.txt", "The shed")
        archive.writestr("data/log.txt", LOG.mask(LOG == 1).to_csv())
    with zipfile.ZipFile(filled(path, 1.0)) as archive:
        assert archive.read("about.txt") == b"The shed"
        assert archive.read("data/log.txt").decode() == LOG.to_csv()


@pytest.mark.parametrize(
    "index",
    [TIMES, TIMES.tz_localize("UTC").tz_convert("America/New_York"), TIMES - TIMES[0], TIMES.astype(str)],
)
def test_parquet_keeps_its_schema_and_every_other_value(tmp_path, index):
    whole = LOG.astype({"air": "float32", "damp": "Int16"}).set_axis(index)
    whole = whole.assign(site=pd.Categorical(["shed"] * 48), tags=[[1, 2]] * 48)
    table = whole.copy()
    table.iloc[3, :2] = np.nan
    table.drop(index[30]).to_parquet(path := tmp_path / "log.parquet")
    out = filled(path, add_rows=True)
    whole.iloc[[3, 30], :2], whole.iloc[30, 3] = 7, None
    assert pq.read_schema(out).equals(pq.read_schema(path))
    assert pq.read_table(out).to_pylist() == pa.Table.from_pandas(whole).to_pylist()


def test_a_table_of_many_blocks_reads_and_writes_as_one(path, monkeypatch):
    LOG.mask(LOG == 1).assign(remark='a "b",\nc').to_csv(path)
    expected = filled(path).read_bytes()
    monkeypatch.setattr(text, "BLOCK", 150)
    assert filled(path).read_bytes() == expected


def test_a_quote_that_is_never_closed_swallows_no_rows(path):
    path.write_text(LOG.assign(remark="ok").to_csv().replace("ok", '"oops', 1))
    with pytest.raises(UserError, match="never closed"):
        read_series(path)


@pytest.mark.parametrize("name", ["HR", "He", "ms"])
def test_a_reading_that_is_named_like_a_part_of_the_time_is_a_channel(path, name):
    days = pd.date_range("2021-03-13", periods=48, name="date")
    pd.DataFrame({name: LOG["damp"].to_numpy() / 10, "air": 1.5}, days).to_csv(path)
    assert channels(path) == [name, "air"]
    np.testing.assert_array_equal(read_series(path)["time"], days)


@pytest.mark.parametrize("name", ["Time of maximum gust", "sunrise", "bedtime"])
def test_the_clock_of_a_daily_event_is_no_part_of_the_time_and_is_not_invented(path, name):
    days = pd.date_range("2021-03-13", periods=48, name="date")
    clocks = [f"{day * 7 % 24:02}:{day:02}" for day in range(48)]
    pd.DataFrame({"air": 1.5, name: clocks}, days).drop(days[9]).to_csv(path)
    np.testing.assert_array_equal(read_series(path)["time"], days)
    assert filled(path, add_rows=True).read_text().splitlines()[10] == "2021-03-22,7.0,"


@pytest.mark.parametrize(
    "clock",
    ["{:%H%M} UTC".format, "1899-12-31 {:%T}".format, lambda time: f"{time.hour / 24:g}"],
    ids=["with a zone", "from a workbook through R", "as a share of the day"],
)
def test_a_clock_beside_the_date_is_never_a_station(path, clock):
    lines = ["date,time,air\n", *(f"{time:%F},{clock(time)},7\n" for time in TIMES)]
    path.write_text("".join(lines[:8] + lines[9:]))
    np.testing.assert_array_equal(read_series(path)["time"], TIMES)
    assert filled(path, add_rows=True).read_text() == "".join(lines)


def test_text_that_names_a_part_of_the_time_is_asked_about(path):
    months = pd.date_range("2001-01-01", periods=48, freq="MS")
    path.write_text("year,period,value\n" + "".join(f"{month:%Y,M%m},1.5\n" for month in months))
    with pytest.raises(UserError, match=r"come more than once.*`time_format`"):
        read_series(path)
    np.testing.assert_array_equal(read_series(path, time_format="%Y M%m")["time"], months)


def test_the_date_of_an_edition_is_not_the_time(path):
    rows = (f"14/03/24 23:00:00,{land},{year},1.5\n" for land in "AB" for year in range(1990, 2020))
    path.write_text("LAST UPDATE,geo,TIME_PERIOD,value\n" + "".join(rows))
    assert read_series(path)["series"].shape == (30, 2)
    with pytest.raises(UserError, match="all its rows have one time"):
        read_series(path, time="LAST UPDATE")


def test_tables_side_by_side_are_read_one_at_a_time(path):
    rows = (f"{time},1.5,,{time + pd.Timedelta(days=9)},2.5\n" for time in TIMES)
    path.write_text("date,air,,date,damp\n" + "".join(rows))
    with pytest.raises(UserError, match="columns 0 and 3 hold different times"):
        read_series(path)
    assert read_series(path, time=3, columns="damp")["time"][0] == pd.Timestamp("2021-03-22")


def test_a_narrower_table_below_is_not_joined_to_the_first(path):
    path.write_text(LOG.to_csv() + "\ntime,highest\n2021-03-13,9.5\n2021-03-14,8.5\n")
    with pytest.raises(UserError, match="line 51 names other columns"):
        read_series(path)


def test_facts_above_rows_that_end_in_a_delimiter_do_not_shift_the_header(path):
    path.write_text(
        "source,site,height,zone\nsatellite,12,73,-7\ntime,air,damp\n" + ROWS.replace("\n", ",\n")
    )
    assert channels(path) == ["air", "damp"]


@pytest.mark.parametrize(("name", "numbers"), [(None, np.arange(48) ** 2), ("X", np.arange(48) + 1)])
def test_the_row_names_of_pandas_and_r_are_no_channel(path, name, numbers):
    LOG.reset_index().set_axis(pd.Index(numbers, name=name)).to_csv(path)
    assert channels(path) == ["air", "damp"]


def test_the_state_of_a_sensor_is_no_station(path):
    LOG.assign(door_sensor=np.where(LOG["damp"] % 3, "shut", "open")).to_csv(path)
    assert channels(path) == ["air", "damp"]


def test_a_header_that_lacks_a_name_is_not_shifted_off_its_times(path):
    path.write_text("time,air\n" + LOG[["air"]].to_csv(header=False).replace(".", ","))
    with pytest.raises(UserError, match="line 2 has 3 cells, but the header has 2"):
        read_series(path)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("date,time,half", "%Y-%m-%d,%I:%M,%p"),
        ("date,hour,mi", "%Y-%m-%d,%H,%M"),
        ("date,hrs", "%Y-%m-%d,%H%M"),
    ],
)
def test_a_part_of_the_clock_that_is_not_understood_is_asked_about(path, header, form):
    times = pd.date_range("2021-03-13", periods=400, freq="10min")
    path.write_text(f"{header},air\n" + "".join(f"{time:{form}},1.5\n" for time in times))
    with pytest.raises(UserError, match="`time_format`"):
        read_series(path)
    np.testing.assert_array_equal(read_series(path, time_format=form.replace(",", " "))["time"], times)


def test_the_zone_of_a_repeated_hour_is_no_station(path):
    times = pd.date_range("2021-11-07", periods=48, freq="15min", tz="America/New_York")
    path.write_text(
        "time,tz_cd,flow\n" + "".join(f"{time:%F %H:%M,%Z},{n}\n" for n, time in enumerate(times))
    )
    assert read_series(path)["series"].values.tolist() == [[n] for n in range(48)]
