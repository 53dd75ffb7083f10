"""Tables are written by pandas, csv and openpyxl, changed by us, and read by those libraries again."""

import csv
import datetime as dt
import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import LineChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from kronbench import read_series
from kronbench.errors import UserError
from kronbench.formats import Options, read_source
from kronbench.formats.tables.cells import Precision


@pytest.fixture
def frame(rng):
    values = np.where(rng.random((20, 3)) < 0.1, np.nan, rng.normal(50, 20, (20, 3)))
    table = pd.DataFrame(
        values, pd.date_range("2021-03-13", periods=20, freq="h", name="time"), ["air °C", "b", "c"]
    )
    return table.assign(remark=rng.choice(["ok", 'a "b"; c,\nd', "=é"], 20))


@pytest.mark.parametrize("seed", range(25))
def test_text(tmp_path, rng, rewrite, frame):
    delimiter, encoding = (
        rng.choice([",", ";", "\t", "|"]),
        rng.choice(["utf-8", "utf-8-sig", "cp1252", "mac-roman"]),
    )
    decimal, name = rng.choice([".", ","]), rng.choice(["csv", "csv.gz"])
    style = {
        "lineterminator": rng.choice(["\n", "\r\n"]),
        "quoting": int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        "na_rep": rng.choice(["", "NA", "-"]),
        "float_format": rng.choice([None, "%.2f", "%.4e"]),
    }
    frame.to_csv(tmp_path / f"in.{name}", sep=delimiter, decimal=decimal, encoding=encoding, **style)
    changed, _ = rewrite(tmp_path / f"in.{name}", tmp_path / f"out.{name}", series=True)

    def cells(stem):
        content = (gzip.decompress if name.endswith("gz") else bytes)(
            (tmp_path / f"{stem}.{name}").read_bytes()
        )
        rows = csv.reader(io.StringIO(content.decode(encoding), newline=""), delimiter=delimiter)
        return np.array(list(rows)), (content[:9], content.count(b"\r"))

    (old, before), (new, after), changed = cells("in"), cells("out"), np.pad(changed, ((1, 0), (1, 1)))
    assert (new[~changed].tolist(), after) == (old[~changed].tolist(), before)
    assert {float(cell.replace(decimal, ".")) for cell in new[changed]} == {99}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '\ufeffSite 4\r\nlabel,a,b,c,d\r\n\r\n"x, ""y""",1.55,,NA,1e3\r\n',
            '"x, ""y""",1.55,2.25,1.25,1e3\r\n',
        ),
        ("\ufeff;1,55;2;\n", "\ufeff0,25;1,55;2;3,25\n"),
        (",7,,\n", "0,7,1,3\n"),
        ("  007  nan   8 nan", "  007    2   8   3"),
        ('"7,25","","8","9"\n', '"7,25","2,25","8","9"\n'),
    ],
)
def test_a_table_of_matrices_keeps_every_other_character(tmp_path, before, after):
    (tmp_path / "in.csv").write_bytes(before.encode())
    source = read_source(tmp_path / "in.csv", Options(shape=(2, 2), order="F"))
    source.write(tmp_path / "out.csv", np.isnan(source.array.values), np.arange(4).reshape(1, 2, 2) + 0.25)
    assert (tmp_path / "out.csv").read_bytes().decode().splitlines(True) == [
        *before.splitlines(True)[:-1],
        after,
    ]


@pytest.mark.parametrize(
    ("cells", "value", "expected"),
    [
        (["10000000000.125", "10000000001.500"], 1e10 + 0.12349, "10000000000.123"),
        (["12", "7"], 8.6, "9"),
        (["12.0", "7.0"], 8.6, "9.0"),
        (["1.5", "2", "2.25"], 3.001, "3"),
        (["0.5", "1.5"], -0.01, "0.0"),
        (["1.25e-07", "3.00e-08"], 4.567e-9, "4.57e-09"),
        (["0.001", "5e-05"], 0.0001234, "0.00012"),
        (["12", "7"], -998.8, "-998"),
    ],
)
def test_a_fill_has_its_columns_precision_and_is_no_marker(cells, value, expected):
    assert Precision.of(cells).spell(value, [-999]) == expected


def workbook(path, frame, split=False):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Height", 2])
    sheet = book.create_sheet("Log")
    sheet.append(["The shed"])
    sheet.append([*(["date", "clock"] if split else ["time"]), *frame.columns[:3]])
    for time, *values, _ in frame.itertuples():
        sheet.append(
            [*([time.date(), time.time()] if split else [time]), *(None if pd.isna(v) else v for v in values)]
        )
    for cell in sheet["C"]:
        cell.font, cell.number_format = Font(bold=True), "0.0"
    (chart := LineChart()).add_data(Reference(sheet, 3, 3, 3, 9))
    sheet.add_chart(chart)
    book.save(path)
    return book


