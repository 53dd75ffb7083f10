"""The Gaussian under most models: diagonal in a Kronecker basis, and conditioned on any observed entries."""

from kroncov.gaussian.basis import KroneckerBasis
from kroncov.gaussian.completion import Completion
from kroncov.gaussian.conditioning import (
    conditional_draws,
    conditional_mean,
    conditional_variance,
    log_density,
    mahalanobis,
    observed_logdet,
    whiten,
)
from kroncov.gaussian.distribution import KroneckerGaussian
from kroncov.gaussian.iterative import conjugate_gradients
from kroncov.gaussian.low_rank import LowRankGaussian
from kroncov.gaussian.solver import Solver

__all__ = [
    "Completion",
    "KroneckerBasis",
    "KroneckerGaussian",
    "LowRankGaussian",
    "Solver",
    "conditional_draws",
    "conditional_mean",
    "conditional_variance",
    "conjugate_gradients",
    "log_density",
    "mahalanobis",
    "observed_logdet",
    "whiten",
]
