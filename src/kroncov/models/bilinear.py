"""What 2DPPCA and PSOPCA share: X = A Z B' + mean + noise for standard normal Z, fitted a side at a time."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kroncov.chunks import MapChunks, spans
from kroncov.gaussian import KroneckerBasis, KroneckerGaussian
from kroncov.gaussian.tensors import sandwich
from kroncov.models.base import ChunkedFit
from kroncov.models.expectation import Expectation
from kroncov.models.inputs import require_two_samples, resolve_ranks
from kroncov.models.probabilistic import ProbabilisticModel
from kroncov.parameters import BOOLEAN, RANDOM_STATE, RANKS, STOPPING, Rules
from kroncov.typing import Array, Shape


class Factor(NamedTuple):
    """The covariance of one side, by its falling eigenvalues and all its eigenvectors."""

    values: Array
    vectors: Array

    @property
    def matrix(self) -> Array:
        root = self.vectors * np.sqrt(self.values)
        return root @ root.T

    def scaled(self, by: float) -> "Factor":
        return Factor(self.values * by, self.vectors)


def balanced(rows: Factor, cols: Factor) -> tuple[Factor, Factor]:
    """The same product, with the same average variance on both sides. The data fixes only the product."""
    ratio = np.sqrt(cols.values.mean()) / np.sqrt(rows.values.mean())
    return rows.scaled(ratio), cols.scaled(1 / ratio)


def kronecker(rows: Factor, cols: Factor, noise: float = 0.0) -> KroneckerGaussian:
    """kron(rows, cols) + noise I about zero."""
    spectrum, basis = np.outer(rows.values, cols.values) + noise, KroneckerBasis(rows.vectors, cols.vectors)
    return KroneckerGaussian(np.zeros(spectrum.shape), basis, spectrum, (rows.matrix, cols.matrix, noise))


class BilinearModel(ChunkedFit, ProbabilisticModel):
    """A is `row_loadings_` and B is `col_loadings_`. Their columns are orthogonal, the longest first."""

    _state: ClassVar[tuple[str, ...]] = ("mean_", "row_loadings_", "col_loadings_", "log_likelihoods_")
    _rules: ClassVar[Rules] = {
        "n_components": RANKS,
        "warm_start": BOOLEAN,
        "random_state": RANDOM_STATE,
        **STOPPING,
    }
    row_loadings_: Array
    col_loadings_: Array

    def __init__(
        self,
        n_components: Any = None,
        *,
        max_iter: int = 500,
        tol: float = 1e-5,
        warm_start: bool = False,
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.shape = shape
        self.random_state = random_state

    def max_components(self, n_samples: int, shape: Shape) -> Shape:
        """One less than the rank of each side's scatter, which leaves a direction to measure the noise in."""
        rows, cols = shape
        return max(1, min(rows, (n_samples - 1) * cols) - 1), max(1, min(cols, (n_samples - 1) * rows) - 1)

    @abstractmethod
    def _maximise(self, data: Expectation, ranks: Shape, start: KroneckerGaussian | None) -> None:
        """Set `gaussian_`, the loadings and the noise, by sweeps that `_converge` runs."""

    def _fit(self, X: Any, map_chunks: MapChunks | None = None) -> None:
        require_two_samples(X, self)
        largest = self.max_components(X.shape[0], self.shape_)
        ranks = resolve_ranks(0.25 if self.n_components is None else self.n_components, largest)
        warm = self.warm_start and hasattr(self, "gaussian_") and self.gaussian_.shape == self.shape_
        data = Expectation(X, self._seed(), map_chunks)
        self._maximise(data, ranks, self.gaussian_ if warm else None)
        self.gaussian_ = data.with_mean(self.gaussian_)
        self.mean_, self.n_components_ = self.gaussian_.mean, ranks
        if not self._judge_sample_mean(data.summary, X.shape[0]):
            self._judge_lines(data.summary.counts.sum())

    def _converge(self, sweeps: Iterator[tuple[float, float]]) -> None:
        """Run sweeps, which yield a sample's log likelihood and their gain in it, until that is small."""
        history: list[float] = []
        converged = False
        while not converged and len(history) < self.max_iter:
            likelihood, gain = next(sweeps)
            history.append(likelihood)
            converged = abs(gain) <= self.tol * self.n_features_in_
        self.log_likelihoods_ = np.array(history)
        self._record_convergence(len(history), converged)

    def _transform(self, X: Array) -> Array:
        # E[Z | X] = Cov(Z, X) inv(Cov X) (X - mean), and both covariances are diagonal in the loadings.
        A, B = self.row_loadings_, self.col_loadings_
        Z = np.concatenate([sandwich(A.T, X[span] - self.mean_, B) for span in spans(X.shape)])
        return (Z / self.gaussian_.spectrum[: A.shape[1], : B.shape[1]]).reshape(len(X), -1)

    def _inverse_transform(self, Z: Array) -> Array:
        A, B = self.row_loadings_, self.col_loadings_
        return self.mean_ + sandwich(A, Z.reshape(-1, *self.n_components_), B.T)
