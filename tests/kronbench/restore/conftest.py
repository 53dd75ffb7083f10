import numpy as np
import pytest
from array_files import save_arrays  # noqa: F401


@pytest.fixture
def smooth():
    """Twelve smooth matrices between 20 and 235."""
    walks = np.random.default_rng(0).normal(size=(12, 7, 6)).cumsum(axis=1).cumsum(axis=2)
    return 20 + 215 * (walks - walks.min()) / np.ptp(walks)


@pytest.fixture
def gaps(smooth):
    return np.random.default_rng(1).random(smooth.shape) < 0.1
