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


@pytest.mark.parametrize(("name", "stations"), [("station", ["north", "south"]), ("id", [70100, 70177])])
def test_stations_that_follow_one_another_are_each_their_own(path, name, stations):
    LOG[["air"]].assign(**{name: np.repeat(stations, 24)}).drop(TIMES[5]).to_csv(path)
    assert channels(path) == list(map(str, stations))
    assert channels(path, columns="air") == ["air"]
    assert pd.read_csv(filled(path, add_rows=True))[name].tolist() == np.repeat(stations, 24).tolist()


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
