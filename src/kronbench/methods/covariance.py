"""Rivals that estimate a covariance. None forms a matrix of entries by entries unless it is asked to."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from kroncov.gaussian import KroneckerGaussian, log_density
from kroncov.gaussian.tensors import gram
from kroncov.glasso import graphical_lasso


class Shrunk(ABC):
    """(1 - shrinkage) S + shrinkage v I, for the sample covariance S and its mean variance v.

    The figures are scikit-learn's. They come from the samples' singular values, so images are not too large.
    """

    def fit(self, X: np.ndarray) -> Self:
        self.location_ = X.mean(axis=0)
        centred, size = X - self.location_, X.shape[1]
        _, lengths, self.axes_ = np.linalg.svd(centred, full_matrices=False)
        values = lengths**2 / len(X)
        variance, squares = values.sum() / size, values @ values
        excess = squares - size * variance**2  # |S - v I|^2
        self.shrinkage_ = min(self._noise(centred, squares, variance) / excess, 1.0) if excess > 0 else 1.0
        self.floor_, self.values_ = self.shrinkage_ * variance, (1 - self.shrinkage_) * values
        return self

    @abstractmethod
    def _noise(self, centred: np.ndarray, squares: float, variance: float) -> float:
        """The part of |S - v I|^2 that is put down to sampling. `squares` is |S|^2."""

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        Y, size = X - self.location_, X.shape[1]
        explained = (Y @ self.axes_.T) ** 2 @ (self.values_ / (self.values_ + self.floor_))
        logdet = size * np.log(2 * np.pi * self.floor_) + np.log1p(self.values_ / self.floor_).sum()
        return -((np.vecdot(Y, Y) - explained) / self.floor_ + logdet) / 2

    def score(self, X: np.ndarray) -> float:
        return float(self.score_samples(X).mean())

    def dense_covariance(self) -> np.ndarray:
        return self.axes_.T * self.values_ @ self.axes_ + self.floor_ * np.eye(len(self.location_))


class LedoitWolf(Shrunk):
    """Ledoit and Wolf (2004)."""

    def _noise(self, centred: np.ndarray, squares: float, variance: float) -> float:
        return float(np.mean(np.vecdot(centred, centred) ** 2) - squares) / len(centred)


class OAS(Shrunk):
    """The oracle approximating shrinkage of Chen, Wiesel, Eldar and Hero (2010)."""

    def _noise(self, centred: np.ndarray, squares: float, variance: float) -> float:
        return (squares + (centred.shape[1] * variance) ** 2) / (len(centred) + 1)


class Gemini:
    """Zhou (2014): a graphical lasso on the correlations of the rows, and another on those of the columns.

    Each lasso's weight is `penalty` times sqrt(log(side) / lines). Unlike the paper, it estimates the mean,
    and adds `ridge` times the mean variance to each line's own, without which a blank margin has no density.
    """

    def __init__(self, shape: tuple[int, int], penalty: float = 1.0, ridge: float = 0.0) -> None:
        self.shape, self.penalty, self.ridge = shape, penalty, ridge

    def fit(self, X: np.ndarray) -> Self:
        X = X.reshape(-1, *self.shape)
        Y = X - X.mean(axis=0)
        variance = np.sum(Y**2) / (Y.size - Y[0].size)
        (R, row_precision), (C, self.col_precision_) = self._factor(Y, 1), self._factor(Y, 2)
        self.row_covariance_, self.row_precision_ = variance * R, row_precision / variance
        self.col_covariance_ = C
        self.gaussian_ = KroneckerGaussian.from_covariances(X.mean(axis=0), [variance * R, C])
        return self

    def _factor(self, Y: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        S, side = gram(Y, axis), Y.shape[axis]
        S = S / S.diagonal().mean() + self.ridge * np.eye(side)
        if not (S.diagonal() > 0).all():
            raise ValueError("Gemini needs every row and column to vary. Give it a ridge.")
        units = np.sqrt(np.outer(S.diagonal(), S.diagonal()))
        alpha = self.penalty * np.sqrt(np.log(side) * side / Y.size)
        fit = graphical_lasso(S / units, alpha, penalize_diagonal=False)
        return fit.covariance * units, fit.precision / units

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        return log_density(self.gaussian_, X.reshape(-1, *self.shape))

    def score(self, X: np.ndarray) -> float:
        return float(self.score_samples(X).mean())
