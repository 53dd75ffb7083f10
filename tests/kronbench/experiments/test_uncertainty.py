import numpy as np
import pytest
import xarray as xr
from scipy.integrate import quad
from scipy.stats import norm

from kronbench.experiments.uncertainty import crps, interval_scores


@pytest.mark.parametrize(("error", "std"), [(0.0, 1.0), (1.3, 0.4), (-2.0, 3.0)])
def test_crps_is_the_integral_that_defines_it(error, std):
    below = quad(lambda x: norm.cdf(x, scale=std) ** 2, -np.inf, error)[0]
    above = quad(lambda x: norm.sf(x, scale=std) ** 2, error, np.inf)[0]
    assert crps(np.array([error]), np.array([std])) == pytest.approx(below + above)


def test_crps_without_spread_is_the_absolute_error():
    assert crps(np.array([-2.0, 0.0, 1.0]), np.zeros(3)) == pytest.approx(1.0)


def test_true_deviations_are_calibrated():
    rng = np.random.default_rng(0)
    std = rng.uniform(0.1, 5, 50_000)
    result = xr.Dataset({"fill": ("gap", np.zeros(len(std))), "std": ("gap", std)})
    scores = interval_scores(result, rng.normal(scale=std))
    assert len(scores) == 10
    for score in scores:
        if score.metric != "crps":
            assert score.value == pytest.approx(score.params.get("level", 0.9), abs=0.01)
