"""The logger plugin goes by a record's event and facts. Its words here mean nothing."""

import io
import logging
import sys

import pytest
from snakemake.settings.types import OutputSettings

from snakemake_logger_plugin_kronbench import console

STARTED = [{"msg": "preamble"}, {"event": "workflow_started"}]
RUNNING = [
    *STARTED,
    {"event": "run_info", "stats": {"total": 4}},
    {"event": "job_info", "msg": "rule fit"},
    {"event": "progress", "done": 1, "total": 4},
    {"name": "kronbench.stages.progress", "msg": "bfcm: 2/5 done"},
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def shown(monkeypatch):
    def show(records, stream=io.StringIO, **settings):
        monkeypatch.setattr(sys, "stderr", stream())
        handler = console.Console(OutputSettings(**settings), None)
        for record in records:
            handler.handle(logging.makeLogRecord({"name": "snakemake", "levelno": logging.INFO} | record))
        handler.close()
        return sys.stderr.getvalue()

    return show


def test_a_terminal_gets_one_line_that_is_redrawn(shown):
    text = shown(RUNNING, Terminal)
    last = text.split("\r")[-1]
    assert text.count("\n") == 1 and "rule fit" not in text and "preamble" not in text
    assert last.startswith("1/4 jobs") and "bfcm: 2/5 done" in last


def test_a_file_gets_a_plain_line_now_and_then(shown, monkeypatch):
    assert shown(RUNNING) == ""
    monkeypatch.setattr(console, "SECONDS_BETWEEN_LINES", 0)
    assert shown(RUNNING).splitlines() == ["0/4 jobs", "1/4 jobs", "1/4 jobs bfcm: 2/5 done"]


def test_only_the_errors_of_a_job_that_explains_itself_are_left_out(shown):
    errors = [
        {"event": "error", "exception": "RuleException", "msg": "raised"},
        {"event": "job_error", "log": ["ours.log"], "msg": "ours"},
        {"event": "job_error", "log": ["theirs.log"], "msg": "theirs"},
    ]
    errors = [each | {"levelno": logging.ERROR} for each in errors]
    failure = {"name": "kronbench", "msg": "failed", "levelno": logging.WARNING, "failed_log": "ours.log"}
    assert shown([*RUNNING, *errors]).split() == ["raised", "ours", "theirs"]
    assert shown([*RUNNING, failure, *errors]).split() == ["failed", "theirs"]


def test_without_jobs_nothing_is_held_back(shown):
    assert shown(STARTED) == "Nothing to be done.\n"
    assert shown(STARTED[:1]) == "preamble\n"
    assert "rule fit" in shown(RUNNING, dryrun=True)
