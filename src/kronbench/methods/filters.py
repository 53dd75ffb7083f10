"""The usual ways to find bad entries. Each compares an entry with an estimate of it that ignores outliers."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy.ndimage import median_filter

from kronbench.data.scaling import entry_means
from kronbench.methods.low_rank import shrink
from kronbench.methods.series import Linear

MAD_TO_DEVIATION = 1.4826  # for Gaussian data


class Detector(ABC):
    """`repair` replaces the share `contamination` of the entries, those with the highest scores."""

    def __init__(self, shape: tuple[int, ...], contamination: float = 0.01) -> None:
        self.shape = shape
        self.contamination = contamination

    @abstractmethod
    def compare(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The estimate and the score of each entry of a stack or a series that has no gaps."""

    def fit(self, X: np.ndarray) -> Self:
        return self

    def outlier_scores(self, X: np.ndarray) -> np.ndarray:
        return self._compared(X)[1]

    def repair(self, X: np.ndarray) -> np.ndarray:
        estimate, scores = self._compared(X)
        threshold = np.quantile(scores[np.isfinite(X)], 1 - self.contamination)
        return np.where(np.isnan(X) | (scores > threshold), estimate, X)

    def _compared(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        series = len(self.shape) == 1
        filled = Linear().fit(X).impute(X) if series else np.where(np.isnan(X), entry_means(X), X)
        scales = filled.std(axis=0) if series else filled.std()  # channels may be in different units
        scales = np.where(scales > 0, scales, 1)
        estimate, scores = self.compare((filled / scales).reshape(-1, *self.shape))
        return estimate.reshape(X.shape) * scales, scores.reshape(X.shape)


class MedianFilter(Detector):
    """The distance from the median of a `window` along time, or along each longer axis of a sample."""

    def __init__(self, shape: tuple[int, ...], window: int = 3, contamination: float = 0.01) -> None:
        super().__init__(shape, contamination)
        self.window = window

    def median(self, values: np.ndarray) -> np.ndarray:
        sides = [self.window if side > self.window else 1 for side in self.shape]
        return median_filter(values, (self.window, 1) if values.ndim == 2 else (1, *sides), mode="mirror")

    def compare(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        median = self.median(values)
        return median, np.abs(values - median)


class HampelFilter(MedianFilter):
    """That distance over the window's median distance, to which `floor` times the mean distance is added.

    Without a floor, a flat window would make its smallest ripple an outlier.
    """

    def __init__(
        self, shape: tuple[int, ...], window: int = 7, floor: float = 1.0, contamination: float = 0.01
    ) -> None:
        super().__init__(shape, window, contamination)
        self.floor = floor

    def compare(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        median, distance = super().compare(values)
        return median, distance / (
            MAD_TO_DEVIATION * self.median(distance) + (self.floor * distance.mean() or 1)
        )


class RobustPCA(Detector):
    """Principal component pursuit (Candes, Li, Ma and Wright 2011): min |L|_* + lambda |S|_1 with L + S = X.

    lambda is `weight` / sqrt(longer side). X has a sample a row or, with `each_sample`, is one sample.
    """

    GROWTH, ITERATIONS, TOLERANCE = 1.3, 60, 1e-5  # of the inexact augmented Lagrangian method

    def __init__(
        self,
        shape: tuple[int, ...],
        weight: float = 1.0,
        each_sample: bool = False,
        contamination: float = 0.01,
    ) -> None:
        super().__init__(shape, contamination)
        self.weight = weight
        self.each_sample = each_sample

    def compare(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = values if self.each_sample and values.ndim > 2 else [values]
        low_rank = np.reshape([self._low_rank(part.reshape(len(part), -1)) for part in parts], values.shape)
        return low_rank, np.abs(values - low_rank)

    def _low_rank(self, matrix: np.ndarray) -> np.ndarray:
        centre = np.median(matrix)
        matrix, sparsity = matrix - centre, self.weight / np.sqrt(max(matrix.shape))
        sparse, dual, step = np.zeros(matrix.shape), np.zeros(matrix.shape), np.linalg.norm(matrix, 2) or 1.0
        for _ in range(self.ITERATIONS):
            step /= self.GROWTH
            low_rank = shrink(matrix - sparse + step * dual, step)
            rest = matrix - low_rank + step * dual
            sparse = np.sign(rest) * np.maximum(np.abs(rest) - sparsity * step, 0)
            dual += (matrix - low_rank - sparse) / step
            if np.linalg.norm(matrix - low_rank - sparse) <= self.TOLERANCE * np.linalg.norm(matrix):
                break
        return centre + low_rank
