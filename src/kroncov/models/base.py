"""What all models share: input in either layout, fills and features."""

from abc import ABC, abstractmethod
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from kroncov.chunks import MapChunks
from kroncov.models.inputs import as_matrices, unmasked
from kroncov.models.units import warn_of_mixed_units
from kroncov.models.wild import describe, tame_range, wild_entries, without_wild
from kroncov.parameters import Rules, check_parameters
from kroncov.state import Stateful
from kroncov.trust import warn
from kroncov.typing import Array, Shape


class MatrixModel(Stateful, TransformerMixin, BaseEstimator, ABC):
    """A model of samples with missing entries. The underscored methods see (samples, d_1, ..., d_K) floats.

    `impute` answers in the layout that it was given; `inverse_transform` and `sample` in that of `fit`.
    """

    _rules: ClassVar[Rules] = {}
    _state: ClassVar[tuple[str, ...]] = (
        "shape_",
        "flat_",
        "n_features_in_",
        "feature_names_in_",
        "dims_",
        "n_components_",
        "n_iter_",
        "converged_",
        "tame_range_",
        "wild_entries_",
        "wild_values_",
    )
    _two_way: ClassVar[bool] = True  # whether a sample must be a matrix
    _withstands_wild = False  # whether the fit and the fills go without wild entries
    shape: Shape | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X, which is (samples, d_1, ..., d_K) or flat, with NaN at its missing entries."""
        matrices = self._start_fit(X)
        if np.isnan(matrices).all():
            raise ValueError("X has no observed entry: all of it is NaN.")
        self._find_wild(matrices)
        self._fit(without_wild(self.tame_range_, matrices) if self._withstands_wild else matrices)
        return self

    def impute(self, X: Any) -> Any:
        """X with its missing entries filled. Observed entries come back untouched."""
        return like(X, self._filled(self._checked(X)))

    def transform(self, X: Any) -> Array:
        """The features of each matrix, as (samples, features)."""
        return self._features(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The class's name in lower case and a number, for each feature. `input_features` is only checked."""
        check_is_fitted(self)
        if input_features is not None:
            if not np.array_equal(input_features, getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != (fitted := self.n_features_in_):
                raise ValueError(f"input_features should have length equal to number of features ({fitted})")
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{index}" for index in range(self._feature_count)], object)

    def inverse_transform(self, Z: Any) -> Array:
        """The matrices that these features stand for."""
        check_is_fitted(self)
        Z = check_array(Z, dtype=float, input_name="Z")
        if Z.shape[1] != self._feature_count:
            raise ValueError(f"Z has {Z.shape[1]} features, but this model makes {self._feature_count}.")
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
    def _feature_count(self) -> int:
        return int(np.prod(self.n_components_))

    def _start_fit(self, X: Any, keep_lazy: bool = False) -> Any:
        check_parameters(self)
        matrices = as_matrices(X, self.shape, keep_lazy)
        if self._two_way and matrices.ndim != 3:
            raise ValueError(
                f"{type(self).__name__} is two-way: X must be (samples, rows, cols), not of shape "
                f"{matrices.shape}. BFCM, AdaptiveKronecker and MatrixGP take any number of axes."
            )
        for name in ("n_components_", "doubt_"):  # a fit that fails must not pass for the one before it
            self.__dict__.pop(name, None)
        validate_data(self, X, skip_check_array=True, ensure_2d=False)  # keeps a table's column names
        self.shape_, self.flat_, self.dims_ = matrices.shape[1:], _is_flat(X), dims_of(X)
        self.n_features_in_ = prod(self.shape_)
        return matrices

    def _find_wild(self, X: Any, map_chunks: MapChunks | None = None) -> None:
        self.tame_range_, entries = tame_range(X, map_chunks)
        self.wild_entries_ = np.array([place for place, _ in entries], dtype=int).reshape(-1, X.ndim)
        self.wild_values_ = np.array([value for _, value in entries])
        if entries:
            self._warn_of_wild(entries)
        if self._withstands_wild:  # the models that are meant for any data
            warn_of_mixed_units(X, type(self).__name__, "Wrap it in Rescaled(model, by={axis}).")

    def _warn_of_wild(self, entries: list[tuple[Array, float]]) -> None:
        if self._withstands_wild:
            warn(f"{describe(entries)} No fill relies on such entries. To replace them, set them to NaN.")
        else:
            remedy = "Set them to NaN, or use AdaptiveKronecker, which goes without them."
            warn(f"{describe(entries)} Such entries distort {type(self).__name__}. {remedy}")

    def _trusted(self, X: Array) -> Array:
        """X with NaN at the entries that no fill should rely on."""
        if not (self._withstands_wild and hasattr(self, "tame_range_")):
            return X
        wild = wild_entries(self.tame_range_, X)
        if not wild.any():
            return X
        if not np.isin(X[wild], self.wild_values_).all():  # the fit has already named its own
            self._warn_of_wild(list(zip(np.argwhere(wild), X[wild], strict=True)))
        return np.where(wild, np.nan, X)

    def _features(self, X: Any) -> Array:
        """`transform`, always as an array: scikit-learn can be set to wrap that in a data frame."""
        matrices = self._checked(X)
        return self._transform(self._filled(matrices) if np.isnan(matrices).any() else matrices)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return fitted_samples(self, X)

    def _filled(self, X: Array) -> Array:
        missing = np.isnan(X)
        if not missing.any():
            return X.copy()
        filled = self._impute(self._trusted(X))
        np.copyto(filled, X, where=~missing)
        return filled

    def _as_fitted(self, matrices: Array) -> Array:
        return matrices.reshape(len(matrices), -1) if self.flat_ else matrices

    def _record_convergence(self, n_iter: int, converged: bool) -> None:
        self.n_iter_, self.converged_ = n_iter, bool(converged)
        if not converged:
            message = f"{type(self).__name__} did not converge in {n_iter} sweeps. Raise max_iter or tol."
            warn(message, ConvergenceWarning)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags


class ChunkedFit(MatrixModel):
    """A model whose fit needs only sums over chunks of samples."""

    def fit(self, X: Any, y: Any = None, map_chunks: MapChunks | None = None) -> Self:
        """Learn from X, which may be a memory map or a dask array; see `kroncov.chunks.Chunks`."""
        matrices = self._start_fit(X, keep_lazy=True)
        self._find_wild(matrices, map_chunks)
        self._fit(matrices, map_chunks)
        return self

    @abstractmethod
    def _fit(self, X: Any, map_chunks: MapChunks | None = None) -> None: ...


def fitted_samples(model: Any, X: Any) -> Array:
    """X, flat or not, as samples of the `shape_` that `model` was fitted on."""
    validate_data(model, X, reset=False, skip_check_array=True, ensure_2d=False)
    matrices, name = as_matrices(X, None), type(model).__name__
    if _is_flat(X) and matrices.shape[1] != model.n_features_in_:
        raise ValueError(
            f"X has {matrices.shape[1]} features, but {name} is expecting {model.n_features_in_} features"
            f" as input. It was fitted on matrices of shape {model.shape_}; pass one alone as X[None]."
        )
    given, fitted = dims_of(X), getattr(model, "dims_", ())
    if set(given) == set(fitted) and given != fitted:
        raise ValueError(f"X has samples with the axes {given}, but {name} has {fitted}. Transpose X.")
    if not _is_flat(X) and matrices.shape[1:] != model.shape_:
        raise ValueError(f"X has matrices of shape {matrices.shape[1:]}, but {name} has {model.shape_}.")
    return matrices.reshape(-1, *model.shape_)


def dims_of(X: Any) -> tuple[str, ...]:
    """The names of a sample's axes, if X is a DataArray."""
    return tuple(map(str, getattr(X, "dims", ())))[1:]


def _is_flat(X: Any) -> bool:
    return (X if hasattr(X, "ndim") else np.asarray(unmasked(X))).ndim == 2


def like(X: Any, matrices: Array) -> Array:
    """`matrices`, flat if X is."""
    return matrices.reshape(len(matrices), -1) if _is_flat(X) else matrices
