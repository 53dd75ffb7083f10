"""The truncated higher-order SVD of the (sample, row, column) array, as the BFCM paper uses it."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np

from kroncov.gaussian.distribution import falling_eigh
from kroncov.models.inputs import resolve_rank, resolve_ranks
from kroncov.models.scatter import COLS, ROWS, principal_axes, scatter
from kroncov.models.subspace import BilinearSubspace
from kroncov.parameters import RANK, Rules
from kroncov.typing import Array, Shape


class HOSVD(BilinearSubspace):
    """Alternates a truncated HOSVD with refilling the missing entries from it. One matrix is enough.

    `n_components` is (q_rows, q_cols), integers or shares; by default a quarter of each side. `sample_rank`
    truncates the sample mode too, to the span of `core_basis_`; that changes the fills, not the features.
    `mean_` is one level for all entries.
    """

    _state = ("core_basis_",)
    _rules: ClassVar[Rules] = {
        **BilinearSubspace._rules,
        "sample_rank": RANK,
    }
    _centres = False

    def __init__(
        self,
        n_components: Any = None,
        *,
        sample_rank: Any = None,
        max_iter: int = 500,
        tol: float = 1e-4,
        shape: Shape | None = None,
    ) -> None:
        self.n_components = n_components
        self.sample_rank = sample_rank
        self.max_iter = max_iter
        self.tol = tol
        self.shape = shape

    def transform_path(self, X: Any, ranks: Iterable[Any]) -> Iterator[Array]:
        """The features at each pair of `ranks`, none above the fitted one, from one projection."""
        cores = self._features(X).reshape(-1, *self.n_components_)
        for pair in ranks:
            q_rows, q_cols = resolve_ranks(resolve_ranks(pair, self.shape_), self.n_components_)
            yield cores[:, :q_rows, :q_cols].reshape(len(cores), -1)

    def _improve(self, Y: Array, first: bool) -> float:
        self.row_basis_, self.col_basis_ = (
            falling_eigh(scatter(Y, side))[1][:, : self.n_components_[side]].copy() for side in (ROWS, COLS)
        )
        cores = self._encode(Y)
        self.core_basis_: Array | None = None
        if self.sample_rank is None:
            return float(np.vdot(cores, cores))
        # Projecting the cores on their principal axes truncates the sample mode, and suits new samples too.
        count = resolve_rank(self.sample_rank, len(Y), "sample_rank")
        values, self.core_basis_ = principal_axes(cores, count)
        return values[:count].sum()

    def _project(self, Y: Array) -> Array:
        if self.core_basis_ is None:
            return super()._project(Y)
        return self._decode(self._encode(Y) @ self.core_basis_ @ self.core_basis_.T)
