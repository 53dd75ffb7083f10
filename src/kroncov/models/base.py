"""What all models of stacks share: the way through the screening, fills and features."""

from abc import ABC, abstractmethod
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from kroncov.chunks import MapChunks, changed, is_lazy
from kroncov.models.inputs import as_matrices, unmasked
from kroncov.parameters import Rules, check_parameters
from kroncov.screening.labels import check_labels, declared_by, dims_of, labels_of, like
from kroncov.screening.stack import StackScreen, wild_findings
from kroncov.screening.units import mixed_units
from kroncov.screening.wild import WILD
from kroncov.state import Stateful
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, Shape, State

NOT_CONVERGED = Kind(
    "not_converged", "{model} did not converge in {sweeps} sweeps.", "Raise max_iter or tol."
)


class MatrixModel(Stateful, TransformerMixin, BaseEstimator, ABC):
    """A model of samples with missing entries. The underscored methods see (samples, d_1, ..., d_K) floats.

    They see them screened: without wild entries, and with angles and classes as layers. `impute` answers in
    the container that it was given; `inverse_transform` and `sample` in the layout of `fit`.
    """

    _rules: ClassVar[Rules] = {}
    _state: ClassVar[tuple[str, ...]] = (
        "shape_",
        "flat_",
        "n_features_in_",
        "feature_names_in_",
        "dims_",
        "labels_",
        "n_components_",
        "n_iter_",
        "converged_",
        "screen_",
        "wild_entries_",
        "wild_values_",
    )
    _two_way: ClassVar[bool] = True  # whether a sample must be a matrix
    _bounds: Any = None  # of the fills, as `Declared.with_bounds` takes them
    _units_axis = 0  # of the stack, along which each line has a unit of its own; 0 if all have one
    shape: Shape | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X, which is (samples, d_1, ..., d_K) or flat, with NaN at its missing entries."""
        matrices = self._start_fit(X)
        for finding in self._screen(X, matrices):
            report(finding)
        self._fit(self._seen(matrices))
        return self

    def fit_screened(self, X: Array) -> Self:
        """`fit`, for a model inside another, which has screened X. Every entry is believed."""
        matrices = self._start_fit(X)
        self.screen_ = StackScreen.open(self.shape_)
        self.wild_entries_, self.wild_values_ = np.empty((0, matrices.ndim), dtype=int), np.empty(0)
        self._fit(matrices)
        return self

    def screen(self, X: Any) -> list[Finding]:
        """What a fit would find in X before it begins."""
        model = clone(self)
        return model._screen(X, model._start_fit(X))

    def impute(self, X: Any) -> Any:
        """X with its missing entries filled. Observed entries come back untouched."""
        samples = self._checked(X)
        trusted = self._trusted(samples)
        return answer(X, samples, self.screen_.values(self._filled(self.screen_.layers(trusted)), trusted))

    def get_state(self) -> State:
        state = super().get_state()
        return state | {"screen_": self.screen_.get_state()} if "screen_" in state else state

    def set_state(self, state: State) -> Self:
        return super().set_state(
            state | {"screen_": StackScreen.from_state(state["screen_"])} if state else state
        )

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
        self._check_plain()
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
        # A fit that fails must not pass for the one before it, and one that succeeds must inherit nothing.
        for name in ("n_components_", "caveat_", "mean_variance_"):
            self.__dict__.pop(name, None)
        validate_data(self, X, skip_check_array=True, ensure_2d=False)  # keeps a table's column names
        self.shape_, self.flat_ = matrices.shape[1:], _is_flat(X)
        self.dims_, self.labels_ = dims_of(X), labels_of(X)
        self.n_features_in_ = prod(self.shape_)
        return matrices

    def _screen(self, X: Any, matrices: Any, map_chunks: MapChunks | None = None) -> list[Finding]:
        if type(matrices) is np.ndarray and np.isnan(matrices).all():
            raise ValueError("X has no observed entry: all of it is NaN.")
        declared = declared_by(X).with_bounds(self._bounds)
        axis = self._units_axis
        names = self.labels_[axis - 1] if axis and self.dims_ and not self.flat_ else None
        self.screen_, findings = StackScreen.fit(matrices, declared, axis, map_chunks, names)
        found = next((each for each in findings if each.kind is WILD), Finding(WILD))
        self.wild_entries_ = np.array(found.places, dtype=int).reshape(-1, matrices.ndim)
        self.wild_values_ = np.array(found.values)
        return findings if axis or self.screen_.is_layered else findings + mixed_units(matrices)

    def _seen(self, X: Array) -> Array:
        """The samples of a fit, as the model is to see them."""
        return self.screen_.layers(self.screen_.trusted(X) if len(self.wild_values_) else X)

    def _trusted(self, X: Array) -> Array:
        """X with NaN at the entries that no fill should rely on."""
        found = self.screen_.wild(X)
        if not np.isin(X[found], self.wild_values_).all():  # the fit has already named its own
            report(wild_findings(X, found)[0])
        return np.where(found, np.nan, X) if found.any() else X

    def _check_plain(self) -> None:
        """For all but the fills, which alone have a way back from layers."""
        check_is_fitted(self)
        if self.screen_.is_layered:
            raise ValueError(
                f"{type(self).__name__} was fitted to angles or classes, and can only fill them. To take "
                "them as plain numbers, fit a DataArray with the attribute modulo=0, and without flag_values."
            )

    def _features(self, X: Any) -> Array:
        """`transform`, always as an array: scikit-learn can be set to wrap that in a data frame."""
        self._check_plain()
        matrices = self._trusted(self._checked(X))
        if np.isnan(matrices).any():
            filled = self._filled(matrices)
            bounded = self.screen_.values(filled, matrices)
            matrices = np.where(np.isnan(matrices) & ~np.isnan(bounded), bounded, filled)
        return self._transform(matrices)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return fitted_samples(self, X)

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
            report(
                Finding(NOT_CONVERGED, {"model": type(self).__name__, "sweeps": n_iter}), ConvergenceWarning
            )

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
        for finding in self._screen(X, matrices, map_chunks):
            report(finding)
        if len(self.wild_values_) or self.screen_.is_layered:
            lazily = is_lazy(matrices) or isinstance(matrices, np.memmap)
            matrices = (
                changed(matrices, self.screen_.trusted)
                if lazily and not self.screen_.is_layered
                else self._seen(np.asarray(matrices))
            )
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
    check_labels(X, model.dims_, model.labels_)
    if not _is_flat(X) and matrices.shape[1:] != model.shape_:
        raise ValueError(f"X has matrices of shape {matrices.shape[1:]}, but {name} has {model.shape_}.")
    return matrices.reshape(-1, *model.shape_)


def _is_flat(X: Any) -> bool:
    return (X if hasattr(X, "ndim") else np.asarray(unmasked(X))).ndim == 2


def answer(X: Any, samples: Array, values: Array) -> Any:
    """`values` at the gaps of the `samples` of X, and its own entries elsewhere, in its container."""
    return like(X, np.where(np.isnan(samples), values, samples))
