import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kronbench.data.damage import DAMAGE
from kronbench.data.normalise import normalise
from kronbench.experiments.base import Cell
from kronbench.methods.filters import RobustPCA

# It knows that clean entries are below 500, and mends `part` of what is wrong.
ORACLE = """
class Mine:
    def __init__(self, sign=1, part=1.0):
        self.sign, self.part = sign, part
    def fit(self, X): ...
    def outlier_scores(self, X):
        return self.sign * np.abs(X - np.nanmedian(X, axis=0))
    def repair(self, X):
        return X + self.part * (np.nanmedian(X, axis=0) - X)
"""


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_changes_about_its_share_and_leaves_gaps(kind):
    clean = np.random.default_rng(0).normal(size=(40, 10, 10) if kind == "hot" else (2000, 6))
    clean[::9] = np.nan
    damaged, bad = DAMAGE[kind](clean, 0.05, np.random.default_rng(1))
    assert_array_equal(bad, np.isfinite(clean) & (damaged != clean))
    assert_array_equal(np.isnan(damaged), np.isnan(clean))
    assert bad.mean() == pytest.approx(0.05 * 8 / 9, rel=0.15)
    if kind == "stuck":
        assert (np.nan_to_num(np.diff(damaged, axis=0))[bad[1:]] == 0).all()


def test_the_scores_describe_the_ranking_and_the_repair(experiment, dataset, method, run):
    data = dataset(classes=1, each=30, spread=0)
    tuned = method(ORACLE, grid={"sign": [-1, 1]}, params={"part": 0.5})
    outcome = run(experiment("detection", share=0.05), data, tuned, Cell("spikes", 0))
    assert outcome.scores["average_precision"][0].params == {"chosen": {"sign": 1}}
    assert_allclose(
        [outcome[each] for each in ("average_precision", "repair_mse", "false_alarms")], [1, 0.25, 0]
    )
    assert set(outcome.given) == {"matrices", "period", "any_bad", "standardised"}


@pytest.mark.parametrize("name", ["median_filter", "hampel", "robust_pca"])
@pytest.mark.parametrize("data", [{"builtin": "lfw_faces"}, {"builtin": "simulated_sensors", "period": 24}])
def test_each_rival_finds_spikes_far_above_chance(name, data, experiment, method, run):
    outcome = run(experiment("detection", samples=6), normalise(**data), method(name), Cell("spikes", 0))
    assert outcome["average_precision"] > 0.5 and outcome["repair_mse"] < 0.7


@pytest.mark.parametrize(
    ("name", "data", "condition"),
    [
        ("robust", {"builtin": "lfw_faces"}, "spikes"),
        ("robust", {"builtin": "lfw_faces"}, "hot"),
        ("robust_series", {"builtin": "simulated_sensors", "period": 24}, "stuck"),
    ],
)
def test_robust_finds_and_repairs_with_no_help(name, data, condition, experiment, method, run):
    ours = method(name)
    assert not ours.grid and not ours.takes("contamination")
    small = normalise(**data).isel(time=slice(240), channel=slice(5), missing_dims="ignore")
    outcome = run(experiment("detection", share=0.02), small, ours, Cell(condition, 0))
    assert outcome["average_precision"] > 0.7 and outcome["repair_mse"] < 0.7
    assert outcome["false_alarms"] < 0.005


def test_robust_pca_recovers_a_matrix_of_low_rank():
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 50))
    spikes = 10 * (rng.random(clean.shape) < 0.03)
    assert_allclose(RobustPCA((5, 10), contamination=0.05).repair(clean + spikes), clean, atol=0.01)


def test_a_method_that_only_fills_is_skipped(experiment, method):
    assert "outlier_scores" in experiment("detection").unsuited_method(method("mean"))


def test_a_channel_of_large_numbers_hides_no_false_alarm_in_another(experiment, method, run):
    alarms = []
    for unit in (1, 1e9):
        data = normalise(builtin="simulated_sensors", period=24).isel(time=slice(200))
        data["matrices"][:, 0] *= unit
        alarms.append(run(experiment("detection"), data, method(ORACLE), Cell("spikes", 0))["false_alarms"])
    assert alarms[0] > 0.9 and alarms[1] == pytest.approx(alarms[0])


@pytest.mark.parametrize(
    ("name", "data"),
    [("robust", {"builtin": "lfw_faces"}), ("robust_series", {"builtin": "simulated_sensors", "period": 24})],
)
def test_erasing_real_events_costs_a_method_its_scores(name, data, experiment, method, run):
    small = normalise(**data).isel(time=slice(360), channel=slice(5), missing_dims="ignore")
    eraser, ours = (
        run(experiment("detection"), small, each, Cell("events", 0)) for each in map(method, [ORACLE, name])
    )
    assert set(ours.given) == {"matrices", "period", "any_bad", "standardised"}
    assert eraser["events_erased"] > 0.4 and eraser["average_precision"] < 0.5 and eraser["repair_mse"] > 1
    assert ours["events_erased"] < 0.02 and ours["repair_mse"] < 0.7
