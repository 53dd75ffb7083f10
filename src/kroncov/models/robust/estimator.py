"""Robust, the estimator."""

import hashlib
import warnings
from dataclasses import asdict
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kroncov.gaussian.tensors import sample_axes
from kroncov.models.probabilistic import ProbabilisticModel
from kroncov.models.robust.searches import MatrixSearch, Search, SeriesSearch, judge_for
from kroncov.models.robust.suspects import Peeled, peel
from kroncov.models.robust.yardstick import Yardstick
from kroncov.parameters import Rule, Rules, check_parameters, instance
from kroncov.series import KroneckerSeries
from kroncov.state import Stateful
from kroncov.typing import Array, State

MOST_REFITS = 4
DOMINANT = 0.8  # if newly flagged entries hold this share of the squared error, they had distorted the fit
MOST_FALSE_ALARMS = 0.05  # the share of the errors that the yardstick takes for its tail


class Robust(Stateful, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Finds the observed entries that the rest contradict, and fits `model` without them.

    It finds spikes, places that are bad in every sample and, in a series, runs stuck at one value. X is
    whatever `model` takes, and answers come back in the same form. See docs/robust.md.

    Parameters
    ----------
    model : a BFCM, an AdaptiveKronecker, a KroneckerSeries, or another probabilistic model of kroncov.
    false_alarm : the share of clean entries that may be flagged, at most 0.05.

    Attributes
    ----------
    model_ : the fitted copy of `model`.
    threshold_ : an entry is an outlier if its score is above this, which is -log10(false_alarm).
    """

    _state = ("model_", "search_", "yardstick_")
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
        judge, part = judge_for(self.model), self._kind.enough(X)
        with warnings.catch_warnings(record=True, action="always") as caught:
            peeled = self._learn_to_judge(judge, part, caught)
        values = self.search_.values(X)
        scores, expected = self._judged(values, peeled if part is X else None)
        self._fitted_scores = {_digest(values): scores}  # nearly every use asks for these next
        if judge is self.model and part is X:
            for warning in caught:
                warnings.warn(warning.message, stacklevel=2)
            self.model_ = self.search_.judge
        else:  # only a Gaussian's own fit can take stand-ins; AdaptiveKronecker would hold them out as truth
            stand_ins = expected if judge is self.model else np.nan
            self.model_ = clone(self.model).fit(self._without(X, values, scores > self.threshold_, stand_ins))
        return self

    def outlier_scores(self, X: Any) -> Any:
        """For each entry, about -log10 of the chance that a clean one is so strange. It is 0 at a gap."""
        values = self._values(X)
        return self.search_.like(X, self._scores(values))

    def outliers(self, X: Any) -> Any:
        """Whether each entry's score is above `threshold_`."""
        values = self._values(X)
        return self.search_.like(X, self._scores(values) > self.threshold_)

    def sample_scores(self, X: Any) -> Array:
        """For each sample, or each row of a series, the root mean square of its entries' standard errors.

        It is near 1 for a usual sample, and larger for a strange one. Lasting faults are left out.
        """
        values = self._values(X)
        lasting = self.search_.lasting_scores(values) > self.threshold_
        counted, axes = ~(np.isnan(values) | lasting), sample_axes(values)
        total = np.sum(self._peeled(values, lasting).energy, axis=axes, where=counted, dtype=float)
        return np.sqrt(total / np.maximum(counted.sum(axis=axes), 1))[self.search_.rows(X)]

    def repair(self, X: Any, return_std: bool = False) -> Any:
        """X with its gaps filled and its outliers replaced, and if asked, the deviations of both."""
        answer = self.model_.impute(self._without_outliers(X, self._values(X)), return_std=return_std)
        if not return_std:
            return self.search_.answer_like(X, answer)
        return tuple(self.search_.answer_like(X, each) for each in answer)

    def transform(self, X: Any) -> Any:
        """`repair`, so that it stands in a Pipeline."""
        return self.repair(X)

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with its gaps filled from all but the outliers. Every observed entry comes back untouched."""
        values = self._values(X)
        answer = self.model_.impute(self._without_outliers(X, values), return_std=return_std)
        if not return_std:
            return self._at_gaps(X, values, answer, values)
        return self._at_gaps(X, values, answer[0], values), self._at_gaps(X, values, answer[1], 0.0)

    def impute_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The ends of an interval that holds each gap's value with probability `level`; X elsewhere."""
        values = self._values(X)
        low, high = self.model_.impute_interval(self._without_outliers(X, values), level)
        return self._at_gaps(X, values, low, values), self._at_gaps(X, values, high, values)

    def get_state(self) -> State:
        if not hasattr(self, "model_"):
            return {}
        return {
            "model_": self.model_,
            "search_": self.search_.get_state(),
            "yardstick_": asdict(self.yardstick_),
        }

    def set_state(self, state: State) -> Self:
        search = self._kind.from_state(state["model_"], state["search_"])
        return super().set_state(state | {"search_": search, "yardstick_": Yardstick(**state["yardstick_"])})

    @property
    def _kind(self) -> type[Search]:
        return SeriesSearch if isinstance(self.model, KroneckerSeries) else MatrixSearch

    def _values(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        return self.search_.values(X)

    def _peeled(self, values: Array, lasting: Array) -> Peeled:
        return peel(self.search_.view, values, lasting, self.yardstick_.unit)

    def _learn_to_judge(self, judge: Any, X: Any, caught: list[warnings.WarningMessage]) -> Peeled:
        """Set `search_` and `yardstick_` by turns of finding outliers and refitting. Return X's errors."""
        self.search_ = search = self._kind.start(judge, X, self.threshold_)
        values = search.values(X)
        lasting, flagged = search.lasting_scores(values) > self.threshold_, np.zeros(values.shape, dtype=bool)
        for _ in range(MOST_REFITS):
            yardstick, peeled, sizes = Yardstick.fit(search.view, values, lasting)
            earlier, flagged = flagged, lasting | (sizes > yardstick.size_at(self.false_alarm))
            distorted = peeled.energy[flagged & ~earlier].sum() > DOMINANT * peeled.energy[~earlier].sum()
            stand_ins = np.nan if distorted else search.stand_ins(peeled.errors)
            caught.clear()  # only the last fit's warnings concern the user
            search.refit(self._without(X, values, flagged, stand_ins))
            if not distorted:
                break
        self.yardstick_, peeled, _ = Yardstick.fit(search.view, values, lasting)
        return peeled

    def _judged(self, values: Array, known: Peeled | None = None) -> tuple[Array, Array]:
        """Each entry's score, and what may stand in for it in a fit. Its errors may be `known`."""
        scores, stand_ins = np.array(self.search_.lasting_scores(values)), np.empty(values.shape)
        for span in [slice(None)] if known else self.search_.spans(values):
            peeled = known or self._peeled(values[span], scores[span] > self.threshold_)
            sizes = self.yardstick_.sizes(self.search_.view, peeled)
            lasting = np.where(self.search_.acquitted(values[span], peeled), 0, scores[span])
            scores[span] = np.maximum(lasting, self.yardstick_.scores(sizes))
            stand_ins[span] = self.search_.stand_ins(peeled.errors)
        return scores, stand_ins

    def _scores(self, values: Array) -> Array:
        known = getattr(self, "_fitted_scores", {}).get(_digest(values))
        return self._judged(values)[0] if known is None else known.copy()

    def _without(self, X: Any, values: Array, flagged: Array, stand_ins: Any = np.nan) -> Any:
        """Gaps make a fit several times slower, so complete data takes the stand-ins and stays complete."""
        return self.search_.like(
            X, np.where(flagged, np.nan if np.isnan(values).any() else stand_ins, values)
        )

    def _without_outliers(self, X: Any, values: Array) -> Any:
        return self._without(X, values, self._scores(values) > self.threshold_)

    def _at_gaps(self, X: Any, values: Array, answer: Any, elsewhere: Any) -> Any:
        return self.search_.like(
            X, np.where(np.isnan(values), self.search_.values(self.search_.answer_like(X, answer)), elsewhere)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = self.model.__sklearn_tags__().input_tags
        return tags


def _digest(values: Array) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(values).data).digest()
