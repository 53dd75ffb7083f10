import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from kronbench import read_matrices
from kroncov import BFCM
from kroncov.chunks import Chunks
from kroncov.gaussian import Completion, KroneckerGaussian, conditional_mean
from kroncov.models.bfcm.scoring import DAMPING, Damping
from kroncov.models.inputs import summarise

pytestmark = pytest.mark.filterwarnings("error")
ORL = Path(os.environ.get("KRONBENCH_MIRROR", "absent"), "orl/att_faces.zip")


def chain(side, strength):
    """A covariance whose precision is tridiagonal."""
    return strength ** np.abs(np.subtract.outer(np.arange(side), np.arange(side)))


def draw(R, C, count, noise=0.0, missing=0.0, seed=0):
    rng, size = np.random.default_rng(seed), (count, len(R), len(C))
    X = np.linalg.cholesky(R) @ rng.normal(size=size) @ np.linalg.cholesky(C).T
    X += noise**0.5 * rng.normal(size=size)
    return X, np.where(rng.random(size) < missing, np.nan, X)


def covariance(model):
    signal = np.kron(model.row_covariance_, model.col_covariance_)
    return signal + model.noise_variance_ * np.eye(len(signal))


def unit_variance(X):
    return X / summarise(Chunks(X, Completion)).variance ** 0.5


@pytest.mark.parametrize("params", [{}, {"rho": 5.0}, {"inference": "map", "fit_mean": False}])
def test_the_attributes_describe_the_gaussian_that_answers(params, gappy, dense):
    model = BFCM(**params).fit(gappy)
    dense(model.mean_, covariance(model)).check(model, gappy[:8])
    assert_allclose(model.row_precision_ @ model.row_covariance_, np.eye(6), atol=1e-8)
    assert_allclose(model.col_precision_ @ model.col_covariance_, np.eye(5), atol=1e-8)
    assert model.col_covariance_.diagonal().mean() == pytest.approx(1)


@pytest.mark.parametrize("missing", [0, 0.3, 0.7])
def test_known_factors_and_noise_are_recovered(missing):
    R, C = 4 * chain(12, 0.9), chain(9, -0.8)
    model = BFCM().fit(draw(R, C, 1500, noise=0.3, missing=missing)[1] + 7)
    assert np.linalg.norm(model.row_covariance_ - R) < 0.08 * np.linalg.norm(R)
    assert np.linalg.norm(model.col_covariance_ - C) < 0.08 * np.linalg.norm(C)
    assert model.noise_variance_ == pytest.approx(0.3, rel=0.25)
    assert_allclose(model.mean_, 7, atol=0.25)


