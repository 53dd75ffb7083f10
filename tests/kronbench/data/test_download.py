import hashlib
import time
from pathlib import Path

import pytest
from studies import serving

from kronbench.data.download import Download
from kronbench.errors import UserError

GOOD = bytes(range(256)) * 40
SHA256 = hashlib.sha256(GOOD).hexdigest()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KRONBENCH_MIRROR", raising=False)


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        (None, "404"),
        (GOOD[::-1], "its sha256 is"),
        (b"", "its sha256 is"),
        ((GOOD[:99], len(GOOD)), "Incomplete"),
    ],
    ids=["absent", "corrupt", "empty", "cut off"],
)
def test_a_bad_download_leaves_nothing_and_the_next_one_works(served, cause):
    files = {"x": served}
    with serving(files) as address:
        download = Download("set/x.bin", f"{address}/x", SHA256)
        with pytest.raises(UserError, match=f"(?s)data/set/x.bin.*{cause}.*Run again"):
            download.fetch()
        assert not any(Path("data/set").iterdir())
        files["x"] = GOOD
        download.fetch()
    assert Path("data/set/x.bin").read_bytes() == GOOD


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits


def test_a_busy_server_is_asked_again_when_it_says(waits):
    answers = [{"status": 429, "Retry-After": "7"}, {"status": 503}, {"status": 502}, GOOD]
    with serving({"x": answers}) as address:
        Download("set/x.bin", f"{address}/x", SHA256).fetch()
    assert Path("data/set/x.bin").read_bytes() == GOOD
    assert waits == [7, 2, 4]


@pytest.mark.parametrize(("wait", "cause"), [("1", "429"), ("7200", "wait for 120 minutes")])
def test_a_server_that_stays_busy_is_named(waits, wait, cause):
    answers = [{"status": 429, "Retry-After": wait} for _ in range(6)]
    with serving({"x": answers}) as address, pytest.raises(UserError, match=cause):
        Download("set/x.bin", f"{address}/x", SHA256).fetch()
    assert sum(waits) <= 5


def test_only_the_damaged_files_of_a_folder_are_fetched_again():
    Path("sums").write_text(f"{SHA256}  a b\r\n\r\n{SHA256.upper()} *c\r\n", encoding="utf-8-sig")
    files = {"set/a b": GOOD, "set/c": GOOD}
    with serving(files) as address:
        download = Download("set", f"{address}/set", checksums="sums")
        download.fetch()
        Path("data/set/c").write_bytes(GOOD[:9])
        del files["set/a b"]
        download.fetch()
    assert [file.read_bytes() for file in Path("data/set").iterdir()] == [GOOD, GOOD]


def test_a_mirror_takes_the_place_of_the_address(monkeypatch):
    Path("mirror/set").mkdir(parents=True)
    Path("mirror/set/x.bin").write_bytes(GOOD)
    monkeypatch.setenv("KRONBENCH_MIRROR", "mirror/")
    with serving({"x": b"not this"}) as address:
        Download("set/x.bin", f"{address}/x", SHA256).fetch()
    assert Path("data/set/x.bin").read_bytes() == GOOD


def test_a_list_of_checksums_cannot_name_a_file_outside_its_folder():
    Path("sums").write_text(f"{SHA256}  ../../x\n")
    with pytest.raises(UserError, match="outside its folder"):
        Download("set", checksums="sums").fetch()
