"""Two-dimensional PCA (Yang et al. 2004): every row of a matrix is projected on the same directions."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from kroncov.gaussian.distribution import falling_eigh
from kroncov.models.inputs import resolve_rank
from kroncov.models.scatter import COLS, scatter
from kroncov.models.subspace import SubspaceModel
from kroncov.parameters import RANK, STOPPING, Rules
from kroncov.typing import Array, Shape


class TwoDPCA(SubspaceModel):
    """The features are (X - mean_) V, flattened by rows. V, `col_basis_`, leads the eigenvectors of sum Y' Y.

    `n_components` counts the columns of V, or is a share of `cols`; by default a quarter.
    `max_iter` and `tol` matter only with missing entries.
    """

    _state = ("col_basis_",)
    _rules: ClassVar[Rules] = {"n_components": RANK, **STOPPING}

    def __init__(
        self, n_components: Any = None, *, max_iter: int = 500, tol: float = 1e-5, shape: Shape | None = None
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.shape = shape

    def max_components(self, n_samples: int, shape: Shape) -> int:
        return shape[1]

    def transform_path(self, X: Any, ranks: Iterable[Any]) -> Iterator[Array]:
        """The features at each of `ranks`, none above the fitted one, from one projection."""
        features = self._features(X).reshape(-1, self.shape_[0], self.n_components_)
        for rank in ranks:
            count = resolve_rank(resolve_rank(rank, self.shape_[1]), self.n_components_)
            yield features[:, :, :count].reshape(len(features), -1)

    @property
    def _feature_count(self) -> int:
        return self.shape_[0] * self.n_components_

    def _resolve_components(self, n_samples: int) -> int:
        return resolve_rank(self.n_components or 0.25, self.shape_[1])

    def _improve(self, Y: Array, first: bool) -> float:
        values, vectors = falling_eigh(scatter(Y, COLS))
        self.col_basis_ = vectors[:, : self.n_components_].copy()
        return values[: self.n_components_].sum()

    def _encode(self, Y: Array) -> Array:
        return (Y.reshape(-1, self.shape_[1]) @ self.col_basis_).reshape(len(Y), -1)

    def _decode(self, Z: Array) -> Array:
        return (Z.reshape(-1, self.n_components_) @ self.col_basis_.T).reshape(-1, *self.shape_)
