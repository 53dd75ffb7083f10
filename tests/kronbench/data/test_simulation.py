import numpy as np
import pytest
from numpy.testing import assert_allclose

from kronbench.data import simulated
from kronbench.data.simulation import Simulation
from kronbench.errors import UserError


@pytest.mark.parametrize("name", ["separable", "sparse", "sum_of_products", "heavy_tailed"])
def test_a_shipped_simulation_has_the_covariance_that_it_states(name):
    tails = {"df": 8} if name == "heavy_tailed" else {}
    matrices, truth = getattr(simulated, name)(20_000, np.random.default_rng(0), 4, 3, **tails)
    root = np.linalg.cholesky(np.kron(*truth) if isinstance(truth, tuple) else truth)
    assert_allclose(np.cov(np.linalg.solve(root, matrices.reshape(-1, 12).T)), np.eye(12), atol=0.05)


@pytest.mark.parametrize(
    ("answer", "entry", "cause"),
    [
        ("X, np.eye(5)", {}, r"shape \(5, 5\). For matrices of 3 x 2 it must be \(6, 6\)"),
        ("X, (np.eye(2), np.eye(3))", {}, r"\(2, 2\) and \(3, 3\)\. For"),
        ("X, np.eye(6 + extra)", {"grid": {"extra": [0, 1]}}, r"shape \(7, 7\)"),
        ("X, np.ones((6, 6)) - np.eye(6)", {}, "positive definite"),
        ("X", {}, "two things"),
        ("X[:, 0], np.eye(2)", {}, r"\(100, rows, cols\)"),
        ("X, np.eye(6)", {"params": {"extar": 1}}, "Did you mean 'extra'"),
        ("X, np.eye(6)", {"grid": {"samples": [5]}}, "uses that name"),
    ],
)
def test_a_wrong_simulation_is_refused_by_its_cause(tmp_path, answer, entry, cause):
    source = f"def draw(n, rng, extra=0):\n    X = rng.normal(size=(n, 3, 2))\n    return {answer}\n"
    (tmp_path / "mine.py").write_text("import numpy as np\n" + source)
    with pytest.raises(UserError, match=cause):
        Simulation({"function": "mine.py:draw", "folder": str(tmp_path)} | entry).pool()
