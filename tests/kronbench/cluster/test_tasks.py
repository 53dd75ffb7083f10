"""The pool that a run's jobs share."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from studies import has_ended, wait_for

from kronbench.cluster.sandbox import Stopped, stopping
from kronbench.cluster.tasks import Tasks, run_here


def shell():
    return partial(partial, os.system)


def test_one_job_uses_every_core_and_no_more(tmp_path, monkeypatch):
    """Each task waits until two have started, and notes which process ran it."""
    monkeypatch.chdir(tmp_path)
    meet = "echo $PPID >> started; until [ $(wc -l < started) -ge 2 ]; do sleep 0.01; done"
    answers = {}
    run_here(Tasks(shell(), list("abcdef"), lambda _: meet, answers.setdefault, time_limit=60), cores=2)
    assert answers == dict.fromkeys("abcdef", 0)
    assert len(set(Path("started").read_text().split())) == 2


def test_jobs_share_a_process_but_not_a_log(tmp_path):
    for name in ("first", "second"):
        tasks = Tasks(shell(), [name], "echo {} $PPID >&2".format, lambda *_: None)
        run_here(tasks, cores=1, log=tmp_path / name)
    first, second = ((tmp_path / name).read_text().split() for name in ("first", "second"))
    assert first == ["first", second[1]] and second == ["second", first[1]]


def test_an_interrupted_task_leaves_no_half_written_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write = """
from kronbench.store.files import atomic
with atomic("out") as partial:
    partial.touch()
    __import__("time").sleep(600)
"""
    tasks = Tasks(partial(partial, exec), ["write"], lambda _: write, print)
    with ThreadPoolExecutor() as job:
        running = job.submit(run_here, tasks, cores=1)
        wait_for(lambda: any(tmp_path.iterdir()))
        stopping.set()
        try:
            with pytest.raises(Stopped):
                running.result(timeout=60)
        finally:
            stopping.clear()
    assert not any(tmp_path.iterdir())


def outcome_of(script, time_limit=120):
    answers = {}
    python = partial(partial, eval)
    task = f"exec({script!r}, {{}})"
    run_here(Tasks(python, ["task"], lambda _: task, answers.setdefault, time_limit), cores=1)
    return answers["task"]


@pytest.mark.parametrize(
    ("ending", "time_limit", "status"), [("time.sleep(600)", 1, "timeout"), ("os._exit(3)", 60, "failed")]
)
def test_the_programs_that_a_lost_task_started_end_with_it(tmp_path, monkeypatch, ending, time_limit, status):
    monkeypatch.chdir(tmp_path)
    script = f"""
import os, time
os.system("sleep 100 & echo $! >> started")
if not (child := os.fork()):
    time.sleep(100)
    os._exit(0)
os.system(f"echo {{child}} >> started")
{ending}
"""
    assert outcome_of(script, time_limit).status == status
    wait_for(lambda: all(has_ended(int(pid)) for pid in Path("started").read_text().split()), seconds=20)


def test_a_task_can_end_the_programs_that_it_starts():
    script = """
import multiprocessing, subprocess, time
with subprocess.Popen(["sleep", "100"]) as program:
    program.terminate()
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(time.sleep, [100])
    time.sleep(0.5)
"""
    assert outcome_of(script, time_limit=20) is None
