"""Any probabilistic model, for samples whose rows, columns or other parts are in different units."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.probabilistic import ProbabilisticModel
from kroncov.parameters import INTEGER, Rules, instance, one_of
from kroncov.typing import Array, Shape

AXES = {"rows": 0, "cols": 1}
CONSTANT = 1e-12  # a spread below this share of the level is rounding error


class Rescaled(ProbabilisticModel):
    """`model` fitted to `(X - offset_) / scale_`, answering in the units of X.

    A Kronecker factor can absorb a unit for each row, but the one noise variance and the priors cannot. Here
    each row (`by="rows"`) or each column (`"cols"`) is standardised by its observed values, so a change of
    its unit or origin changes nothing else. `by` may also number an axis of a sample: 0 is the rows, -1 the
    last. The fitted copy of `model` is `model_`. `covariances_` and `precisions_` are its own in the units of
    X, and so is `noise_variance_`, which then differs along that axis. An AdaptiveKronecker's `bounds` are in
    the units of X too.
    """

    _two_way = False
    _state = ("offset_", "scale_", "model_")
    _rules: ClassVar[Rules] = {
        "model": instance("a probabilistic model of kroncov", ProbabilisticModel),
        "by": one_of(*AXES) | INTEGER,
    }

    def __init__(self, model: Any, *, by: str | int = "rows", shape: Shape | None = None) -> None:
        self.model = model
        self.by = by
        self.shape = shape

    def max_components(self, n_samples: int, shape: Shape) -> Any:
        return self.model.max_components(n_samples, shape)

    def standardise(self, X: Array) -> Array:
        """Samples (samples, d_1, ..., d_K) as `model_` sees them."""
        return (X - self.offset_) / self.scale_

    @property
    def covariances_(self) -> list[Array]:
        return self._scaled(self.model_.covariances_, self.scale_.ravel())

    @property
    def precisions_(self) -> list[Array]:
        return self._scaled(self.model_.precisions_, 1 / self.scale_.ravel())

    @property
    def noise_variance_(self) -> Array:
        return self.model_.noise_variance_ * self.scale_**2

    @property
    def _axis(self) -> int:
        axis, order = AXES[self.by] if isinstance(self.by, str) else self.by, len(self.shape_)
        if not -order <= axis < order:
            raise ValueError(f"by={self.by!r} is no axis of samples of shape {self.shape_}. The first is 0.")
        return axis % order

    def _scaled(self, factors: list[Array], scale: Array) -> list[Array]:
        return [F * np.outer(scale, scale) if axis == self._axis else F for axis, F in enumerate(factors)]

    @property
    def _bounds(self) -> Any:
        return self.model._bounds

    @property
    def _units_axis(self) -> int:  # type: ignore[override]
        return 1 + self._axis

    def _fit(self, X: Array) -> None:
        axes = tuple(axis for axis in range(X.ndim) if axis != 1 + self._axis)
        observed = np.ma.masked_invalid(X)
        offset, scale = observed.mean(axes, keepdims=True)[0], observed.std(axes, keepdims=True)[0]
        # What is constant, or never observed, has no scale of its own, and takes a typical one.
        scale = np.ma.masked_where(scale <= CONSTANT * abs(offset), scale)
        self.offset_ = offset.filled(np.ma.median(offset))
        self.scale_ = scale.filled(np.ma.median(scale) if scale.count() else 1.0)
        self.model_ = clone(self.model).fit_screened(self.standardise(X))
        self.n_components_ = self.model_.n_components_

    def _in_units(self, standard: Array) -> Array:
        return standard * self.scale_ + self.offset_

    def _seed(self, random_state: Any = None) -> int:
        return int(self.model_._seed(random_state))

    def _impute(self, X: Array) -> Array:
        return self._in_units(self.model_.impute(self.standardise(X)))

    def _moments(self, X: Array) -> tuple[Array, Array]:
        filled, std = self.model_.impute(self.standardise(X), return_std=True)
        return self._in_units(filled), (std * self.scale_) ** 2

    def _interval(self, X: Array, level: float) -> tuple[Array, Array]:
        low, high = self.model_.impute_interval(self.standardise(X), level)
        return self._in_units(low), self._in_units(high)

    def _log_density(self, X: Array) -> Array:
        jacobian = np.sum(~np.isnan(X) * np.log(self.scale_), axis=sample_axes(X))
        return self.model_.score_samples(self.standardise(X)) - jacobian

    def _sample(self, count: int, seed: int) -> Array:
        return self._in_units(self.model_._sample(count, seed))

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        return self._in_units(self.model_._conditional_draws(self.standardise(X), count, seed))

    def _transform(self, X: Array) -> Array:
        return self.model_._features(self.standardise(X))

    def _inverse_transform(self, Z: Array) -> Array:
        return self._in_units(self.model_.inverse_transform(Z))
