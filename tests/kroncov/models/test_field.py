"""KroneckerField on small simulated seas."""

from dataclasses import replace

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.ndimage import distance_transform_edt, gaussian_filter
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from kronbench import load_model, save_model
from kroncov import KroneckerField
from kroncov.gaussian.bands import Clouds
from kroncov.gaussian.waves import WaveBasis
from kroncov.models.field import blocks, errors
from kroncov.models.field.cube import Cube
from kroncov.models.field.learning import learn
from kroncov.models.field.lost import Bridged
from kroncov.trust import collecting


def smooth(shape, reach, seed, mode="reflect"):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), reach, mode=mode)
    return noise / noise.std()


def sea(shape=(12, 20, 24), seed=0):
    """Fine detail that lasts, and coarse weather that drifts."""
    weather, noise = smooth(shape, (1.5, 3, 3), seed + 1), smooth(shape, 0, seed + 2)
    return 15 + smooth(shape[1:], 0.7, seed) + weather + 0.05 * noise


def clouded(truth, seed=3):
    return np.where(smooth(truth.shape, (0, 2.5, 2.5), seed) > 0.5, np.nan, truth)


def labelled(values, days=None, **attrs):
    days = np.arange(len(values)) if days is None else days
    coords = {"time": pd.Timestamp("2020") + pd.to_timedelta(days, "D")}
    coords |= {"lat": np.arange(values.shape[1]) / 4, "lon": np.arange(values.shape[2]) / 4}
    return xr.DataArray(values, coords, ("time", "lat", "lon"), attrs=attrs)


def filled(X, **params):
    return KroneckerField(**{"domain": np.ones(X.shape[-2:], bool)} | params).fit(X).impute(X)


def rmse(fill, truth, where):
    return np.sqrt(np.mean((np.asarray(fill) - truth)[where] ** 2))


@pytest.fixture(scope="module")
def fitted():
    truth = sea()
    X = labelled(clouded(truth), units="degC")
    X[:, :5, :6] = np.nan
    with collecting() as findings:
        model = KroneckerField().fit(X)
    return model, X, truth, X.isnull().to_numpy() & model.domain_, findings


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "FRAMES", (16, 16))
    monkeypatch.setattr(blocks, "BLOCK_ENTRIES", 16 * 24 * 24)


def test_clouds_are_filled_far_better_than_by_interpolation_in_time(fitted):
    model, X, truth, gaps, _ = fitted
    fill, linear = model.impute(X), X.interpolate_na("time", fill_value="extrapolate")
    assert rmse(fill, truth, gaps) < 0.4 * rmse(linear, truth, gaps)
    xr.testing.assert_identical(fill.where(~gaps), X)


def test_land_stays_empty_with_one_finding(fitted):
    model, X, _, _, findings = fitted
    assert [(each.kind.name, each.facts["count"]) for each in findings] == [("never_seen", 30)]
    assert all(np.array_equal(each.isnull().all("time"), ~model.domain_) for each in model.imputation(X))


@pytest.mark.parametrize("lazy", [False, True])
def test_land_that_is_stored_as_a_number_is_land(fitted, lazy):
    model, X, _, gaps, _ = fitted
    stored = X.where(model.domain_, clouded(np.zeros(X.shape)))
    stored = stored.chunk() if lazy else stored
    with collecting() as findings:
        fill = KroneckerField().fit(stored).impute(stored).to_numpy()
    assert [(each.kind.name, each.facts) for each in findings] == [("blanked", {"count": 30, "value": 0})]
    np.testing.assert_allclose(fill[gaps], model.impute(X).to_numpy()[gaps], atol=1e-3)
    np.testing.assert_array_equal(fill[:, :5, :6], stored[:, :5, :6])


def test_cells_that_rest_at_a_value_which_others_reach_are_no_land():
    X = clouded(np.maximum(sea() - 15, 0))
    X[:, :5, :6] *= 0  # a desert, or lasting sea ice
    assert not KroneckerField().screen(X)


