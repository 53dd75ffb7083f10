"""`standardise: true` fixes the units of the scores, and lets nothing hidden into a method's input."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kronbench.data.normalise import normalise, standardised_by
from kronbench.experiments.base import Cell

# It keeps the first array that it is fitted to.
WITNESS = """
class Mine:
    seen = []
    def fit(self, X):
        self.seen.append(X.copy())
    impute = transform = outlier_scores = repair = staticmethod(np.nan_to_num)
    score = score_samples = staticmethod(np.nanmean)
"""


def standardised(data):
    return standardised_by(data, data["matrices"].values)


@pytest.mark.parametrize("condition", ["random", "block", "outages"])
def test_nothing_given_depends_on_hidden_values(condition, experiment, dataset):
    data = normalise(builtin="simulated_sensors") if condition == "outages" else dataset()
    study, cell = experiment("imputation"), Cell(condition, 0)
    given = study.prepare(standardised(data), cell)[0]
    data["matrices"].values += 1e3 * np.isnan(given["matrices"].values)
    assert study.prepare(standardised(data), cell)[0].identical(given)


@pytest.mark.parametrize("condition", ["random", "block", "outages"])
def test_scores_are_in_the_units_of_the_whole_data(condition, experiment, dataset, method, run):
    data = normalise(builtin="simulated_sensors") if condition == "outages" else dataset()
    outcome = run(experiment("imputation"), standardised(data), method(WITNESS), Cell(condition, 0))
    truth = np.ma.array(data["matrices"].values, mask=np.isnan(outcome.given["matrices"].values))
    errors = ((truth.mean(axis=0).filled(truth.mean()) - truth.data) / truth.data.std(axis=0))[truth.mask]
    assert outcome["mae"] == pytest.approx(np.abs(errors).mean())


def test_a_series_is_drawn_in_the_units_of_its_scores(experiment, method, run):
    data = normalise(builtin="simulated_sensors", standardise=True)
    shown = run(experiment("imputation"), data, method("linear"), Cell("outages", 0)).exhibit
    lines = shown["damaged"].interpolate_na("step", use_coordinate=False)
    assert abs(shown["truth"]).max() < 5 and lines.count() > shown["damaged"].count()
    assert_allclose(shown["restored"].where(lines.notnull()), lines)


@pytest.mark.parametrize("name", ["imputation", "recognition", "single_image", "structure", "detection"])
def test_every_experiment_standardises_by_what_it_gives(name, experiment, dataset, method, run):
    study, data, witness = experiment(name), dataset(classes=6, each=12), method(WITNESS)
    data["matrices"].values *= np.arange(1, 6) ** 3
    cell = next(cell for cell in study.cells(data) if name != "structure" or cell.condition == "likelihood")
    run(study, standardised(data), witness, cell)
    seen = witness.estimator_class.seen[-1]
    assert_allclose(np.nanmean(seen, axis=0), 0, atol=1e-9)
    assert_allclose(np.nanstd(seen, axis=0), np.nanstd(seen), rtol=1e-9)


def test_settings_are_judged_on_entries_that_no_scale_has_seen(experiment, dataset, method, run):
    witness = method(WITNESS + "    def __init__(self, value): ...", grid={"value": [0, 1]})
    run(experiment("imputation"), standardised(dataset()), witness, Cell("random", 0))
    inner, *_, whole = witness.estimator_class.seen
    assert np.isnan(inner).sum() > np.isnan(whole).sum()
    assert_array_equal(np.nansum(inner, axis=0).round(9), 0)
