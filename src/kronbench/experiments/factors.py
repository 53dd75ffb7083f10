"""Reading row and column factors, and simulating matrices whose factors are known."""

import numpy as np
from numpy.random import Generator

from kronbench.data.simulated import separable


def strongest_relations(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of lines with the highest and the lowest covariance, and their correlations.

    Neighbours are left out, unless there are no others: that they are alike is no discovery. Choosing by
    correlation would find the blank margins.
    """
    deviations = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(deviations, deviations)
    first, second = np.triu_indices(len(covariance), k=min(2, len(covariance) - 1))
    values = covariance[first, second]
    ends = [values.argmax(), values.argmin()]
    return np.column_stack([first[ends], second[ends]]), correlation[first[ends], second[ends]]


def edge_share(precision: np.ndarray) -> float:
    """The share of pairs of lines that the precision's graph joins."""
    pairs = precision[np.triu_indices(len(precision), k=1)]
    return np.count_nonzero(pairs) / max(1, len(pairs))


def unit_scale(covariance: np.ndarray) -> np.ndarray:
    """The factor with a mean diagonal of 1. The data identifies only the product of the two scales."""
    return covariance / np.diag(covariance).mean()


def factor_error(estimate: np.ndarray, truth: np.ndarray) -> float:
    return float(np.linalg.norm(unit_scale(estimate) - unit_scale(truth)) / np.linalg.norm(unit_scale(truth)))


def simulate(samples: int, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """12 x 16 matrices with covariance R (x) C + 0.05 I, and R and C."""
    signal, (rows, cols) = separable(samples, rng, 12, 16)
    return signal + np.sqrt(0.05) * rng.standard_normal(signal.shape), rows, cols
