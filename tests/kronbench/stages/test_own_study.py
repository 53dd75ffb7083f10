"""Studies of a user's own files, from the config to the report."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import ROOT, run_stages

from kronbench.config import layers
from kronbench.config.selection import settings_for
from kronbench.data.normalise import normalise
from kronbench.data.simulated import sensors
from kronbench.errors import UserError
from kronbench.experiments.imputation import Imputation
from kronbench.methods import Method
from kronbench.report import build


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times = pd.date_range("2021-02-15", periods=720, freq="h", name="timestamp")
    table = pd.DataFrame(sensors(), times, list("abcdefgé")).round(2)
    table.to_csv("readings.csv")
    return table


def configure(datasets, **more):
    imputation = {"methods": ["linear", "mean"]} | more.pop("imputation", {})
    config = {
        "study": "s",
        "run": ["imputation"],
        "datasets": datasets,
        "experiments": {"imputation": imputation},
    }
    Path("kronbench.yaml").write_text(yaml.safe_dump(config | more))


def test_the_documented_example_reaches_its_latex_tables(table):
    page = (ROOT / "docs/masks-and-metrics.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(text)
    scores = run_stages()
    assert (scores["status"] == "ok").all()
    build("results/paper")
    assert all(Path("results/paper/tables", name).exists() for name in re.findall(r"[\w-]+\.tex", page))
    latex = Path("results/paper/tables/imputation-plant.tex").read_text()
    own = scores.query("metric == 'p95' and method == 'carry' and condition == 'nights'")["value"]
    assert "95th percentile of the error (kW)" in latex and f"{own.mean():.1f}" in latex.partition("carry")[2]


def test_a_mask_file_and_a_truth_file_that_say_the_same_score_the_same(table):
    hidden = pd.DataFrame(np.random.default_rng(0).random(table.shape) < 0.1, table.index, table.columns)
    hidden.astype(int).iloc[:, ::-1].to_csv("mask.csv")  # its columns are matched by name
    table.mask(hidden).to_csv("gappy.csv")
    quoted = [{"label": "Theirs", "source": "A paper", "figures": {"withheld": {"mae": 1.25}}}]
    datasets = {
        "masked": {"path": "readings.csv", "time": "timestamp", "conditions": ["m"]},
        "given": {"path": "gappy.csv", "truth": "readings.csv", "time": "timestamp", "quoted": quoted},
    }
    configure(datasets, masks={"m": "mask.csv"})
    scores = run_stages().query("metric == 'mae' and method == 'linear'")
    expected = (
        (table.mask(hidden).interpolate(limit_direction="both") - table).abs().to_numpy()[hidden].mean()
    )
    assert scores["value"].tolist() == pytest.approx([expected] * 2)
    facts = json.loads(Path("results/s/provenance.json").read_text())["datasets"]
    assert facts["given"]["truth_sha256"] == facts["masked"]["sha256"]
    build("results/s")
    latex = Path("results/s/tables/imputation-given.tex").read_text()
    assert re.search(r"Theirs \(quoted\).*1\.25", latex) and "block bootstrap" in latex
    assert "Linear is best" in Path("results/s/finding.txt").read_text()


def test_a_truth_of_other_times_is_refused(table):
    table.shift(freq="D").to_csv("late.csv")
    configure({"d": {"path": "readings.csv", "truth": "late.csv", "time": "timestamp"}})
    with pytest.raises(UserError, match=r"late\.csv has other times"):
        run_stages()


def test_samples_with_three_axes_are_benchmarked(table):
    np.save("cubes.npy", np.random.default_rng(0).normal(size=(12, 3, 6, 5)).cumsum(axis=2).cumsum(axis=3))
    settings = {
        "methods": ["mean", "bfcm", "hosvd"],
        "conditions": ["random", "moving_block"],
        "sample_counts": [],
    }
    configure(
        {"d": {"path": "cubes.npy", "sample_axis": 0}},
        imputation=settings | {"missing_shares": [], "splits": 1},
    )
    scores = run_stages().query("metric == 'mse' and condition == 'random'").set_index("method")
    assert scores["value"]["bfcm"] < 0.3 * scores["value"]["mean"]
    assert "more than two axes" in scores["reason"]["hosvd"]
    build("results/s")
    assert "12 arrays of 3 \N{MULTIPLICATION SIGN} 6" in Path("results/s/report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("dataset", "method", "expected"),
    [
        ("aqi36", "linear", {"mae": 14.68, "rmse": 26.31, "n_test": 20434}),
        ("hangzhou", "lrtc_tnn", {"rmse": 24.95, "mape": 0.186}),
    ],
)
def test_the_published_protocols_give_the_published_figures(dataset, method, expected):
    values = layers.load([ROOT / "config/sensors.yaml"]).values
    entry, mirror = values["datasets"][dataset], Path(os.environ.get("KRONBENCH_MIRROR", "no mirror"))
    if not (mirror / entry["path"]).exists():
        pytest.skip("KRONBENCH_MIRROR does not name a folder with the sensor tables")
    reading = {key: entry[key] for key in entry.keys() & {"key", "time_axis", "period", "missing_value"}}
    data = normalise(
        str(mirror / entry["path"]),
        truth="truth" in entry and str(mirror / entry["truth"]["path"]),
        **reading,
    )
    study = Imputation(settings_for(values, "imputation", dataset) | {"masks": values["masks"]}, 0)
    cell = study.cells(data)[0]
    given, hidden = study.prepare(data, cell)
    result = study.fit(None, given, cell, Method.from_config(method, values["methods"][method], "."), "all")
    scores = {score.metric: score.value for score in study.evaluate(hidden, cell, {"all": result})}
    assert {metric: scores[metric] for metric in expected} == pytest.approx(expected, rel=0.003)
