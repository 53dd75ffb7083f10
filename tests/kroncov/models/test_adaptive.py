from functools import reduce

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.stats import norm

from kroncov import BFCM, AdaptiveKronecker
from kroncov.chunks import Chunks
from kroncov.gaussian import Completion, KroneckerGaussian, Solver, conditional_mean
from kroncov.interpolation import interpolate
from kroncov.models.adaptive import PARTS, scales
from kroncov.models.adaptive.blend import fit_weights
from kroncov.models.adaptive.correction import BASE, KRONECKER_WEIGHT, Fills, LowRank
from kroncov.models.adaptive.folds import folds
from kroncov.models.adaptive.loudness import tier_limits
from kroncov.models.adaptive.neighbours import Neighbours, depth
from kroncov.models.adaptive.proposals import Proposals
from kroncov.models.adaptive.spectrum import free_spectrum, in_cosine_basis


def chain(side, correlation):
    return correlation ** np.abs(np.subtract.outer(np.arange(side), np.arange(side)))


def separable(rows=14, cols=11):
    return KroneckerGaussian.from_covariances(
        np.zeros((rows, cols)), [chain(rows, 0.8), chain(cols, 0.6)], 0.05
    )


def edges(count=30, shape=(22, 18)):
    """Flat patches with sharp borders, which no one covariance describes."""
    fields = gaussian_filter(np.random.default_rng(0).normal(size=(count, *shape)), (0, 3, 3))
    return np.tanh(3 * fields / fields.std())


def hide(X, share=0.1):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def error(model, X, gappy):
    return np.mean((model.fit(gappy).impute(gappy) - X)[np.isnan(gappy)] ** 2)


def test_without_its_parts_it_is_bfcm(gappy):
    plain, bfcm = AdaptiveKronecker(parts=()).fit(gappy), BFCM().fit(gappy)
    np.testing.assert_allclose(plain.impute(gappy), bfcm.impute(gappy), atol=1e-4)
    for ours, its in zip(plain.covariances_, bfcm.covariances_, strict=True):
        np.testing.assert_allclose(ours, its, atol=1e-4)


def test_an_unknown_part_is_refused(gappy):
    with pytest.raises(ValueError, match=r"parts has.*'spectra'"):
        AdaptiveKronecker(parts=["spectra"]).fit(gappy)


def test_it_stays_at_bfcm_where_bfcm_is_true():
    X = separable().sample(60)
    assert error(AdaptiveKronecker(), X, hide(X)) < 1.02 * error(BFCM(), X, hide(X))


def test_local_scales_follow_edges():
    X = edges()
    without = error(AdaptiveKronecker(parts=("spectrum", "cosine")), X, hide(X))
    assert error(AdaptiveKronecker(), X, hide(X)) < 0.8 * without


def test_the_low_rank_term_finds_what_is_not_separable():
    rng = np.random.default_rng(0)
    X = separable(7, 6).sample(600) + np.tensordot(rng.normal(size=(600, 3)), rng.normal(size=(3, 7, 6)), 1)
    assert error(AdaptiveKronecker(parts=["low_rank"]), X, hide(X)) < 0.6 * error(BFCM(), X, hide(X))


def test_the_cosine_basis_reaches_a_row_that_no_sample_shows():
    X = edges()
    gappy = X.copy()
    gappy[:, 9] = np.nan
    assert error(AdaptiveKronecker(), X, gappy) < 0.2 * error(BFCM(), X, gappy)


def test_it_does_not_need_the_rows_and_columns_in_order():
    rng = np.random.default_rng(2)
    X = edges()[:, rng.permutation(22)][:, :, rng.permutation(18)]
    assert error(AdaptiveKronecker(), X, hide(X)) < 0.9 * error(BFCM(), X, hide(X))


def test_fills_stay_within_the_values_at_which_the_data_saturates():
    gappy = hide(edges().clip(-0.8, None))
    model = AdaptiveKronecker().fit(gappy)
    assert model.bounds_.tolist() == [-0.8, np.inf] and model.impute(gappy).min() == -0.8
    assert model.impute(gappy - 1)[np.isnan(gappy)].min() < -1.5  # for these samples it is no bound


