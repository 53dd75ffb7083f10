"""Finding the observed entries that the rest contradict."""

from kroncov.models.robust.estimator import Robust

__all__ = ["Robust"]
