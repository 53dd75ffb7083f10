import warnings
from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.utils.estimator_checks import check_estimator

from kroncov import MatrixNormal
from kroncov.models import flip_flop, matrix_normal

pytestmark = pytest.mark.filterwarnings("error")


def draws(count, shape, seed=0, hidden=0.0):
    rng = np.random.default_rng(seed)
    root = reduce(np.kron, [np.eye(d) + 0.4 * rng.normal(size=(d, d)) for d in shape])
    X = (rng.normal(size=(count, len(root))) @ root.T + rng.normal(size=len(root))).reshape(count, *shape)
    return np.where(rng.random(X.shape) < hidden, np.nan, X)


def dense_likelihood(X, mean, covariances):
    K, total = reduce(np.kron, covariances), 0.0
    for y in (X - mean).reshape(len(X), -1):
        seen = ~np.isnan(y)
        block = K[np.ix_(seen, seen)]
        total -= (y[seen] @ np.linalg.solve(block, y[seen]) + np.linalg.slogdet(2 * np.pi * block)[1]) / 2
    return total


def test_the_likelihood_is_scipys():
    X = draws(20, (4, 3))
    model = MatrixNormal().fit(X)
    theirs = stats.matrix_normal(model.mean_, model.row_covariance_, model.col_covariance_)
    assert_allclose(model.score_samples(X), theirs.logpdf(X))


@pytest.mark.parametrize(("shape", "hidden"), [((3, 2), 0), ((3, 2), 0.2), ((2, 2, 2), 0.1)])
def test_a_general_optimiser_finds_nothing_higher(shape, hidden):
    X = draws(16, shape, hidden=hidden)
    ends = np.cumsum([X[0].size, *(d * (d + 1) // 2 for d in shape)])

    def loss(vector):
        mean, *lowers = np.split(vector, ends[:-1])
        roots = [np.eye(d) for d in shape]
        for root, lower in zip(roots, lowers, strict=True):
            root[np.tril_indices(len(root))] += lower
        return -dense_likelihood(X, mean.reshape(shape), [L @ L.T for L in roots])

    best = optimize.minimize(loss, np.zeros(ends[-1]), options={"gtol": 1e-3})
    assert MatrixNormal().fit(X).score_samples(X).sum() == pytest.approx(-best.fun, abs=1e-5)


def test_sampled_expectations_come_close_to_exact_ones(monkeypatch):
    X = draws(40, (5, 4), hidden=0.15)
    exact = MatrixNormal().fit(X).score(X)
    monkeypatch.setattr(matrix_normal, "EXACT_WORK", 0)
    assert exact - 0.01 < MatrixNormal().fit(X).score(X) < exact


def test_the_criteria_count_free_parameters():
    X = draws(30, (4, 3, 2))
    model = MatrixNormal().fit(X)
    assert model.n_parameters_ == 24 + 10 + 6 + 3 - 2
    deviance = -2 * dense_likelihood(X, model.mean_, model.covariances_)
    assert model.aic(X) == pytest.approx(deviance + 2 * 41)
    assert model.bic(X) == pytest.approx(deviance + np.log(30) * 41)


def test_bic_prefers_the_true_shape_to_a_full_covariance():
    X = draws(60, (4, 3))
    flat = X.reshape(60, -1)
    assert MatrixNormal().fit(X).bic(X) < MatrixNormal().fit(flat).bic(flat)
    assert_allclose(MatrixNormal().fit(flat).covariances_[0], np.cov(flat.T, bias=True))


@pytest.mark.parametrize(
    ("shape", "fewest"), [((7, 1), 8), ((4, 4), 4), ((5, 4), 3), ((8, 2), 6), ((5, 3), 4), ((30, 4), 9)]
)
def test_too_few_samples_are_refused_with_the_number_needed(shape, fewest):
    with pytest.raises(ValueError, match=f"needs {fewest} samples. Use BFCM"):
        MatrixNormal().fit(draws(fewest - 1, shape))
    assert MatrixNormal(tol=1e-8).fit(draws(fewest, shape)).converged_


def test_one_sample_is_always_too_few():
    assert not any(flip_flop.has_one_maximum(shape, 1) for shape in [(1, 1), (3, 3), (4, 4, 4)])


@pytest.mark.parametrize(("value", "cause"), [(3.0, "singular"), (np.nan, "missing in every sample")])
def test_a_row_without_variance_is_named_as_the_cause(value, cause):
    X = draws(30, (4, 3))
    X[:, 2] = value
    with pytest.raises(ValueError, match=f"{cause}.*BFCM"):
        MatrixNormal().fit(X)


def test_an_entry_that_is_never_seen_is_filled_and_not_counted():
    X = draws(30, (4, 3))
    X[:, 1, 1] = np.nan
    model = MatrixNormal().fit(X)
    assert np.isfinite(model.impute(X)).all()
    assert model.n_parameters_ == 11 + 10 + 6 - 1


def test_scikit_learns_checks_pass():
    with warnings.catch_warnings(action="ignore"):
        check_estimator(MatrixNormal())