@pytest.mark.parametrize("heavy", [False, True])
def test_intervals_cover_what_they_promise(heavy):
    X = separable().sample(150)
    X = X * np.exp(np.random.default_rng(0).normal(size=(150, 1, 1))) if heavy else X
    gappy = hide(X)
    filled, std = AdaptiveKronecker().fit(gappy).impute(gappy, return_std=True)
    assert 0.87 < np.mean((np.abs(filled - X) < norm.ppf(0.95) * std)[np.isnan(gappy)]) < 0.93


def test_a_free_spectrum_moves_to_the_true_one():
    start = separable(6, 5)
    factor = np.exp(np.random.default_rng(0).normal(scale=0.5, size=start.shape))
    true = KroneckerGaussian(start.mean, start.basis, start.spectrum * factor)
    found = free_spectrum(start, Chunks(hide(true.sample(3000)), Completion), [0.01] * 4, seed=0)
    np.testing.assert_allclose(found.spectrum, true.spectrum, rtol=0.15)


@pytest.mark.parametrize("count", [8, 50])
def test_the_low_rank_loadings_are_the_dense_shrinkage(count):
    gaussian = separable(5, 4)
    X = gaussian.sample(count)
    Z = (gaussian.basis.rotate(X) / np.sqrt(gaussian.spectrum)).reshape(count, -1)
    S, L = Z.T @ Z / count, LowRank(BASE).fit(gaussian, Chunks(X, Completion)).loadings
    np.testing.assert_allclose(L.T @ L, S @ np.linalg.inv(S + KRONECKER_WEIGHT * np.eye(20)), atol=1e-10)


@pytest.mark.parametrize("shape", [(6, 5), (4, 2, 3)])
def test_reweighting_solves_the_dense_weighted_problem(shape):
    gaussian = KroneckerGaussian.from_covariances(np.zeros(shape), [chain(side, 0.7) for side in shape], 0.05)
    X = hide(gaussian.sample(1), 0.3)
    gaps, y, P = np.isnan(X).ravel(), conditional_mean(gaussian, X).ravel(), 0
    U = reduce(np.kron, gaussian.basis.axes)
    for share in scales.band_shares(shape):
        B = U * np.sqrt(share / gaussian.spectrum).ravel() @ U.T
        energy = Neighbours(gaussian).average((B @ y).reshape(shape) ** 2 / share.mean())
        P = P + B * (energy.ravel() + scales.LocalScales.floor) ** -scales.LocalScales.power @ B
    change = (
        scales.LocalScales(BASE, rounds=1, steps=20)
        .change(Fills(Completion(X), {BASE: Solver(gaussian)}, 1e-6))
        .ravel()
    )
    np.testing.assert_allclose(change[gaps], -np.linalg.solve(P[gaps][:, gaps], (P @ y)[gaps]), atol=2e-3)
    assert not change[~gaps].any()


@pytest.mark.parametrize(("signs", "expected"), [((1, 1, 1), 0.7), ((1, 1, -1), 0)])
def test_a_correction_is_taken_only_if_every_fold_gains_from_it(signs, expected):
    rng = np.random.default_rng(0)
    groups = [Proposals(np.zeros(2000), rng.normal(size=(2000, 6)), np.zeros(2000)) for _ in signs]
    truths = [
        0.7 * sign * fold.corrections[:, 0] + rng.normal(scale=0.3, size=2000)
        for sign, fold in zip(signs, groups, strict=True)
    ]
    weights = fit_weights(list(zip(groups, truths, strict=True)))
    # No entry is deep. One entry's worth draws that weight to the shallow one, and 100 errors' worth to 0.
    deep = expected * 0.58 / (0.58 + 100 * 0.3**2)
    np.testing.assert_allclose(weights, [[expected, 0, 0, 0, 0, 0], [deep, 0, 0, 0, 0, 0]], atol=0.01)


