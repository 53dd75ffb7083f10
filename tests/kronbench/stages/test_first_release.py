"""A study that version 0.1.0 ran: its folder still gives a report, and its config the same problems."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from studies import ROOT, run_stages

from kronbench.report import build
from kronbench.store.results import read_scores

CELL = ["experiment", "dataset", "condition", "method", "split", "status"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its config and made-up data, with the scores, exhibits and provenance that it stored."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/formats/study-v1", tmp_path / "study"))
    return Path.cwd()


def test_its_results_folder_gives_a_report(folder):
    stored = read_scores(folder / "scores.csv")
    build(folder)
    errors = stored.query("metric == 'mse' and condition == 'random'").groupby("method")["value"].mean()
    table = pd.read_csv(folder / "tables/imputation-own.csv").query("condition == 'random'")
    assert table.set_index("method")["mean"].to_dict() == pytest.approx(errors.to_dict())
    assert "Filling gaps on own: BFCM-EM (ours) is best" in (folder / "finding.txt").read_text()
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert all(f'id="{name}"' in page for name in set(stored["experiment"]))


def test_its_config_sets_the_same_methods_the_same_problems(folder):
    before = read_scores(folder / "scores.csv")
    now = run_stages(run=sorted(set(before["experiment"])))
    assert set(map(tuple, now[CELL].values)) == set(map(tuple, before[CELL].values))

    # These scores depend on the samples, masks and splits alone. `linear` is the user's own imputer here.
    chosen = "method in ['mean', 'linear', 'raw', 'pca'] and metric in ['mse', 'error', 'accuracy']"
    before, now = (scores.query(f"status == 'ok' and {chosen}")["value"].tolist() for scores in (before, now))
    assert len(now) > 10 and now == pytest.approx(before)