@pytest.mark.parametrize("inference", ["em", "map"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_known_graph_is_recovered_with_exact_zeros(inference, missing):
    R, C = chain(10, 0.6), chain(8, 0.6)
    model = BFCM(rho=60.0, inference=inference).fit(draw(R, C, 100, missing=missing)[1])
    for found, true in (model.row_precision_, R), (model.col_precision_, C):
        edges = np.abs(np.linalg.inv(true)) > 1e-9
        assert (found[edges] != 0).all()
        assert (found[~edges] == 0).mean() > 0.6
        assert np.abs(found[~edges]).max() < 0.5 * np.abs(found[edges]).min()


def test_the_graph_thins_as_rho_grows(complete):
    edges = [np.count_nonzero(BFCM(rho=rho).fit(complete).row_precision_) for rho in (0, 3, 3000)]
    assert edges[0] == 36 > edges[1] > edges[2] == 6


@pytest.mark.parametrize("rho", [0.0, 2.0])
@pytest.mark.parametrize("missing", [0, 0.2, 0.6])
@pytest.mark.parametrize("seed", range(3))
def test_the_joint_objective_never_falls(rho, missing, seed):
    X = draw(chain(24, 0.9), chain(20, 0.7), 8, noise=0.1, missing=missing, seed=seed)[1]
    objectives = BFCM(inference="map", rho=rho, fit_mean=False, tau0=10.0).fit(X).objectives_
    assert len(objectives) >= 4
    assert np.diff(objectives).min() > -1e-12 * np.abs(objectives).max()


def test_the_joint_mode_satisfies_the_papers_updates():
    """With F at its dense posterior mean, R, C and the noise are the modes of equations (12) and (13)."""
    Y = unit_variance(draw(chain(5, 0.8), chain(4, 0.5), 6, noise=0.1)[0])
    model = BFCM(inference="map", fit_mean=False, tol=1e-12, max_iter=2000).fit(Y)
    signal = np.kron(model.row_covariance_, model.col_covariance_)
    F = (Y.reshape(6, -1) @ np.linalg.solve(covariance(model), signal)).reshape(Y.shape)
    # The priors fix how the scale is shared between R and C, which the attributes do not keep.
    rows = (1 + 6 * 4) * model.row_covariance_ - sum(f @ model.col_precision_ @ f.T for f in F)
    cols = (1 + 6 * 5) * model.col_covariance_ - sum(f.T @ model.row_precision_ @ f for f in F)
    assert_allclose(rows / rows[0, 0], np.eye(5), atol=1e-3)
    assert_allclose(cols * rows[0, 0], np.eye(4), atol=1e-3)
    assert model.noise_variance_ == pytest.approx((0.02 + ((Y - F) ** 2).sum()) / Y.size, rel=1e-3)


@pytest.mark.parametrize(("missing", "slack"), [(0, 1e-5), (0.25, 2e-3)])
def test_em_reaches_the_optimum_that_a_dense_optimiser_finds(missing, slack):
    Y = unit_variance(draw(chain(4, 0.9), chain(3, 0.7), 25, noise=0.2, missing=missing)[1])
    seen = [(y[~np.isnan(y)], np.ix_(~np.isnan(y), ~np.isnan(y))) for y in Y.reshape(len(Y), -1)]

    def cost(R, C, noise):
        K = np.kron(R, C) + noise * np.eye(12)
        fit = sum(y @ np.linalg.solve(K[block], y) + np.linalg.slogdet(K[block])[1] for y, block in seen)
        prior = sum(np.linalg.slogdet(side)[1] + np.trace(np.linalg.inv(side)) for side in (R, C))
        return ((fit + prior) / 2 + 0.01 / noise) / Y.size

    def unpacked(x):
        A, B = np.zeros((4, 4)), np.zeros((3, 3))
        A[np.tril_indices(4)], B[np.tril_indices(3)] = x[:10], x[10:16]
        return A @ A.T, B @ B.T, np.exp(x[16])

    start = np.r_[np.eye(4)[np.tril_indices(4)], np.eye(3)[np.tril_indices(3)], -2]
    best = minimize(lambda x: cost(*unpacked(x)), start).fun
    model = BFCM(fit_mean=False, tol=1e-9).fit(Y)
    R, C = model.row_covariance_, model.col_covariance_
    ours = minimize(lambda k: cost(R * np.exp(k[0]), C / np.exp(k[0]), model.noise_variance_), [0.0]).fun
    assert ours == pytest.approx(best, abs=slack)


def test_transposing_swaps_the_factors(complete):
    model, turned = BFCM().fit(complete), BFCM().fit(complete.transpose(0, 2, 1))
    assert_allclose(
        np.kron(turned.col_covariance_, turned.row_covariance_),
        np.kron(model.row_covariance_, model.col_covariance_),
        atol=1e-3,
    )
    assert_allclose(turned.mean_.T, model.mean_, atol=1e-3)


def test_the_mean_is_shrunk_for_few_samples_and_kept_for_many():
    R, C = chain(12, 0.8), chain(10, 0.8)
    mean = 0.3 * draw(R, C, 1, seed=1)[0][0]
    for count, most in (4, 0.6), (400, 1.05):
        X = mean + draw(R, C, count)[0]
        assert np.mean((BFCM().fit(X).mean_ - mean) ** 2) < most * np.mean((X.mean(axis=0) - mean) ** 2)


@pytest.mark.parametrize("share", [0.5, 0.7, 0.9])
def test_scoring_settles_where_most_entries_are_missing(share):
    R, C = chain(16, 0.9), chain(16, 0.8)
    X, gappy = draw(R, C, 300, noise=0.01, missing=share)
    mean = 2 * draw(R, C, 1, seed=1)[0]
    model = BFCM(max_iter=40).fit(gappy + mean)
    ideal = conditional_mean(KroneckerGaussian.from_covariances(0 * X[0], [R, C], 0.01), gappy)
    assert np.mean((model.impute(gappy + mean) - mean - X) ** 2) < 1.2 * np.mean((ideal - X) ** 2)


def test_entries_dead_in_every_sample_are_filled_from_their_neighbours():
    X = draw(chain(14, 0.95), chain(12, 0.95), 10)[0]
    dead = np.random.default_rng(0).random(X.shape[1:]) < 0.15
    assert np.mean((BFCM().fit(np.where(dead, np.nan, X)).impute(np.where(dead, np.nan, X)) - X) ** 2) < 0.01


def test_a_row_that_is_never_seen_changes_nothing_for_the_others(gappy):
    padded = np.insert(gappy, 2, np.nan, axis=1)
    filled = np.delete(BFCM().fit(padded).impute(padded), 2, axis=1)
    assert_allclose(filled, BFCM().fit(gappy).impute(gappy), atol=1e-5)


def test_turns_that_undo_each_other_are_damped_and_steady_ones_are_not():
    swinging, steady, turn = Damping(), Damping(), 1 - np.eye(3)
    assert [steady.share_of(turn) for _ in range(4)] == [DAMPING] * 4
    assert [swinging.share_of(turn * (-1) ** n) for n in range(4)][-1] < DAMPING / 2


@pytest.mark.skipif(not ORL.exists(), reason="KRONBENCH_MIRROR holds no ORL")
def test_scoring_settles_on_faces_whose_fine_detail_the_noise_drowns():
    faces = read_matrices(ORL)["matrices"].values
    assert BFCM(max_iter=20).fit(faces[np.random.RandomState(3).permutation(400)[:50]]).converged_
