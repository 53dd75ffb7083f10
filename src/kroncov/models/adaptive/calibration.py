"""Deviations that hold: the Gaussian's, scaled by how rough a sample is, and sized on held-out entries."""

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import GammaRegressor

from kroncov.gaussian import KroneckerGaussian, Solver, conditional_mean
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.adaptive.neighbours import Neighbours
from kroncov.typing import Array

LEVEL = 0.9  # the interval that is made to cover exactly
# A hole that all samples share is tried in a few places only, and each has its own luck. The Gaussian's
# variance averages over all places, so it counts for half. It is widened first: the mean inside is unknown.
GAUSSIANS_SAY, UNKNOWN_MEAN = 0.5, 1.2
DEPTH = 1  # its column in `roughness`
TERMS = 4  # the columns of `roughness`
REACH = 3  # steps from neighbour to neighbour, over which energy is averaged
# The energy of a sample, and that near an entry, each start from so many entries' worth of the usual one.
USUAL_IN_SAMPLE, USUAL_NEARBY = 10.0, 0.1
SLOPE_PENALTY = 10.0  # in held-out entries; it keeps the slopes small while those are few
# The weights and the slopes were chosen on the same n entries, so variances are raised by 1 + OPTIMISM / n.
OPTIMISM = 30.0
LEAST_RATIO = 1e-6  # an error of exactly zero has no logarithm


def roughness(gaussian: KroneckerGaussian, X: Array, entries: Array, depth: Array, error: float) -> Array:
    """Per missing entry asked for: 1, its depth, and the log energy of its sample and its surroundings."""
    residual = conditional_mean(gaussian, X, tol=Solver(gaussian).tolerance(error)) - gaussian.mean
    energy, seen = gaussian.basis.apply(gaussian.spectrum**-0.5, residual) ** 2, (~np.isnan(X)).astype(float)
    total, count = (term.sum(axis=sample_axes(X), keepdims=True) + USUAL_IN_SAMPLE for term in (energy, seen))
    whole, nearby = total / count, Neighbours(gaussian).average
    near = (nearby(energy, REACH) / whole + USUAL_NEARBY) / (nearby(seen, REACH) + USUAL_NEARBY)
    logarithms = (np.log(np.broadcast_to(term, X.shape)[entries]) for term in (whole, near))
    return np.column_stack([np.ones(len(depth)), depth, *logarithms])


def fit_calibration(terms: Array, ratios: Array, shared_holes: bool = False) -> Array:
    """Coefficients c for Var = Gaussian variance x exp(terms c), from the `ratios` of squared errors to it.

    The slopes maximise the Gaussian likelihood. The constant makes the interval at LEVEL cover just that.
    """
    ratios = ratios + LEAST_RATIO
    if shared_holes:  # the few places would pass their luck off as an effect of depth
        terms = terms * (np.arange(TERMS) != DEPTH)
    regression = GammaRegressor(alpha=SLOPE_PENALTY / len(terms), solver="newton-cholesky")
    slopes = regression.fit(terms[:, 1:], ratios).coef_
    limit = np.quantile(ratios / np.exp(terms[:, 1:] @ slopes), LEVEL)
    constant = np.log(limit / ndtri((1 + LEVEL) / 2) ** 2) + np.log1p(OPTIMISM / len(ratios))
    if shared_holes:
        constant += GAUSSIANS_SAY * (np.log(UNKNOWN_MEAN) - constant)
    return np.r_[constant, slopes]
