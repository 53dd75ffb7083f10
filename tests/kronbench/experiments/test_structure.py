import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.covariance import LedoitWolf

from kronbench.data.simulation import Simulation
from kronbench.experiments.base import Cell, Unsuited
from kronbench.experiments.factors import simulate, strongest_relations

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
DIGIT = {"class": "class 1"}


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
    assert [cell.params for cell in cells] == [{"class": "all", "samples": 5}]
    assert np.isfinite(run(study, data, method("ledoit_wolf"), cells[0])["log_likelihood"])


@pytest.mark.parametrize(("asked", "run"), [([5, 10, 20], [5, 10]), ([20, 30], [15]), ([], [])])
def test_each_point_of_a_curve_is_over_the_same_classes(experiment, dataset, asked, run):
    data = dataset(classes=2, each=39).isel(sample=slice(17, None))  # 22 and 39 samples
    cells = experiment("structure", training_sizes=asked).cells(data)
    points = [tuple(cell.params.values()) for cell in cells if cell.condition == "likelihood"]
    assert points == [(name, size) for name in ("class 0", "class 1") for size in run]


def simulation(name, **entry):
    return Simulation({"function": f"kronbench.data.simulated.{name}", **entry})


def test_a_simulation_has_a_cell_for_each_point_size_and_split_and_fresh_samples_in_each_split(experiment):
    study = experiment("structure", training_sizes=[5, 500], splits=2, conditions=["likelihood"])
    data = simulation("heavy_tailed", grid={"df": [3, 30]}).pool()
    trains = {(*c.params.values(), c.split): study.prepare(data, c)[0]["train"] for c in study.cells(data)}
    assert list(trains) == [(df, size, split) for df in (3, 30) for size in (5, 500) for split in (0, 1)]
    assert_allclose(trains[3, 5, 0], trains[3, 500, 0][:5])
    assert not np.isin(trains[3, 500, 0], trains[3, 500, 1]).any()
    assert abs(trains[3, 500, 0]).max() > abs(trains[30, 500, 0]).max()


OWN = """
class Mine:
    def fit(self, X):
        S = np.cov(X.T) + np.eye(X.shape[1])
        self.{}
"""


@pytest.mark.parametrize("convention", ["covariance_ = S", "precision_ = np.linalg.inv(S)"])
@pytest.mark.parametrize("name", ["sparse", "sum_of_products"])
def test_scores_against_the_truth_are_the_textbooks(experiment, method, run, name, convention):
    data, cell = simulation(name, params={"rows": 4, "cols": 3}).pool(), Cell("likelihood", 0, {"samples": 9})
    outcome = run(experiment("structure"), data, method(OWN.format(convention)), cell)
    train, test = (outcome.given[part].values.reshape(-1, 12) for part in ("train", "test"))
    truths = [each.values for key, each in outcome.hidden.items() if key.startswith("true")]
    S, K = np.cov(train.T) + np.eye(12), np.kron(*truths) if name == "sparse" else truths[0]
    ratio = np.linalg.solve(S, K)
    assert outcome["kl_divergence"] == pytest.approx((ratio.trace() - 12 - np.log(np.linalg.det(ratio))) / 24)
    assert outcome["frobenius_error"] == pytest.approx(np.linalg.norm(S - K) / np.linalg.norm(K))
    density = multivariate_normal(train.mean(axis=0), S)
    assert outcome["log_likelihood"] == pytest.approx(density.logpdf(test).mean() / 12)
    assert ("edge_f1" in outcome.scores) == (name == "sparse" and "precision" in convention)


@pytest.mark.parametrize(
    ("graph", "f1"), [("np.kron(chain(4), chain(3))", 1), ("np.eye(12) + 0.01", 11 / 15)]
)
def test_edge_f1_is_the_mean_over_the_axes(experiment, method, run, tmp_path, graph, f1):
    chain = "import numpy as np\ndef chain(n): return np.eye(n) + 0.3 * (np.eye(n, k=1) + np.eye(n, k=-1))\n"
    draw = "def draw(n, rng): return rng.normal(size=(n, 4, 3)), [np.linalg.inv(chain(d)) for d in (4, 3)]"
    (tmp_path / "truth.py").write_text(chain + draw)
    data = Simulation({"function": "truth.py:draw", "folder": str(tmp_path)}).pool()
    mine = method(chain + OWN.format(f"precision_ = {graph}"))
    outcome = run(experiment("structure"), data, mine, Cell("likelihood", 0, {"samples": 9}))
    assert outcome["edge_f1"] == pytest.approx(f1)  # all edges: 3 of 6 rows' pairs, and 2 of 3 columns'


@pytest.mark.parametrize(
    ("attribute", "error", "cause"),
    [
        ("covariance_ = S[1:]", ValueError, r"shape \(34, 35\)"),
        ("covariance_ = -S", ValueError, "not positive definite"),
        ("mean_ = 0", Unsuited, "covariance_"),
    ],
)
def test_an_estimate_that_is_no_covariance_is_named(
    experiment, dataset, method, run, attribute, error, cause
):
    with pytest.raises(error, match=cause):
        cell = Cell("likelihood", 0, DIGIT | {"samples": 5})
        run(experiment("structure"), dataset(), method(OWN.format(attribute)), cell)


def test_skips_carry_their_reason(experiment, dataset, method):
    study = experiment("structure")
    assert "there are 6" in study.unsuited_data(dataset(classes=1, each=6))
    assert "no likelihood" in study.unsuited_method(method("sklearn.cluster.KMeans"))
    assert study.unsuited_method(method("sklearn.decomposition.FactorAnalysis")) is None
