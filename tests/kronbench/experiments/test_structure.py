import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.covariance import LedoitWolf

from kronbench.experiments.base import Cell
from kronbench.experiments.factors import simulate, strongest_relations

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
DIGIT = {"digit": "class 1"}


def test_simulated_matrices_have_the_stated_covariance():
    matrices, rows, cols = simulate(8000, np.random.default_rng(0))
    assert_allclose(np.cov(matrices.reshape(8000, -1).T), np.kron(rows, cols) + 0.05 * np.eye(192), atol=0.09)


def test_the_strongest_relations_are_not_between_neighbours():
    correlation = np.array([[1, 0.9, 0.1, 0.6], [0.9, 1, -0.8, -0.3], [0.1, -0.8, 1, 0], [0.6, -0.3, 0, 1]])
    scale = np.array([1, 2, 3, 4])
    pairs, values = strongest_relations(correlation * np.outer(scale, scale))
    assert pairs.tolist() == [[0, 3], [1, 3]]
    assert_allclose(values, [0.6, -0.3])


def test_the_strongest_relations_pass_over_blank_margins():
    covariance = np.diag([0.01, 1, 1, 1, 0.01])
    covariance[0, 4] = covariance[4, 0] = 0.0099
    covariance[1, 3] = covariance[3, 1] = 0.5
    assert strongest_relations(covariance)[0][0].tolist() == [1, 3]


def test_likelihood_is_the_dense_density_in_units_common_to_all_sizes(experiment, dataset, method, run):
    study, data = experiment("structure"), dataset(classes=2, each=30)
    flat = data["matrices"].values.reshape(60, -1)[study.rng("class 1", 0).permutation(np.arange(30, 60))]
    flat /= np.sqrt(flat.var(axis=0, ddof=1).mean())
    for size in (5, 20):
        outcome = run(study, data, method("ledoit_wolf"), Cell("likelihood", 0, DIGIT | {"samples": size}))
        model = LedoitWolf().fit(flat[:size])
        expected = multivariate_normal(model.location_, model.covariance_).logpdf(flat[20:]).mean() / 35
        assert outcome["log_likelihood"] == pytest.approx(expected)


def test_a_kronecker_model_wins_on_few_separable_samples(experiment, dataset, method, run):
    cell, data = Cell("likelihood", 0, DIGIT | {"samples": 10}), dataset(each=30)
    bfcm, ppca = (run(experiment("structure"), data, method(name), cell) for name in ("bfcm", "ppca"))
    assert bfcm["log_likelihood"] > ppca["log_likelihood"]
    assert ppca.scores["log_likelihood"][0].params["chosen"]["n_components"] < 8


def test_recovery_improves_with_samples(experiment, dataset, method, run):
    study = experiment("structure")
    few, many = (run(study, dataset(), method("bfcm"), Cell("recovery", 0, {"samples": n})) for n in (5, 100))
    assert many["row_error"] < min(0.1, few["row_error"])
    assert many["col_error"] < min(0.15, few["col_error"])


def test_graphs_thin_as_rho_grows(experiment, dataset, method, run):
    outcome = run(
        experiment("structure", rho=[16, 0]), dataset(), method("bfcm_map"), Cell("sparsity", 0, DIGIT)
    )
    edges = {score.params["rho"]: score.value for score in outcome.scores["row_edges"]}
    assert edges[16] < edges[0] == 1
    assert outcome.exhibit["rho"].values.tolist() == [0, 16]
    assert edges[16] == (np.count_nonzero(outcome.exhibit["row_precision"][1]) - 7) / 42


def test_only_models_with_factors_are_exhibited(experiment, dataset, method, run):
    study, cell = experiment("structure"), Cell("covariance", 0, DIGIT)
    exhibit = run(study, dataset().assign_coords(col=list("vwxyz")), method("bfcm_map"), cell).exhibit
    assert exhibit["examples"].shape == (10, 7, 5)
    assert exhibit["col_covariance"].sel(col="w").shape == (5,)
    assert exhibit["row_pairs"].shape == (2, 2)
    for name in ("ppca", "ledoit_wolf"):
        outcome = run(study, dataset(), method(name), cell)
        assert outcome.exhibit is None
        assert not outcome.scores


def test_unlabelled_small_data_with_gaps_is_one_class(experiment, dataset, method, run):
    study, data = experiment("structure"), dataset(classes=1, each=12, labelled=False)
    data["matrices"].values[::2, 1, 1] = np.nan
    cells = [cell for cell in study.cells(data) if cell.condition == "likelihood"]
    assert [cell.params for cell in cells] == [{"digit": "all", "samples": 5}]
    assert np.isfinite(run(study, data, method("ledoit_wolf"), cells[0])["log_likelihood"])


@pytest.mark.parametrize(("asked", "run"), [([5, 10, 20], [5, 10]), ([20, 30], [15]), ([], [])])
def test_each_point_of_a_curve_is_over_the_same_classes(experiment, dataset, asked, run):
    data = dataset(classes=2, each=39).isel(sample=slice(17, None))  # 22 and 39 samples
    cells = experiment("structure", training_sizes=asked).cells(data)
    points = [tuple(cell.params.values()) for cell in cells if cell.condition == "likelihood"]
    assert points == [(name, size) for name in ("class 0", "class 1") for size in run]


def test_skips_carry_their_reason(experiment, dataset, method):
    study = experiment("structure")
    assert "there are 6" in study.unsuited_data(dataset(classes=1, each=6))
    assert "no likelihood" in study.unsuited_method(method("sklearn.cluster.KMeans"))
    assert study.unsuited_method(method("sklearn.decomposition.FactorAnalysis")) is None
