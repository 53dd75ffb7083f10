"""Every route of the Gaussian against conditioning on its dense covariance."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from kroncov import chunks
from kroncov.gaussian import (
    Completion,
    KroneckerGaussian,
    LowRankGaussian,
    Solver,
    basis,
    conditional_draws,
    conditional_mean,
    conditional_variance,
    log_density,
    mahalanobis,
    whiten,
)
from kroncov.gaussian.scaled import ScaledGaussian

SHAPES = [(37,), (9, 6), (5, 4, 3), (4, 2, 3, 2)]
EXACT_ROUTES = ["auto", "missing", "observed"]


def smooth(size, length):
    return np.exp(-np.abs(np.subtract.outer(np.arange(size), np.arange(size))) / length)


@pytest.fixture(params=SHAPES, ids=str)
def shape(request):
    return request.param


@pytest.fixture(params=["separable", "free spectrum", "plus low rank"])
def twins(request, shape):
    """A Gaussian and its dense covariance."""
    rng = np.random.default_rng(0)
    scales = rng.uniform(0.5, 2, shape[0])
    factors = [
        smooth(shape[0], 8) * np.outer(scales, scales),
        *(smooth(d, 3 + k) for k, d in enumerate(shape[1:])),
    ]
    gaussian = KroneckerGaussian.from_covariances(rng.normal(size=shape), factors, 0.01)
    K = reduce(np.kron, factors) + 0.01 * np.eye(np.prod(shape))
    if request.param == "separable":
        return gaussian, K
    if request.param == "plus low rank":  # for two of the shapes, more directions than entries
        V = rng.normal(size=(50, len(K))) * 0.7 ** np.arange(50)[:, None] / 3
        gaussian, K, D = LowRankGaussian.of(gaussian, V), K + V.T @ V, rng.uniform(0.3, 2, shape)
        scaled = ScaledGaussian.about(gaussian.mean, D, gaussian), K * np.outer(D, D)
        return scaled if len(shape) % 2 else (gaussian, K)
    spectrum, U = gaussian.spectrum * rng.uniform(0.2, 5, shape), reduce(np.kron, gaussian.basis.axes)
    return replace(gaussian, spectrum=spectrum, factors=None), U * spectrum.ravel() @ U.T


@pytest.fixture
def damaged(twins, shape):
    X = twins[0].sample(10, seed=1)
    rng = np.random.default_rng(2)
    for sample, share in enumerate([0.1, 0.5, 0.9]):
        X[sample][rng.random(shape) < share] = np.nan
    block = tuple(slice(side // 4, side // 4 + -(-side // 2)) for side in shape)
    X[3][block] = X[8][block] = X[4, 3] = X[5, ..., 0] = X[6] = X[7].flat[0] = np.nan
    return X


def dense(gaussian, K, x):
    """Conditional mean, conditional covariance and log density of one matrix."""
    y, m = (x - gaussian.mean).ravel(), np.isnan(x).ravel()
    gain = K[:, ~m] @ np.linalg.inv(K[np.ix_(~m, ~m)])
    density = multivariate_normal(cov=K[np.ix_(~m, ~m)]).logpdf(y[~m]) if not m.all() else 0.0
    return gaussian.mean + (gain @ y[~m]).reshape(x.shape), K - gain @ K[~m], density


@pytest.mark.parametrize("route", [*EXACT_ROUTES, "iterative"])
def test_means_match_dense_conditioning(twins, damaged, route):
    filled = conditional_mean(twins[0], damaged, route)
    np.testing.assert_allclose(filled, [dense(*twins, x)[0] for x in damaged], atol=1e-6, rtol=0)
    assert np.array_equal(filled[~np.isnan(damaged)], damaged[~np.isnan(damaged)])


@pytest.mark.parametrize("small_block", [0, 10**9])
@pytest.mark.parametrize("route", EXACT_ROUTES)
def test_variances_and_densities_match_dense_conditioning(twins, damaged, route, small_block, monkeypatch):
    monkeypatch.setattr(basis, "SMALL_BLOCK", small_block)
    _, covariances, densities = zip(*(dense(*twins, x) for x in damaged), strict=True)
    variances = conditional_variance(twins[0], damaged, route).reshape(len(damaged), -1)
    np.testing.assert_allclose(variances, [S.diagonal() for S in covariances], atol=1e-8)
    np.testing.assert_allclose(log_density(twins[0], damaged, route), densities, atol=1e-6, rtol=0)


def test_sampled_estimates_are_within_their_monte_carlo_error(twins, damaged):
    gaussian, X, probes = twins[0], damaged[[1, 3, 7]], 600
    np.testing.assert_allclose(
        conditional_variance(gaussian, X, "iterative", probes),
        conditional_variance(gaussian, X),
        rtol=4 * np.sqrt(2 / probes),
    )
    np.testing.assert_allclose(
        log_density(gaussian, X, "iterative", probes), log_density(gaussian, X), atol=0.4
    )


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_gradients_work_at_any_scale(twins, damaged, scale):
    gaussian = twins[0]
    scaled = KroneckerGaussian(gaussian.mean * scale, gaussian.basis, gaussian.spectrum * scale**2)
    if isinstance(gaussian, LowRankGaussian):
        scaled = LowRankGaussian.of(scaled, gaussian.directions * scale)
    if isinstance(gaussian, ScaledGaussian):
        scaled = ScaledGaussian.about(scaled.mean, gaussian.scales, scaled)
    filled = conditional_mean(scaled, damaged * scale, "iterative")
    np.testing.assert_allclose(filled / scale, conditional_mean(gaussian, damaged), atol=1e-6)


def test_gradients_that_crawl_give_way_to_factoring():
    gaussian = KroneckerGaussian.from_covariances(np.zeros((30, 24)), [smooth(30, 50), smooth(24, 50)], 1e-6)
    X = gaussian.sample(6)
    for n in range(3):
        X[n, n : n + 14, 3:15] = np.nan
    X[3:][np.random.default_rng(0).random(X[3:].shape) < 0.15] = np.nan
    np.testing.assert_allclose(
        conditional_mean(gaussian, X), conditional_mean(gaussian, X, "missing"), atol=1e-6
    )


def test_samples_have_the_covariance(twins):
    gaussian, K = twins
    white = np.linalg.solve(
        np.linalg.cholesky(K), (gaussian.sample(8000) - gaussian.mean).reshape(8000, -1).T
    )
    np.testing.assert_allclose(white @ white.T / 8000, np.eye(len(K)), atol=0.06)


def test_conditional_draws_have_the_conditional_moments(twins, damaged):
    mean, covariance, _ = dense(*twins, damaged[3])
    draws = conditional_draws(twins[0], damaged[3:4], 3000)[:, 0]
    np.testing.assert_allclose(draws.mean(axis=0), mean, atol=0.08 * covariance.max() ** 0.5)
    np.testing.assert_allclose(np.cov(draws.reshape(3000, -1).T), covariance, atol=0.12 * covariance.max())


def test_chunking_changes_no_draw(twins, damaged, monkeypatch):
    whole = conditional_draws(twins[0], damaged, 2)
    monkeypatch.setattr(chunks, "CHUNK_ENTRIES", 300)
    np.testing.assert_allclose(conditional_draws(twins[0], damaged, 2), whole, atol=1e-6)
    np.testing.assert_allclose(twins[0].sample(3), twins[0].sample(7)[:3])


def test_a_completion_estimates_the_conditional_covariance(twins, damaged):
    mean, covariance, _ = dense(*twins, damaged[3])
    Y, D, _ = Completion(damaged[3:4]).complete(Solver(twins[0]), tol=1e-8, draws=2000)
    np.testing.assert_allclose(Y[0] + twins[0].mean, mean, atol=1e-6)
    D = D.reshape(2000, -1)
    np.testing.assert_allclose(D.T @ D / 2000, covariance, atol=0.12 * covariance.max())


def test_whitening_undoes_the_covariance_and_keeps_the_distance_of_what_is_observed(twins, damaged):
    gaussian, K = twins
    A = whiten(gaussian, gaussian.mean + np.eye(len(K)).reshape(-1, *gaussian.shape)).reshape(K.shape)
    np.testing.assert_allclose(A.T @ K @ A, np.eye(len(K)), atol=1e-8)
    for x, found in zip(damaged, mahalanobis(gaussian, damaged), strict=True):
        y, seen = (x - gaussian.mean).ravel(), ~np.isnan(x).ravel()
        assert found == pytest.approx(y[seen] @ np.linalg.solve(K[np.ix_(seen, seen)], y[seen]), abs=1e-6)


@pytest.mark.parametrize("twins", ["separable", "free spectrum"], indirect=True)
@pytest.mark.parametrize("whiten", [False, True])
def test_projection_follows_the_leading_eigenvectors(twins, whiten):
    gaussian, K = twins
    X = gaussian.sample(4)
    values, vectors = (part[..., :-6:-1] for part in np.linalg.eigh(K))
    scores = (X - gaussian.mean).reshape(4, -1) @ vectors
    features = gaussian.project(X, 5, whiten)
    np.testing.assert_allclose(np.abs(features), np.abs(scores) / (np.sqrt(values) if whiten else 1))
    expected = gaussian.mean + (scores @ vectors.T).reshape(X.shape)
    np.testing.assert_allclose(gaussian.reconstruct(features, whiten), expected)
