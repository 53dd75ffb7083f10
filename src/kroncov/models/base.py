"""What all models share: input in either layout, and the methods that follow from a fitted Gaussian."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from kroncov import gaussian
from kroncov.chunks import MapChunks
from kroncov.gaussian import KroneckerGaussian
from kroncov.models.inputs import as_matrices, resolve_rank
from kroncov.state import Stateful
from kroncov.typing import Array, Shape, State


class MatrixModel(Stateful, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """A model of matrices with missing entries. The underscored methods see (samples, rows, cols) floats.

    `impute` answers in the layout that it was given; `inverse_transform` and `sample` in that of `fit`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}
    _state: ClassVar[tuple[str, ...]] = (
        "shape_",
        "flat_",
        "n_features_in_",
        "feature_names_in_",
        "n_components_",
        "n_iter_",
        "converged_",
    )
    shape: Shape | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X, which is (samples, rows, cols) or flat, with NaN at its missing entries."""
        matrices = self._start_fit(X)
        if np.isnan(matrices).all():
            raise ValueError("X has no observed entry: all of it is NaN.")
        self._fit(matrices)
        return self

    def impute(self, X: Any) -> Any:
        """X with its missing entries filled. Observed entries come back untouched."""
        return _like(X, self._filled(self._checked(X)))

    def transform(self, X: Any) -> Array:
        """The features of each matrix, as (samples, features)."""
        matrices = self._checked(X)
        return self._transform(self._filled(matrices) if np.isnan(matrices).any() else matrices)

    def inverse_transform(self, Z: Any) -> Array:
        """The matrices that these features stand for."""
        check_is_fitted(self)
        Z = check_array(Z, dtype=float, input_name="Z")
        if Z.shape[1] != self._n_features_out:
            raise ValueError(f"Z has {Z.shape[1]} features, but this model makes {self._n_features_out}.")
        return self._as_fitted(self._inverse_transform(Z))

    @abstractmethod
    def max_components(self, n_samples: int, shape: Shape) -> Any:
        """The largest `n_components` for so many matrices of this shape."""

    @abstractmethod
    def _fit(self, X: Array) -> None:
        """Set `n_components_` and the model's own attributes. X is the user's: leave it unchanged."""

    @abstractmethod
    def _impute(self, X: Array) -> Array:
        """Estimates of the missing entries; what it holds elsewhere is not used."""

    @abstractmethod
    def _transform(self, X: Array) -> Array:
        """The features of complete matrices. X is the user's: leave it unchanged."""

    @abstractmethod
    def _inverse_transform(self, Z: Array) -> Array: ...

    @property
    def _n_features_out(self) -> int:
        return int(np.prod(self.n_components_))

    def _start_fit(self, X: Any, keep_lazy: bool = False) -> Any:
        self._validate_params()
        matrices = as_matrices(X, self.shape, keep_lazy)
        self.__dict__.pop("n_components_", None)  # a fit that fails must not pass for the one before it
        validate_data(self, X, skip_check_array=True, ensure_2d=False)  # keeps a table's column names
        self.shape_, self.flat_ = matrices.shape[1:], _is_flat(X)
        self.n_features_in_ = self.shape_[0] * self.shape_[1]
        return matrices

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        matrices, name = as_matrices(X, None), type(self).__name__
        if _is_flat(X) and matrices.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrices.shape[1]} features, but {name} is expecting {self.n_features_in_} features"
                f" as input. It was fitted on matrices of shape {self.shape_}; pass one alone as X[None]."
            )
        if not _is_flat(X) and matrices.shape[1:] != self.shape_:
            raise ValueError(f"X has matrices of shape {matrices.shape[1:]}, but {name} has {self.shape_}.")
        return matrices.reshape(-1, *self.shape_)

    def _filled(self, X: Array) -> Array:
        missing = np.isnan(X)
        if not missing.any():
            return X.copy()
        filled = self._impute(X)
        np.copyto(filled, X, where=~missing)
        return filled

    def _as_fitted(self, matrices: Array) -> Array:
        return matrices.reshape(len(matrices), -1) if self.flat_ else matrices

    def _record_convergence(self, n_iter: int, converged: bool) -> None:
        self.n_iter_, self.converged_ = n_iter, bool(converged)
        if not converged:
            message = f"{type(self).__name__} did not converge in {n_iter} sweeps. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags


