import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from kronbench.experiments.base import Cell, Unsuited
from kronbench.methods import Method

ROOT = Path(__file__).parents[3]
IMPUTERS = yaml.safe_load((ROOT / "config/papers.yaml").read_text())["experiments"]["imputation"]["methods"]
CONSTANT = """
class Mine:
    def __init__(self, value=0.0):
        if value == "refuse":
            raise ValueError("no such value")
        self.value = value
    def fit(self, X):
        X[:] = 7
    def impute(self, X, return_std=False):
        filled = np.where(np.isnan(X), self.value, X)
        return (filled, np.ones(X.shape)) if return_std else filled
"""
ORDERLY = """
class Mine:
    def fit(self, X):
        assert len(X) > 2 and (np.diff(np.nanmean(X, axis=1)) > 0).all()
    impute = transform = staticmethod(np.nan_to_num)
    score = score_samples = staticmethod(np.nanmean)
"""
# It is perfect on what it was fitted to, and far off elsewhere.
MEMORISER = """
class Mine:
    def __init__(self, memorise):
        self.memorise = memorise
    def fit(self, X):
        self.fill = np.nan_to_num(X, nan=50) if self.memorise else np.zeros(X.shape)
    def impute(self, X):
        return np.where(np.isnan(X), self.fill, X)
"""

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("name", IMPUTERS)
def test_hidden_values_change_no_fill(name, experiment, dataset, method, run):
    study, data, cell = experiment("imputation"), dataset(classes=1, each=12), Cell("block", 0)
    if method(name).absent:
        pytest.skip(method(name).absent)
    first = run(study, data, method(name), cell)
    data["matrices"].values[:, np.isnan(first.given["matrices"].values[0])] += 500
    second = run(study, data, method(name), cell)
    assert_array_equal(first.results["all"]["fill"], second.results["all"]["fill"])
    assert second["mse"] > 10 * first["mse"]


def test_nothing_given_depends_on_hidden_values(experiment, dataset):
    study, data = experiment("imputation", sample_counts=[40]), dataset()
    for cell in study.cells(data):
        given = study.prepare(data, cell)[0]
        changed = data.copy(deep=True)
        changed["matrices"].values += 1e3 * np.isnan(given["matrices"].values)
        assert study.prepare(changed, cell)[0].identical(given)


def test_observed_entries_have_mean_zero_and_unit_variance(experiment, dataset):
    given = experiment("imputation").prepare(dataset(), Cell("random", 0))[0]["matrices"].values
    assert_allclose([np.nanmean(given), np.nanvar(given, axis=0, ddof=1).mean()], [0, 1], atol=1e-12)


def test_masks_follow_names_not_the_order_of_cells(experiment, dataset):
    def damaged(split, **settings):
        return experiment("imputation", **settings).prepare(dataset(), Cell("random", split))[0]

    assert damaged(1, splits=2).identical(damaged(1, splits=9, conditions=["block", "random"]))
    assert not damaged(1).identical(damaged(0))
    assert not damaged(1).identical(damaged(1, seed=1))


def test_scores_and_pictures_describe_the_fill(experiment, dataset, method, run):
    data = dataset(classes=1, each=4).assign_coords(row=list("abcdefg"))
    outcome = run(experiment("imputation"), data, method(CONSTANT, params={"value": 0.5}))
    truth, damaged, restored = (outcome.exhibit[name].values for name in ("truth", "damaged", "restored"))
    gaps = np.isnan(damaged)
    assert_array_equal(restored, np.where(gaps, 0.5, truth))
    assert_array_equal(outcome.exhibit["std"], gaps)
    assert outcome["mse"] == pytest.approx(np.mean((truth[gaps] - 0.5) ** 2))
    assert outcome["coverage"] == pytest.approx(np.mean(abs(truth[gaps] - 0.5) < 1.6449))
    assert (outcome["n_train"], outcome["n_test"]) == ((~gaps).sum(), gaps.sum())
    assert list(outcome.exhibit["row"].values) == list("abcdefg")


@pytest.mark.parametrize(("samples", "overlap"), [(2, 4 / 31), (10, 1 / 3), (40, 1)])
def test_draws_overlap_by_their_entries_or_by_their_matrices(samples, overlap, experiment, dataset):
    hidden = experiment("imputation", samples=samples).prepare(dataset(), Cell("fixed", 0))[1]
    assert hidden["overlap"] == pytest.approx(overlap)


def test_real_gaps_are_neither_scored_nor_given(experiment, dataset, method, run):
    data = dataset(classes=1, each=5)
    data["matrices"].values[0] = data["matrices"].values[:, 2] = np.nan
    outcome = run(experiment("imputation"), data, method("mean"), Cell("block", 0))
    assert (outcome["n_train"], outcome["n_test"]) == (
        4 * (30 - 4),
        4 * 4,
    )  # the block is rows 2-4 of 2 columns
    assert np.isfinite(outcome["mse"])
    assert "crps" not in outcome.scores


