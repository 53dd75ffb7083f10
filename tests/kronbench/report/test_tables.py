import re
import shutil

import pytest
from studies import ROOT

from kronbench.metrics import METRICS
from kronbench.report.blocks import file_name
from kronbench.report.comparisons import Side, compare
from kronbench.report.latex import latex
from kronbench.report.paired import p_figure, paired_tables
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, score_table

WHERE = ("imputation", "ar", "random")
COLUMNS = [Column("random", Case(*WHERE), "mse")]


def test_a_mean_that_lacks_a_split_says_so_and_cannot_be_the_best(draft):
    draft.score(WHERE, "bfcm_map", "mse", [0.2, 0.4]).score(WHERE, "b", "mse", [0.5, 0.5])
    draft.score(WHERE, "a", "mse", [0.1]).lose(WHERE, "a", 1, "timeout")
    (table,) = score_table(draft.study(), "t", "", COLUMNS)
    assert [(entry.text, entry.note, entry.style) for _, entry in table.rows] == [
        ("0.300 ± 0.141", "paper: 0.016", "best"),
        ("0.100", "1 of 2 timed out", "lost"),
        ("0.500 ± 0.000", "", ""),
    ]
    assert table.data["lost_splits"].tolist() == [0, 1, 0]
    assert r"\textbf{0.300 $\pm$ 0.141}" in latex(table)
    assert "1 of 2 timed out" in latex(table)


@pytest.mark.parametrize(("metric", "style"), [("mse", "better"), ("accuracy", "worse")])
def test_a_gain_is_positive_where_the_papers_model_is_better(draft, metric, style):
    draft.around(WHERE, "bfcm_map", metric, 0.2).around(WHERE, "a", metric, 0.4)
    table, _ = paired_tables(draft.study(), "t", [Column("", Case(*WHERE), metric)])
    assert table.rows[0][1].style == style
    assert (table.data["gain_low"].item() > 0) == (style == "better")


@pytest.mark.parametrize(
    ("value", "text"), [(0.012345, "0.0123"), (5.799, "5.80"), (1234.5, "1234"), (0, "0.000"), (3e9, "3e+09")]
)
def test_numbers_keep_three_digits(value, text):
    assert METRICS["mse"].format(value) == text


@pytest.mark.parametrize(
    ("columns", "texts"),
    [
        ([[0.00017, 0.00019], [0.0, 0.0]], ["0.018 ± 0.001", "0.000 ± 0.000"]),
        ([[0.00001, 0.00001], [0.5, 0.7]], ["0.001 ± 0.00", "60.00 ± 14.14"]),
        ([[0.12, 0.1201], [0.2, 0.3]], ["12.0 ± 0.007", "25.0 ± 7.1"]),
    ],
)
def test_only_zero_prints_as_zero(draft, columns, texts):
    for method, values in zip("ab", columns, strict=True):
        draft.score(WHERE, method, "false_alarms", values)
    (table,) = score_table(draft.study(), "t", "", [Column("", Case(*WHERE), "false_alarms")])
    assert [entry.text for _, entry in table.rows] == texts


def test_an_interval_that_excludes_zero_without_a_win_is_explained(draft):
    draft.score(WHERE, "bfcm_map", "mse", [1, 1, 1, 1])
    for rival in "abc":
        draft.score(WHERE, rival, "mse", [1.1, 1.2, 1.3, 1.15])
    table, *_ = paired_tables(draft.study(), "t", COLUMNS)
    entry = table.rows[0][1]
    assert (entry.text, entry.style) == ("+0.19 [0.03, 0.35]", "")
    assert entry.note == "p = 0.102 (of 3 tests; alone, p = 0.034)"
    assert "Intervals are not corrected" in table.caption


def test_a_p_value_shows_its_side_of_five_percent():
    assert [p_figure(p) for p in (0.0498, 0.0502, 0.043, 1e-9)] == [
        "= 0.04980",
        "= 0.05020",
        "= 0.043",
        "< 0.001",
    ]


def test_the_test_in_the_docs_gives_the_p_value_of_the_page(tmp_path, monkeypatch):
    stored = ROOT / "tests/formats/study-v1"
    monkeypatch.chdir(tmp_path)
    shutil.copytree(stored, "results/quickstart")
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/report.md").read_text("utf-8"), re.DOTALL)[1], names)
    case = Case("imputation", "own", "random")
    (test,) = compare(Study.load(stored), [(Side(case, "bfcm"), Side(case, "mean"))], "mse")
    assert names["p_value"]("own", "random", "bfcm", "mean") == pytest.approx(test.gain.p)


def test_file_names_are_plain_and_stay_apart_even_where_case_is_ignored():
    names = [file_name("t", each) for each in ("a_b", "A_b", "a b", "a/b", "../a", "=<$", "風", "x" * 300)]
    assert names[0] == "t-a_b"
    assert len({name.lower() for name in names}) == len(names)
    assert all(name.replace("-", "_").isidentifier() and name.isascii() and len(name) < 60 for name in names)