def test_the_calibration_widens_the_intervals_of_rough_samples_alone():
    X = separable().sample(160) * np.tile([0.3, 3], 80)[:, None, None]
    low, high = AdaptiveKronecker().fit(gappy := hide(X)).impute_interval(gappy)
    for half in np.s_[::2], np.s_[1::2]:
        assert 0.85 < np.mean(((low < X) & (high > X))[half][np.isnan(gappy[half])]) < 0.95


def test_depth_is_one_inside_a_hole_and_zero_at_a_lone_gap():
    gaps = np.zeros((1, 14, 11), dtype=bool)
    gaps[0, 2:9, 2:9] = gaps[0, 12, 5] = True
    depths = np.zeros(gaps.shape)
    depths[gaps] = depth(separable(), gaps)
    assert (depths[0, 5, 5], depths[0, 12, 5]) == (1, 0) and depths[0, 2, 2] < 0.5


def test_holes_and_lone_gaps_get_weights_of_their_own():
    gappy = hide(edges())
    for n, matrix in enumerate(gappy):
        matrix[n % 12 : n % 12 + 8, n % 9 : n % 9 + 7] = np.nan
    shallow, deep = AdaptiveKronecker().fit(gappy).weights_
    assert deep.any() and np.abs(shallow - deep).max() > 0.1


@pytest.mark.parametrize("part", PARTS[:-1])
def test_a_part_that_is_left_out_has_no_weight(part):
    weights = AdaptiveKronecker(parts=[part]).fit(hide(edges(12))).weights_
    assert not np.delete(weights, PARTS.index(part), axis=1).any()


def test_positive_data_gets_no_negative_fill_interval_or_draw():
    gappy = hide(np.exp(1.5 * separable().sample(30)), 0.2)
    model = AdaptiveKronecker().fit(gappy)
    assert BFCM().fit(gappy).impute(gappy).min() < 0 and model.bounds_.tolist() == [0, np.inf]
    for answer in model.impute(gappy), model.impute_interval(gappy), model.sample_imputations(gappy, 2):
        assert np.min(answer) == 0


def test_bounds_that_are_given_hold_for_fills_and_leave_observed_entries():
    gappy = hide(separable().sample(20))
    model, gaps = AdaptiveKronecker(bounds=(None, 0.5)).fit(gappy), np.isnan(gappy)
    for answer in model.impute(gappy), model.impute_interval(gappy)[1]:
        assert answer[gaps].max() == 0.5 and (answer == gappy)[~gaps].all()
    assert AdaptiveKronecker(bounds=None).fit(gappy.clip(0)).bounds_.tolist() == [-np.inf, np.inf]
    for bounds in (1, 0), (0,), ("low", 1), (np.nan, 1):
        with pytest.raises(ValueError, match="bounds"):
            AdaptiveKronecker(bounds=bounds).fit(gappy)


def test_one_short_series_is_followed_through_its_gap():
    truth = np.cos(np.arange(80) / 5)
    gappy = np.where(np.isin(np.arange(80), [30, 31, 32]), np.nan, truth)[None]
    np.testing.assert_allclose(AdaptiveKronecker().fit(gappy).impute(gappy)[0], truth, atol=0.1)


def test_long_gaps_in_nearly_noiseless_data_are_filled_no_worse_than_by_bfcm():
    rng = np.random.default_rng(0)
    waves = np.sin(np.arange(300)[:, None] / rng.uniform(4, 12, 6) + rng.uniform(0, 6, 6)) ** 3
    X = (waves @ rng.normal(size=(6, 16))).reshape(10, 30, 16)
    gappy = np.where((rng.random((10, 2, 16)) < 0.2).repeat(15, axis=1), np.nan, X)
    assert error(AdaptiveKronecker(), X, gappy) < 1.1 * error(BFCM(), X, gappy)


