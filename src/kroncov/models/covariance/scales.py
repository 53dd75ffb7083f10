"""A scale for each entry. A Kronecker product cannot say that eyes vary more than the cheeks beside them."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter

from kroncov.gaussian import KroneckerGaussian
from kroncov.gaussian.tensors import sample_axes
from kroncov.models.inputs import some_samples
from kroncov.typing import Array

WIDTHS = (1.5, 4.0)  # of the smoothing, in entries
SHARES = (0.4, 0.7, 0.9)  # of an entry's variance that follows its surroundings
ENOUGH = 300  # samples


def local_scales(kronecker: KroneckerGaussian, residuals: Array) -> Array:
    """The smoothed deviation of the whitened residuals, as far as it helps to predict a sample left out."""
    Y = some_samples(residuals[residuals.any(axis=sample_axes(residuals))], ENOUGH)
    plain, whiten, axes = np.ones(kronecker.shape), kronecker.operator(-0.5), sample_axes(Y)
    if len(Y) < 2:
        return plain

    def loss(variances: Array) -> float:
        """Each sample gets the overall scale that suits it best."""
        squares = whiten(Y / np.sqrt(variances)) ** 2
        return np.log(squares.sum(axis=axes)).mean() + np.log(variances).mean()

    def candidates() -> Iterator[tuple[float, Array]]:
        yield loss(plain), plain
        squares = whiten(Y) ** 2
        for width in WIDTHS:
            local = gaussian_filter(squares / squares.mean(axis=axes, keepdims=True), width, axes=axes)
            others = (local.sum(axis=0) - local) / (len(Y) - 1)
            for share in SHARES:
                yield loss(1 - share + share * others), 1 - share + share * local.mean(axis=0)

    return np.sqrt(min(candidates(), key=lambda each: each[0])[1])
