"""BFCM's graphs and its posterior."""

import re

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from studies import ROOT

from kronbench.data.simulated import sparse
from kronbench.experiments.estimates import edge_f1, graph_of
from kroncov import BFCM
from kroncov.models.bfcm.graph import z_scores
from kroncov.trust import TrustWarning

pytestmark = pytest.mark.filterwarnings("error")


def draw(count, seed=0, rows=12, cols=10):
    return sparse(count, np.random.default_rng(seed), rows, cols)


def correlations(covariances):
    deviations = np.sqrt(np.diagonal(covariances, 0, -2, -1))
    first, second = np.triu_indices(deviations.shape[-1], 1)
    return covariances[..., first, second] / deviations[..., first] / deviations[..., second]


def test_each_axis_has_its_own_rho():
    X = draw(20)[0]
    model = BFCM(rho=(0, 20)).fit(X)
    assert model.rho_.tolist() == [0, 20] and model.row_precision_.all() and not model.col_precision_.all()
    assert_allclose(BFCM(rho=[5, 5]).fit(X).row_precision_, BFCM(rho=5).fit(X).row_precision_)
    assert_allclose(BFCM(rho=(0, 7, 20)).fit(X[:, :, None]).precisions_[2], model.col_precision_)
    for rho, cause in ((1, 2, 3), "each of the 2 axes.*has 3"), ((1, -1), "'rho' parameter"):
        with pytest.raises(ValueError, match=cause):
            BFCM(rho=rho).fit(X)


@pytest.mark.parametrize(("missing", "inference"), [(0, "em"), (0.2, "em"), (0, "map")])
def test_auto_finds_the_graphs_and_does_not_shrink_their_edges(missing, inference):
    X, truths = draw(60)
    X = np.where(np.random.default_rng(0).random(X.shape) < missing, np.nan, X + 3)
    model = BFCM(rho="auto", inference=inference).fit(X)
    for found, truth in zip(model.precisions_, truths, strict=True):
        assert edge_f1(found != 0, graph_of(np.linalg.inv(truth))) > 0.85
    assert model.edges(0)["partial_correlation"][:11].mean() == pytest.approx(-0.41, abs=0.04)
    assert (model.rho_ > 0).all()


def test_white_noise_has_hardly_an_edge():
    fits = [BFCM(rho="auto").fit(X) for X in np.random.default_rng(0).normal(size=(10, 8, 9, 7))]
    assert np.mean([len(model.edges(axis)) > 0 for model in fits for axis in (0, 1)]) <= 0.2


def test_z_is_fishers_given_the_neighbours():
    S = np.cov(np.random.default_rng(0).normal(size=(5, 40)).cumsum(axis=0))
    graph = np.abs(np.subtract.outer(range(5), range(5))) == 1

    def z(i, j):
        given = [i, j, *(set(np.flatnonzero(graph[i])) - {j})]
        P = np.linalg.inv(S[np.ix_(given, given)])
        return np.arctanh(abs(P[0, 1]) / np.sqrt(P[0, 0] * P[1, 1])) * np.sqrt(40 - (len(given) - 2) - 3)

    for i, j in (1, 2), (0, 3):
        assert z_scores(S, graph, 40)[i, j] == pytest.approx((z(i, j) + z(j, i)) / 2)


def test_edges_come_in_the_datas_own_labels():
    X = xr.DataArray(draw(80, rows=4)[0], {"station": list("abcd")}, ("day", "station", "hour"))
    model = BFCM(rho="auto").fit(X)
    table = model.edges("station")
    assert sorted(table["first"] + table["second"]) == ["ab", "bc", "cd"]
    assert table["z"].is_monotonic_decreasing
    assert_allclose(table["p_value"], 2 * stats.norm.sf(table["z"]))
    assert model.edges(-1).equals(model.edges("hour")) and model.edges(1)["second"].max() < 10
    with pytest.raises(ValueError, match="0, 1, 'station', 'hour'"):
        model.edges("day")


def test_the_posterior_of_one_factor_is_the_inverse_wishart():
    X = draw(60, rows=3, cols=1)[0]
    model = BFCM(beta0=1e-6, tau0=1e-3).fit(X)
    drawn, units = model.sample_covariances(X, 400)
    exact = stats.invwishart(60, 59 * np.cov(X[..., 0].T)).rvs(5000, random_state=0)
    assert_allclose(units, 1)
    drawn += model.noise_variance_ * np.eye(3)
    assert_allclose(*(np.quantile(each, [0.1, 0.5, 0.9], axis=0) for each in (drawn, exact)), atol=0.5)


def test_the_posteriors_intervals_cover_the_correlations():
    covered = []
    for X, truths in (draw(30, seed) for seed in range(2)):
        for drawn, truth in zip(BFCM().fit(X).sample_covariances(X, 400), truths, strict=True):
            low, high = np.quantile(correlations(drawn), [0.05, 0.95], axis=0)
            covered += list((low < correlations(truth)) & (correlations(truth) < high))
    assert 0.82 < np.mean(covered) < 0.96


def test_a_chain_that_has_not_mixed_says_so():
    X = np.random.default_rng(0).normal(size=(300, 3, 2))
    model = BFCM(alpha0=1e5, beta0=1e5).fit(X)  # all is noise, so F only echoes its factors
    with pytest.warns(TrustWarning, match="has not mixed"):
        model.sample_covariances(X, 10)


def test_a_penalised_model_has_no_sampler():
    X = draw(8, rows=3, cols=2)[0]
    with pytest.raises(ValueError, match="rho=0"):
        BFCM(rho=1.0).fit(X).sample_covariances(X)


def test_the_examples_of_the_docs_do_what_they_say():
    text, names = (ROOT / "docs/covariance.md").read_text(encoding="utf-8"), {}
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert names["covariance"].shape == (64, 64) and names["cols"].shape == (400, 10, 10)
    assert sorted(names["edges"]["first"] + names["edges"]["second"]) == ["ab", "bc", "cd", "de"]
