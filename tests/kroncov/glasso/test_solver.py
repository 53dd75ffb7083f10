import os
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from scipy.linalg import block_diag
from sklearn.covariance import graphical_lasso as sklearn_lasso
from sklearn.exceptions import ConvergenceWarning

from kroncov.glasso import graphical_lasso

pytestmark = pytest.mark.filterwarnings("error")


def covariance(side, samples, seed=0):
    """Of random walks, whose steps are as strongly correlated as an image's rows."""
    walks = np.random.default_rng(seed).normal(size=(samples, side)).cumsum(axis=1)
    return walks.T @ walks / (samples * side)


def rescaled(S, decades):
    deviations = np.logspace(-decades, decades, len(S))
    return S * np.outer(deviations, deviations)


def penalties(S, alpha, diagonal):
    return alpha * (1 - (not diagonal) * np.eye(len(S)))


def violation(S, Q, alpha, diagonal=True):
    gradient, penalty = np.linalg.inv(Q) - S, penalties(S, alpha, diagonal)
    return np.where(Q == 0, abs(gradient) - penalty, abs(gradient - penalty * np.sign(Q))).max()


def objective(S, Q, alpha, diagonal=True):
    return -np.linalg.slogdet(Q)[1] + np.sum(S * Q + penalties(S, alpha, diagonal) * abs(Q))


def assert_positive_definite(Q):
    assert_array_equal(Q, Q.T)
    deviations = np.sqrt(Q.diagonal())
    assert np.linalg.eigvalsh(Q / np.outer(deviations, deviations))[0] > 0


