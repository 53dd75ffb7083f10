import json

import h5py
import numpy as np
import pytest
from formats.write_models import FOLDER, MODELS, X, answers, fitted, laid_out
from sklearn.impute import KNNImputer

import kroncov
from kronbench import load_model, save_model
from kronbench.errors import UserError
from kronbench.store.files import FORMAT_VERSION

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

NAMES = list(MODELS)


@pytest.fixture
def saved(tmp_path):
    save_model(kroncov.PCA(2).fit(X), tmp_path / "model.h5")
    return tmp_path / "model.h5"


@pytest.mark.parametrize("name", NAMES)
def test_every_model_answers_the_same_after_loading(tmp_path, name):
    model = fitted(name)
    save_model(model, tmp_path / "model.h5")
    loaded = load_model(tmp_path / "model.h5")
    assert repr(loaded) == repr(model)
    for method in ["transform", "impute", "score_samples", "sample_imputations", "predict_proba"]:
        if hasattr(model, method):
            now, before = (getattr(each, method)(laid_out(model, X)) for each in (loaded, model))
            np.testing.assert_allclose(now, before, rtol=1e-6, atol=1e-9)


def test_every_model_has_a_file_of_todays_format():
    models = {name for name in kroncov.__all__ if isinstance(getattr(kroncov, name), type)}
    assert models <= {path.stem.split("-")[2] for path in FOLDER.glob(f"model-v{FORMAT_VERSION}-*.h5")}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("model-v*.h5")), ids=lambda path: path.stem)
def test_a_file_of_any_format_version_gives_the_fills_that_it_gave_when_saved(path):
    _, version, name = path.stem.split("-")
    model = load_model(path)
    assert type(model) is type(MODELS[name])
    with np.load(FOLDER / f"model-{version}-answers.npz") as then:
        # This table is a later one to a series. Format 2 blended other parts, so its fills are only near;
        # tests/kroncov/series/test_migration.py holds their error, and the fills of the fit's own table.
        near = 0.1 if version == "v2" and name.endswith("Series") else 1e-3
        np.testing.assert_allclose(answers(model, then["X"]), then[name], rtol=1e-3, atol=near)


def test_the_fill_from_a_file_of_format_version_1_is_the_dense_conditional_mean():
    model = load_model(FOLDER / "model-v1-Rescaled.h5")
    inner, sample = model.model_, model.standardise(X[:1]).ravel()
    covariance = np.kron(inner.row_covariance_, inner.col_covariance_) + inner.noise_variance_ * np.eye(20)
    seen, mean = ~np.isnan(sample), inner.mean_.ravel()
    expected = mean + covariance[:, seen] @ np.linalg.solve(covariance[seen][:, seen], (sample - mean)[seen])
    assert not seen.all()
    np.testing.assert_allclose(model.standardise(model.impute(X[:1])).ravel(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: kroncov.PCA(2), "not fitted"),
        (lambda: KNNImputer().fit(X[:, 0]), "Only kroncov's"),
        (lambda: kroncov.PPCA(2, random_state=np.random.RandomState(0)).fit(X), "RandomState"),
        (lambda: kroncov.KroneckerClassifier().fit(X, (np.arange(len(X)) % 2).astype("M8[D]")), "are times"),
    ],
)
def test_a_save_that_fails_leaves_the_old_file(saved, make, message):
    with pytest.raises(UserError, match=message):
        save_model(make(), saved)
    assert (list(saved.parent.iterdir()), type(load_model(saved))) == ([saved], kroncov.PCA)


def test_a_later_format_asks_for_an_upgrade(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(UserError, match="Upgrade"):
        load_model(saved)


def test_a_truncated_file_is_named(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"model\.h5 is damaged"):
        load_model(saved)


@pytest.mark.parametrize("name", ["collections.Counter", "kroncov.import_module", "kroncov.models.base.Tags"])
def test_loading_builds_nothing_from_outside_kroncov(saved, name):
    with h5py.File(saved, "r+") as file:
        del file["model"]
        file["model"] = np.frombuffer(
            json.dumps({"estimator": name, "params": {}, "state": {}}).encode(), np.uint8
        )
    with pytest.raises(UserError, match="no part of kroncov"):
        load_model(saved)