@pytest.mark.parametrize("kind", ["classes", "still scene"])
def test_cells_that_rest_in_a_map_of_classes_or_a_still_scene_are_no_land(kind):
    X = sea()
    if kind == "classes":
        X = np.digitize(X, [14.5, 15.5]) + 1.0
    else:
        X[:, :-3] = X[0, :-3]
    X[:, :5, :6] = 0 if kind == "classes" else 11
    assert "blanked" not in [each.kind.name for each in KroneckerField().screen(clouded(X))]


def test_intervals_cover_and_the_record_is_of_real_readings(fitted):
    model, X, truth, gaps, _ = fitted
    _, std, low, high = (each.to_numpy() for each in model.imputation(X))
    assert 0.84 < ((low < truth) & (truth < high))[gaps].mean() < 0.96
    assert (std[gaps] > 0).all() and not std[X.notnull()].any()
    np.testing.assert_allclose((high - low)[gaps], 2 * 1.645 * std[gaps], rtol=1e-3)
    np.testing.assert_array_equal(X.to_numpy()[model.holdout_.index], model.holdout_.truth)


def test_draws_have_the_deviations_and_err_together(fitted):
    model, X, _, gaps, _ = fitted
    (fill, std), draws = model.impute(X, return_std=True), model.sample_imputations(X, 10)
    scores = ((draws - fill) / std.where(gaps)).to_numpy()
    assert draws.dims == ("draw", *X.dims) and 0.85 < np.mean(np.abs(scores[:, gaps]) < 1.645) < 0.95
    assert np.nanmean(scores[..., 1:] * scores[..., :-1]) > 0.2  # 0 for independent cells


def test_deviations_estimate_those_of_a_dense_solve():
    cube, rng = (clouded(sea((4, 12, 12))) - 15).astype(np.float32), np.random.default_rng(0)
    gaps = np.isnan(cube)
    posterior, fill = learn(cube, Clouds(gaps, WaveBasis(cube.shape, np.arange(4.0))), rng)
    exact = replace(posterior.gaussian, scale=posterior.gaussian.scale.astype(float))
    P = np.array([exact.precision(unit).ravel() for unit in np.eye(576).reshape(-1, 4, 12, 12)[gaps.ravel()]])
    covariance = np.linalg.inv(P[:, gaps.ravel()])
    dense = np.sqrt(covariance.diagonal())
    assert np.abs((fill[gaps] + covariance @ P[:, ~gaps.ravel()] @ cube[~gaps]) / dense).max() < 0.1
    ratio = np.log(errors.deviations(Bridged(posterior), fill, gaps, rng)[0] / dense)
    assert abs(ratio.mean()) < 0.15 and ratio.std() < 0.35  # while the dense ones spread by 0.77


def test_readings_outside_the_domain_are_kept_and_do_not_pull(fitted):
    model, X, _, gaps, _ = fitted
    warm_land = X.where(model.domain_, 25.0)
    fill = filled(warm_land, domain=X[0].copy(data=model.domain_).T)
    np.testing.assert_array_equal(fill.to_numpy()[gaps], model.impute(X).to_numpy()[gaps])
    assert (fill[:, :5, :6] == 25).all()


def test_the_order_of_axes_and_of_frames_does_not_matter(fitted):
    model, X, *_ = fitted
    turned = X[::-1].transpose("lon", "time", "lat")
    other = KroneckerField(model.domain_.T).fit(turned)
    xr.testing.assert_identical(other.impute(turned), model.impute(X)[::-1].transpose(*turned.dims))
    np.testing.assert_array_equal(turned.to_numpy()[other.holdout_.index], other.holdout_.truth)


def test_frames_without_dates_are_told_from_the_axes_of_the_map(fitted):
    model, X, *_ = fitted
    yearly = X.assign_coords(time=np.arange(2000, 2012)).rename(time="year").transpose("lat", "lon", "year")
    np.testing.assert_allclose(model.impute(yearly).transpose("year", ...), model.impute(X), atol=0.01)


