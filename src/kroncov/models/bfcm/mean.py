"""The mean, shrunk under a prior that is diagonal in the same basis as the covariance."""

from dataclasses import replace

import numpy as np

from kroncov.gaussian import Solver
from kroncov.gaussian.tensors import gram, margin
from kroncov.models.bfcm.factors import Factors
from kroncov.models.bfcm.moments import Moments
from kroncov.typing import Array

BAND = 2.0  # directions whose log variances are this close share the strength of their prior
MEAN_TOL, MOVE_TOL = 1e-5, 1e-3  # in deviations; the mean is kept, while the move only corrects the moments


def update_mean(
    factors: Factors, moments: Moments, counts: Array, prior: Solver, pace: float
) -> tuple[Array, Moments, float]:
    """The new mean, the moments about it, and the gain in log likelihood that the move predicts.

    In each direction the sample mean is kept by the share of its energy, among directions of like variance,
    that is not sampling noise (James-Stein). So few samples give almost no mean, and many the sample mean.
    Entries that no sample shows follow from the rest of the mean under `prior`. The mean goes the share
    `pace` of the way there.
    """
    gaussian, seen = factors.gaussian, counts > 0
    deviation = np.sqrt(gaussian.spectrum)
    repeats = np.maximum(moments.information, counts[seen].mean())
    old = gaussian.basis.rotate(gaussian.mean) / deviation
    estimate = old + moments.total / repeats
    strength = band_average(repeats * estimate**2 / seen.mean(), np.log(gaussian.spectrum) / BAND)
    kept = 1 - 1 / np.maximum(strength, 1)
    mean = gaussian.basis.unrotate((old + pace * (kept * estimate - old)) * deviation)
    mean = prior.fill(np.where(seen, mean, np.nan)[None], MEAN_TOL)[0]

    # The move, less its part inside the entries never seen, which changes no residual that the data has.
    move = np.where(seen, mean - gaussian.mean, np.nan)[None]
    move = factors.solver.fill(move, MOVE_TOL)[0]
    move = gaussian.basis.rotate(move) / deviation
    before = moments.total / np.sqrt(repeats)
    after = before - np.sqrt(repeats) * move
    uncertainty = kept * moments.information / repeats
    energy = np.maximum(moments.energy - before**2, 0) + after**2 + uncertainty
    before, after = np.sqrt(factors.psi) * before, np.sqrt(factors.psi) * after
    grams = [
        old - gram(before, axis) + gram(after, axis) + np.diag(margin(factors.psi * uncertainty, axis))
        for axis, old in enumerate(moments.grams)
    ]
    gain = (moments.information * move**2).sum() / 2
    return mean, replace(moments, energy=energy, grams=grams), gain


def band_average(values: Array, position: Array) -> Array:
    """Local averages of `values` along `position`, interpolated between knots one unit apart."""
    position = position.ravel() - np.floor(position.min())
    below = position.astype(int)
    knots, weights = np.r_[below, below + 1], np.r_[below + 1 - position, position - below]
    totals = np.bincount(knots, weights * np.tile(values.ravel(), 2))
    averages = totals / (np.bincount(knots, weights) + 1e-12)
    return np.interp(position, np.arange(len(averages)), averages).reshape(values.shape)
