import numpy as np
import pytest
from scipy import stats

from kronbench.report.sections import mean_ranks
from kronbench.report.statistics import friedman, nemenyi


def test_friedmans_test_is_scipys_also_with_ties():
    scores = np.random.default_rng(0).integers(4, size=(9, 5)) + np.arange(5) // 2
    assert friedman(stats.rankdata(scores, axis=1)) == pytest.approx(
        stats.friedmanchisquare(*scores.T).pvalue
    )
    assert friedman(np.full((3, 2), 1.5)) == 1


def test_two_methods_need_six_wins_to_differ():
    assert friedman(np.array([[1, 2]] * 4 + [[1.5, 1.5]])) == pytest.approx(2 / 2**4)
    assert friedman(np.array([[2, 1]] * 6)) == pytest.approx(2 / 2**6)


def test_the_critical_difference_is_that_of_demsars_example():
    assert nemenyi(sets=14, methods=4) == pytest.approx(1.25, abs=0.005)
    assert nemenyi(sets=9, methods=2) == pytest.approx(1.96 / 3, abs=0.001)


def test_a_bar_joins_each_longest_run_of_methods_that_do_not_differ():
    means = {"a": 1.0, "b": 1.5, "c": 1.9, "d": 2.6, "e": 5.0}
    assert mean_ranks.alike(means, 1.0) == [["a", "b", "c"], ["c", "d"]]


def test_a_data_set_counts_once_and_a_method_without_all_scores_is_named(draft):
    for condition in ("random", "fixed", "block"):
        for method, error in {"a": 1, "b": 2, "c": 3, "d": 0}.items():
            draft.score(("imputation", "many", condition), method, "mse", [error])
    for method, error in {"a": 900, "b": 100, "c": 100}.items():
        draft.score(("imputation", "one", "random"), method, "mse", [error])
    _, figure, table = mean_ranks.section(draft.lose(("imputation", "one", "random"), "d", 0).study()).blocks
    assert [[entry.text for entry in row] for row in table.rows] == [
        ["b", "1.75", "2", "1.5"],
        ["a", "2.00", "1", "3"],
        ["c", "2.25", "3", "1.5"],
    ]
    assert "do not differ significantly" in figure.caption and "in every case: d." in figure.caption


def test_the_diagram_parts_methods_that_many_data_sets_tell_apart(draft):
    for dataset in "stuvwxyz":
        for place, method in enumerate("abc"):
            draft.score(("single_image", dataset, "single"), method, "accuracy", [0.9 - place / 10])
    _, figure, _ = mean_ranks.section(draft.study()).blocks
    bars = [line.get_xdata().tolist() for line in figure.drawing.axes[0].lines if line.get_linewidth() > 2]
    assert bars == [[1, 2], [2, 3]] and "The ranks differ significantly" in figure.caption


def test_one_data_set_has_no_mean_ranks(draft):
    assert mean_ranks.section(draft.everything("d", ["a", "b"]).study()) is None
