import pickle
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from kronbench.errors import UserError
from kronbench.methods import Method

ROOT = Path(__file__).parents[3]
KNN = "sklearn.impute.KNNImputer"
MINE = "class Mine:\n    answer = {}\n    def fit(self, X): ...\n    def impute(self, X): ...\n"


def load(path):
    return yaml.safe_load((ROOT / path).read_text(encoding="utf-8"))


SHIPPED = load("config/methods.yaml")["methods"]


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_methods_pass_their_check(name):
    method = Method.from_config(name, SHIPPED[name], ".")
    method.check()
    assert method.origin != "user" and method.entry["about"]
    assert "cite" in method.entry or method.origin in ("ours", "control")


@pytest.mark.parametrize(
    ("key", "file", "mistake"),
    [
        ("methods", "methods", {"mine": {"class": KNN, "parms": {}}}),
        ("methods", "methods", {"mine": {"class": KNN, "grid": {"n_neighbors": 3}}}),
        ("experiments", "config", {"imputation": {"share": 10}}),
        ("experiments", "papers", {"recognition": {"rank": "all"}}),
    ],
)
def test_schemas_accept_the_studies_and_reject_mistakes(key, file, mistake):
    validator = jsonschema.Draft202012Validator(load(f"workflow/schemas/{key}.schema.yaml"))
    validator.validate(load(f"config/{file}.yaml")[key])
    assert not validator.is_valid(mistake)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"class": "sklearn.impute.KnnImputer"}, "Did you mean 'KNNImputer'"),
        ({"class": "sklearn.imputer.KNNImputer"}, "Did you mean 'impute'"),
        ({"class": "sklaern.impute.KNNImputer"}, "Did you mean 'sklearn'"),
        ({"class": "kroncov.bfcm"}, "Did you mean 'BFCM'"),
        ({"class": "qqqqqq.Model"}, "no module 'qqqqqq'. Install it"),
        ({"class": "KNNImputer"}, "package.module.Class"),
        ({"class": "mine.py"}, "file.py:Class"),
        ({"class": "broken.Mine"}, "broken cannot be imported: SyntaxError"),
        ({"class": "mien.py:Mine"}, "Did you mean 'mine.py'"),
        ({"class": "mine.py:Mien"}, "Did you mean 'Mine'"),
        ({"class": "broken.py:Mine"}, "broken.py does not run: SyntaxError.*line 1"),
        ({"class": "pathlib.Path"}, "needs `fit`"),
        ({"class": KNN, "params": {"n_neighbours": 3}}, "Did you mean 'n_neighbors'"),
        ({"class": KNN, "grid": {"k": [3]}}, "Choose from: .*n_neighbors"),
        ({"class": KNN, "grid": {"n_neighbors": [3, "five"]}}, "must be an int.*'five'"),
        ({"class": KNN, "experiments": {"imputation": {"params": {"weight": 1}}}}, "Did you mean 'weights'"),
        ({"class": "sklearn.feature_selection.RFE"}, "missing.*'estimator'"),
    ],
)
def test_a_mistake_names_the_method_and_the_remedy(entry, message, tmp_path):
    (tmp_path / "mine.py").write_text(MINE.format(1))
    (tmp_path / "broken.py").write_text("class Mine(:")
    with pytest.raises(UserError, match=f"methods.new: .*{message}"):
        Method.from_config("new", entry, tmp_path).check()


def test_a_file_is_read_again_once_it_is_edited(tmp_path):
    file = tmp_path / "my modèls" / "mine.py"
    file.parent.mkdir()
    method = pickle.loads(pickle.dumps(Method.from_config("mine", {"class": "mine.py:Mine"}, file.parent)))
    assert (method.source_file, method.origin, method.label) == (file, "user", "mine")
    for answer in (1, 2):
        file.write_text(MINE.format(answer), encoding="utf-8-sig", newline="\r\n")
        assert method.build({}, (2, 2), 0).answer == answer


def test_an_experiment_overrides_parameters_and_grid():
    paper = Method.from_config("bfcm_map", SHIPPED["bfcm_map"], ".")
    assert len(paper.within("single_image").settings()) == 2 * len(paper.within("imputation").settings()) > 2
    assert paper.within("structure").settings() == [{}]
    model = paper.within("structure").build({}, (3, 2), seed=5)
    assert (model.inference, model.fit_mean, model.shape, model.random_state) == ("map", False, (3, 2), 5)
    assert (model.alpha0, model.beta0, model.tau0, model.nu0, model.rho) == (1, 0.01, 1, 1, 0)


def test_parameters_may_be_estimators_and_outrank_the_implied_ones():
    params = {"estimator": {"class": "sklearn.linear_model.Ridge", "params": {"alpha": 3}}, "random_state": 9}
    method = Method.from_config("it", {"class": "sklearn.impute.IterativeImputer", "params": params}, ".")
    model = method.build({}, (2, 2), seed=1)
    assert (model.estimator.alpha, model.random_state, model.keep_empty_features) == (3, 9, True)


def test_an_absent_peer_is_no_error():
    method = Method.from_config("peer", {"class": "no_such_peer.Model", "requires": "no_such_peer"}, ".")
    method.check()
    assert "not installed" in method.absent


def test_planning_a_study_imports_nothing_heavy():
    code = "import sys, kronbench.methods, kronbench.experiments; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
