"""Which cells of a field to hide. A mask has shape (frames, rows, cols) and is true under a cloud."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from kronbench.data.masks import Shape

LASTING = 0.5  # frames, as the deviation of a made cloud's smoothing in time


def borrowed_clouds(shape: Shape, values: np.ndarray, frames: int = 3) -> np.ndarray:
    """The clearest `frames` get the real gaps of as many frames of middling cover."""
    gaps, mask = np.isnan(values), np.zeros(shape, dtype=bool)
    order, frames = np.argsort(gaps.sum(axis=(1, 2)), kind="stable"), min(frames, shape[0] // 2)
    middle = max(shape[0] // 2 - frames // 2, frames)
    mask[order[:frames]] = gaps[order[middle : middle + frames]]
    return mask


def made_clouds(
    shape: Shape, share: float, rng: Generator | int, size: float = 0.125, lost_every: int = 50
) -> np.ndarray:
    """The highest `share` of noise that is smoothed over `size` of each side, and some frames lost whole.

    A number for `rng` seeds NumPy's legacy generator, whose stream never changes, and so fixes the mask.
    """
    noise = (np.random.RandomState(rng) if isinstance(rng, int) else rng).standard_normal(shape)
    cover = gaussian_filter(noise, (LASTING, size * shape[1], size * shape[2]), mode="wrap")
    mask = cover > np.quantile(cover, 1 - share)
    if lost_every:
        mask[lost_every // 2 :: lost_every] = True
    return mask


CLOUDS = {each.__name__: each for each in (borrowed_clouds, made_clouds)}
