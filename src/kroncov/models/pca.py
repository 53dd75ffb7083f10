"""Principal component analysis of the flattened matrices."""

from collections.abc import Iterable, Iterator
from math import isqrt
from typing import Any, ClassVar

from kroncov.models.inputs import resolve_rank
from kroncov.models.scatter import principal_axes
from kroncov.models.subspace import SubspaceModel
from kroncov.parameters import RANK, STOPPING, Rules
from kroncov.typing import Array, Shape


class PCA(SubspaceModel):
    """The features are `components_ @ (X - mean_).ravel()`: coordinates along the axes of largest variance.

    `n_components` is an integer, or a share of `max_components`; by default the latter's square root.
    `explained_variance_` divides by N. `max_iter` and `tol` matter only with missing entries.
    """

    _state = ("components_", "explained_variance_", "n_samples_")
    _rules: ClassVar[Rules] = {"n_components": RANK, **STOPPING}

    def __init__(
        self, n_components: Any = None, *, max_iter: int = 500, tol: float = 1e-5, shape: Shape | None = None
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.shape = shape

    def max_components(self, n_samples: int, shape: Shape) -> int:
        return max(1, min(n_samples - 1, shape[0] * shape[1]))

    def transform_path(self, X: Any, ranks: Iterable[Any]) -> Iterator[Array]:
        """The features at each of `ranks`, none above the fitted one, from one projection."""
        features = self._features(X)
        largest = self.max_components(self.n_samples_, self.shape_)
        for rank in ranks:
            yield features[:, : resolve_rank(resolve_rank(rank, largest), self.n_components_)]

    def _resolve_components(self, n_samples: int) -> int:
        largest = self.max_components(n_samples, self.shape_)
        return resolve_rank(self.n_components or isqrt(largest), largest)

    def _improve(self, Y: Array, first: bool) -> float:
        values, axes = principal_axes(Y.reshape(len(Y), -1), self.n_components_)
        self.components_, self.n_samples_ = axes.T, len(Y)
        self.explained_variance_ = values[: self.n_components_] / len(Y)
        return values[: self.n_components_].sum()

    def _encode(self, Y: Array) -> Array:
        return Y.reshape(len(Y), -1) @ self.components_.T

    def _decode(self, Z: Array) -> Array:
        return (Z @ self.components_).reshape(-1, *self.shape_)
