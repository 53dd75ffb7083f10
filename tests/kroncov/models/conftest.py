from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import multivariate_normal


def simulate(count=40, shape=(6, 5), missing=0.0, seed=0):
    """Matrices with correlated rows, correlated columns, a mean and noise; then a copy with gaps."""
    rng = np.random.default_rng(seed)
    A, B = (np.linalg.qr(rng.normal(size=(side, side)))[0] * 2 * 0.5 ** np.arange(side) for side in shape)
    X = 3 + A @ rng.normal(size=(count + 1, *shape)) @ B.T
    X = X[1:] + 0.5 * (X[0] - 3) + 0.1 * rng.normal(size=(count, *shape))
    return X, np.where(rng.random(X.shape) < missing, np.nan, X)


@dataclass
class Dense:
    """A Gaussian over flattened matrices, conditioned by the textbook formulas."""

    mean: np.ndarray
    covariance: np.ndarray

    def condition(self, matrix):
        """The mean and covariance of all entries, given the observed ones."""
        x, mean, K = matrix.ravel(), self.mean.ravel(), self.covariance
        seen = ~np.isnan(x)
        gain = np.linalg.solve(K[np.ix_(seen, seen)], K[seen]).T
        return mean + gain @ (x - mean)[seen], K - gain @ K[seen]

    def log_density(self, matrix):
        seen = ~np.isnan(matrix.ravel())
        marginal = multivariate_normal(self.mean.ravel()[seen], self.covariance[np.ix_(seen, seen)])
        return marginal.logpdf(matrix.ravel()[seen])

    def score(self, X):
        return np.mean([self.log_density(matrix) for matrix in X])

    def latent_means(self, loadings, X):
        """E[z | observed], where `loadings` is Cov(x, z)."""
        filled = np.array([self.condition(matrix)[0] for matrix in X])
        return (filled - self.mean.ravel()) @ np.linalg.solve(self.covariance, loadings)

    def check(self, model, X):
        """Assert that the model's fills, deviations and densities are this Gaussian's."""
        means, covariances = zip(*map(self.condition, X), strict=True)
        filled, std = model.impute(X, return_std=True)
        np.testing.assert_allclose(filled.reshape(len(X), -1), means, atol=1e-6)
        np.testing.assert_allclose(
            std.reshape(len(X), -1) ** 2, [K.diagonal() for K in covariances], atol=1e-6
        )
        np.testing.assert_allclose(model.score_samples(X), [self.log_density(x) for x in X], atol=1e-6)


@pytest.fixture(name="simulate", scope="session")
def simulate_fixture():
    return simulate


@pytest.fixture(scope="session")
def dense():
    return Dense


@pytest.fixture
def complete():
    return simulate()[0]


@pytest.fixture
def gappy():
    return simulate(missing=0.15)[1]


@pytest.fixture(scope="session")
def field():
    """Draws samples of any shape in which neighbours along every axis have this correlation."""

    def draw(shape, rng, correlation=0.9, noise=0.1):
        X = rng.normal(size=shape)
        for axis, side in enumerate(shape[1:], start=1):
            root = np.linalg.cholesky(correlation ** np.abs(np.subtract.outer(range(side), range(side))))
            X = np.moveaxis(np.tensordot(root, X, (1, axis)), 0, axis)
        return X + noise * rng.normal(size=shape)

    return draw