LAGS = abs(np.arange(30) - np.arange(30)[:, None])
HARD = {
    "walks": covariance(40, 200),
    "singular": covariance(30, 4),
    "identical variables": np.ones((12, 12)),
    "badly scaled": rescaled(covariance(20, 100), 3),
    "autoregressive": 0.999**LAGS,
    "smooth": np.exp(-(LAGS**2) / 50),
    "one variable": np.array([[2.0]]),
}


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("alpha", [0.3, 1e-2, 1e-4])
@pytest.mark.parametrize("name", HARD)
def test_the_precision_and_its_true_inverse_are_optimal(name, alpha, diagonal):
    S = HARD[name]
    fit = graphical_lasso(S, alpha, penalize_diagonal=diagonal)
    assert fit.converged
    assert_positive_definite(fit.precision)
    assert violation(S, fit.precision, alpha, diagonal) <= 1e-5
    assert fit.violation == pytest.approx(violation(S, fit.precision, alpha, diagonal), abs=1e-6)
    assert_allclose(fit.covariance, np.linalg.inv(fit.precision), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("alpha", [0.1, 0.01])
def test_the_rows_of_faces_reach_the_tolerance(alpha):
    path = Path(os.environ.get("KRONBENCH_MIRROR", ""), "orl/ORL_112x92.mat")
    if not path.exists():
        pytest.skip("needs ORL in KRONBENCH_MIRROR")
    S = np.corrcoef(loadmat(path)["x"].reshape(112, -1))
    assert violation(S, graphical_lasso(S, alpha).precision, alpha) <= 1e-5


@pytest.mark.parametrize("diagonal", [True, False])
def test_values_and_zeros_agree_with_scikit_learn(diagonal):
    S = np.cov(np.random.default_rng(0).normal(size=(12, 40)))
    _, expected = sklearn_lasso(S + diagonal * 0.1 * np.eye(12), 0.1, tol=1e-10, enet_tol=1e-12)
    Q = graphical_lasso(S, 0.1, penalize_diagonal=diagonal, tol=1e-10).precision
    assert_allclose(Q, expected, atol=1e-7)
    assert_array_equal(Q == 0, expected == 0)
    assert 0.2 < np.mean(Q == 0) < 0.8


@pytest.mark.parametrize("unit", [1e-12, 1e4])
def test_a_change_of_units_only_rescales_the_answer(unit):
    S = covariance(15, 50)
    expected = graphical_lasso(S, 0.01, tol=1e-10).precision
    assert_allclose(graphical_lasso(S * unit, 0.01 * unit).precision * unit, expected, atol=1e-2)


def test_screened_blocks_are_solved_apart():
    parts = [covariance(6, 30), np.array([[3.0]]), covariance(9, 30, seed=1)]
    order = np.ix_(*[np.random.default_rng(0).permutation(16)] * 2)
    S = block_diag(*parts)
    S[S == 0] = 0.009
    expected = block_diag(*[graphical_lasso(part, 0.01, tol=1e-10).precision for part in parts])
    Q = graphical_lasso(S[order], 0.01, tol=1e-10).precision
    assert_allclose(Q, expected[order], atol=1e-6)
    assert violation(S[order], Q, 0.01) <= 1e-10


def test_no_penalty_gives_the_inverse_and_a_large_one_the_diagonal():
    S = covariance(10, 50)
    assert_allclose(graphical_lasso(S, 0).precision, np.linalg.inv(S), atol=1e-8)
    assert_array_equal(graphical_lasso(S, 5).precision, np.diag(1 / (S.diagonal() + 5)))


def test_a_warm_start_saves_sweeps_and_keeps_the_answer():
    S = covariance(60, 300)
    cold = graphical_lasso(S, 0.01, tol=1e-4)
    warm = graphical_lasso(S, 0.01, tol=1e-4, init=graphical_lasso(S, 0.0101).precision)
    assert 0 < warm.n_iter < cold.n_iter
    assert_allclose(warm.precision, cold.precision, atol=0.1)
    assert graphical_lasso(S, 0.01, tol=1e-4, init=cold.precision).n_iter == 0


@pytest.mark.parametrize("seed", range(40))
def test_stopping_early_is_no_worse_than_the_start(seed):
    rng = np.random.default_rng(seed)
    side, alpha, diagonal = rng.integers(2, 30), 10 ** rng.uniform(-4, 0), seed % 2 == 0
    S = covariance(side, rng.integers(2, 60), seed)
    nearby = S + 10 ** rng.uniform(-6, 0) * covariance(side, 5, seed + 1)
    init = graphical_lasso(nearby, alpha, penalize_diagonal=diagonal).precision
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        Q = graphical_lasso(S, alpha, penalize_diagonal=diagonal, init=init, max_iter=1 + seed % 3).precision
    assert_positive_definite(Q)
    assert objective(S, Q, alpha, diagonal) <= objective(S, init, alpha, diagonal) + 1e-9


@pytest.mark.parametrize(
    ("S", "options", "message"),
    [
        (HARD["walks"], {"alpha": 0.01, "max_iter": 1}, "Raise max_iter"),
        (HARD["walks"], {"alpha": 0.01, "tol": 1e-30}, "Rounding"),
        (rescaled(HARD["singular"], 8), {"alpha": 0.01}, "did not reach"),
        (HARD["singular"], {"alpha": 0}, "no minimum"),
        (np.zeros((3, 3)), {"alpha": 0}, "no minimum"),
        (block_diag(HARD["walks"], 0), {"alpha": 0.1, "penalize_diagonal": False}, "no minimum"),
    ],
)
def test_not_converging_warns_and_is_still_positive_definite(S, options, message):
    with pytest.warns(ConvergenceWarning, match=message):
        fit = graphical_lasso(S, **options)
    assert not fit.converged
    assert_positive_definite(fit.precision)


def test_any_array_like_works_and_is_left_unchanged():
    S = np.array([[4, 2, 0], [2, 5, 1], [0, 1, 3]])
    expected = graphical_lasso(S.astype(float), 0.5).precision
    frozen = np.asfortranarray(S, dtype=float)
    frozen.flags.writeable = False
    for form in (S, S.tolist(), S.astype("float32"), frozen):
        assert_array_equal(graphical_lasso(form, 0.5).precision, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"S": np.ones((2, 3))}, "square"),
        ({"S": np.ones((0, 0))}, "square"),
        ({"S": [[1, np.nan], [np.nan, 1]]}, "NaN"),
        ({"S": np.eye(2) * 1j}, "real"),
        ({"S": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"S": [[1, 2], [2, 1]]}, "semi-definite"),
        ({"S": [[-1, 0], [0, 1]]}, "negative variance"),
        ({"S": [[0, 1], [1, 1]], "penalize_diagonal": False}, "zero variance"),
        ({"alpha": -1}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"alpha": "0.1"}, "alpha"),
        ({"tol": 0}, "tol"),
        ({"max_iter": 0}, "max_iter"),
        ({"init": np.eye(3)}, "shape of S"),
        ({"init": -np.eye(2)}, "positive definite"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        graphical_lasso(**{"S": np.eye(2), "alpha": 0.1, **options})


def test_a_penalty_for_each_entry_fits_a_given_graph():
    S = np.cov(np.random.default_rng(0).normal(size=(6, 30)).cumsum(axis=0))
    chain = np.abs(np.subtract.outer(range(6), range(6))) <= 1
    fit = graphical_lasso(S, np.where(chain, 0, 100.0), tol=1e-9)
    assert np.array_equal(fit.precision != 0, chain)
    np.testing.assert_allclose(fit.covariance[chain], S[chain], atol=1e-8)  # Dempster's condition
