"""What the models without a density share: an orthogonal projection P, and filling gaps with it."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from kroncov.chunks import Chunks, spans
from kroncov.gaussian import Completion, conjugate_gradients
from kroncov.gaussian.tensors import sandwich
from kroncov.models.base import MatrixModel
from kroncov.models.inputs import require_two_samples, resolve_ranks, summarise
from kroncov.parameters import RANKS, STOPPING, Rules
from kroncov.typing import Array, Shape

DAMPING = 0.1


class SubspaceModel(MatrixModel):
    """Minimises |y - P y|^2 + ridge_ |y_missing|^2 over the subspace and the gaps, for y = X - mean_.

    Without the ridge, a large hole can take values of any size at almost no cost. It is proportional to the
    share of variance that the subspace leaves out, so data that lies in one is completed exactly.
    """

    _state: ClassVar[tuple[str, ...]] = ("mean_", "ridge_")
    _centres: ClassVar[bool] = True  # whether each entry has a mean of its own
    _closed_form: ClassVar[bool] = True  # whether one `_improve` is enough on complete data
    max_iter: int
    tol: float

    @abstractmethod
    def _resolve_components(self, n_samples: int) -> Any: ...

    @abstractmethod
    def _improve(self, Y: Array, first: bool) -> float:
        """Fit the subspace to complete, centred Y, and return |P Y|^2."""

    @abstractmethod
    def _encode(self, Y: Array) -> Array: ...

    @abstractmethod
    def _decode(self, Z: Array) -> Array: ...

    def _project(self, Y: Array) -> Array:
        return self._decode(self._encode(Y))

    def _fit(self, X: Array) -> None:
        if self._centres:
            require_two_samples(X, self)
        summary = summarise(Chunks(X, Completion))
        self.n_components_ = self._resolve_components(len(X))
        self.mean_ = summary.means if self._centres else np.full(self.shape_, summary.centre)
        Y, gaps = X - self.mean_, np.flatnonzero(np.isnan(X))
        Y.put(gaps, 0)
        total, errors, converged = np.vdot(Y, Y), [np.inf], False
        while not converged and len(errors) <= self.max_iter:
            captured = self._improve(Y, first=len(errors) == 1)
            unexplained = max(1 - captured / total, 0) if total else 0.0
            errors.append(np.sqrt(unexplained))
            self.ridge_ = float(DAMPING * unexplained + 1e-10)
            converged = abs(errors[-2] - errors[-1]) <= self.tol or (self._closed_form and not len(gaps))
            if len(gaps) and not converged:
                self._refill(Y, gaps)
                total = np.vdot(Y, Y)
        if self._centres and not summary.counts.all():  # an entry that is never seen has no mean of its own
            pattern = np.where(summary.counts > 0, self.mean_ - summary.centre, np.nan)
            self.mean_ = summary.centre + self._complete(pattern[None])[0]
        self._record_convergence(len(errors) - 1, converged)

    def _refill(self, Y: Array, gaps: Array) -> None:
        Y.put(gaps, self._project(Y).take(gaps) / (1 + self.ridge_))
        if self._centres:
            shift = Y.mean(axis=0)
            Y -= shift
            self.mean_ = self.mean_ + shift

    def _complete(self, Y: Array) -> Array:
        """Centred Y at the fixed point of refilling: ((1 + ridge) I - P_mm) y_m = P_mo y_o."""
        gaps, known = np.flatnonzero(np.isnan(Y)), np.nan_to_num(Y)
        spread = np.zeros(Y.shape)

        def system(fills: Array, _: Array) -> Array:
            spread.put(gaps, fills)
            return (1 + self.ridge_) * fills - self._project(spread).take(gaps)

        if len(gaps):
            target = self._project(known).take(gaps)[None]
            fills, _ = conjugate_gradients(
                system, target, np.ones_like(target), 1e-20 * np.sum(target**2), 2000
            )
            known.put(gaps, fills)
        return known

    def _impute(self, X: Array) -> Array:
        return self.mean_ + np.concatenate([self._complete(X[span] - self.mean_) for span in spans(X.shape)])

    def _transform(self, X: Array) -> Array:
        return np.concatenate([self._encode(X[span] - self.mean_) for span in spans(X.shape)])

    def _inverse_transform(self, Z: Array) -> Array:
        return self.mean_ + self._decode(Z)


class BilinearSubspace(SubspaceModel):
    """The features are U' (X - mean_) V, flattened by rows, for orthonormal `row_basis_` and `col_basis_`."""

    _state: ClassVar[tuple[str, ...]] = ("row_basis_", "col_basis_")
    _rules: ClassVar[Rules] = {"n_components": RANKS, **STOPPING}
    n_components: Any
    row_basis_: Array
    col_basis_: Array

    def max_components(self, n_samples: int, shape: Shape) -> Shape:
        return shape[0], shape[1]

    def _resolve_components(self, n_samples: int) -> Shape:
        return resolve_ranks(0.25 if self.n_components is None else self.n_components, self.shape_)

    def _encode(self, Y: Array) -> Array:
        return sandwich(self.row_basis_.T, Y, self.col_basis_).reshape(len(Y), -1)

    def _decode(self, Z: Array) -> Array:
        return sandwich(self.row_basis_, Z.reshape(-1, *self.n_components_), self.col_basis_.T)
