"""Samples with any number of axes."""

from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kroncov import BFCM, AdaptiveKronecker, MatrixGP, Rescaled

pytestmark = pytest.mark.filterwarnings("error")
EXACT = [BFCM, lambda **p: BFCM(rho=2.0, **p), lambda **p: BFCM(inference="map", **p), MatrixGP]
ALL = [BFCM, MatrixGP, AdaptiveKronecker, lambda: Rescaled(BFCM(), by=-1)]


@pytest.fixture
def draw(field):
    def draw(shape, missing=0.15):
        rng = np.random.default_rng(0)
        X = field(shape, rng, 0.7, 0.3)
        return X, np.where(rng.random(shape) < missing, np.nan, X)

    return draw


def covariance(model):
    noise = np.broadcast_to(model.noise_variance_, model.shape_)
    return reduce(np.kron, model.covariances_) + np.diag(noise.ravel())


@pytest.mark.parametrize("make", EXACT)
@pytest.mark.parametrize("shape", [(7,), (1, 5), (4, 3, 2), (3, 2, 4, 2)])
def test_the_factors_describe_the_gaussian_that_answers(make, shape, draw, dense):
    gappy = draw((40, *shape))[1]
    model = make(shape=shape).fit(gappy)
    assert [len(factor) for factor in model.covariances_] == list(shape)
    dense(model.mean_, covariance(model)).check(model, gappy[:5])
    for factor, precision in zip(model.covariances_, model.precisions_, strict=True):
        assert_allclose(factor @ precision, np.eye(len(factor)), atol=1e-6)


def test_three_known_factors_are_recovered(draw):
    model = BFCM().fit(draw((600, 6, 5, 3))[1])
    for factor in model.covariances_:
        lags = np.abs(np.subtract.outer(range(len(factor)), range(len(factor))))
        assert_allclose(factor, 0.7**lags, atol=0.08)
    assert model.noise_variance_ == pytest.approx(0.09, rel=0.2)


@pytest.mark.parametrize(("missing", "slack"), [(0, 1e-3), (0.15, 0.04)])
def test_permuting_the_axes_permutes_the_factors(draw, missing, slack):
    X, order = draw((60, 5, 3, 4), missing)[1], (2, 0, 1)
    model, turned = BFCM().fit(X), BFCM().fit(X.transpose(0, *np.add(order, 1)))
    for axis, factor in zip(order, turned.covariances_, strict=True):
        original = model.covariances_[axis]
        assert_allclose(factor / factor.diagonal().mean(), original / original.diagonal().mean(), atol=slack)


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize(
    ("shape", "padded"), [((6, 5), (1, 6, 1, 5)), ((6, 5), (6, 1, 5)), ((1, 7), (1, 1, 7))]
)
def test_an_axis_of_length_one_changes_nothing(make, shape, padded, draw):
    X = draw((30, *shape))[1]
    plain, model = make().fit(X), make().fit(X.reshape(30, *padded))
    answers = np.reshape(model.impute(X.reshape(30, *padded), return_std=True), (2, *X.shape))
    assert_allclose(answers, plain.impute(X, return_std=True), atol=1e-6)
    assert_allclose(covariance(model), covariance(plain), atol=1e-9)


@pytest.mark.parametrize("make", ALL)
def test_every_method_keeps_the_axes(make, draw):
    X, gappy = draw((25, 5, 4, 3))
    model = make().fit(gappy)
    assert np.mean((model.impute(gappy) - X)[np.isnan(gappy)] ** 2) < 0.4 * X.var()
    assert model.sample(2).shape == (2, 5, 4, 3) and model.sample_imputations(gappy, 2).shape == (2, *X.shape)
    assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-8)
    assert model.score_samples(gappy).shape == (25,)


def test_rescaling_an_axis_makes_its_units_change_nothing(draw, dense):
    gappy, units = draw((30, 5, 4, 3))[1], np.array([1, 50, 0.1])
    plain, model = Rescaled(BFCM(), by=2).fit(gappy), Rescaled(BFCM(), by=2).fit(gappy * units)
    assert_allclose(model.impute(gappy * units) / units, plain.impute(gappy), atol=1e-4)
    mean = model.offset_ + model.scale_ * model.model_.mean_
    dense(mean, covariance(model)).check(model, gappy[:3] * units)
    assert_allclose(model.precisions_[2] @ model.covariances_[2], np.eye(3), atol=1e-8)
    with pytest.raises(ValueError, match="by=3"):
        Rescaled(BFCM(), by=3).fit(gappy)
