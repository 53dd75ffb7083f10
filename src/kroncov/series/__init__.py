"""The model of one long table: several Gaussians, weighed on entries held out in the shape of its gaps."""

from kroncov.series.estimator import KroneckerSeries
from kroncov.series.period import find_period

__all__ = ["KroneckerSeries", "find_period"]
