"""The pool that a run's jobs share."""

import os
from functools import partial
from pathlib import Path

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
