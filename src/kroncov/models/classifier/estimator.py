"""KroneckerClassifier, the estimator."""

import warnings
from itertools import product
from math import prod
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kroncov.gaussian import LowRankGaussian
from kroncov.models.base import fitted_samples
from kroncov.models.bfcm import BFCM
from kroncov.models.classifier.classes import Classes, Setting, choose, log_likelihoods
from kroncov.models.inputs import as_matrices, screened
from kroncov.parameters import RANDOM_STATE, Rule, Rules, check_parameters, one_of
from kroncov.screening.labels import dims_of, labels_of
from kroncov.screening.units import mixed_units
from kroncov.state import Stateful
from kroncov.trust import TrustWarning, report
from kroncov.typing import Array, Shape, State

# What "auto" tries. The first of each is for data too small to hold any of it out.
CHOICES = {"covariance": ("shared", "per_class"), "low_rank": (0.0, 0.5, 0.9), "shrinkage": (0.3, 0.0, 0.6)}
FEWEST_FOR_OWN = 10  # samples in the median class; "auto" tries no covariance for each class on fewer
WEIGHT = Rule("a number from 0 to below 1", lambda x: isinstance(x, Real) and 0 <= float(x) < 1)


class KroneckerClassifier(Stateful, ClassifierMixin, BaseEstimator):
    """Gaussian discriminant analysis. A sample with gaps is classified by its observed entries.

    A class's covariance is (1 - shrinkage) ((1 - low_rank) K + low_rank S) + shrinkage v I, where K is BFCM's
    Kronecker covariance, S the sample covariance and v the mean variance. With both weights 0, it is K alone.
    Whatever is "auto" is chosen on held-out training samples.

    Parameters
    ----------
    covariance : "shared" by all classes, which makes the boundaries linear, "per_class", or "auto".
    low_rank, shrinkage : the two weights, each from 0 to below 1, or "auto".
    shape : the sides of a sample, for flat input.
    random_state : seeds the conditional draws of a fit with gaps.

    Attributes
    ----------
    classes_, priors_, means_ : the labels, and each one's share of the samples and its mean.
    covariance_, low_rank_, shrinkage_ : the choices in use.
    temperature_ : divides the log likelihoods, so that the probabilities suit held-out samples.
    """

    _state = (
        *(
            "shape_",
            "n_features_in_",
            "feature_names_in_",
            "dims_",
            "labels_",
            "classes_",
            "priors_",
            "means_",
            "spreads_",
        ),
        *("covariance_", "low_rank_", "shrinkage_", "temperature_"),
    )
    _rules: ClassVar[Rules] = {
        "covariance": one_of("auto", "shared", "per_class"),
        "low_rank": one_of("auto") | WEIGHT,
        "shrinkage": one_of("auto") | WEIGHT,
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        covariance: str = "auto",
        *,
        low_rank: str | float = "auto",
        shrinkage: str | float = "auto",
        shape: Shape | None = None,
        random_state: Any = 0,
    ) -> None:
        self.covariance, self.low_rank, self.shrinkage = covariance, low_rank, shrinkage
        self.shape, self.random_state = shape, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, which is (samples, d_1, ..., d_K) or flat, with NaN at its gaps, and the labels y."""
        check_parameters(self)
        self.__dict__.pop("spreads_", None)  # a fit that fails must not pass for the one before it
        samples = as_matrices(X, self.shape)
        validate_data(self, X, y, skip_check_array=True, ensure_2d=False)
        y = column_or_1d(y, warn=True)
        check_consistent_length(samples, y)
        check_classification_targets(y)
        self.shape_, self.n_features_in_ = samples.shape[1:], prod(samples.shape[1:])
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            raise ValueError("KroneckerClassifier needs two classes or more, but y has one class.")
        self.dims_, self.labels_, samples = dims_of(X), labels_of(X), screened(samples)
        for finding in mixed_units(samples):
            report(finding)
        filled = self._filled_without_labels(samples)
        setting, self.temperature_ = choose(
            self._settings(counts), samples, filled, labels, self.random_state
        )
        classes = Classes.fit(samples, filled, labels, setting.covariance == "per_class", self.random_state)
        self.covariance_, self.low_rank_, self.shrinkage_ = setting
        self.priors_, self.means_, self.spreads_ = counts / len(y), classes.means, classes.under(setting)
        return self

    def predict(self, X: Any) -> Array:
        """The most probable class of each sample."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        """(samples, classes). A sample with no observed entry gets `priors_`."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        check_is_fitted(self, "spreads_")
        scores = log_likelihoods(fitted_samples(self, X), self.means_, self.spreads_)
        return log_softmax(scores / self.temperature_ + np.log(self.priors_), axis=1)

    def get_state(self) -> State:
        state = super().get_state()
        return (
            state | {"spreads_": [each.get_state() for each in self.spreads_]} if "spreads_" in state else {}
        )

    def set_state(self, state: State) -> Self:
        return super().set_state(
            state | {"spreads_": [LowRankGaussian.from_state(each) for each in state["spreads_"]]}
        )

    def _settings(self, counts: Array) -> list[Setting]:
        choices: dict[str, Any] = dict(CHOICES)
        if np.median(counts) < FEWEST_FOR_OWN:
            choices["covariance"] = ("shared",)
        given = {name: (value,) for name in choices if (value := getattr(self, name)) != "auto"}
        return [Setting(*values) for values in product(*(choices | given).values())]

    def _filled_without_labels(self, X: Array) -> Array:
        if not np.isnan(X).any():
            return X
        with warnings.catch_warnings(action="ignore", category=TrustWarning):
            return np.asarray(BFCM(random_state=self.random_state).fit_screened(X).impute(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags
