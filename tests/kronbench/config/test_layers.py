import re
from pathlib import Path

import pytest
import yaml

from kronbench.cli.init import TEMPLATE
from kronbench.config import layers
from kronbench.config.paths import HOME
from kronbench.config.study import Study
from kronbench.errors import UserError

CONFIG = "study: été\ndatasets:\n  mine: x.npy\nexperiments:\n  imputation:\n    share: 2e-1\n"


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.replace("\n", "\r\n"),
        CONFIG.replace("\n", "\r"),
        CONFIG.replace("\n", "  \n\n"),
        f"# My study\n---\n{CONFIG}methods:\n".rstrip(),
    ],
)
def test_the_way_a_config_is_saved_changes_nothing(study, saved):
    values = study(saved).values
    assert values == study(CONFIG).values
    assert (values["study"], values["experiments"]["imputation"]["share"]) == ("été", 0.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONFIG.encode("utf-16"), "Save it as UTF-8"),
        (CONFIG.encode("cp1252"), "Save it as UTF-8"),
        (f"My study\n{CONFIG}", "line 2.*a comment or title starts with #"),
        (CONFIG.replace("  ", "\t"), "line 3.*indented with spaces"),
        (CONFIG + "study: again", "line 7: 'study' is given twice"),
        ("", "holds no `key: value` lines"),
        ("sede: 1", "unknown key 'sede'. Did you mean 'seed'"),
        ("seed: 1;", "seed: expected a whole number"),
        ("study: ../up", "study: expected a folder name"),
        ("run: imputation", "run: expected a list"),
        ("run: [imputaton]", "Did you mean 'imputation'"),
        ("scheduler: host:8786", "tcp://HOST:PORT"),
        ("cluster: {walltime: 4:00:00}", "a time in quotes"),
        ("datasets: [digits]", r"list them under experiments.<experiment>.datasets"),
        ("datasets: {mine: y.npy}", "y.npy does not exist"),
        ("datasets: {mine: {pth: x.npy}}", "Did you mean 'path'"),
        ("datasets: {mine: {path: ../x, url: 'http://127.0.0.1/x', sha256: a}}", "a place inside data/"),
        ("experiments: {imputation: {methods: [bfmc]}}", "Did you mean 'bfcm'"),
        ("experiments: {imputation: {methods: []}}", "take it off `run`"),
        ("experiments: {imputation: {share: 10}}", "experiments.imputation.share: 10"),
        ("methods: {mine: {class: a.B, grid: {k: 3}}}", "methods.mine.grid.k: expected a list"),
    ],
)
def test_a_mistake_is_named(study, text, message):
    with pytest.raises(UserError, match=message):
        study(text)


def test_own_data_replaces_the_quickstarts_and_own_methods_join_its(study):
    shipped = study().experiments
    text = "datasets: {mine: x.npy}\nmethods: {own: a.B}\nexperiments: {structure: {datasets: [digits]}}"
    experiments = study(text).experiments
    assert experiments["imputation"]["datasets"] == ["mine"]
    assert experiments["structure"]["datasets"] == ["digits", "mine"]
    assert experiments["recognition"]["methods"] == [*shipped["recognition"]["methods"], "own"]


def test_what_an_experiment_lists_joins_no_other(study):
    experiments = study("datasets: {mine: x.npy}\nexperiments: {imputation: {datasets: [mine]}}").experiments
    assert [name for name, each in experiments.items() if "mine" in each["datasets"]] == ["imputation"]


def test_the_command_line_wins_and_its_numbers_are_numbers(study):
    found = study("study: a", study=2024, experiments={"imputation": {"splits": "7"}}, retry="true")
    assert found.folder == "results/2024" and found.options["retry"] is True
    assert found.experiments["imputation"]["splits"] == 7


def test_paths_are_relative_to_their_config(study):
    Path("elsewhere").mkdir()
    Path("elsewhere/x.npy").touch()
    Path("elsewhere/my.yaml").write_text("datasets: {mine: x.npy}")
    assert Study(layers.load([Path("elsewhere/my.yaml")])).datasets["mine"].path == Path("elsewhere/x.npy")


def test_the_template_is_a_shorter_quickstart_and_its_examples_are_valid(study):
    shorter = {"conditions": ["random", "fixed", "block"], "missing_shares": [], "sample_counts": []}
    template = study(TEMPLATE).experiments
    assert template.items() <= study(experiments={"imputation": shorter}).experiments.items()
    Path("kronbench.yaml").write_text(re.sub(r"(?m)^( *)# (?= *\w+:( |$))", r"\1", TEMPLATE))
    experiments = layers.load().values["experiments"]
    assert experiments["imputation"]["datasets"] == ["my_images", "my_photos", "my_table"]
    assert experiments["structure"]["datasets"] == ["my_photos", "my_table"]


def test_the_papers_study_leaves_out_what_it_cannot_download(study):
    papers = Study(layers.load([HOME / "config/papers.yaml"]))
    assert {name for name, each in papers.datasets.items() if each.absent} == {"ar", "wind"}
    assert all(download["url"] for download in papers.downloads.values())


def keys_of(schema):
    for key, part in schema.items() if isinstance(schema, dict) else ():
        if key == "properties":
            yield from part
        yield from keys_of(part)


def test_the_docs_have_every_key():
    pages = ["config/README.md", "docs/experiments.md", "docs/methods.md", "docs/masks-and-metrics.md"]
    pages += ["docs/covariance.md"]
    text = "".join((HOME / page).read_text(encoding="utf-8") for page in pages)
    for file in (HOME / "workflow/schemas").iterdir():
        keys = set(keys_of(yaml.safe_load(file.read_text())))
        assert keys and not {key for key in keys if not re.search(rf"[`.]{key}[`.]", text)}
