import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import RBF

from kroncov import MatrixGP
from kroncov.models.matrix_gp import Evidence


def covariance(model):
    return np.kron(model.row_covariance_, model.col_covariance_) + model.noise_variance_ * np.eye(
        model.mean_.size
    )


def test_the_loss_is_the_dense_marginal_likelihood_and_has_that_gradient(complete, dense):
    evidence, Y = Evidence((6, 5), 7, width=1.5), complete[:7] - 3
    theta = np.random.default_rng(0).normal(size=2 + 11 * 2)
    (R, C), noise = evidence.factors(theta)
    likelihood = dense(np.zeros(30), np.kron(R, C) + noise * np.eye(30)).score(Y) / 30
    value, gradient = evidence.loss(theta, Y)
    prior = np.sum((1.5 * theta[2:]) ** 2) / (2 * Y.size)
    assert value == pytest.approx(prior - likelihood - np.log(2 * np.pi) / 2)
    assert_allclose(gradient, approx_fprime(theta, lambda t: evidence.loss(t, Y)[0]), atol=1e-6)


def test_the_factors_are_rbf_kernels_on_the_coordinates(complete):
    model = MatrixGP(latent_dim=3, kernel_width=2.0).fit(complete)
    assert model.row_coordinates_.shape == (6, 3)
    for u, K in (
        (model.row_coordinates_, model.row_covariance_),
        (model.col_coordinates_, model.col_covariance_),
    ):
        assert_allclose(K / K[0, 0], RBF(2.0)(u), atol=1e-12)


def test_it_matches_dense_conditioning(gappy, dense):
    model = MatrixGP().fit(gappy)
    dense(model.mean_, covariance(model)).check(model, gappy)


@pytest.mark.parametrize("missing", [0.0, 0.2])
def test_known_kernels_and_noise_are_recovered(missing):
    rng = np.random.default_rng(0)
    K = 4 * np.kron(*(RBF()(rng.normal(size=(side, 2))) for side in (8, 6))) + 0.1 * np.eye(48)
    X = rng.multivariate_normal(np.full(48, 5.0), K, 400).reshape(400, 8, 6)
    model = MatrixGP(latent_dim=3, tol=1e-4).fit(np.where(rng.random(X.shape) < missing, np.nan, X))
    assert np.linalg.norm(covariance(model) - K) < 0.08 * np.linalg.norm(K)
    assert model.noise_variance_ == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("whiten", [False, True])
def test_features_follow_the_directions_of_largest_variance(complete, whiten):
    model = MatrixGP(4, whiten=whiten).fit(complete)
    directions = model.transform(model.mean_ + np.eye(30).reshape(30, 6, 5))
    variances = np.ones(4) if whiten else np.linalg.eigvalsh(covariance(model))[:-5:-1]
    assert_allclose(directions.T @ covariance(model) @ directions, np.diag(variances), atol=1e-9)
