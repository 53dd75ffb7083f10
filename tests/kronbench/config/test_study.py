"""A job's spec changes when its result can, and only then."""

import os
import re
from inspect import signature
from pathlib import Path

import pytest

from kronbench import read_matrices, read_series
from kronbench.config import resources
from kronbench.config.paths import PACKAGE, slug
from kronbench.config.sources import reached_from
from kronbench.errors import UserError


def changed_fits(before, after):
    return {
        (fit["experiment"], fit["method"])
        for fit in after.fits
        if fit in before.fits and before.fit_spec(fit) != after.fit_spec(fit)
    }


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        ("methods: {glram: {params: {max_iter: 3}}}", {("recognition", "glram")}),
        ("methods: {bfcm: {experiments: {structure: {params: {rho: 1}}}}}", {("structure", "bfcm")}),
        ("methods: {bfcm: {label: Mine}}", set()),
        ("methods: {more: sklearn.impute.SimpleImputer}", set()),
        ("experiments: {imputation: {methods: [bfcm, mean]}}", set()),
        ("{scheduler: slurm, time_limit: 5, retry: true, cluster: {jobs: 2}}", set()),
    ],
)
def test_an_edit_of_the_config_changes_only_its_own_fits(study, edit, changed):
    assert changed_fits(study(), study(edit)) == changed


def test_installing_what_a_method_requires_changes_its_fits(study, tmp_path, monkeypatch):
    waiting = study("methods: {glram: {requires: not_yet_here}}")
    fit = next(fit for fit in waiting.fits if fit["method"] == "glram")
    before = waiting.fit_spec(fit)
    (tmp_path / "not_yet_here.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert waiting.fit_spec(fit) != before


def test_every_option_of_the_readers_is_a_key_of_a_data_set(study):
    options = {*signature(read_matrices).parameters, *signature(read_series).parameters} - {"path"}
    with pytest.raises(UserError) as refusal:
        study("datasets: {x: {path: x.npy, zzz: 1}}")
    assert options <= set(re.findall(r"\w+", str(refusal.value)))


def test_a_file_that_exits_when_it_is_imported_is_named(study, tmp_path):
    (tmp_path / "script.py").write_text("raise SystemExit(2)")
    with pytest.raises(UserError, match=r"methods\.mine: script\.py ends the program"):
        study("methods: {mine: 'script.py:Mine'}").check_methods()


def test_a_fit_depends_on_its_own_model_and_on_no_plot():
    reached = reached_from("kronbench.stages.fit") | reached_from("kroncov.GLRAM")
    assert {file.name for file in reached} >= {"glram.py", "base.py"}
    assert not any("bfcm" in file.parts or file.is_relative_to(PACKAGE / "report") for file in reached)
    assert any(file.parent.name == "glasso" for file in reached_from("kroncov.BFCM"))


def test_an_edit_inside_a_folder_of_data_is_noticed(study):
    Path("images/a").mkdir(parents=True)
    Path("images/a/1.png").touch()
    before = study("datasets: {mine: images}").normalise_spec({"dataset": "mine"})
    os.utime("images/a/1.png", (1, 1))
    assert study("datasets: {mine: images}").normalise_spec({"dataset": "mine"}) != before


def test_names_that_differ_get_safe_file_names_that_differ():
    names = ["a_b", "A_b", "a b", "a/b", "../a", "é", "ü", "", "x" * 300]
    slugs = [slug(name) for name in names]
    assert slugs[0] == "a_b" and len({each.lower() for each in slugs}) == len(names)
    assert all(each.replace("-", "_").isidentifier() and each.isascii() and len(each) < 80 for each in slugs)


@pytest.mark.parametrize("estimate", [resources.memory(10), resources.minutes(30, 2)])
def test_a_job_asks_for_more_with_its_input_and_on_retry(tmp_path, estimate):
    small, large = tmp_path / "small", tmp_path / "large"
    small.touch()
    large.write_bytes(bytes(3_000_000))
    first = estimate({}, [small], 1, 1)
    assert estimate({}, [large], 1, 1) > first
    assert estimate({}, [small], 1, 2) == 2 * first
