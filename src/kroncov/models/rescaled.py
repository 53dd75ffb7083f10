"""Any probabilistic model, for matrices whose rows or columns are in different units."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.utils._param_validation import StrOptions

from kroncov.models.base import ProbabilisticModel
from kroncov.typing import Array, Shape

POOLED_AXES = {"rows": (0, 2), "cols": (0, 1)}


class Rescaled(ProbabilisticModel):
    """`model` fitted to `(X - offset_) / scale_`, answering in the units of X.

    A Kronecker factor can absorb a unit for each row, but the one noise variance and the priors cannot. Here
    each row (`by="rows"`) or each column (`"cols"`) is standardised by its observed values, so a change of
    its unit or origin changes nothing else. The fitted copy of `model` is `model_`.
    """

    _state = ("offset_", "scale_", "model_")
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "model": [ProbabilisticModel],
        "by": [StrOptions(set(POOLED_AXES))],
    }

    def __init__(self, model: Any, *, by: str = "rows", shape: Shape | None = None) -> None:
        self.model = model
        self.by = by
        self.shape = shape

    def max_components(self, n_samples: int, shape: Shape) -> Any:
        return self.model.max_components(n_samples, shape)

    def standardise(self, X: Array) -> Array:
        """Matrices (samples, rows, cols) as `model_` sees them."""
        return (X - self.offset_) / self.scale_

    def _fit(self, X: Array) -> None:
        observed, axes = np.ma.masked_invalid(X), POOLED_AXES[self.by]
        offset, scale = observed.mean(axes, keepdims=True)[0], observed.std(axes, keepdims=True)[0]
        # What is constant, or never observed, has no scale of its own, and takes a typical one.
        scale = np.ma.masked_where(scale <= 1e-12 * abs(offset), scale)
        self.offset_ = offset.filled(np.ma.median(offset))
        self.scale_ = scale.filled(np.ma.median(scale) if scale.count() else 1.0)
        self.model_ = clone(self.model).fit(self.standardise(X))
        self.n_components_ = self.model_.n_components_

    def _in_units(self, standard: Array) -> Array:
        return standard * self.scale_ + self.offset_

    def _keeping_observed(self, X: Array, standard: Array) -> Array:
        return np.where(np.isnan(X), self._in_units(standard), X)

    def _seed(self, random_state: Any = None) -> int:
        return int(self.model_._seed(random_state))

    def _impute(self, X: Array) -> Array:
        return self._in_units(self.model_.impute(self.standardise(X)))

    def _moments(self, X: Array) -> tuple[Array, Array]:
        filled, std = self.model_.impute(self.standardise(X), return_std=True)
        return self._keeping_observed(X, filled), (std * self.scale_) ** 2

    def _log_density(self, X: Array) -> Array:
        jacobian = np.sum(~np.isnan(X) * np.log(self.scale_), axis=(1, 2))
        return self.model_.score_samples(self.standardise(X)) - jacobian

    def _sample(self, count: int, seed: int) -> Array:
        return self._in_units(self.model_._sample(count, seed))

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        return self._keeping_observed(X, self.model_._conditional_draws(self.standardise(X), count, seed))

    def _transform(self, X: Array) -> Array:
        return self.model_.transform(self.standardise(X))

    def _inverse_transform(self, Z: Array) -> Array:
        return self._in_units(self.model_.inverse_transform(Z))
