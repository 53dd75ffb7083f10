import numpy as np
import pytest
import xarray as xr
from scipy.integrate import quad
from scipy.stats import norm

from kronbench.experiments.base import Cell
from kronbench.experiments.uncertainty import gaussian_crps as crps
from kronbench.experiments.uncertainty import interval_scores, sample_crps


@pytest.mark.parametrize(("error", "std"), [(0.0, 1.0), (1.3, 0.4), (-2.0, 3.0)])
def test_crps_is_the_integral_that_defines_it(error, std):
    below = quad(lambda x: norm.cdf(x, scale=std) ** 2, -np.inf, error)[0]
    above = quad(lambda x: norm.sf(x, scale=std) ** 2, error, np.inf)[0]
    assert crps(np.array([error]), np.array([std])) == pytest.approx(below + above)


def test_crps_without_spread_is_the_absolute_error():
    assert crps(np.array([-2.0, 0.0, 1.0]), np.zeros(3)).mean() == pytest.approx(1.0)


@pytest.mark.parametrize("draws", [2, 8])
def test_crps_from_few_draws_has_no_bias(draws):
    errors = 1.3 + 2 * np.random.default_rng(0).normal(size=(draws, 200_000))
    assert sample_crps(errors).mean() == pytest.approx(crps(np.array(1.3), np.array(2.0)), rel=0.01)


SKEWED = """
class Mine:
    def fit(self, X): ...
    def impute(self, X):
        return np.nan_to_num(X)
    def sample_imputations(self, X, n_draws):
        return [np.nan_to_num(X, nan=3.0 * (k == 0)) for k in range(n_draws)]
"""


def test_a_method_that_only_draws_has_a_crps_with_an_interval(experiment, dataset, method, run):
    study = experiment("imputation", masks={"clouds": {"function": "made_clouds", "params": {"rng": 0}}})
    outcome = run(study, dataset(), method(SKEWED), Cell("clouds", 0))
    truth = outcome.hidden["answers"].values
    expected = np.mean(7 * abs(truth) + abs(truth - 3)) / 8 - 3 / 8
    assert outcome["crps_low"] < outcome["crps"] == pytest.approx(expected)
    for without in (method("mean"), method(SKEWED, error_bars=False)):
        assert "crps" not in run(study, dataset(), without, Cell("clouds", 0)).scores


def test_true_deviations_are_calibrated():
    rng = np.random.default_rng(0)
    std = rng.uniform(0.1, 5, 50_000)
    result = xr.Dataset({"fill": ("gap", np.zeros(len(std))), "std": ("gap", std)})
    scores = interval_scores(result, rng.normal(scale=std))
    assert len(scores) == 9
    for score in scores:
        assert score.value == pytest.approx(score.params.get("level", 0.9), abs=0.01)
