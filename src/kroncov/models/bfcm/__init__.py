"""The Bayesian factorised covariance model of Li and Tao (2013)."""

from kroncov.models.bfcm.estimator import BFCM

__all__ = ["BFCM"]
