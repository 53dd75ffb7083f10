import numpy as np
import pytest
from array_files import save_arrays  # noqa: F401

from kronbench.restore import job


@pytest.fixture
def no_trial(monkeypatch):
    """Spares a test that reads no estimate of the error the second fit."""
    monkeypatch.setattr(job, "hold_out", lambda filler, damaged, wanted, seed: np.zeros_like(wanted))


@pytest.fixture
def smooth():
    """Twelve smooth matrices between 20 and 235."""
    walks = np.random.default_rng(0).normal(size=(12, 7, 6)).cumsum(axis=1).cumsum(axis=2)
    return 20 + 215 * (walks - walks.min()) / np.ptp(walks)


@pytest.fixture
def gaps(smooth):
    return np.random.default_rng(1).random(smooth.shape) < 0.1
