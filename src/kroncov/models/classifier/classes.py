"""A mean and a spread for each class, and the choice among the ways to form them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from kroncov.gaussian import LowRankGaussian, log_density, whiten
from kroncov.gaussian.holes import Holes
from kroncov.models.bfcm import BFCM
from kroncov.trust import TrustWarning
from kroncov.typing import Array

FOLDS = 3
MOST_DIRECTIONS = 100  # of the sample covariance; later ones add little to the Kronecker part
HOTTEST = 1e4  # the temperature; about as many entries as can all repeat the same evidence


class Setting(NamedTuple):
    covariance: str
    low_rank: float
    shrinkage: float


@dataclass(frozen=True)
class Classes:
    """`spreads` maps "shared" to one spread, and "per_class", if it was asked for, to one for each class."""

    means: Array
    spreads: dict[str, list[LowRankGaussian]]

    @classmethod
    def fit(cls, X: Array, filled: Array, labels: Array, per_class: bool, random_state: Any) -> Classes:
        """`filled` stands in for X only at the entries that a class never shows."""
        members = [labels == label for label in range(labels.max() + 1)]
        observed = np.ma.masked_invalid(X)
        means = np.stack([observed[each].mean(axis=0).filled(filled[each].mean(axis=0)) for each in members])
        residuals = X - means[labels]
        if np.nanmax(np.abs(residuals)) == 0:  # with one sample a class, only the classes' differences show
            residuals = X - means.mean(axis=0)
        spreads = {"shared": [_spread(residuals, random_state)]}
        if per_class:
            varied = [np.any(np.abs(residuals[each]) > 0) for each in members]
            spreads["per_class"] = [
                _spread(residuals[each], random_state) if own else spreads["shared"][0]
                for each, own in zip(members, varied, strict=True)
            ]
        return cls(means, spreads)

    def under(self, setting: Setting) -> list[LowRankGaussian]:
        """(1 - shrinkage) ((1 - low_rank) K + low_rank S) + shrinkage v I, for each spread K + S."""
        kept, floor = 1 - setting.shrinkage, setting.shrinkage * self.spreads["shared"][0].spectrum.mean()
        return [
            replace(
                each,
                spectrum=kept * (1 - setting.low_rank) * each.spectrum + floor,
                factors=None,
                directions=np.sqrt(kept * setting.low_rank)
                * each.directions[: None if setting.low_rank else 1],
            )
            for each in self.spreads[setting.covariance]
        ]


def _spread(residuals: Array, random_state: Any) -> LowRankGaussian:
    """About zero: BFCM's covariance, plus the leading part of the sample covariance."""
    with warnings.catch_warnings(action="ignore", category=TrustWarning):  # they speak of fills
        model = BFCM(fit_mean=False, random_state=random_state).fit_screened(residuals)
        filled = model.impute(residuals).reshape(len(residuals), -1)
    _, lengths, axes = np.linalg.svd(filled / np.sqrt(len(filled)), full_matrices=False)
    return LowRankGaussian.of(model.gaussian_, (lengths[:, None] * axes)[:MOST_DIRECTIONS])


def log_likelihoods(X: Array, means: Array, spreads: list[LowRankGaussian]) -> Array:
    """(samples, classes), under one spread for all the classes or one for each."""
    shares = zip(spreads, np.split(means, len(spreads)), strict=True)
    return np.hstack([_log_densities(spread, X, own) for spread, own in shares])


def _log_densities(spread: LowRankGaussian, X: Array, means: Array) -> Array:
    """Of each sample's observed entries about each mean. Under one mask, whitening is linear."""
    densities = np.empty((len(X), len(means)))
    centre = means.mean(axis=0)  # taken off first, so that a large level costs no precision
    for mask, members in Holes(np.isnan(X)).groups(np.ones(len(X), dtype=bool)):
        hidden = np.where(mask.reshape(X.shape[1:]), np.nan, 0)
        white = whiten(spread, np.concatenate([means, X[members]]) - centre + hidden).reshape(-1, mask.size)
        distances = cdist(white[len(means) :], white[: len(means)], "sqeuclidean")
        densities[members] = log_density(spread, hidden[None]) - distances / 2
    return densities


def choose(
    settings: Sequence[Setting], X: Array, filled: Array, labels: Array, random_state: Any
) -> tuple[Setting, float]:
    """The setting, and its temperature, that give held-out samples' own labels the highest probability.

    Those samples are scored as `filled`, which no label has shaped, so that all share one mask.
    """
    counts = np.bincount(labels)
    turn = np.empty(len(labels), dtype=int)
    turn[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % FOLDS
    spare = counts[labels] > 1  # a class's only sample is never held out
    if not spare.any():
        return settings[0], 1.0
    per_class = any(setting.covariance == "per_class" for setting in settings)
    scores = np.zeros((len(settings), len(labels), len(counts)))
    for fold in np.unique(turn[spare]):
        held = spare & (turn == fold)
        classes = Classes.fit(X[~held], filled[~held], labels[~held], per_class, random_state)
        for score, setting in zip(scores, settings, strict=True):
            score[held] = log_likelihoods(filled[held], classes.means, classes.under(setting))
    trials = [_tempered(score[spare], labels[spare], np.log(counts)) for score in scores]
    best = int(np.argmin([loss for loss, _ in trials]))
    return settings[best], trials[best][1]


def _tempered(scores: Array, labels: Array, log_priors: Array) -> tuple[float, float]:
    """The least log loss, and the divisor of the log likelihoods that reaches it.

    As in Platt's scaling, one sample's worth of doubt is spread over the classes. Without it, held-out
    samples that are all classified rightly would ask for certainty.
    """
    doubt = 1 / (len(labels) + 1)
    targets = (1 - doubt) * np.eye(len(log_priors))[labels] + doubt / len(log_priors)

    def loss(log_temperature: float) -> float:
        return -float(np.sum(targets * log_softmax(scores / np.exp(log_temperature) + log_priors, axis=1)))

    best = minimize_scalar(loss, bounds=(0, np.log(HOTTEST)), method="bounded")
    return best.fun, float(np.exp(best.x))
