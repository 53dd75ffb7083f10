"""A study as a new user makes it, and what Snakemake does again after each kind of edit."""

import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import version

import h5py
import numpy as np
from studies import ROOT, SCORES, SPLITS, calls, command, matrices, outputs_planned, snakemake, write_study

from kronbench.store.results import read_scores

DATASET, METHOD = "=A&B <é> $(touch x)", 'it\'s {my} "knn"_1'
SUMMARY = {"evaluation.h5", "scores.csv", "exhibits.h5", "provenance.json", "study.zip"}
REPORT = {"report.html", "figures", "tables"}
OWN_LINES = {
    "study: my_study": "study: é & co",
    "run: [imputation, structure, single_image, recognition]": "run: [imputation]",
    "# my_images: images/": f"'{DATASET}': my data.npy",
    "# my_knn:\n  #   class:": "'{}':\n    class:".format(METHOD.replace("'", "''")),
    "#   grid:": "  grid:",
    "# my_own:\n  #   class: my_method.py:MyMethod": "row_offset: row_offset.py:RowOffset",
    "[random, fixed, block]": "[random]\n    splits: 2",
    "# methods: [mean, bfcm, my_knn]": "methods: [hosvd]",
}


def start_a_study(folder):
    subprocess.run([sys.executable, "-m", "kronbench.cli", "init", folder], check=True)
    config = (folder / "kronbench.yaml").read_text(encoding="utf-8")
    for comment, line in OWN_LINES.items():
        assert comment in config
        config = config.replace(comment, line)
    (folder / "kronbench.yaml").write_text(config, encoding="utf-8-sig", newline="\r\n")
    np.save(folder / "my data.npy", matrices())
    page = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    (folder / "row_offset.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])


def edit(file):
    with file.open("a") as source:
        source.write("# edited\n")


def test_an_edit_reruns_only_what_depends_on_it(tmp_path):
    checkout, folder = tmp_path / "my copy é", tmp_path / "my study é"
    for name in ("src", "config", "profiles", "workflow"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "Snakefile", checkout)
    env = {"PYTHONPATH": str(checkout / "src")}
    start_a_study(folder)

    printed = snakemake(folder, "--cores", 2, env=env)
    assert printed.endswith("The report is results/é & co/report.html\n") and printed.count("\n") < 15
    assert "rule fit" in next(folder.glob(".snakemake/log/*")).read_text(encoding="utf-8")
    scores = read_scores(folder / "results/é & co/scores.csv")
    assert set(scores["dataset"]) == {DATASET} and set(scores["status"]) == {"ok"}
    assert set(scores["method"]) == {"hosvd", METHOD, "row_offset"}
    assert "A&amp;B &lt;é&gt;" in (folder / "results/é & co/report.html").read_text(encoding="utf-8")
    assert not (folder / "x").exists()
    again = snakemake(folder, env=env)
    assert "Nothing to be done" in again and again.endswith("report.html\n")
    assert "Warning" not in snakemake(folder, "--report", "workflow.html", env=env)
    assert "scores.csv" in (folder / "workflow.html").read_text(encoding="utf-8")

    # A file that is deleted, as a damaged one should be, is made again although the report is up to date.
    fit = next(folder.glob("results/*/work/*/*/fits/hosvd.h5"))
    fit.rename(aside := tmp_path / fit.name)
    assert outputs_planned(folder, env=env) == {"hosvd.h5", *SUMMARY, *REPORT}
    aside.rename(fit)

    edit(checkout / "src/kronbench/report/plots/charts.py")
    edit(checkout / "src/kroncov/models/glram.py")
    edit(checkout / "src/kronbench/cluster/tls.py")
    assert outputs_planned(folder, env=env) == REPORT
    edit(folder / "row_offset.py")
    assert outputs_planned(folder, env=env) == {"row_offset.h5", *SUMMARY, *REPORT}
    edit(checkout / "src/kroncov/models/hosvd.py")
    assert outputs_planned(folder, env=env) == {"hosvd.h5", "row_offset.h5", *SUMMARY, *REPORT}


def test_without_snakemakes_records_an_edit_is_still_noticed_and_its_remedy_refits(tmp_path):
    folder = write_study(tmp_path, ["probe", "mean"])
    snakemake(folder, SCORES)
    shutil.rmtree(folder / ".snakemake")
    edit(folder / "probe.py")
    done = subprocess.run(command(SCORES), cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 3
    remedy = re.search(r"the scores are stale.* with (--forcerun .*)", done.stderr)[1]
    assert remedy.endswith("fits/probe.h5") and len(calls(folder)) == SPLITS

    # A fit that is forced by its file drops its checkpoints, and the versions of the others are kept.
    with h5py.File(folder / "results/tiny/work/imputation/own/fits/mean.h5", "r+") as fit:
        fit.attrs["versions"] = json.dumps({"scipy": "0.1"})
    for rounds in (2, 3):
        assert "stale" not in snakemake(folder, SCORES, *remedy.split())
        assert len(calls(folder)) == rounds * SPLITS
    versions = json.loads((folder / "results/tiny/provenance.json").read_text())["versions"]
    assert versions["scipy"] == f"0.1 and {version('scipy')}"

    shutil.rmtree(folder / ".snakemake")
    write_study(folder, ["mean"])
    (elsewhere := folder / "elsewhere").mkdir()
    printed = snakemake(elsewhere, SCORES, "--directory", folder, fails=True)
    snakemake(folder, SCORES, *re.search(r"the scores are stale.* with (--forcerun .*)", printed)[1].split())
    assert set(read_scores(folder / SCORES)["method"]) == {"mean"}


def test_a_wrong_method_stops_the_run_before_any_job(tmp_path):
    methods = {
        "a": "sklearn.impute.KnnImputer",
        "b": {"class": "sklearn.impute.KNNImputer", "params": {"n_neighbours": 3}},
    }
    printed = snakemake(write_study(tmp_path, ["a", "b"], methods=methods), fails=True)
    assert "Did you mean 'KNNImputer'?" in printed and "Did you mean 'n_neighbors'?" in printed
    assert not (tmp_path / "results").exists()


def test_the_jobs_of_a_large_study_do_not_grow_with_its_splits(tmp_path):
    datasets = {f"d{index}": "data.npz" for index in range(20)}
    methods = {f"m{index}": "probe.py:Probe" for index in range(20)}
    experiments = {"imputation": {"datasets": list(datasets), "methods": list(methods), "splits": 100}}
    write_study(tmp_path, datasets=datasets, methods=methods, experiments=experiments)
    printed = snakemake(tmp_path, "--dry-run")
    assert re.search(r"^fit +400$", printed, re.MULTILINE)
    assert re.search(rf"^total +{400 + 3 * 20 + 3}$", printed, re.MULTILINE)
