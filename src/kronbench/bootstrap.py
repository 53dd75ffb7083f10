"""The spread of a score on one fixed mask, from a bootstrap over blocks of time.

Errors that are close in time are alike, so whole blocks are drawn, with replacement (Carlstein 1986).
Every method gets the same draws, and so their differences are paired. In a stack, a sample counts as a step.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.special import stdtrit

DRAWS = 200  # which settle a standard error to 5%
USUAL_BLOCKS = 25  # enough for a variance, and few enough that each is long
MOST_BLOCKS = 2 * USUAL_BLOCKS  # so that doubling their length leaves about the usual number
FEWEST_BLOCKS = 4  # with fewer, an interval would say nothing
LEVEL = 0.95


def blocks_of(steps: np.ndarray, gap_length: float = 1, period: int = 1) -> list[np.ndarray]:
    """The positions in `steps`, which rise, by block. A block is whole periods, and no shorter than a gap."""
    length = max(len(np.unique(steps)) / USUAL_BLOCKS, gap_length)
    if period * FEWEST_BLOCKS <= np.ptp(steps) + 1:
        length = period * np.ceil(length / period)
    block = steps // np.ceil(length)
    while len(np.unique(block)) > MOST_BLOCKS:  # few steps are scored, and they lie far apart
        block //= 2
    return np.split(np.arange(len(steps)), 1 + np.flatnonzero(np.diff(block)))


def draws(blocks: list[np.ndarray], rng: Generator) -> Iterator[np.ndarray]:
    """The positions in each resample."""
    for chosen in rng.integers(len(blocks), size=(DRAWS, len(blocks))):
        yield np.concatenate([blocks[index] for index in chosen])


def standard_error(resampled: np.ndarray, blocks: int) -> float:
    """A bootstrap over B blocks has (B - 1) / B times the variance that it estimates."""
    return float(np.std(resampled, ddof=1) * np.sqrt(blocks / (blocks - 1)))


def reach(resampled: np.ndarray, blocks: int) -> float:
    """Half the width of the 95% interval: Student's t, with one degree of freedom less than blocks."""
    return float(stdtrit(blocks - 1, (1 + LEVEL) / 2)) * standard_error(resampled, blocks)
