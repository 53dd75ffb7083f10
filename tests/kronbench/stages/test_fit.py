"""Nothing lost: a task in trouble costs its own cell, and finished ones are never fitted twice."""

import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from studies import (
    PROBE,
    SPLITS,
    assert_same_scores,
    calls,
    clean_scores,
    matrices,
    run_stage,
    run_stages,
    write_study,
)

from kronbench.cluster.tasks import OUT_OF_TIME
from kronbench.config import layers, sources
from kronbench.config.study import Study
from kronbench.store.outcomes import Checkpoints, read_fit


@pytest.mark.parametrize(
    ("trouble", "status", "reason"),
    [
        ("raise", "failed", "ArithmeticError: no luck"),
        ("nan", "failed", "NaN"),
        ("die", "failed", "worker process died"),
        ("hang", "timeout", "time limit of 3 s"),
    ],
)
def test_trouble_costs_one_cell_and_a_retry_fits_only_that(folder, monkeypatch, trouble, status, reason):
    clean = clean_scores(folder, monkeypatch)
    (folder / "trouble").write_text(trouble)
    scores = run_stages(time_limit=3 if trouble == "hang" else 600)
    (lost,) = scores[scores["status"] != "ok"].itertuples()
    assert (lost.status, lost.metric) == (status, "mse")
    assert reason in lost.reason and np.isnan(lost.value)
    assert_same_scores(scores[scores["split"] != lost.split], clean[clean["split"] != lost.split])

    (folder / "trouble").unlink()
    before = calls(folder)
    assert_same_scores(run_stages(), clean)
    assert calls(folder) == [*before, before[2]]


def test_a_worker_killed_by_chance_costs_nothing(folder, monkeypatch):
    (folder / "trouble").write_text("die once")
    assert_same_scores(run_stages(), clean_scores(folder, monkeypatch))
    assert len(calls(folder)) == SPLITS + 1


def change_code(folder):
    with (folder / "probe.py").open("a") as file:
        file.write("# edited\n")
    for cached in vars(sources).values():
        getattr(cached, "cache_clear", lambda: None)()


def change_data(folder):
    np.savez(folder / "data.npz", x=matrices(seed=1))


def change_parameter(folder):
    write_study(folder, methods={"probe": {"class": "probe.py:Probe", "params": {"noise": 0.2}}})


def change_seed(folder):
    write_study(folder, seed=1)


def damage_checkpoint(folder):
    (checkpoint,) = folder.rglob("*.checkpoints/*.h5")
    checkpoint.write_bytes(checkpoint.read_bytes()[:2000])


@pytest.mark.parametrize(
    "change", [change_code, change_data, change_parameter, change_seed, damage_checkpoint]
)
def test_finished_splits_are_reused_until_something_changes(folder, change):
    run_stages()
    run_stages()
    assert len(calls(folder)) == SPLITS
    change(folder)
    run_stages()
    assert len(calls(folder)) == 2 * SPLITS


def test_threads_and_other_methods_change_no_row(folder):
    alone = run_stages(study="alone")
    write_study(folder, ["ppca", "probe", "mean"])
    together = run_stages(threads=3)
    assert set(together["method"]) == {"ppca", "probe", "mean"}
    assert_same_scores(together[together["method"] == "probe"], alone)


def test_a_failed_write_names_the_file_and_leaves_nothing(folder):
    run_stages()
    study, here = Study(layers.load()), Path("results/tiny/work/imputation/own")
    spec = study.fit_spec(study.fits[0])
    arguments = ["fit", spec, [str(here / "given.h5")], ["out/probe.h5"], "log", study.options, 1]
    script = f"from kronbench.controller.jobs import run_job; run_job(*{arguments!r})"
    # Without this, the limit would cut Python's cached bytecode short, for good.
    job = ["env", "PYTHONDONTWRITEBYTECODE=1", sys.executable, "-c", script]
    done = subprocess.run(["bash", "-c", 'ulimit -f 4; exec "$@"', "-", *job], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Could not write out/probe" in done.stderr and "run again" in done.stderr
    assert [path for path in Path("out").rglob("*") if path.is_file()] == []


def fit_again(**options):
    study, here = Study(layers.load()), Path("results/tiny/work/imputation/own")
    files = [here / "given.h5"], [here / "fits/probe.h5"]
    run_stage("fit", study.fit_spec(study.fits[0]), *files, study.options | options)
    return [outcome[:2] for outcome in read_fit(here / "fits/probe.h5").outcomes.values()]


def test_a_job_that_is_ended_does_not_spend_its_next_attempt_on_the_same_hang(folder, monkeypatch):
    (folder / "trouble").write_text("hang")
    with monkeypatch.context() as patch, pytest.raises(InterruptedError):
        patch.setattr(Checkpoints, "finish", Mock(side_effect=InterruptedError))
        run_stages(time_limit=1)
    assert [status for status, _ in fit_again(time_limit=1)] == ["ok", "ok", "timeout", "ok"]
    assert len(calls(folder)) == SPLITS


def test_on_its_last_attempt_a_job_ends_in_time_with_what_it_has(folder):
    (folder / "trouble").write_text("hang")
    run_stages(time_limit=1)
    outcomes = fit_again(time_limit=600, wall_time=0.5)
    assert outcomes == [("ok", ""), ("ok", ""), tuple(OUT_OF_TIME), ("ok", "")]


def test_what_a_method_does_to_its_process_reaches_no_other_method(folder):
    write_study(folder, ["zero"], methods={"zero": "sklearn.impute.SimpleImputer"})
    alone = run_stages(study="alone")
    patch = "\n\nif 'pytest' not in __import__('sys').modules:\n    np.isnan = None\n"
    (folder / "probe.py").write_text(PROBE + patch)
    methods = {"probe": "probe.py:Probe", "zero": "sklearn.impute.SimpleImputer"}
    write_study(folder, list(methods), methods=methods)
    scores = run_stages()
    assert set(scores.query("method == 'probe'")["status"]) == {"failed"}
    assert_same_scores(scores.query("method == 'zero'"), alone)