def test_a_domain_as_files_have_it_is_put_on_the_grid(fitted):
    model, X, *_ = fitted
    stored = xr.ones_like(X[:1]).where(model.domain_)[:, ::-1]  # NaN on land, one time, and north first
    np.testing.assert_array_equal(Cube(X).mask(stored), model.domain_)


def test_a_domain_that_marks_the_land_is_pointed_out(fitted):
    model, X, *_ = fitted
    land_and_coast = ~model.domain_
    land_and_coast[5, :6] = True
    assert [each.kind.name for each in KroneckerField(land_and_coast).screen(X)] == ["opposite_domain"]
    assert not KroneckerField(model.domain_).screen(X)


def test_a_frame_of_the_fit_gains_from_those_after_it(fitted):
    model, X, truth, gaps, _ = fitted
    assert rmse(model.impute(X[0]), truth[0], gaps[0]) < 1.2 * rmse(model.impute(X)[0], truth[0], gaps[0])


@pytest.mark.parametrize(("shape", "seeds"), [((10, 16, 20), (5, 3)), ((12, 24, 28), (3, 80))])
def test_fills_and_draws_of_rain_stay_near_the_record(shape, seeds):
    X = clouded(10 * (smooth(shape, (0.5, 2, 2), seeds[0]) - 0.5).clip(0) ** 2, seeds[1])
    model = KroneckerField(np.ones(shape[1:])).fit(X)
    draws = model.sample_imputations(X, 4)
    assert model.impute(X).max() <= np.nanmax(X) and draws.min() == 0 and draws.max() < 3 * np.nanmax(X)


def test_a_later_frame_gains_from_the_fit_and_a_saved_model_answers_alike(tmp_path):
    truth = sea((9, 20, 24))
    X = labelled(clouded(truth))
    model, later = KroneckerField(xr.ones_like(X[0], bool)).fit(X[:8]), X[8]
    gaps = later.isnull().to_numpy()
    assert rmse(model.impute(later), truth[8], gaps) < 0.5 * rmse(filled(later), truth[8], gaps)
    save_model(model, tmp_path / "model.h5")
    for ours, theirs in zip(
        model.imputation(later), load_model(tmp_path / "model.h5").imputation(later), strict=True
    ):
        xr.testing.assert_identical(ours, theirs)


