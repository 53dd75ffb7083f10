"""An installed package carries all that a study needs."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from studies import ROOT, SCORES, assert_same_scores, matrices

from kronbench.store.results import read_scores

UV = Path(sys.executable).with_name("uv")


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder, ROOT], check=True)  # by way of the sdist
    return next(folder.glob("*.whl"))


def git_url(_):
    """Of the last commit."""
    commit = subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], text=True).strip()
    return f"git+{ROOT.as_uri()}@{commit}"


@pytest.mark.wheel
def test_a_wheel_and_a_git_url_each_run_a_study_and_restore_a_file(tmp_path, folder, clean, monkeypatch):
    """They take turns in one new environment, so that its libraries are compiled only once."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    place = tmp_path / "my env é"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, place], check=True)
    install = ["pip", "install", "--quiet", "--python", place, "--constraint", ROOT / "requirements.lock"]
    for source in (wheel, git_url):
        subprocess.run([UV, *install, source(tmp_path)], check=True)
        check_command(place / "bin/kronbench", shutil.copytree(folder, tmp_path / source.__name__), clean)
        subprocess.run([UV, "pip", "uninstall", "--quiet", "--python", place, "kronbench"], check=True)


def check_command(program, folder, clean):
    def kronbench(*arguments):
        subprocess.run([program, *arguments], cwd=folder, check=True)

    kronbench("run", "--cores", "2")
    assert (folder / "results/tiny/report.html").is_file()
    assert_same_scores(read_scores(folder / SCORES), clean)
    kronbench("run", "--dry-run", "--quiet", "--configfile", "config/papers.yaml")

    whole = matrices()
    gaps = np.random.default_rng(0).random(whole.shape) < 0.1
    np.save(folder / "gaps.npy", np.where(gaps, np.nan, whole))
    kronbench("restore", "gaps.npy", "filled.npy", "--model", "bfcm")
    assert np.mean((np.load(folder / "filled.npy") - whole)[gaps] ** 2) < 0.2 * whole.var()


def test_the_library_loads_nothing_of_the_benchmark():
    script = "import sys; from kroncov import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "kroncov.models.bfcm" in loaded
    assert not {"kronbench", "snakemake", "dask", "xarray", "matplotlib"} & set(loaded)
