"""No model fails in silence: its answer is sound, or it says why not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kroncov import (
    BFCM,
    PCA,
    PPCA,
    PSOPCA,
    AdaptiveKronecker,
    KroneckerCovariance,
    MatrixGP,
    Rescaled,
    TwoDPPCA,
)
from kroncov.trust import TrustWarning

pytestmark = pytest.mark.filterwarnings("error")


def scores(model, X, gaps):
    """The squared error over that of the median, and the coverage of the 90% intervals."""
    gappy = np.where(gaps, np.nan, X)
    error = np.mean((model.fit(gappy).impute(gappy) - X)[gaps] ** 2)
    low, high = model.impute_interval(gappy)
    return error / np.mean((np.nanmedian(gappy) - X[gaps]) ** 2), np.mean(((low <= X) & (high >= X))[gaps])


def random_mask(shape, rng):
    kind, share = rng.integers(3), rng.uniform(0.1, 0.5)
    if kind == 0:
        return rng.random(shape) < share
    if kind == 1:  # the same in every sample
        return np.broadcast_to(rng.random(shape[1:]) < share / 2, shape)
    runs = (rng.random((shape[0], -(-shape[1] // 3), *shape[2:])) < share).repeat(3, axis=1)
    return runs[:, : shape[1]]


@pytest.mark.parametrize("seed", range(14))
def test_any_shape_scale_and_mask_is_filled_well_and_covered(seed, field):
    rng = np.random.default_rng(seed)
    sides = [int(rng.integers(20, 120)), *rng.integers(1, 9, size=rng.integers(1, 3))]
    shape = (max(round(rng.integers(2500, 6000) / np.prod(sides)), 1), *sides)
    X = (field(shape, rng) + rng.normal(scale=10)) * 10 ** rng.uniform(-8, 8)
    gaps = random_mask(shape, rng)
    (plain, covered), (adapted, also_covered) = (scores(M(), X, gaps) for M in (BFCM, AdaptiveKronecker))
    assert plain < 1.1 and covered > 0.75
    assert adapted < min(1.1 * plain, 0.7) and also_covered > 0.8


@pytest.mark.parametrize("shape", [(12, 8, 100), (1, 120, 12), (30, 1, 30), (1, 30, 30)])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_bfcms_intervals_hold_where_an_axis_is_long(shape, correlation, field):
    rng = np.random.default_rng(0)
    X = field(shape, rng, correlation)
    error, covered = scores(model := BFCM(), X, rng.random(shape) < 0.2)
    assert error < 1.1 and covered > 0.8 and model.sample(50).var() < 1.3 * X.var()


def test_a_prior_that_is_given_is_obeyed_and_the_papers_is_doubted(field):
    rng = np.random.default_rng(0)
    X, gaps = field((12, 8, 100), rng), rng.random((12, 8, 100)) < 0.2
    assert scores(BFCM(tau0=1.0), X, gaps)[1] < 0.5
    with pytest.warns(TrustWarning, match="too long for so few samples"):
        assert scores(BFCM(inference="map", tol=1e-2), X, gaps)[1] < 0.5


def test_bfcm_sends_a_single_series_to_a_model_that_uses_its_order(field):
    with pytest.warns(TrustWarning, match="AdaptiveKronecker") as caught:
        BFCM().fit(field((1, 60, 1), np.random.default_rng(0)))
    assert len(caught) == 1 and caught[0].filename == __file__


@pytest.mark.parametrize("model", [TwoDPPCA, PSOPCA, PPCA])
@pytest.mark.parametrize(
    ("count", "cause"), [(4, "mean rests on only"), (30, "row is missing in every sample")]
)
def test_a_model_with_a_sample_mean_names_what_it_cannot_do(model, count, cause, field):
    rng = np.random.default_rng(0)
    X = field((count, 9, 8), rng)
    X[rng.random(X.shape) < 0.1] = X[:, 2 : 2 + (count > 4)] = np.nan
    with pytest.warns(TrustWarning, match=f"{cause}.*AdaptiveKronecker") as caught:
        model(1).fit(X).impute_interval(X)
    assert len(caught) == 1


@pytest.mark.parametrize("model", [BFCM, KroneckerCovariance])
@pytest.mark.parametrize("hole", [np.s_[:, 2], np.s_[:, 2, 3]])
def test_intervals_and_draws_allow_for_a_mean_that_no_sample_shows(model, hole, field):
    rng = np.random.default_rng(0)
    X, gaps = 0.01 * rng.normal(size=(12, 9, 8)) + field((1, 9, 8), rng), np.zeros((12, 9, 8), bool)
    gaps[hole] = True
    model = model()
    assert scores(model, X, gaps)[1] > 0.8
    gappy = np.where(gaps, np.nan, X)
    std, draws = model.impute(gappy, return_std=True)[1], model.sample_imputations(gappy, 300)
    assert_allclose(draws.std(axis=0), std, rtol=0.2, atol=1e-9)
    assert not hasattr(model.fit(np.where(gaps, np.nan, field(X.shape, rng))), "mean_variance_")


@pytest.mark.parametrize(("hole", "levels"), [(np.s_[:, 2], (0, 100)), (np.s_[:, 2, 3], (100, 100))])
def test_levels_of_lines_that_the_samples_show_widen_no_interval(hole, levels):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 9, 8)) + levels[0] * rng.normal(size=(9, 1)) + levels[1] * rng.normal(size=8)
    X[hole] = np.nan
    assert BFCM().fit(X).impute(X, return_std=True)[1].max() < 3


def test_a_fit_for_features_is_doubted_only_when_it_is_asked_for_intervals(field):
    X = field((4, 9, 8), np.random.default_rng(0))
    model = TwoDPPCA().fit(X)
    with pytest.warns(TrustWarning, match="too narrow"):
        model.impute(X, return_std=True)


@pytest.fixture
def frames(field):
    rng = np.random.default_rng(0)
    X = 1000 + 30 * field((20, 12, 10), rng)
    X[rng.random(X.shape) < 0.15] = X[1:6, 5, 5] = X[0, 5, 6] = X[0, 5, 5] = np.nan
    return X


@pytest.mark.parametrize(
    "make", [BFCM, AdaptiveKronecker, MatrixGP, lambda: Rescaled(BFCM()), lambda: TwoDPPCA(2)]
)
@pytest.mark.parametrize("value", [65535, -9999, 1e30])
def test_a_wild_entry_is_named_once_kept_and_changes_no_fill(make, value, frames):
    expected, wild = make().fit(frames).impute(frames), frames.copy()
    expected[0, 5, 5] = wild[0, 5, 5] = value
    with pytest.warns(TrustWarning, match=r"X\[0, 5, 5\]") as caught:
        model = make().fit(wild)
        filled, std = model.impute(wild, return_std=True)
    assert len(caught) == 1 and std[0, 5, 5] == 0
    assert_allclose(filled, expected, atol=0.01)


def test_a_wild_entry_in_later_data_is_named_too(frames):
    model, later = BFCM().fit(frames), frames[:2].copy()
    later[0, 5, 5] = 65535
    with pytest.warns(TrustWarning, match=r"X\[0, 5, 5\] = 65535"):
        assert model.impute(later)[0, 5, 6] == pytest.approx(model.impute(frames)[0, 5, 6])


@pytest.mark.parametrize("seed", range(5))
def test_long_tails_rain_and_a_place_in_other_units_are_not_wild(seed):
    rng, shape = np.random.default_rng(seed), (30, 40, 40)
    rain = rng.exponential(size=shape) * (rng.random(shape) < 0.02)
    units = rng.normal(size=shape)
    units[:, 3, 3] += 1e4
    for X in rng.lognormal(sigma=1.5, size=shape), rng.standard_t(3, size=shape), rain, units:
        assert not len(PCA(1).fit(X).wild_entries_)
