"""The workflow as Snakemake's own users meet it: inside theirs, deployed, and linted."""

import re
import shutil
import subprocess
import sys

from studies import ROOT, SPLITS, write_study

from kronbench.store.results import read_scores

IMPORT = """
configfile: "{file}"

module bench:
    snakefile: {snakefile!r}
    config: {config}
    prefix: "out"

use rule * from bench as bench_*
"""


def plain_snakemake(folder, *arguments):
    words = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def write_snakefile(path, **fields):
    path.parent.mkdir(exist_ok=True)
    path.write_text(IMPORT.format(snakefile=str(ROOT / "workflow/Snakefile"), **fields))


def test_a_module_runs_the_study_that_it_is_handed_under_its_prefix(tmp_path):
    study = write_study(tmp_path / "config")
    write_snakefile(tmp_path / "Snakefile", file="config/kronbench.yaml", config='config | {"study": "mine"}')
    scores = "out/results/mine/scores.csv"
    (study / "trouble").write_text("raise")
    printed = plain_snakemake(tmp_path, scores, "--force-use-threads")
    assert f"1 of the cells failed or timed out. {scores}" in printed

    assert read_scores(tmp_path / scores).query("metric == 'mse'")["value"].count() == SPLITS - 1
    assert not (tmp_path / "results").exists()


def test_the_config_that_snakedeploy_copies_stands_in_for_the_shipped_one(tmp_path):
    shutil.copytree(ROOT / "config", tmp_path / "config")
    write_snakefile(tmp_path / "workflow/Snakefile", file="config/config.yaml", config="config")
    with (tmp_path / "config/methods.yaml").open("a") as catalogue:
        catalogue.write("  added: {class: kronbench.methods.controls.MeanFill}\n")
    write_study(tmp_path, ["mean"])
    planned = re.findall(r"output: (\S+/fits/.*)", plain_snakemake(tmp_path, "--dry-run"))
    fits = "out/results/tiny/work/imputation/own/fits"
    assert sorted(planned) == [f"{fits}/added.h5", f"{fits}/mean.h5"]


def test_the_linter_has_no_complaint(tmp_path):
    write_study(tmp_path, ["mean"])
    assert "good condition" in plain_snakemake(tmp_path, "--lint", "--snakefile", ROOT / "Snakefile")
