"""A series model of format 2, against what the code that saved it gave."""

import numpy as np
import pytest
from formats.write_models import FOLDER, X
from sensor_tables import rmse

from kronbench import load_model


@pytest.fixture(scope="module")
def model():
    return load_model(FOLDER / "model-v2-KroneckerSeries.h5")


def test_the_table_of_its_fit_gets_the_same_fills(model):
    table = np.concatenate(X)
    fills = model.impute(table)[np.isnan(table)]
    np.testing.assert_allclose(
        fills[::8], [-0.497988, -0.549228, -0.681671, -0.003621, 0.049702, -0.086254], atol=1e-6
    )
    assert np.isfinite(model.totals(table, 20, n_draws=5)).all(axis=None)


def test_a_later_table_has_the_same_error_within_three_percent(model):
    truth = np.concatenate(np.random.default_rng(2).normal(size=(200, 5, 4)).cumsum(axis=1))
    gaps = np.random.default_rng(3).random(truth.shape) < 0.1
    assert rmse(model.impute(np.where(gaps, np.nan, truth)), truth, gaps) == pytest.approx(1.10037, rel=0.03)
