import numpy as np
import pytest
from scipy import stats

from kroncov.validation import Calibration


def test_it_recovers_a_known_deviation():
    rng = np.random.default_rng(0)
    traits, own, groups = rng.normal(size=(20_000, 3)), rng.uniform(1, 5, 20_000), np.arange(20_000) % 2
    true = own * np.exp(0.2 + traits @ [-0.25, 0.5, 0]) * np.array([1, 3])[groups]
    calibration = Calibration.fit(true * rng.normal(size=20_000), own, traits, groups, n_groups=3)
    np.testing.assert_allclose(calibration.slopes, [-0.25, 0.5, 0], atol=0.025)
    inside = np.abs(traits).max(axis=1) < 2
    np.testing.assert_allclose(calibration.deviations(own, traits, groups)[inside], true[inside], rtol=0.08)
    assert calibration.offsets[0] < calibration.offsets[2] < calibration.offsets[1]  # a group never held out


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_follow_heavy_tails(level):
    errors, ones = stats.t(3).rvs(50_000, random_state=0), np.ones((50_000, 1))
    calibration = Calibration.fit(errors, ones[:, 0], ones)
    half_width = calibration.half_width(level) * calibration.deviations(ones[0], ones[:1])
    assert half_width == pytest.approx(stats.t(3).ppf((1 + level) / 2), rel=0.05)


def test_a_handful_of_errors_cover_on_average_and_leave_a_tail():
    rng, ones, covered = np.random.default_rng(0), np.ones((8, 1)), []
    for _ in range(100):
        calibration = Calibration.fit(rng.normal(size=8), ones[:, 0], ones)
        covered.append(2 * stats.norm.cdf(1.645 * calibration.deviations(ones[0], ones[:1])) - 1)
    assert 0.86 < np.mean(covered) < 0.94
    assert calibration.half_width(0.999) > calibration.half_width(0.99) > calibration.half_width(0.9)


def test_traits_count_only_within_the_range_that_was_held_out():
    traits = np.linspace(0, 1, 1000)[:, None]
    calibration = Calibration.fit(np.exp(3 * traits[:, 0]), np.ones(1000), traits)
    at_the_end, far_beyond = calibration.deviations(np.ones(2), np.array([[1.0], [50.0]]))
    assert at_the_end == far_beyond


def test_without_errors_it_changes_nothing():
    calibration = Calibration(**vars(Calibration.fit(np.zeros(0), np.zeros(0), np.zeros((0, 2)))))
    assert calibration.deviations(np.array([2.0]), np.array([[3.0, 4.0]])) == 2
    np.testing.assert_allclose(calibration.error_at(np.array([-5, 0.3, 2.5])), [-5, 0.3, 2.5])
