"""The Gaussian with a correlation for each band, against a dense twin built from its definition."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import linalg

from kroncov.gaussian.bands import BandGaussian, Clouds, Posterior
from kroncov.gaussian.waves import WaveBasis

SHAPE, EDGES = (4, 5, 6), (0, 3, 12, 30)
SIZE = 120


@pytest.fixture(params=[([0, 1, 2, 3], False), ([0, 1, 9, 11], False), ([0, 1, 2, 3], True)], ids=str)
def basis(request):
    times, wraps = request.param
    return WaveBasis(SHAPE, np.array(times, float), wraps)


def matrix_of(function, shape=SHAPE):
    return np.array([function(unit.reshape(shape)).ravel() for unit in np.eye(SIZE)]).T


def twins(basis):
    rng, place = np.random.default_rng(0), np.arange(SIZE).reshape(4, 30)
    scale = rng.uniform(0.5, 1.5, place.shape) / (1 + basis.radius)
    correlations = [np.cov(rng.normal(size=(size, 9))) for size in (3, 4, 4)]
    R = np.zeros((SIZE, SIZE))
    for band, ((start, stop), correlation) in enumerate(zip(pairwise(EDGES), correlations, strict=True)):
        for members in place[:, start:stop].T if band else place[:, start:stop]:
            R[np.ix_(members, members)] = correlation
    DF = scale.reshape(-1, 1) * matrix_of(basis.rotate)
    return BandGaussian(basis, scale, EDGES, [np.linalg.cholesky(c) for c in correlations]), DF.T @ R @ DF


def test_the_waves_are_orthonormal(basis):
    F = matrix_of(basis.rotate)
    np.testing.assert_allclose(F @ F.T, np.eye(SIZE), atol=1e-12)
    np.testing.assert_allclose(matrix_of(basis.unrotate, (4, 30)), F.T, atol=1e-12)


def test_the_radius_of_a_wave_is_its_roughness_on_the_grid(basis):
    waves = matrix_of(basis.unrotate, (4, 30)).T[:30].reshape(30, *SHAPE)
    closed = np.concatenate([waves, waves[..., :1]], axis=-1) if basis.wraps else waves
    roughness = sum((np.diff(w, axis=axis) ** 2).sum(axis=(1, 2, 3)) for w, axis in [(waves, 2), (closed, 3)])
    np.testing.assert_allclose(roughness, (basis.radius * np.pi / 6) ** 2, atol=1e-12)


def test_draws_and_the_precision_belong_to_the_dense_covariance(basis):
    gaussian, K = twins(basis)
    root = matrix_of(gaussian.colour, (4, 30))
    np.testing.assert_allclose(root @ root.T, K, atol=1e-12)
    np.testing.assert_allclose(matrix_of(gaussian.precision) @ K, np.eye(SIZE), atol=1e-9)


def test_fills_and_their_errors_are_those_of_a_dense_solve(basis):
    (gaussian, K), rng = twins(basis), np.random.default_rng(1)
    gaps, cube = rng.random(SHAPE) < 0.2, rng.normal(size=SHAPE)
    gaps[2], gaps[0], gaps[:, :2, :2] = True, False, True  # a lost frame, a clear one, and land
    m, complete = gaps.ravel(), Posterior(gaussian, Clouds(gaps, basis)).mean
    weights = linalg.solve(K[~m][:, ~m], K[~m][:, m]).T
    filled = complete(cube, 500, 1e-10)
    np.testing.assert_allclose(filled[gaps], weights @ cube[~gaps], atol=1e-7)
    np.testing.assert_array_equal(filled[~gaps], cube[~gaps])

    def error(white):
        return gaussian.colour(white) - complete(gaussian.colour(white), 500, 1e-8)

    if basis.wraps:  # once is enough for so many solves
        root = matrix_of(error, (4, 30))[m]
        np.testing.assert_allclose(root @ root.T, K[m][:, m] - weights @ K[~m][:, m], atol=1e-6)
