"""What a config selects."""

import json
from pathlib import Path

import pytest

from kronbench.config import layers
from kronbench.config.paths import HOME
from kronbench.config.study import Study
from kronbench.errors import UserError

SERIES = "datasets: {log: {path: x.npy, time_axis: 0}}\n"
CODE = "def hide(shape, rng, size=1): ...\ndef score(truth, fill): ...\ndef odd(a, b, c): ...\n"


def fits(study):
    return {tuple(fit.values()) for fit in study.fits}


def test_a_config_that_selects_nothing_runs_the_quickstart(study):
    found = fits(study("study: mine"))
    assert found == fits(Study(layers.load([layers.SHIPPED[-1]])))
    assert {("detection", "lfw_faces", "robust"), ("imputation", "simulated_sensors", "linear")} <= found
    assert not {method for _, dataset, method in found if dataset == "simulated_sensors"} & {"bfcm", "ppca"}


@pytest.mark.parametrize("name", ["linear", "kroneckerseries", "hampel", "robust", "kroneckerclassifier"])
def test_a_name_that_now_ships_is_still_the_users(study, name):
    found = study(f"methods: {{{name}: a.B}}\ndatasets: {{simulated_sensors: x.npy, aqi36: x.npy}}")
    assert {dataset for _, dataset, method in fits(found) if method == name} == {"simulated_sensors", "aqi36"}
    assert ("imputation", "simulated_sensors", "bfcm") in fits(found)
    assert found.methods[name].entry == {"class": "a.B"}
    assert found.datasets["aqi36"].entry == {"path": "x.npy"}


def test_only_the_experiments_that_are_named_run(study):
    found = fits(study("run: [detection]\ndatasets: {mine: x.npy}"))
    assert found == {
        ("detection", "mine", each) for each in ("median_filter", "hampel", "robust_pca", "robust")
    }


def test_a_series_has_its_own_lists_until_the_config_gives_some(study):
    settings = study(SERIES + "methods: {own: a.B}").settings["imputation", "log"]
    assert {"linear", "own"} <= set(settings["methods"]) and "outages" in settings["conditions"]
    settings = study(SERIES + "experiments: {imputation: {methods: [mean]}}").settings["imputation", "log"]
    assert settings["methods"] == ["mean"] and "outages" in settings["conditions"]


def test_a_protocols_masks_hold_until_a_later_config_names_others(study):
    def conditions(text):
        Path("mine.yaml").write_text(text)
        found = Study(layers.load([HOME / "config/sensors.yaml", Path("mine.yaml")]))
        return found.settings["imputation", "aqi36"]["conditions"]

    assert conditions("seed: 1") == ["withheld"]
    assert conditions("masks: {mine: outages}") == ["withheld", "mine"]
    assert conditions("experiments: {imputation: {conditions: [blackouts]}}") == ["blackouts"]


def test_own_masks_and_metrics_join_and_rerun_only_their_stages(study):
    Path("own.py").write_text(CODE)
    text = SERIES + "masks: {gone: 'own.py:hide', file: x.npy}\nmetrics: {mine: 'own.py:score'}\n"
    before, after, where = study(SERIES), study(text), {"experiment": "imputation", "dataset": "log"}
    settings = after.settings["imputation", "log"]
    assert settings["conditions"][-2:] == ["gone", "file"] and settings["metrics"][-1] == "mine"
    assert json.loads(after.experiment_spec("prepare", where))["settings"]["masks"]["file"]["path"] == "x.npy"

    after = study(SERIES + "metrics: {mine: 'own.py:score'}")
    assert after.fit_spec(where | {"method": "linear"}) == before.fit_spec(where | {"method": "linear"})
    for stage, same in (("prepare", True), ("evaluate", False)):
        assert (after.experiment_spec(stage, where) == before.experiment_spec(stage, where)) == same


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("metrics: {mae: 'own.py:score'}", "uses that name itself"),
        ("metrics: {m: 'own.py:scor'}", "metrics.m: .*Did you mean 'score'"),
        ("metrics: {m: 'own.py:odd'}", r"metrics.m: .*called with \(truth, fill\)"),
        ("metrics: {m: {function: 'own.py:score', better: up}}", "unknown value 'up'"),
        ("masks: {m: {function: 'own.py:hide', params: {sise: 2}}}", "masks.m: .*Did you mean 'size'"),
        ("masks: {m: {function: outages, params: {share: 20}}}", "a fraction"),
        ("masks: {m: outage}", "masks.m: .*Did you mean 'outages'"),
        ("masks: {m: gone.npy}", "masks.m: .*gone.npy"),
        ("masks: {m: {path: gone.npy}}", "masks.m: .*does not exist"),
        ("masks: {m: {label: Mine}}", "masks.m"),
        ("experiments: {imputation: {conditions: [blok]}}", "Did you mean 'block'"),
        ("experiments: {imputation: {metrics: [rsme]}}", "Did you mean 'rmse'"),
        ("datasets: {d: {path: x.npy, scored: x.npy}}", "truth"),
    ],
)
def test_a_mistake_in_a_mask_or_metric_is_named(study, text, message):
    Path("own.py").write_text(CODE)
    with pytest.raises(UserError, match=message):
        study(f"run: [imputation]\n{text}").check_methods()


@pytest.mark.parametrize("key", ["time: 0", "period: 24", "channel: station", "day_first: true"])
def test_whatever_is_read_as_a_series_gets_the_lists_of_one(study, key):
    assert (
        "linear"
        in study(f"datasets: {{log: {{path: x.npy, {key}}}}}").settings["imputation", "log"]["methods"]
    )


def test_what_is_listed_for_series_alone_joins_no_stack(study):
    found = study(
        "datasets: {log: {path: x.npy, time_axis: 0}, stack: x.npy}\n"
        "methods: {own: a.B}\nmasks: {gone: outages}\n"
        "experiments: {imputation: {for_series: {methods: [own], conditions: [gone]}}}"
    )
    assert {fit for fit in fits(found) if "own" in fit} == {("imputation", "log", "own")}
    assert "gone" not in found.settings["imputation", "stack"]["conditions"]


def test_a_metric_where_higher_is_better_must_say_so(study):
    def check(entry):
        text = "run: [imputation]\nexperiments: {imputation: {methods: [mean]}}\n"
        study(f"{text}metrics: {{m: {entry}}}").check_methods()

    with pytest.raises(UserError, match=r"metrics\.m: .*better: higher"):
        check("sklearn.metrics.r2_score")
    check("{function: sklearn.metrics.r2_score, better: higher}")
    check("sklearn.metrics.max_error")
    Path("signed.py").write_text("def bias(truth, fill): return (truth - fill).mean()")
    check("'signed.py:bias'")
