import numpy as np
import pandas as pd

from kroncov.interpolation import gap_edges, interpolate, run_lengths


def test_interpolation_agrees_with_pandas_along_any_axis():
    rng = np.random.default_rng(0)
    table = np.where(rng.random((40, 5)) < 0.5, np.nan, rng.normal(size=(40, 5)))
    table[:, 2] = np.nan
    expected = pd.DataFrame(table).interpolate(limit_direction="both").fillna(7).to_numpy()
    np.testing.assert_allclose(interpolate(table, empty=7), expected)
    np.testing.assert_allclose(interpolate(table.T[None], axis=2, empty=7)[0].T, expected)
    assert np.isnan(table[:, 2]).all()


def test_runs_end_at_readings_and_at_the_ends():
    gaps = np.array([[1, 1, 0, 1, 0, 0, 1, 1, 1]], dtype=bool)
    assert run_lengths(gaps, axis=1).tolist() == [[2, 2, 0, 1, 0, 0, 3, 3, 3]]
    before, after = gap_edges(gaps[0])
    assert (before.tolist(), after.tolist()) == ([-1, -1, 2, 2, 4, 5, 5, 5, 5], [2, 2, 2, 4, 4, 5, 9, 9, 9])
