"""A user's method in several files."""

import pytest

from kronbench.methods import Method

MODEL = (
    "{imports}\nclass Mine:\n    answer = ANSWER\n    def fit(self, X): ...\n    def impute(self, X): ...\n"
)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("path", "imports", "home"),
    [
        ("model.py:Mine", "from helpers import ANSWER", ""),
        ("model.Mine", "from helpers import ANSWER", ""),
        ("lab/model.py:Mine", "from helpers import ANSWER", "lab/"),
        ("pack/model.py:Mine", "from .helpers import ANSWER", "pack/"),
        ("pack.model.Mine", "from pack.helpers import ANSWER", "pack/"),
    ],
)
def test_each_folder_gets_its_own_neighbours(path, imports, home, tmp_path):
    for answer in (1, 2):
        files = {f"{home}model.py": MODEL.format(imports=imports), f"{home}helpers.py": f"ANSWER = {answer}"}
        folder = write(tmp_path / f"é {answer}", files | {"pack/__init__.py": ""})
        assert Method.from_config("mine", {"class": path}, folder).build({}, (2, 2), 0).answer == answer


def test_a_file_beside_a_method_hides_no_library(tmp_path):
    files = {
        "model.py": MODEL.format(imports="from tabnanny import verbose as ANSWER"),
        "tabnanny.py": "verbose = 7",
    }
    assert (
        Method.from_config("mine", {"class": "model.py:Mine"}, write(tmp_path, files)).estimator_class.answer
        == 0
    )
