import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

from kroncov import KroneckerClassifier

pytestmark = pytest.mark.filterwarnings("error")


def three_classes(count=90, shape=(4, 3), hidden=0.0):
    rng = np.random.default_rng(0)
    y = np.arange(count) % 3
    X = rng.normal(size=(3, *shape))[y] + rng.normal(size=(count, *shape)).cumsum(axis=1)
    return np.where(rng.random(X.shape) < hidden, np.nan, X), y


@pytest.mark.parametrize("covariance", ["shared", "per_class"])
@pytest.mark.parametrize("low_rank", [0, 0.5])
def test_probabilities_are_those_of_dense_gaussians_on_the_observed_entries(covariance, low_rank):
    X, y = three_classes(shape=(3, 2, 2), hidden=0.15)
    model = KroneckerClassifier(covariance, low_rank=low_rank, shrinkage=0.1).fit(X, y)
    scores = np.empty((12, 3))
    for label, mean in enumerate(model.means_.reshape(3, -1)):
        spread = model.spreads_[label % len(model.spreads_)]
        V = spread.directions.reshape(-1, 12)
        K = spread.basis.block(spread.spectrum, np.arange(12)) + V.T @ V
        for n, x in enumerate(X[:12].reshape(12, -1)):
            seen = ~np.isnan(x)
            scores[n, label] = stats.multivariate_normal(mean[seen], K[np.ix_(seen, seen)]).logpdf(x[seen])
    assert_allclose(
        model.predict_proba(X[:12]), special.softmax(scores / model.temperature_, axis=1), atol=1e-8
    )


def test_it_matches_shrinkage_lda_on_digits_and_knows_how_sure_it_is():
    digits = load_digits()
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(
        digits.data[:300], digits.target[:300]
    )
    model = KroneckerClassifier().fit(digits.images[:300], digits.target[:300])
    accuracy = model.score(digits.images[300:], digits.target[300:])
    assert accuracy >= lda.score(digits.data[300:], digits.target[300:])
    assert model.predict_proba(digits.images[300:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_classes_that_differ_only_in_spread_get_their_own_covariances():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    noise = rng.normal(size=(200, 5, 5))
    X = np.where(y[:, None, None], noise.cumsum(axis=1), noise.cumsum(axis=2))
    model = KroneckerClassifier().fit(X[:100], y[:100])
    assert model.covariance_ == "per_class"
    assert model.score(X[100:], y[100:]) > 0.95


def test_an_empty_sample_gets_the_priors():
    X, y = three_classes(count=20)
    model = KroneckerClassifier().fit(X, y)
    assert_allclose(model.predict_proba(np.full((1, 4, 3), np.nan))[0], [0.35, 0.35, 0.3])


@pytest.mark.parametrize("covariance", ["auto", "per_class"])
def test_one_sample_a_class_is_enough(covariance):
    X, _ = three_classes(count=3)
    assert list(KroneckerClassifier(covariance).fit(X, ["a", "b", "c"]).predict(X + 0.01)) == ["a", "b", "c"]


def test_units_and_a_dead_pixel_change_nothing():
    X, y = three_classes(count=24)
    X[:, 1, 1] = np.nan
    first, second = (KroneckerClassifier().fit(each, y).predict_proba(each) for each in (X, 1e6 + 1e3 * X))
    assert_allclose(first, second, atol=1e-3)


def test_scikit_learns_checks_pass():
    with warnings.catch_warnings(action="ignore"):
        check_estimator(KroneckerClassifier("shared", shrinkage=0.1))
