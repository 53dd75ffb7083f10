"""A covariance of matrices for any number of samples."""

from kroncov.models.covariance.estimator import KroneckerCovariance

__all__ = ["KroneckerCovariance"]
