"""A Kronecker covariance from samples that each have a weight."""

import warnings

import numpy as np

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.bfcm import BFCM
from kroncov.models.covariance import tails
from kroncov.typing import Array

ROUGH = 1e-2  # nats an entry; a fit that only serves a choice needs no more


def fit_weighted(
    X: Array, weights: Array, seed: int, tol: float = ROUGH, max_iter: int = 300
) -> tuple[BFCM, Array]:
    """BFCM of the weighted samples, and those: their plain mean and scatter are the weighted ones of X."""
    seen, weights = ~np.isnan(X), weights.reshape(-1, *[1] * (X.ndim - 1))
    with warnings.catch_warnings(action="ignore"):  # of entries that no sample shows, and of BFCM's own fills
        mean = np.nansum(weights * X, axis=0) / (weights * seen).sum(axis=0)
        weighted = np.sqrt(weights) * (X - mean)
        weighted += mean - np.nanmean(weighted, axis=0)
        return BFCM(max_iter=max_iter, tol=tol, random_state=seed).fit_screened(weighted), weighted


def loudness(X: Array) -> Array:
    """Each sample's variance about the entries' medians, over the usual one."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        medians = np.nanmedian(X, axis=0) if np.isnan(X).any() else np.median(X, axis=0)
    return tails.relative(np.nanmean((X - medians) ** 2, axis=sample_axes(X)))
