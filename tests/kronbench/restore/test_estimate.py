import numpy as np
import pytest

from kronbench.formats import Options, read_source
from kronbench.restore.estimate import estimate_of, lines
from kronbench.restore.gaps import find_gaps
from kronbench.restore.job import choose_filler
from kronbench.restore.request import Request
from kroncov.validation import HoldOut
from kroncov.validation.estimate import Estimate


def restored(path, options, request):
    """The fills, and the estimate of their error."""
    source = read_source(path, options)
    filler = choose_filler(source, find_gaps(source, request), request)
    return filler.fill(float).values, estimate_of(filler, [])


@pytest.mark.parametrize("model", ["bfcm", "adaptive"])
@pytest.mark.parametrize("pattern", ["scattered", "block"])
def test_the_estimate_is_near_the_true_error(save_arrays, pattern, model):
    rng = np.random.default_rng(0)
    rows, cols = (np.linalg.cholesky(0.9 ** np.abs(np.subtract.outer(*[np.arange(n)] * 2))) for n in (16, 14))
    truth = rows @ rng.normal(size=(60, 16, 14)) @ cols.T
    gaps = rng.random(truth.shape) < 0.05 * (pattern == "scattered")
    if pattern == "block":
        for gap, (top, left) in zip(gaps, rng.integers(10, size=(60, 2)), strict=True):
            gap[top : top + 4, left : left + 4] = True
    fills, estimate = restored(
        save_arrays("npy", x=np.where(gaps, np.nan, truth)), Options(), Request(model=model)
    )
    assert estimate.rmse["model"] == pytest.approx((fills - truth)[gaps].std(), rel=0.3)
    assert 0.8 < estimate.covered.mean() < 0.96


def test_the_mean_fill_is_each_channels_own(save_arrays):
    rng = np.random.default_rng(0)
    table = np.where(rng.random((200, 3)) < 0.1, np.nan, rng.normal([10, 1000, 60], size=(200, 3)))
    _, estimate = restored(
        save_arrays("npy", x=table), Options(shape=(200, 3)), Request(model="bfcm", scale="cols")
    )
    assert estimate.rmse["mean fill"] == pytest.approx(1, abs=0.2)


def test_a_baseline_lacks_only_its_own_fold_and_takes_angles_the_short_way():
    X = np.c_[np.arange(5.0) ** 2, [340, 350, 0, 10, 20]]
    places = np.array([[1, 0], [2, 0], [2, 1]])
    truth = X[tuple(places.T)]
    record = HoldOut(
        places,
        truth,
        np.array([1, 4, 359]),
        np.add(truth, [1, -1, 355]),
        np.add(truth, [2, 1, 365]),
        np.array([0, 1, 1]),
    )
    estimate = Estimate.of(record, X, [0], np.array([0, 360]))
    np.testing.assert_allclose(estimate.errors["linear interpolation"], [1, 1, 0], atol=1e-9)
    assert estimate.errors["model"].tolist() == [0, 0, -1] and estimate.covered.tolist() == [
        False,
        True,
        True,
    ]


def test_it_says_in_which_channels_a_baseline_wins_and_skips_those_with_too_few_entries():
    errors, counts = (
        {"model": [1, 3, 9], "mean fill": [5, 5, 5], "linear interpolation": [2, 2, 2]},
        [10, 10, 1],
    )
    places = np.repeat([[0, 0], [0, 1], [0, 2]], counts, axis=0)
    estimate = Estimate(
        places, {name: np.repeat(each, counts) for name, each in errors.items()}, np.ones(21, bool)
    )
    assert lines(estimate, 1, ["air", "damp", "rare"], pooled=False)[2:] == [
        "  damp: RMSE 3 (mean fill: 5; linear interpolation: 2); 90% intervals cover 100% of 10 entries",
        "The model did worse than linear interpolation in 1 of 2 channel(s): damp.",
    ]
