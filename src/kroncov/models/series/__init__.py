"""One long (time, channel) table: a blend of Gaussians, weighted and calibrated on held-out readings."""

from kroncov.models.series.cycle import find_period
from kroncov.models.series.estimator import KroneckerSeries

__all__ = ["KroneckerSeries", "find_period"]
