import numpy as np
import pytest

from kroncov import separability_test
from kroncov.models import separability

pytestmark = pytest.mark.filterwarnings("error")


def sum_of_products(count, terms, seed, shape=(6, 5)):
    rng, total = np.random.default_rng(seed), 0
    for _ in range(terms):
        term = rng.normal(size=(count, *shape))
        for side in shape:
            term = np.tensordot(term, rng.normal(size=(side, side)), axes=(1, 0))
        total = total + term
    return total


def rejected(count, terms, repeats, **options):
    draws = (sum_of_products(count, terms, seed, **options) for seed in range(repeats))
    return np.mean([separability_test(X).pvalue <= 0.05 for X in draws])


def test_the_level_holds_with_fewer_samples_than_entries():
    assert 0.02 <= rejected(15, 1, 300) <= 0.08


def test_a_second_term_is_found():
    assert rejected(15, 2, 60) >= 0.8


def test_a_second_term_is_found_on_three_axes():
    one, two = (separability_test(sum_of_products(60, n, 0, (4, 3, 3)), n_draws=99) for n in (1, 2))
    assert two.pvalue == 0.01 < one.pvalue


def test_the_statistic_does_not_depend_on_the_factors_or_the_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(15, 6, 5))
    changed = 1e3 * rng.normal(size=(6, 6)) @ X @ rng.normal(size=(5, 5)) + rng.normal(size=(6, 5))
    assert separability_test(changed).statistic == pytest.approx(separability_test(X).statistic, rel=1e-2)


def test_the_operator_agrees_with_the_dense_matrix(monkeypatch):
    Z = np.random.default_rng(0).normal(size=(12, 7, 4))
    dense = separability._second_term(Z)
    monkeypatch.setattr(separability, "DENSE", 0)
    assert separability._second_term(Z) == pytest.approx(dense, rel=1e-6)


def test_the_departure_settles_as_samples_grow():
    X = sum_of_products(4000, 2, 0)
    few, many = (separability_test(part, n_draws=19).departure for part in (X[:400], X))
    assert few == pytest.approx(many, rel=0.15)
    assert separability_test(sum_of_products(400, 1, 0), n_draws=19).departure < 0.2 * many


def test_gaps_are_allowed():
    gaps = np.random.default_rng(0).random((40, 6, 5)) < 0.05
    one, two = (
        separability_test(np.where(gaps, np.nan, sum_of_products(40, n, 1)), n_draws=99) for n in (1, 2)
    )
    assert two.pvalue <= 0.05 < one.pvalue


@pytest.mark.parametrize(
    ("shape", "cause"), [((20, 6), "fewer than two axes"), ((2, 6, 5), "needs 3 samples")]
)
def test_data_that_cannot_be_tested_is_refused(shape, cause):
    with pytest.raises(ValueError, match=cause):
        separability_test(np.random.default_rng(0).normal(size=shape))
