"""No method can see what is hidden: changing it in the source data changes nothing that a fit writes."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from studies import IMPUTATION, matrices, run_stages, write_study

from kronbench.config import layers
from kronbench.experiments.base import Cell
from kronbench.store.bundles import Bundle
from kronbench.store.outcomes import read_fit


def fills(study):
    fits = map(read_fit, Path("results", study).glob("work/imputation/own/fits/*.h5"))
    return {
        fit.method: outcome.arrays.drop_vars(["fit_seconds", "cpu_seconds", "tune_seconds"])
        for fit in fits
        for outcome in fit.outcomes.values()
    }


def hidden_entries(source, given):
    """The gaps of `given`, which is rescaled, in the order of `source`."""
    hidden = np.zeros(source.shape, dtype=bool)
    for matrix in given:
        seen = np.isfinite(matrix)
        likeness = [np.corrcoef(matrix[seen], other[seen])[0, 1] for other in source]
        assert max(likeness) == pytest.approx(1)
        hidden[np.argmax(likeness)] = ~seen
    return hidden


@pytest.mark.parametrize("condition", ["random", "block"])
def test_hidden_values_change_no_fill(folder, condition):
    methods = layers.load([layers.SHIPPED[-1]]).values["experiments"]["imputation"]["methods"]
    settings = IMPUTATION | {"conditions": [condition], "splits": 1, "datasets": ["own"], "methods": methods}
    write_study(folder, methods, experiments={"imputation": settings})
    before = run_stages(study="before")

    with Bundle("results/before/work/imputation/own/given.h5", "given") as given:
        hidden = hidden_entries(matrices(), given[Cell(condition, 0).name]["matrices"].values)
    np.savez(folder / "data.npz", x=np.where(hidden, 1000.0, matrices()))
    after = run_stages(study="after")

    errors = [scores.query("metric == 'mse'")["value"].to_numpy() for scores in (before, after)]
    assert len(errors[0]) == len(methods) and (errors[1] > 100 * errors[0]).all()
    changed = fills("after")
    for method, fill in fills("before").items():
        xr.testing.assert_identical(changed[method], fill)
