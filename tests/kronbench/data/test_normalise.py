import numpy as np
import pytest

from kronbench.data.normalise import normalise
from kronbench.errors import UserError


def test_a_resized_entry_is_the_mean_of_the_observed_ones_that_it_covers(tmp_path):
    np.save(tmp_path / "x.npy", np.tile([[2, 4, -9, -9, 10, 10], [-9, 6, -9, -9, 10, 10]], (7, 1, 1)))
    data = normalise(str(tmp_path / "x.npy"), missing_value=-9, size=[1, 3], range=[0, 10], sample_axis=0)
    np.testing.assert_allclose(data["matrices"], np.tile([0.4, np.nan, 1], (7, 1, 1)))


def test_an_infinity_is_refused_with_its_sample(tmp_path):
    matrices = np.ones((9, 3, 3))
    matrices[4, 0, 0] = np.inf
    np.save(tmp_path / "x.npy", matrices)
    with pytest.raises(UserError, match="sample 4 holds an infinity"):
        normalise(str(tmp_path / "x.npy"))


def test_subjects_with_times_are_a_stack(tmp_path):
    rows = [f"p{p},{day},{p + day},{p * day}" for p in range(6) for day in (0, 3 + p, 20 + p)]
    (tmp_path / "x.csv").write_text("\n".join(["patient,day,a,b", *rows]))
    assert normalise(str(tmp_path / "x.csv"), subject="patient", time="day")["matrices"].shape[:2] == (6, 3)