@pytest.mark.parametrize("ordered", [True, False])
def test_the_gaussian_is_in_the_basis_that_filled_better(ordered):
    X = edges(4)  # too few to learn a basis from, which is still better than cosines over shuffled lines
    rng = np.random.default_rng(0)
    X = X if ordered else X[:, rng.permutation(22)][:, :, rng.permutation(18)]
    first = AdaptiveKronecker().fit(hide(X)).gaussian_.basis.axes[0][:, 0]
    assert np.allclose(first, first[0]) == ordered  # the first cosine is constant


@pytest.mark.parametrize("shared", [True, False])
def test_a_hole_that_all_samples_share_is_known_and_filled_with_caution(shared):
    gappy = edges(12)
    for n, matrix in enumerate(gappy):
        matrix[np.ix_(np.arange(3, 10) + n * (not shared), np.arange(2, 9) + n % 9 * (not shared))] = np.nan
    assert {fold.shared_holes for fold in folds(BFCM(), gappy, (), seed=0)} == {shared}
    depth_slope = AdaptiveKronecker().fit(gappy).tiers_[0].calibration.slopes[0]
    assert (depth_slope == 0) == shared


@pytest.mark.parametrize("change", [0, 0.3], ids=["a fixed camera", "a changing scene"])
@pytest.mark.parametrize(
    "dead", [np.s_[:, 8], np.s_[:, :, 9:12], np.s_[:, 1::2]], ids=["row", "band", "interlace"]
)
def test_lines_that_no_sample_shows_are_filled_as_well_as_by_a_straight_line_and_covered(dead, change):
    rng = np.random.default_rng(0)
    scene, *others = gaussian_filter(rng.normal(size=(13, 21, 20)), (0, 2, 2))
    X = (scene + change * np.array(others)) / scene.std() + 0.02 * rng.normal(size=(12, 21, 20))
    gappy = X.copy()
    gappy[dead] = np.nan
    model, gaps = AdaptiveKronecker(), np.isnan(gappy)
    linear = interpolate(gappy, axis=len(dead) - 1)
    assert error(model, X, gappy) < 1.2 * np.mean((linear - X)[gaps] ** 2)
    low, high = model.impute_interval(gappy)
    assert ((low <= X) & (high >= X))[gaps].mean() > 0.8


def test_a_dead_row_is_filled_as_well_whatever_the_levels_of_the_columns():
    rng = np.random.default_rng(0)
    X = gaussian_filter(rng.normal(size=(20, 12, 12)), (0, 2, 2))
    gappy = (X := X / X.std() + 0.05 * rng.normal(size=X.shape) + 100 * rng.normal(size=12)).copy()
    gappy[:, 4] = np.nan
    assert error(AdaptiveKronecker(), X, gappy) < 2 * np.mean(((X[:, 3] + X[:, 5]) / 2 - X[:, 4]) ** 2)


def test_the_unknown_level_of_a_dead_colour_is_covered():
    rng = np.random.default_rng(0)
    grey = gaussian_filter(rng.normal(size=(12, 10, 10, 1)), (0, 2, 2, 0))
    X = grey / grey.std() + 0.1 * rng.normal(size=(12, 10, 10, 3)) + [0, 0.5, -0.5]
    gappy = X * [1, np.nan, 1]
    low, high = AdaptiveKronecker().fit(gappy).impute_interval(gappy)
    assert ((low <= X) & (high >= X))[..., 1].mean() > 0.8


def test_the_cosine_basis_fills_a_hole_from_its_mirror_image():
    X = gaussian_filter(np.random.default_rng(0).normal(size=(20, 12, 32)), (0, 1, 1))
    gappy = (X := X + 0.7 * X[:, :, ::-1]).copy()
    gappy[:, 4:9, 2:12] = np.nan
    base, gaps = BFCM().fit(gappy).gaussian_, np.isnan(gappy)
    cosine = in_cosine_basis(base, Chunks(gappy, Completion), ~gaps[0], seed=0)
    errors = [np.mean((conditional_mean(each, gappy) - X)[gaps] ** 2) for each in (base, cosine)]
    assert errors[1] < errors[0] < 0.1 * X.var()


