"""Which samples to train and test on. Splits are arrays of indices."""

import numpy as np
from numpy.random import Generator


def members(labels: np.ndarray, at_least: int = 1) -> dict[str, np.ndarray]:
    """The samples of each class that has at least so many, by the class's name."""
    names, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return {str(name): np.flatnonzero(codes == k) for k, name in enumerate(names) if counts[k] >= at_least}


def split_classes(
    classes: list[np.ndarray], train: int, most_test: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `train` samples of each class, and up to `most_test` of its others, whose order tells nothing."""
    shuffled = [rng.permutation(samples) for samples in classes]
    test = np.concatenate([samples[train : train + most_test] for samples in shuffled])
    return np.concatenate([samples[:train] for samples in shuffled]), rng.permutation(test)


def folds(labels: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """(kept, held out) positions, with each class dealt out evenly over the folds."""
    fold = np.empty(len(labels), dtype=int)
    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def overlap(tested: float) -> float:
    """Nadeau and Bengio's correction for splits that each test this share of one pool of samples.

    It is n_test / n_train when a split uses the whole pool, and less when it draws from a larger one.
    """
    return tested / (1 - tested)


def overlap_of_draws(drawn: int, pool: int) -> float:
    """The same for draws that each damage `drawn` samples. Past half the pool, damage tells them apart."""
    return overlap(min(drawn / pool, 0.5))


def count_straddling(matrices: np.ndarray, train: np.ndarray, test: np.ndarray) -> int:
    """How many test matrices are identical to a training matrix."""
    seen = {matrices[sample].tobytes() for sample in train}
    return sum(matrices[sample].tobytes() in seen for sample in test)
