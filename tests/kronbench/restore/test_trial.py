import numpy as np
import pandas as pd
import pytest

from kronbench.formats import Options, read_source
from kronbench.restore.baselines import interpolated
from kronbench.restore.gaps import find_gaps, run_lengths
from kronbench.restore.job import choose_filler
from kronbench.restore.request import Request
from kronbench.restore.trial import Trial, hold_out, try_on
from kroncov import BFCM


def held_in(path, options):
    source = read_source(path, options)
    gaps = find_gaps(source, Request())
    return hold_out(choose_filler(source, gaps, Request()), gaps.damaged, gaps.wanted, 0)


@pytest.mark.parametrize("failed", [1, 3])
def test_a_long_outage_is_tried_as_an_outage_and_not_by_the_short_gaps_beside_it(save_arrays, failed):
    table = np.random.default_rng(0).normal(size=(1000, 3))
    table[300:700, :failed] = table[5::100, :failed] = np.nan
    held = held_in(save_arrays("npy", x=table), Options(time_axis=("0",)))[:, :failed]
    assert np.mean(run_lengths(held)[held] > 50) > 0.9
    assert held.all(axis=1).sum() > 50


def test_many_outages_are_tried_at_their_whole_length(save_arrays):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(100, 40))
    table[rng.integers(75, size=40) + np.arange(25)[:, None], np.arange(40)] = np.nan
    held = held_in(save_arrays("npy", x=table), Options(time_axis=("0",)))
    assert np.median(run_lengths(held)[held]) == 25


def test_a_large_hole_is_tried_as_a_hole_and_not_by_the_dead_pixels_beside_it(save_arrays):
    picture = np.random.default_rng(0).normal(size=(1, 40, 40))
    picture[0, 5:25, 5:25] = picture[0, 35, ::4] = np.nan
    held = held_in(save_arrays("npy", x=picture), Options())[0]
    assert np.sum(held[1:, 1:] & held[:-1, :-1]) > 0.7 * held.sum() > 50


def test_a_channel_with_one_gap_is_tried_enough_beside_one_with_many(save_arrays):
    table = np.random.default_rng(0).normal(size=(4000, 2))
    table[500:850, 0] = table[9, 1] = np.nan
    assert held_in(save_arrays("npy", x=table), Options(time_axis=("0",))).sum(axis=0).min() >= 30


def trial_of(path, options, request):
    source = read_source(path, options)
    gaps = find_gaps(source, request)
    filler = choose_filler(source, gaps, request)
    return try_on(hold_out(filler, gaps.damaged, gaps.wanted, 0), filler, gaps.damaged, list)


@pytest.mark.parametrize("pattern", ["scattered", "block"])
def test_the_estimate_is_near_the_true_error(save_arrays, pattern):
    rng = np.random.default_rng(0)
    rows, cols = (np.linalg.cholesky(0.9 ** np.abs(np.subtract.outer(*[np.arange(n)] * 2))) for n in (16, 14))
    truth = rows @ rng.normal(size=(60, 16, 14)) @ cols.T
    gaps = rng.random(truth.shape) < 0.05 * (pattern == "scattered")
    if pattern == "block":
        for gap, (top, left) in zip(gaps, rng.integers(10, size=(60, 2)), strict=True):
            gap[top : top + 4, left : left + 4] = True
    damaged = np.where(gaps, np.nan, truth)
    errors = (BFCM().fit(damaged).impute(damaged) - truth)[gaps]
    trial = trial_of(save_arrays("npy", x=damaged), Options(), Request(model="bfcm"))
    assert trial.rmse()["model"] == pytest.approx(errors.std(), rel=0.3)
    assert 0.8 < trial.covered.mean() < 0.96


def test_the_mean_fill_is_each_channels_own(save_arrays):
    rng = np.random.default_rng(0)
    table = np.where(rng.random((200, 3)) < 0.1, np.nan, rng.normal([10, 1000, 60], size=(200, 3)))
    trial = trial_of(
        save_arrays("npy", x=table), Options(shape=(200, 3)), Request(model="bfcm", scale="cols")
    )
    assert trial.rmse()["mean fill"] == pytest.approx(1, abs=0.2)


def test_linear_interpolation_is_that_of_pandas(smooth, gaps):
    table = np.where(gaps, np.nan, smooth).reshape(12, -1)
    np.testing.assert_allclose(
        interpolated(table, 0), pd.DataFrame(table).interpolate(limit_direction="both")
    )


def test_it_says_in_which_channels_a_baseline_wins():
    errors = {"model": [1, 3], "mean fill": [5, 5], "linear interpolation": [2, 2]}
    trial = Trial(
        (np.arange(2),) * 2, {name: np.array(each) for name, each in errors.items()}, np.ones(2, bool)
    )
    assert trial.lines(1, ["air", "damp"], pooled=False)[2:] == [
        "  damp: RMSE 3 (mean fill: 5; linear interpolation: 2); 90% intervals cover 100% of 1 entries",
        "The model did worse than linear interpolation in 1 of 2 channel(s): damp.",
    ]
