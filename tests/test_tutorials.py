"""Each tutorial is followed as a reader would, and then what it promises is checked."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from studies import ROOT


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page's blocks in order. One whose first line names a file is saved as that file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(page):
        names = {"printed": ""}
        text = (ROOT / "docs/tutorials" / page).read_text(encoding="utf-8")
        for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if file := re.match(r"# ([\w/]+\.\w+)\n", block):
                Path(file[1]).write_text(block, encoding="utf-8")
            elif language == "python":
                exec(block, names)
            else:
                assert language == "sh"
                done = subprocess.run(["bash", "-ec", block], capture_output=True, text=True, timeout=900)
                assert done.returncode == 0, done.stderr
                names["printed"] += done.stdout + done.stderr
        return names

    return follow


def test_filling_a_sensor_table(follow):
    page = follow("sensor-table.md")
    restored, truth, gaps, rmse = page["read"]("filled.csv"), page["truth"], page["gaps"], page["rmse"]
    assert np.array_equal(restored.to_numpy()[~gaps], truth.to_numpy()[~gaps])
    assert max(rmse(restored), rmse(page["filled"])) < rmse(page["interpolated"]) / 3
    assert 0.8 < page["covered"] < 0.98


def test_repairing_an_image_stack(follow):
    page = follow("image-stack.md")
    fixed, truth, dead, rmse = (page[name] for name in ("fixed", "truth", "dead", "rmse"))
    assert fixed.dtype == truth.dtype and np.array_equal(fixed[:, ~dead], truth[:, ~dead])
    assert max(rmse(fixed), rmse(page["filled"])) < rmse(page["inpainted"])
    assert 0.8 < page["covered"] < 0.97


def test_benchmarking_your_own_method(follow):
    page = follow("own-method.md")
    errors = page["errors"]
    assert set(page["scores"]["status"]) == {"ok"} and (errors["smooth"] < errors["mean"]).all()
    assert "Smoothed residuals" in Path("results/paper/tables/imputation-lfw_faces.tex").read_text("utf-8")
    tests = Path("results/paper/tables/imputation-lfw_faces-tests-smooth.tex").read_text("utf-8")
    assert "Gain of Smoothed residuals" in tests
    planned = set(re.findall(r"output: \S*/fits/(\w+)", page["printed"]))
    assert planned == {"smooth"}


def test_running_a_simulation_study(follow):
    divergences = follow("simulation-study.md")["divergences"]
    assert divergences.loc[(0.8, 200), "soft"] < divergences.loc[(0.8, 200), "ledoit_wolf"]
    assert (divergences.xs(200, level="samples") < divergences.xs(20, level="samples")).all(axis=None)
    page = (ROOT / "docs/tutorials/simulation-study.md").read_text(encoding="utf-8")
    promised = [Path("results/drift", name) for name in re.findall(r"`((?:tables|figures)/\S+)`", page)]
    assert len(promised) == 4 and all(map(Path.exists, promised))
    assert all(words in promised[0].read_text("utf-8") for words in ("Soft threshold", "strength = 0.8"))


@pytest.mark.slurm
def test_running_on_a_cluster(follow):
    page = follow("cluster.md")
    assert page["same"] and set(page["on_slurm"]["status"]) == {"ok"}
    assert any(Path(".snakemake/dask_logs").iterdir())
    assert "results/as_jobs/work/imputation/digits/fits/bfcm.h5" in page["printed"]
