import gzip

import numpy as np
import pandas as pd
import pytest

from kronbench import read_matrices
from kronbench.errors import UserError
from kronbench.formats import guards

CLEAN = "label,a,b,c,d,e,f\ncat,0.5,1,2,3,4,5.25\ndog,6,,8,9.5,10,11\ncat,-1,0,1e-3,2,3,4\n"
X = np.array([[0.5, 1, 2, 3, 4, 5.25], [6, np.nan, 8, 9.5, 10, 11], [-1, 0, 1e-3, 2, 3, 4]])
BARE = CLEAN.split("\n", 1)[1]
SAVED = {
    "clean": CLEAN,
    "no header": BARE,
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark, no header": "\ufeff" + BARE,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "padded cells": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "title": "Survey 2024\n" + CLEAN,
    "title, no header": "Survey of pets\n\n" + BARE,
    "padded title": "Survey,,,,,,\nExported,2024,,,,,\n" + CLEAN,
    "title with other marks": "Pets; all kinds, 2024\n" + CLEAN.replace(",", "\t"),
    "comments": "# made by hand\n" + CLEAN + "# 3 rows\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter, no header": BARE.replace("\n", ",\n"),
    "numbered header": "label,0,1,2,3,4,5\n" + BARE,
    "header of wavelengths": "Class,400,412.5,443,490,510,555\n" + BARE,
    "column of remarks": CLEAN.replace("\n", ",checked\n"),
    "dashes for gaps": CLEAN.replace(",,", ",-,"),
    "errors of Excel": CLEAN.replace(",,", ",#DIV/0!,"),
    "title of numbers": "Hilltop\n48.1,11.5,520\n" + BARE,
    "padded title of numbers": "48.1,11.5,,,,,\n" + CLEAN,
    "empty column": BARE.replace("cat,", "cat,,").replace("dog,", "dog,,"),
    "row numbers": '"#",' + CLEAN.replace("\ncat", "\n1,cat").replace("\ndog", "\n2,dog"),
    "declared gap": "NODATA_value -9999\n" + CLEAN.replace(",,", ",-9999,"),
    "row of no units": CLEAN.replace("f\n", "f\n,-,-,-,-,-,-\n"),
    "underlined title": "Pets\n----\n" + CLEAN,
    "row of units": CLEAN.replace("f\n", "f\n,m,m,m,m,m,m\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matrices(tmp_path / "table", **{"shape": (2, 3), "order": "C"} | options)

    return read


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_table_as_people_save_it_gives_the_clean_result(read, name, pack):
    data = read(pack(SAVED[name].encode()))
    np.testing.assert_array_equal(data["matrices"], X.reshape(3, 2, 3))
    assert data["label"].values.tolist() == ["cat", "dog", "cat"]


@pytest.mark.parametrize("index", [False, True])
def test_the_header_and_index_of_pandas_are_not_data(read, index):
    data = read(pd.DataFrame(X).to_csv(index=index), order="F")
    np.testing.assert_array_equal(data["matrices"], X.reshape(3, 3, 2).transpose(0, 2, 1))
    assert "label" not in data


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("7 1 2 3 4 5 .5\n8 1 2 3 4 5 .5\n", None),
        ("1 2 3 4 5 .5 7\n1 2 3 4 5 .5 8\n", -1),
        ("p q digit r s t u\n1 2 7 3 4 5 .5\n1 2 8 3 4 5 .5\n", "digit"),
        ("p q Class r s t u\n1 2 7.0 3 4 5 .5\n1 2 8.0 3 4 5 .5\n", None),
    ],
)
def test_a_column_of_numbers_can_be_the_labels(read, text, labels):
    data = read(text, labels=labels)
    assert data["matrices"].values.tolist() == [[[1, 2, 3], [4, 5, 0.5]]] * 2
    np.testing.assert_array_equal(data["label"], np.array([7, 8]), strict=True)


def test_an_accent_is_one_class_however_it_is_encoded(read):
    assert set(read(BARE.replace("cat", "e\u0301", 1).replace("cat", "é"))["label"].values) == {"é", "dog"}


def test_a_table_can_be_one_matrix(read):
    np.testing.assert_array_equal(read(CLEAN, shape=(3, 6), order=None)["matrices"], X[None])


