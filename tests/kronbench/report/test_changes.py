import copy
import re

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from studies import ROOT
from typer.testing import CliRunner

from kronbench.cli.application import app
from kronbench.report.changes import changes
from kronbench.store.results import Exhibit

WHERE = ("imputation", "d", "random")
STORED = str(ROOT / "tests/formats/study-v1")


@pytest.fixture
def pair(draft):
    return draft, copy.deepcopy(draft)


def test_results_do_not_differ_from_themselves():
    text = CliRunner().invoke(app, ["compare", STORED, STORED]).output
    assert re.search(r"0 changed, [1-9]\d+ the same", text) and "->" not in text and "Only in" not in text


def test_a_folder_without_results_is_named(tmp_path):
    error = CliRunner().invoke(app, ["compare", STORED, str(tmp_path)]).exception
    assert str(error) == f"{tmp_path / 'provenance.json'} does not exist."
    assert "is a file" in CliRunner().invoke(app, ["compare", STORED, f"{STORED}/scores.csv"]).output


def test_a_changed_score_has_its_paired_test_on_the_shared_splits(pair):
    before, gains = np.array([5.0, 9, 2, 7]), np.array([0.5, 1.0, 0.8, 0.6])
    a, b = (each.score(WHERE, "kept", "mse", [1, 2]) for each in pair)
    a.score(WHERE, "own", "mse", before)
    b.score(WHERE, "own", "mse", [*(before - gains), 100])
    text = changes(a.study(), b.study())
    p = 2 * stats.t.sf(stats.ttest_1samp(gains, 0).statistic / np.sqrt(1 + 4 * 0.1), 3)
    assert "1 changed, 1 the same" in text and "kept" not in text and "problems differ" not in text
    assert re.search(rf"own +random entries +5.75 +5.03 +\+0.7\d \[.*\] +▲ p = {p:.3f}", text)


@pytest.mark.parametrize(("size", "said"), [(1, "▼ p < 0.001"), (1e-11, "0 changed, 1 the same")])
def test_on_a_fixed_mask_the_bootstrap_is_paired(pair, size, said):
    swings, noise = np.random.default_rng(0).normal(size=(2, 200))
    for each, draws in zip(pair, (5 + swings, 5 + swings + size * (0.1 + 0.01 * noise)), strict=True):
        each.score(WHERE, "own", "mse", [draws.mean()]).score(WHERE, "own", "blocks", [25])
        arrays = xr.Dataset({"resampled": (("metric", "draw"), [draws])}, {"metric": ["mse"]})
        each.exhibits.append(Exhibit(*WHERE[:2], "own", WHERE[2], 0, {}, arrays))
    assert said in changes(*(each.study() for each in pair))


@pytest.mark.parametrize("order", [1, -1])
def test_a_failure_is_a_change_also_at_a_point_of_a_curve(pair, order):
    a, b = pair
    curve = (*WHERE[:2], "missing_share")
    a.score(WHERE, "own", "mse", [1]).score(curve, "own", "mse", [1], share=0.5)
    b.lose(WHERE, "own", 0).lose(curve, "own", 0, share=0.5)
    assert changes(*[a.study(), b.study()][::order]).count("1 of 1 failed") == 2


def test_what_one_ran_alone_is_listed_once(pair):
    a, b = (each.score(WHERE, "kept", "mse", [1]) for each in pair)
    a.score(WHERE, "old", "mse", [1]).score((*WHERE[:2], "block"), "kept", "mse", [1])
    b.score(("imputation", "more", "random"), "kept", "mse", [1]).score(WHERE, "kept", "mae", [1])
    assert re.findall("Only in (.*)", changes(a.study(), b.study())) == [
        "A: imputation / d / old",
        "A: imputation / d / block",
        "B: imputation / more",
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [("masks.random", ["masks' files"]), ("metrics.mse", ["metric's code"]), ("methods.own", [])],
)
def test_an_edit_to_a_mask_or_a_metric_is_no_gain_of_the_method(pair, entry, cause):
    a, b = (each.score(WHERE, "own", "mse", [value]).study() for value, each in enumerate(pair))
    b.provenance.update(files_of={entry: ["my.py"]}, digests={"my.py": "new"})
    assert "problems differ" not in changes(a, b)
    a.provenance.update(files_of={entry: ["my.py"]}, digests={"my.py": "old"})
    assert re.findall("problems differ, in their (.*), so", changes(a, b)) == cause


def test_standardised_scores_are_not_said_to_be_in_the_datas_units(pair):
    for each in pair:
        each.datasets["d"] = {"standardise": True}
    a, b = (each.score(WHERE, "own", "mae", [value]).study() for value, each in enumerate(pair))
    assert "MAE (standardised units)" in changes(a, b)
    assert b.metric("mae", "other").unit == "data units" != b.metric("mae", "d", "other").unit


def test_another_truth_file_is_another_problem(pair):
    a, b = (each.score(WHERE, "own", "mse", [value]).study() for value, each in enumerate(pair))
    b.data("d")["truth_sha256"] = "b"
    assert "The problems differ" not in changes(a, b)  # a result that has no digest of it
    a.data("d")["truth_sha256"] = "a"
    assert "in their truth" in changes(a, b)


def test_whatever_the_provenance_holds_is_compared_and_other_problems_are_flagged(pair):
    for each, side in zip(pair, (4, 8), strict=True):
        each.datasets["d"] = {"size": [side, side]}
    a, b = (each.score(WHERE, "own", "mse", [value]).study() for value, each in enumerate(pair))
    a.provenance["code"], b.provenance["code"] = ({"my.py": f"x = 1\ny = {y}\n"} for y in ("2", "'\x1b[2J'"))
    b.provenance.update(seed=8, versions={"kronbench": "0.2.0", "numpy": "2"})
    b.provenance["config"]["datasets"].update(unused={"path": "x"})
    text = changes(a, b)
    for line in (
        'versions.kronbench: "0.1.0" -> "0.2.0"',
        'versions.numpy: absent -> "2"',
        "config.datasets.d.size: [4, 4] -> [8, 8]",
        "  -y = 2",
        "  +y = ' [2J'",
    ):
        assert line in text.splitlines()
    assert "The problems differ, in their seed and data" in text and "unused" not in text
