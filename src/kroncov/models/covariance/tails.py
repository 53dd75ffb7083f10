"""Student's t as a Gaussian whose variance differs from sample to sample.

A sample is N(mean, Sigma (df - 2) / g), where g is chi-squared with df degrees of freedom, so its covariance
is Sigma. All that it tells of its own g lies in its number of observed entries, its `counts`, and in their
squared Mahalanobis distance under Sigma.
"""

from typing import Any

import numpy as np
from scipy.special import gammaln

from kroncov.typing import Array

DEGREES = np.geomspace(2.5, 1e4, 40)
USUAL_RANGE = 20.0  # the factor in variance, either way, within which a sample counts as usual


def log_density(distances: Array, logdets: Any, counts: Any, df: Any) -> Array:
    constant = gammaln((df + counts) / 2) - gammaln(df / 2) - counts / 2 * np.log((df - 2) * np.pi)
    return constant - logdets / 2 - (df + counts) / 2 * np.log1p(distances / (df - 2))


def likeliest_df(distances: Array, counts: Any) -> float:
    return float(DEGREES[log_density(distances, 0, counts, DEGREES[:, None]).sum(axis=1).argmax()])


def squared_scales(distances: Array, counts: Any, df: float) -> Array:
    """Given its observed entries, a sample is t with df + counts, and this times the Gaussian's variance."""
    return (df - 2 + distances) / (df + counts)


def relative(variances: Array) -> Array:
    """The samples' variances over their upper quartile, which neither a few loud nor many blank ones set."""
    varied = variances[variances > 0]
    return variances / np.quantile(varied, 0.75, method="lower") if len(varied) else np.ones(len(variances))


def weights(distances: Array, counts: Array) -> Array:
    """Each sample's weight in EM, for distances under a covariance of which only the shape is known.

    The likelihood has no bound as samples near the mean, so none counts as far quieter than is usual.
    """
    variances = np.maximum(relative(distances / counts), 1 / USUAL_RANGE)
    distances = counts * variances / variances[variances < USUAL_RANGE].mean()
    return 1 / squared_scales(distances, counts, likeliest_df(distances, counts))
