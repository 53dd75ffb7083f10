"""Which entries are near each other, by the model and not by their order."""

import numpy as np

from kroncov.gaussian import KroneckerGaussian
from kroncov.gaussian.tensors import along_axes, margin
from kroncov.typing import Array

OWN_SHARE = 0.2  # of an average; small, since a fill's own residual only confirms the fill
UNRELATED = 1e-9  # the strength of every tie at the least, so that a position without any averages all others
# The share of gaps around an entry at which it begins to lie in a hole, and at which it lies deep inside.
SHALLOW, DEEP = 0.5, 0.8
DEPTH_REACH = 2  # steps from neighbour to neighbour; with one, a pair of gaps would pass for a hole


class Neighbours:
    """Averages over nearby entries. Positions of an axis are as near as their partial correlation says."""

    def __init__(self, gaussian: KroneckerGaussian) -> None:
        self.axes = [_nearness(ties) for ties in squared_partial_correlations(gaussian)]

    def average(self, X: Array, reach: int = 1) -> Array:
        return along_axes([np.linalg.matrix_power(axis.astype(X.dtype), reach) for axis in self.axes], X)


def depth(gaussian: KroneckerGaussian, gaps: Array) -> Array:
    """For each gap, how deep in a hole it lies: from 0 among observed entries to 1."""
    missing_nearby = Neighbours(gaussian).average(gaps.astype(float), DEPTH_REACH)[gaps]
    return np.clip((missing_nearby - SHALLOW) / (DEEP - SHALLOW), 0, 1)


def squared_partial_correlations(gaussian: KroneckerGaussian) -> list[Array]:
    """Between the positions of each axis, from the precision averaged over the other axes."""
    precisions = [U * margin(1 / gaussian.spectrum, axis) @ U.T for axis, U in enumerate(gaussian.basis.axes)]
    return [P**2 / np.outer(P.diagonal(), P.diagonal()) for P in precisions]


def _nearness(ties: Array) -> Array:
    strength = ties + UNRELATED
    np.fill_diagonal(strength, UNRELATED / 1000)  # all that an axis of length 1 has
    return OWN_SHARE * np.eye(len(strength)) + (1 - OWN_SHARE) * strength / strength.sum(axis=1)[:, None]