def test_the_grid_is_chosen_on_observed_entries(experiment, dataset, method, run):
    data = dataset()
    data["matrices"].values[:, 2:5, 1:3] += 1e3  # under the block, where the larger value would win
    tuned = method(CONSTANT, grid={"value": ["refuse", 50.0, 0.0]})
    outcome = run(experiment("imputation"), data, tuned, Cell("block", 0))
    assert outcome.scores["mse"][0].params == {"chosen": {"value": 0.0}}


@pytest.mark.parametrize(
    ("entry", "reason"),
    [({"params": {"value": np.nan}}, "NaN"), ({"grid": {"value": ["refuse", "refuse"]}}, "no such value")],
)
def test_a_method_that_has_no_answer_fails_with_the_reason(entry, reason, experiment, dataset, method, run):
    with pytest.raises(ValueError, match=reason):
        run(experiment("imputation"), dataset(), method(CONSTANT, **entry))


def test_every_point_of_the_sample_curve_is_scored_on_the_same_entries(experiment, dataset):
    study, data = experiment("imputation", sample_counts=[3, 10, 500, 900]), dataset()
    cells = [cell for cell in study.cells(data) if cell.condition == "sample_count"]
    pairs = [study.prepare(data, cell) for cell in cells]
    assert [given.sizes["sample"] for given, _ in pairs] == [3, 10, 40]
    for _, hidden in pairs:
        assert_array_equal(hidden["answers"].dropna("gap"), pairs[0][1]["answers"])


@pytest.mark.parametrize("name", ["imputation", "structure", "recognition", "single_image"])
def test_samples_reach_a_method_in_the_files_order(name, experiment, dataset, method, run):
    data = dataset(classes=6, each=12).isel(sample=np.random.default_rng(0).permutation(72))
    data["matrices"].values += 1e4 * np.arange(72)[:, None, None]
    study = experiment(name)
    cell = next(cell for cell in study.cells(data) if name != "structure" or cell.condition == "likelihood")
    assert run(study, data, method(ORDERLY), cell).scores


def test_settings_are_judged_on_entries_that_the_fit_never_saw(experiment, dataset, method, run):
    outcome = run(experiment("imputation"), dataset(), method(MEMORISER, grid={"memorise": [True, False]}))
    assert outcome.scores["mse"][0].params == {"chosen": {"memorise": False}}


@pytest.mark.parametrize("dims", [("row", "col", "channel"), ("axis1", "axis2", "axis3")])
def test_a_hole_goes_through_every_band_of_a_sample_with_more_axes(dims, experiment, method, run):
    data = xr.Dataset({"matrices": (("sample", *dims), np.random.default_rng(0).normal(size=(9, 7, 6, 5)))})
    outcome = run(experiment("imputation"), data, method("mean"), Cell("occlusion", 0))
    gaps, bands = np.isnan(outcome.given["matrices"].values), 3 if "row" in dims else 1
    assert 0 < gaps.mean() < 0.2 and (gaps.any(axis=bands) == gaps.all(axis=bands)).all()
    assert_array_equal(np.isnan(outcome.exhibit["damaged"]), gaps.all(axis=bands)[:5])
    with pytest.raises(Unsuited, match="not samples with more than two axes"):
        run(experiment("imputation"), data, method("biharmonic"))


@pytest.mark.parametrize("shape", [(1, 7, 5), (9, 1, 5), (9, 7, 1), (9, 2, 2)])
def test_small_data_is_scored_or_skipped_with_a_reason(shape, experiment, dataset, method, run):
    data = dataset().isel(dict(zip(("sample", "row", "col"), map(slice, shape), strict=True)))
    study, errors = experiment("imputation"), []
    for cell in study.cells(data):
        try:
            errors.append(run(study, data, method("knn"), cell)["mse"])
        except Unsuited as reason:
            assert "hides none" in str(reason)
    assert len(errors) >= 6
    assert np.isfinite(errors).all()


def test_skips_carry_their_reason(experiment, dataset, method, run):
    study = experiment("imputation")
    assert "does not fill gaps" in study.unsuited_method(method("sklearn.decomposition.PCA"))
    assert "pip install no_such_peer" in study.unsuited_method(method("knn", requires="no_such_peer"))
    assert "too few" in study.unsuited_data(dataset().isel(row=[0], col=[0, 1]))
    with pytest.raises(Unsuited, match="35 entries"):
        run(study, dataset(), method("iterative", max_entries=30))


def test_the_documented_examples_run_and_beat_the_mean(experiment, dataset, method, run, tmp_path):
    page = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(source.splitlines()) <= 20
    (tmp_path / "row_offset.py").write_text(source)
    knn, custom = (
        yaml.safe_load(block)["methods"] for block in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    )
    study, data = experiment("imputation"), dataset(classes=1, each=40)
    for name, entry in (knn | custom).items():
        example = Method.from_config(name, entry, tmp_path)
        example.check()
        assert study.unsuited_method(example) is None
        assert run(study, data, example)["mse"] < 0.7 * run(study, data, method("mean"))["mse"]