def test_an_empty_last_column_is_a_dead_entry_if_the_shape_needs_it(read):
    assert np.isnan(read("1,5,3,4,5,\n2,5,3,4,5,\n")["matrices"][:, 1, 2]).all()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"shape": None}, r"6 values. Set `shape` \(such as 3x2, 2x3"),
        (CLEAN, {"shape": (3, 3)}, "6 values, not the 9"),
        (CLEAN, {"order": None}, "Set `order`"),
        (CLEAN, {"labels": "kind"}, "no column 'kind'.*label, a, b"),
        (CLEAN, {"key": "x"}, "Leave `key` out"),
        (CLEAN[:-5], {}, "line 4 has 5 cells, but the header has 7"),
        (CLEAN.replace("9.5", "9.S"), {}, "line 3, column 5: '9.S'"),
        (BARE.replace("0.5", "O.5"), {}, "line 1, column 2: 'O.5'"),
        (CLEAN.replace("9.5", '"1,234"'), {}, "'1,234' .*separator of thousands"),
        (CLEAN.replace("dog", ""), {}, "line 3 has no label"),
        (CLEAN + "Total,5.5,1,10,14.5,17,20.25\n", {}, "line 5 .*summary"),
        ("Survey,,,,,,\n" + BARE, {}, "line 1 .*title"),
        ("7,1,2,9,4,5,6\n8,1,2,9,4,5,6\n", {}, "Set `labels` to 0 .* to -1"),
        ("0,1,2,3,4,5\n9,8,7,6,5,4\n", {}, "may be a header or a sample"),
        (CLEAN.encode("utf-16"), {}, "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "truncated"),
        ("1.200;35;2.750;4;5;60\n", {}, "1.200 may mark decimals or thousands"),
        ("1.200\t35\t2.750\t4\t5\t60\n", {}, "1.200 may mark decimals or thousands"),
        ("a,b\n", {}, "no rows of numbers"),
        ("", {}, "empty"),
    ],
)
def test_a_doubtful_table_gets_a_message_that_names_the_cause(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


def test_the_limit_is_on_the_decompressed_text(read, monkeypatch):
    monkeypatch.setattr(guards, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(UserError, match="past the limit of 1,000"):
        read(gzip.compress(BARE.encode() * 100))


def test_three_decimals_between_tabs_are_decimals(read):
    data = read("1.200\t35.000\t2.750\t0\t-999\t60.125\n")
    assert data["matrices"].values.ravel().tolist() == [1.2, 35, 2.75, 0, -999, 60.125]


def test_it_says_in_which_order_it_took_named_columns(read):
    assert "entries from columns 'a' to 'f'" in read(CLEAN).attrs["read_as"]


@pytest.mark.parametrize("dates", [("2020-01-31", "2020-02-01"), ("31.01.2020", "1.2.20"), ("1/31", "2/1")])
def test_a_logger_table_is_one_matrix_whose_header_names_the_columns(read, dates):
    data = read("day;wind;rain;sun\n{};1,5;;3\n{};4;5;6\n".format(*dates), order=None)
    np.testing.assert_array_equal(data["matrices"], [[[1.5, np.nan, 3], [4, 5, 6]]])
    assert data["col"].values.tolist() == ["wind", "rain", "sun"]


def test_a_spare_column_beside_one_matrix_is_asked_about(read):
    text, spare = "1990,1,2,3\n1991,4,5,7\n", 0
    with pytest.raises(UserError, match=r"one column more than `shape`. Set `labels`"):
        read(text)
    assert read(text, labels=spare)["matrices"].values.tolist() == [[[1, 2, 3], [4, 5, 7]]]


def test_a_delimiter_that_ends_each_line_is_no_entry_if_the_first_column_cannot_be_classes(read):
    data = read(pd.DataFrame(X).to_csv(header=False, index=False).replace("\n", ",\n"))
    np.testing.assert_array_equal(data["matrices"], X.reshape(3, 2, 3))


@pytest.mark.parametrize("text", ["1,2,3,\n4,5,7,\n", "1,,2,3\n4,,5,7\n", ",1,2,3\n,4,5,7\n"])
def test_an_empty_column_beside_one_matrix_is_passed_over(read, text):
    assert read(text)["matrices"].values.tolist() == [[[1, 2, 3], [4, 5, 7]]]


@pytest.mark.parametrize("header", ["001001,001005,001002", "10384,10147,10865", "air \xb0C,soil,sea"])
def test_a_header_of_station_numbers_or_in_a_windows_encoding_is_a_header(read, header):
    data = read(f"{header}\n".encode("cp1252") + b"1.5,20.25,3\n" * 6, shape=(6, 3))
    assert data["matrices"].values.tolist() == [[[1.5, 20.25, 3]] * 6]
    assert data["col"].values.tolist()[1:] == header.split(",")[1:]
