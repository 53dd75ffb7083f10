"""Inputs on which a wrong answer would look right. Each gets a right one, a warning or an error."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.datasets import load_digits

from kroncov import (
    BFCM,
    PPCA,
    AdaptiveKronecker,
    KroneckerClassifier,
    MatrixGP,
    Rescaled,
    Robust,
    TwoDPPCA,
    separability_test,
)
from kroncov.models.robust import searches
from kroncov.trust import TrustWarning

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")


def walks(*shape):
    return np.random.default_rng(0).normal(size=shape).cumsum(axis=1).cumsum(axis=2)


def hide(X, share=0.15):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


@pytest.mark.parametrize("bounds", ["auto", (0, None)])
def test_bounds_inside_rescaled_are_in_the_datas_units(bounds):
    truth = np.exp(walks(30, 8, 6) / 4)
    X = hide(truth)
    model = Rescaled(AdaptiveKronecker(bounds=bounds)).fit(X)
    low, high = model.impute_interval(X)
    assert min(low.min(), model.impute(X).min(), model.sample_imputations(X).min()) >= 0
    assert np.mean(((low <= truth) & (truth <= high))[np.isnan(X)]) > 0.85


def test_bounds_that_the_data_contradicts_are_questioned():
    with pytest.warns(TrustWarning, match="outside bounds"):
        AdaptiveKronecker(bounds=(0, 1), parts=()).fit(hide(walks(30, 8, 6)))


def test_rescaled_names_a_wild_entry_by_its_own_value():
    X = hide(walks(30, 8, 6))
    X[3, 4, 4] = 65535
    with pytest.warns(TrustWarning, match=r"X\[3, 4, 4\] = 65535\."):
        assert Rescaled(BFCM()).fit(X).wild_entries_.tolist() == [[3, 4, 4]]


@pytest.mark.parametrize("model", [BFCM(), AdaptiveKronecker(parts=()), KroneckerClassifier()], ids=repr)
def test_mixed_units_are_named_once(model):
    with pytest.warns(TrustWarning, match="mix units: along axis 1") as caught:
        model.fit(walks(30, 6, 5) * np.logspace(0, 4, 5), np.arange(30) % 2)
    assert len(caught) == 1


def test_blank_margins_and_rescaled_units_are_not_mixed():
    assert BFCM().fit(load_digits().images).converged_
    assert Rescaled(BFCM(), by=1).fit(walks(30, 6, 5) * np.logspace(0, 4, 5)).model_.converged_


@pytest.mark.parametrize(
    ("model", "shape"),
    [(MatrixGP(max_iter=2), (20, 30, 1)), (TwoDPPCA(), (14, 4, 36)), (PPCA(5), (15, 10, 8))],
)
def test_intervals_from_too_few_samples_are_doubted(model, shape):
    X = hide(walks(*shape), 0.05)
    with pytest.warns(TrustWarning, match="too narrow"):
        model.fit(X).impute_interval(X)


def test_the_classifier_and_the_test_go_without_a_wild_entry():
    X, y = walks(40, 6, 5), np.arange(40) % 2
    X[3, 4, 4] = 65535
    with pytest.warns(TrustWarning, match="65535"):
        assert np.abs(KroneckerClassifier().fit(X, y).means_).max() < 10
    with pytest.warns(TrustWarning, match="65535"):
        assert separability_test(X, n_draws=19).departure < 0.3


def test_transposed_axes_are_refused():
    X = xr.DataArray(hide(walks(30, 5, 5)), dims=("time", "lat", "lon"))
    with pytest.raises(ValueError, match="Transpose"):
        BFCM().fit(X).impute(X.transpose("time", "lon", "lat"))


def test_robust_learns_from_samples_of_every_kind(monkeypatch):
    monkeypatch.setattr(searches, "ENOUGH_ENTRIES", 1000)
    X = walks(200, 10, 10)
    X[1::2] += 3 * np.random.default_rng(2).normal(size=(10, 10))
    assert Robust(BFCM()).fit(X).outliers(X).mean() < 0.005


@pytest.mark.parametrize("start", [10, 15, 20, 25])
@pytest.mark.parametrize("size", [30, 65535])
def test_a_place_that_goes_bad_is_flagged_from_then_on(start, size):
    X = walks(30, 20, 16)
    X[start:, 5, 4] += size
    flags = Robust(BFCM()).fit(X).outliers(X)
    np.testing.assert_array_equal(flags[:, 5, 4], np.arange(30) >= start)
    assert flags.sum() < 45 - start


def test_a_place_that_was_mended_is_flagged_no_more():
    clean = walks(30, 10, 8)
    X = clean.copy()
    X[:, 5, 4] += 30
    X[:, 7, 6] = 0
    robust = Robust(BFCM()).fit(X)
    assert robust.outliers(X)[:, [5, 7], [4, 6]].all()
    assert robust.outliers(clean).sum() < 5


@pytest.mark.parametrize("model", [BFCM(shape=(10, 8)), PPCA(3, shape=(10, 8))], ids=repr)
def test_robust_answers_in_the_form_of_its_input(model):
    X = hide(walks(30, 10, 8))
    for given in pd.DataFrame(X.reshape(30, -1)).add_prefix("c"), xr.DataArray(X):
        robust = Robust(model).fit(given)
        answers = [robust.impute(given), *robust.repair(given, True), *robust.impute_interval(given)]
        assert {type(answer) for answer in answers} == {type(given)}
