import io
import logging

from kronbench.controller import console


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_on(stream, *more):
    line = console.ProgressLine(stream)
    for record in [
        {"event": "run_info", "stats": {"total": 4}},
        {"event": "job_info", "msg": "rule fit"},
        {"event": "progress", "done": 1, "total": 4},
        {"name": console.news.name, "msg": "bfcm: 2/5 done"},
        *more,
    ]:
        line.handle(logging.makeLogRecord({"levelno": logging.INFO} | record))
    line.close()
    return stream.getvalue()


def test_a_terminal_gets_one_line_that_is_redrawn():
    shown = shown_on(Terminal())
    last = shown.split("\r")[-1]
    assert shown.count("\n") == 1 and "rule fit" not in shown
    assert last.startswith("1/4 jobs") and "bfcm: 2/5 done" in last


def test_a_failed_job_is_announced_at_once():
    failure = {"name": console.news.name, "msg": "A job failed", "levelno": logging.WARNING}
    assert shown_on(io.StringIO(), failure) == "A job failed\n"


def test_a_file_gets_a_plain_line_now_and_then(monkeypatch):
    assert shown_on(io.StringIO()) == ""
    monkeypatch.setattr(console, "SECONDS_BETWEEN_LINES", 0)
    assert shown_on(io.StringIO()).splitlines() == ["0/4 jobs", "1/4 jobs", "1/4 jobs bfcm: 2/5 done"]
