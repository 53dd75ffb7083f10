"""The files whose edit reruns a job, and the time that a job asks for."""

import pytest

from kronbench.config import resources
from kronbench.config.sources import reached_from


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def names(files, folder):
    return {file.relative_to(folder).as_posix() for file in files}


@pytest.mark.parametrize(
    "text",
    [
        "import helper",
        "from helper import CONSTANT",
        "def fit():\n    import helper",
        "importlib.import_module('helper')",
    ],
)
def test_a_file_depends_on_its_neighbours_however_it_imports_them(tmp_path, text):
    used = {"mine.py": text, "helper.py": "import lib.deep, mine", "lib/deep.py": ""}
    write(tmp_path, used | {"plot.py": "import mine", "lib/unused.py": ""})
    assert names(reached_from(tmp_path / "mine.py"), tmp_path) == set(used)


def test_a_package_counts_whole_whether_it_is_named_by_file_or_by_module(tmp_path):
    used = {"pack/__init__.py": "", "pack/inner/__init__.py": "", "pack/inner/a.py": "", "pack/b.py": ""}
    write(tmp_path, used | {"other.py": ""})
    assert names(reached_from(tmp_path / "pack/inner/a.py"), tmp_path) == set(used)
    assert names(reached_from("pack.inner.a.Model", tmp_path), tmp_path) == set(used)


def test_a_package_under_development_counts_and_an_installed_one_does_not(tmp_path, monkeypatch):
    used = {
        "study/mine.py": "import draft, finished",
        "dev/draft/__init__.py": "",
        "dev/draft/a.py": "",
    }
    write(tmp_path, used | {"site-packages/finished/__init__.py": ""})
    for folder in ("dev", "site-packages"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    assert names(reached_from(tmp_path / "study/mine.py"), tmp_path) == set(used)
    assert not reached_from("finished.Model") and not reached_from("sklearn.impute.KNNImputer")


def test_a_method_built_on_our_models_depends_on_them(tmp_path):
    write(tmp_path, {"mine.py": "from kroncov import BFCM"})
    assert reached_from("kroncov.BFCM") < reached_from(tmp_path / "mine.py")


def test_a_method_built_on_one_of_our_rivals_depends_on_it_and_on_no_plot(tmp_path):
    write(tmp_path, {"mine.py": "from kronbench.methods import low_rank"})
    assert reached_from("kronbench.methods.low_rank.SoftImpute") < reached_from(tmp_path / "mine.py")
    assert not any("report" in file.parts for file in reached_from(tmp_path / "mine.py"))


def test_no_stage_depends_on_a_library():
    assert not any("site-packages" in file.parts for file in reached_from("kronbench.stages.report"))


@pytest.mark.parametrize("time_limit", [60, 3600, 36000])
def test_a_submitted_fit_outlasts_a_task_that_hangs(time_limit, monkeypatch):
    runtime = resources.fit_minutes(time_limit)({}, [], 1, 1)
    assert 60 * runtime > time_limit
    monkeypatch.setattr("os.environ", {})
    for attempts in (3, 2):
        resources.note_attempts(attempts)
        assert resources.time_to_give_up(runtime, attempt=attempts - 1) is None
        assert time_limit < resources.time_to_give_up(runtime, attempt=attempts) < 60 * runtime
