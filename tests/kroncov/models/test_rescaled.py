import numpy as np
import pytest

from kroncov import BFCM, PCA, Rescaled

RNG = np.random.default_rng(0)
X = np.where(RNG.random((30, 4, 5)) < 0.1, np.nan, RNG.normal(size=(30, 4, 5)).cumsum(axis=1).cumsum(axis=2))


@pytest.mark.parametrize(("by", "shape"), [("rows", (4, 1)), ("cols", (1, 5))])
def test_a_change_of_units_changes_only_the_units(by, shape):
    rng = np.random.default_rng(1)
    unit, origin = 10 ** rng.uniform(-3, 3, shape), rng.normal(size=shape)
    Y = X * unit + origin
    plain, converted = Rescaled(BFCM(), by=by).fit(X), Rescaled(BFCM(), by=by).fit(Y)
    (filled, std), (other_filled, other_std) = plain.impute(X, True), converted.impute(Y, True)
    np.testing.assert_allclose((other_filled - origin) / unit, filled, atol=1e-3)
    np.testing.assert_allclose(other_std / unit, std, atol=1e-3)
    jacobian = (~np.isnan(X) * np.log(unit)).sum(axis=(1, 2))
    np.testing.assert_allclose(converted.score_samples(Y), plain.score_samples(X) - jacobian, atol=1e-2)


def test_observed_entries_come_back_untouched_and_features_invert():
    model, seen = Rescaled(BFCM()).fit(X), ~np.isnan(X)
    for filled in [model.impute(X), model.impute(X, return_std=True)[0], *model.sample_imputations(X, 2)]:
        assert filled[seen].tobytes() == X[seen].tobytes()
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), model.impute(X), atol=1e-8)
    np.testing.assert_allclose(model.sample(2000).std(axis=0), np.nanstd(X, axis=0), rtol=0.3)


@pytest.mark.parametrize("by", ["rows", "cols"])
def test_a_constant_row_stays_constant_and_an_unseen_one_is_filled_unless_it_has_a_unit_of_its_own(by):
    odd = X.copy()
    odd[:, 0], odd[:, 1] = X[:, 0] * 0 + 0.1, np.nan
    filled = Rescaled(BFCM(), by=by).fit(odd).impute(odd)
    assert np.isnan(filled).sum(axis=(0, 2)).tolist() == [0, 150 * (by == "rows"), 0, 0]
    np.testing.assert_allclose(filled[:, 0], 0.1, atol=0.5)


@pytest.mark.parametrize(("model", "by", "name"), [(BFCM(), "columns", "'by'"), (PCA(2), "rows", "'model'")])
def test_a_bad_parameter_is_named(model, by, name):
    with pytest.raises(ValueError, match=name):
        Rescaled(model, by=by).fit(X)
