"""Made-up data: a network of sensors for the quickstart, and matrices whose covariance is known."""

import numpy as np
from numpy.random import Generator
from scipy.linalg import toeplitz
from scipy.signal import lfilter

Pair = tuple[np.ndarray, np.ndarray]  # the covariance of the rows, and that of the columns

HOURS, DAYS, STATIONS = 24, 30, 8
PLUMES = 3  # sources of pollution, each felt most by the stations near it
LASTING = 0.95  # the share of a plume that is still there an hour later
NOISE = 0.04  # of a reading, as a share of it


def sensors() -> np.ndarray:
    """Hourly readings (time, station): a daily cycle times drifting plumes that reach stations in turn."""
    rng, steps, places = np.random.default_rng(0), HOURS * DAYS, np.linspace(0, 1, STATIONS)
    shocks = rng.standard_t(5, (steps + STATIONS, PLUMES))
    plumes = lfilter([np.sqrt(1 - LASTING**2)], [1, -LASTING], shocks, axis=0)
    reach = np.exp(-np.square(3 * (places[:, None] - np.linspace(0, 1, PLUMES))))
    drift = np.column_stack([plumes[delay : delay + steps] @ reach[delay] for delay in range(STATIONS)])
    cycle = np.sin(2 * np.pi * (np.arange(steps)[:, None] / HOURS + rng.uniform(0, 0.25, STATIONS)))
    level = rng.uniform(20, 60, STATIONS)
    return level * np.exp((drift + cycle) / 3 + NOISE * rng.standard_normal(drift.shape))


def separable(samples: int, rng: Generator, rows: int = 10, cols: int = 8) -> tuple[np.ndarray, Pair]:
    """Rows are a smooth chain. Columns are a rougher one that also resembles its mirror image."""
    mirrored = _chain(cols, 0.5) + 0.5 * _chain(cols, 0.5)[::-1]
    return _matrix_normal(samples, rng, _chain(rows, 0.8), mirrored / mirrored.diagonal().mean())


def sparse(
    samples: int, rng: Generator, rows: int = 12, cols: int = 10, degree: float = 2.5
) -> tuple[np.ndarray, Pair]:
    """The rows' precision is a chain, and the columns' a random graph with about `degree` edges a column."""
    drawn = np.triu(rng.random((cols, cols)) < degree / cols, 1) * rng.choice([-0.4, 0.4], (cols, cols))
    graphs = [links + links.T for links in (0.4 * np.eye(rows, k=1), drawn)]
    precisions = [links + (0.2 - np.linalg.eigvalsh(links)[0]) * np.eye(len(links)) for links in graphs]
    return _matrix_normal(samples, rng, *map(np.linalg.inv, precisions))


def sum_of_products(
    samples: int, rng: Generator, rows: int = 10, cols: int = 8, share: float = 0.5
) -> tuple[np.ndarray, np.ndarray]:
    """One term is smooth down the columns. The other, with this `share` of the variance, along the rows."""
    first, one = _matrix_normal(samples, rng, _chain(rows, 0.95), _chain(cols, 0.1))
    second, other = _matrix_normal(samples, rng, _chain(rows, 0.1), _chain(cols, 0.95))
    matrices = np.sqrt(1 - share) * first + np.sqrt(share) * second
    return matrices, (1 - share) * np.kron(*one) + share * np.kron(*other)


def heavy_tailed(
    samples: int, rng: Generator, rows: int = 10, cols: int = 8, df: float = 4
) -> tuple[np.ndarray, Pair]:
    """Student's t with the covariance of `separable`, which it has for `df` above 2."""
    matrices, truth = separable(samples, rng, rows, cols)
    return matrices * np.sqrt((df - 2) / rng.chisquare(df, (samples, 1, 1))), truth


def _chain(side: int, correlation: float) -> np.ndarray:
    return toeplitz(correlation ** np.arange(side))


def _matrix_normal(samples: int, rng: Generator, R: np.ndarray, C: np.ndarray) -> tuple[np.ndarray, Pair]:
    white = rng.standard_normal((samples, len(R), len(C)))
    return np.linalg.cholesky(R) @ white @ np.linalg.cholesky(C).T, (R, C)
