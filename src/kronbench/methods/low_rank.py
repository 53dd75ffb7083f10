"""Rivals that complete a matrix or a tensor by shrinking its singular values."""

from math import ceil, isqrt
from typing import Self

import numpy as np

from kronbench.data.scaling import entry_scale
from kronbench.methods.series import Transductive, unfold
from kroncov.models.series.cycle import find_period, fold


def shrink(matrix: np.ndarray, threshold: float, spared: int = 0) -> np.ndarray:
    """Lower each singular value by `threshold`, down to 0, but for the `spared` largest.

    They come from the Gram matrix of the shorter side, which on a long table takes a tenth of an SVD's time.
    """
    if len(matrix) > matrix.shape[1]:
        return shrink(matrix.T, threshold, spared).T
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    values, vectors = np.sqrt(squares[::-1].clip(min=np.finfo(float).tiny)), vectors[:, ::-1]
    kept = np.maximum(1 - threshold / values, 0)
    # Only those above the threshold are spared, as in LRTC-TNN's published runs. Its paper spares them all.
    kept[:spared] = values[:spared] > threshold
    vectors = vectors[:, kept > 0]
    return (vectors * kept[kept > 0]) @ (vectors.T @ matrix)


class SoftImpute(Transductive):
    """Mazumder, Hastie and Tibshirani (2010): Z <- shrink(X where observed and Z elsewhere, lambda).

    lambda is the share `shrinkage` of the largest singular value, and is reached from above in halvings, each
    started from the last. Columns are centred, and with `standardise` also scaled.
    """

    def __init__(
        self, shrinkage: float = 0.02, standardise: bool = True, tol: float = 1e-3, max_iter: int = 100
    ) -> None:
        self.shrinkage = shrinkage
        self.standardise = standardise
        self.tol = tol
        self.max_iter = max_iter

    def _filled(self, X: np.ndarray) -> np.ndarray:
        means, deviations = entry_scale(X)
        scales, gaps = deviations if self.standardise else 1, np.isnan(X)
        readings = np.nan_to_num((X - means) / scales)
        largest, low_rank = np.linalg.norm(readings, 2), np.zeros(X.shape)
        halvings = np.arange(max(ceil(-np.log2(self.shrinkage)), 1))[::-1]
        for share in self.shrinkage * 2.0**halvings:
            for _ in range(self.max_iter):
                low_rank, last = shrink(np.where(gaps, low_rank, readings), share * largest), low_rank
                if np.linalg.norm(low_rank - last) <= self.tol * np.linalg.norm(low_rank):
                    break
        return np.where(gaps, means + scales * low_rank, X)


class LRTCTNN(Transductive):
    """Low-rank tensor completion with a truncated nuclear norm (Chen, Yang and Sun 2020), for a series.

    The series is folded into a tensor M of (period, phase, channel). ADMM minimises the mean, over its axes
    k, of the summed singular values of unfolding k, less the largest ceil(`truncation` * side k):

        X_k <- shrink_k(M - T_k / rho, 1 / (3 rho))
        M   <- mean_k(X_k + T_k / rho)  at the gaps
        T_k <- T_k + rho (X_k - M)

    The published `rho` is tied to the units of its data, traffic counts. `start` replaces it by a first
    threshold that is this share of the tensor's norm. `standardise` centres and scales each channel first.
    `fold` is a number of steps to fold by in place of the period. A short one suits a series with no cycle.
    """

    GROWTH = 1.05  # of rho, in each iteration

    def __init__(
        self,
        period: int | None = None,
        truncation: float = 0.1,
        rho: float = 1e-5,
        start: float | None = None,
        standardise: bool = False,
        tol: float = 1e-4,
        max_iter: int = 100,
        fold: int | None = None,
    ) -> None:
        self.period = period
        self.truncation = truncation
        self.rho = rho
        self.start = start
        self.standardise = standardise
        self.tol = tol
        self.max_iter = max_iter
        self.fold = fold

    def fit(self, X: np.ndarray) -> Self:
        # Without a period, two sides of about one length.
        self.period_ = self.fold or self.period or find_period(X) or isqrt(len(X))
        return super().fit(X)

    def _filled(self, X: np.ndarray) -> np.ndarray:
        means, scales = entry_scale(X) if self.standardise else (0.0, 1.0)
        estimate = unfold(self._complete(fold((X - means) / scales, self.period_)), len(X))
        return np.where(np.isnan(X), means + scales * estimate, X)

    def _complete(self, observed: np.ndarray) -> np.ndarray:
        gaps, tensor, axes = np.isnan(observed), np.nan_to_num(observed), observed.ndim
        size = float(np.linalg.norm(tensor)) or 1.0
        rho = 1 / (axes * self.start * size) if self.start else self.rho
        parts, duals = np.zeros((2, axes, *tensor.shape))
        estimate = tensor
        for _ in range(self.max_iter):
            rho *= self.GROWTH
            scaled = duals / rho
            for axis, side in enumerate(tensor.shape):
                target = np.moveaxis(tensor - scaled[axis], axis, 0)
                shrunk = shrink(target.reshape(side, -1), 1 / (axes * rho), ceil(self.truncation * side))
                parts[axis] = np.moveaxis(shrunk.reshape(target.shape), 0, axis)
            estimate, last = parts.mean(axis=0), estimate
            tensor = np.where(gaps, estimate + scaled.mean(axis=0), tensor)
            duals += rho * (parts - tensor)
            # While the threshold is above every singular value nothing moves, and that is no convergence.
            if estimate.any() and np.linalg.norm(estimate - last) < self.tol * size:
                break
        return estimate
