"""study.zip and the data are all that a colleague needs."""

import hashlib
import json
import shutil
import stat
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from studies import IMPUTATION, run_stage, write_study

from kronbench.config import layers
from kronbench.config.study import Study
from kronbench.errors import UserError
from kronbench.report.changes import changes
from kronbench.report.study import Study as Results

FILL = """
import numpy as np
from {module} import LEVEL

class Fill:
    def fit(self, X):
        return self

    def impute(self, X):
        return np.where(np.isnan(X), LEVEL, X)
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def summarise(study):
    outputs = [Path(study.folder, name) for name in ("scores.csv", "exhibits.h5", "provenance.json")]
    run_stage("summarise", study.summarise_spec(), [], outputs, study.options)
    return json.loads(outputs[-1].read_text())


def handed_over(folder, monkeypatch):
    """The study as a colleague has it, with nothing of ours but the archive and the data."""
    ours = Path.cwd()
    zipfile.ZipFile("results/tiny/study.zip").extractall(folder)
    shutil.copy("data.npz", folder)
    for file in ours.rglob("*.py"):
        file.unlink()
    monkeypatch.chdir(folder)
    study = Study(layers.load())
    study.check_methods()
    return study


def fill_of(study, name):
    return study.methods[name].estimator_class().impute(np.array(np.nan))


def jobs(study):
    """All that the scores rest on, but for where the files lie."""
    specs = [json.loads(spec) for spec in study.planned.values()]
    return [(spec["code"], spec.get("seed")) for spec in specs], study.settings


def test_a_colleague_repeats_the_study_and_compare_shows_their_edit(folder, tmp_path_factory, monkeypatch):
    write(
        {
            "mine/filler.py": FILL.format(module="helpers.levels"),
            "mine/helpers/levels.py": "LEVEL = 1\n",
            "scoring/__init__.py": "from .worst import worst\n",
            "scoring/worst.py": "def worst(truth, fill):\n    return abs(truth - fill).max()\n",
            "unrelated.py": "",
        }
    )
    np.save("holes.npy", np.eye(6, 5)[None])
    own = {"methods": {"fill": "mine/filler.py:Fill"}, "metrics": {"worst": "scoring.worst"}}
    experiments = {"imputation": IMPUTATION | {"methods": ["mean"], "splits": 1}}
    write_study(folder, masks={"holes": "holes.npy"}, experiments=experiments, **own)
    ours = Study(layers.load())
    provenance = summarise(ours)
    assert provenance["source"]["helpers/levels.py"] == "LEVEL = 1\n"
    assert provenance["digests"]["holes.npy"] == hashlib.sha256(Path("holes.npy").read_bytes()).hexdigest()

    theirs = handed_over(there := tmp_path_factory.mktemp("colleague"), monkeypatch)
    assert jobs(theirs) == jobs(ours) and fill_of(theirs, "fill") == 1
    assert not Path("unrelated.py").exists()
    assert f"numpy=={np.__version__}" in Path("constraints.txt").read_text()

    again = summarise(theirs)
    again["source"]["helpers/levels.py"] = "LEVEL = 2\n"
    Path("results/tiny/provenance.json").write_text(json.dumps(again))
    shown = changes(Results.load(folder / "results/tiny"), Results.load(there / "results/tiny"))
    assert "+LEVEL = 2" in shown and shown.endswith("and digests.") and "config.experiments" not in shown


def test_files_of_one_name_are_kept_apart_and_private_ones_private(folder, tmp_path_factory, monkeypatch):
    for level, name in enumerate("ab"):
        write({f"{name}/fill.py": FILL.format(module="level"), f"{name}/level.py": f"LEVEL = {level}\n"})
    Path("a/level.py").chmod(0o600)
    write_study(folder, ["a", "b"], methods={name: f"{name}/fill.py:Fill" for name in "ab"})
    summarise(Study(layers.load()))
    for name in ("study.zip", "provenance.json"):
        assert stat.S_IMODE(Path("results/tiny", name).stat().st_mode) == 0o600
    theirs = handed_over(tmp_path_factory.mktemp("colleague"), monkeypatch)
    assert [fill_of(theirs, name) for name in "ab"] == [0, 1]


def test_code_that_was_edited_during_the_run_is_not_recorded_as_its_source(folder):
    study = Study(layers.load())
    Path("probe.py").write_text("")
    with pytest.raises(UserError, match=r"probe\.py was edited during the run"):
        summarise(study)


@pytest.mark.parametrize("name", ["papers", "sensors", "fields"])
def test_a_shipped_study_resolves_to_itself(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(layers.load([layers.HOME / f"config/{name}.yaml"]))
    for place, file in study.portable["files"].items():
        shutil.copy(file["path"], place)
    Path("kronbench.yaml").write_text(yaml.safe_dump(study.portable["config"]))
    again = Study(layers.load())
    assert again.settings == study.settings and again.present == study.present
    for section in ("datasets", "methods"):
        entries = [{key: each.entry for key, each in getattr(x, section).items()} for x in (study, again)]
        assert entries[0] == entries[1]
