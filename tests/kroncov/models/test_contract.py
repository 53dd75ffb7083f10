"""What every model promises. To put a new model under the contract, add it to MODELS."""

import inspect
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import kroncov

MODELS = {
    "BFCM": ("BFCM", {}),
    "BFCM-map": ("BFCM", {"inference": "map"}),
    "BFCM-sparse": ("BFCM", {"rho": 1.0}),
    "AdaptiveKronecker": ("AdaptiveKronecker", {}),
    "KroneckerCovariance": ("KroneckerCovariance", {}),
    "MatrixGP": ("MatrixGP", {}),
    "TwoDPPCA": ("TwoDPPCA", {}),
    "PSOPCA": ("PSOPCA", {}),
    "PPCA": ("PPCA", {}),
    "PCA": ("PCA", {}),
    "TwoDPCA": ("TwoDPCA", {}),
    "GLRAM": ("GLRAM", {}),
    "HOSVD": ("HOSVD", {}),
}
WITHOUT_DENSITY = {"PCA", "TwoDPCA", "GLRAM", "HOSVD"}
FIT_ONE_MATRIX = {"BFCM", "AdaptiveKronecker", "MatrixGP", "HOSVD"}
ANY_AXES = {"BFCM", "KroneckerCovariance", "AdaptiveKronecker", "MatrixGP"}
NESTED = {"BFCM", "MatrixGP", "PPCA", "PCA", "TwoDPCA", "HOSVD"}
SHAPE = (6, 5)


def only(classes):
    return pytest.mark.parametrize("key", [key for key, (name, _) in MODELS.items() if name in classes])


CLASSES = {name for name, _ in MODELS.values()}
every, probabilistic = only(CLASSES), only(CLASSES - WITHOUT_DENSITY)
pytestmark = pytest.mark.filterwarnings("error")


def build(key, **params):
    name, fixed = MODELS[key]
    return getattr(kroncov, name)(**fixed | params)


def tolerate_degenerate_fits():
    warnings.filterwarnings("ignore", ".*noise variance collapsed")
    warnings.filterwarnings("ignore", category=ConvergenceWarning)


def flat(X):
    return X.reshape(len(X), -1)


@pytest.fixture(scope="module")
def fits():
    return {}


@pytest.fixture
def fitted(key, gappy, fits):
    if key not in fits:
        fits[key] = build(key).fit(gappy)
    return fits[key]


def test_every_model_is_under_the_contract():
    tested_apart = {"Imputer", "KroneckerClassifier", "KroneckerSeries", "MatrixNormal", "Rescaled", "Robust"}
    tested_apart |= {"KroneckerField"}
    assert {name for name in kroncov.__all__ if name[0].isupper()} - tested_apart == CLASSES


@every
def test_imputing_keeps_observed_entries_and_beats_the_mean(fitted, gappy, complete):
    filled, gaps = fitted.impute(gappy), np.isnan(gappy)
    assert_array_equal(filled[~gaps], gappy[~gaps])
    assert np.mean((filled - complete)[gaps] ** 2) < 0.8 * np.mean(
        (np.nanmean(gappy, 0) - complete)[gaps] ** 2
    )
    assert_array_equal(fitted.impute(complete), complete)
    assert fitted.converged_ is True and fitted.n_iter_ >= 1


@every
def test_features_lead_back_to_the_matrices(fitted, complete, gappy):
    features = fitted.transform(complete)
    assert features.shape == (len(complete), len(fitted.get_feature_names_out()))
    assert np.mean((fitted.inverse_transform(features) - complete) ** 2) < 0.7 * complete.var()
    assert_allclose(fitted.transform(gappy), fitted.transform(fitted.impute(gappy)), atol=1e-8)


@every
def test_a_sample_gets_the_same_answer_in_any_company(fitted, gappy):
    assert_allclose(fitted.impute(gappy[7:2:-1]), fitted.impute(gappy)[7:2:-1], atol=1e-5)


@every
def test_flat_input_gives_the_same_fit_and_flat_answers(key, fitted, gappy):
    model = build(key, shape=SHAPE).fit(flat(gappy))
    assert_array_equal(model.impute(flat(gappy)), flat(fitted.impute(gappy)))
    features = model.transform(flat(gappy))
    assert_array_equal(features, fitted.transform(gappy))
    assert_array_equal(model.inverse_transform(features), flat(fitted.inverse_transform(features)))


@every
def test_no_input_is_modified_or_handed_back(key, gappy, complete):
    gappy.flags.writeable = complete.flags.writeable = False
    for X in gappy, complete:
        model = build(key).fit(X)
        features = model.transform(X)
        features.flags.writeable = False
        for answer in model.impute(X), features, model.inverse_transform(features):
            assert not np.shares_memory(answer, X)


