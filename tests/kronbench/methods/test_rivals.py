import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal
from studies import ROOT

from kronbench.data.simulated import sensors
from kronbench.methods.chained import ChainedRegressions
from kronbench.methods.drivers import BoostedTrees, MarginalDistributionSampling
from kronbench.methods.low_rank import LRTCTNN, SoftImpute, shrink
from kronbench.methods.series import Linear, SeasonalMean

SHIPPED = yaml.safe_load((ROOT / "config/methods.yaml").read_text(encoding="utf-8"))["methods"]


def holed(table, share=0.2):
    return np.where(np.random.default_rng(0).random(table.shape) < share, np.nan, table)


@pytest.mark.parametrize("shape", [(6, 40), (40, 6)])
@pytest.mark.parametrize("spared", [0, 2])
def test_shrinking_agrees_with_the_svd(shape, spared):
    matrix = np.random.default_rng(0).normal(size=shape)
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    threshold = values[-2]
    values[spared:] = np.maximum(values[spared:] - threshold, 0)
    assert_allclose(shrink(matrix, threshold, spared), left * values @ right, atol=1e-9)


def test_softimpute_ends_at_its_fixed_point():
    rng = np.random.default_rng(0)
    table = holed(rng.normal(size=(80, 3)) @ rng.normal(size=(3, 12)))
    table -= np.nanmean(table, axis=0)
    filled = SoftImpute(0.05, standardise=False, tol=1e-9, max_iter=5000).fit(table).impute(table)
    again = shrink(filled, 0.05 * np.linalg.norm(np.nan_to_num(table), 2))
    assert_allclose(again[np.isnan(table)], filled[np.isnan(table)], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_lrtc_recovers_a_tensor_of_low_rank_in_any_unit(unit):
    rng = np.random.default_rng(0)
    table = (
        unit
        * np.einsum("ar,br,cr->abc", *(rng.random((side, 2)) for side in (15, 12, 10))).reshape(-1, 10)[:-5]
    )
    model = LRTCTNN(12, truncation=0.15, start=0.3, tol=1e-6, max_iter=200).fit(table)
    assert_allclose(model.impute(holed(table)), table, atol=0.01 * unit)


def test_lrtc_may_fold_by_a_few_steps_in_place_of_the_period():
    table = sensors()[:100]
    assert [LRTCTNN(24, fold=fold).fit(table).period_ for fold in (None, 4)] == [24, 4]


def test_the_seasonal_mean_follows_the_phase_and_with_a_reach_the_drift():
    steps = np.arange(400.0)
    table = np.c_[np.sin(2 * np.pi * steps / 10), steps // 10]
    gappy = table.copy()
    gappy[103:108] = np.nan
    assert_allclose(SeasonalMean(10).fit(gappy).impute(gappy)[:, 0], table[:, 0], atol=1e-9)
    assert_allclose(SeasonalMean(10, reach=1).fit(gappy).impute(gappy), table, atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        Linear(),
        ChainedRegressions(2),
        BoostedTrees(),
        MarginalDistributionSampling([2, 3, 4]),
        SeasonalMean(24, 1),
        SoftImpute(),
        LRTCTNN(start=0.3, standardise=True),
    ],
)
def test_an_empty_and_a_constant_channel_are_filled_and_readings_kept(model):
    table = holed(sensors()[:100])
    table[:, 0], table[:, 1] = np.nan, table[:, 1] * 0 + 5
    filled = model.fit(table).impute(table)
    assert np.isfinite(filled).all()
    assert_array_equal(filled[np.isfinite(table)], table[np.isfinite(table)])


def tower(days=30):
    """A flux that follows light and warmth in a product, a twin that fails with it, and the weather."""
    rng, steps = np.random.default_rng(0), np.arange(48 * days)
    light = 800 * np.sin(2 * np.pi * steps / 48).clip(0) * rng.uniform(0.3, 1, days).repeat(48)
    warmth = 10 + rng.normal(size=days).repeat(48)
    flux = warmth * light / (light + 200) + 0.1 * rng.normal(size=len(steps))
    truth = np.c_[flux, flux, light, np.full(len(steps), 5.0), warmth]
    damaged = truth.copy()
    damaged[500:700, :2] = np.nan
    return truth, damaged


@pytest.mark.parametrize("model", [MarginalDistributionSampling([2, 3, 4]), BoostedTrees(48)])
def test_a_flux_is_filled_from_the_weather(model):
    truth, damaged = tower()
    assert np.std((model.fit(damaged).impute(damaged) - truth)[500:700, 0]) < 0.15 * truth[:, 0].std()


def test_mds_looks_up_like_weather_and_without_any_the_same_hour():
    _, table = tower()
    table[560, 2:], step = np.nan, 540
    filled, std = MarginalDistributionSampling([2, 3, 4]).impute(table, return_std=True)
    near = table[step - 335 : step + 336]
    alike = near[(abs(near[:, 2:] - table[step, 2:]) < [50, 5, 2.5]).all(axis=1), 0]
    assert_allclose([filled[step, 0], std[step, 0]], [np.nanmean(alike), np.nanstd(alike, ddof=1)])
    assert filled[560, 0] == pytest.approx(table[462:467, 0].mean())
    assert filled[560, 4] == pytest.approx(table[[558, 559, 561, 562], 4].mean())