def test_skewed_data_is_filled_through_its_logarithm():
    X = np.exp(
        KroneckerGaussian.from_covariances(np.zeros((14, 11)), [chain(14, 0.9), chain(11, 0.9)]).sample(40)
    )
    assert error(model := AdaptiveKronecker(), X, hide(X, 0.2)) < 0.8 * error(BFCM(), X, hide(X, 0.2))
    assert model.weights_[0, PARTS.index("warp")] > 0.5


@pytest.mark.parametrize(("count", "gain", "level"), [(2, 1000, 0), (12, 100, 20), (18, 30, 0)])
def test_loud_samples_do_not_harm_the_others(count, gain, level):
    X = separable(8, 7).sample(20) + level
    X[:count] *= gain
    gappy, quiet = hide(X), np.s_[count:]
    model, alone = AdaptiveKronecker().fit(gappy), AdaptiveKronecker().fit(gappy[quiet])
    np.testing.assert_allclose(model.impute(gappy[::-1])[::-1][quiet], alone.impute(gappy[quiet]), atol=1e-4)
    (low, high), gaps = model.impute_interval(gappy), np.isnan(gappy)
    assert np.mean(((low < X) & (high > X))[gaps]) > 0.8 and (high - low)[quiet].max() < 5
    assert np.abs(model.sample_imputations(gappy, 2) - X)[:, quiet].max() < 5


def test_a_small_patch_of_a_steep_field_is_not_taken_for_a_quiet_sample():
    X = separable().sample(20) + 20 * np.arange(14)[:, None]
    X[:8, 1:] = np.nan
    assert tier_limits(X).tolist() == [np.inf]


def test_the_record_of_held_out_entries_tells_the_real_error():
    X = 50 + separable().sample(60)[:, None] * np.where(np.arange(60) % 20, 1, 100)[:, None, None, None]
    gappy = hide(X)
    record = (model := AdaptiveKronecker().fit(gappy)).holdout_
    np.testing.assert_array_equal(gappy[record.index], record.truth)
    real = np.median(np.abs(model.impute(gappy) - X)[np.isnan(gappy)])
    assert np.median(np.abs(record.fill - record.truth)) == pytest.approx(real, rel=0.2)
    assert np.mean((record.low < record.truth) & (record.truth < record.high)) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("place", [np.s_[:, 3, 2], np.s_[:, :, 2]], ids=["pixel", "column"])
def test_what_was_read_once_has_a_wide_interval(place):
    X = edges(20, (10, 8))
    X[place] = X.std() * np.random.default_rng(0).normal(size=X[place].shape)  # unlike its neighbours
    gappy = hide(X)
    gappy[place], gappy[0, 3, 2] = np.nan, X[0, 3, 2]
    model = AdaptiveKronecker().fit(gappy)
    low, high = model.impute_interval(gappy)
    assert (high - low)[place][1:].min() > 2 * X.std()
    assert model.sample_imputations(gappy, 50).std(axis=0)[place][1:].min() > 0.5 * X.std()


def test_a_free_spectrum_of_data_without_noise_can_be_conditioned_on():
    X = np.arange(30.0)[:, None, None] * np.ones((8, 6))
    gappy, seen = hide(X, 0.5), np.ones((8, 6), bool)
    cosine = in_cosine_basis(separable(8, 6), Chunks(gappy, Completion), seen, seed=0)
    np.testing.assert_allclose(conditional_mean(cosine, gappy), X, atol=0.01)


def test_intervals_at_other_levels_follow_heavy_tails():
    gappy = hide(X := separable().sample(150) + 0.3 * np.random.default_rng(0).standard_t(3, (150, 14, 11)))
    model = AdaptiveKronecker(parts=()).fit(gappy)
    for level, slack in (0.5, 0.03), (0.99, 0.006):
        low, high = model.impute_interval(gappy, level)
        assert np.mean(((low < X) & (high > X))[np.isnan(gappy)]) == pytest.approx(level, abs=slack)