class ProbabilisticModel(MatrixModel):
    """A model with a density. By default all of it follows from the fitted `gaussian_`."""

    _state: ClassVar[tuple[str, ...]] = ("gaussian_",)
    gaussian_: KroneckerGaussian
    random_state: Any

    def get_state(self) -> State:
        state = super().get_state()
        if "gaussian_" in state:
            state["gaussian_"] = self.gaussian_.get_state()
        return state

    def set_state(self, state: State) -> Self:
        if "gaussian_" in state:
            state = state | {"gaussian_": KroneckerGaussian.from_state(state["gaussian_"])}
        return super().set_state(state)

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with its missing entries filled, and if asked, their predictive deviations (0 where observed)."""
        if not return_std:
            return super().impute(X)
        filled, variance = self._moments(self._checked(X))
        return _like(X, filled), _like(X, np.sqrt(variance))

    def score_samples(self, X: Any) -> Array:
        """The log density of each sample's observed entries."""
        return self._log_density(self._checked(X))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """New matrices from the model. `random_state` defaults to the model's."""
        check_is_fitted(self)
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        return self._as_fitted(self._sample(n_samples, self._seed(random_state)))

    def sample_imputations(self, X: Any, n_draws: int = 1, random_state: Any = None) -> Array:
        """Multiple imputation: `n_draws` copies of X, each with its missing entries drawn given the rest."""
        check_scalar(n_draws, "n_draws", Integral, min_val=1)
        draws = self._conditional_draws(self._checked(X), n_draws, self._seed(random_state))
        return np.stack([_like(X, draw) for draw in draws])

    def _seed(self, random_state: Any = None) -> int:
        source = self.random_state if random_state is None else random_state
        return int(check_random_state(source).randint(2**31 - 1))

    def _impute(self, X: Array) -> Array:
        return gaussian.conditional_mean(self.gaussian_, X)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        """X filled, and the variance of each entry."""
        return self._filled(X), gaussian.conditional_variance(self.gaussian_, X, seed=self._seed())

    def _log_density(self, X: Array) -> Array:
        return gaussian.log_density(self.gaussian_, X, seed=self._seed())

    def _sample(self, count: int, seed: int) -> Array:
        return self.gaussian_.sample(count, seed)

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        return gaussian.conditional_draws(self.gaussian_, X, count, seed)


class MaximumVarianceModel(ProbabilisticModel):
    """A Gaussian whose features are the coordinates along its `n_components` leading directions."""

    n_components: Any
    whiten: bool

    def max_components(self, n_samples: int, shape: Shape) -> int:
        return shape[0] * shape[1]

    def transform_path(self, X: Any, ranks: Iterable[Any]) -> Iterator[Array]:
        """The features at each of `ranks`, none above the fitted one, from one projection."""
        features = self.transform(X)
        for rank in ranks:
            yield features[:, : resolve_rank(resolve_rank(rank, self.n_features_in_), self.n_components_)]

    def _resolve_components(self) -> int:
        return resolve_rank(1.0 if self.n_components is None else self.n_components, self.n_features_in_)

    def _transform(self, X: Array) -> Array:
        return self.gaussian_.project(X, self.n_components_, self.whiten)

    def _inverse_transform(self, Z: Array) -> Array:
        return self.gaussian_.reconstruct(Z, self.whiten)


class ChunkedFit(MatrixModel):
    """A model whose fit needs only sums over chunks of samples."""

    def fit(self, X: Any, y: Any = None, map_chunks: MapChunks | None = None) -> Self:
        """Learn from X, which may be a memory map or a dask array; see `kroncov.chunks.Chunks`."""
        self._fit(self._start_fit(X, keep_lazy=True), map_chunks)
        return self

    @abstractmethod
    def _fit(self, X: Any, map_chunks: MapChunks | None = None) -> None: ...


def _is_flat(X: Any) -> bool:
    return (X if hasattr(X, "ndim") else np.asarray(X)).ndim == 2


def _like(X: Any, matrices: Array) -> Array:
    return matrices.reshape(len(matrices), -1) if _is_flat(X) else matrices
