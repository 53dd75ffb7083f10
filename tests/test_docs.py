"""The docs' examples run, and their links lead somewhere."""

import re
import subprocess
import sys

import numpy as np
import pytest
from studies import ROOT

import kronbench
import kroncov
from kronbench.config import layers
from kronbench.config.study import Study

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("[bc]*/README.md")]


def example(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_the_library_example_fills_its_hole():
    names = {}
    exec(example("README.md", "python"), names)
    hole = np.isnan(names["X"])
    truth = np.random.default_rng(0).normal(size=hole.shape).cumsum(axis=1).cumsum(axis=2)
    assert np.mean((names["filled"] - truth)[hole] ** 2) < 0.05 * truth[hole].var()
    np.testing.assert_array_equal(names["std"] > 0, hole)


@pytest.mark.parametrize(
    ("page", "claim"),
    [
        ("models", "colours.shape == (3, 3) and (low <= filled).all()"),
        ("adaptive", "low.min() >= 0"),
        ("robust", "bad[3, 10, 8] and abs(X - repaired)[3, 10, 8] > 12"),
        ("statistics", "aic < bic and pvalue < 0.01 and round(accuracy, 2) == 0.89"),
        ("saved-models", "model.shape_ == (8, 6)"),
    ],
)
def test_the_examples_of_the_models_do_what_they_say(page, claim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8"), {}
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert eval(claim, names)


def test_the_lasso_example_finds_a_sparse_graph():
    names = {}
    exec(example("docs/glasso.md", "python"), names)
    assert names["fit"].converged and 0 < len(names["edges"]) < 50 * 49 / 4


def test_the_config_example_joins_the_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faces").mkdir()
    (tmp_path / "kronbench.yaml").write_text(example("README.md", "yaml"))
    study = Study(layers.load())
    study.check_methods()
    assert {"experiment": "imputation", "dataset": "my_faces", "method": "my_knn"} in study.fits


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_has_its_target(page):
    for path, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_api_reference_describes_every_export(tmp_path):
    pytest.importorskip("sphinx")
    build = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", ROOT / "docs/api", tmp_path]
    subprocess.run(build, check=True)
    for package in (kroncov, kronbench):
        page = (tmp_path / f"{package.__name__}.html").read_text(encoding="utf-8")
        for name in package.__all__:
            assert f'id="{package.__name__}.{name}"' in page and getattr(package, name).__doc__
