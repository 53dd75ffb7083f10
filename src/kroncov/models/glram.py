"""Generalised low-rank approximation of matrices (Ye 2005; section 2.2 of the 2DPPCA paper)."""

from typing import Any, ClassVar

from kroncov.gaussian.distribution import falling_eigh
from kroncov.models.scatter import COLS, ROWS, scatter
from kroncov.models.subspace import BilinearSubspace
from kroncov.parameters import BOOLEAN, Rules
from kroncov.typing import Array, Shape


class GLRAM(BilinearSubspace):
    """Minimises sum |Y - U U' Y V V'|^2 over orthonormal U and V, for Y = X - mean_, one side at a time.

    `n_components` is (q_rows, q_cols), integers or shares; by default a quarter of each side. Sweeps stop
    once the relative error changes by at most `tol`. With `warm_start`, they begin from the last fit's V.
    """

    _rules: ClassVar[Rules] = {
        **BilinearSubspace._rules,
        "warm_start": BOOLEAN,
    }
    _closed_form = False

    def __init__(
        self,
        n_components: Any = None,
        *,
        max_iter: int = 500,
        tol: float = 1e-5,
        warm_start: bool = False,
        shape: Shape | None = None,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.shape = shape

    def _improve(self, Y: Array, first: bool) -> float:
        q_rows, q_cols = self.n_components_
        warm = self.warm_start and len(getattr(self, "col_basis_", ())) == self.shape_[1]
        across = self.col_basis_ if warm or not first else None
        self.row_basis_ = falling_eigh(scatter(Y, ROWS, across))[1][:, :q_rows].copy()
        values, vectors = falling_eigh(scatter(Y, COLS, self.row_basis_))
        self.col_basis_ = vectors[:, :q_cols].copy()
        return values[:q_cols].sum()