@every
def test_a_refit_forgets_the_fit_before(key, fitted, gappy, simulate):
    model = build(key).fit(simulate(12, SHAPE, missing=0.1, seed=1)[1]).fit(gappy)
    assert_array_equal(model.impute(gappy), fitted.impute(gappy))


@every
@pytest.mark.parametrize(("scale", "offset"), [(1e-60, 0), (1e60, 0), (255, 1e5)])
def test_units_change_nothing(key, fitted, gappy, scale, offset):
    moved = scale * gappy + offset
    filled = (build(key).fit(moved).impute(moved) - offset) / scale
    assert np.sqrt(np.mean((filled - fitted.impute(gappy)) ** 2)) < 0.01


@every
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_narrow_types_give_the_fit_of_their_values(key, complete, dtype):
    X = np.clip(128 + 20 * (complete - 3), 0, 255).round()
    narrow, wide = build(key).fit(X.astype(dtype)), build(key).fit(X)
    rebuilt = narrow.inverse_transform(narrow.transform(X.astype(dtype)))
    assert_allclose(rebuilt, wide.inverse_transform(wide.transform(X)), atol=0.05)


@every
def test_a_masked_array_is_missing_where_masked(fitted, gappy, complete):
    masked = np.ma.array(complete, mask=np.isnan(gappy))
    for X in masked, list(masked), [tuple(matrix) for matrix in masked]:
        assert_array_equal(fitted.impute(X), fitted.impute(gappy))


@every
def test_the_na_of_r_is_a_nan_like_any_other(key, fitted, gappy):
    X = np.where(np.isnan(gappy), np.uint64(0x7FF00000000007A2).view(float), gappy)
    assert_array_equal(build(key).fit(X).impute(X), fitted.impute(gappy))


DAMAGE = {
    "constant rows": (np.s_[:, :2], 7.0),
    "missing row": (np.s_[:, 2], np.nan),
    "missing column": (np.s_[:, :, 0], np.nan),
    "missing sample": (np.s_[3], np.nan),
    "dead pixel": (np.s_[:, 1, 1], np.nan),
}


@every
@pytest.mark.parametrize("damage", DAMAGE)
def test_awkward_data_gets_sensible_answers(key, gappy, damage):
    warnings.filterwarnings("ignore", ".*is missing in every sample")
    where, value = DAMAGE[damage]
    gappy[where] = value
    model = build(key).fit(gappy)
    assert np.abs(model.impute(gappy) - 3).max() < 2 * np.nanmax(np.abs(gappy - 3))
    assert np.isfinite(model.transform(gappy)).all()
    if key not in WITHOUT_DENSITY:
        assert np.isfinite(model.impute(gappy, return_std=True)[1]).all()
        assert np.isfinite(model.score_samples(gappy)).all()


@every
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_constant_data_is_filled_with_its_constant(key, value):
    tolerate_degenerate_fits()
    X = np.full((5, 4, 3), value)
    X[0, 1, 2] = np.nan
    model = build(key).fit(X)
    assert_allclose(model.impute(X), value, atol=1e-6)
    assert np.isfinite(model.transform(X)).all()


@every
@pytest.mark.parametrize("size", [(2, 7, 4), (3, 2, 9), (9, 1, 6), (9, 6, 1), (9, 1, 1)])
def test_defaults_suit_any_size(key, size, simulate):
    tolerate_degenerate_fits()
    X = simulate(size[0], size[1:])[0]
    model = build(key).fit(X)
    X[0, 0, 0] = np.nan
    assert np.isfinite(model.inverse_transform(model.transform(X))).all()


@only(FIT_ONE_MATRIX)
def test_one_matrix_is_enough(key):
    image = np.sin(np.arange(16) / 3)[:, None] * np.cos(np.arange(14) / 4)
    X = np.where(np.random.default_rng(0).random(image.shape) < 0.1, np.nan, image)[None]
    assert (
        np.mean((build(key, n_components=1).fit(X).impute(X) - image)[np.isnan(X)] ** 2) < 0.2 * image.var()
    )


@only(CLASSES - FIT_ONE_MATRIX)
def test_a_model_that_needs_more_than_one_matrix_says_so(key, complete):
    with pytest.raises(ValueError, match="1 sample"):
        build(key).fit(complete[:1])


