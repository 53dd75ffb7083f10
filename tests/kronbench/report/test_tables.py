import pytest

from kronbench.metrics import METRICS
from kronbench.report.blocks import file_name
from kronbench.report.latex import escape, latex
from kronbench.report.paired import paired_tables
from kronbench.report.study import Case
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


def test_latex_keeps_special_characters_as_text():
    assert escape("a_b & $5% #{x}\n\n") == r"a\_b \& \$5\% \#\{x\}"
    assert escape(r"[\input<~^") == r"{[}\textbackslash{}input\textless{}\textasciitilde{}\textasciicircum{}"


def test_file_names_are_plain_and_stay_apart_even_where_case_is_ignored():
    names = [file_name("t", each) for each in ("a_b", "A_b", "a b", "a/b", "../a", "=<$", "風", "x" * 300)]
    assert names[0] == "t-a_b"
    assert len({name.lower() for name in names}) == len(names)
    assert all(name.replace("-", "_").isidentifier() and name.isascii() and len(name) < 60 for name in names)
