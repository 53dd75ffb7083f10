"""KroneckerCovariance against scipy's t, and `mahalanobis` and `whiten` of all that have them."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from sklearn.covariance import LedoitWolf

from kronbench import load_model, save_model
from kroncov import BFCM, KroneckerCovariance, MatrixNormal
from kroncov.models.covariance.shrinkage import AGAINST_COVARIANCE, Parts, Setting

pytestmark = pytest.mark.filterwarnings("error")


def draw(count, shape=(4, 3), df=None, seed=0):
    """Smooth samples plus two patterns that no Kronecker product has."""
    rng, patterns = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(2, *shape))
    X = rng.normal(size=(count, *shape)).cumsum(axis=1) / 3
    X += np.tensordot(rng.normal(size=(count, 2)), patterns, 1)
    return 5 + X * (np.sqrt(df / rng.chisquare(df, (count, *[1] * len(shape)))) if df else 1)


def hide(X, share=0.3):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


@pytest.fixture(scope="module", params=[(9, (4, 3)), (80, (3, 2, 2))], ids=str)
def model(request):
    """With fewer samples than entries, and with more."""
    return KroneckerCovariance().fit(hide(draw(*request.param, df=5), 0.05))


def spotted(count, seed=0):
    """Smooth samples that are louder in two opposite corners, and their true density."""
    ramp, chain = np.linspace(-1, 1, 10), 0.6 ** np.abs(np.subtract.outer(range(10), range(10)))
    scales = np.exp(np.outer(ramp, ramp)).ravel()
    truth = stats.multivariate_normal(cov=np.kron(chain, chain) * np.outer(scales, scales))
    return truth.rvs(count, random_state=seed).reshape(-1, 10, 10), truth


def conditional(model, x):
    """The t of the gaps and the density of the rest, by the textbook formulas."""
    x, mean, df = x.ravel(), model.mean_.ravel(), model.df_
    S, o, m = model.dense_covariance() * (df - 2) / df, ~np.isnan(x), np.isnan(x)
    gain = np.linalg.solve(S[o][:, o], S[o][:, m]).T
    distance = (x - mean)[o] @ np.linalg.solve(S[o][:, o], (x - mean)[o])
    shape = (S[m][:, m] - gain @ S[o][:, m]) * (df + distance) / (df + o.sum())
    gaps = stats.t(df + o.sum(), mean[m] + gain @ (x - mean)[o], np.sqrt(shape.diagonal()))
    return gaps, stats.multivariate_t(mean[o], S[o][:, o], df).logpdf(x[o])


def test_densities_and_conditionals_are_those_of_scipys_t(model):
    X = draw(8, model.shape_, df=5, seed=1)
    X[1:5], X[5:] = hide(X[1:5]), hide(X[5:], 0.7)
    (filled, std), (low, high) = model.impute(X, return_std=True), model.impute_interval(X, 0.8)
    assert model.sample_share_ > 0.1
    for n, gaps in enumerate(np.isnan(X)):
        t, density = conditional(model, X[n])
        found = [each[n][gaps] for each in (filled, std, low, high)]
        assert_allclose(found, [t.mean(), t.std(), *t.interval(0.8)], atol=1e-6, rtol=0)
        assert model.score_samples(X)[n] == pytest.approx(density, abs=1e-6)


def test_draws_follow_the_t(model):
    df, size = model.df_, model.n_features_in_
    distances = model.mahalanobis(model.sample(3000)) * df / (df - 2) / size
    assert stats.kstest(distances, stats.f(size, df).cdf).pvalue > 0.01
    x = hide(draw(1, model.shape_, seed=2), 0.8)
    drawn = model.sample_imputations(x, 1500)[:, np.isnan(x)]
    assert stats.kstest(conditional(model, x)[0].cdf(drawn)[:, 0], "uniform").pvalue > 0.01


@pytest.mark.parametrize("kind", [KroneckerCovariance, BFCM, MatrixNormal])
def test_distances_and_white_samples_are_those_of_the_dense_covariance(kind):
    model, X = kind().fit(draw(30)), hide(draw(5, seed=1))
    K, white = model.dense_covariance(), model.whiten(X)
    for x, distance in zip((X - model.mean_).reshape(5, -1), model.mahalanobis(X), strict=True):
        seen = ~np.isnan(x)
        assert distance == pytest.approx(x[seen] @ np.linalg.solve(K[seen][:, seen], x[seen]), abs=1e-6)
    assert white.shape == X.shape
    assert_allclose((white**2).sum(axis=(1, 2)), model.mahalanobis(X))
    A = model.whiten(model.mean_.ravel() + np.eye(12))
    assert_allclose(A.T @ K @ A, np.eye(12), atol=1e-6)


@pytest.mark.parametrize("kind", [KroneckerCovariance, BFCM, MatrixNormal])
def test_whiten_is_still_the_parameter_of_the_features(kind):
    X, model = draw(40), kind(2, whiten=True)
    scaled, plain = clone(model).fit_transform(X), model.set_params(whiten=False).fit_transform(X)
    directions = model.transform(model.mean_.ravel() + np.eye(12)).T
    assert_allclose(model.transform(model.inverse_transform(plain)), plain)
    assert_allclose(scaled**2, plain**2 / np.vecdot(directions @ model.dense_covariance(), directions))
    assert model.get_params()["whiten"] is False and model.whiten(X).shape == X.shape


def test_the_search_scores_each_setting_as_its_gaussian_does():
    X, Y = draw(20), draw(4, seed=1)
    parts = Parts.of(BFCM().fit(X).gaussian_, X, 0)
    distances, logdets = parts.with_covariance(Y - parts.kronecker.mean, 30, 0.1)[:, 7]
    setting = Setting(30, 0.1, AGAINST_COVARIANCE[7])
    K = parts.mixed(setting, parts.variance(setting)).covariance_block(np.arange(12))
    density = stats.multivariate_normal(parts.kronecker.mean.ravel(), K).logpdf(Y.reshape(4, -1))
    assert_allclose(-(distances + logdets + 12 * np.log(2 * np.pi)) / 2, density)


@pytest.mark.parametrize("count", [6, 40, 1000])
def test_it_is_ahead_of_both_ends_at_any_size(count):
    X, test = draw(count, (6, 5)).reshape(count, -1), draw(500, (6, 5), seed=1).reshape(500, -1)
    rivals = [BFCM(shape=(6, 5)), LedoitWolf()]
    assert KroneckerCovariance(shape=(6, 5)).fit(X).score(test) > max(m.fit(X).score(test) for m in rivals)


@pytest.mark.parametrize(("df", "missing", "error"), [(None, 0, 0.01), (6, 0, 0.01), (None, 0.1, 0.03)])
def test_many_samples_give_the_true_covariance_and_tails(df, missing, error):
    model = KroneckerCovariance().fit(hide(draw(2000, df=df), missing))
    truth = np.cov(draw(50_000, seed=1).reshape(-1, 12).T) * (df / (df - 2) if df else 1)
    ratios = np.linalg.eigvals(np.linalg.solve(model.dense_covariance(), truth)).real
    assert np.mean(ratios - 1 - np.log(ratios)) / 2 < error
    assert missing or (model.df_ == pytest.approx(df, rel=0.3) if df else model.df_ > 30)


@pytest.mark.parametrize("count", [6, 40])
def test_one_loud_sample_changes_little(count):
    X, test = draw(count, (8, 6)), draw(200, (8, 6), seed=1)
    clean, loud = (KroneckerCovariance().fit(each) for each in (X, np.concatenate([X, 1000 * X[:1] ** 2])))
    assert loud.score(test) > clean.score(test) - 0.1 * 48
    assert loud.dense_covariance().trace() == pytest.approx(clean.dense_covariance().trace(), rel=0.1)
    assert loud.sample_weights_[-1] < 1e-4


def test_local_scales_close_most_of_a_products_gap_to_the_truth(tmp_path):
    (X, truth), test = spotted(30), spotted(200, seed=1)[0]
    model, best = KroneckerCovariance().fit(X), truth.logpdf(test.reshape(-1, 100)).mean()
    assert best - model.score(test) < (best - BFCM().fit(X).score(test)) / 2
    save_model(model, tmp_path / "model.h5")
    x = hide(test[:1])
    assert load_model(tmp_path / "model.h5").score(x) == pytest.approx(conditional(model, x)[1], abs=1e-6)


def test_copies_do_not_vouch_for_each_other():
    X, test = np.random.default_rng(0).normal(size=(2, 10, 6, 5)).cumsum(axis=2)
    once, twice = (KroneckerCovariance().fit(each) for each in (X, np.concatenate([X, X[:3]])))
    assert twice.score(test) > once.score(test) - 0.1 * 30


def test_a_mark_on_a_blank_border_costs_only_the_logarithm_of_its_size():
    X = np.pad(draw(32, (6, 4)), [(0, 0), (1, 1), (1, 1)])
    model, marked = KroneckerCovariance().fit(X[2:]), X[:2].copy()
    marked[:, 0, 0] = 5, 50
    assert -np.diff(model.score_samples(marked)) == pytest.approx((model.df_ + 48) * np.log(10), rel=0.05)
    assert model.score(marked[:1]) > BFCM().fit(X[2:]).score(marked[:1]) + 50 * 48


def test_large_samples_need_no_dense_matrix_and_are_refused_one():
    X = draw(5, (96, 96))
    tracemalloc.start()
    model = KroneckerCovariance().fit(X)
    model.score(X), model.whiten(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * X.nbytes
    with pytest.raises(ValueError, match=r"9,216 entries.*limit is 8,192"):
        model.dense_covariance()


def test_empty_samples_do_not_count():
    X = draw(3)
    X[1:] = np.nan
    with pytest.raises(ValueError, match="1 sample"):
        KroneckerCovariance().fit(X)


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    save_model(model, tmp_path / "model.h5")
    X = hide(draw(4, model.shape_))
    assert_allclose(load_model(tmp_path / "model.h5").score_samples(X), model.score_samples(X))