@every
@pytest.mark.parametrize(
    ("X", "params", "cause"),
    [
        (np.ones(6), {}, "1D array"),
        (np.ones((3, 0, 2)), {}, r"\(samples, rows, cols\)"),
        (np.ones((3, 7)), {"shape": (2, 3)}, r"shape=\(2, 3\)"),
        (np.ones((3, 3, 2)), {"shape": (2, 3)}, r"shape=\(2, 3\)"),
        (np.ones((3, 6)), {"shape": (-2, -3)}, "shape"),
        (np.full((3, 2, 2), np.inf), {}, "infinity"),
        (np.full((3, 2, 2), np.nan), {}, "no observed entry"),
        (1e200 * np.eye(4).reshape(4, 2, 2), {}, "too large"),
    ],
)
def test_bad_data_is_refused_by_its_cause(key, X, params, cause):
    with pytest.raises(ValueError, match=cause):
        build(key, **params).fit(X)


@every
def test_a_bad_parameter_is_refused_by_name(key, complete):
    for name in build(key).get_params():
        for value in "many", -1:
            with pytest.raises(ValueError, match=name):
                build(key, **{name: value}).fit(complete)


@every
def test_the_largest_rank_fits_and_no_larger_one(key, complete):
    largest = build(key).max_components(len(complete), SHAPE)
    assert build(key, n_components=largest).fit(complete).n_components_ == largest
    assert build(key, n_components=1.0).fit(complete).n_components_ == largest
    for rank in np.add(largest, 1).tolist(), 0, 1.5, True, (1, 1, 1):
        with pytest.raises(ValueError, match="n_components"):
            build(key, n_components=rank).fit(complete)


@every
def test_a_model_answers_only_for_the_shape_that_it_has_fitted(key, fitted, complete):
    for method in "impute", "transform", "inverse_transform":
        with pytest.raises(NotFittedError):
            getattr(build(key), method)(flat(complete))
    with pytest.raises(ValueError, match=r"shape \(5, 6\)"):
        fitted.impute(complete.swapaxes(1, 2))
    with pytest.raises(ValueError, match=r"X\[None\]"):
        fitted.impute(complete[0])
    with pytest.raises(ValueError, match="99 features"):
        fitted.inverse_transform(np.ones((2, 99)))


@every
def test_a_failed_refit_leaves_no_model(fitted, complete):
    model = pickle.loads(pickle.dumps(fitted))
    with pytest.raises(ValueError, match="no observed entry"):
        model.fit(np.full((4, 3, 2), np.nan))
    with pytest.raises(NotFittedError):
        model.impute(complete)


@every
def test_the_columns_of_a_table_must_keep_their_order(key, complete):
    table = pd.DataFrame(flat(complete)).add_prefix("x")
    model = build(key, shape=SHAPE).fit(table)
    assert_array_equal(model.impute(table), table)
    with pytest.raises(ValueError, match="same order"):
        model.impute(table[table.columns[::-1]])


@only(CLASSES - {"AdaptiveKronecker"})
def test_stopping_early_warns(key, gappy):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = build(key, max_iter=1, tol=0.0).fit(gappy)
    assert model.converged_ is False and model.n_iter_ == 1
    assert np.isfinite(model.impute(gappy)).all()


@only(NESTED)
def test_one_fit_gives_the_features_of_every_lower_rank(key, complete):
    ranks = [(1, 2), 0.5, (4, 4)] if key == "HOSVD" else [1, 0.1, 4]
    model = build(key, n_components=ranks[-1]).fit(complete)
    for rank, features in zip(ranks, model.transform_path(complete, ranks), strict=True):
        assert_allclose(features, build(key, n_components=rank).fit_transform(complete), atol=1e-9)
    with pytest.raises(ValueError, match="n_components"):
        list(model.transform_path(complete, [5]))


@only(WITHOUT_DENSITY)
def test_a_model_without_a_density_offers_no_error_bars(key):
    assert "return_std" not in inspect.signature(build(key).impute).parameters
    assert not any(hasattr(build(key), method) for method in ("score", "score_samples", "sample"))


@probabilistic
def test_deviations_are_zero_where_observed_and_of_the_size_of_the_errors(fitted, gappy, complete):
    filled, std = fitted.impute(gappy, return_std=True)
    gaps = np.isnan(gappy)
    assert_allclose(filled, fitted.impute(gappy), atol=1e-6)
    assert (std[~gaps] == 0).all() and (std[gaps] > 0).all()
    assert 0.5 < np.std((filled - complete)[gaps] / std[gaps]) < 2


@probabilistic
def test_the_density_prefers_real_matrices_to_shuffled_ones(fitted, gappy):
    shuffled = np.random.default_rng(0).permuted(flat(gappy), axis=1)
    assert fitted.score(gappy) == pytest.approx(fitted.score_samples(gappy).mean())
    assert fitted.score(gappy) > fitted.score(shuffled)
    assert fitted.score_samples(np.full((1, *SHAPE), np.nan)) == pytest.approx(0, abs=1e-8)


