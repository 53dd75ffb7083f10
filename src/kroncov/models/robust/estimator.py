"""Robust, the estimator."""

import hashlib
import warnings
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.adaptive import AdaptiveKronecker
from kroncov.models.bfcm import BFCM
from kroncov.models.ppca import PPCA
from kroncov.models.probabilistic import ProbabilisticModel
from kroncov.models.rescaled import Rescaled
from kroncov.models.robust.error_scale import ErrorScale
from kroncov.models.robust.hot import CERTAIN
from kroncov.models.robust.residuals import Residuals, deletion_residuals
from kroncov.models.robust.searches import Given, MatrixSearch, Search
from kroncov.models.robust.series_search import SeriesSearch
from kroncov.models.series import KroneckerSeries
from kroncov.parameters import Rule, Rules, check_parameters, instance
from kroncov.state import Stateful
from kroncov.typing import Array, State

MOST_REFITS = 4
DOMINANT = 0.8  # if newly flagged entries hold this share of the squared error, they had distorted the fit
MOST_FALSE_ALARMS = 0.05  # the share of the errors that `tail` is not fitted to


class Verdict(NamedTuple):
    """For each entry. An event's score stops at the threshold, so it is never an outlier."""

    scores: Array
    outliers: Array
    events: Array


class Robust(Stateful, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Finds the observed entries that the rest contradict, and fits `model` without them.

    It finds spikes, places that are bad in every sample and, in a series, runs stuck at one value. What could
    be a real event stays. X is whatever `model` takes, and answers come back in its form. See docs/robust.md.

    Parameters
    ----------
    model : a BFCM, an AdaptiveKronecker, a KroneckerSeries, or another probabilistic model of kroncov.
    false_alarm : the share of clean entries that may be flagged, at most 0.05.

    Attributes
    ----------
    model_ : the fitted copy of `model`.
    threshold_ : an entry is an outlier if its score is above this, which is -log10(false_alarm).
    """

    _state = ("model_", "search_", "error_scale_")
    _rules: ClassVar[Rules] = {
        "model": instance("a probabilistic model of kroncov", ProbabilisticModel, KroneckerSeries),
        "false_alarm": Rule(
            f"a share above 0 and at most {MOST_FALSE_ALARMS}",
            lambda x: isinstance(x, float | np.floating) and 0 < x <= MOST_FALSE_ALARMS,
        ),
    }

    def __init__(self, model: Any, *, false_alarm: float = 0.001) -> None:
        self.model, self.false_alarm = model, false_alarm

    @property
    def threshold_(self) -> float:
        check_parameters(self)  # `false_alarm` may be changed after a fit
        return float(-np.log10(self.false_alarm))

    @property
    def n_features_in_(self) -> int:
        return int(self.model_.n_features_in_)

    @property
    def feature_names_in_(self) -> Array:
        return self.model_.feature_names_in_

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X, with NaN at its gaps. Its bad entries need no mark."""
        check_parameters(self)
        self.__dict__.pop("model_", None)  # a fit that fails must not pass for the one before it
        pilot, part = _pilot_for(self.model), self._kind.enough(X)
        with warnings.catch_warnings(record=True, action="always") as caught:
            residuals = self._fit_pilot(pilot, part, caught)
        given = self.search_.read(X)
        verdict, expected = self._judged(given, residuals if part is X else None)
        self._fitted_verdict = {self._key(given): verdict}  # nearly every use asks for it next
        if pilot is self.model and part is X:
            for warning in caught:
                warnings.warn(warning.message, stacklevel=2)
            self.model_ = self.search_.pilot
        else:  # only a Gaussian's own fit can take stand-ins; AdaptiveKronecker would hold them out as truth
            stand_ins = expected if pilot is self.model else np.nan
            self.model_ = clone(self.model).fit(_without(given, verdict.outliers, stand_ins))
        return self

    def outlier_scores(self, X: Any) -> Any:
        """For each entry, about -log10 of the chance that a clean one is so strange.

        It is 0 at a gap, and `threshold_` itself at each of the `possible_events`.
        """
        return self._answer(X, "scores")

    def outliers(self, X: Any) -> Any:
        """Whether each entry's score is above `threshold_`."""
        return self._answer(X, "outliers")

    def possible_events(self, X: Any) -> Any:
        """Whether each entry is as strange as an outlier, but could be real. No method changes these."""
        return self._answer(X, "events")

    def sample_scores(self, X: Any) -> Array:
        """For each sample, or each row of a series, the root mean square of its entries' standard errors.

        It is near 1 for a usual sample, and larger for a strange one. Lasting faults are left out.
        """
        given = self._read(X)
        lasting = self._lasting(given)[1]
        energy = deletion_residuals(
            self.search_.view_of(given), given.values, lasting, self.error_scale_.unit
        ).energy
        counted, axes = ~(np.isnan(given.values) | lasting), sample_axes(energy)
        total = np.sum(energy, axis=axes, where=counted, dtype=float)
        return np.sqrt(total / np.maximum(counted.sum(axis=axes), 1))[given.rows]

    def repair(self, X: Any, return_std: bool = False) -> Any:
        """X with its gaps filled and its outliers replaced, and if asked, the deviations of both."""
        return self.model_.impute(self._without_outliers(self._read(X)), return_std=return_std)

    def transform(self, X: Any) -> Any:
        """`repair`, for a Pipeline. A fit to a bare array has no column names to hand on."""
        repaired = self.repair(X)
        is_unnamed = hasattr(X, "columns") and not getattr(self.model_, "labels_", True)
        return repaired.to_numpy() if is_unnamed else repaired

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with its gaps filled from all but the outliers. Every observed entry comes back untouched."""
        given, answer = self._read(X), self.repair(X, return_std)
        if not return_std:
            return _at_gaps(given, answer)
        return _at_gaps(given, answer[0]), _at_gaps(given, answer[1], 0.0)

    def impute_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The ends of an interval that holds each gap's value with probability `level`; X elsewhere."""
        given = self._read(X)
        low, high = self.model_.impute_interval(self._without_outliers(given), level)
        return _at_gaps(given, low), _at_gaps(given, high)

    def get_state(self) -> State:
        if not hasattr(self, "model_"):
            return {}
        return {
            "model_": self.model_,
            "search_": self.search_.get_state(),
            "error_scale_": asdict(self.error_scale_),
        }

    def set_state(self, state: State) -> Self:
        search = self._kind.from_state(state["model_"], state["search_"])
        return super().set_state(
            state | {"search_": search, "error_scale_": ErrorScale(**state["error_scale_"])}
        )

    @property
    def _kind(self) -> type[Search]:
        return SeriesSearch if isinstance(self.model, KroneckerSeries) else MatrixSearch

    def _read(self, X: Any) -> Given:
        check_is_fitted(self, "model_")
        return self.search_.read(X)

    def _fit_pilot(self, pilot: Any, X: Any, caught: list[warnings.WarningMessage]) -> Residuals:
        """Set `search_` and `error_scale_` by turns of finding outliers and refitting. Return X's errors."""
        self.search_ = search = self._kind.start(pilot, X, self.threshold_)
        given = search.read(X)
        values, lasting = given.values, self._lasting(given)[1]
        flagged = np.zeros(values.shape, dtype=bool)
        for _ in range(MOST_REFITS):
            view = search.view_of(given)
            scale, residuals, sizes = ErrorScale.fit(view, values, lasting)
            search.learn_events(values, residuals)
            strange = sizes > scale.size_at(self.false_alarm)
            earlier, flagged = flagged, lasting | (strange & ~search.events(view, values, residuals, strange))
            distorted = (
                residuals.energy[flagged & ~earlier].sum() > DOMINANT * residuals.energy[~earlier].sum()
            )
            stand_ins = np.nan if distorted else search.stand_ins(residuals.errors)
            caught.clear()  # only the last fit's warnings concern the user
            search.refit(_without(given, flagged, stand_ins))
            if not distorted:
                break
        self.error_scale_, residuals, _ = ErrorScale.fit(search.view_of(given), values, lasting)
        search.learn_events(values, residuals)
        return residuals

    def _lasting(self, given: Given) -> tuple[Array, Array, Array]:
        """The scores of all that lasts, which of that is a fault, and which of those a code for a gap."""
        (scores, real), coded = self.search_.lasting(given.values), self.search_.coded(given)
        return np.maximum(scores, CERTAIN * coded), coded | ((scores > self.threshold_) & ~real), coded

    def _judged(self, given: Given, known: Residuals | None = None) -> tuple[Verdict, Array]:
        """The verdict, and what may stand in for each entry in a fit. The residuals may be `known`."""
        search, scale, threshold = self.search_, self.error_scale_, self.threshold_
        scores, faults, coded = self._lasting(given)
        view, stand_ins = search.view_of(given), np.empty(scores.shape)
        for span in [slice(None)] if known else search.spans(given.values):
            values = given.values[span]
            residuals = known or deletion_residuals(view, values, faults[span], scale.unit)
            own = scale.scores(scale.sizes(view, residuals))
            lasts, strange = coded[span] | ~search.sound(values, residuals), own > threshold
            scores[span] = np.maximum(scores[span] * lasts, own)
            faults[span] = (faults[span] & lasts) | (
                strange & ~search.events(view, values, residuals, strange)
            )
            stand_ins[span] = search.stand_ins(residuals.errors)
        events = (scores > threshold) & ~faults
        return Verdict(np.where(events, threshold, scores), faults, events), stand_ins

    def _key(self, given: Given) -> tuple[bytes, float]:
        return hashlib.sha256(np.ascontiguousarray(given.values).data).digest(), self.threshold_

    def _verdict(self, given: Given) -> Verdict:
        return getattr(self, "_fitted_verdict", {}).get(self._key(given)) or self._judged(given)[0]

    def _answer(self, X: Any, name: str) -> Any:
        given = self._read(X)
        return given.like(getattr(self._verdict(given), name)[given.rows] * ~np.isnan(given.own))

    def _without_outliers(self, given: Given) -> Any:
        return _without(given, self._verdict(given).outliers)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = self.model.__sklearn_tags__().input_tags
        return tags


def _without(given: Given, flagged: Array, stand_ins: Any = np.nan) -> Any:
    """Gaps make a fit several times slower, so complete data takes the stand-ins and stays complete."""
    stand_ins = np.nan if np.isnan(given.values).any() else stand_ins
    return given.like(
        np.where(flagged[given.rows], np.broadcast_to(stand_ins, flagged.shape)[given.rows], given.own)
    )


def _at_gaps(given: Given, answer: Any, elsewhere: float | None = None) -> Any:
    return given.like(
        np.where(np.isnan(given.own), given.numbers(answer), given.own if elsewhere is None else elsewhere)
    )


def _pilot_for(model: Any) -> Any:
    """The model itself, or for AdaptiveKronecker the BFCM that it starts from, which refits far faster."""
    if isinstance(model, Rescaled):
        inner = _pilot_for(model.model)
        return model if inner is model.model else clone(model).set_params(model=inner)
    if isinstance(model, AdaptiveKronecker):
        return BFCM(
            max_iter=model.max_iter, tol=model.tol, shape=model.shape, random_state=model.random_state
        )
    return BFCM(shape=model.shape) if isinstance(model, PPCA) else model  # PPCA has no Kronecker Gaussian