def test_a_lost_frame_comes_from_the_frames_that_are_near_in_date():
    days = np.r_[0:6, 40:46, 80:86]
    truth = sea((86, 8, 8))[days] + 3.0 * (days // 40)[:, None, None]
    X = truth.copy()
    X[6] = np.nan
    assert rmse(filled(labelled(X, days)), truth, 6) < 0.5 * rmse(filled(X), truth, 6)


@pytest.mark.parametrize("readings", [0, 4])
def test_a_lost_frame_of_a_slow_field_beats_a_straight_line_and_is_covered(readings):
    truth = smooth((36, 24, 24), (2.5, 3, 3), 0)[10:-10] + 0.05 * smooth((16, 24, 24), 0, 1)
    X = clouded(truth)
    X[8].flat[readings:] = np.nan
    fill, _, low, high = KroneckerField().fit(X).imputation(X)
    assert rmse(fill, truth, 8) < rmse((fill[7] + fill[9]) / 2, truth[8], ...)
    assert ((low <= truth) & (truth <= high))[8].mean() > 0.85


def test_the_error_of_a_lost_frame_is_drawn_as_a_dense_regression_on_the_others_has_it():
    cube, rng = (clouded(sea((4, 6, 6))) - 15).astype(np.float32), np.random.default_rng(0)
    cube[2] = np.nan
    posterior, fill = learn(cube, Clouds(np.isnan(cube), WaveBasis(cube.shape, np.arange(4.0))), rng)
    free = replace(posterior.gaussian, scale=posterior.gaussian.scale.astype(float))
    plain = replace(free, roots=[free.roots[0], *(np.eye(4) for _ in free.roots[1:])])
    P, Q = (
        [each.precision(unit).ravel() for unit in np.eye(144).reshape(-1, 4, 6, 6)] for each in (free, plain)
    )
    P, Q, gaps, lost = np.array(P), np.array(Q), np.isnan(cube).ravel(), np.arange(144) // 36 == 2
    own = np.linalg.inv(Q[lost][:, lost])
    weights, covariance = -own @ Q[lost] * ~lost, np.linalg.inv(P[gaps][:, gaps])
    dense = np.sqrt(np.diag(own + weights[:, gaps] @ covariance @ weights[:, gaps].T))
    bridged = Bridged(posterior)
    assert np.abs((bridged.fill(fill)[2].ravel() - weights @ fill.ravel()) / dense).max() < 0.02
    drawn = np.std([bridged.error(rng)[2].ravel() for _ in range(100)], axis=0)
    assert np.mean(drawn / dense) == pytest.approx(1, abs=0.1)


def test_a_lost_season_comes_from_other_years(small_blocks):
    days = np.arange(0, 3 * 365, 15)
    season = 5 * np.cos(2 * np.pi * days / 365.25)[:, None, None] * np.linspace(-1, 1, 6)
    truth = season + 0.3 * sea((len(days), 5, 6))
    X = truth.copy()
    X[26:48] = np.nan  # longer than a block
    assert rmse(filled(labelled(X, days)), truth, np.isnan(X)) < 0.6


def test_a_field_without_noise_is_filled_as_well_as_with_a_little():
    truth = smooth((16, 24, 24), (2, 3, 3), 0)
    X = clouded(truth)
    noisy = X + 0.03 * smooth(X.shape, 0, 1)
    assert rmse(filled(X), truth, np.isnan(X)) < 1.1 * rmse(filled(noisy), truth, np.isnan(X))


def test_a_single_image_is_filled_everywhere():
    truth = smooth((40, 50), 3, 0)
    X = clouded(truth[None])[0]
    gaps = np.isnan(X)
    nearest = truth[*distance_transform_edt(gaps, return_distances=False, return_indices=True)]
    assert rmse(KroneckerField().fit(X).impute(X), truth, gaps) < 0.8 * rmse(nearest, truth, gaps)


def test_a_grid_round_the_globe_wraps():
    truth = smooth((3, 12, 36), (0, 2, 2), 0, "wrap")
    X = labelled(truth.copy()).assign_coords(lon=np.arange(5, 360, 10))
    X[1, :, :3] = np.nan
    gaps = X.isnull().to_numpy()
    assert rmse(filled(X), truth, gaps) < 0.5 * rmse(filled(X, wraps=False), truth, gaps)


def test_an_amount_stays_non_negative_and_is_filled_on_its_own_scale():
    truth = np.exp(sea((6, 20, 24)) - 15)
    X = labelled(clouded(truth), long_name="chlorophyll")
    model, gaps = KroneckerField(np.ones((20, 24))).fit(X), X.isnull().to_numpy()
    draws = model.sample_imputations(X, 3)
    assert min(model.imputation(X).low.min(), draws.min()) >= 0 and draws.max() < 3 * truth.max()
    assert np.abs(model.impute(X) - truth).mean() < 0.7 * np.abs(filled(X, bounds=None) - truth).mean()
    assert not np.isnan(draws.to_numpy()[:, gaps]).any()


def test_directions_and_classes_keep_their_kind():
    truth = sea((4, 12, 12)) - 15
    with collecting():
        wind = filled(labelled(clouded(20 * truth % 360), standard_name="wind_from_direction"))
    assert np.abs((wind - 20 * truth + 180) % 360 - 180).max() < 60
    classes = np.array([1.0, 7.0, 3.0])[np.digitize(truth, [-0.5, 0.5])]
    assert set(np.unique(filled(labelled(clouded(classes), flag_values=[1, 3, 7])))) == {1, 3, 7}


def test_no_fill_rests_on_a_code():
    truth = sea((4, 12, 12))
    X = clouded(truth)
    X[1, :4] = -9999
    with collecting() as findings:
        fill = filled(X)
    assert [each.kind.name for each in findings] == ["wild"] and (fill[1, :4] == -9999).all()
    assert rmse(fill, truth, np.isnan(X)) < 1


def test_a_code_in_later_frames_is_named_at_its_place(fitted):
    model, X, *_ = fitted
    later = X[-1].copy()
    later[10, 11] = -999
    with collecting() as findings:
        assert model.impute(later).where(later != -999).min() > 10
    assert [each.places.tolist() for each in findings] == [[[10, 11]]]


def test_a_constant_field_is_filled_with_its_value():
    np.testing.assert_allclose(filled(clouded(np.full((3, 8, 8), 4.0))), 4)


@pytest.mark.parametrize("shape", [(1, 2), (3, 1, 1), (2, 1, 5)])
def test_one_reading_gives_wide_intervals(shape):
    X = np.full(shape, np.nan)
    X.flat[0] = 3
    _, _, low, high = KroneckerField(np.ones(shape[-2:])).fit(X.tolist()).imputation(X.tolist())
    assert ((high - low)[np.isnan(X)] > 1).all()


def test_dask_gives_the_numbers_of_numpy_lazily_and_blocks_leave_no_seam(small_blocks):
    truth = sea((20, 20, 40))
    X = clouded(truth)
    gaps, lazy = np.isnan(X), da.from_array(X, (7, 11, 13))
    model = KroneckerField(np.ones((20, 40))).fit(lazy)
    fill = model.impute(lazy)
    assert isinstance(fill, da.Array) and len(blocks.Blocks(X.shape, False).all) == 4
    np.testing.assert_allclose(fill := fill.compute(scheduler="sync"), model.impute(X), atol=1e-9)
    steps = np.diff(fill - truth, axis=2) ** 2
    assert steps[..., 17:22].mean(axis=(0, 1)).max() < 1.5 * steps.mean() and rmse(fill, truth, gaps) < 0.15


@pytest.mark.parametrize("wraps", [False, True])
def test_joined_blocks_give_back_the_cube_and_draws_keep_their_variance(small_blocks, wraps):
    rng = np.random.default_rng(0)
    cube = rng.normal(size=(40, 50, 70))
    layout = blocks.Blocks(cube.shape, wraps)

    def answer(block):
        part = layout.cut(cube, block)
        assert part.size <= blocks.BLOCK_ENTRIES
        return np.stack([part, rng.normal(size=part.shape)])

    same, draw = layout.join(answer, np.array([False, True]))
    np.testing.assert_array_equal(same, cube)
    assert np.abs(draw.var(axis=(0, 1)) - 1).max() < 0.15


def test_bad_input_is_refused_with_its_cause(fitted):
    model, X, *_ = fitted
    for wrong, cause in [
        (X[:, ::-1], "where the fit had"),
        (X[:, 1:], "frames of shape"),
        (X[:, 0], "table"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.impute(wrong)
    for domain, wrong, cause in [
        (None, np.broadcast_to(1.0, (2000, 256, 256)), "dask"),
        (None, da.ones((2, 9000, 9000)), "a frame may have"),
        (None, np.ones((2, 3, 4, 5)), "one field"),
        (None, X * np.nan, "no observed entry"),
        (None, X.fillna(np.inf), "infinity"),
        (np.ones((3, 3)), X, "domain must"),
        (np.full((20, 24), 2), X, "domain must"),
        (xr.ones_like(X[0]).assign_coords(lat=X.lat + 1), X, "other coordinates"),
        (xr.ones_like(X), X, "domain must"),
        (~model.domain_, X, "its opposite"),
    ]:
        with pytest.raises(ValueError, match=cause):
            KroneckerField(domain).fit(wrong)
    with pytest.raises(NotFittedError):
        clone(model).impute(X)