@probabilistic
def test_draws_are_seeded_by_sample(fitted, complete):
    draws = fitted.sample(300)
    assert draws.shape == (300, *SHAPE)
    assert_allclose(fitted.sample(4), draws[:4], atol=1e-10)
    assert not np.allclose(fitted.sample(4, random_state=1), draws[:4])
    assert 0.5 < draws.var() / complete.var() < 2


@probabilistic
def test_multiple_imputations_spread_as_the_deviations_say(fitted, gappy):
    X = gappy[:4]
    draws, (filled, std), gaps = fitted.sample_imputations(X, 400), fitted.impute(X, True), np.isnan(X)
    assert (draws[:, ~gaps] == X[~gaps]).all()
    assert np.abs((draws.mean(axis=0) - filled)[gaps] / std[gaps]).max() < 0.25
    assert_allclose(draws.std(axis=0)[gaps], std[gaps], rtol=0.2)


@every
def test_pickling_keeps_the_fit(fitted, gappy):
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).impute(gappy), fitted.impute(gappy))


def is_plain(value):
    if isinstance(value, tuple | list | dict):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or np.isscalar(value) or (isinstance(value, np.ndarray) and value.dtype != object)


@every
def test_the_state_is_plain_data_and_is_the_whole_fit(fitted, gappy):
    assert [name for name, value in fitted.get_state().items() if not is_plain(value)] == []
    revived = clone(fitted).set_state(fitted.get_state())
    assert vars(revived).keys() == vars(fitted).keys()
    assert_array_equal(revived.impute(gappy), fitted.impute(gappy))


@only(NESTED)
def test_the_path_of_features_is_the_same_under_pandas_output(key, fitted, complete):
    ranks = [(1, 1)] if key == "HOSVD" else [1]
    with config_context(transform_output="pandas"):
        (features,) = fitted.transform_path(complete, ranks)
    assert_array_equal(features, *fitted.transform_path(complete, ranks))


@only(CLASSES - ANY_AXES)
def test_a_two_way_model_says_so(key):
    with pytest.raises(ValueError, match=r"two-way.*\(samples, rows, cols\).*BFCM"):
        build(key).fit(np.ones((3, 2, 2, 2)))


@only(CLASSES - WITHOUT_DENSITY - {"KroneckerCovariance"})  # whose intervals are those of Student's t
def test_an_interval_has_its_level_and_is_a_point_where_observed(fitted, gappy):
    (filled, std), gaps = fitted.impute(gappy, return_std=True), np.isnan(gappy)
    # Calibrated errors have tails of their own, so their deviation is sized for one level.
    level, score = (0.9, 1.644854) if hasattr(fitted, "holdout_") else (0.95, 1.959964)
    low, high = fitted.impute_interval(flat(gappy), level=level)
    assert_allclose([low, high], [flat(filled - score * std), flat(filled + score * std)], atol=1e-5)
    assert (low == flat(gappy))[~flat(gaps)].all() and (high == flat(gappy))[~flat(gaps)].all()
    for level in 0, 1, 90, np.nan, "wide":
        with pytest.raises(ValueError, match="level"):
            fitted.impute_interval(gappy, level)


@every
def test_a_grid_search_tunes_the_rank_in_a_pipeline(key, simulate):
    X, labels = simulate(30, missing=0.05)[1], np.arange(30) % 2
    X[labels == 1] += 10 * np.outer(np.arange(6) % 2, np.arange(5) % 2)
    pipeline = make_pipeline(build(key, shape=SHAPE), KNeighborsClassifier(1))
    grid = {f"{pipeline.steps[0][0]}__n_components": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(flat(X), labels)
    assert search.best_score_ > 0.8


@every
def test_the_imputer_transforms_by_imputing(key, fitted, gappy):
    imputer = kroncov.Imputer(build(key))
    assert_array_equal(clone(imputer).fit_transform(gappy), fitted.impute(gappy))


@every
def test_scikit_learn_accepts_the_estimator(key):
    tolerate_degenerate_fits()
    results = check_estimator(build(key), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(r["status"] == "passed" for r in results) > 40


def test_the_library_loads_no_workflow_plotting_or_compiler():
    script = f"""
import sys, numpy, kroncov
X = numpy.random.default_rng(0).normal(size=(12, 5, 4))
X[0, 0, 0] = numpy.nan
for name in {sorted(CLASSES)}:
    kroncov.Imputer(getattr(kroncov, name)()).fit_transform(X)
print(sorted({{"snakemake", "dask", "xarray", "matplotlib", "numba", "kronbench"}} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert run.stdout.strip() == "[]", run.stderr
