import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from kronbench.data.splits import folds
from kronbench.experiments.neighbours import standardise
from kroncov import KroneckerClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_errors_are_those_of_a_scikit_learn_pipeline(experiment, dataset, method, run):
    data = dataset(classes=6, spread=1.5)
    outcome = run(experiment("recognition", ranks=5), data, method("pca"))
    flat, labels = data["matrices"].values.reshape(60, -1), data["label"].values
    train, test = outcome.given["train"].values, outcome.given["test"].values
    inner, errors = {}, {}
    for score in outcome.scores["error_at_rank"]:
        rank, cv = score.params["rank"], folds(labels[train], 3)
        pipeline = make_pipeline(PCA(rank), KNeighborsClassifier(1))
        errors[rank] = 1 - pipeline.fit(flat[train], labels[train]).score(flat[test], labels[test])
        assert score.value == pytest.approx(errors[rank])
        pipeline.set_params(pca__n_components=min(rank, 23))  # all that a fold of 24 allows
        inner[rank] = np.sum(cross_val_predict(pipeline, flat[train], labels[train], cv=cv) != labels[train])
    assert len(set(errors.values())) > 2
    assert outcome.scores["error"][0].params["rank"] == min(inner, key=inner.get)
    assert outcome["error"] == pytest.approx(errors[min(inner, key=inner.get)])
    assert outcome["error_best_rank"] == pytest.approx(min(errors.values()))


@pytest.mark.parametrize("name", ["raw", "pca", "ppca", "twodpca", "glram", "psopca", "twodppca", "bfcm"])
def test_shipped_methods_recognise_distinct_classes(name, experiment, dataset, method, run):
    outcome = run(experiment("recognition", ranks=4), dataset(spread=0.1), method(name))
    assert outcome["error_best_rank"] <= outcome["error"] < 0.15
    assert (outcome["n_train"], outcome["n_test"], outcome["classes"]) == (24, 16, 4)
    assert outcome["fit_seconds"] > 0


@pytest.mark.parametrize(("each", "overlap"), [(10, 16 / 24), (50, 16 / 184)])
def test_splits_of_a_larger_pool_overlap_less(each, overlap, experiment, dataset, method, run):
    outcome = run(experiment("recognition", test_per_class=4), dataset(each=each), method("raw"))
    assert outcome["overlap"] == pytest.approx(overlap)


def test_test_images_do_not_move_the_chosen_rank(experiment, dataset, method, run):
    study, data = experiment("recognition"), dataset(spread=1.5)
    first = run(study, data, method("ppca"))
    test = first.given["test"].values
    data["matrices"].values[test] = 50 * data["matrices"].values[test[::-1]]
    second = run(study, data, method("ppca"))
    assert second.scores["error"][0].params == first.scores["error"][0].params
    assert second["error"] > first["error"]


def test_a_fit_is_given_training_labels_only(experiment, dataset):
    study, data = experiment("recognition"), dataset()
    given, hidden = study.prepare(data, study.cells(data)[0])
    assert {name for name, each in study.common(data).variables.items() if each.ndim} == {"matrices"}
    assert set(given.variables) == {"train", "label", "test"}
    assert not set(given["train"].values) & set(given["test"].values)
    assert (np.diff(hidden["label"]) < 0).any()


def test_identical_images_across_the_split_are_counted(experiment, dataset, method, run):
    data = dataset()
    data["matrices"].values[:10] = data["matrices"].values[0]
    assert run(experiment("recognition"), data, method("raw"))["straddling_duplicates"] == 4


def test_all_ranks_run_as_separate_chains(experiment, dataset, method, run):
    outcome = run(experiment("recognition", ranks="all"), dataset().isel(row=slice(3)), method("glram"))
    assert len(outcome.results) == 3
    ranks = {tuple(score.params["rank"]) for score in outcome.scores["error_at_rank"]}
    assert ranks == {(rows, cols) for rows in (1, 2, 3) for cols in (1, 2, 3, 4, 5)}


def test_any_transformer_joins_and_a_refused_rank_is_counted(experiment, dataset, method, run):
    entry = {"grid": {"n_components": [1, 3, 99], "whiten": [False, True]}}
    outcome = run(experiment("recognition"), dataset(), method("sklearn.decomposition.PCA", **entry))
    assert [score.params["dimension"] for score in outcome.scores["error_at_rank"]] == [1, 3]
    assert outcome["failed_ranks"] == 2
    with pytest.raises(ValueError, match="n_components=99"):
        run(
            experiment("recognition"),
            dataset(),
            method("sklearn.decomposition.PCA", params={"n_components": 99}),
        )


def test_a_supervised_transformer_gets_labels_and_no_gaps(experiment, dataset, method, run):
    data = dataset()
    data["matrices"].values[::3, 0, 0] = np.nan
    entry = {"params": {"solver": "eigen", "shrinkage": 0.5}}
    lda = method("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", **entry)
    assert run(experiment("recognition"), data, lda)["error"] == 0


def test_small_classes_and_sizes_are_left_out(experiment, dataset, method, run):
    study, data = experiment("recognition"), dataset(each=7).isel(sample=slice(2, None))
    assert [cell.condition for cell in study.cells(data)] == ["r=6"]
    assert run(study, data, method("raw"))["classes"] == 3


def test_skips_carry_their_reason(experiment, dataset, method):
    study = experiment("recognition")
    assert "no labels" in study.unsuited_data(dataset(labelled=False))
    assert "train_per_class" in study.unsuited_data(dataset(each=6))
    assert "no features" in study.unsuited_method(method("knn"))
    assert study.unsuited_data(dataset()) is study.unsuited_method(method("raw")) is None


def test_a_classifier_gives_its_own_labels(experiment, dataset, method, run):
    data = dataset(classes=6, spread=2.5)
    outcome = run(experiment("recognition"), data, method("shrinkage_lda", grid={"shrinkage": [0.3]}))
    flat, labels = data["matrices"].values.reshape(60, -1), data["label"].values
    train, test = outcome.given["train"].values, outcome.given["test"].values
    lda = LinearDiscriminantAnalysis("lsqr", 0.3).fit(flat[train], labels[train])
    assert 0 < outcome["error"] == pytest.approx(1 - lda.score(flat[test], labels[test]))


def test_our_classifier_runs_with_its_defaults(experiment, dataset, method, run):
    data = dataset(classes=6, spread=6)
    outcome = run(experiment("recognition"), data, method("kroneckerclassifier"))
    matrices, labels = data["matrices"].values, data["label"].values
    train, test = np.sort(outcome.given["train"].values), outcome.given["test"].values
    learn, queries = standardise(matrices[train], matrices[test])
    alone = KroneckerClassifier().fit(learn, labels[train])
    assert 0 < outcome["error"] == pytest.approx(1 - alone.score(queries, labels[test]))


def test_a_mixtures_clusters_are_not_taken_for_labels(experiment, method):
    study = experiment("recognition")
    assert "no features" in study.unsuited_method(method("sklearn.mixture.GaussianMixture"))
    assert study.unsuited_method(method("sklearn.svm.SVC")) is None
