"""Which entries of a stack to hide. A mask has shape (samples, rows, cols) and is true at the gaps."""

import numpy as np
from numpy.random import Generator

Shape = tuple[int, ...]

# The BFCM paper's rectangle is 20 x 12 of 50 x 40, which we take for a share of 0.1.
PAPERS_SIDES, PAPERS_SHARE = (20 / 50, 12 / 40), 0.1
BLOCK_TOP, BLOCK_LEFT = 0.3, 0.12  # as shares of the sides: at that size, it stays left of the middle


def scattered(shape: Shape, share: float, rng: Generator) -> np.ndarray:
    """Other entries in each sample, as on a lossy channel."""
    return rng.random(shape) < share


def fixed(shape: Shape, share: float, rng: Generator) -> np.ndarray:
    """The same scattered entries in every sample, as with dead pixels."""
    _, rows, cols = shape
    plane = rng.permutation(rows * cols) < _count(share, rows * cols)
    return np.broadcast_to(plane.reshape(rows, cols), shape).copy()


def block(shape: Shape, share: float, rng: Generator) -> np.ndarray:
    """One rectangle in every sample, off centre so that its mirror image is seen."""
    _, rows, cols = shape
    height, width = _rectangle(rows, cols, share)
    top, left = min(round(BLOCK_TOP * rows), rows - height), min(round(BLOCK_LEFT * cols), cols - width)
    mask = np.zeros(shape, dtype=bool)
    mask[:, top : top + height, left : left + width] = True
    return mask


def moving_block(shape: Shape, share: float, rng: Generator) -> np.ndarray:
    """One rectangle in every sample, at another place in each split."""
    return np.broadcast_to(occlusion((1, *shape[1:]), share, rng), shape).copy()


def occlusion(shape: Shape, share: float, rng: Generator) -> np.ndarray:
    """A rectangle of the same size, at another place in each sample."""
    _, rows, cols = shape
    height, width = _rectangle(rows, cols, share)
    mask = np.zeros(shape, dtype=bool)
    for plane in mask:
        top, left = rng.integers([rows - height + 1, cols - width + 1])
        plane[top : top + height, left : left + width] = True
    return mask


def dead_lines(shape: Shape, share: float, rng: Generator) -> np.ndarray:
    """Whole rows and columns, others in each sample, as when a sensor or a time step drops out."""
    _, rows, cols = shape
    mask = np.zeros(shape, dtype=bool)
    for plane in mask:
        for lines, side in ((plane, rows), (plane.T, cols)):
            if side > 1:
                lines[rng.permutation(side)[: _count(share / 2, side)]] = True
    return mask


PATTERNS = {
    "random": scattered,
    "fixed": fixed,
    "block": block,
    "moving_block": moving_block,
    "dead_lines": dead_lines,
    "occlusion": occlusion,
}


def _count(share: float, total: int) -> int:
    """That share of `total`, but neither none nor, where there is a choice, all."""
    return max(1, min(round(share * total), total - 1))


def _rectangle(rows: int, cols: int, share: float) -> tuple[int, int]:
    """The paper's rectangle, with an area that grows with the share."""
    height, width = np.sqrt(share / PAPERS_SHARE) * np.array(PAPERS_SIDES)
    return _count(height, rows), _count(width, cols)
