"""Whatever goes wrong, a run ends in the clean scores, or in a message that names the file and the remedy."""

import hashlib
import os
import signal

import pytest
from studies import (
    SCORES,
    SPLITS,
    assert_same_scores,
    calls,
    command,
    has_ended,
    running,
    serving,
    snakemake,
    wait_for,
    write_study,
)

from kronbench.store.results import read_scores


@pytest.fixture
def folder(tmp_path):
    return write_study(tmp_path / "study")


def test_killed_mid_fit_it_resumes_without_refitting(folder, clean):
    (folder / "trouble").write_text("hang once")
    hanging = folder / "hanging"
    with running(folder, *command(SCORES, "--cores", 1)) as controller:
        wait_for(lambda: hanging.exists() and hanging.read_text())
        os.kill(controller.pid, signal.SIGKILL)
        wait_for(lambda: all(has_ended(int(pid)) for pid in hanging.read_text().split()))

    assert "--unlock" in snakemake(folder, SCORES, fails=True)
    snakemake(folder, "--unlock")
    snakemake(folder, SCORES, "--cores", 1)
    assert_same_scores(read_scores(folder / SCORES), clean)
    assert len(calls(folder)) == SPLITS + 1


def test_killed_while_it_draws_the_report_it_names_no_report_until_it_has_made_one(tmp_path):
    folder = write_study(tmp_path, ["mean"])
    with running(folder, *command("--cores", 1)):
        wait_for((folder / "results/tiny/figures").exists)
    snakemake(folder, "--unlock")
    printed = snakemake(folder, "--workflow-profile", "none", "--cores", 1, fails=True)
    assert "incomplete" in printed and "The report is" not in printed
    assert snakemake(folder).endswith("The report is results/tiny/report.html\n")
    assert (folder / "results/tiny/report.html").exists()


def test_a_dead_worker_costs_one_cell_and_the_retry_command_fits_only_that(folder, clean):
    (folder / "trouble").write_text("die")
    ending = snakemake(folder, "--cores", 1).splitlines()[-3:]
    assert "1 of the cells failed" in ending[0] and "process died" in ending[1] and "retry=true" in ending[2]
    assert "process died" in (folder / "results/tiny/report.html").read_text(encoding="utf-8")

    (folder / "trouble").unlink()
    before = calls(folder)
    assert "WARNING" not in snakemake(folder, SCORES, "--config", "retry=true")
    assert "Nothing to be done" in snakemake(folder, SCORES)
    assert calls(folder) == [*before, before[2]]
    assert_same_scores(read_scores(folder / SCORES), clean)


def test_a_truncated_file_is_named_and_its_remedy_works(folder, clean):
    fit = "results/tiny/work/imputation/own/fits/probe.h5"
    snakemake(folder, fit)
    os.truncate(folder / fit, (folder / fit).stat().st_size // 2)
    last_line = snakemake(folder, SCORES, fails=True).splitlines()[-1]
    assert last_line.startswith(f"Error: {fit} is damaged") and "Delete it and run again" in last_line

    (folder / fit).unlink()
    snakemake(folder, SCORES)
    assert_same_scores(read_scores(folder / SCORES), clean)
    assert len(calls(folder)) == SPLITS


def test_a_bad_download_is_never_the_data_and_a_good_one_needs_no_network_later(folder, clean):
    good = (folder / "data.npz").read_bytes()
    files = {"data.npz": b"<html>Please sign in</html>"}
    with serving(files) as address:
        source = {"url": f"{address}/data.npz", "sha256": hashlib.sha256(good).hexdigest()}
        write_study(folder, datasets={"own": {"path": "own/data.npz", **source}})
        last_line = snakemake(folder, SCORES, fails=True).splitlines()[-1]
        assert "data/own/data.npz" in last_line and "Run again" in last_line
        assert not any((folder / "data/own").iterdir())

        files["data.npz"] = good
        snakemake(folder, "download")
        assert not (folder / "results").exists()
    snakemake(folder, SCORES)
    assert_same_scores(read_scores(folder / SCORES), clean)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_an_interrupted_run_ends_at_once_and_blames_no_cell(folder, number):
    (folder / "trouble").write_text("hang once")
    with running(folder, *command(SCORES, "--cores", 1)) as controller:
        wait_for((folder / "hanging").exists)
        os.killpg(controller.pid, number)
        assert controller.wait(60) != 0
    printed = (folder / "background.log").read_text()
    assert printed.endswith("Run it again to go on from here.\n") and "Traceback" not in printed
    assert "Look above" not in printed
    assert len(calls(folder)) == 3 and not any(folder.rglob("fits/probe.h5"))
    assert not any(folder.glob(".snakemake/locks/*"))
