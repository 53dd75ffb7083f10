import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn import covariance

from kronbench.data.simulated import sparse
from kronbench.methods import covariance as rivals


def flat(count, seed=0):
    return sparse(count, np.random.default_rng(seed), 5, 4)[0].reshape(count, -1) + 3


@pytest.mark.parametrize("count", [6, 60])
@pytest.mark.parametrize("name", ["LedoitWolf", "OAS"])
def test_the_dual_forms_are_scikit_learns(name, count):
    ours, theirs = (getattr(module, name)().fit(flat(count)) for module in (rivals, covariance))
    assert_allclose(ours.dense_covariance(), theirs.covariance_, atol=1e-10)
    assert ours.score(flat(9, seed=1)) == pytest.approx(theirs.score(flat(9, seed=1)))


def test_gemini_is_a_graphical_lasso_on_the_correlations_of_each_axis():
    X = flat(30)
    model, Y = rivals.Gemini((5, 4)).fit(X), (X - X.mean(axis=0)).reshape(30, 5, 4)
    correlation = np.corrcoef(np.hstack(list(Y)))
    expected = covariance.graphical_lasso(correlation, np.sqrt(np.log(5) / 120), tol=1e-10, enet_tol=1e-10)[0]
    deviations = np.sqrt(model.row_covariance_.diagonal())
    assert_allclose(model.row_covariance_ / np.outer(deviations, deviations), expected, atol=1e-4)
    K = np.kron(model.row_covariance_, model.col_covariance_)
    assert K.trace() == pytest.approx(np.cov(X.T).trace(), rel=1e-4)
    assert_allclose(model.score_samples(X), multivariate_normal(X.mean(axis=0), K).logpdf(X))