@pytest.mark.parametrize("seed", range(6))
def test_excel(tmp_path, seed, rewrite, frame):
    workbook(tmp_path / "in.xlsx", frame, split := seed % 2)
    np.testing.assert_allclose(read_series(tmp_path / "in.xlsx")["series"], frame.iloc[:, :3], rtol=1e-15)
    changed, losses = rewrite(tmp_path / "in.xlsx", tmp_path / "out.xlsx", series=True)
    old, new = (openpyxl.load_workbook(tmp_path / name)["Log"] for name in ("in.xlsx", "out.xlsx"))
    expected = np.where(np.pad(changed, ((2, 0), (1 + split, 0))), 99, np.array(list(old.values), object))
    assert (list(map(list, new.values)), losses) == (expected.tolist(), [])
    assert all(cell.font.bold and cell.number_format == "0.0" for cell in new["C"])
    with zipfile.ZipFile(tmp_path / "in.xlsx") as before, zipfile.ZipFile(tmp_path / "out.xlsx") as after:
        assert [name for name in before.namelist() if before.read(name) != after.read(name)] == [
            "xl/worksheets/sheet2.xml"
        ]


@pytest.mark.parametrize("split", [False, True])
def test_excel_gets_new_rows_with_real_dates(tmp_path, rewrite, frame, split):
    workbook(tmp_path / "in.xlsx", frame.drop(frame.index[[4, 5]]), split)
    rewrite(tmp_path / "in.xlsx", tmp_path / "out.xlsx", add_rows=True)
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx")["Log"].values)[2:]
    assert [dt.datetime.combine(*row[:2]) if split else row[0] for row in rows] == frame.index.tolist()
    assert rows[4][-3:] == (99, 99, 99)


def test_formulas_stay_and_new_rows_are_refused_beside_them(tmp_path, rewrite, frame):
    book = workbook(tmp_path / "in.xlsx", frame.drop(frame.index[4]))
    book["Log"]["B4"], book["About"]["C1"] = "=1/0", "=SUM(Log!B3:B9)"
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(UserError, match="new rows would shift what its formulas refer to"):
        rewrite(tmp_path / "in.xlsx", tmp_path / "out.xlsx", add_rows=True)
    _, losses = rewrite(tmp_path / "in.xlsx", tmp_path / "out.xlsx", series=True)
    new = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert (new["Log"]["B4"].value, new["About"]["C1"].value) == ("=1/0", "=SUM(Log!B3:B9)")
    assert losses[-1] == "1 cell(s) hold a formula or text, and stay as they are."


@pytest.mark.parametrize(
    "cell",
    [
        '<c r="B4" t="e"><f>C4/D4</f><v>#DIV/0!</v></c>',
        '<c r="B4" t="str"><f>IF(C4,C4,"")</f><v></v></c>',
        '<c r="B4"><f t="shared" ref="B4:B5" si="0">C4</f><v>5</v></c>',
    ],
)
def test_a_formula_stays_whatever_its_result(tmp_path, frame, cell):
    workbook(tmp_path / "plain.xlsx", frame.fillna(1))
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as old, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'<c r="B4".*?</c>', cell.encode(), old.read(name)))
    source = read_source(tmp_path / "in.xlsx", Options(series=True))
    source.write(tmp_path / "out.xlsx", np.ones((20, 3), bool), np.full((20, 3), 99.0))
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert cell.encode() in archive.read("xl/worksheets/sheet2.xml")
    assert (read_series(tmp_path / "out.xlsx")["series"] == 99).sum() == 59


def test_comments_and_tables_follow_their_rows(tmp_path, rewrite, frame):
    book = workbook(tmp_path / "in.xlsx", frame.drop(frame.index[[4, 5]]))
    book["Log"]["B5"].comment, book["Log"]["B10"].comment = Comment("above", ""), Comment("below", "")
    book["Log"].add_table(Table(displayName="Readings", ref="A2:D20"))
    book.save(tmp_path / "in.xlsx")
    rewrite(tmp_path / "in.xlsx", tmp_path / "out.xlsx", add_rows=True)
    new = openpyxl.load_workbook(tmp_path / "out.xlsx")["Log"]
    assert {row[1].comment.text: row[0].value for row in new if row[1].comment} == {
        "above": book["Log"]["A5"].value,
        "below": book["Log"]["A10"].value,
    }
    assert new.tables["Readings"].ref == "A2:D22"


def test_two_sheets_of_data_are_asked_about(tmp_path, frame):
    book = workbook(tmp_path / "in.xlsx", frame)
    book.copy_worksheet(book["Log"])
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(UserError, match="Set `key` to one of Log, Log Copy"):
        read_series(tmp_path / "in.xlsx")
    assert read_series(tmp_path / "in.xlsx", key="Log Copy")["series"].shape == (20, 3)


def test_a_new_row_among_times_that_drift_has_a_whole_second(tmp_path, rewrite):
    times = pd.date_range("2021-03-01", periods=9, freq="3599999ms", name="time").delete(3)
    pd.DataFrame({"air": np.arange(8.0)}, times).to_excel(tmp_path / "in.xlsx")
    rewrite(tmp_path / "in.xlsx", tmp_path / "out.xlsx", add_rows=True)
    assert pd.read_excel(tmp_path / "out.xlsx")["time"][3] == pd.Timestamp("2021-03-01 03:00")
