"""D_t: how large each channel's innovations are around each step, against their usual size."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kroncov.typing import Array

WIDTH = 1.5  # steps; so narrow that one jump gets the weight that a heavy-tailed law would give it
OWN_SHARE = 0.25  # a channel's own few squares are noisy, so most of the weight goes to its kin
PRIOR_WEIGHT = 0.05  # of the broader estimate, which takes over where nothing is counted
CALMEST = 0.01  # of the usual variance, so that a stuck sensor is not taken for a perfect one
KINSHIP_POWER = 20  # a correlation of 0.93 counts a quarter as much as one of 1


def kinship(table: Array) -> Array:
    """Column c weighs the other channels by how closely they follow channel c. It sums to one."""
    products = table.T @ table + np.eye(table.shape[1])
    norms = np.sqrt(np.diag(products))
    weights = (products / np.outer(norms, norms)) ** KINSHIP_POWER
    np.fill_diagonal(weights, 0)
    weights += np.finfo(float).tiny
    return weights / weights.sum(axis=0)


def local_size(squares: Array, counted: Array, kin: Array) -> Array:
    """The root of a local mean of the `counted` squares: the channel's own, and those of its kin."""
    sums, counts = (gaussian_filter1d(term, WIDTH, axis=0) for term in (squares * counted, 1.0 * counted))

    def mean(sums: Array, counts: Array, prior: Array | float) -> Array:
        return (sums + PRIOR_WEIGHT * prior) / (counts + PRIOR_WEIGHT)

    overall = mean(sums.mean(axis=1), counts.mean(axis=1), 1.0)
    shared = mean(sums @ kin, counts @ kin, overall[:, None])
    return np.sqrt(OWN_SHARE * mean(sums, counts, shared) + (1 - OWN_SHARE) * shared + CALMEST)
